"""`config.yaml`: the user's choices for one setup, checked against its JSON Schema."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from compactkit.agents.common.window import refuse_unless_taken
from compactkit.agents.registry import agent_named, having
from compactkit.core.errors import UserError, with_file
from compactkit.core.project import DEFAULT_BUDGET, FOLDER, is_inside, options_checksum
from compactkit.edits.yaml_text import YamlText
from compactkit.model.files import data_text, read_text
from compactkit.model.scope import Scope, local_scope, team_scope
from compactkit.model.tokens import Percent, parse_early_size, parse_window

if TYPE_CHECKING:
    from jsonschema import ValidationError

VERSION = 3
"""Each version only adds keys and values, so an older config is read as it is."""
_VERBATIM_KEYS = ("subagents", "include", "name")
"""These hold names that the user chose, whose letter case matters."""
_INTEGER = re.compile("[0-9]{1,15}")
_SWITCHES = {"on": True, "off": False}
_MAX_SHOWN_CHARACTERS = 60

CONFIG = f"{FOLDER}/config.yaml"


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


@dataclass(frozen=True)
class Pane:
    agent: str
    name: str | None = None
    window: int | Percent | None = None


@dataclass(frozen=True)
class Config:
    agents: tuple[str, ...]
    local: bool | None = None
    """Says which of a repository's two folders the setup belongs in. `sync` moves it there."""
    windows: Mapping[str, int | Percent] = field(default_factory=dict)
    subagents: Mapping[str, int | Literal["off"]] | None = field(default_factory=dict)
    """None is `subagents: off`."""
    budget: int = DEFAULT_BUDGET
    history: bool | Literal["user"] = True
    include: tuple[str, ...] = ()
    quiet: bool = False
    compact_early: int | Literal["manual"] | None = None
    instant: bool | None = None
    """None leaves it to a wider setup."""
    ignore: Mapping[str, int | None] = field(default_factory=dict)
    """The ids of the findings that `doctor` leaves out, each with its line in the config."""
    layout: Literal["windows", "panes"] = "windows"
    launch: tuple[Pane, ...] = ()
    source: int = field(default=0, compare=False)
    """A checksum by which the hook notices that the config's options were edited and not synced."""

    def brief_options(self) -> str:
        """The text of `options.json`, which holds the settings that the hook needs."""
        options: dict[str, object] = {"version": 1, "budget": self.budget}
        options |= {"history": self.history, "include": self.include, "source": self.source}
        if self.quiet:
            options["quiet"] = True
        if self.compact_early:
            options["compact_early"] = self.compact_early
        if self.instant is not None:
            options["instant"] = self.instant
        return json.dumps(options, indent=2, ensure_ascii=False) + "\n"


def load(root: Path) -> Config | None:
    """The repository's agents, windows and panes: the team's, with the user's local ones over them."""
    team, local = load_scope(team_scope(root)), load_scope(local_scope(root))
    if not (team and local):
        return team or local
    merged = replace(
        team, agents=tuple(dict.fromkeys(team.agents + local.agents)), windows={**team.windows, **local.windows}
    )
    return replace(merged, launch=local.launch, layout=local.layout) if local.launch else merged


def load_scope(scope: Scope) -> Config | None:
    text = read_text(scope.config)
    return None if text is None else parse(text, scope.root, scope.config)


def parse(text: str, root: Path, path: Path | None = None) -> Config:
    with with_file(path or root / CONFIG):
        document = YamlText(text)
        data = validate(document)
        _check_includes(data.get("include", ()), document, root)
        return replace(_build(data, document), source=options_checksum(text))


def _check_includes(names: Sequence[str], document: YamlText, root: Path) -> None:
    for index, name in enumerate(names):
        if "\0" in name or name.startswith("~") or not is_inside(str(root), name):
            fix = "Name a file in the work tree, relative to its root."
            raise UserError(f"`{name}` leads outside the repository", fix, None, document.line(("include", index)))


def _build(data: dict[str, Any], document: YamlText) -> Config:
    windows = {name: _window(name, value, document, "windows", name) for name, value in data.get("windows", {}).items()}
    subagents = {name: _subagent(name, value, document) for name, value in (data.get("subagents") or {}).items()}
    chosen_subagents = {name: choice for name, choice in subagents.items() if choice}
    launch = data.get("launch", {})
    panes = []
    for index, pane in enumerate(launch.get("agents", ())):
        tokens = _window(pane["agent"], pane.get("window"), document, "launch", "agents", index, "window")
        panes.append(Pane(pane["agent"], pane.get("name"), tokens))
    return Config(
        agents=tuple(dict.fromkeys(data["agents"])),
        local=data.get("local"),
        windows={name: tokens for name, tokens in windows.items() if tokens},
        subagents=None if data.get("subagents") is False else chosen_subagents,
        budget=int(data.get("budget", DEFAULT_BUDGET)),
        history=data.get("history", True),
        include=tuple(data.get("include", ())),
        quiet=data.get("quiet", False),
        compact_early=_early_size(data.get("compact_early", False), document),
        instant=data.get("instant"),
        ignore=_ignored_ids(data.get("ignore", []), document),
        layout=launch.get("layout", "windows"),
        launch=tuple(panes),
    )


def _ignored_ids(ids: str | list[str], document: YamlText) -> dict[str, int | None]:
    """Any id is accepted here, because a teammate's newer release may know more of them. `doctor` checks them."""
    if isinstance(ids, str):
        return {ids: document.line(["ignore"])}
    return {name: document.line(["ignore", index]) for index, name in enumerate(ids)}


@contextmanager
def _errors_at(document: YamlText, *keys: str | int) -> Iterator[None]:
    """Gives an error the line of the value at `keys`."""
    try:
        yield
    except UserError as error:
        raise UserError(error.cause, error.fix, None, document.line(keys)) from error


def _window(agent: str, value: object, document: YamlText, *keys: str | int) -> int | Percent | None:
    with _errors_at(document, *keys):
        window = parse_window(str(value or "auto"))
        refuse_unless_taken(agent_named(agent), window)
    return None if window == "auto" else window


def _subagent(name: str, value: object, document: YamlText) -> int | Literal["off"] | None:
    if value is False:
        return "off"
    with _errors_at(document, "subagents", name):
        window = parse_window(str(value or "auto"))
        if isinstance(window, Percent):
            raise UserError("a subagent's window cannot be a percentage", "Give a number of tokens, such as 200k.")
    return None if window == "auto" else window


def _early_size(value: object, document: YamlText) -> int | Literal["manual"] | None:
    with _errors_at(document, "compact_early"):
        size = parse_early_size("off" if value is False else str(value))
    return None if size == "off" else size
