"""Types through the RemoteDesktop portal, with a grant that is asked for once and then restored."""

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.desktop import settings, xkb
from parakeet_live.daemon.desktop.interfaces import NotOnKeyboard
from parakeet_live.daemon.desktop.portal import files
from parakeet_live.daemon.desktop.portal.clipboard import PortalClipboard
from parakeet_live.daemon.desktop.portal.session import Ended, Options, Refused, Session
from parakeet_live.models.errors import UserError

RESTORE_S = 4.0  # a session that takes longer to start is waiting for the user
KEY_GAP_S = 0.002
LEDS = Path("/sys/class/leds")
_KEYBOARD, _UNTIL_REVOKED = 1, 2
_MODIFIERS = {"ctrl": "Control_L", "shift": "Shift_L", "alt": "Alt_L", "super": "Super_L"}
_KEYS = {"\n": "Return", "\t": "Tab", "\b": "BackSpace"}
_LEVEL_CODES = ((), (42,), (100,))  # Shift and AltGr in linux/input-event-codes.h
_REFUSED = "the desktop did not allow Parakeet Live to type; `parakeet-live service restart` asks again"
_ASKING = "the desktop is asking whether Parakeet Live may control the keyboard; allow it, and have it remembered"
_ENDED = "the desktop ended Parakeet Live's control of the keyboard; the next dictation takes it up again"

Key = tuple[str, int]  # the portal's method, and its keysym or key code


class PortalTyping:
    name = "the RemoteDesktop portal"

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._starting: Future[Session] | None = None
        self._since = 0.0
        self._clipboard = PortalClipboard()
        self._places: dict[int, xkb.Place] = {}

    def prepare(self) -> None:
        with self._lock:
            self._places = xkb.places(*settings.keyboard_layout())
            if (starting := self._starting) and starting.done():
                error = starting.exception()
                if not isinstance(error, Refused) and (error or starting.result().ended):
                    self._starting = None
            self._session()

    def ask_once(self) -> None:
        """Brings up the desktop's question, so that it does not come in the first dictation. Waits for the answer."""
        if not files.restore_token():
            with suppress(UserError):
                self._start().result()
                self.rest()

    def type(self, text: str) -> None:
        """The desktop drops a character that the layout lacks without a word, and Caps Lock would turn the case."""
        caps_lock = any(path.read_text().strip() != "0" for path in LEDS.glob("*::capslock/brightness"))
        for index, character in enumerate(text):
            keysym = xkb.named(_KEYS[character]) if character in _KEYS else xkb.keysym(character)
            if keysym not in self._places or (caps_lock and character.upper() != character.lower()):
                raise NotOnKeyboard(text[index:])
            self._tap(self._keys(keysym))

    def press(self, chord: Chord) -> None:
        keys = [key for name in sorted(chord.modifiers) for key in self._keys(xkb.named(_MODIFIERS[name]))]
        self._tap([*keys, *self._keys(xkb.named(KEYSYMS[chord.key]))])

    def clipboard(self) -> PortalClipboard | None:
        self._session()
        return self._clipboard if self._clipboard.enabled else None

    def rest(self) -> None:
        """GNOME warns of remote control for as long as a session lasts. KDE does so each time that one starts."""
        with self._lock:
            starting = self._starting
            closable = starting and starting.done() and not starting.exception() and not self._clipboard.needs_session
            if starting and closable and settings.desktop() == "GNOME" and files.restore_token():
                starting.result().close()
                self._starting = None

    def _keys(self, keysym: int) -> list[Key]:
        """KDE looks a keysym up in the wrong layout. Without the letter, applications take a shortcut by its place."""
        if keysym in self._places and settings.desktop() != "KDE":
            return [("NotifyKeyboardKeysym", keysym)]
        if not (place := self._places.get(keysym) or xkb.places("us", "").get(keysym)):
            raise UserError("the keyboard layout has no such key")
        return [("NotifyKeyboardKeycode", code) for code in (*_LEVEL_CODES[place.level], place.code)]

    def _tap(self, keys: list[Key]) -> None:
        with self._lock:
            session = self._session()
            try:
                for pressed, in_order in ((1, keys), (0, keys[::-1])):
                    for method, key in in_order:  # one at a time, since the portal may reorder calls
                        session.call(f"RemoteDesktop.{method}", "a{sv}iu", {}, key, pressed)
            except UserError:
                session.close()  # which also lets go of the keys
                raise UserError(_ENDED) from None
        time.sleep(KEY_GAP_S)

    def _session(self) -> Session:
        starting = self._start()
        try:
            return starting.result(max(self._since + RESTORE_S - time.monotonic(), 0))
        except TimeoutError:
            raise UserError(_ASKING) from None

    def _start(self) -> Future[Session]:
        with self._lock:
            if not self._starting:
                self._starting, self._since, self._clipboard = Future(), time.monotonic(), PortalClipboard()
                arguments = (self._starting, self._clipboard)
                threading.Thread(target=_start_session, args=arguments, name="grant", daemon=True).start()
            return self._starting


def _start_session(started: Future[Session], clipboard: PortalClipboard) -> None:
    session = None
    try:
        session = clipboard.session = Session("RemoteDesktop", clipboard.on_signal)
        session.create()
        clipboard.enabled = _get_grant(session).get("clipboard_enabled", False)
    except Exception as error:
        if session:
            session.close()
        started.set_exception(Refused(_REFUSED) if isinstance(error, Refused) else error)
    else:
        started.set_result(session)


def _get_grant(session: Session) -> dict[str, Any]:
    options: Options = {"types": ("u", _KEYBOARD)}
    if session.version >= 2:  # the first cannot remember a grant
        options["persist_mode"] = ("u", _UNTIL_REVOKED)
        if token := files.restore_token():
            options["restore_token"] = ("s", token)
    try:
        session.request("SelectDevices", "", **options)
        with suppress(UserError):  # not every desktop has this portal
            session.call("Clipboard.RequestClipboard", "a{sv}", {})
        granted = session.request("Start", "s", "")
    except Ended:
        raise
    except UserError:  # a refusal, or a token that the portal cannot read
        files.keep_restore_token(None)
        raise
    keyboard = granted.get("devices", 0) & _KEYBOARD
    files.keep_restore_token(granted.get("restore_token") if keyboard else None)
    if not keyboard:
        raise Refused
    return granted
