"""The caption page in Chromium, and the command that opens it."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.daemon import tones
from tests.daemon_fixtures import PATIENCE_S, Daemon
from tests.support import words

MARKUP = "<img src=x onerror=alert(1)></span><b>&amp;"
expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def captioner(browser, speech):
    with Daemon("--input", speech["fox"].path) as daemon:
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
    return daemon.run("page", flag).stdout.strip()


def scripted(page, url):
    """Opens the page with its websocket in the test's hands."""
    sockets = []
    page.route_web_socket("**/v1/events?*", lambda socket: sockets.append(socket))
    page.goto(url)
    while not sockets:
        page.wait_for_timeout(20)
    sockets[0].send('{"type": "state", "state": "listening", "verbatim": true}')
    return sockets


def test_the_button_gives_verbatim_captions_that_nothing_types(captioner, page, speech):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := address(captioner))
    with captioner.subscribe() as events:
        page.get_by_role("button", name="Start captions").click()
        assert events.until(type="final")["owner"].startswith("page-")
    expect(page.get_by_role("log")).to_have_text(events.text)
    assert words(events.text) == words(speech["fox"].text)
    expect(page.get_by_role("status")).to_have_text("Microphone off")
    assert requests == [url]


@pytest.mark.parametrize("flag", ["--url", "--overlay"])
def test_only_captions_are_shown_and_never_a_private_dictation(browser, page, start_daemon, tmp_path, flag):
    daemon = start_daemon("--input", tones.save(tmp_path / "clip.wav", tones.tones(400)), command=tones.COMMAND)
    page.goto(address(daemon, flag))
    expect(page.locator("#state")).to_have_text("Microphone off")
    page.evaluate("""() => {
        window.shown = "";
        const main = document.querySelector("main");
        new MutationObserver(() => (shown += main.textContent)).observe(main, {subtree: true, childList: true});
    }""")
    events = daemon.subscribe()
    for pitch, fields in ((400, {}), (500, {"owner": "editor"}), (600, {"owner": "captions", "verbatim": True})):
        tones.save(tmp_path / "clip.wav", tones.tones(pitch))
        events.send({"type": "start", **fields})
        events.until(state="idle")
    expect(page.locator("#log")).to_have_text("600")
    assert events.text == "400 500 600" and set(re.findall(r"\d00", page.evaluate("shown"))) == {"600"}


def test_markup_among_the_words_stays_text(captioner, page):
    (socket,) = scripted(page, address(captioner))
    socket.send(json.dumps({"type": "final", "text": f"jumps {MARKUP} the"}))
    expect(page.get_by_role("log")).to_contain_text(f"jumps {MARKUP} the")
    assert page.locator("img, b").count() == 0


@pytest.mark.parametrize("flag", ["--url", "--overlay"])
def test_a_closing_mark_joins_its_line_and_erased_text_goes(captioner, page, flag):
    sockets = scripted(page, address(captioner, flag))

    def send(type, **fields):
        sockets[-1].send(json.dumps({"type": type, **fields}))

    lines = page.locator("#log p")
    send("final", utterance=0, text="Old")
    expect(lines).to_have_text(["Old"])
    sockets[0].close()
    while len(sockets) < 2:
        page.wait_for_timeout(50)
    send("state", state="listening", verbatim=True)
    send("final", utterance=0, text="😀 One")
    send("partial", tokens=[{"text": "."}, {"text": " Two"}], draft=" thr")
    expect(page.locator("#open")).to_have_text("Two thr")
    for utterance, text in enumerate([". Two three", "?", ".NET"], 1):
        send("final", utterance=utterance, text=text)
    expect(lines).to_have_text(["Old", "😀 One.", "Two three?", ".NET"])
    for utterance, keep, left in [(1, 5, ["😀 One.", "Two"]), (1, 1, ["😀 One."]), (0, 3, ["😀 O"]), (0, 0, [])]:
        send("erase", utterance=utterance, keep=keep)
        expect(lines).to_have_text(["Old", *left])


def test_the_draft_is_dimmed_and_committed_words_outlive_the_connection(captioner, page):
    sockets = scripted(page, address(captioner))
    sockets[0].send('{"type": "partial", "tokens": [{"text": " <i>Sure"}], "draft": " <u>maybe"}')
    expect(page.locator("#open")).to_have_text("<i>Sure <u>maybe")
    style = "(element) => [getComputedStyle(element).color, parseFloat(getComputedStyle(element).fontSize)]"
    (solid, size), (dim, _) = (page.locator(part).evaluate(style) for part in ("#committed", "#draft"))
    assert solid != dim and size >= 40
    sockets[0].close()
    expect(page.get_by_role("log")).to_have_text("<i>Sure")
    expect(page.locator("#open")).to_have_text("")
    while len(sockets) < 2:
        page.wait_for_timeout(50)
    sockets[1].send('{"type": "state", "state": "listening", "device": "<Headset>", "verbatim": true}')
    expect(page.get_by_role("status")).to_have_text("Listening: <Headset>")


def test_a_long_talk_is_bounded_and_its_end_stays_in_view(captioner, page):
    (socket,) = scripted(page, address(captioner))
    for number in range(520):
        socket.send(f'{{"type": "final", "text": "Line {number}."}}')
    expect(page.get_by_text("Line 519.")).to_be_in_viewport()
    assert page.locator("#log p").count() == 500


def test_the_overlay_is_transparent_and_clears_after_a_silence(captioner, page):
    page.clock.install()
    page.clock.pause_at(2**31)
    (socket,) = scripted(page, address(captioner, "--overlay"))
    socket.send('{"type": "partial", "tokens": [{"text": " On air"}], "draft": ""}')
    socket.send('{"type": "final", "text": "On air"}')
    expect(page.get_by_role("log")).to_have_text("On air")
    expect(page.get_by_role("log")).to_be_in_viewport()
    expect(page.locator("footer")).to_be_hidden()
    for part in ("html", "body", "main"):
        expect(page.locator(part)).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.clock.run_for(7000)
    expect(page.locator("main")).to_be_hidden()


def test_the_page_needs_the_token(captioner, page):
    assert page.goto(f"{captioner.http_url}/captions").status == 401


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
