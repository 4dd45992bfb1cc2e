"""Asks git questions, with a time limit, and without holding up the hook's other work."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from compactkit.core import platform, repository

TIMEOUT_SECONDS = 2.0
_LAST_WAIT_SECONDS = 0.05


class Git:
    """One git command, started at once. If git is missing or fails, its output is empty."""

    def __init__(self, folder: str, *arguments: str, with_errors: bool = False) -> None:
        self.deadline = time.monotonic() + TIMEOUT_SECONDS
        self.timed_out = False
        # A repository's own settings must not start a file monitor, nor make us take git's lock.
        command = ["git", "-C", folder, "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
        self._child: platform.Child | None = None
        with suppress(OSError, ValueError):
            self._child = platform.Child(command, {**os.environ, "LC_ALL": "C"}, with_errors=with_errors)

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


def refusal(folder: str) -> str:
    """What git says if it will not work in this repository, as for one that another user owns. Else empty."""
    if repository.work_tree(folder) is None:
        return ""
    return "\n".join(Git(folder, "rev-parse", with_errors=True).records(b"\n")).strip()


def is_tracked(root: str, path: str) -> bool:
    """Whether git tracks this very file, which is a real path. False if git cannot say."""
    top = repository.work_tree(root)
    name = top and platform.below(os.path.realpath(top), path)
    if not (top and name):
        return False
    # Run below the top, git would believe an index that a clone brought along as an ordinary file.
    listed = Git(top, "--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", name)
    return name in list(listed.records(b"\0"))


def is_untracked_folder(root: str, name: str) -> bool:
    """Whether git tracks nothing at or below this folder of `root`. False if git cannot say."""
    top = repository.work_tree(root)
    if top is None:
        return True
    pattern = f":(icase,literal){platform.below(top, os.path.join(root, name))}"
    # Each entry begins with a letter for its state, and with "?" if it is not tracked.
    listed = Git(top, "ls-files", "-z", "-t", "--cached", "--others", "--", pattern)
    states = {entry[0] for entry in listed.records(b"\0")}
    return states == {"?"} if states else is_bare(top)


def is_bare(top: str) -> bool:
    """Whether the `.git` of this folder is a bare repository, so that nothing is ever checked out beside it."""
    return list(Git(top, "rev-parse", "--is-bare-repository").records(b"\n")) == ["true"]
