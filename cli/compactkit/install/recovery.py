"""What git's history can tell in place of a lost receipt."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compactkit.core.errors import UserError
from compactkit.edits.entries import Entry, FrontmatterNumber, JsonValue, TomlNumber, UndoState, calls_launcher
from compactkit.edits.lines import is_blank
from compactkit.install.git import Checkout, load_gitpython
from compactkit.install.plan import Plan
from compactkit.install.receipt import Receipt

_MAX_COMMITS = 50
"""How many versions of a file are read. Each costs a few milliseconds."""
_LAUNCHER_NAME = "hook.sh"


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
