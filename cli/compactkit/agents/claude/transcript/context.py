"""The rows behind the messages that Claude Code holds in its context, which it names by their ids."""

from __future__ import annotations

import re
from collections.abc import Sequence

from compactkit.agents.claude.transcript.messages import COMMAND_TAGS, command_line
from compactkit.core.jsonl import Log, Row, mapping, mappings, nested, string, text_of

_ROW_ID = re.compile(rb'"uuid":"([^"]*)"')
_PARENT = re.compile(rb'\{"parentUuid":"([^"]*)"')
_NEEDLES = (
    *(b'"copyOf"', b'"compact_boundary"', b'"backgroundTaskId"', b'"async_launched"'),
    *(b"<command-name>", b'"commandName"', b'"isMeta":true', b'"nested_memory"'),
)
"""Of the rows that matter even outside the context."""
_TASK_END = re.compile(rb"<task-id>([\w-]+)<")
_TASK_STOP = re.compile(rb"stopped task: ([\w-]+)")


class Logged:
    def __init__(self, line: int, row: Row) -> None:
        self.line = line
        """For a copy that a compaction wrote, the line of the original."""
        self.row = row
        self.content = nested(row, ("message", "content"))
        self.blocks = mappings(self.content)
        self.companions: list[Logged] = []
        """The rows that stay or go with this one, such as a skill's body or a message typed in mid-turn."""

    @property
    def stands_for_history(self) -> bool:
        """Whether it is a summary, or what a plugin put in place of one."""
        return bool(self.row.get("isCompactSummary")) or self.row.get("rowSource") == "hook"

    @property
    def lines(self) -> list[int]:
        return [each.line for each in (self, *self.companions)]


class ContextRows:
    def __init__(self, log: Log, ids: Sequence[str]) -> None:
        self.instructions: list[tuple[int, str, str]] = []
        """The line, title and text of each skill, custom command and subfolder's instruction file."""
        self.tasks: dict[str, tuple[int, str]] = {}
        """The line and the text that announced each background task that has not reported back."""
        self._wanted = {name.encode() for name in ids}
        self._line_of: dict[str, int] = {}
        self._owners: dict[str, Logged] = {}
        """By a row's id: the message that it is, or that it stays with."""
        self._boundaries = [Logged(0, {})]
        self._skill_names: dict[str, str] = {}
        """By the id of the row that started each."""
        self._read(log)
        self.messages = [self._owners[name] for name in ids if name in self._owners]
        self.is_whole = len(self.messages) == len(ids)
        # After a rewind, the last boundary in the log may not be the one that the context begins with.
        opening = max((message.line for message in self.messages if message.stands_for_history), default=0)
        self.boundary = [boundary for boundary in self._boundaries if boundary.line <= opening][-1]

    @property
    def carried_tools(self) -> list[str]:
        """Those that ToolSearch loaded, and that the last compaction kept loaded."""
        tools = nested(self.boundary.row, ("compactMetadata", "preCompactDiscoveredTools"))
        return list(map(string, tools)) if isinstance(tools, list) else []

    def _read(self, log: Log) -> None:
        for line in log.lines():
            if b'"parentUuid"' not in line:
                continue
            ids = _ROW_ID.findall(line)
            for name in ids:
                self._line_of.setdefault(name.decode(errors="replace"), log.line)
            parent = _PARENT.match(line)
            is_companion = parent and parent[1].decode(errors="replace") in self._owners
            if is_companion or not self._wanted.isdisjoint(ids) or any(needle in line for needle in _NEEDLES):
                for row in log.records(line):
                    self._take(row, log.line)
            if self.tasks:
                for task in (*_TASK_END.findall(line), *_TASK_STOP.findall(line)):
                    self.tasks.pop(task.decode(), None)

    def _take(self, row: Row, line: int) -> None:
        name, original = string(row.get("uuid")), string(row.get("copyOf"))
        if original in self._line_of:
            line = self._line_of[name] = self._line_of[original]
        logged = Logged(line, row)
        owner = self._owners.get(string(row.get("parentUuid")))
        if name.encode() in self._wanted:
            self._owners[name] = logged
        elif owner and (row.get("isMeta") or row.get("type") not in ("user", "assistant")):
            self._owners[name] = owner
            owner.companions.append(logged)
        if row.get("subtype") == "compact_boundary":
            self._boundaries.append(logged)
        if original not in self._line_of:
            self._note_task(logged)
            self._note_instructions(logged)

    def _note_task(self, logged: Logged) -> None:
        result = mapping(logged.row.get("toolUseResult"))
        if command := string(result.get("backgroundTaskId")):
            self.tasks[command] = logged.line, "".join(text_of(block.get("content")) for block in logged.blocks)
        elif result.get("status") == "async_launched":
            agent = string(result.get("agentId"))
            self.tasks[agent] = logged.line, f"The agent with the ID {agent}: {string(result.get('description'))}"

    def _note_instructions(self, logged: Logged) -> None:
        row, text = logged.row, text_of(logged.content)
        attachment = mapping(row.get("attachment"))
        if attachment.get("type") == "nested_memory":
            content = string(nested(attachment, ("content", "content")))
            self.instructions.append((logged.line, f"The instructions in {string(attachment.get('path'))}", content))
        elif text.startswith(COMMAND_TAGS):
            self._skill_names[string(row.get("uuid"))] = command_line(text).partition(" ")[0]
        elif name := string(nested(row, ("toolUseResult", "commandName"))):
            self._skill_names[string(row.get("uuid"))] = f"/{name}"
        elif row.get("turnCompanion") and (skill := self._skill_names.get(string(row.get("parentUuid")))):
            self.instructions.append((logged.line, f"The skill {skill}, which was started earlier", text))
