"""Changes to files: held in memory until all are known to be valid, then written through temporary files."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from os import walk
from pathlib import Path

from compactkit.core import platform, state
from compactkit.core.errors import UserError
from compactkit.core.project import FOLDER, LOCAL_FOLDER, is_inside
from compactkit.model.context import Context
from compactkit.model.files import read_text

Write = tuple[Path, str | None]
_TEMP_SUFFIX = ".compactkit-draft"
_locked_roots: set[Path] = set()


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Allows one run at a time in a repository. Calls may nest."""
    if root in _locked_roots:
        yield
        return
    with ExitStack() as stack:
        with suppress(OSError):  # some network file systems have no locks
            stack.enter_context(platform.folder_lock(root))
        _locked_roots.add(root)
        stack.callback(_locked_roots.discard, root)
        yield


def write_all(writes: list[Write], private: Collection[Path] = ()) -> None:
    """Writes the files in order. A text of None removes the file."""
    temp_files: dict[int, Path] = {}
    new_folders = {folder for path, _ in writes for folder in path.parents if not folder.exists()}
    try:
        for number, (path, text) in enumerate(writes):
            temp_files[number] = path.with_name(f".{path.name}.{number}{_TEMP_SUFFIX}")
            # A removal gets an empty temporary file, which proves that its folder can be written.
            _write_temp_file(temp_files[number], path, text or "", path in private)
    except BaseException as error:
        for temp_file in temp_files.values():
            with suppress(OSError):
                temp_file.unlink()
        remove_if_empty(new_folders)
        if isinstance(error, OSError):
            fix = "Free some space or fix the permissions, then run it again. Nothing was changed."
            raise UserError(f"cannot write the file: {error.strerror}", fix, path) from error
        raise
    for number, (path, text) in enumerate(writes):
        if text is None:
            temp_files[number].unlink()
            path.unlink(missing_ok=True)
        else:
            temp_files[number].replace(path)


def is_writable(path: Path) -> bool:
    """A file is replaced by a rename, so its folder counts too."""
    folder = next(folder for folder in path.parents if os.path.exists(folder))
    is_locked = os.path.exists(path) and not os.access(path, os.W_OK)
    return folder.is_dir() and os.access(folder, os.W_OK | os.X_OK) and not is_locked


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def remove_temp_files(folders: Iterable[Path]) -> list[Path]:
    """Removes and returns the temporary files that a killed run left behind."""
    temp_files = [temp_file for folder in folders for temp_file in folder.glob(f".*{_TEMP_SUFFIX}")]
    for temp_file in temp_files:
        temp_file.unlink()
    return temp_files


def was_killed_before_first_rename(folder: Path) -> bool:
    """Whether a run whose first file is in `folder` died before it had put any file in place."""
    return any(folder.glob(f".*.0{_TEMP_SUFFIX}"))


def _write_temp_file(temp_file: Path, path: Path, text: str, is_private: bool) -> None:
    temp_file.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    # The new text of an existing file stays private until it has that file's mode.
    mode = 0o600 if old or is_private else 0o666
    with open(temp_file, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(text.encode())
        if old:
            platform.copy_owner_and_mode(file.fileno(), old)
        file.flush()
        os.fsync(file.fileno())


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None
    after: str | None
    why: str

    @property
    def action(self) -> str:
        if self.before is None:
            return "created"
        return "removed" if self.after is None else "changed"


class Plan:
    def __init__(self, context: Context, may_move_typed_lines: bool = True) -> None:
        self.context = context
        self.may_move_typed_lines = may_move_typed_lines
        """If not, a block of rules in which the user has typed is left as it is."""
        self.is_check = False
        """Whether the plan only looks for drift."""
        self.notes: list[str] = []
        self.next_steps: list[str] = []
        self.pre_writes: list[Write] = []
        """Written first, so that a run that is killed half-way can still be finished or undone."""
        self.private: set[Path] = set()
        """New files that only the user may read."""
        self.emptied: set[Path] = set()
        """Files from which we removed entries. Their folders are removed if they end up empty."""
        self.unwritable: list[Path] = []
        """Read-only settings that need a change. A note tells the user which."""
        self.kept_folders: set[Path] = set()
        self.roots = {context.root}
        """The work trees that the plan may write to, or the home folder."""
        self._on_disk: dict[Path, str | None] = {}
        self._planned: dict[Path, str | None] = {}
        self._reasons: dict[Path, list[str]] = {}
        self._real_paths: dict[Path, Path] = {}

    def real(self, path: Path) -> Path:
        """With links followed, and spelled as on the disk. It is remembered, since that can take listing folders."""
        if path not in self._real_paths:
            self._real_paths[path] = Path(platform.real_path(path))
        return self._real_paths[path]

    def read(self, path: Path) -> str | None:
        """The file as planned so far. Links are followed, so two names for one file share their changes."""
        real = self.real(path)
        if real not in self._on_disk:
            self._on_disk[real] = read_text(real)
        return self._planned.get(real, self._on_disk[real])

    def write(self, path: Path, text: str | None, why: str = "") -> None:
        """None removes the file."""
        real = self.guard(path)
        if text != self.read(path):
            self._planned[real] = text
            reasons = self._reasons.setdefault(real, [])
            if why and why not in reasons:
                reasons.append(why)

    def guard(self, path: Path) -> Path:
        """Returns the real path. Refuses a link that leads out of the repository, since anyone may commit one."""
        # In the home folder the links are the user's own, as to a folder of dotfiles.
        root = next((folder for folder in path.parents if folder in self.roots - {self.context.home}), None)
        in_work_tree = root and ".git" not in path.relative_to(root).parts
        if in_work_tree and not is_inside(str(root), str(path)):
            raise UserError(
                f"a symbolic link leads outside the repository, to {platform.real_path(path)}",
                "Make it a file or a link inside the repository. `compactkit init --local` uses fewer shared files.",
                path,
            )
        real = self.real(path)
        for folder in real.parents:
            if folder.is_file():
                raise UserError("a folder is needed here, but this is a file", "Move it out of the way.", folder)
        return real

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @property
    def changes(self) -> list[Change]:
        return [
            Change(path, self._on_disk[path], text, ", ".join(self._reasons[path]))
            for path, text in self._planned.items()
            if text != self._on_disk[path]
        ]

    def apply(self) -> None:
        changes = self.changes
        with locked(self.context.root):
            for change in changes:
                if read_text(change.path) != change.before:
                    raise UserError("the file changed while compactkit was working", "Run it again.", change.path)
            writes: list[Write] = []
            if changes:
                writes += [(path, text) for path, text in self.pre_writes if text != read_text(path)]
                writes += [(change.path, change.after) for change in changes]
            leftovers = remove_temp_files(self._folders_with_temp_files(writes))
            self._make_private_folders(writes)
            write_all(writes, self.private)
            removed = [change.path for change in changes if change.after is None]
            self._remove_empty_folders([*leftovers, *self.emptied, *removed])

    def _make_private_folders(self, writes: list[Write]) -> None:
        env = self.context.env
        for path, _ in writes:
            if path.is_relative_to(platform.state_folder(env)):
                state.make_private_folder(env, str(path.parent))

    def _folders_with_temp_files(self, writes: list[Write]) -> set[Path]:
        """The folders in which a killed run may have left temporary files."""
        root = self.context.root
        folders = {path.parent for path in self._on_disk} | {path.parent for path, _ in writes}
        was_killed = any(was_killed_before_first_rename(root / name) for name in (FOLDER, LOCAL_FOLDER))
        if was_killed:  # no receipt says where that run wrote
            folders.update(Path(folder) for folder, _, _ in walk(root))
        return folders

    def _remove_empty_folders(self, files: Iterable[Path]) -> None:
        above = {folder for path in files for folder in path.parents}
        inside = {folder for folder in above if not self.roots.isdisjoint(folder.parents)}
        remove_if_empty(inside - self.kept_folders - self.roots)
