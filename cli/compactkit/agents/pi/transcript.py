"""pi's sessions, formats 1 to 3."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.brief.notes import words_in
from compactkit.core.checkpoint import CheckpointMiss
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, string, text_of, total
from compactkit.core.runs import failure, shell_run

SKILL = re.compile(
    r'<skill name="(?P<name>[^"]+)" location="(?P<path>[^"]+)">\n(?P<body>.*?)\n</skill>(?:\n\n(?P<typed>.+))?',
    re.DOTALL,
)
"""What pi makes of `/skill:NAME words`."""
_FILE = re.compile(r'<file name="([^"\n]+)">(?:\n.*?\n|[^\n]*?)</file>\n', re.DOTALL)
"""What it makes of `@path` on its command line."""
HANDOFF = "compactkit-handoff"
"""The type of the message in which `launch` gives a note."""
_HEADER_LINE = 1


def recognises(row: Row) -> bool:
    return row.get("type") == "session" and "id" in row and "cwd" in row


def our_data(row: Row) -> Row:
    """What `templates/pi.js` logged, if this is one of its entries."""
    return mapping(row.get("data")) if row.get("customType") == "compactkit" else {}


def command_of(message: Row) -> str:
    """What was typed, if pi expanded it into this message. `templates/pi.js` adds it."""
    return string(message.get("compactkitCommand"))


def read(log: Log, want: str) -> Iterator[ev.Event]:
    reader = _Reader(log, want)
    for row in log.rows():
        reader.tree.add(row)
        for event in reader.events(row):
            yield log.stamp(event, row.get("timestamp"))
    yield from reader.tree.unsent()


class _Tree:
    """Each entry names its parent. The conversation is the path from the last entry to the first."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.lines: dict[str, int] = {}
        """By the entry's id."""
        self._jumps: list[list[int]] = log.notes.setdefault("jumps", [])
        """The line of each entry that does not follow its parent, and the parent's."""
        self._edits: list[list[int]] = log.notes.setdefault("edits", [])
        """The line of each entry that replaces or removes a message, and that message's."""

    def add(self, row: Row) -> None:
        if "parentId" not in row:  # the header, and all of format 1
            return
        log, parent = self._log, string(row["parentId"])
        self.lines[string(row.get("id"))] = log.line
        if log.line <= log.replayed_until:
            return
        if parent != log.notes.get("last", ""):
            self._note(self._jumps, self.lines.get(parent) if parent else _HEADER_LINE)
        target = row.get("targetId") if row.get("type") == "context_edit" else our_data(row).get("rewritten")
        if target:
            self._note(self._edits, self.lines.get(string(target)))
        log.notes["last"] = string(row.get("id"))

    def _note(self, pairs: list[list[int]], earlier_line: int | None) -> None:
        if earlier_line:
            pairs.append([self._log.line, earlier_line])
        elif self._log.replayed_until:
            raise CheckpointMiss

    def unsent(self) -> Iterator[ev.Rewound]:
        """Known only at the end, since the user may go back to a branch that they left."""
        end, edits = self._log.line, list(self._edits)
        for start, parent in [*reversed(self._jumps), [0, 0]]:
            if start > end:
                continue
            while edits and edits[-1][0] >= start:
                line, target = edits.pop()
                if line <= end:
                    yield ev.Rewound(target, target)
            if start - parent > 1:
                yield ev.Rewound(parent + 1, start - 1)
            end = parent


class _Reader:
    def __init__(self, log: Log, want: str) -> None:
        self._log, self._want = log, want
        self.tree = _Tree(log)
        self._waiting: ev.Compaction | None = None  # for its brief, and the size of the first request after it
        self._previous: tuple[int, Row] = (0, {})  # the last message, and its line
        self._not_typed: set[str] = set()
        self._said: list[tuple[int, str, str]] = []  # each message's line and time, and its text if it is the user's

    def events(self, row: Row) -> Iterator[ev.Event]:
        kind = row.get("type")
        if kind == "session":
            yield ev.Start(string(row.get("id")) or None, string(row.get("cwd")) or None)
        elif kind == "session_info":
            yield ev.Title(string(row.get("name")), is_users=True)
        elif kind == "compaction":
            self._waiting = self._compaction(row)
            yield self._waiting
        elif data := our_data(row):
            yield from self._our_entry(data, string(row.get("timestamp")))
        elif kind == "custom_message" and row.get("customType") == HANDOFF:
            yield from words_in(text_of(row.get("content")))
        elif kind == "custom_message" and self._want == ev.EVERYTHING:
            yield ev.Attachment(ev.HOOK_TEXT, string(row.get("customType")), len(text_of(row.get("content"))))
        elif (message := mapping(row.get("message"))) and message.get("role") != "system":
            yield from self._message(message, string(row.get("timestamp")))
            self._previous = self._log.line, message
            self._log.keep(latest_of="message")

    def _compaction(self, row: Row) -> ev.Compaction:
        event = ev.Compaction(None)
        event.id = string(row.get("id") or row.get("timestamp")) or None
        event.tokens_before = count(row.get("tokensBefore"))
        event.summarised_as(string(row.get("summary")))
        first_line = self.tree.lines.get(string(row.get("firstKeptEntryId")), self._log.line)
        if index := count(row.get("firstKeptEntryIndex")):  # format 1
            first_line = _HEADER_LINE + index
        self._said = [each for each in self._said if each[0] >= first_line]
        event.kept = tuple(text for _, _, text in self._said if text)
        event.kept_times = tuple(time for _, time, _ in self._said)
        return event

    def _our_entry(self, data: Row, time: str) -> Iterator[ev.Event]:
        if "rewritten" in data:
            yield from self._message(mapping(data.get("sent")), time)
        elif "notTyped" in data:
            self._not_typed.add(string(data["notTyped"]))
            self._log.keep()
        elif self._waiting:
            self._waiting.hook_sent(string(data.get("brief")))

    def _message(self, message: Row, time: str) -> Iterator[ev.Event]:
        role, text = message.get("role"), text_of(message.get("content"))
        self._said.append((self._log.line, time, text.strip() if role == "user" else ""))
        if role == "user":
            yield from self._user(message, text)
        elif role == "assistant":
            yield from self._assistant(message, text)
        elif role == "bashExecution" and not message.get("excludeFromContext"):
            yield ev.Message(ev.COMMAND, f"!{string(message.get('command'))}")
            yield ev.Message(ev.OUTPUT, string(message.get("output")))
        elif role == "toolResult":
            call_id = string(message.get("toolCallId"))
            yield ev.tool_message(ev.OUTPUT, text, call_id)
            if message.get("isError") and self._want == ev.WORDS:
                yield failure(text, call_id)

    def _user(self, message: Row, text: str) -> Iterator[ev.Event]:
        command = command_of(message)
        if (command or text) in self._not_typed:
            self._not_typed.remove(command or text)
            self._log.keep()
            yield ev.Wakeup("an extension's message")
        elif skill := SKILL.fullmatch(text):
            yield _command(f"/skill:{skill['name']} {skill['typed'] or ''}")
            if self._want == ev.WORDS:
                yield ev.Message(ev.ATTACHED, skill["path"], "skill")
        elif command:
            yield _command(command)
        elif self._was_typed_mid_turn(message):
            yield ev.Message(ev.INTERJECTION, text, ev.MID_TURN)
        else:
            yield ev.Message(ev.PROMPT, _without_files(text))

    def _was_typed_mid_turn(self, message: Row) -> bool:
        """Such a message follows a tool's result, and is older than it."""
        line, previous = self._previous
        self._log.keep(line)
        typed_at, finished_at = total(message, "timestamp"), total(previous, "timestamp")
        return previous.get("role") == "toolResult" and typed_at < finished_at

    def _assistant(self, message: Row, text: str) -> Iterator[ev.Event]:
        usage = mapping(message.get("usage"))
        if tokens := total(usage, "input", "cacheRead", "cacheWrite"):
            model = string(message.get("model")) or None
            yield ev.Usage(tokens, total(usage, "cacheRead"), total(usage, "output"), model)
            if self._waiting:
                # Only our extension logs what it adds to a request.
                self._waiting.followed_by(tokens, hooks_are_logged=False)
                self._waiting.brief = self._waiting.brief or "missing"
                self._waiting = None
        yield ev.Message(ev.REPLY, text)
        for block in mappings(message.get("content")):
            if block.get("type") == "toolCall":
                yield from self._call(
                    string(block.get("name")), mapping(block.get("arguments")), string(block.get("id"))
                )
        if message.get("stopReason") not in ("toolUse", "error", "aborted"):
            yield ev.TurnEnd()

    def _call(self, tool: str, arguments: Row, call_id: str) -> Iterator[ev.Event]:
        yield ev.tool_message(ev.CALL, call_text(tool, arguments), call_id)
        if tool in ("edit", "write"):
            yield ev.Edit(string(arguments.get("path")))
        elif tool in ("bash", "powershell") and self._want == ev.WORDS:
            yield shell_run(string(arguments.get("command")), call_id)


def _command(typed: str) -> ev.Message:
    name_and_arguments = typed.strip().split(maxsplit=1)  # a line break may follow the name
    command = ev.Message(ev.COMMAND, " ".join(name_and_arguments))
    command.runs_the_agent = True
    return command


def _without_files(text: str) -> str:
    """The prompt as it was typed. A file's text is not the user's words."""
    names, start = [], 0
    while file := _FILE.match(text, start):
        names.append(f"@{file[1]}\n")
        start = file.end()
    return "".join(names) + text[start:]
