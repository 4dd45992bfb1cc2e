"""Native Windows. `posix.py` has the same names, and says what each is for."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

from compactkit.core.platform.paths import find_program

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen
    from typing import Any

assert sys.platform == "win32"  # tells mypy when to check this file

_CHUNK_BYTES = 1 << 16
_LOCK_POLL_MILLISECONDS = 200
"""Ctrl-C cannot interrupt a wait, so the wait is made of short ones."""


def only_root_writes(path: Path) -> bool:
    """Access lists are not read: a file in an administrator's folder is taken to be the administrator's."""
    return os.path.exists(path)


def is_own_folder(folder: str) -> bool:
    """Each user has a temporary folder of their own, so nobody else can have put this one there."""
    return not os.path.islink(folder)


def copy_owner_and_mode(descriptor: int, source: os.stat_result) -> None:
    """A new file gets its folder's access list. It cannot replace a read-only one, so this fails while it is safe."""
    if not source.st_mode & stat.S_IWRITE:
        raise PermissionError(errno.EACCES, "it is read-only")


@contextmanager
def folder_lock(folder: Path | str, *, wait: bool = True) -> Iterator[None]:
    """A folder cannot be locked, so this holds a mutex that is named after it. Windows frees it if we are killed."""
    import _winapi
    import ctypes
    from binascii import crc32
    from ctypes.wintypes import HANDLE

    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel32.CreateMutexW.restype = HANDLE
    checksum = crc32(os.fsencode(os.path.normcase(os.path.realpath(folder))))
    mutex = kernel32.CreateMutexW(None, False, f"Global\\compactkit-{checksum:08x}")
    if not mutex:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        while _winapi.WaitForSingleObject(mutex, _LOCK_POLL_MILLISECONDS) == _winapi.WAIT_TIMEOUT:
            if not wait:
                raise BlockingIOError(errno.EAGAIN, "another process holds the lock")
        yield
    finally:
        kernel32.ReleaseMutex(HANDLE(mutex))
        _winapi.CloseHandle(mutex)


def is_running(pid: int) -> bool:
    """`os.kill(pid, 0)` would send Ctrl-C here."""
    import _winapi

    try:
        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except (OSError, OverflowError):
        return False
    try:
        return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(process)


class Child:
    """`select` does not work on a pipe here, so a thread reads it."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], *, with_errors: bool = False) -> None:
        import queue
        import subprocess
        import threading

        # Windows would look in the working folder first, and so run a program that came with the repository.
        program = find_program(command[0], env)
        if not program:
            raise FileNotFoundError(errno.ENOENT, "not on PATH", command[0])
        self._process = subprocess.Popen(
            [program, *command[1:]],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_errors else subprocess.DEVNULL,
            bufsize=0,
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=1)
        threading.Thread(target=self._pass_on_output, daemon=True).start()

    def read(self, seconds: float) -> bytes | None:
        import queue

        try:
            return self._chunks.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self, *, kill: bool) -> None:
        if kill:
            self._process.kill()
        self._process.wait()

    def _pass_on_output(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._chunks.put(chunk)
        self._chunks.put(b"")


def process_group(command: Sequence[str], **options: Any) -> AbstractContextManager[Popen[bytes]]:
    """Only agents are started this way, and here a scratch home folder does not isolate them."""
    raise OSError(errno.ENOSYS, "an agent cannot be isolated on Windows")


def registry_text(key: str, name: str) -> str | None:
    """A string value, or None if there is none. `key` begins with HKLM or HKCU."""
    import winreg

    hive, _, path = key.partition("\\")
    hives = {"HKLM": winreg.HKEY_LOCAL_MACHINE, "HKCU": winreg.HKEY_CURRENT_USER}
    try:
        with winreg.OpenKey(hives[hive], path) as opened:
            value, _ = winreg.QueryValueEx(opened, name)
    except FileNotFoundError:
        return None
    return value if isinstance(value, str) else None


def use_utf8_output() -> None:
    """A pipe or a file would get the system's code page, which lacks most characters, and CRLF."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
