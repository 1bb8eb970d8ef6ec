"""Stand-ins for the PyObjC frameworks. They keep what was done to them. On a Mac, their names are checked."""

import time
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace as Namespace
from unittest.mock import Mock

MOUSE_DOWN, KEY_DOWN = 1, 10


class PasteboardItem(dict):
    alloc = classmethod(lambda cls: cls())

    def init(self):
        return self

    def types(self):
        return list(self)

    def dataForType_(self, kind):
        return self[kind]

    def setData_forType_(self, data, kind):
        self[kind] = data


class Pasteboard:
    def __init__(self):
        self.items, self.count, self.options = [], 0, 0

    def pasteboardItems(self):
        return self.items

    def changeCount(self):
        return self.count

    def prepareForNewContentsWithOptions_(self, options):
        for item in self.items:
            item.clear()  # an item is stale once the pasteboard has a new owner
        self.items, self.count, self.options = [], self.count + 1, options
        return self.count

    def clearContents(self):
        return self.prepareForNewContentsWithOptions_(0)

    def writeObjects_(self, items):
        self.items += items
        return True


class Mac:
    def __init__(self):
        self.trusted, self.microphone, self.process, self.window = True, 3, 100, "first"
        self.posted, self.prompts, self.board = [], [], Pasteboard()
        self.shortcuts, self.activities = [], []
        self.counts, self.counts_posted = Counter(), False
        self.events, self.latest_s = Mock(), {}
        self.application, self.field = "com.example.Unknown", {}
        self.on_post = lambda event: None
        self.subrole, self.session = None, {"kCGSSessionOnConsoleKey": True}
        self.bundle, self.may_notify, self.notified, self.launch = None, True, [], Mock()

    def _attribute(self, element, name, out):
        field = {"AXSubrole": self.subrole, **self.field}
        answers = {"AXFocusedWindow": self.window, "AXFocusedUIElement": "field", "AXTitle": "A title"}
        value = (field if element == "field" else answers).get(name)
        return (-25204 if value is None else 0), value

    def _text(self, element, name, span, out):
        start, length = span
        units = self.field["AXValue"].encode("utf-16-le")
        assert start >= 0 and 2 * (start + length) <= len(units)
        return 0, units[2 * start : 2 * (start + length)].decode("utf-16-le")

    def _notifications(self):
        content = Mock(spec=["setTitle_", "setBody_"])
        centre = Namespace(
            requestAuthorizationWithOptions_completionHandler_=lambda options, done: done(self.may_notify, None),
            addNotificationRequest_withCompletionHandler_=lambda body, done: self.notified.append(body) or done(None),
        )
        return Namespace(
            UNAuthorizationOptionAlert=4,
            UNUserNotificationCenter=Namespace(currentNotificationCenter=lambda: centre),
            UNMutableNotificationContent=Namespace(alloc=lambda: Namespace(init=lambda: content)),
            UNNotificationRequest=Namespace(
                requestWithIdentifier_content_trigger_=lambda name, content, trigger: content.setBody_.call_args[0][0]
            ),
        )

    def _post(self, tap, event):
        self.posted.append(event)
        self.counts[KEY_DOWN] += event.down and self.counts_posted
        if self.counts_posted:
            self.latest_s[KEY_DOWN] = time.monotonic()
        self.on_post(event)

    def modules(self):
        def set_text(event, length, text):
            event.text = text.encode("utf-16-le")[: 2 * min(length, 20)].decode("utf-16-le")

        running = Namespace(
            processIdentifier=lambda: self.process,
            bundleIdentifier=lambda: self.application,
            localizedName=lambda: None,
        )
        front = Namespace(frontmostApplication=lambda: running)
        loop = ["setActivationPolicy_", "finishLaunching", "nextEventMatchingMask_untilDate_inMode_dequeue_"]
        application = Mock(spec=[*loop, "sendEvent_", "postEvent_atStart_"])
        self.launch.attach_mock(application, "application")
        process = Namespace(
            beginActivityWithOptions_reason_=lambda options, reason: self.activities.append(options) or options,
            endActivity_=self.activities.remove,
        )
        return {
            "objc": Namespace(
                autorelease_pool=nullcontext,
                objc_object=lambda c_void_p: {0x7000000005: self.shortcuts}[c_void_p.value],
            ),
            "PyObjCTools": Namespace(AppHelper=Namespace(callAfter=lambda function: function())),
            "UserNotifications": self._notifications(),
            "Foundation": Namespace(
                NSBundle=Namespace(mainBundle=lambda: Namespace(bundleIdentifier=lambda: self.bundle)),
                NSUserDefaults=Namespace(
                    standardUserDefaults=lambda: Namespace(registerDefaults_=self.launch.defaults)
                ),
                NSDate=Namespace(dateWithTimeIntervalSinceNow_=float),
                NSProcessInfo=Namespace(processInfo=lambda: process),
                NSActivityUserInitiatedAllowingIdleSystemSleep=0xEFFFFF,
                NSDefaultRunLoopMode="kCFRunLoopDefaultMode",
                NSData=Namespace(data=bytes, dataWithBytes_length_=lambda data, length: data[:length]),
            ),
            "AppKit": Namespace(
                NSApplication=Namespace(sharedApplication=lambda: application),
                NSApplicationActivationPolicyAccessory=1,
                NSEvent=self.events,
                NSEventMaskFlagsChanged=1 << 12,
                NSEventTypeApplicationDefined=15,
                NSEventMaskAny=2**64 - 1,
                NSWorkspace=Namespace(sharedWorkspace=lambda: front),
                NSPasteboard=Namespace(generalPasteboard=lambda: self.board),
                NSPasteboardItem=PasteboardItem,
                NSPasteboardTypeString="public.utf8-plain-text",
                NSPasteboardContentsCurrentHostOnly=1,
            ),
            "ApplicationServices": Namespace(
                AXIsProcessTrusted=lambda: self.trusted,
                AXIsProcessTrustedWithOptions=self.prompts.append,
                kAXTrustedCheckOptionPrompt="AXTrustedCheckOptionPrompt",
                kAXFocusedWindowAttribute="AXFocusedWindow",
                AXUIElementCreateApplication=int,
                AXUIElementSetMessagingTimeout=lambda element, seconds: 0,
                AXUIElementCopyAttributeValue=self._attribute,
                AXUIElementCopyParameterizedAttributeValue=self._text,
                AXValueCreate=lambda kind, value: value,
                AXValueGetValue=lambda value, kind, out: (True, value),
                kAXValueCGSizeType=2,
                kAXValueCFRangeType=4,
                kAXTitleAttribute="AXTitle",
                kAXSizeAttribute="AXSize",
                kAXSelectedTextRangeAttribute="AXSelectedTextRange",
                kAXNumberOfCharactersAttribute="AXNumberOfCharacters",
                kAXStringForRangeParameterizedAttribute="AXStringForRange",
                kAXRoleAttribute="AXRole",
                kAXSubroleAttribute="AXSubrole",
                kAXFocusedUIElementAttribute="AXFocusedUIElement",
                kAXSecureTextFieldSubrole="AXSecureTextField",
            ),
            "AVFoundation": Namespace(
                AVMediaTypeAudio="soun",
                AVCaptureDevice=Namespace(
                    authorizationStatusForMediaType_=lambda kind: self.microphone,
                    requestAccessForMediaType_completionHandler_=lambda kind, handler: self.prompts.append(kind),
                ),
            ),
            "Quartz": Namespace(
                kCGEventFlagMaskShift=1 << 17,
                kCGEventFlagMaskControl=1 << 18,
                kCGEventFlagMaskAlternate=1 << 19,
                kCGEventFlagMaskCommand=1 << 20,
                kCGEventSourceStatePrivate=-1,
                kCGHIDEventTap=0,
                kCGEventSourceStateHIDSystemState=1,
                kCGEventKeyDown=KEY_DOWN,
                kCGEventLeftMouseDown=MOUSE_DOWN,
                kCGEventRightMouseDown=3,
                kCGEventOtherMouseDown=25,
                kCGEventLeftMouseDragged=6,
                kCGEventScrollWheel=22,
                CGEventSourceSecondsSinceLastEventType=lambda _, kind: time.monotonic() - self.latest_s.get(kind, 0),
                CGEventSourceCounterForEventType=lambda state, kind: self.counts[kind],
                CGEventSourceCreate=int,
                CGEventSourceSetLocalEventsSuppressionInterval=lambda source, seconds: None,
                CGEventCreateKeyboardEvent=lambda _, code, down: Namespace(code=code, down=down, flags="held", text=""),
                CGEventSetFlags=lambda event, flags: setattr(event, "flags", flags),
                CGEventKeyboardSetUnicodeString=set_text,
                CGSessionCopyCurrentDictionary=lambda: self.session,
                CGEventPost=self._post,
            ),
        }
