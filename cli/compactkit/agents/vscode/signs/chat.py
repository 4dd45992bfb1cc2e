"""One chat's files, and when things happened in it. Times are seconds since the epoch."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from compactkit.agents.vscode.gate import modified
from compactkit.agents.vscode.transcript.common import arguments_of
from compactkit.agents.vscode.transcript.hook_transcript import SUBAGENT_TOOL
from compactkit.core.jsonl import Log, Row, mapping, mappings, string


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
