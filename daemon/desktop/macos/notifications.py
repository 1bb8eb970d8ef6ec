"""Notifications in the app bundle's own name. Unlike osascript's, they ask for permission and report a refusal."""

import queue
import uuid
from collections.abc import Callable
from typing import Any

import Foundation
import objc

from parakeet_live.launchd.bundle import IDENTIFIER

ANSWER_S = 5.0


def ask_permission(answer: Callable[[bool], None] = lambda granted: None) -> Any:
    """Returns the notification centre, or None outside the bundle, where using it would abort the process."""
    if Foundation.NSBundle.mainBundle().bundleIdentifier() != IDENTIFIER:
        return None
    try:
        import UserNotifications
    except ImportError:  # a framework that does not match PyObjC's core must not take the hotkey with it
        return None
    centre = UserNotifications.UNUserNotificationCenter.currentNotificationCenter()
    centre.requestAuthorizationWithOptions_completionHandler_(
        UserNotifications.UNAuthorizationOptionAlert, lambda granted, error: answer(bool(granted))
    )
    return centre


def post(title: str, message: str) -> bool:
    """Returns whether macOS took it."""
    answers: queue.SimpleQueue[bool] = queue.SimpleQueue()
    with objc.autorelease_pool():
        try:
            if (centre := ask_permission(answers.put)) is None or not answers.get(timeout=ANSWER_S):
                return False
            import UserNotifications

            content = UserNotifications.UNMutableNotificationContent.alloc().init()
            content.setTitle_(title)
            content.setBody_(message)
            request = UserNotifications.UNNotificationRequest.requestWithIdentifier_content_trigger_(
                str(uuid.uuid4()), content, None
            )
            centre.addNotificationRequest_withCompletionHandler_(request, lambda error: answers.put(error is None))
            return answers.get(timeout=ANSWER_S)
        except queue.Empty:  # the prompt is still open
            return False
