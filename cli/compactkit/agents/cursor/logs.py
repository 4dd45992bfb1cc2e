"""What our hook recorded of Cursor's compactions, since its own transcripts show none."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.model.place import Place
from compactkit.runtime import state
from compactkit.runtime.logs import cursor

READER = cursor


def files(place: Place) -> Iterator[Path]:
    return Path(state.folder(place.env), "cursor").glob("*.jsonl")
