"""The state of the work: git, edited files, open to-dos and included files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from compactkit.core import platform, repository
from compactkit.core.brief.page import Fit, as_block
from compactkit.core.conversation import Conversation
from compactkit.core.events import PROMPT
from compactkit.core.git import Git, refusal
from compactkit.core.project import Options, Refused
from compactkit.core.text import counted, first_lines, flattened, one_line

_NOISE_ENDINGS = tuple(".lock .lockb -lock.json -lock.yaml shrinkwrap.json go.sum .min.js .min.css .map".split())
_NOISE_FOLDERS = frozenset(("vendor", "vendored", "node_modules", "third_party", "third-party"))
_DETAIL = ((30, 120), (12, 100), (5, 72), (3, 50), (1, 40), (0, 0))
"""How many items of each list to show, and how wide, from the most that is ever shown down to none."""
_MOST_ITEMS = _DETAIL[0][0]
_MAX_BRANCH = 120
_CHANGED = "Changed files"


class WorkState:
    def __init__(self, root: str, cwd: str | None = None) -> None:
        self.root = root
        # An agent may work in a worktree below the root, which has a branch of its own.
        self._ask_git(cwd if cwd and platform.below(root, cwd) and os.path.isdir(cwd) else root)
        self._worktree = ""
        self._refusal = ""
        self.branch = ""
        self.lists: dict[str, list[str]] = {}
        """The first few items of each list."""
        self._totals: dict[str, int] = {}
        self._noise = 0
        self.included: dict[str, str] = {}
        self._unreadable: list[str] = []
        self.withheld: list[str] = []
        """The included files, or parts of them, that exist and are not sent, each with the reason."""

    def _ask_git(self, folder: str) -> None:
        self._folder = folder
        self._status = Git(folder, "status", "--porcelain", "--branch", "-z", "--no-renames")
        self._log = Git(folder, "log", "-5", "--no-show-signature", "--format=%h %s")

    def gather(self, conversation: Conversation) -> None:
        for path in conversation.edited[:1]:
            self._follow_to_worktree(os.path.join(self.root, path))
        self._add_list("Last commits", self._log.records(b"\n"))
        self._add_list(_CHANGED, self._changed_files())
        if not (self.branch or self._status.timed_out) and (message := refusal(self._folder)):
            self._refusal = message.partition("\n")[0]
        self._add_list("Files you edited", (platform.below(self.root, path) or path for path in conversation.edited))
        self._add_list(_todo_title(conversation), conversation.todos.unfinished)

    def _follow_to_worktree(self, edited: str) -> None:
        """The work is where the last edit was, if that is another worktree of this repository."""
        top = repository.work_tree(edited)
        is_same_repository = repository.git_folder(edited) == repository.git_folder(self.root)
        if top and is_same_repository and top != repository.work_tree(self._folder):
            self._worktree = f" (in the worktree {flattened(top)})"
            self._ask_git(top)

    def include(self, options: Options) -> None:
        for name in options.include:
            try:
                file = options.read_included(name)
            except Refused as reason:
                self.withheld.append(f"{name} ({reason})")
            except (OSError, ValueError):
                self._unreadable.append(name)
            else:
                self.included[name] = as_block(file.text)
                self.withheld += file.loss(name)

    def fit(self, room: int, room_for_lists: int) -> Fit:
        for most, width in _DETAIL:
            text = "\n".join(self._lines(most, width))
            if len(text) <= room_for_lists:
                break
        fit = Fit(text[: max(0, room)])
        fit.omitting(any(total > most for total in self._totals.values()), "some work state")
        fit.omitting(self._status.timed_out, "changed files that git was too slow to list")
        if self._refusal:
            fit.lacking(f"git's part ({self._refusal})")
        for name in self._unreadable:
            fit.lacking(f"{name} (it could not be read)")
        for what in self.withheld:
            fit.lacking(what)
        for name, content in self.included.items():
            heading = f"\nContents of {name}:\n"
            part = first_lines(content, room - len(fit.text) - len(heading))
            if part:
                fit.text = f"{fit.text}{heading}{part}".lstrip()
            if part != content:
                fit.lacking(f"{'the end of ' if part else ''}{name} (it did not fit: read it)")
        return fit

    def _changed_files(self) -> Iterator[str]:
        for entry in self._status.records(b"\0"):
            status, path = entry[:2], entry[3:]
            if status == "##":
                self.branch = one_line(path.replace("No commits yet on ", ""), _MAX_BRANCH)
            elif _is_noise(path):
                self._noise += 1
            else:
                yield f"{status.strip()} {path}"

    def _add_list(self, title: str, items: Iterable[str]) -> None:
        items = iter(items)
        self.lists[title] = list(islice(items, _MOST_ITEMS))
        self._totals[title] = len(self.lists[title]) + sum(1 for _ in items)

    def _lines(self, most: int, width: int) -> list[str]:
        lines = [f"Branch: {self.branch}{self._worktree}"] if self.branch else []
        for title, items in self.lists.items():
            shown = [one_line(item, width) for item in items[:most]]
            unshown = self._totals[title] - len(shown)
            if shown and unshown:
                is_a_floor = title == _CHANGED and self._status.timed_out
                shown.append(f"and {'at least ' if is_a_floor else ''}{unshown:,} more")
            if shown:
                lines.append(f"{title}: {'; '.join(shown)}")
        if self._noise and most:
            lines.append(f"Also changed: {counted(self._noise, 'lock, vendored or minified file')}")
        return lines


def _todo_title(conversation: Conversation) -> str:
    """Agents often finish their to-dos without ticking them off."""
    updated = conversation.todos.line
    since = sum(said.role == PROMPT and not said.file and said.line > updated for said in conversation.messages)
    return f"To-dos from {counted(since, 'request')} ago, which may be done" if updated and since else "Open to-dos"


def _is_noise(path: str) -> bool:
    return path.endswith(_NOISE_ENDINGS) or not _NOISE_FOLDERS.isdisjoint(path.split("/")[:-1])
