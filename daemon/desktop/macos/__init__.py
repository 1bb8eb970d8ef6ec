"""macOS. Permissions belong to the process that asks, which is why `doctor` has the daemon answer for itself."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ApplicationServices

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.hotkeys import PURPOSES
from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.interfaces import Check, KeyEvent, Stopwatch
from parakeet_live.daemon.desktop.macos import carbon, focus, notifications, pasteboard
from parakeet_live.daemon.desktop.macos.hotkeys import MacHotkeys
from parakeet_live.daemon.desktop.macos.keyboard import MacKeyboard
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError

_NOT_ASKED = 0
_MICROPHONE = {
    _NOT_ASKED: Check("permission", "problem", "macOS is waiting for an answer about the microphone"),
    1: Check("permission", "problem", "a profile on this Mac forbids the microphone"),
    2: Check("permission", "problem", "allow Parakeet Live in System Settings > Privacy & Security > Microphone"),
    3: Check("permission", "ok", "the daemon may use the microphone"),
}
_FREE_THE_KEY = (
    "If it does not work, turn it off in System Settings > Keyboard > Keyboard Shortcuts (ctrl+alt+space is under "
    "Input Sources), or set hotkey.{} in config.toml"
)
_FREE_FN = 'In System Settings > Keyboard, set "Press Globe key to" to "Do Nothing", or a tap of Fn does that too'


class MacDesktop:
    paste_key = "cmd+v"
    locked = staticmethod(focus.screen_locked)
    in_password_field = staticmethod(focus.in_password_field)
    selection = staticmethod(focus.selected_text)
    lend_clipboard = staticmethod(pasteboard.lend)

    def __init__(self) -> None:
        self.focus = focus.MacFocus()
        self._hotkey_presses = 0

    def permissions(self, config: Config, ask: bool) -> list[Check]:
        if ask:
            notifications.ask_permission()
        checks = [_microphone(ask)]
        talk = Chord.parse(config.hotkey.key, lone=True) if config.hotkey.key else None
        if ask and (config.typing.method != "off" or (talk and talk.is_lone)):
            ApplicationServices.AXIsProcessTrustedWithOptions({ApplicationServices.kAXTrustedCheckOptionPrompt: True})
        if talk and talk.key == "fn":
            checks.append(Check("shortcut", "note", _FREE_FN))
        for name in PURPOSES:
            with suppress(UserError):  # a lone modifier, or a key that cannot be had, which its binding reports
                key = getattr(config.hotkey, name)
                if key and on_main_thread(partial(carbon.is_system_shortcut, Chord.parse(key))):
                    checks.append(Check("shortcut", "note", f"macOS uses {key} too. {_FREE_THE_KEY.format(name)}"))
        return checks

    def hotkeys(self, listener: Callable[[KeyEvent], None]) -> MacHotkeys:
        def count() -> None:
            self._hotkey_presses += 1

        return MacHotkeys(listener, count)

    def keyboard(self, config: TypingConfig, requested: Stopwatch) -> MacKeyboard:
        return MacKeyboard(lambda: self._hotkey_presses)


def _microphone(ask: bool) -> Check:
    try:
        import AVFoundation
    except ImportError as error:  # a framework that does not match PyObjC's core must not take the hotkey with it
        return Check("permission", "note", f"cannot ask macOS about the microphone: {error}")
    device, audio = AVFoundation.AVCaptureDevice, AVFoundation.AVMediaTypeAudio
    status = device.authorizationStatusForMediaType_(audio)
    if ask and status == _NOT_ASKED:
        device.requestAccessForMediaType_completionHandler_(audio, lambda granted: None)
    return _MICROPHONE[status]
