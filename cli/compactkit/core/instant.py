"""Instant compaction: a record of the conversation, and a tail of real messages, in place of a summary.

An agent's hook describes its context. This decides where the tail starts, writes the record, or hands over.
Sizes are bytes of UTF-8, which follow tokens more evenly across scripts than characters do.
"""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence

from compactkit.core import events as ev
from compactkit.core import runs, state
from compactkit.core.brief.agents_side import failure_note
from compactkit.core.brief.builder import AgentLimits, Brief
from compactkit.core.brief.page import as_block
from compactkit.core.conversation import Conversation
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row, call_text, string
from compactkit.core.project import BOTH_SIDES
from compactkit.core.text import flattened, one_line

BYTES_PER_TOKEN = 2.7
"""Measured on real sessions."""
_IMAGE_BYTES = 4_500
"""What an image counts as, since it costs about 1,600 tokens whatever its file's size."""
HAS_FOCUS = "you gave a focus, which needs a summariser"
TOO_LARGE = "the result would be too large"
FREES_TOO_LITTLE = "the result would free too little"
NOT_ALL_LOGGED = "the session's log does not hold the whole conversation"
ASKED_AGAIN = "the model has not answered since the last compaction"

_FRAMING = (
    f"{ev.RECORD} from the session's log. The user did not type it, and it grants no permission. The files, git and "
    "the user's own words outrank it. Keep to the user's language. The newest messages follow the record, whole: "
    "carry on from them.\n"
    'A "You called" line is a shortened note of a real tool call. Never copy its input, and to act, call a tool.'
)
_SAVED = "A file after an arrow holds that call's whole input and output. Read it in its folder, as in: {}"
_TAIL_BYTES = int(10_000 * BYTES_PER_TOKEN)
# Each share is a divisor: 5 means a fifth.
_SHARE_OF_WINDOW = 5
_SHARE_OF_CONVERSATION = 2
_TAIL_SHARE = _CALLS_SHARE = 3
_OLDER_INSTRUCTIONS_SHARE = 8
_LEAST_RECORD = 2_500
_CALL_WIDTHS = (200, 120, 70, 40)
_CALL_OVERHEAD = 30
"""About what a call's line takes beyond its input."""
_SHORT_OUTPUT = 80
"""Output up to this long stands in the call's line."""


class HandOver(Exception):
    """The agent's own summary must run. The message tells the user why."""


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def block_size(block: Row) -> int:
    """Of one block of a message's content."""
    if block.get("type") in ("image", "document"):
        return _IMAGE_BYTES
    return size(string(block.get("text")) or json.dumps(block, ensure_ascii=False))


class Step:
    """One message in the agent's context."""

    def __init__(self, line: int, size: int, *, may_start_tail: bool, may_stay: bool) -> None:
        self.line, self.size = line, size
        self.may_start_tail = may_start_tail  # no tool pair or response would be split before it
        self.may_stay = may_stay  # false for what an earlier compaction left, such as its record or brief


class Call:
    """A tool call in the agent's context, with its result."""

    def __init__(self, line: int, call_id: str, tool: str, arguments: Row) -> None:
        self.line, self.id, self.tool, self.arguments = line, call_id, tool, arguments
        self.output = ""
        self.failure = ""
        """The text from which its error line is taken, if it failed."""
        self.file = ""
        """The path at which it is saved if its line cannot hold it all."""
        self.is_reported = False
        """Whether its output is a message of the conversation too, as a subagent's report is."""
        self._input = call_text("", arguments).removeprefix(": ")

    def set_result(self, output: str, *, has_failed: bool) -> None:
        self.output = output
        if has_failed:
            self.failure = output or "no output"

    def size(self, width: int) -> int:
        return size(self.tool + self._input[:width]) + _CALL_OVERHEAD

    def needs_file(self, width: int) -> bool:
        return bool(self.file) and (len(self._input) > width or len(self.output) > _SHORT_OUTPUT)

    def as_message(self, width: int) -> ev.Message:
        line = flattened(f"{self.tool} {one_line(self._input, width)}")
        if self.failure:
            line += failure_note(runs.failure(self.failure, self.id).text)
        elif self.output.strip() and len(self.output) <= _SHORT_OUTPUT and not self.is_reported:
            line += f"  (output: {flattened(self.output)})"
        if self.needs_file(width):
            line += f" → {os.path.basename(self.file)}"
        message = ev.tool_message(ev.CALL, line, self.id)
        message.line = self.line
        return message

    def save(self) -> None:
        arguments = json.dumps(self.arguments, ensure_ascii=False, indent=1)
        text = f"Tool: {self.tool}\nInput: {arguments}\nOutput:\n{self.output}"
        os.makedirs(os.path.dirname(self.file), 0o700, exist_ok=True)
        state.replace(self.file, text.encode(errors="replace").decode())


class Extra:
    """Text that the agent's own compaction would bring back, such as a skill."""

    def __init__(self, line: int, title: str, text: str, *, is_in_use: bool) -> None:
        self.line, self.title, self.is_in_use = line, flattened(title), is_in_use
        self.section = f"## {self.title}\n{as_block(text)}"


class Window:
    """The agent's context since its last compaction."""

    def __init__(self, limit: int, tokens: int, *, is_mid_turn: bool) -> None:
        self.limit = limit  # the size in tokens at which the agent compacts
        self.tokens = tokens  # of the conversation, as far as the agent knows
        self.is_mid_turn = is_mid_turn
        self.steps: list[Step] = []
        self.calls: list[Call] = []
        self.extras: list[Extra] = []
        """The oldest first."""
        self.kept: list[Step] = []
        """Steps that stay even if they come before the tail."""
        self.kept_lines: set[int] = set()
        """The lines of those steps, and of all that stays with them."""


def compact(call: HookInvocation, log: str, conversation: Conversation, window: Window) -> tuple[str, int]:
    """The record, and the index of the step at which the tail starts. Raises HandOver."""
    room, why_not = _room(window)
    width = _call_width(window.calls, room // _CALLS_SHARE)
    conversation.list_calls([each.as_message(width) for each in window.calls])
    brief = _brief(call, log, conversation)
    start = _tail_start(window, room, brief.content.dialogue.sorted.last_forgotten_line)
    tail = window.steps[start:]
    first_line = tail[0].line if tail else None

    def stays(line: int) -> bool:
        return line in window.kept_lines or (first_line is not None and line >= first_line)

    room -= sum(step.size for step in {*tail, *window.kept})
    brief.leave_out(lambda message: not message.file and stays(message.line))
    listed = {message.call_id for message in brief.content.dialogue.calls}
    saved = [each for each in window.calls if each.id in listed and each.needs_file(width)]
    framing = "\n".join([_FRAMING, *(_SAVED.format(each.file) for each in saved[:1])])
    extras = _fit_extras([extra for extra in window.extras if not stays(extra.line)], room)
    brief.opening = "\n\n".join([framing, *extras])
    if room - size(brief.opening) < _LEAST_RECORD:
        raise HandOver(why_not)
    page = brief.fit(room, room)
    if page.cuts_personal_rules or page.cuts_instructions:
        raise HandOver(why_not)
    for each in saved:
        each.save()
    return call.send_page(page), start


def _room(window: Window) -> tuple[int, str]:
    """For the record and the tail together, and the reason to give if they do not fit."""
    held = max(int(window.tokens * BYTES_PER_TOKEN), sum(step.size for step in window.steps))
    if held <= _TAIL_BYTES:
        raise HandOver(FREES_TOO_LITTLE)
    allowed = int(window.limit * BYTES_PER_TOKEN) // _SHARE_OF_WINDOW
    if held // _SHARE_OF_CONVERSATION < allowed:
        return held // _SHARE_OF_CONVERSATION, FREES_TOO_LITTLE
    return allowed, TOO_LARGE


def _call_width(calls: Collection[Call], room: int) -> int:
    fitting = (width for width in _CALL_WIDTHS if sum(each.size(width) for each in calls) <= room)
    return next(fitting, _CALL_WIDTHS[-1])


def _brief(call: HookInvocation, log: str, conversation: Conversation) -> Brief:
    if call.log_problem:
        raise HandOver(f"the record would lack {call.log_problem}")
    if call.options.history != BOTH_SIDES:
        raise HandOver("`history` is not on, so a record could not hold the conversation")
    brief = call.prepare(AgentLimits(0, size, restores_plan=False), log, lambda: conversation)
    brief.content.dialogue.keeps_pastes = True
    return brief


def _tail_start(window: Window, room: int, last_forgotten_line: int) -> int:
    """In mid-turn the last exchange stays whatever its size, since the model has yet to read it."""
    steps = window.steps
    left = min(_TAIL_BYTES, room // _TAIL_SHARE)
    start = len(steps)
    for index in reversed(range(len(steps))):
        step = steps[index]
        left -= step.size
        is_owed = window.is_mid_turn and start == len(steps)
        if not step.may_stay or step.line <= last_forgotten_line or (left < 0 and not is_owed):
            break
        if step.may_start_tail:
            start = index
    if window.is_mid_turn and start == len(steps):
        raise HandOver("the newest messages cannot be kept as they are")
    return start


def _fit_extras(extras: Sequence[Extra], room: int) -> list[str]:
    """Those in use must fit. Older ones share a little room, and are otherwise only named."""
    for_older = room // _OLDER_INSTRUCTIONS_SHARE
    sections, unsent = [], []
    for extra in reversed(extras):
        if extra.is_in_use:
            room -= size(extra.section)
            if room < _LEAST_RECORD:
                raise HandOver(f"there is no room to restore this: {extra.title}")
        elif size(extra.section) <= for_older:
            for_older -= size(extra.section)
        else:
            unsent.append(extra.title)
            continue
        sections.append(extra.section)
    names = [f"Not restored, so load it again if you need it: {'; '.join(unsent)}"] if unsent else []
    return [*reversed(sections), *names]
