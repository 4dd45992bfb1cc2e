"""The shell commands and MCP calls that the agent made, and their failures. Only the newest are ever parsed."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from compactkit.agents.claude.transcript.tools import FOREIGN_TOOLS, REJECTED
from compactkit.core import runs
from compactkit.core.conversation import NEWEST_KEPT
from compactkit.core.events import ERROR, RUN, Message
from compactkit.core.jsonl import Log, Row, mapping, mappings, nested, string, text_of

SHELL_TOOLS = ("Bash", "PowerShell")


class Commands:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.newest: deque[tuple[int, bytes, bytes | Row]] = deque(maxlen=NEWEST_KEPT[RUN])
        """The line number and id of each call, with its block or its unparsed line."""
        self._failed: deque[tuple[tuple[int, bytes, bytes | Row], Message]] = deque(maxlen=NEWEST_KEPT[ERROR])

    def take(self, blocks: list[Row]) -> None:
        for block in blocks:
            name = string(block.get("name"))
            if block.get("type") == "tool_use" and (name in SHELL_TOOLS or name.startswith(FOREIGN_TOOLS)):
                self.newest.append((self._log.line, _id_bytes(block.get("id")), block))
            elif block.get("is_error"):
                self._take_failure(block)

    def messages(self) -> Iterator[Message]:
        """Once the whole log has been read. A failure comes straight after its command."""
        failed = set()
        for (number, call, source), output in self._failed:
            failed.add((number, call))
            # The words of a rejection are the user's, and stand in a message of their own.
            text = "rejected" if output.text.startswith(REJECTED) else output.text
            run = self._run(number, call, source)
            error = runs.failure(text, run.call_id)
            error.line = output.line
            yield run
            yield error
        for number, call, source in self.newest:
            if (number, call) not in failed:
                yield self._run(number, call, source)

    def _take_failure(self, result: Row) -> None:
        wanted = _id_bytes(result.get("tool_use_id"))
        for command in reversed(self.newest):
            if command[1] == wanted:
                output = Message(ERROR, text_of(result.get("content")))
                self._failed.append((command, self._log.stamp(output, None)))
                return

    def _run(self, number: int, call: bytes, source: bytes | Row) -> Message:
        block = self._block_in(source) if isinstance(source, bytes) else source
        name, arguments = string(block.get("name")), mapping(block.get("input"))
        if name.startswith(FOREIGN_TOOLS):
            run = runs.mcp_run(name, arguments, call.decode("utf-8", "replace"))
        else:
            run = runs.shell_run(string(arguments.get("command")), call.decode("utf-8", "replace"))
        run.line = number
        return run

    def _block_in(self, line: bytes) -> Row:
        blocks = (block for row in self._log.records(line) for block in mappings(nested(row, ("message", "content"))))
        return next(blocks, {})


def _id_bytes(call: object) -> bytes:
    return string(call).encode(errors="replace")
