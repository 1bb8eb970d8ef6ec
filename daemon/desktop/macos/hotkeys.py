"""Carbon's hotkeys. Unlike an event tap they need no permission, and go on working during secure input."""

from collections.abc import Callable
from ctypes import byref, c_void_p, sizeof

import AppKit
import Foundation
import objc

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.desktop.interfaces import Action, Check, KeyEvent
from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.carbon import EventType, HotKeyID, four_characters
from parakeet_live.daemon.desktop.macos.lone_key import MacLoneKey
from parakeet_live.models.errors import UserError

_SIGNATURE = four_characters("PkLv")
_PRESSED, _RELEASED = 5, 6
_EXCLUSIVE = 1  # a clash is reported only if the other application asked for this too
_ALREADY_EXISTS, _NOT_HANDLED = -9878, -9874
_SLOWEST_REPEAT_S = 2.5


class MacHotkeys:
    check: Check | None = None

    def __init__(self, listener: Callable[[KeyEvent], None], taken: Callable[[], None]) -> None:
        """`taken` hears of each press that the system counts as a key, which a lone modifier is not."""
        self._listener, self._taken = listener, taken
        self._lone: MacLoneKey | None = None
        self._carbon = carbon.library()
        # Or AppKit would try to open the interpreter's arguments as documents.
        Foundation.NSUserDefaults.standardUserDefaults().registerDefaults_({"NSTreatUnknownArgumentsAsOpen": "NO"})
        self._application = AppKit.NSApplication.sharedApplication()
        self._application.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)
        self._application.finishLaunching()
        self.pump(0)  # a key that is registered before the launch has been handled may never be delivered
        # Recording does not keep App Nap from slowing an application that has no window. The Mac may still sleep.
        self._activity = Foundation.NSProcessInfo.processInfo().beginActivityWithOptions_reason_(
            Foundation.NSActivityUserInitiatedAllowingIdleSystemSleep, "Waiting for the dictation hotkey"
        )
        self._actions: list[Action] = []  # Carbon knows each by its place here
        self._keys: dict[Action, c_void_p] = {}
        self._pressed_s: dict[Action, float] = {}
        self._callback = carbon.Handler(self._on_event)  # Carbon keeps only its address
        self._handler = c_void_p()
        kinds = (EventType * 2)(*(EventType(four_characters("keyb"), kind) for kind in (_PRESSED, _RELEASED)))
        target = self._carbon.GetEventDispatcherTarget()
        if status := self._carbon.InstallEventHandler(target, self._callback, 2, kinds, None, byref(self._handler)):
            raise UserError(f"macOS refused the hotkey handler (error {status})")

    def bind(self, action: Action, chord: Chord | None) -> None:
        self._pressed_s.pop(action, None)
        if old := self._keys.pop(action, None):
            self._carbon.UnregisterEventHotKey(old)
        if action == "talk" and self._lone:
            self._lone.close()
            self._lone = None
        if chord is None:
            return
        if chord.is_lone:
            self._lone = MacLoneKey(self._listener, chord.key, self.wake)
            return
        if action not in self._actions:
            self._actions.append(action)
        identity, key = HotKeyID(_SIGNATURE, self._actions.index(action)), c_void_p()
        status = self._carbon.RegisterEventHotKey(
            *carbon.combination(chord), identity, self._carbon.GetEventDispatcherTarget(), _EXCLUSIVE, byref(key)
        )
        if status == _ALREADY_EXISTS:
            raise UserError(f"another application already uses {chord}")
        if status:
            raise UserError(f"macOS refused {chord} (error {status})")
        self._keys[action] = key

    def pump(self, timeout_s: float) -> None:
        """One turn of the application's loop. `run` would not return, and Python's signal handlers would starve."""
        with objc.autorelease_pool():
            until = Foundation.NSDate.dateWithTimeIntervalSinceNow_(
                self._lone.shorten(timeout_s) if self._lone else timeout_s
            )
            event = self._application.nextEventMatchingMask_untilDate_inMode_dequeue_(
                AppKit.NSEventMaskAny, until, Foundation.NSDefaultRunLoopMode, True
            )
            if event is not None:
                self._application.sendEvent_(event)
            if self._lone:
                self._lone.decide()

    def wake(self) -> None:
        with objc.autorelease_pool():
            make = AppKit.NSEvent.otherEventWithType_location_modifierFlags_timestamp_windowNumber_context_subtype_data1_data2_  # noqa: E501
            empty = make(AppKit.NSEventTypeApplicationDefined, (0, 0), 0, 0, 0, None, 0, 0, 0)
            self._application.postEvent_atStart_(empty, False)

    def close(self) -> None:
        for action in ("talk", *self._actions):
            self.bind(action, None)
        self._carbon.RemoveEventHandler(self._handler)
        Foundation.NSProcessInfo.processInfo().endActivity_(self._activity)

    def _on_event(self, _call: int, event: int, _data: int) -> int:
        key = HotKeyID()
        name, kind = four_characters("----"), four_characters("hkid")
        status = self._carbon.GetEventParameter(event, name, kind, None, sizeof(key), None, byref(key))
        if status or key.signature != _SIGNATURE:
            return _NOT_HANDLED
        action, time_s = self._actions[key.id], self._carbon.GetEventTime(event)
        pressed = self._carbon.GetEventKind(event) == _PRESSED
        earlier_s = self._pressed_s.pop(action, None)
        if pressed:
            self._pressed_s[action] = time_s
        if not (pressed and earlier_s is not None and time_s - earlier_s < _SLOWEST_REPEAT_S):
            if pressed:
                self._taken()
            self._listener(KeyEvent(action, pressed, time_s))
        return 0
