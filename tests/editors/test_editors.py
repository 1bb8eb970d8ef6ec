"""Each plugin in its real editor: exact cases from a scripted daemon, then speech through the real one."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.daemon_fixtures import Daemon
from tests.editors.drivers import Emacs, Neovim, VSCode, settles
from tests.editors.scripted import ScriptedDaemon
from tests.support import words

KINDS = {"nvim": Neovim, "emacs": Emacs, "vscode": VSCode}


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def open_editor(shared_home):
    """Starts each editor once, before any daemon is there for it to find."""
    editors = {}
    with ExitStack() as stack:

        def open_editor(name):
            if name not in editors:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, for a socket's sake
                editors[name] = stack.enter_context(KINDS[name].opened(folder, shared_home))
            return editors[name]

        yield open_editor


@pytest.fixture(scope="class", params=KINDS)
def editor(request, open_editor):
    return open_editor(request.param)


def dictate(editor, script, text):
    editor.show(text)
    editor.toggle()
    command = script.commands.get(timeout=60)
    assert command["type"] == "toggle"
    script.begin(command["owner"])
    settles(editor.status, "listening")
    return command


class TestScripted:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(editor, shared_home):
        with ScriptedDaemon(shared_home) as server:
            yield server

    @pytest.fixture
    def script(self, server, editor):
        settles(editor.status, "idle")
        yield server
        server.end()

    @pytest.mark.parametrize(
        ("around", "pieces", "expected"),
        [
            ("|", ["hello", " There", "."], "hello There."),
            ("😀 и тогда|", [" мы", " ушли."], "😀 и тогда мы ушли."),
            ("One.\na |house", ["big", " red", " "], "One.\na big red house"),
            ("|", ["One.", "\n", "Two.", "\n\n", "Three."], "One.\nTwo.\n\nThree."),
            ("|", ["Use <Esc>:q! %s \\n ${1} (x)"], "Use <Esc>:q! %s \\n ${1} (x)"),
        ],
    )
    def test_the_daemon_gets_the_text_around_the_cursor_and_tokens_go_in_unchanged(
        self, editor, script, around, pieces, expected
    ):
        command = dictate(editor, script, around)
        assert [command["before"], command["after"]] == around.split("|")
        script.say(*pieces)
        settles(editor.text, expected)

    def test_no_more_of_the_document_is_sent_than_the_daemon_takes(self, editor, script):
        command = dictate(editor, script, "é" * 1100 + "!|")
        assert command["before"] == "é" * 999 + "!"

    def test_erase_counts_code_points_and_reaches_across_utterances_and_lines(self, editor, script):
        dictate(editor, script, "So|, then")
        script.say(" 😀 e\u0301té", " twenty")
        script.say(".", "\n", "Next")
        script.say(" one")
        settles(editor.text, "So 😀 e\u0301té twenty.\nNext one, then")
        for (utterance, keep), left in {(1, 1): " 😀 e\u0301té twenty.", (0, 9): " 😀 e\u0301té tw"}.items():
            script.erase(utterance, keep)
            settles(editor.text, f"So{left}, then")
        script.erase(0, 6)
        script.say(" 25")
        settles(editor.text, "So 😀 e\u0301té 25, then")
        script.erase(0, 0)
        settles(editor.text, "So, then")

    def test_the_last_dictation_can_be_undone_after_its_end_and_typing_stays(self, editor, script):
        owner = dictate(editor, script, "|")["owner"]
        script.say("Old.")
        script.end()
        script.begin(owner)
        script.say(" One.")
        script.say(" Two.")
        script.end()
        settles(editor.status, "idle")
        settles(editor.text, "Old. One. Two.")
        editor.type("x")
        editor.undo_phrase()
        assert script.commands.get(timeout=60) == {"type": "undo"}
        script.erase(0, 0, owner="another editor")
        script.erase(0, 4, owner=owner)
        settles(editor.text, "Old. One.x")
        script.erase(0, 0, owner=owner)
        settles(editor.text, "Old.x")

    def test_text_that_was_edited_is_not_erased(self, editor, script):
        dictate(editor, script, "|")
        script.say("Keep", " these")
        settles(editor.text, "Keep these")
        editor.backspace()
        editor.type("is")
        settles(editor.text, "Keep thesis")
        script.erase(0, 0)
        settles(editor.messages, lambda text: "was not erased" in text)
        assert editor.text() == "Keep thesis"

    def test_the_draft_is_ghost_text_until_it_is_committed(self, editor, script):
        dictate(editor, script, "so|")
        script.commit(draft=" hello word")
        settles(editor.draft, " hello word")
        assert editor.text() == "so"
        script.commit(" hello", draft=" world")
        settles(editor.draft, " world")
        settles(editor.text, "so hello")
        script.say()
        settles(editor.draft, "")
        assert editor.text() == "so hello"

    def test_an_utterance_is_one_undo_step_apart_from_typing(self, editor, script):
        dictate(editor, script, "|")
        editor.type("Typed.")
        settles(editor.text, "Typed.")
        script.commit(" One")
        settles(editor.text, "Typed. One")
        script.say(" two")
        script.say(".", " Three", " four")
        script.say(".")
        script.end()
        settles(editor.status, "idle")
        editor.type("x")
        for expected in ["Typed. One two. Three four.x", "Typed. One two. Three four.", "Typed. One two."]:
            settles(editor.text, expected)
            editor.undo()
        settles(editor.text, "Typed.")

    @pytest.mark.parametrize("owner", [None, "another editor"])
    def test_a_dictation_started_elsewhere_is_not_inserted(self, editor, script, owner):
        editor.show("mine|")
        script.begin(owner)
        script.commit(" Secret", draft=" words")
        script.send("state", state="finishing")
        settles(editor.status, "finishing elsewhere")
        assert (editor.text(), editor.draft()) == ("mine", "")

    def test_words_stay_in_the_document_where_dictation_began(self, editor, script):
        dictate(editor, script, "First.|")
        editor.leave()
        settles(editor.text, "")
        script.say(" Second", " try")
        script.erase(0, 6)
        script.say(" one.")
        script.end()
        settles(editor.status, "idle")
        assert editor.text() == ""
        editor.come_back()
        settles(editor.text, "First. Second one.")

    def test_warnings_are_shown_and_pings_long_messages_and_unknown_events_do_no_harm(self, editor, script):
        dictate(editor, script, "|")
        assert all(socket.ping().wait(60) for socket in list(script.sockets))
        script.send("novelty", padding="é" * 100_000)
        script.send("warning", code="silent", message="the microphone is 100% silent")
        script.say("Still here.")
        settles(editor.text, "Still here.")
        settles(editor.messages, lambda text: "the microphone is 100% silent" in text)


def test_losing_the_daemon_clears_the_draft_and_a_new_one_is_found(editor, shared_home):
    with ScriptedDaemon(shared_home) as script:
        settles(editor.status, "idle")
        dictate(editor, script, "|")
        script.commit("Kept", draft=" lost")
        settles(editor.draft, " lost")
    settles(editor.status, "offline")
    settles(editor.draft, "")
    editor.toggle()
    settles(editor.messages, lambda text: "is not running" in text)
    with ScriptedDaemon(shared_home) as script:  # on another port, with another token
        settles(editor.status, "idle")
        assert editor.text() == "Kept"
        dictate(editor, script, "|")
        script.say("Again.")
        settles(editor.text, "Again.")


def test_neovim_dictates_in_normal_mode_after_the_word_under_the_cursor(open_editor, shared_home):
    nvim = open_editor("nvim")
    with ScriptedDaemon(shared_home) as script:
        settles(nvim.status, "idle")
        nvim.show("café|, then")
        nvim.keys("<Esc>0<F9>")
        script.begin(script.commands.get(timeout=60)["owner"])
        script.say(" au", " lait")
        script.erase(0, 2)
        script.say(" thé")
        script.say(" noir", "\n", "Vert")
        settles(nvim.text, "café au thé noir\nVert, then")
        nvim.keys("u")
        settles(nvim.text, "café au thé, then")
        nvim.keys(":setlocal nomodifiable<CR>")
        settles(lambda: nvim.lua("vim.bo.modifiable"), False)
        script.commit(" refused")
        assert script.commands.get(timeout=60) == {"type": "stop"}
        assert "parakeet-live last" in nvim.messages()
        script.end()


@pytest.fixture(scope="module")
def speaking_daemon(shared_home, speech):
    with Daemon("--input", speech["fox"].path, home=shared_home) as daemon:
        yield daemon


@pytest.mark.parametrize(("name", "other_name"), [("nvim", "emacs"), ("emacs", "vscode"), ("vscode", "nvim")])
def test_speech_reaches_only_the_editor_that_asked_for_it(open_editor, speaking_daemon, speech, name, other_name):
    editor, other = open_editor(name), open_editor(other_name)
    for each in (editor, other):
        settles(each.status, "idle")
        each.show("We know that|")
    with speaking_daemon.subscribe() as events:
        editor.toggle()
        events.until(type="state", state="idle")
    assert words(events.text) == words(speech["fox"].text)
    settles(editor.text, f"We know that {events.text}")
    assert events.text.startswith("the ")
    for each in (editor, other):
        settles(each.status, "idle")
        settles(each.draft, "")
    assert other.text() == "We know that"
    editor.undo()
    settles(editor.text, "We know that")


def test_editors_dictate_again_after_the_real_daemon_is_killed_and_restarted(open_editor, speaking_daemon):
    editors = [open_editor(name) for name in KINDS]
    speaking_daemon.kill()
    for editor in editors:
        settles(editor.status, "offline")
    speaking_daemon.start()
    for editor in editors:
        settles(editor.status, "idle")
        editor.show("|")
        with speaking_daemon.subscribe() as events:
            editor.toggle()
            events.until(lambda event: event["tokens"], type="partial")
            events.send({"type": "cancel"})
            events.until(type="state", state="idle")
        assert events.committed.startswith("The")
        settles(editor.text, events.committed)
