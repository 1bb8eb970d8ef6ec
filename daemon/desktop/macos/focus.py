"""What has the focus, by the accessibility interface."""

from typing import Any

import AppKit
import ApplicationServices
import objc
import Quartz

from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError

ANSWER_S = 0.25


def focused_window() -> tuple[int, Any]:
    """The frontmost process, and its window, which is None if it is too busy to say."""
    process = on_main_thread(_frontmost_process)
    with objc.autorelease_pool():
        application = ApplicationServices.AXUIElementCreateApplication(process)
        return process, _attribute(application, ApplicationServices.kAXFocusedWindowAttribute)


def in_password_field() -> bool:
    """Secure input alone does not say so: any program may hold it for the whole session, from the background.

    But every password field turns it on, so while it is off no application has to be asked.
    """
    process = on_main_thread(lambda: _frontmost_process() if carbon.library().IsSecureEventInputEnabled() else None)
    if process is None:
        return False
    with objc.autorelease_pool():
        application = ApplicationServices.AXUIElementCreateApplication(process)
        _attribute(application, ApplicationServices.kAXRoleAttribute)  # browsers describe their pages once asked this
        field = _attribute(application, ApplicationServices.kAXFocusedUIElementAttribute)
        subrole = None if field is None else _attribute(field, ApplicationServices.kAXSubroleAttribute)
        return bool(subrole == ApplicationServices.kAXSecureTextFieldSubrole)


def screen_locked() -> bool:
    with objc.autorelease_pool():
        session = Quartz.CGSessionCopyCurrentDictionary() or {}
        # The first key is there only while locked. Off the console, another user has the screen.
        return bool(session.get("CGSSessionScreenIsLocked") or not session.get("kCGSSessionOnConsoleKey", True))


def _attribute(element: Any, name: str) -> Any:
    ApplicationServices.AXUIElementSetMessagingTimeout(element, ANSWER_S)
    status, value = ApplicationServices.AXUIElementCopyAttributeValue(element, name, None)
    return None if status else value


def _frontmost_process() -> int:
    application = AppKit.NSWorkspace.sharedWorkspace().frontmostApplication()
    if application is None:
        raise UserError("no application has the focus")
    return int(application.processIdentifier())
