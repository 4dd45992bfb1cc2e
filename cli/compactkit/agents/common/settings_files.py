"""Reads an agent's settings files, and says where in them a value is set."""

import plistlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from compactkit.agents.common.window import IneffectiveSetting, Source
from compactkit.core.errors import UserError
from compactkit.core.settings import ReadError, SettingsFile, SettingsStack
from compactkit.edits import frontmatter, toml_text
from compactkit.edits.json_text import JsonText, Keys
from compactkit.edits.lines import is_blank
from compactkit.model.context import Context
from compactkit.model.files import read_text


def read_json(path: Path, scope: str, *, comments: bool = False, trailing_commas: bool = False) -> SettingsFile:
    return read_with(path, scope, lambda text: JsonText(text, comments, trailing_commas).data)


def read_toml(path: Path, scope: str) -> SettingsFile:
    return read_with(path, scope, toml_text.parse)


def read_plist(path: Path, scope: str) -> SettingsFile:
    """A file of macOS device management, which is often binary."""
    try:
        return SettingsFile(str(path), scope, data=dict(plistlib.loads(path.read_bytes())))
    except FileNotFoundError:
        return SettingsFile(str(path), scope)
    except Exception:  # plistlib lets the errors of its parsers through
        error = ReadError("it is not a readable property list", "Ask your administrator to fix it.")
        return SettingsFile(str(path), scope, error=error)


def read_frontmatter(path: Path, scope: str) -> SettingsFile:
    return read_with(path, scope, frontmatter.fields)


def up_to_root(context: Context) -> list[Path]:
    """The working folder and each one above it in the repository, nearest first."""
    parents = [folder for folder in context.cwd.parents if folder.is_relative_to(context.root)]
    return [context.cwd, *parents]


def line_of(file: SettingsFile, *keys: str | int) -> int:
    """The line of a value: exact in JSON, a good guess in other formats."""
    with suppress(UserError):
        return _line_in_json(file.text, keys)
    return _line_in_text(file.text, keys)


def location(file: SettingsFile, *keys: str | int) -> tuple[Path, int]:
    return file.path, line_of(file, *keys)


def source_in(file: SettingsFile, *keys: str) -> Source:
    name = ".".join(keys)
    if file.scope == "flag":
        return Source("flag", f"{file.filename} {name}")
    if not file.filename and file.scope.isupper():  # the scope names the variable that holds the text
        return Source("env", f"{file.scope} {name}")
    return Source("settings", name, file.path, line_of(file, *keys), file.scope, keys)


def overridden(stack: SettingsStack, *keys: str) -> list[IneffectiveSetting]:
    """Every value for these keys except the one that wins."""
    ineffective = []
    files = stack.files_with(*keys)
    for file in files[1:]:
        why = f"it is outranked: {files[0].scope} settings come first"
        ineffective.append(IneffectiveSetting(source_in(file, *keys), file.get(*keys), "outranked", why))
    for file, why, fix in stack.unread:
        if file.get(*keys) is not None:
            ineffective.append(IneffectiveSetting(source_in(file, *keys), file.get(*keys), "unread", why, fix))
    return ineffective


def require_valid(stack: SettingsStack, agent_title: str) -> None:
    """For agents that refuse to start on a file that they cannot parse."""
    for file in stack.read:
        if error := file.error:
            raise UserError(f"{agent_title} does not start: {error.cause}", error.fix, file.path, error.line)


def read_with(path: Path, scope: str, parse: Callable[[str], dict[str, Any]]) -> SettingsFile:
    text = ""
    try:
        text = read_text(path) or ""
        data = {} if is_blank(text) else parse(text)
    except UserError as error:
        return SettingsFile(str(path), scope, text, error=ReadError(error.cause, error.fix, error.line))
    return SettingsFile(str(path), scope, text, data)


@lru_cache(maxsize=8)
def _lenient_json(text: str) -> JsonText:
    """Cached, because one file can have hundreds of findings."""
    return JsonText(text, comments=True, trailing_commas=True)


def _line_in_json(text: str, keys: Keys) -> int:
    parsed = _lenient_json(text)
    existing_keys = keys[: parsed.depth(keys)]
    marker = "\0"
    before_value, _, _ = parsed.replace(existing_keys, marker).partition(marker)
    return before_value.count("\n") + 1


def _line_in_text(text: str, keys: Keys) -> int:
    """The first line by which the keys have appeared in order, outside comments."""
    offset = 0
    for key in keys:
        if isinstance(key, str):
            line_with_key = re.compile(rf"(?m)^[^#\n]*?(?<!\w){re.escape(key)}(?!\w)")
            if match := line_with_key.search(text, offset):
                offset = match.start()
    return text.count("\n", 0, offset) + 1
