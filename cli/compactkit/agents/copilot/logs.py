"""Copilot's session folders."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.copilot.settings import user_folder
from compactkit.model.place import Place
from compactkit.runtime.logs import copilot

READER = copilot


def files(place: Place) -> Iterator[Path]:
    for pattern in ("[!.]*/events.jsonl", "[!.]*.jsonl"):  # the second is how early releases kept them
        yield from (user_folder(place) / "session-state").glob(pattern)
