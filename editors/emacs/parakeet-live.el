;;; parakeet-live.el --- Private, on-device dictation at point  -*- lexical-binding: t -*-

;; Version: 0.2.0
;; Package-Requires: ((emacs "28.1") (websocket "1.13"))
;; Keywords: convenience, multimedia
;; SPDX-License-Identifier: Apache-2.0

;;; Commentary:

;; A client of the parakeet-live daemon.  Bind `parakeet-live-toggle' to a key and speak.
;; Committed words are inserted as they come, and the draft is shown after them.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'subr-x)
(require 'url-util)
(require 'websocket)

(defgroup parakeet-live nil
  "Dictation from the parakeet-live daemon."
  :group 'convenience)

(defface parakeet-live-draft '((t :inherit shadow :slant italic))
  "Face for words that may still change.")

(defconst parakeet-live--owner (format "emacs-%d" (emacs-pid)))
(defconst parakeet-live--context 1000 "Characters that the daemon gets from each side of point.")
(defconst parakeet-live--kept 2000 "Tokens that the daemon can take back.")
(defvar parakeet-live--socket nil)
(defvar parakeet-live--timer nil)
(defvar parakeet-live--state "offline")
(defvar parakeet-live--mine nil "Non-nil while a dictation started here is running.")
(defvar parakeet-live--buffer nil "The buffer in which dictation began.")
(defvar parakeet-live--tick nil "That buffer's tick after this dictation's latest change.")
(defvar parakeet-live--step nil "The utterance that began the latest undo step.")
(defvar parakeet-live--pieces nil "The inserted tokens, the latest first.")
(defvar parakeet-live--overlay nil)

;;;; Writing

(cl-defstruct (parakeet-live--piece (:constructor parakeet-live--piece (utterance text length start end)))
  "A token in the buffer.  LENGTH is that of its utterance's text so far."
  utterance text length start end)

(defun parakeet-live--around ()
  "Return the text around point, as fields of a command."
  (cl-flet ((text (distance)
              (replace-regexp-in-string ; JSON has no raw bytes.
               "[^\1-\ud7ff\ue000-\U0010ffff]" "\ufffd"
               (string-to-multibyte
                (buffer-substring-no-properties (point) (max (point-min) (min (point-max) (+ (point) distance))))))))
    (list :before (text (- parakeet-live--context)) :after (text parakeet-live--context))))

(defun parakeet-live--insert (text utterance)
  "Insert TEXT at point.  An undo step begins at the first whole word of UTTERANCE."
  (cond ((or (not (eql parakeet-live--tick (buffer-chars-modified-tick)))
             (and (not (eql utterance parakeet-live--step)) (string-match-p "\\`\\(?: .\\|\n\\)" text)))
         (undo-boundary)
         (setq parakeet-live--step utterance))
        ((and (consp buffer-undo-list) (not (car buffer-undo-list))) (pop buffer-undo-list)))
  (let* ((start (point))
         (last (car parakeet-live--pieces))
         (length (if (and last (eql utterance (parakeet-live--piece-utterance last)))
                     (parakeet-live--piece-length last)
                   0)))
    (insert text)
    (cl-incf length (length (if (zerop length) (string-trim-left text " +") text)))
    (push (parakeet-live--piece utterance text length (copy-marker start t) (point-marker)) parakeet-live--pieces)
    (when-let* ((oldest (nthcdr parakeet-live--kept parakeet-live--pieces)))
      (setcdr oldest nil)))
  (setq parakeet-live--tick (buffer-chars-modified-tick)))

(defun parakeet-live--take-back (utterance keep)
  "Take all after the first KEEP characters of UTTERANCE from the pieces.
Return the regions that they fill, or t if one is not as it was inserted."
  (let (regions changed)
    (while (when-let* ((piece (car parakeet-live--pieces)))
             (pcase-let* (((cl-struct parakeet-live--piece (utterance its) text length start end) piece)
                          (kept (if (and (= its utterance) (> keep 0)) (max 0 (- (length text) (- length keep))) 0)))
               (when (and (>= its utterance) (< kept (length text)))
                 (unless (and (<= start end) (equal text (buffer-substring-no-properties start end)))
                   (setq changed t))
                 (let ((cut (copy-marker (+ start kept))))
                   (push (cons cut end) regions)
                   (pop parakeet-live--pieces)
                   (when (> kept 0)
                     (push (parakeet-live--piece its (substring text 0 kept) keep start cut) parakeet-live--pieces)))
                 t))))
    (or changed regions)))

(defun parakeet-live--erase (utterance keep)
  "Delete what follows the first KEEP characters of UTTERANCE."
  (save-restriction
    (widen)
    (let ((regions (parakeet-live--take-back utterance keep)))
      (if (eq regions t)
          (message "parakeet-live: the text has been edited, so it was not erased")
        (undo-boundary)
        (pcase-dolist (`(,start . ,end) regions)
          (delete-region start end))
        (undo-boundary)))))

(defun parakeet-live--show-draft (draft)
  "Show DRAFT at point, in place of the previous one."
  (when parakeet-live--overlay
    (delete-overlay parakeet-live--overlay))
  (unless (string-empty-p draft)
    (let ((ghost (propertize draft 'face 'parakeet-live-draft)))
      (put-text-property 0 1 'cursor t ghost)
      (setq parakeet-live--overlay (make-overlay (point) (point) nil t t))
      (overlay-put parakeet-live--overlay 'after-string ghost))))

(defun parakeet-live--end-utterance ()
  "Clear the draft and close the undo step."
  (parakeet-live--show-draft "")
  (when (buffer-live-p parakeet-live--buffer)
    (with-current-buffer parakeet-live--buffer
      (when (eql parakeet-live--tick (buffer-chars-modified-tick))
        (undo-boundary)))))

(defun parakeet-live--write (event)
  "Apply EVENT, a partial or an erase, to the buffer where dictation began."
  (condition-case failure
      (with-selected-window (or (get-buffer-window parakeet-live--buffer t) (selected-window))
        (with-current-buffer parakeet-live--buffer
          (let-alist event
            (if (equal .type "erase")
                (parakeet-live--erase .utterance .keep)
              (mapc (lambda (token) (parakeet-live--insert (alist-get 'text token) .utterance)) .tokens)
              (parakeet-live--show-draft .draft)))))
    (error (parakeet-live--end-utterance)
           (setq parakeet-live--buffer nil)
           (parakeet-live--send '(:type "stop"))
           (message "parakeet-live: %s.  `parakeet-live last' prints what you said" (error-message-string failure)))))

;;;; The daemon

(defun parakeet-live--running-p ()
  "Return non-nil if anyone is dictating."
  (not (member parakeet-live--state '("idle" "offline"))))

(defun parakeet-live--set-state (state owner)
  "Note that the daemon is in STATE, for OWNER."
  (when (and parakeet-live--mine (equal state "offline"))
    (message "parakeet-live: the daemon went away during dictation"))
  (unless (or (parakeet-live--running-p) (member state '("idle" "offline")))
    (setq parakeet-live--pieces nil parakeet-live--tick nil))
  (setq parakeet-live--state state
        parakeet-live--mine (and (parakeet-live--running-p) (equal owner parakeet-live--owner)))
  (unless parakeet-live--mine
    (parakeet-live--end-utterance))
  (force-mode-line-update t))

(defun parakeet-live--handle (_socket frame)
  "Act on the event in FRAME."
  (let ((event (json-parse-string (websocket-frame-text frame) :object-type 'alist)))
    (let-alist event
      (let ((ours (and parakeet-live--buffer (equal .owner parakeet-live--owner))))
        (pcase .type
          ;; Captions give way to a dictation.
          ("state" (parakeet-live--set-state (if .verbatim "idle" .state) .owner))
          ((or "partial" "erase") (when ours (parakeet-live--write event)))
          ("final" (when ours (parakeet-live--end-utterance)))
          ((or "warning" "error")
           (when (and parakeet-live--buffer (or parakeet-live--mine (not (parakeet-live--running-p))))
             (message "parakeet-live: %s" .message))))))))

(defun parakeet-live--home ()
  "Return the folder that holds daemon.json."
  (or (getenv "PARAKEET_LIVE_HOME")
      (expand-file-name "parakeet-live" (cond ((getenv "XDG_STATE_HOME"))
                                              ((eq system-type 'darwin) "~/Library/Application Support")
                                              (t "~/.local/state")))))

(defun parakeet-live--connect ()
  "Subscribe to the daemon, if it is running and we are not subscribed."
  (unless (websocket-openp parakeet-live--socket)
    (ignore-errors
      (with-temp-buffer
        (setq default-directory "/")    ; In a remote folder, Tramp would look for the process there.
        (insert-file-contents (expand-file-name "daemon.json" (parakeet-live--home)))
        (let-alist (json-parse-buffer :object-type 'alist)
          ;; A killed daemon leaves the file behind, and its port may be someone else's by now.
          (when (eql 0 (signal-process .pid 0))
            (setq parakeet-live--socket
                  (websocket-open (concat .url "/v1/events?token=" (url-hexify-string .token))
                                  :on-message #'parakeet-live--handle
                                  :on-close (lambda (_) (parakeet-live--set-state "offline" nil))))))))))

(defun parakeet-live--send (command)
  "Send COMMAND, a plist, to the daemon."
  (when (equal parakeet-live--state "offline")
    (user-error "The daemon is not running.  Start it with `parakeet-live service install'"))
  (websocket-send-text parakeet-live--socket (json-serialize command)))

;;;; Commands

(defun parakeet-live--lighter ()
  "Return the daemon's state, for the mode line."
  (format " Mic:%s%s" parakeet-live--state
          (if (and (parakeet-live--running-p) (not parakeet-live--mine)) " elsewhere" "")))

;;;###autoload
(define-minor-mode parakeet-live-mode
  "Stay subscribed to the parakeet-live daemon, and show its state."
  :global t
  :lighter (:eval (parakeet-live--lighter))
  (when parakeet-live--timer
    (cancel-timer parakeet-live--timer))
  (cond (parakeet-live-mode
         (parakeet-live--connect)
         (setq parakeet-live--timer (run-with-timer 1 1 #'parakeet-live--connect)))
        (parakeet-live--socket (websocket-close parakeet-live--socket))))

;;;###autoload
(defun parakeet-live-toggle ()
  "Start or stop dictating into the current buffer."
  (interactive)
  (parakeet-live-mode 1)
  (with-timeout (2)
    (while (and (websocket-openp parakeet-live--socket) (equal parakeet-live--state "offline"))
      (accept-process-output nil 0.01)))
  (unless (member parakeet-live--state '("starting" "listening"))
    (barf-if-buffer-read-only)
    (setq parakeet-live--buffer (current-buffer)))
  (parakeet-live--send `(:type "toggle" :owner ,parakeet-live--owner ,@(parakeet-live--around))))

(defun parakeet-live-cancel ()
  "Stop dictating and drop the draft."
  (interactive)
  (parakeet-live--send '(:type "cancel")))

(defun parakeet-live-undo ()
  "Take back the last dictated phrase."
  (interactive)
  (parakeet-live--send '(:type "undo")))

(provide 'parakeet-live)
;;; parakeet-live.el ends here
