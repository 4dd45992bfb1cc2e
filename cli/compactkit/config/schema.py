"""Checks the config against its JSON Schema, and reports each failure as a cause and a fix."""

import json
import re
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from compactkit.agents.registry import having
from compactkit.core.errors import UserError
from compactkit.edits.yaml_text import YamlText
from compactkit.model.data import data_text

if TYPE_CHECKING:
    from jsonschema import ValidationError

VERSION = 2
"""Version 2 only adds keys and values, so a config of version 1 is read as it is."""
_VERBATIM_KEYS = ("subagents", "include", "name")
"""These hold names that the user chose, whose letter case matters."""
_INTEGER = re.compile("[0-9]{1,15}")
_SWITCHES = {"on": True, "off": False}
_MAX_SHOWN_CHARACTERS = 60


def schema() -> dict[str, Any]:
    """The JSON Schema, with the agents' names filled in from the registry."""
    loaded: dict[str, Any] = json.loads(data_text("templates/config.schema.json"))
    loaded["$defs"]["agent"]["enum"] = [agent.name for agent in having("install")]
    loaded["$defs"]["agentWithWindow"]["enum"] = [agent.name for agent in having("window")]
    return loaded


def validate(document: YamlText) -> dict[str, Any]:
    from jsonschema import Draft202012Validator

    data = _normalise(document.data if document.data is not None else {})
    if isinstance(data, dict) and isinstance(data.get("version"), int) and data["version"] > VERSION:
        cause = f"this config is of version {data['version']}, and this compactkit reads up to {VERSION}"
        raise UserError(cause, "Upgrade compactkit.", None, document.line(["version"]))
    errors = [_user_error(error, document) for error in Draft202012Validator(schema()).iter_errors(data)]
    if errors:
        # A missing key comes last, because a misspelt key causes that error too.
        raise min(errors, key=lambda error: (error.cause.endswith("is missing"), error.line or 0))
    return dict(data)


def _normalise(value: Any, verbatim: bool = False) -> Any:
    """Lower-cases our own keys and values, reads quoted numbers and switches, and drops keys with no value."""
    if isinstance(value, dict):
        members = {}
        for key, item in value.items():
            if item is not None:
                name = str(key) if verbatim else str(key).lower()
                members[name] = _normalise(item, verbatim=not verbatim and name in _VERBATIM_KEYS)
        return members
    if isinstance(value, list):
        return [_normalise(item, verbatim) for item in value]
    if isinstance(value, str) and not verbatim:
        word = value.strip().lower()
        return int(word) if _INTEGER.fullmatch(word) else _SWITCHES.get(word, word)
    return value


def _user_error(error: "ValidationError", document: YamlText) -> UserError:
    keys = list(error.absolute_path)
    rule, value = error.schema, error.instance
    assert isinstance(rule, dict)
    where = ".".join(key for key in keys if isinstance(key, str)) or "the config"
    shown = json.dumps(value, default=str)[:_MAX_SHOWN_CHARACTERS]
    cause = f"`{where}` cannot be {shown}"
    fix = rule.get("description", "Correct it.")
    if error.validator == "additionalProperties" and isinstance(value, dict):
        unknown = next(key for key in value if key not in rule["properties"])
        keys.append(unknown)
        cause = f"unknown key `{unknown}`"
        fix = _suggest(unknown, list(rule["properties"]))
    elif error.validator == "required" and isinstance(value, dict):
        missing = next(key for key in rule["required"] if key not in value)
        cause = f"`{missing}` is missing"
        fix = f"Add it. {rule['properties'][missing].get('description', '')}".strip()
    elif error.validator == "enum":
        if "propertyNames" in error.schema_path:  # the wrong word is a key
            keys.append(str(value))
        fix = _suggest(str(value), rule["enum"])
    return UserError(cause, fix, None, document.line(keys))


def _suggest(given: str, known: list[str]) -> str:
    close = get_close_matches(given, known, n=1)
    return f"Write `{close[0]}`." if close else f"Use one of: {', '.join(known)}."
