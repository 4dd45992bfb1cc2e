"""The config files that OpenCode 1.19.5 reads, and its list of models. Config from a server is not seen."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from compactkit.agents.common.settings_files import read_json, read_with, up_to_root
from compactkit.core.errors import with_file
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.platform import IS_WINDOWS
from compactkit.core.settings import SettingsFile, SettingsStack, UnreadReason
from compactkit.edits.json_text import JsonText
from compactkit.model.context import Context

NO_PROJECT_CONFIG = "OPENCODE_DISABLE_PROJECT_CONFIG"
CONTENT = "OPENCODE_CONFIG_CONTENT"
NAMES = ("opencode.jsonc", "opencode.json")
"""In one folder, the first outranks the second."""


def is_on(context: Context, variable: str) -> bool:
    return context.env.get(variable, "").lower() in ("true", "1")


def user_folder(context: Context) -> Path:
    return context.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def load(context: Context) -> SettingsStack:
    switched_off = UnreadReason(f"{NO_PROJECT_CONFIG} is set", "Unset it.")
    parse = partial(_parse, context)
    stack = SettingsStack()
    for path, scope in dict(_places(context)).items():
        if path:
            is_skipped = scope == "project" and is_on(context, NO_PROJECT_CONFIG)
            stack.add(read_with(path, scope, parse), switched_off if is_skipped else None)
        elif text := context.env.get(CONTENT, "").strip():
            with with_file(Path(CONTENT)):
                stack.add(SettingsFile("", scope, text, parse(text)))
    return stack


def _places(context: Context) -> Iterator[tuple[Path | None, str]]:
    """The highest first. None stands for the text in `CONTENT`."""
    upwards = up_to_root(context) if context.in_git else [context.cwd, *context.cwd.parents]
    yield from ((_managed_folder(context) / name, "managed") for name in NAMES)
    yield None, CONTENT
    if extra := context.env.get("OPENCODE_CONFIG_DIR"):
        yield from ((context.cwd / extra / name, "OPENCODE_CONFIG_DIR") for name in NAMES)
    yield from ((context.home / ".opencode" / name, "~/.opencode") for name in NAMES)
    # Of the `.opencode` folders the farthest wins, and of the plain files the nearest.
    yield from ((folder / ".opencode" / name, "project") for folder in reversed(upwards) for name in NAMES)
    yield from ((folder / name, "project") for folder in upwards for name in NAMES)
    if extra := context.env.get("OPENCODE_CONFIG"):
        yield context.cwd / extra, "OPENCODE_CONFIG"
    yield from ((user_folder(context) / name, "user") for name in (*NAMES, "config.json"))


def _managed_folder(context: Context) -> Path:
    if IS_WINDOWS:
        return Path(context.env.get("PROGRAMDATA") or "C:/ProgramData", "opencode")
    return Path("/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode")


def _parse(context: Context, text: str) -> Row:
    """OpenCode fills in variables before it parses, so one may stand for a number."""
    filled = re.sub(r"\{env:(\w+)\}", lambda match: context.env.get(match[1], ""), text)
    return mapping(JsonText(filled, comments=True, trailing_commas=True).data)


def listed_models(context: Context) -> SettingsFile:
    """The list that OpenCode downloads. Until it has, it uses a copy inside the program."""
    cached = context.folder("XDG_CACHE_HOME", ".cache") / "opencode/models.json"
    return read_json(Path(context.env.get("OPENCODE_MODELS_PATH") or cached), "list")


def last_model(context: Context) -> str | None:
    """The one that was last chosen in OpenCode's terminal interface."""
    path = context.folder("XDG_STATE_HOME", ".local/state") / "opencode/model.json"
    recent = mappings(read_json(path, "state").get("recent"))
    return f"{string(recent[0].get('providerID'))}/{string(recent[0].get('modelID'))}" if recent else None
