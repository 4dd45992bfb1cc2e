"""The brief of a session's last compression, kept so that every later request begins with the same bytes.

A prompt cache matches on the start of a request, which is where the brief stands.
"""

from __future__ import annotations

import json
import os
from binascii import crc32
from contextlib import suppress

from compactkit.core import platform, state
from compactkit.core.jsonl import string


class StoredBrief:
    def __init__(self, session: str, sources: object) -> None:
        """`sources` is whatever calls for a new brief when it changes. It must be JSON."""
        self._folder = os.path.join(platform.state_folder(os.environ), "briefs")
        self._path = os.path.join(self._folder, f"{_checksum(session)}.json")
        self._key = [session, _checksum(sources)]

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
