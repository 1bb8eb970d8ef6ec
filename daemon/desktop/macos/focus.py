"""What has the focus, by the accessibility interface."""

import threading
from dataclasses import dataclass
from typing import Any

import AppKit
import ApplicationServices
import objc
import Quartz

from parakeet_live.daemon.desktop.focus import CONTEXT_CHARACTERS, Field, Focus, text_role
from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text.cursor import Cursor

ANSWER_S = 0.25
_TEXT_ROLES = ("AXTextArea", "AXTextField", "AXComboBox")
_CONTROLS = ("AXButton", "AXCheckBox", "AXLink", "AXList", "AXOutline", "AXMenuItem")  # Mail's body is an AXWebArea


@dataclass
class _Window:
    process: int
    element: Any  # None until the application has named one


class MacFocus:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._window: _Window | None = None

    def window(self) -> object:
        process = on_main_thread(_frontmost_process)
        with objc.autorelease_pool():
            return self._window_of(process)

    def describe(self) -> Focus:
        process, names = on_main_thread(_frontmost_names)
        with objc.autorelease_pool():
            window, element = self._window_of(process), _focused_element(process)
            title = window.element is not None and _attribute(window.element, ApplicationServices.kAXTitleAttribute)
            return Focus(window, names, str(title or ""), None if element is None else _field(element))

    def _window_of(self, process: int) -> _Window:
        """An application that is too busy to answer, even at the first look, has not moved the focus."""
        application = ApplicationServices.AXUIElementCreateApplication(process)
        element = _attribute(application, ApplicationServices.kAXFocusedWindowAttribute)
        with self._lock:
            known = self._window
            if known and known.process == process and known.element is None:
                known.element = element
            if not (known and known.process == process and (element is None or element == known.element)):
                self._window = known = _Window(process, element)
            return known


def in_password_field() -> bool:
    """Secure input alone does not say so: any program may hold it for the whole session, from the background.

    But every password field turns it on, so while it is off no application has to be asked.
    """
    process = on_main_thread(lambda: _frontmost_process() if carbon.library().IsSecureEventInputEnabled() else None)
    if process is None:
        return False
    with objc.autorelease_pool():
        return (field := _focused_element(process)) is not None and _is_secure(field)


def selected_text() -> str:
    process = on_main_thread(_frontmost_process)
    with objc.autorelease_pool():
        field = _focused_element(process)
        return "" if field is None else str(_attribute(field, ApplicationServices.kAXSelectedTextAttribute) or "")


def screen_locked() -> bool:
    with objc.autorelease_pool():
        session = Quartz.CGSessionCopyCurrentDictionary() or {}
        # The first key is there only while locked. Off the console, another user has the screen.
        return bool(session.get("CGSSessionScreenIsLocked") or not session.get("kCGSSessionOnConsoleKey", True))


def _focused_element(process: int) -> Any:
    application = ApplicationServices.AXUIElementCreateApplication(process)
    _attribute(application, ApplicationServices.kAXRoleAttribute)  # browsers describe their pages once asked this
    return _attribute(application, ApplicationServices.kAXFocusedUIElementAttribute)


def _is_secure(element: Any) -> bool:
    subrole = _attribute(element, ApplicationServices.kAXSubroleAttribute)
    return bool(subrole == ApplicationServices.kAXSecureTextFieldSubrole)


def _field(element: Any) -> Field | None:
    role = _attribute(element, ApplicationServices.kAXRoleAttribute)
    if role is None or _is_secure(element):
        return None
    if role not in _TEXT_ROLES:
        return Field("control" if role in _CONTROLS else "other")
    size = _pair(element, ApplicationServices.kAXSizeAttribute, ApplicationServices.kAXValueCGSizeType)
    classes = list(_attribute(element, "AXDOMClassList") or ())
    kind = text_role(role == "AXTextArea", classes, size[0] if size else None)
    return Field(kind, _around_cursor(element) if kind in ("line", "area") else None)


def _around_cursor(element: Any) -> Cursor | None:
    """Typing replaces a selection, so that is left out."""
    kind = ApplicationServices.kAXValueCFRangeType
    selection = _pair(element, ApplicationServices.kAXSelectedTextRangeAttribute, kind)
    length = _attribute(element, ApplicationServices.kAXNumberOfCharactersAttribute)
    if not selection or length is None or not 0 <= selection[0] <= sum(selection) <= length:
        return None

    def read(start: int, end: int) -> str | None:
        if start == end:
            return ""
        name = ApplicationServices.kAXStringForRangeParameterizedAttribute
        span = ApplicationServices.AXValueCreate(kind, (start, end - start))
        status, text = ApplicationServices.AXUIElementCopyParameterizedAttributeValue(element, name, span, None)
        return None if status or text is None else str(text)

    start, end = selection[0], sum(selection)
    before, after = read(max(start - CONTEXT_CHARACTERS, 0), start), read(end, min(end + CONTEXT_CHARACTERS, length))
    return None if before is None or after is None else Cursor(before, after)


def _pair(element: Any, name: str, kind: int) -> tuple[Any, ...] | None:
    """A size or a range, which PyObjC gives as a struct or as a tuple."""
    value = _attribute(element, name)
    unpacked, pair = (False, None) if value is None else ApplicationServices.AXValueGetValue(value, kind, None)
    return tuple(pair) if unpacked and pair is not None else None


def _attribute(element: Any, name: str) -> Any:
    ApplicationServices.AXUIElementSetMessagingTimeout(element, ANSWER_S)
    status, value = ApplicationServices.AXUIElementCopyAttributeValue(element, name, None)
    return None if status else value


def _frontmost() -> Any:
    application = AppKit.NSWorkspace.sharedWorkspace().frontmostApplication()
    if application is None:
        raise UserError("no application has the focus")
    return application


def _frontmost_process() -> int:
    return int(_frontmost().processIdentifier())


def _frontmost_names() -> tuple[int, tuple[str, ...]]:
    application = _frontmost()
    names = (application.bundleIdentifier(), application.localizedName())
    return int(application.processIdentifier()), tuple(str(name) for name in names if name)
