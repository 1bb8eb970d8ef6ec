"""The three editors, each installed as docs/editors.md says, run headless and worked through the same few verbs.

In `show(text)` a `|` marks the cursor.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.browser import chromium, program

EDITORS = Path(__file__).parents[2] / "editors"


def settles(read, expected, seconds=60):
    """Waits until `read()` equals `expected`, or satisfies it if that is a function."""
    holds = expected if callable(expected) else lambda value: value == expected
    deadline = time.monotonic() + seconds
    while not holds(value := read()):
        assert time.monotonic() < deadline, f"still {value!r}, not {expected!r}"
        time.sleep(0.03)
    return value


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, daemon_home):
    """A new user's, with nothing set up: the daemon's files appear where the daemon itself would put them."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PARAKEET_"))}
    env = inherited | {"HOME": str(folder), "LC_ALL": "C.UTF-8"}
    ask = "from parakeet_live.daemon.storage import paths; print(paths.address_file().parent, end='')"
    usual = Path(run(sys.executable, "-c", ask, env=env))
    usual.parent.mkdir(parents=True, exist_ok=True)
    usual.symlink_to(daemon_home)
    return env


@contextmanager
def running(command, folder, env):
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Neovim:
    @classmethod
    @contextmanager
    def opened(cls, folder, daemon_home):
        self = cls()
        self.nvim, self.socket, self.env = program("nvim"), folder / "socket", environment(folder, daemon_home)
        packages = folder / ".local/share/nvim/site/pack/dictation/start"
        packages.mkdir(parents=True)
        (packages / "parakeet-live").symlink_to(EDITORS / "nvim")
        with running([self.nvim, "--headless", "-n", "--listen", self.socket], folder, self.env):
            settles(self.socket.exists, True)
            yield self

    def remote(self, flag, argument):
        return run(self.nvim, "--headless", "--clean", "--server", self.socket, flag, argument, env=self.env)

    def lua(self, expression):
        return json.loads(self.remote("--remote-expr", f"json_encode(luaeval({json.dumps(expression)}))"))

    def keys(self, keys):
        self.remote("--remote-send", keys)

    def show(self, text):
        before, after = text.split("|")
        back = "<Left>" * len(after)
        self.keys(f"<Esc>:enew!<CR>i{(before + after).replace('<', '<lt>')}<Esc>a{back}")
        settles(self.text, before + after)

    def type(self, text):
        self.keys(text)

    def toggle(self):
        self.keys("<F9>")

    def undo(self):
        self.keys("<Esc>u")

    def undo_phrase(self):
        self.keys("<Cmd>ParakeetUndo<CR>")

    def backspace(self):
        self.keys("<BS>")

    def leave(self):
        self.keys("<Esc>:hide enew<CR>")

    def come_back(self):
        self.keys("<C-^>")

    def text(self):
        return "\n".join(self.lua("vim.api.nvim_buf_get_lines(0, 0, -1, true)"))

    def draft(self):
        marks = self.lua("vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, {details = true})")
        return "".join(text for *_, details in marks for text, _ in details.get("virt_text", ()))

    def status(self):
        return re.search(
            r"\[mic (.*?)\]", self.lua("vim.api.nvim_eval_statusline(vim.o.statusline, {maxwidth = 200}).str")
        )[1]

    def messages(self):
        return self.lua("vim.fn.execute('messages')")


class Emacs:
    @classmethod
    @contextmanager
    def opened(cls, folder, daemon_home):
        self = cls()
        emacs, self.socket, self.env = program("emacs"), folder / "socket", environment(folder, daemon_home)
        # With no archives, websocket.el is the system's copy and nothing is downloaded.
        install = f'(package-install-file "{EDITORS}/emacs/parakeet-live.el")'
        offline = "(progn (require 'package) (setq package-archives nil) (package-initialize))"
        done = subprocess.run(
            [emacs, "--batch", "--eval", offline, "--eval", install], env=self.env, capture_output=True
        )
        assert done.returncode == 0 and b"Warning" not in done.stderr, done.stderr.decode()
        (folder / ".emacs.d/early-init.el").write_text(  # or it spends a core on compiling its own libraries
            "(setq native-comp-deferred-compilation nil native-comp-jit-compilation nil)"
        )
        (folder / ".emacs").write_text('(global-set-key (kbd "<f9>") #\'parakeet-live-toggle) (parakeet-live-mode)')
        with running([emacs, f"--fg-daemon={self.socket}"], folder, self.env):
            settles(self.socket.exists, True)
            yield self

    def lisp(self, form):
        """Evaluates in the visible buffer; a string comes back as hex, which Emacs prints without escapes."""
        value = f'(encode-coding-string (format "%s" (with-current-buffer (window-buffer) {form})) \'utf-8)'
        hexed = f'(mapconcat (lambda (byte) (format "%02x" byte)) {value} "")'
        return bytes.fromhex(json.loads(run("emacsclient", "-s", self.socket, "--eval", hexed, env=self.env))).decode()

    def keys(self, keys):
        self.lisp(f'(condition-case e (execute-kbd-macro (kbd "{keys}")) (user-error (message "%s" (cadr e))))')

    def show(self, text):
        before, after = (json.dumps(part, ensure_ascii=False) for part in text.split("|"))
        self.lisp(
            f'(switch-to-buffer (generate-new-buffer "text")) (insert {before}) (save-excursion (insert {after}))'
        )

    def type(self, text):
        self.keys(" ".join("SPC" if letter == " " else letter for letter in text))

    def toggle(self):
        self.keys("<f9>")

    def undo(self):
        self.lisp("(let ((last-command nil)) (undo-boundary) (undo-only) (undo-boundary))")

    def undo_phrase(self):
        self.lisp("(call-interactively 'parakeet-live-undo)")

    def backspace(self):
        self.keys("DEL")

    def leave(self):
        self.lisp('(switch-to-buffer (generate-new-buffer "other"))')

    def come_back(self):
        self.lisp("(kill-buffer)")

    def text(self):
        return self.lisp("(buffer-string)")

    def draft(self):
        return self.lisp('(mapconcat (lambda (o) (overlay-get o \'after-string)) (overlays-in 1 (point-max)) "")')

    def status(self):
        return re.search(r"Mic:([a-z]+( elsewhere)?)", self.lisp("(format-mode-line mode-line-format)"))[1]

    def messages(self):
        return self.lisp('(with-current-buffer "*Messages*" (buffer-string))')


class VSCode:
    SETTINGS = {  # noqa: RUF012
        "telemetry.telemetryLevel": "off",
        "update.mode": "none",
        "extensions.autoCheckUpdates": False,
        "extensions.autoUpdate": False,
        "workbench.enableExperiments": False,
        "workbench.startupEditor": "none",
        "workbench.editor.languageDetection": False,
        "workbench.editor.empty.hint": "hidden",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "chat.disableAIFeatures": True,
        "editor.autoClosingBrackets": "never",
        "editor.autoClosingQuotes": "never",
        "editor.quickSuggestions": {"other": "off"},
        "editor.minimap.enabled": False,
    }

    @classmethod
    @contextmanager
    def opened(cls, folder, daemon_home):
        self = cls()
        code, vsce, password = program("code-server"), program("vsce"), os.urandom(16).hex()
        env = environment(folder, daemon_home) | {"EXTENSIONS_GALLERY": "{}", "PASSWORD": password}
        settings = folder / ".local/share/code-server/User/settings.json"
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps(cls.SETTINGS))
        script = json.loads((EDITORS / "vscode/package.json").read_text())["scripts"]["package"].split()
        run(vsce, *script[script.index("package") : -1], folder / "built.vsix", cwd=EDITORS / "vscode", env=env)
        offline = [code, "--disable-telemetry", "--disable-update-check"]
        run(*offline, "--install-extension", folder / "built.vsix", env=env)
        serve = [*offline, "--disable-workspace-trust", "--disable-proxy", "--bind-addr", "127.0.0.1:0"]
        with chromium() as browser, running(serve, folder, env):
            url = settles(lambda: re.search(r"listening on (http\S+)", (folder / "log").read_text()), bool)[1]
            self.page = browser.new_page(viewport={"width": 1400, "height": 500})
            self.page.set_default_timeout(180_000)
            self.page.request.post(f"{url}login", form={"password": password})
            self.page.goto(url)
            self.status()
            self.new_tab()
            yield self

    def command(self, title):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.page.locator(".quick-input-list").get_by_text(title).first.click()

    def new_tab(self):
        tabs = self.page.locator(".tabs-container .tab")
        count = tabs.count()
        self.command("File: New Untitled Text File")
        settles(tabs.count, count + 1)
        self.page.locator(".editor-instance .monaco-editor.focused").wait_for()

    def show(self, text):
        before, after = text.split("|")
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.press("Delete")
        self.page.keyboard.insert_text(before + after)
        for key in ["Home", "End", *["ArrowLeft"] * len(after)]:
            self.page.keyboard.press(key)
        settles(self.text, before + after)

    def type(self, text):
        self.page.keyboard.type(text)

    def toggle(self):
        self.page.keyboard.press("Control+Alt+m")

    def undo(self):
        self.page.keyboard.press("ControlOrMeta+z")

    def undo_phrase(self):
        self.command("Parakeet Live: Undo Last Phrase")

    def backspace(self):
        self.page.keyboard.press("Backspace")

    def leave(self):
        self.new_tab()

    def come_back(self):
        self.page.locator(".tabs-container .tab").first.click()

    def text(self):
        lines = "lines => lines.sort((a, b) => a.offsetTop - b.offsetTop).map(line => line.textContent).join('\\n')"
        return self.page.locator(".editor-instance .view-line").evaluate_all(lines).replace("\xa0", " ")

    def draft(self):
        contents = "spans => spans.map(span => getComputedStyle(span, '::after').content)"
        drafts = self.page.locator(".editor-instance .view-line span").evaluate_all(contents)
        return "".join(json.loads(draft) for draft in drafts if draft.startswith('"')).replace("\xa0", " ")

    def status(self):
        return self.page.locator('[id="parakeet-live.parakeet-live.state"]').inner_text().strip()

    def messages(self):
        return "\n".join(self.page.locator(".notification-list-item-message").all_inner_texts())
