"""What we put into files. Each entry can apply itself to a file's text, and revert that.

`apply` fills in an undo state, which `revert` needs for an exact undo. The receipt stores it with the entry.
"""

from compactkit.edits.entries.base import LAUNCHER, LOCAL_LAUNCHER, STATUS_LINE, SUBAGENT, Entry, UndoState, apply_once
from compactkit.edits.entries.in_json import JsonItem, JsonValue, calls_launcher, launcher_kind
from compactkit.edits.entries.in_text import Block, FrontmatterNumber, TomlNumber, WholeFile, same_content
from compactkit.edits.entries.in_toml import TomlItem

__all__ = [
    "LAUNCHER",
    "LOCAL_LAUNCHER",
    "STATUS_LINE",
    "SUBAGENT",
    "Block",
    "Entry",
    "FrontmatterNumber",
    "JsonItem",
    "JsonValue",
    "TomlItem",
    "TomlNumber",
    "UndoState",
    "WholeFile",
    "apply_once",
    "calls_launcher",
    "launcher_kind",
    "same_content",
]
