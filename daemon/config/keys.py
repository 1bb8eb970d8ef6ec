"""The keys of [recognition] and [text], each with the field that it sets. A field may be renamed; a key may not."""

from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import TextRules

KEYS = {
    Options: {
        "language": "language",
        "vocabulary": "vocabulary",
        "decoder": "decoder",
        "latency": "latency",
        "speech_threshold": "speech_threshold",
        "end_pause_s": "end_pause_s",
        "beam": "beam",
        "length_penalty": "length_penalty",
        "patience": "patience",
        "duration_reward": "duration_reward",
    },
    TextRules: {
        "written_forms": "written_forms",
        "spoken_punctuation": "spoken_punctuation",
        "remove_fillers": "remove_fillers",
        "corrections": "corrections",
        "commands": "commands",
        "literal": "literal",
        "fragment": "fragment",
        "replacements": "replacements",
    },
}
