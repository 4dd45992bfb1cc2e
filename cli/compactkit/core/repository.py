"""Finds the repository that a folder is in, without running git."""

from __future__ import annotations

import os
from collections.abc import Iterator

FOLDER = ".compactkit"
LOCAL_FOLDER = ".compactkit-local"
"""In the main checkout, for all of its worktrees."""


def find_root(start: str) -> str:
    """The nearest folder at or above `start` that was set up or is a git work tree; else `start`."""
    for folder in _upwards(start):
        is_set_up = any(os.path.isdir(os.path.join(folder, name)) for name in (FOLDER, LOCAL_FOLDER))
        if is_set_up or _is_work_tree(folder):
            return folder
    return os.path.abspath(start)


def work_tree(start: str) -> str | None:
    """The top of the git work tree that `start` is in."""
    return next(filter(_is_work_tree, _upwards(start)), None)


def main_checkout(start: str) -> str | None:
    """Like `work_tree`, but for a linked worktree it gives the checkout that the worktree was made from."""
    top = work_tree(start)
    if top is None:
        return None
    try:
        with open(os.path.join(top, ".git"), encoding="utf-8", errors="replace") as file:
            git_folder = file.read().partition("gitdir:")[2].strip()
    except OSError:  # `.git` is a folder, so this is the main checkout
        return top
    worktrees = os.path.normpath("/.git/worktrees") + os.sep
    main, is_linked, _ = os.path.normpath(os.path.join(top, git_folder)).rpartition(worktrees)
    return main if is_linked else top


def local_root(root: str) -> str:
    """The folder that holds the --local setup for `root`: the same place in the main checkout."""
    top = work_tree(root)
    main = main_checkout(root)
    return os.path.normpath(os.path.join(main, os.path.relpath(root, top))) if top and main else root


def _is_work_tree(folder: str) -> bool:
    # The local folder poses as a repository, so that `git clean` spares it.
    return os.path.exists(os.path.join(folder, ".git")) and os.path.basename(folder) != LOCAL_FOLDER


def _upwards(start: str) -> Iterator[str]:
    folder = os.path.abspath(start)
    yield folder
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder
