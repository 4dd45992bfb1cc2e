"""The commands that the agent ran. In 1.139.1 only the saved chat shows that one exited with an error."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.core.events import ATTACHED, Message
from compactkit.core.jsonl import Log, Row, nested, string
from compactkit.core.runs import failure, mcp_run, shell_run

TERMINAL_TOOL = "run_in_terminal"
_HAS_FAILURE = rb'"exitCode": ?[-1-9]'
_TERMINAL_CONTROL = r"\x1b\[[0-?]*[ -/]*[@-~]"


def run_events(call: str, name: str, arguments: Row) -> Iterator[Message]:
    if name == TERMINAL_TOOL:
        yield shell_run(string(arguments.get("command")), call)
    elif name.startswith("mcp_"):
        yield mcp_run(name, arguments, call)
    elif name == "read_file" and (path := string(arguments.get("filePath"))).endswith("SKILL.md"):
        yield Message(ATTACHED, path, "skill")


def saved_failures(saved_chat: Log) -> dict[str, Message]:
    """By the call's id. Only the lines that may hold one are parsed."""
    if not os.path.isfile(saved_chat.path):
        return {}
    rows = saved_chat.rows(bulk=lambda line: not re.search(_HAS_FAILURE, line))
    return {error.call_id: error for row in rows for error in failures_in(row)}


def failures_in(tree: object) -> Iterator[Message]:
    """Those in any part of a saved chat."""
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += node
        elif isinstance(node, dict):
            if status := nested(node, ("toolSpecificData", "terminalCommandState", "exitCode")):
                output = string(nested(node, ("toolSpecificData", "terminalCommandOutput", "text")))
                may_be_unread = nested(node, ("toolSpecificData", "isBackground"))
                plain = "" if may_be_unread else re.sub(_TERMINAL_CONTROL, "", output)
                yield failure(f"{plain}\nexit code {status}", string(node.get("toolCallId")))
            stack += (node[key] for key in ("v", "requests", "response") if key in node)
