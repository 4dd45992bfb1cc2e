"""Lets one setup answer an event, when an agent runs the hooks of several: team, local, global and plugin.

Each hook gets the same payload, and the first to claim it answers. So a setup gives way only to one that really runs.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress

from compactkit.core import platform, state
from compactkit.core.jsonl import Row, string

LIFETIME_SECONDS = 15
"""Longer than the hooks of one event start apart, even on a busy machine."""
_PREFIX = "claim."


def claim(env: Mapping[str, str], setup: str, agent: str, payload: Row) -> bool:
    """Whether the setup in the folder `setup` is to answer. If no claim can be made it is: two briefs beat none."""
    checksum = zlib.crc32(json.dumps(payload, sort_keys=True).encode())
    for folder in state.usable_folders(env, "claims"):
        with suppress(OSError), platform.folder_lock(folder):
            _remove_expired(folder)
            return _take(os.path.join(folder, f"{_PREFIX}{agent}.{checksum:08x}"), setup)
    return True


def _remove_expired(folder: str) -> None:
    for entry in os.scandir(folder):
        if entry.name.startswith(_PREFIX) and abs(time.time() - entry.stat().st_mtime) > LIFETIME_SECONDS:
            os.remove(entry.path)


def _take(path: str, setup: str) -> bool:
    """The holder always answers again, since a session's next compaction can have the same payload."""
    holder = string(state.read(path).get("holder"))
    if holder and holder != setup and os.path.isfile(os.path.join(holder, "hook.sh")):
        return False
    with open(path, "w", encoding="ascii") as file:
        json.dump({"version": state.VERSION, "holder": setup}, file)
    return True
