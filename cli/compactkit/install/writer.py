"""Writes several files through temporary ones, so that a full disk or a read-only folder changes none of them."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from compactkit.core import platform
from compactkit.core.errors import UserError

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
