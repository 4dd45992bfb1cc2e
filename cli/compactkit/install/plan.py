"""Changes to files, held in memory until all of them are known to be valid."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import walk
from pathlib import Path

from compactkit.core import platform, state
from compactkit.core.errors import UserError
from compactkit.core.project import FOLDER, LOCAL_FOLDER, is_inside
from compactkit.install import writer
from compactkit.model.context import Context
from compactkit.model.files import read_text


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
        self.notes: list[str] = []
        self.next_steps: list[str] = []
        self.pre_writes: list[writer.Write] = []
        """Written first, so that a run that is killed half-way can still be finished or undone."""
        self.private: set[Path] = set()
        """New files that only the user may read."""
        self.emptied: set[Path] = set()
        """Files from which we removed entries. Their folders are removed if they end up empty."""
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
        with writer.locked(self.context.root):
            for change in changes:
                if read_text(change.path) != change.before:
                    raise UserError("the file changed while compactkit was working", "Run it again.", change.path)
            writes: list[writer.Write] = []
            if changes:
                writes += [(path, text) for path, text in self.pre_writes if text != read_text(path)]
                writes += [(change.path, change.after) for change in changes]
            leftovers = writer.remove_temp_files(self._folders_with_temp_files(writes))
            self._make_private_folders(writes)
            writer.write_all(writes, self.private)
            removed = [change.path for change in changes if change.after is None]
            self._remove_empty_folders([*leftovers, *self.emptied, *removed])

    def _make_private_folders(self, writes: list[writer.Write]) -> None:
        env = self.context.env
        for path, _ in writes:
            if path.is_relative_to(platform.state_folder(env)):
                state.make_private_folder(env, str(path.parent))

    def _folders_with_temp_files(self, writes: list[writer.Write]) -> set[Path]:
        """The folders in which a killed run may have left temporary files."""
        root = self.context.root
        folders = {path.parent for path in self._on_disk} | {path.parent for path, _ in writes}
        was_killed = any(writer.was_killed_before_first_rename(root / name) for name in (FOLDER, LOCAL_FOLDER))
        if was_killed:  # no receipt says where that run wrote
            folders.update(Path(folder) for folder, _, _ in walk(root))
        return folders

    def _remove_empty_folders(self, files: Iterable[Path]) -> None:
        above = {folder for path in files for folder in path.parents}
        inside = {folder for folder in above if not self.roots.isdisjoint(folder.parents)}
        writer.remove_if_empty(inside - self.kept_folders - self.roots)
