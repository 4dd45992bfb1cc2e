"""Reads Claude Code's transcripts, from 1.0 on, along the branch that the session is on."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator

from compactkit.agents.claude.transcript import messages
from compactkit.agents.claude.transcript.compactions import Compactions
from compactkit.agents.claude.transcript.messages import Messages, Turns
from compactkit.agents.claude.transcript.prefilter import BOUNDARY_OPENING, Prefilter
from compactkit.agents.claude.transcript.tools import SUBAGENT_TOOLS, Commands, Tools
from compactkit.agents.claude.usage import last_step
from compactkit.core import events as ev
from compactkit.core.events import Event, Rewound, TurnEnd
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, nested, string, text_of, total

_NEW_ROOT = 0

_END_BYTES = 16 << 20


class Branches:
    """Nearly every row follows the one before, so only the jumps are kept. An unknown parent is no jump.

    A rewind goes back to just before a prompt. So of a run of tool traffic, only the last row needs to be known.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        notes = log.notes
        self._line_of: dict[str, int] = notes.setdefault("row_lines", {})
        self._line_of_turn: dict[str, int] = notes.setdefault("turn_lines", {})
        self._jumps: list[list[int]] = notes.setdefault("jumps", [])
        """A row's line, and its parent's."""
        self._prompt_lines: list[int] = notes.setdefault("prompt_lines", [])
        self._chain: Row = notes.setdefault("chain", {"newest": "", "line": 0, "leaf": "", "is_linked": False})

    def advance(self, line: int, uuid: str) -> None:
        self._chain.update(newest=uuid, line=line, leaf="")

    def add(self, row: Row, is_prompt: bool) -> None:
        line, uuid = self._log.line, string(row.get("uuid"))
        if row.get("type") == "last-prompt":
            self._chain["leaf"] = string(row.get("leafUuid"))
        if not uuid or row.get("type") == "progress":  # those hang off the chain
            return
        if row.get("type") != "assistant" and "toolUseResult" not in row:
            self._link(row, line, uuid, is_prompt)
        self.advance(line, uuid)

    def add_replacement(self, row: Row) -> None:
        """A rewind to a prompt that a compaction kept goes back to just before the original."""
        if "copyOf" not in row:
            self.add(row, is_prompt=False)
        original = self._line_of.get(string(row.get("copyOf")))
        if original and row.get("type") == "user":
            self._line_of[string(row.get("parentUuid"))] = original - 1
        self.advance(self._log.line, string(row.get("uuid")))

    def _link(self, row: Row, line: int, uuid: str, is_prompt: bool) -> None:
        parent, newest = string(row.get("parentUuid") or row.get("logicalParentUuid")), self._chain["newest"]
        if newest:
            self._line_of.setdefault(newest, self._chain["line"])
        if row.get("promptId"):
            self._line_of_turn.setdefault(string(row["promptId"]), line)
        if parent != newest and self._is_jump(row, uuid, parent, is_prompt):
            self._jumps.append([line, self._line_of.get(parent, _NEW_ROOT)])
        if is_prompt:
            self._prompt_lines.append(line)
            self._line_of.setdefault(uuid, line)
            self._chain["is_linked"] |= parent in self._line_of
            if parent:
                self._line_of.setdefault(parent, line - 1)

    def _is_jump(self, row: Row, uuid: str, parent: str, is_prompt: bool) -> bool:
        is_written_again = uuid in self._line_of
        # "Summarize from here" steps over prompts that still hold, and a resume may hang its own row on an old parent.
        is_no_rewind = "messagesSummarized" in mapping(row.get("compactMetadata")) or row.get("isMeta")
        if is_written_again or is_no_rewind:
            return False
        return parent in self._line_of or (is_prompt and not parent and "parentUuid" in row)

    def own_line(self, prompt_id: str) -> int | None:
        """The newest known line of the session that is compacting, if another terminal has written prompts since.

        `prompt_id` is the hook's. That of a `/compact` is not yet in the log, but its process has just named its leaf.
        """
        if not prompt_id or not self._prompt_lines:
            return None
        line = self._line_of_turn.get(prompt_id)
        if line is None:
            line = self._line_of.get(self._chain["leaf"])
            return line if line and line < self._prompt_lines[-1] else None
        is_off_the_newest_branch = any(span.first <= line <= span.last for span in self.rewound())
        return line if is_off_the_newest_branch else None

    def turn_at(self, own_line: int) -> list[Event]:
        """The last rows are another terminal's. An automatic compaction is inside its turn, and `/compact` after it."""
        if own_line in self._line_of_turn.values() and own_line != self._line_of.get(self._chain["leaf"]):
            return []
        end = TurnEnd()
        end.line = self._log.line
        return [end]

    def rewound(self, own_line: int | None = None) -> list[Rewound]:
        """Walks back from `own_line` or the newest row. A parent is always an earlier row, so the walk cannot loop."""
        reached = own_line or self._log.line
        spans = [Rewound(line, line) for line in self._prompt_lines[bisect_right(self._prompt_lines, reached) :]]
        for line, parent in reversed(self._jumps):
            if line <= reached and (parent != _NEW_ROOT or self._chain["is_linked"]):
                reached = parent
                # Parallel tools branch too, so a detour counts only from the first prompt on it.
                first = bisect_right(self._prompt_lines, parent)
                if first < len(self._prompt_lines) and self._prompt_lines[first] < line:
                    spans.append(Rewound(self._prompt_lines[first], line - 1))
        return spans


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
        self.until = ""
        """To read a planning session, the time at which its plan was approved."""
        self.reached_end = self.has_words = False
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
            if self.until and any(string(row.get("timestamp")) > self.until for row in rows):
                break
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
        from compactkit.core.jsonl import last_rows

        is_subagents_log = bool(self.start and self.start.owner)
        for row in last_rows(self.log, (b'"usage"',), _END_BYTES):
            usage = _usage(mapping(row.get("message")))
            if usage and "copyOf" not in row and (is_subagents_log or not row.get("isSidechain")):
                yield self.log.stamp(usage, row.get("timestamp"))
                return

    def _wants_every_row(self) -> bool:
        waits_for_usage = self.want != ev.WORDS and (self.compactions.waiting or self.compactions.lost_boundary)
        expects_copies = self.log.notes.get("expects_copies")
        return not self.start or bool(waits_for_usage or expects_copies or self.tools.new_tasks or self.forked_at)

    def _is_replacement(self, row: Row) -> bool:
        """Whether a plugin gave the row in place of a summary. It built the row, or kept one that is logged again."""
        is_given = "copyOf" in row or (row.get("rowSource") == "hook" and not row.get("isCompactSummary"))
        if self.log.line <= self.log.replayed_until:
            return is_given
        if not is_given and row.get("type") == "assistant":
            is_built = mapping(row.get("message")).get("model") == "<synthetic>" and not row.get("isApiErrorMessage")
            is_given = is_built and bool(self.log.notes.get("expects_copies"))
        if is_given or row.get("type") == "assistant":
            self.log.notes["expects_copies"] = is_given
        if is_given and self.wants_words:
            self.branches.add_replacement(row)
        return is_given

    def _row(self, row: Row) -> list[ev.Event]:
        events = self._opening_events(row) if self.forked_at or not self.start else []
        owner = self.start.owner if self.start else None
        # Up to 2.0, subagents wrote into their parent's file.
        subagent = (string(row.get("agentId")) or "sidechain") if row.get("isSidechain") and not owner else None
        if self._is_replacement(row):
            self.compactions.take_replacement(row, subagent)
            return events
        is_new = self.log.line > self.log.replayed_until
        own = self._sizes(row, subagent) if is_new and "toolUseResult" not in row else []
        if self.wants_words:
            said = self._words(row, in_subagent=bool(owner or subagent))
            if said and not (self.has_words or owner or subagent):
                events += self._planning_session(row, said[0])
            if is_new and not subagent:
                events += self._follow(row, said)
            own += said
            if self.want == ev.WORDS and not subagent:
                own += self._agents_notes(row, said)
        if self.want == ev.EVERYTHING and "attachment" in row:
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
            if row.get("subtype") == "compact_boundary" and self.wants_words and self.depth < ev.MAX_FORK_DEPTH:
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
        events = list(ev.inherited(reader.events(), path))
        return events if reader.reached_end else []

    def _planning_session(self, row: Row, first: ev.Event) -> list[ev.Event]:
        """A session that begins with an approved plan carries on the work of the one that made the plan."""
        if not isinstance(first, ev.Message) or first.role == ev.COMMAND:
            return []
        self.has_words = True
        if first.role != ev.PLAN or self.depth >= ev.MAX_FORK_DEPTH:
            return []
        path = _log_near(self.log.path, messages.planning_log(row))
        if not path:
            return []
        reader = _Reader(self.log.sibling(path), self.want, depth=self.depth + 1)
        reader.until = string(row.get("timestamp"))
        return list(ev.inherited(reader.events(), path))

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
        if row.get("subtype") == "local_command" and string(row.get("content")).startswith(messages.COMMAND_OUTPUT):
            self.messages.command_ran_locally()
        return []

    def _user_row(self, row: Row, content: object, in_subagent: bool) -> list[ev.Event]:
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        if not results:
            return self.messages.from_user_row(row, messages.typed_text(content), in_subagent)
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
            return messages.from_notice(row, messages.typed_text(mapping(row.get("attachment")).get("prompt")))
        if kind != "user" or row.get("isCompactSummary"):
            return []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if not results:
            return [] if said else messages.from_notice(row, messages.typed_text(content))
        awaited = self.tools.awaited
        from_subagents = (one for one in results if awaited.get(string(one.get("tool_use_id"))) in SUBAGENT_TOOLS)
        return [report for result in from_subagents for report in messages.from_result(row, result)]

    def _follow(self, row: Row, said: list[ev.Event]) -> list[ev.Event]:
        """Follows the main thread's branch and turn. Returns the skipped reply that the row's message may answer."""
        kind = row.get("type")
        users_side = [event for event in said if isinstance(event, ev.Message) and event.role not in ev.AGENTS_SIDE]
        if skipped := self.prefilter.take_last_row():
            self.branches.advance(*skipped)
        is_prompt = kind == "user" and bool(users_side) and users_side[0].role in (ev.PROMPT, ev.COMMAND)
        self.branches.add(row, is_prompt)
        if kind == "assistant":
            self.turns.replied(self.log.line, row)
            if said and isinstance(said[0], ev.Message) and said[0].role == ev.REPLY:
                self.prefilter.newer_text()
        elif users_side and users_side[0].role == ev.COMMAND:
            self._catch_up_with_replies()
            self.turns.command_given()
        elif users_side:
            self.turns.user_spoke()
        elif kind == "system":
            self._catch_up_with_replies()
            self.turns.system_row(row)
        elif kind == "user" and "toolUseResult" not in row and not row.get("isCompactSummary"):
            self._catch_up_with_replies()
            self.turns.other_user_row(row, messages.typed_text(mapping(row.get("message")).get("content")))
        return self._skipped_reply() if users_side else []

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


def _log_near(own: str, named: str) -> str | None:
    """Another session's log, in this project's folder or in the one that is named. The logs may have been moved."""
    *_, project, name = ["", *named.replace("\\", "/").split("/")]
    folder = os.path.dirname(own)
    places = (os.path.join(folder, name), os.path.join(os.path.dirname(folder), project, name))
    return next(filter(os.path.isfile, places), None) if name != os.path.basename(own) else None


def ends_with_a_plan(log: Log, prompt_id: str) -> bool:
    """Whether the session was cleared in the turn that proposed a plan. `prompt_id` is SessionEnd's.

    The log shows such a plan as declined. But a /clear that the user types after declining has an id of its own.
    """
    from compactkit.core.jsonl import last_rows

    rows = (row for row in last_rows(log, (b'"message"',), _END_BYTES) if not row.get("isSidechain"))
    last_reply = next((row for row in rows if row.get("type") == "assistant"), {})
    blocks = mappings(nested(last_reply, ("message", "content")))
    if not any(block.get("name") == "ExitPlanMode" for block in blocks):
        return False
    turn = next((string(row["promptId"]) for row in rows if "promptId" in row), None)
    return turn == prompt_id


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


def attachments(attachment: Row) -> list[ev.Event]:
    kind, content = attachment.get("type"), attachment.get("content")
    if kind == "file":  # after a compaction, the files that were read last come back like this
        return [_sized(ev.FILE_READS, attachment.get("filename"), nested(content, ("file", "content")))]
    if kind == "nested_memory":
        return [_sized(ev.INSTRUCTIONS, attachment.get("path"), nested(content, ("content",)))]
    if kind == "instructions":
        files = mappings(attachment.get("files"))
        return [_sized(ev.INSTRUCTIONS, file.get("path"), file.get("content")) for file in files]
    if kind == "invoked_skills":
        skills = mappings(attachment.get("skills"))
        return [_sized(ev.SKILLS, skill.get("name"), skill.get("content")) for skill in skills]
    if kind == "skill_listing":
        return [_sized(ev.SKILLS, "the list of skills", content)]
    if kind in ("hook_success", "hook_additional_context"):
        hook = attachment.get("command") or attachment.get("hookName") or attachment.get("hookEvent")
        return [_sized(ev.HOOK_TEXT, hook, text) for text in (content if isinstance(content, list) else [content])]
    return []


def _sized(kind: str, name: object, text: object) -> ev.Attachment:
    return ev.Attachment(kind, string(name), len(string(text)))
