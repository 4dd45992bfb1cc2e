"""What it takes to undo a setup exactly. The team's receipt is committed, so that a clone can undo it too.

It leaves out whatever can be derived:

- `generated` only names the files of our own folder.
- A file that we created whole has only its digest, which shows whether the user has edited it.
- A team's hook has only its digest, since the settings file holds the hook itself.
- A key that has its usual value is omitted.

Versions 1 and 2 spelled everything out, and kept each entry's undo state under `memo`. A lost receipt is
recovered from git's history, where that can tell.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from compactkit.agents.base import required
from compactkit.agents.common.install import Setup
from compactkit.agents.registry import having
from compactkit.core.errors import UserError
from compactkit.edits import json_text
from compactkit.edits.entries import (
    LAUNCHER,
    STATUS_LINE,
    Block,
    Entry,
    FrontmatterNumber,
    JsonItem,
    JsonValue,
    TomlItem,
    TomlNumber,
    UndoState,
    WholeFile,
    calls_launcher,
    launcher_kind,
)
from compactkit.edits.entries.base import RULES_BLOCK, SUBFOLDERS
from compactkit.edits.lines import BOM, is_blank
from compactkit.install.git import Checkout, load_gitpython
from compactkit.install.plan import Plan
from compactkit.install.rules import BEGIN, END

VERSION = 3
MAX_SHOWN_CHARACTERS = 40
"""How much of a stored value a message quotes."""
_DIGEST_LENGTH = 16
_UNDO_STATE_TYPES = {"found": int, "bare": bool, "gap": int, "digest": str, "wrote": str, "previous": str}
_STRING_LIST_KEYS = ("keys", "lines")
_JSON_KEYS = {"keys": (), "value": None, "comments": False, "trailing_commas": False}
_NUMBER_KEYS = {"why": "window", "key": "", "value": None}
_KINDS: dict[str, tuple[type[Entry], dict[str, Any]]] = {
    "file": (WholeFile, {"why": "", "generated": False}),
    "json-item": (JsonItem, {"why": "hooks", **_JSON_KEYS}),
    "json-value": (JsonValue, {"why": "window", **_JSON_KEYS}),
    "block": (Block, {"why": RULES_BLOCK, "lines": (), "begin": BEGIN, "end": END, "header": ""}),
    "frontmatter": (FrontmatterNumber, _NUMBER_KEYS),
    "toml-item": (TomlItem, {"why": "hooks", "keys": (), "value": None}),
    "toml": (TomlNumber, _NUMBER_KEYS),
}
"""Each kind's class, and its stored attributes with their usual values. All of this is part of the format."""

_MAX_COMMITS = 50
"""How many versions of a file are read. Each costs a few milliseconds."""
_LAUNCHER_NAME = "hook.sh"


@dataclass
class FileRecord:
    created: bool = False
    initial_text: str = ""
    """What we had to add to a missing or blank file before any entry."""
    entries: list[tuple[Entry, UndoState]] = field(default_factory=list)

    @property
    def usual_initial_text(self) -> str:
        return self.entries[0][0].initial_text if self.created and self.entries else ""


@dataclass
class Receipt:
    files: dict[Path, FileRecord] = field(default_factory=dict)
    empty_folders: list[Path] = field(default_factory=list)
    """Folders that existed and were empty before the setup. `uninstall` keeps them."""

    def dump(self, checkout: Checkout) -> str | None:
        if not self.files:
            return None
        generated = []
        files: dict[str, Any] = {}
        for path, record in self.files.items():
            match record:
                case FileRecord(created=True, entries=[(WholeFile(generated=True), _)]):
                    generated.append(path.name)
                case FileRecord(created=True, entries=[(WholeFile(), {"digest": digest})]):
                    files[checkout.name_of(path)] = digest
                case _:
                    files[checkout.name_of(path)] = _dump_record(record)
        data = {"version": VERSION, "generated": sorted(generated), "files": dict(sorted(files.items()))}
        if self.empty_folders:
            data["empty_folders"] = [folder.relative_to(checkout.root).as_posix() for folder in self.empty_folders]
        return json_text.dumps(data) + "\n"

    @classmethod
    def parse(cls, text: str | None, path: Path, checkout: Checkout, plan: Plan) -> "Receipt":
        if text is None:
            return cls()
        try:
            data = json.loads(text.removeprefix(BOM))
            if data["version"] > VERSION:
                raise UserError("a newer compactkit wrote this receipt", "Upgrade compactkit.", path)
            reader = _Reader(plan, plan.real(path.parent), data["version"])
            receipt = cls(empty_folders=[checkout.root / name for name in data.get("empty_folders", ())])
            for name in data.get("generated", ()):
                file = reader.own_file(reader.folder / name)
                receipt.files[file] = _created(WholeFile(file, generated=True), digest="")
            for name, stored in data["files"].items():
                if listed := checkout.path_of(name):
                    receipt.files[listed] = reader.record(listed, stored)
            return receipt
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            fix = "Restore it from git. Or delete it and run `compactkit sync`, which finds our entries by their marks."
            raise UserError(f"the receipt is damaged: {error}", fix, path, getattr(error, "lineno", None)) from error


def _dump_record(record: FileRecord) -> dict[str, Any]:
    stored: dict[str, Any] = {}
    if record.created:
        stored["created"] = True
    if record.initial_text != record.usual_initial_text:
        stored["seed"] = record.initial_text
    stored["entries"] = [_dump_entry(entry, undo_state) for entry, undo_state in record.entries]
    return stored


def _dump_entry(entry: Entry, undo_state: UndoState) -> dict[str, Any]:
    if isinstance(entry, Block) and entry.holds_rules:  # or else every new rule would change the receipt
        entry = replace(entry, lines=())
    kind = next(name for name, (entry_type, _) in _KINDS.items() if type(entry) is entry_type)
    _, usual_values = _KINDS[kind]
    stored: dict[str, Any] = {"kind": kind}
    for key, usual in usual_values.items():
        if getattr(entry, key) != usual:
            stored[key] = getattr(entry, key)
    # A personal hook may depend on the machine, so only the team's can be derived.
    is_teams_hook = launcher_kind(stored.get("value")) == "team" and entry.why not in (STATUS_LINE, SUBFOLDERS)
    if is_teams_hook and not isinstance(entry, TomlItem):
        stored["hook"] = _digest(stored.pop("value"))
    for key in sorted(undo_state.keys() - {"wrote"}):
        stored[key] = undo_state[key]
    return stored


@dataclass(frozen=True)
class _Reader:
    """Reads the records of one receipt, of any version."""

    plan: Plan
    folder: Path
    version: int

    @property
    def _is_spelled_out(self) -> bool:
        return self.version in (1, 2)

    def own_file(self, path: Path) -> Path:
        """A generated file is removed even if it was edited, so a receipt may call no other file that."""
        if self.plan.real(path.parent) != self.folder:
            raise ValueError(f"{path.name} is not one of our own files")
        return path

    def record(self, path: Path, stored: str | dict[str, Any]) -> FileRecord:
        if isinstance(stored, str):
            return _created(WholeFile(path), digest=stored)
        entries = [self._entry(path, entry) for entry in stored["entries"]]
        record = FileRecord(bool(stored.get("created")), entries=entries)
        usual = "" if self._is_spelled_out else record.usual_initial_text
        record.initial_text = _require_string(stored.get("seed", usual))
        return record

    def _entry(self, path: Path, stored: dict[str, Any]) -> tuple[Entry, UndoState]:
        if self._is_spelled_out:
            stored = {"why": "", **stored, **stored["memo"]}
        entry_type, usual_values = _KINDS[stored["kind"]]
        values = {key: stored.get(key, usual) for key, usual in usual_values.items()}
        for key in values.keys() & _STRING_LIST_KEYS:
            values[key] = tuple(map(_require_string, values[key]))
        if values.get("generated"):
            self.own_file(path)
        entry = entry_type(path, **values)
        if isinstance(entry, JsonItem | JsonValue) and "hook" in stored:
            entry = replace(entry, value=self._written_hook(entry, stored["hook"]))

        undo_state = {key: stored[key] for key in _UNDO_STATE_TYPES if key in stored}
        for key, value in undo_state.items():
            if not isinstance(value, _UNDO_STATE_TYPES[key]):
                raise ValueError(f"`{key}` holds a value of the wrong type")
        if entry.source and not self._is_spelled_out:
            undo_state["wrote"] = entry.source
        return entry, undo_state

    def _written_hook(self, entry: JsonItem | JsonValue, digest: str) -> Any:
        """The file still has the hook, unless the user has edited it. Then it is taken to be what we write today."""
        with suppress(UserError):  # a damaged file is reported when it is edited
            for value in entry.current_values(self.plan.read(entry.path) or ""):
                if _digest(value) == digest:
                    return value
        setup = Setup(self.plan.context, lambda path: None, lambda note: None, "team", None, None, statusline=False)
        for agent in having("install"):
            for hook in required(agent.install).hook_entries(setup):
                is_same_file = self.plan.real(hook.path) == entry.path
                if is_same_file and isinstance(hook, JsonItem | JsonValue) and hook.keys == entry.keys:
                    return hook.value
        return LAUNCHER  # the rest of the command then counts as the user's, and is kept


def _created(file: WholeFile, digest: str) -> FileRecord:
    return FileRecord(created=True, entries=[(file, {"digest": digest})])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


def _require_string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{repr(value)[:MAX_SHOWN_CHARACTERS]} is not a string")
    return value


def is_expected(receipt: Path) -> bool:
    """A launcher is always written with its receipt. The personal receipt is optional."""
    return receipt.name == "receipt.json" and receipt.with_name(_LAUNCHER_NAME).exists()


def committed_receipt(path: Path, checkout: Checkout, plan: Plan) -> Receipt:
    """The newest committed receipt that can be read, or an empty one."""
    was_uninstalled = not next(committed_texts(path.with_name(_LAUNCHER_NAME), checkout), None)
    if not was_uninstalled:
        for text in filter(None, committed_texts(path, checkout)):
            with suppress(UserError):
                return Receipt.parse(text, path, checkout, plan)
    return Receipt()


def holds_value(entry: Entry, text: str | None) -> bool:
    """Whether the entry is a value that may have replaced one of the user's, and the text has it."""
    if not isinstance(entry, JsonValue | FrontmatterNumber | TomlNumber) or calls_launcher(entry.value):
        return False
    try:
        return entry.value is not None and bool(text) and entry.apply(text or "", {}) == text
    except UserError:  # reported with its file when the entry is applied
        return False


def undo_state_from_history(entry: Entry, path: Path, checkout: Checkout) -> UndoState | None:
    """Applies the entry to the newest committed version of the file that lacks its value. None if there is none."""
    for text in committed_texts(path, checkout):
        if not holds_value(entry, text):
            undo_state: UndoState = {}
            with suppress(UserError):
                entry.apply(entry.initial_text if is_blank(text) else text, undo_state)
                return undo_state
    return None


def committed_texts(path: Path, checkout: Checkout) -> Iterator[str]:
    """Each version of the file, newest first, and "" where a commit deleted it. Nothing if git cannot tell."""
    if not checkout.top or not path.is_relative_to(checkout.top):
        return
    name = path.relative_to(checkout.top).as_posix()
    try:
        load_gitpython()
    except UserError:
        return
    import git

    with suppress(git.GitError, OSError, ValueError), git.Repo(checkout.top, expand_vars=False) as repository:
        # During a merge, the files also hold what the other branch wrote.
        tips = ["HEAD", "MERGE_HEAD"] if Path(repository.git_dir, "MERGE_HEAD").exists() else ["HEAD"]
        commits = repository.git.rev_list(*tips, f"--max-count={_MAX_COMMITS}", "--", f":(literal){name}")
        for commit in commits.split():
            try:
                yield (repository.commit(commit).tree / name).data_stream.read().decode(errors="replace")
            except KeyError:
                yield ""
