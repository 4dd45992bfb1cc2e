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


def git_folder(start: str) -> str | None:
    """The git folder that all worktrees of the repository share, as a real path."""
    top = work_tree(start)
    if top is None:
        return None
    own = _own_git_folder(top)
    return os.path.realpath(os.path.join(own, _text_of(os.path.join(own, "commondir"))))


def main_checkout(start: str) -> str | None:
    """Like `work_tree`, but for a linked worktree it gives the checkout that the worktree was made from.

    A bare clone in a folder such as `.bare` has no checkout. The folder whose `.git` file points to it stands in.
    """
    top = work_tree(start)
    if top is None:
        return None
    shared, is_linked, _ = _own_git_folder(top).rpartition(f"{os.sep}worktrees{os.sep}")
    main = os.path.dirname(shared)
    return main if is_linked and _own_git_folder(main) == shared else top


def linked_worktrees(start: str) -> dict[str, str]:
    """The real path of each, by git's name for it. One that was deleted is listed until git prunes it."""
    shared = git_folder(start)
    if shared is None or not os.path.isdir(os.path.join(shared, "worktrees")):
        return {}
    found = {}
    for name in sorted(os.listdir(os.path.join(shared, "worktrees"))):
        folder = os.path.join(shared, "worktrees", name)
        if link := _text_of(os.path.join(folder, "gitdir")):
            found[name] = os.path.realpath(os.path.dirname(os.path.join(folder, link)))
    return found


def in_main_checkout(root: str) -> str:
    """The same place as `root`, in the main checkout."""
    top = work_tree(root)
    main = main_checkout(root)
    return os.path.normpath(os.path.join(main, os.path.relpath(root, top))) if top and main else root


def local_root(root: str) -> str:
    """The folder that holds the --local setup for `root`. Up to 0.2.0, each worktree of a bare clone held its own."""
    is_beside_bare_clone = os.path.isfile(os.path.join(main_checkout(root) or root, ".git"))
    if is_beside_bare_clone and os.path.isdir(os.path.join(root, LOCAL_FOLDER)):
        return root
    return in_main_checkout(root)


def _own_git_folder(top: str) -> str:
    """`.git` is that folder, or a file that names it."""
    dot_git = os.path.join(top, ".git")
    named = _text_of(dot_git).partition("gitdir:")[2].strip()
    return os.path.normpath(os.path.join(top, named or ".git"))


def _text_of(path: str) -> str:
    """Empty if it is missing, or is a folder."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip().replace("\0", "")
    except OSError:
        return ""


def _is_work_tree(folder: str) -> bool:
    # The local folder poses as a repository, so that `git clean` spares it.
    return os.path.exists(os.path.join(folder, ".git")) and os.path.basename(folder) != LOCAL_FOLDER


def _upwards(start: str) -> Iterator[str]:
    folder = os.path.abspath(start)
    yield folder
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder
