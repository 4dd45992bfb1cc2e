"""Claude Code transcripts, from 1.0 on. Most bytes are tool traffic, which is skipped without parsing."""

from __future__ import annotations

import os
from collections.abc import Iterator

from compactkit.agents.claude.transcript import reports, typed
from compactkit.agents.claude.transcript.branches import Branches
from compactkit.agents.claude.transcript.commands import Commands
from compactkit.agents.claude.transcript.compactions import Compactions
from compactkit.agents.claude.transcript.messages import Messages
from compactkit.agents.claude.transcript.prefilter import BOUNDARY_OPENING, Prefilter
from compactkit.agents.claude.transcript.tools import SUBAGENT_TOOLS, Tools
from compactkit.agents.claude.transcript.turns import Turns
from compactkit.agents.claude.usage import last_step
from compactkit.core import events as ev
from compactkit.core import forks
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, string, text_of, total

_END_BYTES = 16 << 20


def recognises(row: Row) -> bool:
    if "leafUuid" in row or row.get("type") in ("file-history-snapshot", "queue-operation"):
        return True
    return row.get("type") in ("user", "assistant", "system", "attachment") and ("uuid" in row or "message" in row)


def read(log: Log, want: str, prompt_id: str = "") -> Iterator[ev.Event]:
    """`prompt_id`, from a hook's input, tells which terminal's branch to follow."""
    return _Reader(log, want, prompt_id).events()


class _Reader:
    def __init__(self, log: Log, want: str, prompt_id: str = "", end: str | None = None, depth: int = 0) -> None:
        """To read a fork's parent, `end` names the row at which the fork was made."""
        self.log, self.want, self.prompt_id = log, want, prompt_id
        self.end, self.depth = end, depth
        self.wants_words = want in (ev.WORDS, ev.EVERYTHING)
        self.forked_at: str | None = None  # the boundary that a fork's file begins with, until its parent is known
        self.reached_end = False
        self.start: ev.Start | None = None
        self.response: object = None
        self.compactions, self.messages, self.tools = Compactions(log), Messages(log), Tools(log)
        self.branches, self.turns, self.commands = Branches(log), Turns(log), Commands(log)
        self.prefilter = Prefilter(log, self._wants_every_row, self.tools, self.commands)

    def events(self) -> Iterator[ev.Event]:
        log = self.log
        for line in self.prefilter.lines(self.want):
            damaged = log.damaged
            rows = log.records(line)
            if log.damaged > damaged and (line.startswith(BOUNDARY_OPENING) or b'"compact_boundary"' in line):
                self.compactions.lost_boundary = True
            for row in rows:
                yield from self._row(row)
                self.reached_end |= self.end is not None and row.get("uuid") == self.end
            if self.reached_end:
                break
        yield from self.compactions.unlogged_failures()
        if self.want == ev.COMPACTIONS:
            yield from self._last_request()
        if self.wants_words:
            yield from self._closing_events()

    def _last_request(self) -> Iterator[ev.Usage]:
        """The other requests were skipped. This one tells how large the session has grown."""
        from compactkit.core.log_end import last_rows  # the hook never needs it

        is_subagents_log = bool(self.start and self.start.owner)
        for row in last_rows(self.log, (b'"usage"',), _END_BYTES):
            usage = _usage(mapping(row.get("message")))
            if usage and (is_subagents_log or not row.get("isSidechain")):
                yield self.log.stamp(usage, row.get("timestamp"))
                return

    def _wants_every_row(self) -> bool:
        waits_for_usage = self.want != ev.WORDS and (self.compactions.waiting or self.compactions.lost_boundary)
        return not self.start or bool(waits_for_usage or self.tools.new_tasks or self.forked_at)

    def _row(self, row: Row) -> list[ev.Event]:
        events = self._opening_events(row) if self.forked_at or not self.start else []
        owner = self.start.owner if self.start else None
        # Up to 2.0, subagents wrote into their parent's file.
        subagent = (string(row.get("agentId")) or "sidechain") if row.get("isSidechain") and not owner else None
        is_new = self.log.line > self.log.replayed_until
        own = self._sizes(row, subagent) if is_new and "toolUseResult" not in row else []
        if self.wants_words:
            said = self._words(row, in_subagent=bool(owner or subagent))
            if is_new and not subagent:
                events += self._follow(row, said)
            own += said
            if self.want == ev.WORDS and not subagent:
                own += self._agents_notes(row, said)
        if self.want == ev.EVERYTHING and "attachment" in row:
            from compactkit.agents.claude.transcript.attachments import attachments  # the hook never needs it

            own += attachments(mapping(row["attachment"]))
        for event in own:
            events.append(self.log.stamp(event, row.get("timestamp"), subagent))
        return events

    def _opening_events(self, row: Row) -> list[ev.Event]:
        events: list[ev.Event] = []
        if not self.start and ("uuid" in row or "message" in row):
            self.start = self.log.stamp(_start(row, self.log.path), row.get("timestamp"))
            self.prefilter.is_subagents_log = bool(self.start.owner)
            events.append(self.start)
            if row.get("subtype") == "compact_boundary" and self.wants_words and self.depth < forks.MAX_DEPTH:
                self.forked_at = string(row.get("uuid"))
        return events + self._inherited(row) if self.forked_at else events

    def _inherited(self, row: Row) -> list[ev.Event]:
        """`/branch` names the parent on every copied row, and `--fork-session` only on replies."""
        parent = string(mapping(row.get("forkedFrom")).get("sessionId") or row.get("requestSessionId"))
        forked_at = self.forked_at
        if parent or row.get("type") == "assistant":
            self.log.keep()
            self.forked_at = None
        path = os.path.join(os.path.dirname(self.log.path), f"{os.path.basename(parent)}.jsonl")
        if not parent or parent == row.get("sessionId") or not os.path.isfile(path):
            return []
        reader = _Reader(self.log.sibling(path), self.want, end=forked_at, depth=self.depth + 1)
        events = list(forks.inherited(reader.events(), path))
        return events if reader.reached_end else []

    def _sizes(self, row: Row, subagent: str | None) -> list[ev.Event]:
        kind = row.get("type")
        if kind in ("custom-title", "ai-title"):
            return [ev.Title(string(row.get("customTitle") or row.get("aiTitle")), is_users="customTitle" in row)]
        if kind != "assistant":
            return list(self.compactions.take(row, subagent))
        message = mapping(row.get("message"))
        usage, response = _usage(message), message.get("id")
        if not usage or (response and response == self.response):  # one response is one row per block
            return []
        self.response = response
        usage.id = string(row.get("uuid"))
        self.compactions.requested(usage.tokens, subagent)
        return [usage]

    def _words(self, row: Row, in_subagent: bool) -> list[ev.Event]:
        kind, content = row.get("type"), mapping(row.get("message")).get("content")
        if kind == "user" and not row.get("isCompactSummary"):
            return self._user_row(row, content, in_subagent)
        if kind == "assistant":
            self.tools.from_calls(content)
            return _agents_words(content, with_calls=self.want == ev.EVERYTHING)
        if kind == "attachment":
            return self.messages.from_attachment(mapping(row.get("attachment")), in_subagent)
        if kind == "queue-operation":
            return self.messages.from_queue_operation(row)
        if row.get("subtype") == "local_command" and string(row.get("content")).startswith(typed.COMMAND_OUTPUT):
            self.messages.command_ran_locally()
        return []

    def _user_row(self, row: Row, content: object, in_subagent: bool) -> list[ev.Event]:
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        if not results:
            return self.messages.from_user_row(row, typed.typed_text(content), in_subagent)
        said = self.tools.from_results(row, results)
        if said:
            self.messages.interjected()
        if self.want != ev.EVERYTHING:
            return said
        return [*map(_output, results), *said]

    def _agents_notes(self, row: Row, said: list[ev.Event]) -> list[ev.Message]:
        """Notes the row's commands, and returns its reports and images."""
        kind, content = row.get("type"), mapping(row.get("message")).get("content")
        blocks = mappings(content)
        self.commands.take(blocks)
        if kind == "attachment" and not said:
            return reports.from_notice(row, typed.typed_text(mapping(row.get("attachment")).get("prompt")))
        if kind != "user" or row.get("isCompactSummary"):
            return []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if not results:
            return [] if said else reports.from_notice(row, typed.typed_text(content))
        awaited = self.tools.awaited
        from_subagents = (one for one in results if awaited.get(string(one.get("tool_use_id"))) in SUBAGENT_TOOLS)
        return [report for result in from_subagents for report in reports.from_result(row, result)]

    def _follow(self, row: Row, said: list[ev.Event]) -> list[ev.Event]:
        """Follows the main thread's branch and turn. Returns the skipped reply that the row's message may answer."""
        kind = row.get("type")
        messages = [event for event in said if isinstance(event, ev.Message) and event.role not in ev.AGENTS_SIDE]
        if skipped := self.prefilter.take_last_row():
            self.branches.advance(*skipped)
        is_prompt = kind == "user" and bool(messages) and messages[0].role in (ev.PROMPT, ev.COMMAND)
        self.branches.add(row, is_prompt)
        if kind == "assistant":
            self.turns.replied(self.log.line, row)
            if said and isinstance(said[0], ev.Message) and said[0].role == ev.REPLY:
                self.prefilter.newer_text()
        elif messages and messages[0].role == ev.COMMAND:
            self._catch_up_with_replies()
            self.turns.command_given()
        elif messages:
            self.turns.user_spoke()
        elif kind == "system":
            self._catch_up_with_replies()
            self.turns.system_row(row)
        elif kind == "user" and "toolUseResult" not in row and not row.get("isCompactSummary"):
            self._catch_up_with_replies()
            self.turns.other_user_row(row, typed.typed_text(mapping(row.get("message")).get("content")))
        return self._skipped_reply() if messages else []

    def _catch_up_with_replies(self) -> None:
        """Only the last of the skipped replies can show whether the agent is still at work."""
        number, line = self.prefilter.take_last_reply()
        for row in self.log.records(line)[-1:] if number else ():
            self.turns.replied(number, row)

    def _skipped_reply(self) -> list[ev.Event]:
        return self._skipped_text(ev.REPLY, *self.prefilter.take_last_text())

    def _skipped_text(self, role: str, number: int, line: bytes) -> list[ev.Event]:
        for row in self.log.records(line)[-1:] if number else ():
            message = ev.Message(role, text_of(mapping(row.get("message")).get("content")))
            message.line = number
            return [message] if message.text.strip() else []
        return []

    def _closing_events(self) -> list[ev.Event]:
        if skipped := self.prefilter.take_last_row():
            self.branches.advance(*skipped)
        self._catch_up_with_replies()
        own_line = self.branches.own_line(self.prompt_id)
        turn = self.turns.events() if own_line is None else self.branches.turn_at(own_line)
        remarks = [remark for held in self.prefilter.remarks for remark in self._skipped_text(ev.REMARK, *held)]
        work = [*self.commands.messages(), *self.tools.work(self.start)]
        return [*self._skipped_reply(), *remarks, *work, *turn, *self.branches.rewound(own_line)]


def _start(row: Row, path: str) -> ev.Start:
    name = os.path.basename(path).split(".")[0]
    owner = string(row.get("agentId")) if row.get("isSidechain") else ""
    if name.startswith("agent-") and row.get("isSidechain"):
        owner = owner or name.removeprefix("agent-")
    return ev.Start(string(row.get("sessionId")) or name, string(row.get("cwd")) or None, owner or None)


def _usage(message: Row) -> ev.Usage | None:
    usage = last_step(mapping(message.get("usage")))
    cached = count(usage.get("cache_read_input_tokens")) or 0
    tokens = cached + total(usage, "input_tokens", "cache_creation_input_tokens")
    if not tokens:  # an error, or a kept message copied into a fork
        return None
    output = count(usage.get("output_tokens")) or 0
    return ev.Usage(tokens, cached, output, string(message.get("model")) or None)


def _agents_words(content: object, with_calls: bool) -> list[ev.Event]:
    text = text_of(content)
    events: list[ev.Event] = [ev.Message(ev.REPLY, text)] if text.strip() else []
    for block in mappings(content) if with_calls else ():
        if block.get("type") == "tool_use":
            text = call_text(block.get("name"), mapping(block.get("input")))
            events.append(ev.tool_message(ev.CALL, text, string(block.get("id"))))
    return events


def _output(result: Row) -> ev.Message:
    return ev.tool_message(ev.OUTPUT, text_of(result.get("content")), string(result.get("tool_use_id")))
