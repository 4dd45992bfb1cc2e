"""Decides whether a chat is owed a brief. No hook marks most of VS Code's compactions, so three signs are read.

They are the marker of `PreCompact`, the window's logs and the saved chat, which lags by up to a minute. Each yields a
time from which a brief outlives that compaction, in seconds since the epoch. A brief is owed if one of those times is
later than the last delivery, so a compaction that shows in several places gets one brief."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from compactkit.agents.vscode.gate import CHAT_LOG, HOOKS_LOG, log_folders, modified
from compactkit.agents.vscode.transcript.common import apply_change, arguments_of, metadata_of
from compactkit.agents.vscode.transcript.hook_transcript import SUBAGENT_TOOL
from compactkit.core.jsonl import Log, Row, count, mapping, mappings, nested, string

_LINE_START = re.compile(r"\ufeff?(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}) \[\w+\] ")
_HOOK_INPUT = re.compile(r'\[#\d+\] \[(UserPromptSubmit|PreCompact)\] Input: .*?"session_id":"([^"]+)"')
_SUMMARISER = "[ConversationHistorySummarizer] "
_RENDERED = re.compile(r"summarization prompt rendered in (\d+)ms")
_HOSTED_BACKGROUND = re.compile(r"ccreq:\S+ \| success \| .* \| (\d+)ms \| \[summarizeConversationHistory\]")
_PRECOMPACT_SECONDS = 60
"""The longest that the hooks of `PreCompact` may take before their summary begins."""
_MILLISECOND = 0.001

_PROGRESS = "Compacted conversation"
"""What the chat shows, in an English editor."""
_MILLISECONDS = 1000

_RENDER_SECONDS = 10
"""A background summary begins as soon as a request of its chat has been put together."""
_SAME_MOMENT_SECONDS = 2


class Chat:
    def __init__(self, transcript: str) -> None:
        """The transcript is DATA/User/workspaceStorage/WORKSPACE/GitHub.copilot-chat/transcripts/ID.jsonl."""
        self.transcript = transcript
        name = os.path.basename(transcript)
        self.id = os.path.splitext(name)[0]
        storage = _above(transcript, 3)
        self.saved = os.path.join(storage, "chatSessions", name)
        self.data_folder = _above(storage, 3)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.transcript)

    @property
    def written(self) -> float:
        """When the transcript last changed."""
        return modified(self.transcript)

    def others(self, since: float) -> Iterator[Chat]:
        """The workspace's other chats of which a file has changed since then."""
        folder = os.path.dirname(self.transcript)
        for name in os.listdir(folder):
            other = Chat(os.path.join(folder, name))
            if other.id != self.id and max(other.written, modified(other.saved)) >= since:
                yield other


class Timeline:
    def __init__(self, transcript: str) -> None:
        self.requests: list[float] = []
        """When a request to the model was being put together: as its round began, and after each tool that it ran."""
        self.calls: dict[str, float] = {}
        """When the model asked for each tool call, by its id."""
        self.last_prompt = 0.0
        self.running_subagents: set[str] = set()
        """The ids of the calls that started them."""
        self._tasks: dict[str, str] = {}
        if os.path.isfile(transcript):
            for row in Log(transcript).rows(bulk=_is_unneeded, opener=b'{"type":'):
                self._add(string(row.get("type")), mapping(row.get("data")), _seconds(string(row.get("timestamp"))))

    def _add(self, kind: str, data: Row, time: float) -> None:
        if kind == "assistant.turn_start":
            self.requests.append(time)
        elif kind == "assistant.message":
            for call in mappings(data.get("toolRequests")):
                self._add_call(call, time)
        elif kind == "tool.execution_complete":
            self.requests.append(time)
            self.running_subagents.discard(string(data.get("toolCallId")))
        elif kind == "user.message":
            self._add_message(string(data.get("content")).strip(), time)

    def _add_call(self, call: Row, time: float) -> None:
        call_id = string(call.get("toolCallId"))
        self.calls[call_id] = time
        if call.get("name") == SUBAGENT_TOOL:
            self._tasks[string(arguments_of(call).get("prompt")).strip()] = call_id

    def _add_message(self, text: str, time: float) -> None:
        if text in self._tasks:
            self.running_subagents.add(self._tasks[text])
        else:
            self.running_subagents.clear()  # a cancelled call is never completed
            self.last_prompt = time


def _is_unneeded(line: bytes) -> bool:
    return line.startswith((b'{"type":"tool.execution_start"', b'{"type":"assistant.turn_end"'))


def _seconds(timestamp: str) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()
    return 0


def _above(path: str, levels: int) -> str:
    return os.path.normpath(os.path.join(path, *[os.pardir] * levels))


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


def _saved_compactions(chat: Chat) -> Iterator[float]:
    """For each compaction, the time from which a brief outlives it."""
    requests = _requests(chat)
    spared_from = _spared_from(requests)
    for request in requests:
        metadata = metadata_of(request)
        for summary in mappings(metadata.get("summaries")) or mappings([metadata.get("summary")]):
            if summary.get("text"):
                yield spared_from.get(string(summary.get("toolCallRoundId")), _time(request))
        if not metadata:  # the turn is still running, or was cancelled
            yield from _shown_as_progress(request, chat)


def commands_to_compact(chat: Chat) -> list[float]:
    """When the user sent each /compact."""
    return [_time(request) for request in _requests(chat) if nested(request, ("slashCommand", "name")) == "compact"]


def _requests(chat: Chat) -> list[Row]:
    if not os.path.isfile(chat.saved):
        return []
    rows = Log(chat.saved).rows()
    state = mapping(next(rows, {}).get("v"))
    for change in rows:
        apply_change(state, change)
    return mappings(state.get("requests"))


def _spared_from(requests: list[Row]) -> dict[str, float]:
    """For each round, when the history begins that a summary up to that round leaves alone."""
    times = {}
    for request in requests:
        rounds = mappings(metadata_of(request).get("toolCallRounds"))
        # A turn's last round calls no tool, so a brief that is later than it came with a later prompt.
        for index, covered in enumerate(rounds):
            following = rounds[min(index + 1, len(rounds) - 1)]
            times[string(covered.get("id"))] = _time(following)
    return times


def _shown_as_progress(request: Row, chat: Chat) -> Iterator[float]:
    """A notice has no time, so it takes that of the tool call or the prompt before it."""
    # The request's own time is from the machine that shows the window, whose clock may be ahead.
    time = min(_time(request), chat.timeline.last_prompt)
    for part in mappings(request.get("response")):
        time = chat.timeline.calls.get(string(part.get("toolCallId")), time)
        if part.get("kind") == "progressTaskSerialized" and nested(part, ("content", "value")) == _PROGRESS:
            yield time


def _time(row: Row) -> float:
    return (count(row.get("timestamp")) or 0) / _MILLISECONDS


def is_owed(chat: Chat, delivered: float, had_precompact: bool) -> bool:
    """`delivered` is the time of the chat's last brief, or 0."""
    return any(time > delivered for time in _compactions(chat, delivered, had_precompact))


def _compactions(chat: Chat, since: float, had_precompact: bool) -> Iterator[float]:
    """The cheapest sign comes first."""
    windows = windows_of(chat)
    if had_precompact and not any(window.skipped_last_precompact(chat.id) for window in windows):
        yield max(chat.timeline.requests, default=float("inf"))
    for window in windows:
        for summary in window.summaries:
            if summary.ended > since and _belongs_to(chat, summary, window):
                yield summary.ended
    yield from _saved_compactions(chat)


def _belongs_to(chat: Chat, summary: Summary, window: WindowLog) -> bool:
    """All the chats of a window share one log, which names none of them."""
    if summary.is_background:
        return _began_in_request_of(chat, summary.began)
    if owner := window.precompact_before(summary.began):
        return owner == chat.id
    return _was_asked_for_in(chat, summary, window)


def _began_in_request_of(chat: Chat, began: float) -> bool:
    """Whether this chat's request was the last to start. A finished summary brings its own transcript up to date."""

    def last_request(candidate: Chat) -> float:
        return max((time for time in candidate.timeline.requests if time <= began), default=0)

    own = last_request(chat)
    return began - own < _RENDER_SECONDS and all(last_request(other) <= own for other in chat.others(own))


def _was_asked_for_in(chat: Chat, summary: Summary, window: WindowLog) -> bool:
    """/compact fires no hook. It is taken to be in the chat that gets the next prompt, unless another shows it."""
    has_history = any(time < summary.began for time in chat.timeline.requests)
    if not has_history or window.prompt_after(summary.ended) != chat.id:
        return False
    for other in chat.others(summary.began - _SAME_MOMENT_SECONDS):
        # /compact first writes out the chat's transcript, and leaving a chat saves it.
        times = (other.written, *commands_to_compact(other))
        if any(abs(time - summary.began) < _SAME_MOMENT_SECONDS for time in times):
            return False
    return True
