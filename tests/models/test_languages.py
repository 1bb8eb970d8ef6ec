from dataclasses import replace

import pytest

from parakeet_live.daemon.primers import read_primer
from parakeet_live.models.errors import UserError
from parakeet_live.models.loading import load_network
from parakeet_live.models.spec import Spec
from parakeet_live.streaming.options import LATENCIES, Options
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.scripts import may_speak, spoken_by
from tests.fixtures import CHECKPOINTS

pytestmark = pytest.mark.usefixtures("scratch_conversions")


def spec(letters="", **more):
    return Spec(list(letters), 80, 8, 1, 1, 9, **more)


def changed(name, **changes):
    network = load_network(str(CHECKPOINTS[name]), "mlx")
    return replace(network, spec=replace(network.spec, **changes))


@pytest.mark.parametrize("language", ["en", "EN", "English", "en_GB", "en_gb.UTF-8"])
def test_a_prompt_is_found_however_its_language_is_written(language):
    prompted = spec(prompts={"de-DE": 1, "en-GB": 2})
    assert prompted.prompt_index(language) == 2
    with pytest.raises(UserError):
        prompted.prompt_index("fr")


@pytest.mark.parametrize(
    ("letters", "offered", "accepted"),
    [("कखग", ("hi",), "ne"), ("abơưđ", ("vi",), "vi"), ("abc这是", ("en", "zh"), "zh"), ("abc", ("en",), "ms")],
)
def test_a_fine_tune_takes_a_language_that_it_can_write(letters, offered, accepted):
    assert spoken_by(spec(letters)) == offered
    assert may_speak(spec(letters), accepted) and not may_speak(spec(letters), "ru")


def test_a_model_is_not_primed_in_a_language_that_it_does_not_speak():
    assert Resources(changed("transformers-tdt"), read_primer).primer(None)
    assert Resources(changed("transformers-tdt", pieces=list("のは")), read_primer).primer(None) is None


def test_each_latency_has_its_own_look_ahead_when_the_default_is_the_longest():
    resources = Resources(changed("transformers-nemotron", contexts=[[70, n] for n in (13, 6, 1, 0)]), read_primer)
    assert [resources.context(Options(latency=latency))[1] for latency in LATENCIES] == [1, 6, 13]
