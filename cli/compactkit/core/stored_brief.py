"""Keeps a brief the same until the next compaction, for an agent that must be sent it with each request."""

from __future__ import annotations

import json
import os
from binascii import crc32
from contextlib import suppress

from compactkit.core import platform, state
from compactkit.core.jsonl import string
from compactkit.core.project import Options, Rules


class StoredBrief:
    """The brief of a session's last compaction. A prompt cache needs each later request to begin alike."""

    def __init__(self, root: str, session: str, sources: object) -> None:
        """A change of the rules or options calls for a new brief, and so does one of `sources`, which must be JSON."""
        options = Options(root)
        settings = root, Rules(root).text, options.budget, options.history, list(options.include)
        self._folder = os.path.join(platform.state_folder(os.environ), "briefs")
        self._path = os.path.join(self._folder, f"{_checksum(session)}.json")
        self._key = [session, _checksum([settings, sources])]

    def read(self) -> str:
        """Empty if there is none for these sources."""
        stored = state.read(self._path)
        is_current = stored.get("version") == state.VERSION and stored.get("key") == self._key
        return string(stored.get("text")) if is_current else ""

    def save(self, text: str) -> None:
        state.save(os.environ, self._path, key=self._key, text=text)
        with suppress(OSError):
            state.remove_old(self._folder)


def _checksum(value: object) -> str:
    return f"{crc32(json.dumps(value).encode()):08x}"
