"""Asks git for the state of the work while the log is being read."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from compactkit.core import platform

TIMEOUT_SECONDS = 2.0
_LAST_WAIT_SECONDS = 0.05


class Git:
    """One git command, started at once. If git is missing or fails, its output is empty."""

    def __init__(self, folder: str, *arguments: str) -> None:
        self.deadline = time.monotonic() + TIMEOUT_SECONDS
        self.timed_out = False
        # A repository's own settings must not start a file monitor, nor make us take git's lock.
        command = ["git", "-C", folder, "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
        self._child: platform.Child | None = None
        with suppress(OSError, ValueError):
            self._child = platform.Child(command, {**os.environ, "LC_ALL": "C"})

    def records(self, separator: bytes) -> Iterator[str]:
        """Each whole record of its output, as it arrives."""
        if not self._child:
            return
        unfinished = b""
        while chunk := self._child.read(max(_LAST_WAIT_SECONDS, self.deadline - time.monotonic())):
            *records, unfinished = (unfinished + chunk).split(separator)
            for record in records:
                yield record.decode("utf-8", "replace")
        self.timed_out = chunk is None
        self._child.close(kill=self.timed_out)
