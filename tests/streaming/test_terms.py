from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.datastructures import FormData, UploadFile

from parakeet_live.daemon.server.hints import prompted
from parakeet_live.daemon.server.openai.form import TranscriptionRequest
from parakeet_live.daemon.server.openai.session import Session
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import MAX_VOCABULARY, Options


@pytest.mark.parametrize(
    ("prompt", "entries"),
    [
        ("Priyanka", ["Priyanka"]),
        (
            "Geoff, kubectl; Claude Code\nGitHub, GPT-4",
            ["Geoff", "kubectl", "Claude Code", "Claude", "GitHub", "GPT-4"],
        ),
        ("The speaker talks about Priyanka's work on gRPC. Keep it VERY short.", ["Priyanka", "gRPC"]),
        ("Hello, how are you? I think that we should meet at 10 on Monday.", []),
        ("Wir treffen uns morgen mit der Familie und mit Siobhán.", ["Siobhán"]),
        ("", []),
    ],
)
def test_a_prompt_gives_its_names_and_rare_words(prompt, entries):
    assert list(prompted(Options(), prompt).vocabulary) == entries


def test_a_prompt_never_pushes_out_the_users_entries():
    full = Options(vocabulary=tuple(map(str, range(MAX_VOCABULARY))))
    assert prompted(full, "Priyanka") == full


@pytest.mark.parametrize("prompt", [["Priyanka"], 0, "x" * 20_000])
def test_a_prompt_must_be_a_string_within_the_limit(prompt):
    with pytest.raises(UserError, match="prompt must be a string"):
        prompted(Options(), prompt)


@settings(max_examples=50)
@given(st.text(st.characters(), max_size=300))
def test_any_text_is_a_valid_prompt(prompt):
    assert all(entry.strip() for entry in prompted(Options(), prompt).vocabulary)


def test_both_openai_routes_use_the_prompt():
    form = FormData([("file", UploadFile(BytesIO())), ("prompt", "Priyanka")])
    session = Session(Options()).updated({"audio": {"input": {"transcription": {"prompt": "Priyanka"}}}})
    assert TranscriptionRequest.of(form, Options()).options.vocabulary == session.options.vocabulary == ("Priyanka",)
