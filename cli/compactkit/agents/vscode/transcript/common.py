"""What the two logs share: whose words a request holds, which files a tool edits, and the chat's folder."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.jsonl import Row, call_text, mapping, mappings, string, unfinished

ID_SUFFIX = "__vscode-"
"""What the editor adds, with a number, to the id that the model gave a call."""
_NOTIFICATION = re.compile(r"\[Terminal \S+ notification: ")
_EDIT_TOOLS = ("create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_DRIVE = re.compile(r"/[A-Za-z]:")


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
