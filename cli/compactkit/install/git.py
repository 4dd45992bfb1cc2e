"""What a setup needs from git: the exclude file, the worktrees, and which files are tracked, ignored or left out."""

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cached_property
from os.path import realpath
from pathlib import Path

from compactkit.core.errors import UserError
from compactkit.core.git import refusal
from compactkit.core.repository import linked_worktrees, main_checkout, work_tree
from compactkit.edits.entries import Block

_EXCLUDE = "info/exclude"
_STORED_EXCLUDE = ":git-exclude"
"""A receipt's name for git's exclude file, whose path differs between checkouts."""
_SPECIAL_IN_PATTERNS = re.compile(r"[][*?\\ ]")
_REFRESH_MODE = "GIT_PYTHON_REFRESH"


class Checkout:
    """The work tree that `root` is in, if any."""

    def __init__(self, root: Path, is_home: bool = False) -> None:
        self.root = root
        self.is_home = is_home
        top = None if is_home else work_tree(str(root))
        self.top = Path(top) if top else None

    @cached_property
    def exclude_file(self) -> Path | None:
        """None outside git, or if `.git` is broken."""
        if not self.top:
            return None
        load_gitpython()
        import git

        try:
            with git.Repo(self.top, expand_vars=False) as repository:
                return Path(realpath(repository.common_dir), _EXCLUDE)
        except (git.GitError, OSError, ValueError):
            return None

    def is_exclude_file(self, path: Path) -> bool:
        # The name is checked first, so that other files do not load GitPython.
        return path.match(_EXCLUDE) and path == self.exclude_file

    def name_of(self, path: Path) -> str:
        """How a receipt names a file. Only the global setup has files outside its root."""
        if self.is_exclude_file(path):
            return _STORED_EXCLUDE
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def path_of(self, name: str) -> Path | None:
        """Raises ValueError for a name that leads out of the repository, since anyone may commit a receipt."""
        if name == _STORED_EXCLUDE:
            return self.exclude_file
        path = Path(name)
        if not self.is_home and (path.anchor or ".." in path.parts or ".git" in path.parts):
            raise ValueError(f"{name} is outside the repository")
        return self.root / path

    def exclude_entries(self, paths: list[Path], owner: str = "compactkit") -> list[Block]:
        """An entry that hides these files from `git status`. Worktrees share the file, so each has its own block."""
        if not (self.top and paths and self.exclude_file):
            return []
        is_shared = (self.top / ".git").is_file() or self.top != self.root
        label = f" ({self.root.name})" if is_shared else ""
        names = [path.relative_to(self.top).as_posix() for path in paths]
        patterns = sorted(_SPECIAL_IN_PATTERNS.sub(r"\\\g<0>", f"/{name}") for name in names)
        begin, end = f"# {owner}:begin{label}", f"# {owner}:end{label}"
        return [Block(self.exclude_file, tuple(patterns), begin, end, why="keeps personal files out of git")]

    def tracked(self) -> set[Path]:
        if not self.top:
            return set()
        load_gitpython()
        import git

        try:
            names: str = git.Git(self.root).ls_files("-z")
        except git.GitError as error:
            if message := refusal(str(self.root)):
                raise UserError("git refuses to work here", message, self.root) from error
            fix = "Install git and check that `git ls-files` works here, or set up without --local."
            raise UserError("cannot ask git which files are tracked", fix, self.root) from error
        return {self.root / name for name in names.split("\0") if name}

    def left_out(self) -> set[Path]:
        """The tracked files that a sparse checkout keeps off the disk."""
        is_plain = self.top and (self.top / ".git").is_dir() and not (self.top / ".git/info/sparse-checkout").exists()
        entries = [] if is_plain else self._lines_if_any("ls-files", "-t", "-z")
        return {self.root / entry[2:] for entry in entries if entry.startswith("S ")}

    def ignored(self, paths: Collection[Path]) -> list[Path]:
        """Those of the files that git does not track and would not add."""
        inside = [path.relative_to(self.root) for path in paths if path.is_relative_to(self.root)]
        names = [f":(literal){path.as_posix()}" for path in inside]
        options = ("--others", "--ignored", "--exclude-standard", "-z", "--")
        return [self.root / name for name in self._lines_if_any("ls-files", *options, *names)] if names else []

    def unignoring_pattern(self, folder: Path) -> str | None:
        """A pattern such as `!*/` in a .gitignore, which outranks git's exclude file for this folder.

        `git check-ignore` cannot tell this for a folder that does not exist yet.
        """
        for above in folder.parents:
            if not (self.top and above.is_relative_to(self.top)):
                break
            file = above / ".gitignore"
            text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
            for pattern in reversed(text.splitlines()):  # the last match wins
                glob = pattern.removeprefix("!").rstrip("/ ").removeprefix("**/")
                name = folder.relative_to(above).as_posix() if "/" in glob else folder.name
                if fnmatchcase(name, glob.removeprefix("/")):
                    return pattern if pattern.startswith("!") else None
        return None

    def linked_worktrees(self) -> dict[str, Path]:
        """Each by git's name for it. Empty unless this is the main checkout."""
        listed = {name: Path(folder) for name, folder in linked_worktrees(str(self.root)).items()}
        others = {name: folder for name, folder in listed.items() if folder != self.root}
        return {name: folder for name, folder in others.items() if self._is_main_checkout_of(folder)}

    def _is_main_checkout_of(self, worktree: Path) -> bool:
        main = main_checkout(str(worktree))
        return (worktree / ".git").is_file() and main is not None and realpath(main) == realpath(self.root)

    def _lines_if_any(self, *arguments: str) -> list[str]:
        """Empty outside git and without a working git, where no file can be ignored or left out."""
        if not self.top:
            return []
        try:
            load_gitpython()
        except UserError:
            return []
        import git

        try:
            output = git.Git(self.root).execute(["git", *arguments])
        except git.GitError:
            return []
        return [line for line in str(output).split("\0") if line]


def load_gitpython() -> None:
    """Imports GitPython, which is slow to load, in the mode that accepts a missing git program."""
    previous = os.environ.get(_REFRESH_MODE)
    os.environ[_REFRESH_MODE] = "quiet"
    try:
        import git  # noqa: F401
    except ImportError as error:
        raise UserError("cannot ask git: `git version` fails", "Repair git, or take it off PATH.") from error
    finally:  # launched agents inherit our environment
        if previous is None:
            del os.environ[_REFRESH_MODE]
        else:
            os.environ[_REFRESH_MODE] = previous
