import logging

from parakeet_live.daemon.logs import Formatter


def logged(message, *arguments, error=None):
    record = logging.LogRecord("parakeet_live", logging.ERROR, "", 0, message, arguments, (None, error, None))
    return Formatter().format(record)


def test_a_name_in_the_log_cannot_command_a_terminal():
    assert logged("opened %s", "Mic\x1b]0;title\x07\r\x9b2J") == "opened Mic]0;title2J"


def test_an_error_is_logged_without_its_message():
    assert logged("failed", error=ValueError("what was said")).split() == ["failed", "ValueError"]
