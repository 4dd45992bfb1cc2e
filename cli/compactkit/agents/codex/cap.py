"""How much text Codex takes from a hook of ours. The hook's input does not say, so its entry is looked up."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping

from compactkit.agents.codex.digest import digest
from compactkit.core.jsonl import Row, mappings, nested, string
from compactkit.core.platform import home_folder
from compactkit.core.project import FOLDER, LOCAL_FOLDER
from compactkit.core.repository import in_main_checkout

LIMIT_KEY = "additionalContextLimit"
NO_LIMIT = 0
MOST_BYTES = 100_000
"""What we send at most through an entry with no limit."""
_DEFAULT_TOKENS = 2_500
_BYTES_PER_TOKEN = 4
_OUR_COMMAND = r"/hook\.sh\S* codex"
_TOML_PAIR = r'\b(\w+) *= *("(?:[^"\\]|\\.)*"|\d+)'
_GLOBAL_FOLDER = "compactkit"


def bytes_allowed(entry: Mapping[str, object]) -> int | None:
    """None if the entry has no limit."""
    tokens = entry.get(LIMIT_KEY)
    if not isinstance(tokens, int) or tokens < 0:
        tokens = _DEFAULT_TOKENS
    return None if tokens == NO_LIMIT else tokens * _BYTES_PER_TOKEN


def cap_for(event: str, root: str, env: Mapping[str, str]) -> int:
    """In bytes. If several entries may have called, the smallest limit counts; if none is found, Codex's default."""
    config = _read(os.path.join(_user_folder(env), "config.toml"))
    found = (pair for path in _hook_files(root, env) for pair in _our_entries(path, event))
    entries = [_as_loaded(event, matcher, entry, config) for matcher, entry in found]
    return min(MOST_BYTES, *(bytes_allowed(entry) or MOST_BYTES for entry in entries or [{}]))


def _as_loaded(event: str, matcher: object, entry: Row, config: bytes) -> Row:
    """A running Codex keeps the entry that it started with. That is the older one, if only that has been trusted."""

    def is_trusted(candidate: Row) -> bool:
        return digest(event, matcher, candidate, os.name == "nt").encode() in config

    older = {key: value for key, value in entry.items() if key != LIMIT_KEY}
    return older if is_trusted(older) and not is_trusted(entry) else entry


def _user_folder(env: Mapping[str, str]) -> str:
    return env.get("CODEX_HOME") or os.path.join(home_folder(env), ".codex")


def _hook_files(root: str, env: Mapping[str, str]) -> list[str]:
    """The launcher's folder tells which setup is running. On Windows, the personal setups share one."""
    above, name = os.path.split(env.get("COMPACTKIT_SETUP") or os.path.join(root, FOLDER))
    users = os.path.join(_user_folder(env), "hooks.json")
    if name == _GLOBAL_FOLDER:
        return [users]
    if name in (FOLDER, LOCAL_FOLDER):
        return [_project_file(above)]
    return [users, _project_file(root)]


def _project_file(root: str) -> str:
    """In a linked worktree, Codex loads the main checkout's file."""
    return os.path.join(in_main_checkout(root), ".codex", "hooks.json")


def _our_entries(path: str, event: str) -> Iterator[tuple[object, Row]]:
    """Each with its matcher."""
    for group in (*_groups_in_json(path, event), *_groups_in_config(os.path.dirname(path), event)):
        for entry in mappings(group.get("hooks")):
            if re.search(_OUR_COMMAND, string(entry.get("command"))):
                yield group.get("matcher"), entry


def _groups_in_json(path: str, event: str) -> list[Row]:
    try:
        return list(mappings(nested(json.loads(_read(path)), ("hooks", event))))
    except (ValueError, RecursionError):
        return []


def _groups_in_config(folder: str, event: str) -> Iterator[Row]:
    """Python 3.9 has no TOML parser, so this reads only tables such as we write: one hook, with values as in JSON."""
    text = _read(os.path.join(folder, "config.toml")).decode(errors="replace")
    for table in re.findall(rf"\[\[hooks\.{event}\]\](.*?)(?=\n\s*\[|\Z)", text, re.DOTALL):
        try:
            entry = {key: json.loads(value) for key, value in re.findall(_TOML_PAIR, table)}
        except ValueError:
            continue
        yield {"matcher": entry.pop("matcher", None), "hooks": [entry]}


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
