"""What VS Code's two logs share: a request's words, a tool's files and commands, and changes to a saved chat."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from compactkit.core import events as ev
from compactkit.core.events import ATTACHED, Message
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, nested, string, unfinished
from compactkit.core.runs import failure, mcp_run, shell_run

ID_SUFFIX = "__vscode-"
"""What the editor adds, with a number, to the id that the model gave a call."""
_NOTIFICATION = re.compile(r"\[Terminal \S+ notification: ")
_EDIT_TOOLS = ("create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_DRIVE = re.compile(r"/[A-Za-z]:")

FIRST_STATE, _SET, _APPEND, _DELETE = 0, 1, 2, 3

TERMINAL_TOOL = "run_in_terminal"
_HAS_FAILURE = rb'"exitCode": ?[-1-9]'
_TERMINAL_CONTROL = r"\x1b\[[0-?]*[ -/]*[@-~]"


def request_event(text: str) -> ev.Event:
    """The editor sends a background command's output as a request of its own, which only its text gives away."""
    if _NOTIFICATION.match(text):
        return ev.Wakeup("a terminal notification")
    return ev.Message(ev.PROMPT, text)


def arguments_of(call: Row) -> Row:
    """The model's arguments are logged as JSON text, which it may have left unfinished."""
    arguments = call.get("arguments")
    try:
        return mapping(json.loads(arguments) if isinstance(arguments, str) else arguments)
    except (ValueError, RecursionError):
        return {}


def call_events(name: str, arguments: Row, want: str) -> Iterator[ev.Event]:
    if want == ev.EVERYTHING:
        yield ev.Message(ev.CALL, call_text(name, arguments))
    if name == "manage_todo_list" and "todoList" in arguments:
        yield ev.Todos(unfinished(arguments["todoList"], "title"))
    yield from map(ev.Edit, _edited_files(name, arguments))


def _edited_files(name: str, arguments: Row) -> list[str]:
    if name in _EDIT_TOOLS:
        return [string(arguments.get("filePath"))]
    if name == "multi_replace_string_in_file":
        return [string(edit.get("filePath")) for edit in mappings(arguments.get("replacements"))]
    if name == "apply_patch":
        return [path.strip() for path in _PATCHED_FILE.findall(string(arguments.get("input")))]
    return []


def workspace_folder(storage: str) -> str | None:
    """The folder that a workspace's storage belongs to. For several folders, the one with the workspace's file."""
    try:
        with open(os.path.join(storage, "workspace.json"), encoding="utf-8-sig") as file:
            workspace = mapping(json.load(file))
    except (OSError, ValueError):
        return None
    if "folder" in workspace:
        return path_of(string(workspace["folder"]))
    return os.path.dirname(path_of(string(workspace.get("workspace"))) or "") or None


def path_of(uri: str) -> str | None:
    """The path in a `file:` or `vscode-remote:` URI."""
    from urllib.parse import unquote

    _, _, host_and_path = uri.partition("://")
    _, slash, rest = host_and_path.partition("/")
    path = unquote(slash + rest)
    return (path[1:] if _DRIVE.match(path) else path) or None


def apply_change(chat: Row, change: Row) -> bool:
    """False if the change does not fit the chat, as after a damaged line."""
    try:
        *parents, key = change["k"]
        container: Any = chat
        for parent in parents:
            container = container[parent]
        if change["kind"] == _SET:
            container[key] = change.get("v")
        elif change["kind"] == _DELETE:
            container[key] = None
        elif change["kind"] == _APPEND:
            items = container.setdefault(key, [])
            del items[change.get("i", len(items)) :]  # `i` cuts the list first, as when a request is undone
            items.extend(change.get("v") or ())
    except (LookupError, TypeError, ValueError, AttributeError):
        return False
    return True


def metadata_of(request: Row) -> Row:
    """Empty while the turn is running, and if it was cancelled."""
    return mapping(nested(request, ("result", "metadata")))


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
