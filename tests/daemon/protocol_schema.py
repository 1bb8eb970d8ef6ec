"""Writes protocol.schema.json from the types of the messages: python -m tests.daemon.protocol_schema"""

import json
import re
from pathlib import Path
from typing import get_args

import msgspec

from parakeet_live.daemon.protocol import Message

FILE = Path(__file__).parents[2] / "daemon" / "protocol.schema.json"


def text():
    messages, definitions = msgspec.json.schema_components(get_args(Message))
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An event from parakeet-live's /v1/events or /v1/stream",
        "description": "Exactly what this release sends. "
        "Later ones may add types and fields, which clients should ignore.",
        "oneOf": messages,
        "$defs": {name: definition | {"additionalProperties": False} for name, definition in definitions.items()},
    }
    return re.sub(r"(\w+)Message\b", lambda found: found[1].lower(), json.dumps(schema, indent=2)) + "\n"


if __name__ == "__main__":
    FILE.write_text(text())
