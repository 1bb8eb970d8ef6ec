"""The caption page in Chromium, and the command that opens it."""

import json
import re
import signal
import socket
import sys
from itertools import count, islice

import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.daemon import tones
from tests.daemon_fixtures import PATIENCE_S, Daemon, wait_until
from tests.support import words

MARKUP = "<img src=x onerror=alert(1)></span><b>&amp;"
expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def captioner(tmp_path_factory):
    """It hears a word, which is a number, about four times a second."""
    clip = tones.save(tmp_path_factory.mktemp("page") / "clip.wav", tones.tones(*[400, 500, 0] * 100, each_s=0.1))
    with socket.create_server(("127.0.0.1", 0)) as free:  # the page outlives a restart only at the same address
        port = free.getsockname()[1]
    with Daemon("--input", clip, "--port", port, command=tones.COMMAND) as daemon:
        yield daemon


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1100, "height": 500}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        yield page
    assert not problems


def address(daemon, flag="--url"):
    return f"{daemon.http_url}/captions?token={daemon.token}" + "&overlay" * (flag == "--overlay")


class Script:
    """Opens the page with its websocket in the test's hands. Captions are running."""

    def __init__(self, page, url):
        self.page, self.sockets, self.commands, self.numbers = page, [], [], count()
        page.route_web_socket("**/v1/captions?*", self._accept)
        page.goto(url)
        self.wait(lambda: self.sockets)
        self.send("state", state="listening", owner=None)

    def _accept(self, socket):
        socket.on_message(lambda command: self.commands.append(json.loads(command)))
        self.sockets.append(socket)

    def wait(self, condition):
        wait_until(lambda: self.page.evaluate("0") or condition())  # which lets Playwright deliver its events

    def send(self, type, **fields):
        self.sockets[-1].send(json.dumps({"type": type, **fields}))

    def commit(self, text, draft="", utterance=0, **fields):
        self.send("partial", utterance=utterance, tokens=[{"text": text}], draft=draft, **fields)

    def lines(self, amount):
        """Only the last goes through the socket, where each message takes Playwright a round trip."""
        *most, last = [{"type": "final", "utterance": n, "text": f"Line {n}."} for n in islice(self.numbers, amount)]
        self.page.evaluate("(events) => JSON.parse(events).forEach(handle)", json.dumps(most))
        self.send(**last)
        expect(self.page.locator("#log p").last).to_have_text(last["text"])

    def reconnect(self, how=lambda self: self.sockets[-1].close()):
        before = len(self.sockets)
        how(self)
        self.wait(lambda: len(self.sockets) > before)


@pytest.fixture
def script(captioner, page):
    return Script(page, address(captioner))


def button(page, name):
    return page.get_by_role("button", name=name)


def lines(page):
    return page.locator("#log p:visible")


def drawn(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_the_button_gives_verbatim_captions_that_nothing_types(browser, start_daemon, page, speech):
    daemon, requests = start_daemon("--input", speech["fox"].path), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := daemon.run("page", "--url").stdout.strip())
    expect(page.locator("#hint")).to_contain_text("Press Start captions")
    button(page, "Start captions").click()
    expect(page.get_by_role("status")).to_contain_text("Listening")
    expect(page.get_by_role("status")).to_have_text("Microphone off")
    assert words(page.get_by_role("log").inner_text()) == words(speech["fox"].text)
    expect(page.locator("#hint")).to_be_hidden()
    assert requests == [url] and not daemon.client.last()


@pytest.mark.parametrize("flag", ["--url", "--overlay"])
def test_only_captions_are_shown_and_never_a_private_dictation(browser, page, start_daemon, tmp_path, flag):
    daemon = start_daemon("--input", tones.save(tmp_path / "clip.wav", tones.tones(400)), command=tones.COMMAND)
    page.goto(daemon.run("page", flag).stdout.strip())
    expect(page.locator("#state")).to_have_text("Microphone off")
    page.evaluate("""() => {
        window.shown = "";
        const changes = {subtree: true, childList: true, characterData: true};
        new MutationObserver(() => (shown += document.querySelector("main").textContent)).observe(document, changes);
    }""")
    events = daemon.subscribe()
    for pitch, fields in ((400, {}), (500, {"owner": "editor"})):
        tones.save(tmp_path / "clip.wav", tones.tones(pitch))
        events.send({"type": "start", **fields})
        events.until(state="idle")
    tones.save(tmp_path / "clip.wav", tones.tones(600))
    events.send({"type": "start", "owner": "captions", "verbatim": True})
    expect(page.locator("#log")).to_have_text("600")
    assert events.text == "400 500" and set(re.findall(r"\d00", page.evaluate("shown"))) == {"600"}


def test_captions_outlive_a_double_click_a_reload_their_tab_a_frozen_daemon_and_a_restart(captioner, page):
    first, status = page.context.new_page(), page.get_by_role("status")
    for viewer in (page, first):
        viewer.goto(address(captioner))
    button(first, "Start captions").dblclick(delay=100)
    expect(lines(first).nth(1)).to_be_visible()
    before = lines(first).first.inner_text()
    first.reload()
    expect(lines(first).first).to_have_text(before)
    expect(button(first, "Stop captions")).to_be_enabled()
    first.close()
    expect(lines(page).nth(lines(page).count() + 1)).to_be_visible()
    expect(page.get_by_role("meter")).not_to_have_attribute("aria-valuenow", "0")

    captioner.process.send_signal(signal.SIGSTOP)
    try:
        expect(status).to_have_text("The daemon is not answering")
        expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "0")
    finally:
        captioner.process.send_signal(signal.SIGCONT)
    expect(status).to_contain_text("Listening")

    captioner.stop()
    expect(status).to_have_text("Waiting for the daemon…")
    captioner.start()
    expect(page.get_by_role("alert")).to_contain_text("The daemon was restarted")
    expect(status).to_contain_text("Listening")
    button(page, "Stop captions").click()
    expect(status).to_have_text("Microphone off")


@pytest.mark.parametrize(("owner", "stopped"), [("terminal", False), (None, True)])
def test_a_restart_does_not_open_the_microphone_for_another_programs_captions_or_stopped_ones(script, owner, stopped):
    script.send("state", state="listening", owner=owner)
    if stopped:
        button(script.page, "Stop captions").click()
    script.send("state", state="idle", owner=None)
    script.reconnect()
    script.send("state", state="idle", owner=None)
    expect(script.page.get_by_role("status")).to_have_text("Microphone off")
    expect(script.page.locator("[role=alert]")).to_have_text("" if stopped else re.compile("Captions ended"))
    assert script.commands == [{"type": "stop"}] * stopped


def test_markup_among_the_words_stays_text(script, page):
    script.send("final", utterance=0, text=f"jumps {MARKUP} the", speaker=MARKUP)
    script.send("warning", code="behind", message=MARKUP)
    expect(page.get_by_role("log")).to_contain_text(f"{MARKUP}: jumps {MARKUP} the")
    expect(page.get_by_role("alert")).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0


@pytest.mark.parametrize("flag", ["--url", "--overlay"])
def test_a_closing_mark_joins_its_line_and_erased_text_goes(captioner, page, flag):
    script = Script(page, address(captioner, flag))
    script.send("final", utterance=0, text="Old")
    script.reconnect()
    script.send("state", state="listening")
    script.send("final", utterance=0, text="😀 One")
    script.commit(". Two", " thr", utterance=1)
    expect(lines(page)).to_have_text(["Old", "😀 One.", "Two thr"])
    for utterance, text in enumerate([". Two three", "?", ".NET"], 1):
        script.send("final", utterance=utterance, text=text)
    expect(lines(page)).to_have_text(["Old", "😀 One.", "Two three?", ".NET"])
    for utterance, keep, left in [(1, 5, ["😀 One.", "Two"]), (1, 1, ["😀 One."]), (0, 3, ["😀 O"]), (0, 0, [])]:
        script.send("erase", utterance=utterance, keep=keep)
        expect(lines(page)).to_have_text(["Old", *left])


def test_the_draft_is_dimmed_and_an_open_line_outlives_the_connection_and_a_reload_once(script, page):
    script.commit(" <i>Sure", " <u>maybe")
    expect(lines(page)).to_have_text(["<i>Sure <u>maybe"])
    style = "(element) => [getComputedStyle(element).color, parseFloat(getComputedStyle(element).fontSize)]"
    (solid, size), (dim, _) = (page.locator(part).evaluate(style) for part in (".committed", ".draft"))
    assert solid != dim and size >= 40
    script.reconnect()
    expect(lines(page)).to_have_text(["<i>Sure"])
    script.reconnect(lambda _: page.reload())
    script.send("state", state="listening", device="<Headset>")
    script.commit(" <i>Sure thing", replay=True)
    expect(page.get_by_role("status")).to_have_text("Listening: <Headset>")
    expect(lines(page)).to_have_text(["<i>Sure thing"])


def test_each_side_of_a_call_has_its_own_labelled_line(script, page):
    script.commit(" Can you", speaker="Them")
    script.commit(" Yes", utterance=1, speaker="Me")
    script.commit(" hear", " me", speaker="Them")
    expect(lines(page)).to_have_text(["Them: Can you hear me", "Me: Yes"])
    script.send("final", utterance=1, text="Yes.", speaker="Me")
    expect(page.locator("[aria-live=polite]")).to_have_text("Me: Yes.")
    script.send("state", state="listening", paused=True)
    expect(page.get_by_role("status")).to_have_text("The microphone is lent to a dictation")
    script.send("state", state="idle")
    page.get_by_label("What to caption").select_option("call")
    button(page, "Start captions").click()
    script.wait(lambda: script.commands == [{"type": "start", "source": "call"}])


def test_a_long_talk_is_kept_whole_to_copy_and_save_and_its_end_stays_in_view(script, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    script.lines(520)
    script.commit(" Open", " draft", utterance=520)
    expect(page.get_by_text("draft")).to_be_in_viewport()
    whole = "".join(f"Line {number}.\n" for number in range(520)) + "Open\n"
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == whole
    script.reconnect(lambda _: page.reload())
    expect(page.get_by_text("Open", exact=True)).to_be_in_viewport()
    with page.expect_download() as saved:
        button(page, "Save").click()
    assert re.subn(r"\[\d\d:\d\d:\d\d\] ", "", saved.value.path().read_text()) == (whole, 521)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Clear").click()
    page.reload()
    expect(page.get_by_role("log")).to_have_text("")


@pytest.mark.parametrize("way_back", ["wheel", "key", "button"])
def test_the_view_holds_still_while_rereading_and_follows_again_from_the_end(script, page, way_back):
    script.lines(40)
    page.locator("main").click()
    for distance in (60, 700):
        script.commit(" Open", " and a long draft" * 12, utterance=1000)
        expect(page.get_by_text("long draft")).to_be_in_viewport(ratio=0.9)
        page.mouse.wheel(0, -distance)
        expect(button(page, "Back to live")).to_be_visible()
        page.wait_for_timeout(200)
        place = page.get_by_text("Line 35.").bounding_box()
        script.send("final", utterance=1000, text="Open")
        script.lines(1)
        drawn(page)
        assert page.get_by_text("Line 35.").bounding_box() == place
        if way_back == "wheel":
            page.mouse.wheel(0, 5000)
        elif way_back == "key":
            page.keyboard.press("End")
        else:
            button(page, "Back to live").click()
        for _ in range(4):  # words keep coming during the scroll
            script.lines(1)
            drawn(page)
        expect(lines(page).last).to_be_in_viewport(ratio=1)
        expect(button(page, "Back to live")).to_be_hidden()


def test_a_selection_outlives_the_next_words_and_the_end_of_its_line(script, page):
    script.commit(" Siobhán said", " he")
    page.get_by_text("Siobhán").dblclick(position={"x": 20, "y": 20})
    script.commit(" hello", " the")
    script.send("final", utterance=0, text="Siobhán said hello there.")
    script.commit(" Next", utterance=1)
    expect(lines(page)).to_have_text(["Siobhán said hello there.", "Next"])
    assert page.evaluate("getSelection().toString()") == "Siobhán"


def test_at_250_percent_on_a_phone_every_control_fits_and_a_warning_leaves_room(script, page):
    page.set_viewport_size({"width": 360 * 2 // 5, "height": 640 * 2 // 5})
    script.lines(9)
    script.send("warning", code="microphone_silent", message="the microphone gives only silence; " * 8)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(lines(page).last).to_be_in_viewport(ratio=1)
    assert page.locator("main").bounding_box()["height"] >= 0.5 * page.viewport_size["height"]
    button(page, "More").click()
    for control in page.locator("button:visible, select").all():
        expect(control).to_be_in_viewport(ratio=1)
        assert control.evaluate("(control) => control.scrollWidth <= control.clientWidth")


def test_the_text_has_a_size_of_its_own_which_is_remembered(script, page):
    def sizes():
        return [
            page.locator(part).evaluate("(e) => parseFloat(getComputedStyle(e).fontSize)")
            for part in ("main", "footer")
        ]

    script.lines(20)
    text, controls = sizes()
    button(page, "Larger text").click(click_count=2)
    expect(lines(page).last).to_be_in_viewport(ratio=1)
    page.reload()
    assert sizes() == [text * 1.6, controls]


def test_a_warning_can_be_read_and_then_lasts_only_as_long_as_its_cause(captioner, page):
    page.clock.install()
    page.clock.pause_at(2**31)
    script, alert = Script(page, address(captioner)), page.locator("[role=alert]")

    def after(seconds, text):
        script.lines(1)
        page.clock.run_for(seconds * 1000)
        assert alert.text_content() == text

    script.send("warning", code="microphone_lost", message="the microphone was unplugged")
    script.send("state", state="starting")
    after(50, "The microphone was unplugged")
    script.send("warning", code="no_words", message="a mumble")
    after(9, "A mumble")
    after(2, "The microphone was unplugged")
    script.send("state", state="listening")
    after(1, "")
    for code, cure in [("microphone_silent", {"dbfs": -40, "lag_s": 5}), ("behind", {"dbfs": -100, "lag_s": 0.1})]:
        script.send("warning", code=code, message="lasting")
        script.send("level", dbfs=-100, lag_s=5)
        after(60, "Lasting")
        script.send("level", **cure)
        after(1, "")
    script.send("warning", code="microphone_lost", message="back at once")
    script.send("state", state="listening")
    after(4, "Back at once")
    after(2, "")


def test_the_overlay_is_transparent_and_clears_after_a_silence(captioner, page):
    page.clock.install()
    page.clock.pause_at(2**31)
    script = Script(page, address(captioner, "--overlay"))
    script.commit(" On air")
    script.send("final", utterance=0, text="On air")
    expect(page.get_by_role("log")).to_have_text("On air")
    expect(page.get_by_role("log")).to_be_in_viewport()
    expect(page.locator("footer")).to_be_hidden()
    for part in ("html", "body", "main"):
        expect(page.locator(part)).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.clock.run_for(7000)
    expect(page.locator("main")).to_be_hidden()
    script.commit(" Again", utterance=1)
    expect(page.get_by_role("log")).to_have_text("Again")


@pytest.mark.parametrize(("query", "fault"), [("", "has no token"), ("?token=x&overlay", "is wrong")])
def test_a_missing_or_wrong_token_is_refused_in_plain_words(captioner, page, query, fault):
    assert page.goto(f"{captioner.http_url}/captions{query}").status == 401
    expect(page.get_by_role("alert")).to_contain_text(re.compile(f"{fault}.*parakeet-live page"))
    expect(page.locator("#toggle")).to_be_disabled()


def test_a_replaced_token_is_explained(captioner, page):
    page.goto(address(captioner))
    expect(page.get_by_role("status")).to_have_text("Microphone off")
    captioner.token = captioner.client.token = captioner.client.replace_token()
    expect(page.get_by_role("alert")).to_contain_text("has been replaced")
    expect(page.get_by_role("status")).to_have_text("Not connected")


def test_the_command_opens_the_page_with_no_token_on_a_command_line(captioner, page, tmp_path, monkeypatch):
    opener = tmp_path / "browser"
    opener.write_text(f"#!{sys.executable}\nimport sys\nprint(sys.argv[1], file=sys.stderr)\n")
    opener.chmod(0o700)
    monkeypatch.setitem(captioner.environment, "BROWSER", str(opener))
    done = captioner.run("page")
    assert done.returncode == 0 and captioner.token not in done.stdout + done.stderr
    assert (captioner.home / "captions.html").stat().st_mode & 0o077 == 0
    page.goto(done.stderr.strip())
    expect(page.get_by_role("status")).to_have_text("Microphone off")


def test_the_command_says_when_there_is_no_daemon(tmp_path):
    done = Daemon(home=tmp_path).run("page")
    assert done.returncode == 1 and "not running" in done.stderr
