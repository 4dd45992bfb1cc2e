"""Antigravity's transcripts: from its documentation, untested. They do not name their project."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.model.place import Place
from compactkit.runtime.logs import antigravity

READER = antigravity


def files(place: Place) -> Iterator[Path]:
    return (place.home / ".gemini/antigravity-cli/brain").glob("*/.system_generated/logs/transcript.jsonl")
