"""Decides from a line's bytes whether it is worth parsing. Whatever looks unfamiliar is.

Inside a JSON string every quote is escaped, so a needle with bare quotes can only match real structure.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator

from compactkit.agents.claude.transcript.tools import (
    ASKS_THE_USER,
    EDIT_TOOLS,
    FOREIGN_TOOLS,
    SHELL_TOOLS,
    SUBAGENT_TOOLS,
    TRACKED_TOOLS,
    Commands,
    Tools,
)
from compactkit.core.conversation import NEWEST_KEPT
from compactkit.core.events import COMPACTIONS, REMARK, USAGE, WORDS
from compactkit.core.jsonl import Log

HEAD_BYTES = 700
"""A row's type, role and message id stand within this many bytes of its start."""
_SHORT_LINE = 2_500
_UUID_BYTES = 36
_ERROR_FLAG_DISTANCE = 180
"""`is_error` ends a result, and only the row's id and time come between it and `toolUseResult`."""
_ROW_OPENING, _UUID = b'{"parentUuid":', b',"uuid":"'
_REPLY = b'"role":"assistant"'
BOUNDARY_OPENING = b'{"parentUuid":null'
"""How a boundary begins, as does no other row after the first."""
_NOTABLE_OPENINGS = (BOUNDARY_OPENING, b'{"type":"custom-title"', b'{"type":"ai-title"')
_WHOLE_ENDINGS = (b"}\n", b"}\r\n")
_AFTER_PARENT = len('{"parentUuid":"",') + _UUID_BYTES
_BOUNDARY, _SUMMARY = b'compact_boundary"', b'"isCompactSummary"'
_BRACE, _CLOSING_BRACE, _LINE_BREAK = ord("{"), ord("}"), ord("\n")
_NOTHING = 0, b""
_REPLY_OR_RESULT = (
    rb'\{"parentUuid":"[^{]*\{(?:"role":"user","content":\[\{"t(?:ool_use_id|ype":"tool_result)"'
    rb'|(?:"model":"[^"]*",)?"id":"(msg_[^"]*)")'
)
"""Group 1 is the id of a reply's response."""

# The groups of _TRAFFIC, in order.
_RESULT_ID, _IS_RESULT, _IS_TEXT, _CALL_ID, _IS_COMMAND, _EDIT_FILE, _IS_FOREIGN, _SUBAGENT_TOOL = range(1, 9)
_PLAIN_RESULT = (
    rb'"role":"user","content":\[\{(?:"tool_use_id":"([^"]*)",)?"type":"tool_result",'
    rb'(?!"content":"(?:The user|User |Permission ))()'
)
_COMMAND = rb'(?:%s)"()' % "|".join(SHELL_TOOLS).encode()
_EDIT = rb'(?:%s)","input":\{"file_path":"([^"\\]*)"[,}]' % "|".join(EDIT_TOOLS).encode()
_FOREIGN = f"{FOREIGN_TOOLS}(?!{ASKS_THE_USER})()".encode()
_SUBAGENT = rb'(%s)"' % "|".join(SUBAGENT_TOOLS).encode()
_OTHER_TOOL = rb"(?!%s)" % "|".join((*EDIT_TOOLS, *TRACKED_TOOLS, *SUBAGENT_TOOLS, FOREIGN_TOOLS)).encode()
_CALL = rb'([^"]*)","name":"(?:%s)' % b"|".join((_COMMAND, _EDIT, _FOREIGN, _SUBAGENT, _OTHER_TOOL))
_FIRST_BLOCK = rb'text","text":"(?=[^\s"\\]|(?: |\\n)*(?:[^\s"\\]|\\"))()|thinking"|tool_use","id":"%s' % _CALL
_PLAIN_REPLY = rb'[^{]*%s[^{]*\{"type":"(?:%s)' % (_REPLY, _FIRST_BLOCK)
_TRAFFIC = rb"[^{]*\{(?:%s|%s)" % (_PLAIN_RESULT, _PLAIN_REPLY)
"""Matches from after a row's `isSidechain` to the start of its first block, if that holds none of the user's words."""
_ANOTHER_BLOCK_OR_ROW = re.compile(rb'\{"(?:type":"t(?:ool_use|ext)"|parentUuid":)')
_OBJECT_AFTER_RESULT = re.compile(
    rb'\{"(?<!\[\{")(?<!"source":\{")((?<=,"toolUseResult":\{")(?!questions"|answers"|parentUuid"))?'
)
"""The first object that is not part of a result's content. Group 1 is set if it is an ordinary `toolUseResult`."""


class Prefilter:
    """These loops run on every line of a huge log, often while the agent waits. On bytes, `find` beats `in`."""

    def __init__(self, log: Log, wants_all: Callable[[], object], tools: Tools, commands: Commands) -> None:
        self.log = log
        self.wants_all = wants_all  # asked again after each line that is yielded
        self._tools, self._commands = tools, commands
        self.is_subagents_log = False
        # The numbers and bytes of the last skipped lines.
        self._last_row = self._last_reply = self._last_text = _NOTHING
        self.remarks: deque[tuple[int, bytes]] = deque(maxlen=NEWEST_KEPT[REMARK])
        """The skipped texts that another followed before the user spoke."""

    def lines(self, want: str) -> Iterator[bytes]:
        if want in (COMPACTIONS, USAGE):
            return self._sizes(with_usage=want == USAGE)
        return self._words() if want == WORDS else self.log.lines()

    def take_last_row(self) -> tuple[int, str] | None:
        """The line and id of the last row that was skipped, once."""
        (number, line), self._last_row = self._last_row, _NOTHING
        if not number:
            return None
        start = line.rfind(_UUID) + len(_UUID)
        return number, line[start : start + _UUID_BYTES].decode("ascii", "replace")

    def take_last_reply(self) -> tuple[int, bytes]:
        last, self._last_reply = self._last_reply, _NOTHING
        return last

    def take_last_text(self) -> tuple[int, bytes]:
        last, self._last_text = self._last_text, _NOTHING
        return last

    def newer_text(self, text: tuple[int, bytes] = _NOTHING) -> None:
        """The agent spoke again, so its last text was a remark. Give the new one if it is skipped too."""
        if self._last_text[0]:
            self.remarks.append(self._last_text)
        self._last_text = text

    def _sizes(self, with_usage: bool) -> Iterator[bytes]:
        """Every format of a report must find the same compactions, so one loop serves with and without usage."""
        match_head = re.compile(_REPLY_OR_RESULT).match  # compiled here, as the hook has no use for it
        wants_all, last_response = self.wants_all(), None
        for line in self.log.lines():
            head = None if wants_all else match_head(line)
            if not head:
                matters = wants_all or with_usage or _may_concern_a_compaction(line)
            elif with_usage and head.lastindex and head[1] != last_response:  # its other rows repeat the usage
                matters, last_response = True, head[1]
            elif line[-2] != _CLOSING_BRACE and not line.endswith(_WHOLE_ENDINGS):
                matters = True
            elif len(line) < _SHORT_LINE:  # after a crash, the next record follows on the same line
                matters = line.find(_BOUNDARY) >= 0
            else:  # a boundary holds no escaped line break, so most of a long line need not be searched
                matters = line.find(_BOUNDARY, line.rfind(b"\\n") + 1) >= 0
            if matters:
                yield line
                wants_all = self.wants_all()

    def _words(self) -> Iterator[bytes]:
        """Skips plain tool traffic, noting only the files that it edits and its newest rows."""
        log, lines = self.log, self.log.lines()
        for line in lines:  # the first rows say whose log it is, and a checkpoint's lines were all chosen
            yield line
            if not self.wants_all() and log.line >= log.replayed_until:
                break
        own_thread = b'"isSidechain":true' if self.is_subagents_log else b'"isSidechain":false'
        match_traffic, wants_all = re.compile(own_thread + _TRAFFIC).match, False
        awaited, add_command = self._tools.awaited, self._commands.newest.append
        for line in lines:
            # A last line that is still being written must not hide the whole one before it.
            head = None if wants_all or line[-1] != _LINE_BREAK else match_traffic(line, _AFTER_PARENT)
            if not head:
                if line.find(b'"type":"progress"', 0, HEAD_BYTES) > 0 and _is_one_row(line):
                    continue
            elif (kind := head.lastindex) == _IS_RESULT:
                call = head[_RESULT_ID]
                is_awaited = awaited and (not call or call.decode("utf-8", "replace") in awaited)
                if not is_awaited and _is_plain_result(line, head.end()):
                    self._last_row = log.line, line
                    continue
            elif not _ANOTHER_BLOCK_OR_ROW.search(line, head.end()):
                self._last_row = self._last_reply = log.line, line
                if kind == _IS_TEXT:
                    self.newer_text(self._last_row)
                elif kind == _IS_COMMAND:
                    add_command((log.line, head[_CALL_ID], line))
                elif kind and kind != _CALL_ID:
                    self._note_call(head, line)
                continue
            yield line
            wants_all = bool(self.wants_all())

    def _note_call(self, head: re.Match[bytes], line: bytes) -> None:
        call, number = head[_CALL_ID].decode("utf-8", "replace"), self.log.line
        if head.lastindex == _EDIT_FILE:
            self._tools.edits[call] = [number, head[_EDIT_FILE].decode("utf-8", "replace")]
        elif head.lastindex == _IS_FOREIGN:
            self._tools.foreign_calls[call] = number
            self._commands.newest.append((number, head[_CALL_ID], line))
        else:
            self._tools.awaited[call] = head[_SUBAGENT_TOOL].decode()


def _may_concern_a_compaction(line: bytes) -> bool:
    """Titles and damaged lines count too, since a report shows them."""
    if line.startswith(_NOTABLE_OPENINGS) or not line.endswith(_WHOLE_ENDINGS):
        return True
    if len(line) < _SHORT_LINE:
        return line.find(b"ompact") >= 0
    is_summary = line.find(_SUMMARY, -HEAD_BYTES) >= 0 or line.find(_SUMMARY, 0, HEAD_BYTES) >= 0
    return is_summary or line.find(_BOUNDARY) >= 0


def _is_one_row(line: bytes) -> bool:
    return line.startswith(_ROW_OPENING) and line.find(_ROW_OPENING, 1) < 0


def _is_plain_result(line: bytes, content: int) -> bool:
    """Whether a tool's result has no text from the user beside it, and no other record after it on the line.

    Both would begin with a brace. A search for one byte is ten times as fast as any other, so braces are found first.
    """
    after = _OBJECT_AFTER_RESULT.search(line, line.find(_BRACE, content))
    if not after or not after.lastindex:
        return False
    copy = after.end()
    if line.find(b'"is_error":true', copy - _ERROR_FLAG_DISTANCE, copy) > 0:
        return False
    first = line.find(_BRACE, copy)
    return first < 0 or line.find(_ROW_OPENING, first, line.rfind(_BRACE) + len(_ROW_OPENING)) < 0
