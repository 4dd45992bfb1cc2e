"""Hooks as agents declare and log them, and the program and script that a plain command starts."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

from compactkit.agents.common.install import START_RULES
from compactkit.agents.common.settings_files import location
from compactkit.core.events import FailedHook
from compactkit.core.jsonl import Row, mapping
from compactkit.core.project import LOCAL_FOLDER
from compactkit.core.settings import SettingsFile
from compactkit.edits.entries import launcher_kind
from compactkit.model.context import Context

_OPERATOR = r"&&|\|\||\d?[<>]+&?|&>+|[;|&()\n]"
_WORD = r"""(?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
_TOKEN = re.compile(rf"#[^\n]*|{_OPERATOR}|{_WORD}|\S", re.DOTALL)
_NEEDS_A_SHELL = re.compile(r"""^(?:[()'"\\]|\|\|)$|^<<|\$\(|`""")
_GIT_ROOT = re.compile(r"\$\(git rev-parse --show-toplevel(?: 2> ?/dev/null)?(?: \|\| (?:pwd|echo \.))?\)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-[^{}]*)?\})")
_PLACEHOLDER = re.compile(r"\$\{(\w+_(?:DIR|ROOT))\}")
_UNKNOWN_WORD = re.compile(r"[$*?{%]|^~|^$")
_ASSIGNMENT = re.compile(r"(?!PATH=|HOME=)\w+=")
_WRAPPERS = ("exec", "env", "/usr/bin/env", "nohup", "time")
_SHELL_WORDS = """
    ! . : [ [[ { alias builtin case cd command declare echo eval exit export false for function getopts hash if kill let
    local mapfile printf pushd pwd read readarray readonly return set shift shopt source test trap true type typeset
    ulimit umask unset until wait while
""".split()
_TAKES_A_FILE = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl")
_PYTHON_RUNNER = r"(uv|poetry|pipenv|pdm) run( python3?)?"
_JAVASCRIPT_RUNNER = r"((npx|bunx|pnpm|pnpm exec) )?(tsx|ts-node)|(bun|deno)( run)?"
_RUNNERS = re.compile(f"{_PYTHON_RUNNER}|{_JAVASCRIPT_RUNNER}")
_SCRIPT_NAME = re.compile(r"\.(py|[cm]?[jt]s|sh)$")
_FLAG_WITHOUT_VALUE = re.compile(r"-[uBxqyA]|-eu?|--(script|quiet|yes|frozen|no-(project|sync|warnings)|allow-\w+)")
_TAKES_CODE_AFTER_E = ("node", "ruby", "perl", "bun", "tsx", "ts-node", "npx")


@dataclass(frozen=True)
class Step:
    """The program that a hook starts first, and the script that it is given."""

    program: str
    script: str | None
    folder: Path
    """Where it runs."""

    def named_paths(self) -> list[str]:
        """The script, and the program unless it is looked up on PATH."""
        paths = [] if self.script is None else [self.script]
        return [*paths, self.program] if "/" in self.program else paths


def _shell_step(command: str, variables: Mapping[str, str]) -> Step | None:
    """Reads `[cd FOLDER &&] PROGRAM ARGUMENTS`. None if there is a fallback, or it takes a shell to tell what runs."""
    tokens = _TOKEN.findall(_GIT_ROOT.sub("${GIT_ROOT}", command).replace("\\\n", " ").strip())
    tokens = [token for token in tokens if not token.startswith("#")]
    if any(map(_NEEDS_A_SHELL.search, tokens)):
        return None
    folder = Path(variables["PWD"])
    if tokens[:1] == ["cd"] and tokens[2:3] == ["&&"]:
        target = _expand(tokens[1], variables)
        if _UNKNOWN_WORD.search(target) or target.startswith("-"):
            return None
        folder, tokens = folder / target, tokens[3:]
    first_command = takewhile(lambda token: not re.fullmatch(_OPERATOR, token), tokens)
    words = (_expand(token, {**variables, "PWD": str(folder)}) for token in first_command)
    return _step(list(dropwhile(_is_prefix, words)), folder)


def _direct_step(words: Sequence[str], variables: Mapping[str, str]) -> Step | None:
    """For a hook with `args`. No shell runs, so only the agent's own placeholders are filled in."""
    filled = [_PLACEHOLDER.sub(lambda match: variables.get(match[1], match[0]), word) for word in words]
    return _step(filled, Path(variables["PWD"]))


def _expand(token: str, variables: Mapping[str, str]) -> str:
    """Removes the quotes, and fills in the variables that are known."""
    word = "".join(shlex.split(re.sub(r"^~/", "$HOME/", token)))
    return _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), word)


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(_ASSIGNMENT.match(word))


def _step(words: Sequence[str], folder: Path) -> Step | None:
    program = words[0] if words else ""
    if program in _SHELL_WORDS or _UNKNOWN_WORD.search(program) or "=" in program or program.startswith("-"):
        return None
    return Step(program, _script(words), folder)


def _script(words: Sequence[str]) -> str | None:
    """The file that an interpreter is given, directly or through a runner such as `uv run`."""
    name = os.path.basename(words[0])
    if name in _TAKES_CODE_AFTER_E and "-e" in words:
        return None
    before = [name]
    for word in words[1:]:
        if _FLAG_WITHOUT_VALUE.fullmatch(word):
            continue
        if word.startswith("-") or _UNKNOWN_WORD.search(word) or "://" in word:
            return None
        if _TAKES_A_FILE.fullmatch(name):
            return word
        if _SCRIPT_NAME.search(word):
            return word if _RUNNERS.fullmatch(" ".join(before)) else None
        before.append(word)
    return None


@dataclass(frozen=True)
class Hook:
    file: SettingsFile
    section: str
    """The top-level key that holds the events."""
    event: str
    index: int
    """The position in the event's list."""
    index_in_group: int | None
    """None if the event lists the handler itself, not a group with its own `hooks`."""
    matcher: str | None
    entry: Mapping[str, Any] = field(repr=False)
    variables: Mapping[str, str] = field(repr=False)
    """What the agent sets for the hook, with `PWD` as the folder that it runs in."""

    @property
    def is_grouped(self) -> bool:
        return self.index_in_group is not None

    @property
    def matcher_keys(self) -> tuple[str | int, ...]:
        return self.section, self.event, self.index, "matcher"

    @property
    def location(self) -> tuple[Path, int]:
        in_group = () if self.index_in_group is None else ("hooks", self.index_in_group)
        return location(self.file, self.section, self.event, self.index, *in_group)

    @property
    def command(self) -> str:
        args = self.entry.get("args")
        program = str(self.entry.get("bash") or self.entry.get("command") or "")
        return shlex.join([program, *map(str, args)]) if isinstance(args, list) else program

    @property
    def setup_kind(self) -> str | None:
        """The kind of scope whose launcher it calls."""
        return launcher_kind(self.command)

    @property
    def is_ours(self) -> bool:
        return self.setup_kind is not None or f"{LOCAL_FOLDER}/{START_RULES}" in self.command

    @property
    def step(self) -> Step | None:
        if isinstance(self.entry.get("args"), list):
            return _direct_step(shlex.split(self.command), self.variables)
        return _shell_step(self.command, self.variables)


def hooks_in(file: SettingsFile, variables: Mapping[str, str], section: str = "hooks") -> Iterator[Hook]:
    """Reads both layouts: a list of handlers for each event, and a list of groups that hold them."""
    for event, items in mapping(file.get(section)).items():
        for index, item in _objects(items):
            matcher = item["matcher"] if isinstance(item.get("matcher"), str) else None
            if "hooks" in item:
                for index_in_group, handler in _objects(item["hooks"]):
                    yield Hook(file, section, event, index, index_in_group, matcher, handler, variables)
            else:
                yield Hook(file, section, event, index, None, matcher, item, variables)


def hook_variables(context: Context, folder: Path, *names: str) -> dict[str, str]:
    """The variables of a hook that runs in `folder`. The agent sets each of `names` to that folder too."""
    return {"HOME": str(context.home), "GIT_ROOT": str(context.root), **dict.fromkeys(("PWD", *names), str(folder))}


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    """The objects in a list, each with its index."""
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


@dataclass
class HookRun:
    """One time that an event fired."""

    event: str
    detail: str
    """What a matcher is compared with, such as the tool's name. It may be empty."""
    time: str
    failures: list[FailedHook] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    """The commands that the log says have worked. A hook that works and prints nothing may not be logged."""


@dataclass(frozen=True)
class HookLog:
    """How to find the hooks' runs in an agent's log."""

    failure_marks: Sequence[bytes]
    """A log that holds none of these has no failure, and need not be parsed."""
    runs: Callable[[Iterable[Row]], Iterable[HookRun]]
    declared: Callable[[Context, str, str], list[Hook]]
    """The hooks in today's settings that a failure can have come from, given its event and its logged command."""
