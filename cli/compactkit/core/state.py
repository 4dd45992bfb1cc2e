"""What this machine remembers about a repository's hook: its last error and last delivery. Private to the user."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from compactkit.core import platform

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from compactkit.core.jsonl import Row

ERROR, DELIVERY = "last-error", "last-delivery"
NOT_STARTED = "not-started"
"""The empty file that a launcher touches when it finds no compactkit that runs."""
VERSION = 1
_KEEP_SECONDS = 30 * 24 * 3600


def repository_folder(env: Mapping[str, str], root: str) -> str:
    """Mirrors the repository's path."""
    return f"{platform.state_folder(env)}/repositories/{platform.as_subfolder(os.path.realpath(root))}"


def record(env: Mapping[str, str], root: str, kind: str, **facts: object) -> None:
    save(env, f"{repository_folder(env, root)}/{kind}.json", time=now(), **facts)


def last(env: Mapping[str, str], root: str, kind: str) -> Row:
    """`time` and `agent`, with `message` for an error or `characters` for a delivery; empty if there was none."""
    return read(f"{repository_folder(env, root)}/{kind}.json")


def save(env: Mapping[str, str], path: str, **facts: object) -> None:
    """Best effort: a read-only home must not cost the user their brief."""
    with suppress(OSError):
        replace_private(env, path, json.dumps({"version": VERSION, **facts}))


def read(path: str) -> Row:
    try:
        with open(path, "rb") as file:
            facts = json.load(file)
    except (OSError, ValueError):
        return {}
    return facts if isinstance(facts, dict) else {}


def record_program(env: Mapping[str, str], name: str) -> bool:
    """Tells the launchers where this Python and this compactkit are. True if it replaced the record of another."""
    path = os.path.join(platform.state_folder(env), name)
    entry_script = os.path.join(os.path.dirname(os.path.dirname(__file__)), "runtime", "start.py")
    paths = [platform.with_slashes(sys.executable), platform.with_slashes(entry_script)]
    recorded = None
    with suppress(FileNotFoundError), open(path, encoding="utf-8", errors="replace") as file:
        recorded = file.read().splitlines()[1:]
    if recorded != paths:
        replace_private(env, path, "\n".join([str(VERSION), *paths]))
    return recorded not in (None, paths)


def replace_private(env: Mapping[str, str], path: str, line: str) -> None:
    make_private_folder(env, os.path.dirname(path))
    replace(path, line)


def replace(path: str, line: str) -> None:
    """Whole or not at all, since many hooks may run at once."""
    draft = f"{path}.{os.getpid()}"
    _write(draft, line, "w")
    try:
        os.replace(draft, path)
    except OSError:  # Windows cannot replace a file while another hook reads it
        os.remove(draft)
        raise


def write_private(env: Mapping[str, str], path: str, line: str, mode: str) -> None:
    make_private_folder(env, os.path.dirname(path))
    _write(path, line, mode)


def _write(path: str, line: str, mode: str) -> None:
    with open(path, mode, encoding="utf-8", newline="\n", opener=_open_private) as file:
        file.write(line + "\n")


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def make_private_folder(env: Mapping[str, str], folder: str) -> None:
    """A folder inside the state folder. `makedirs` gives its mode to the last folder only."""
    os.makedirs(platform.state_folder(env), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)


def usable_folders(env: Mapping[str, str], name: str) -> Iterator[str]:
    """A private folder in the state folder and then, in case that is read-only, one among temporary files."""
    state_folder = platform.state_folder(env)
    for parent in (state_folder, platform.fallback_folder(env)):
        folder = os.path.join(parent, name)
        try:
            os.makedirs(parent, 0o700, exist_ok=True)
            if parent != state_folder and not platform.is_own_folder(parent):
                continue
            os.makedirs(folder, 0o700, exist_ok=True)
        except OSError:
            continue
        yield folder


def remove_old(folder: str, seconds: float = _KEEP_SECONDS) -> None:
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - seconds:
            os.remove(entry.path)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
