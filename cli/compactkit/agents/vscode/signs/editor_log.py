"""What Copilot logs in one window: its summaries in the chat log, and each hook's input in the log beside that."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from compactkit.agents.vscode.gate import CHAT_LOG, HOOKS_LOG, log_folders
from compactkit.agents.vscode.signs.chat import Chat

_LINE_START = re.compile(r"\ufeff?(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}) \[\w+\] ")
_HOOK_INPUT = re.compile(r'\[#\d+\] \[(UserPromptSubmit|PreCompact)\] Input: .*?"session_id":"([^"]+)"')
_SUMMARISER = "[ConversationHistorySummarizer] "
_RENDERED = re.compile(r"summarization prompt rendered in (\d+)ms")
_HOSTED_BACKGROUND = re.compile(r"ccreq:\S+ \| success \| .* \| (\d+)ms \| \[summarizeConversationHistory\]")
_PRECOMPACT_SECONDS = 60
"""The longest that the hooks of `PreCompact` may take before their summary begins."""
_MILLISECOND = 0.001


class Summary(NamedTuple):
    began: float
    ended: float
    is_background: bool


class Hook(NamedTuple):
    time: float
    event: str
    chat: str


def windows_of(chat: Chat) -> list[WindowLog]:
    """The logs of each window in which a hook has run for this chat."""
    return [WindowLog(folder) for folder in log_folders(chat.data_folder, chat.id)]


class WindowLog:
    def __init__(self, folder: str) -> None:
        self.summaries: list[Summary] = []
        self._skips: list[float] = []
        """When `PreCompact` had fired and there was nothing to summarise."""
        self._foreground_began = 0.0
        self._background_began: list[float] = []
        for time, text in _entries(os.path.join(folder, CHAT_LOG), b"ConversationHistory"):
            self._add(time, text)
        inputs = _entries(os.path.join(folder, HOOKS_LOG), b"] Input: ")
        self._hooks = [Hook(time, *found.groups()) for time, text in inputs if (found := _HOOK_INPUT.match(text))]

    def _add(self, time: float, text: str) -> None:
        if hosted := _HOSTED_BACKGROUND.match(text):
            if not self._background_began:  # at the debug level, a line of its own follows
                self.summaries.append(Summary(time - int(hosted[1]) * _MILLISECOND, time, is_background=True))
        elif text.startswith(_SUMMARISER):
            self._add_step(time, text)

    def _add_step(self, time: float, text: str) -> None:
        if rendered := _RENDERED.search(text):
            self._foreground_began = time - int(rendered[1]) * _MILLISECOND
        elif "Summarization usage" in text:
            self.summaries.append(Summary(self._foreground_began or time, time, is_background=False))
        elif "no prior content to summarize" in text:
            self._skips.append(time)
        elif "starting background compaction" in text:
            self._background_began.append(time)
        elif "background compaction completed" in text and self._background_began:
            self.summaries.append(Summary(self._background_began.pop(), time, is_background=True))
        elif "background compaction failed" in text and self._background_began:
            self._background_began.pop()

    def precompact_before(self, began: float) -> str | None:
        """The chat whose `PreCompact` led to the summary that began then."""
        ends = [*self._skips, *(summary.ended for summary in self.summaries if not summary.is_background)]
        earliest = max([began - _PRECOMPACT_SECONDS, *(end for end in ends if end < began)])
        latest = began + _MILLISECOND  # the log rounds its durations
        chats = [hook.chat for hook in self._hooks if hook.event == "PreCompact" and earliest < hook.time <= latest]
        return chats[-1] if chats else None

    def skipped_last_precompact(self, chat: str) -> bool:
        """Whether the latest `PreCompact` is this chat's, and led to no summary."""
        hooks = [hook for hook in self._hooks if hook.event == "PreCompact"]
        return bool(hooks) and hooks[-1].chat == chat and any(skip >= hooks[-1].time for skip in self._skips)

    def prompt_after(self, time: float) -> str | None:
        """The first chat to get a prompt after that time."""
        return next((hook.chat for hook in self._hooks if hook.event == "UserPromptSubmit" and hook.time >= time), None)


def _lines(path: str) -> Iterator[bytes]:
    """The editor rotates these logs, and deletes old ones at any time."""
    try:
        with open(path, "rb") as file:
            yield from file
    except FileNotFoundError:
        return


def _entries(path: str, wanted: bytes) -> Iterator[tuple[float, str]]:
    """The time and text of each entry that holds `wanted`. The log is in local time."""
    for line in _lines(path):
        if wanted in line:
            text = line.decode(errors="replace")
            if start := _LINE_START.match(text):
                yield datetime.fromisoformat(start[1]).timestamp(), text[start.end() :]
