"""Linux and macOS. `windows.py` has the same names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen
    from typing import Any

_SIGKILL = 9  # the same on every POSIX system, and cheaper than importing `signal`
_WRITABLE_BY_OTHERS = 0o022
_CHUNK_BYTES = 1 << 16


def only_root_writes(path: Path) -> bool:
    """Whether root owns the path and every folder above it, and nobody else may write to them."""
    if not os.path.exists(path):
        return False
    states = (step.stat() for end in (path, path.resolve()) for step in (end, *end.parents))
    return all(state.st_uid == 0 and not state.st_mode & _WRITABLE_BY_OTHERS for state in states)


def is_own_folder(folder: str) -> bool:
    """Whether this user owns it and may write to it, and it is no link."""
    return not os.path.islink(folder) and os.stat(folder).st_uid == os.geteuid() and os.access(folder, os.W_OK)


def copy_owner_and_mode(descriptor: int, source: os.stat_result) -> None:
    import stat

    with suppress(PermissionError):  # only root may give a file away
        os.fchown(descriptor, source.st_uid, source.st_gid)
    os.fchmod(descriptor, stat.S_IMODE(source.st_mode))


@contextmanager
def folder_lock(folder: Path | str, *, wait: bool = True) -> Iterator[None]:
    """Locks the folder itself, which leaves no file. Without `wait`, raises BlockingIOError if another holds it."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


class Child:
    """A program whose output we read. Importing `subprocess` would add 15 ms to a hook."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], *, with_errors: bool = False) -> None:
        self._pipe, writer = os.pipe()
        streams = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, writer, 1),
            (os.POSIX_SPAWN_DUP2, writer, 2) if with_errors else (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        try:
            self._pid = os.posix_spawnp(command[0], list(command), env, file_actions=streams, setpgroup=0)
        except BaseException:
            os.close(self._pipe)
            raise
        finally:
            os.close(writer)

    def read(self, seconds: float) -> bytes | None:
        """The next piece of output: empty at its end, and None if nothing came in time."""
        import select

        is_ready = select.select([self._pipe], [], [], seconds)[0]
        return os.read(self._pipe, _CHUNK_BYTES) if is_ready else None

    def close(self, *, kill: bool) -> None:
        os.close(self._pipe)
        if kill:
            _kill_group(self._pid)
        os.waitpid(self._pid, 0)


@contextmanager
def process_group(command: Sequence[str], **options: Any) -> Iterator[Popen[bytes]]:
    """Starts the command, and at the end of the block ends it and whatever it has started."""
    import subprocess

    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        _kill_group(process.pid)
        process.wait()


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, _SIGKILL)


def registry_text(key: str, name: str) -> str | None:
    """Only Windows has a registry."""
    return None


def use_utf8_output() -> None:
    """Here the locale names the encoding, for pipes too."""
