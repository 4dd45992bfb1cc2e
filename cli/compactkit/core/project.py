"""The rules and options that apply in a repository, as the hook reads them: personal, then team, then local."""

from __future__ import annotations

import json
import os
import re
from binascii import crc32
from collections.abc import Mapping
from functools import cached_property

from compactkit.core import git, platform, repository
from compactkit.core.jsonl import count, mapping, string
from compactkit.core.words import Fences

FOLDER = repository.FOLDER
LOCAL_FOLDER = repository.LOCAL_FOLDER
RULES_SEPARATOR = "\n\n"
DEFAULT_BUDGET = 27_000
MIN_BUDGET = 1_000
HISTORY_CHOICES = BOTH_SIDES, USERS_SIDE, NO_HISTORY = "on", "user", "off"
"""From the most that a brief holds of the conversation to the least."""
_OPTION_LINES = r"(?im)^[ \t]*(?:history|budget|quiet|include|compact_early|instant)\b.*(?:\n[ \t-].*)*"
"""The part of a config that `sync` compiles for the hook."""
_LESS_HISTORY = r"(?im)^[ \t]*history\W+(off|false|no|user)\b"
_NOT_INSTANT = r"(?im)^[ \t]*instant\W+(off|false|no)\b"
_MAX_BYTES = 10_000_000


class Refused(ValueError):
    """A file that may not go into a brief. The message says why, and how to allow it."""


class FileText:
    """The lines of a file that can be decoded. The others are left out, since garbled words would mislead."""

    def __init__(self, path: str) -> None:
        data = b""
        if os.path.isfile(path):
            with open(path, "rb") as file:
                data = file.read(_MAX_BYTES)
        text = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")
        # A NUL shows where another encoding begins, as after `>>` in Windows PowerShell.
        readable, nul, _ = text.partition("\0")
        lines = readable.split("\n")[: -1 if nul else None]
        kept = [line for line in lines if "\N{REPLACEMENT CHARACTER}" not in line]
        self.text = "\n".join(kept)
        self.is_whole = not nul and len(kept) == len(lines)

    def loss(self, name: str) -> list[str]:
        """What a brief that holds this text lacks."""
        return [] if self.is_whole else [f"the lines of {name} that could not be decoded (save it as UTF-8)"]


class SetupFolder:
    """One setup's folder. `top` is the work tree that its files must stay in; the user's global files have none."""

    def __init__(self, path: str, top: str | None) -> None:
        self.path = path
        self.top = top

    @cached_property
    def is_personal(self) -> bool:
        """Whether the user wrote its files. A clone can bring a folder that only has the name of a local setup."""
        if self.top is None:
            return True
        return os.path.basename(self.path) == LOCAL_FOLDER and git.is_untracked_folder(self.top, LOCAL_FOLDER)

    def read(self, name: str) -> FileText:
        """Empty if there is no such file."""
        path = os.path.join(self.path, name)
        self.check(path)
        return FileText(path)

    def check(self, path: str) -> None:
        """Raises if this file of the folder is a link that may not be followed."""
        if self.top is None:
            return
        name = platform.below(self.top, path) or path
        if not is_inside(self.top, name):
            raise Refused("it leads outside the repository: make it a file inside")
        if _is_link(self.top, name) and os.path.exists(path) and not self.is_personal:
            _require_tracked(self.top, name)

    def show(self, name: str, root: str) -> str:
        """A path by which an agent that works in `root` can open the file."""
        path = os.path.join(self.path, name)
        return platform.below(root, path) or platform.with_slashes(path)


def setup_folders(root: str, env: Mapping[str, str] = os.environ) -> list[SetupFolder]:
    """The narrowest comes last."""
    main = repository.local_root(root)
    return [
        SetupFolder(platform.config_folder(env), None),
        SetupFolder(os.path.join(root, FOLDER), root),
        SetupFolder(os.path.join(main, LOCAL_FOLDER), main),
    ]


class SetupOptions:
    """One config's brief options, which `sync` compiles to JSON so that the hook needs no YAML."""

    def __init__(self, folder: SetupFolder) -> None:
        compiled = mapping(json.loads(folder.read("options.json").text or "{}"))
        self.budget = max(MIN_BUDGET, count(compiled.get("budget")) or DEFAULT_BUDGET)
        self.history = history_choice(compiled.get("history"))
        self.quiet = compiled.get("quiet") is True
        early = compiled.get("compact_early")
        self.compact_early: int | str | None = "manual" if early == "manual" else count(early)
        instant = compiled.get("instant")
        self.instant = instant if isinstance(instant, bool) else None
        include = compiled.get("include")
        self.include = [string(name) for name in include] if isinstance(include, list) else []
        config = folder.read("config.yaml").text if "source" in compiled else ""
        self.is_stale = bool(config) and compiled["source"] != options_checksum(config)
        # A wish to send less must not wait for `sync`.
        if self.is_stale and (wish := re.search(_LESS_HISTORY, config)):
            self.history = USERS_SIDE if wish[1].lower() == USERS_SIDE else NO_HISTORY
        if self.is_stale and re.search(_NOT_INSTANT, config):
            self.instant = False


class Options:
    """The options of every setup, merged."""

    def __init__(self, root: str, env: Mapping[str, str] = os.environ) -> None:
        self.budget = DEFAULT_BUDGET
        self.history = BOTH_SIDES
        self.quiet = False
        self.compact_early: int | str | None = None
        """A count of tokens, or `manual`."""
        self.instant = False
        self.fault: Exception | None = None
        self.lacks: list[str] = []
        self._root = root
        self._setups: dict[SetupFolder, SetupOptions] = {}
        for folder in setup_folders(root, env):
            try:
                self._add(folder, SetupOptions(folder))
            except (OSError, ValueError, RecursionError) as error:
                # Whether the user allows history is now unknown, so none is sent.
                self.history = NO_HISTORY
                self.fault = ValueError(f"{folder.show('options.json', root)}: {error}")

    def _add(self, folder: SetupFolder, options: SetupOptions) -> None:
        self._setups[folder] = options
        if options.is_stale:
            sync = "compactkit sync" if folder.top else "compactkit sync --global"
            self.lacks.append(f"the effect of the last edit to {folder.show('config.yaml', self._root)} (run `{sync}`)")
        if options.budget != DEFAULT_BUDGET:
            self.budget = options.budget
        self.history = max(self.history, options.history, key=HISTORY_CHOICES.index)
        self.quiet = self.quiet or options.quiet
        self.compact_early = options.compact_early or self.compact_early
        if options.instant is not None:
            self.instant = options.instant

    @property
    def personal_budget(self) -> int:
        """The budget that would apply if the repository set none."""
        budgets = {folder: setup.budget for folder, setup in self._setups.items() if setup.budget != DEFAULT_BUDGET}
        return next((budgets[folder] for folder in reversed(budgets) if folder.is_personal), DEFAULT_BUDGET)

    @property
    def include(self) -> list[str]:
        names = []
        for folder, setup in self._setups.items():
            for name in setup.include:
                # The global list serves every repository, so a file that this one lacks is no fault.
                if folder.top or (os.path.isfile(os.path.join(self._root, name)) and is_inside(self._root, name)):
                    names.append(name)
        return list(dict.fromkeys(names))

    def read_included(self, name: str) -> FileText:
        """The user may name any file in the work tree. A repository may name, or link to, only what git tracks."""
        path = os.path.join(self._root, name)
        if not is_inside(self._root, name):
            raise Refused("it leads outside the repository: name a file inside")
        if not os.path.isfile(path):
            raise FileNotFoundError(name)
        real = os.path.realpath(path)
        named_by_user = (
            _as_named(self._root, named)
            for folder, setup in self._setups.items()
            if setup.include and folder.is_personal
            for named in setup.include
        )
        if real not in named_by_user:
            _require_tracked(self._root, name)
        return FileText(real)


class Rules:
    """The rules of every setup. A file that cannot be read does not cost the others."""

    def __init__(self, root: str, env: Mapping[str, str] = os.environ) -> None:
        self.files: dict[str, str] = {}
        """The text of each file that has rules, by the path that an agent can open."""
        self.faults: dict[str, Exception] = {}
        self.lacks: list[str] = []
        self._folders = {folder.show("rules.md", root): folder for folder in setup_folders(root, env)}
        for name, folder in self._folders.items():
            try:
                file = folder.read("rules.md")
            except (OSError, ValueError) as error:
                self.faults[name] = error
                self.lacks.append(f"{name} ({error if isinstance(error, Refused) else 'it could not be read'})")
                continue
            self.lacks += file.loss(name)
            if text := clean_rules(file.text):
                self.files[name] = text

    @property
    def text(self) -> str:
        return RULES_SEPARATOR.join(self.files.values())

    def is_personal(self, name: str) -> bool:
        return self._folders[name].is_personal


def options_checksum(config: str) -> int:
    """Changes with the options that a config gives the hook, and not with its comments, quotes or spacing."""
    lines = "\n".join(re.findall(_OPTION_LINES, re.sub(r"(?m)(?:^|\s)#.*", "", config.lstrip("\ufeff"))))
    return crc32(" ".join(re.findall(r"\w+", lines)).encode())


def history_choice(value: object) -> str:
    """For the value of `history` in a config or in its options, where `on` and `off` are booleans."""
    if value is False:
        return NO_HISTORY
    return USERS_SIDE if value == USERS_SIDE else BOTH_SIDES


def is_inside(root: str, name: str) -> bool:
    """Whether `name` is in the work tree once every link is followed."""
    top = os.path.realpath(root)
    real = os.path.realpath(os.path.join(top, name))
    try:
        parts = os.path.relpath(real, top).split(os.sep)
    except ValueError:  # it is on another Windows drive
        return False
    return parts[0] != os.pardir and ".git" not in (part.lower() for part in parts)


def _as_named(root: str, name: str) -> str:
    """The file's path, with no link below the root followed."""
    return os.path.normpath(os.path.join(os.path.realpath(root), name))


def _is_link(root: str, name: str) -> bool:
    """Whether the file is a link, or in a folder that is one."""
    return os.path.realpath(os.path.join(root, name)) != _as_named(root, name)


def _require_tracked(root: str, name: str) -> None:
    real = os.path.realpath(os.path.join(root, name))
    if not git.is_tracked(root, real):
        target = platform.below(os.path.realpath(root), real)
        raise Refused(
            f"git does not track {target}: to allow it, the user can `git add` it, "
            "or list it under `include:` in their local or global config"
        )


def read_rules(root: str, env: Mapping[str, str] = os.environ) -> str:
    """The merged text. Raises if a file cannot be read."""
    rules = Rules(root, env)
    for fault in rules.faults.values():
        raise fault
    return rules.text


def clean_rules(text: str) -> str:
    """Drops the comments that stand on lines of their own outside code fences: they are for people."""
    kept: list[str] = []
    comment: list[str] = []
    fences = Fences()
    for line in text.lstrip("\ufeff").replace("\r\n", "\n").split("\n"):
        if comment or (not fences.is_open and line.lstrip().startswith("<!--")):
            comment.append(line)
            if "-->" in line:
                comment = []
                if rest := line.partition("-->")[2].strip():
                    kept.append(rest)
        else:
            fences.read(line)
            kept.append(line)
    return "\n".join(kept + comment).strip()
