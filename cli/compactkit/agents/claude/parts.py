"""Sends a long brief in parts, since Claude Code caps the text of each hook and not their sum.

Claude Code starts our hooks at once. The first builds the whole brief, and the others each print a later part that it
leaves for them. They meet through files that are named after their setup and their event:

    relay.KEY.1, .2, .3   a hook's process ids, while it runs
    relay.KEY.2.reply     what that hook is to print, and the process that it must follow

A brief is only ever as long as the hooks that have shown up can carry, so the first hook alone sends a whole one.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from compactkit.core import platform, state
from compactkit.core.events import LATER_PART
from compactkit.core.jsonl import Row, count
from compactkit.core.replies import utf16_units

CAP = 10_000
"""UTF-16 units for one hook. With one more, 2.1.358 replaces the whole text with a preview."""
MOST_PARTS = 3
PART_SCRIPT = "claude-part"
"""What the later hooks give the launcher in place of an agent's name."""
_ROOM_FOR_HEADINGS = 300
_NOTICE = "This is the first of {} numbered parts. If one is missing, tell the user."
_PART_HEADING = LATER_PART + "{} of {})"
_WAIT_SECONDS = 2.0
"""For another hook to start, or for one that is done to exit."""
_GAP_SECONDS = 0.05
"""For Claude Code to notice that a hook has exited."""
_STALE_SECONDS = 300
_POLL_SECONDS = 0.005
_BREAKS = (("\n## ", "\n- "), ("\n",), (" ",))
"""Where a part may end, best first: between sections or messages, between lines, between words."""
_LEAST_PART = 1_000

size = utf16_units
"""A text's size in the unit of `CAP`."""


def room_in(hooks: int) -> int:
    return CAP if hooks == 1 else hooks * CAP - _ROOM_FOR_HEADINGS


def split(text: str) -> list[str]:
    """The fewest parts. Claude Code joins them with line breaks."""
    if size(text) <= CAP:
        return [text]
    total = next(hooks for hooks in range(2, MOST_PARTS + 1) if size(text) <= room_in(hooks))
    framing, _, rest = text.partition("\n\n")
    rest = f"{framing}\n{_NOTICE.format(total)}\n\n{rest}"
    parts = []
    for number in range(2, total + 1):
        end = _end_of_part(rest, parts_after=total - number + 1)
        parts.append(rest[:end])
        rest = _PART_HEADING.format(number, total) + "\n" + rest[end:].removeprefix("\n")
    return [*parts, rest]


def _end_of_part(text: str, parts_after: int) -> int:
    """The best break that leaves no more than the later parts can hold."""
    most = len(text.encode("utf-16-le")[: 2 * CAP].decode("utf-16-le", "ignore"))
    for marks in _BREAKS:
        end = max(text.rfind(mark, 0, most) for mark in marks)
        if end > _LEAST_PART and size(text[end:]) <= parts_after * (CAP - 2 * len(_PART_HEADING)):
            return end
    return most


class Relay:
    def __init__(self, payload: Row) -> None:
        env = os.environ
        shell = env.get("COMPACTKIT_SHELL", "")
        self._shell = int(shell) if shell.isdigit() else 0
        """The process that Claude Code started for this hook. Only hook.sh names it, and only it has later hooks."""
        self._folder = next(state.usable_folders(env, "relay"), "") if self._shell else ""
        key = zlib.crc32(json.dumps([env.get("COMPACTKIT_SETUP"), payload]).encode())
        self._path = os.path.join(self._folder, f"relay.{key:08x}")
        self._is_open = False
        # Only then are the other hooks sure to be on their way. Run by hand, the first hook waits for nobody.
        self._is_run_by_claude = env.get("CLAUDE_CODE_SESSION_ID") == payload.get("session_id", "")

    @contextmanager
    def as_first_hook(self) -> Iterator[None]:
        """At the end, each later hook that got no part is told so, even if it has yet to start."""
        with self._running(1):
            try:
                yield
            finally:
                for number in range(2, MOST_PARTS + 1):
                    if self._is_open and not os.path.exists(self._reply_file(number)):
                        with suppress(OSError):
                            state.replace(self._reply_file(number), json.dumps({"done_ms": time.time() * 1000}))

    def hooks_expected(self) -> int:
        return MOST_PARTS if self._is_open and self._is_run_by_claude else self._hooks_waiting()

    def wait_for_hooks(self) -> int:
        deadline = time.monotonic() + (_WAIT_SECONDS if self._is_run_by_claude else 0)
        while (hooks := self._hooks_waiting()) < MOST_PARTS and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return hooks

    def hand_over(self, replies: list[dict[str, object]]) -> None:
        """All of the replies or none. The later hooks read theirs only once the first hook is done."""
        try:
            for number, reply in enumerate(replies, 2):
                follows = state.read(f"{self._path}.{number - 1}").get("shell")
                state.replace(self._reply_file(number), json.dumps({"reply": reply, "follows": follows}))
        except OSError:
            for number in range(2, MOST_PARTS + 1):
                _remove(self._reply_file(number))
            raise

    def receive(self, number: int) -> object:
        """For a later hook: its reply, once it is its turn. None if the first hook has no part for it, or died."""
        if not self._folder:
            return None
        self._remove_stale_files()
        done_ms = count(state.read(self._reply_file(number)).get("done_ms")) or 0
        _remove(self._reply_file(number))
        if time.time() - done_ms / 1000 < _WAIT_SECONDS:  # the first hook was quicker than this one's start
            return None
        with self._running(number):
            self._wait_for_first(number)
            handed = state.read(self._reply_file(number))
            _remove(self._reply_file(number))
        if follows := count(handed.get("follows")):
            # Claude Code joins the parts in the order in which it sees their hooks exit.
            deadline = time.monotonic() + number * _WAIT_SECONDS
            while platform.is_running(follows) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            time.sleep(_GAP_SECONDS)
        return handed.get("reply")

    def _wait_for_first(self, number: int) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while self._is_open:
            if self._is_running(1):
                deadline = 0  # it has started, so only its end is left to wait for
            elif os.path.exists(self._reply_file(number)) or time.monotonic() > deadline:
                return
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _running(self, number: int) -> Iterator[None]:
        path = f"{self._path}.{number}"
        if self._folder:
            with suppress(OSError):  # then the brief has one part
                state.replace(path, json.dumps({"python": os.getpid(), "shell": self._shell}))
                self._is_open = True
        try:
            yield
        finally:
            if self._is_open:
                _remove(path)

    def _hooks_waiting(self) -> int:
        """The first hook, and those that follow it without a gap."""
        hooks = 1
        while hooks < MOST_PARTS and self._is_running(hooks + 1):
            hooks += 1
        return hooks

    def _is_running(self, number: int) -> bool:
        pid = count(state.read(f"{self._path}.{number}").get("python")) if self._is_open else None
        return bool(pid and platform.is_running(pid))

    def _reply_file(self, number: int) -> str:
        return f"{self._path}.{number}.reply"

    def _remove_stale_files(self) -> None:
        """What killed hooks left behind."""
        with suppress(OSError):
            state.remove_old(self._folder, _STALE_SECONDS)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
