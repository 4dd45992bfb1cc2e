"""Remembers what an agent's cap kept out of a brief, until the session's next prompt can carry it.

The marker holds a log's path and checksums, and nobody's words.
"""

from __future__ import annotations

from compactkit.core import markers

_KIND = "rest"


def save(session: str, log: str, keys: list[str]) -> bool:
    """False if it cannot be written."""
    return markers.save(_KIND, session, log=log, keys=keys)


def is_owed(session: str) -> bool:
    return markers.read(_KIND, session) is not None


def take(session: str) -> tuple[str, set[str]]:
    """The log and the keys, which are empty if nothing is owed. Of several hooks, only one gets them."""
    saved = markers.take(_KIND, session) or {}
    keys = saved.get("keys")
    return str(saved.get("log", "")), set(map(str, keys)) if isinstance(keys, list) else set()
