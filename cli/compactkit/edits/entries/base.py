"""What every kind of entry has in common."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compactkit.edits.lines import is_blank

UndoState = dict[str, Any]
"""Stored in the receipt, so its keys are fixed. Each kind of entry uses some of them:

- `previous`: the source of the value that we replaced.
- `wrote`: the source of the value that we last wrote. The receipt derives it from the entry.
- `found`: how many of the JSON keys were there before we added ours.
- `bare`: the JSON container was `{}` or `[]`, with no space inside.
- `gap`: how many line breaks we added before a block.
- `digest`: the hash of a whole file as we wrote it.
"""
LAUNCHER = ".compactkit/hook.sh"
LOCAL_LAUNCHER = ".compactkit-local/hook.sh"

# The planner recognises these kinds of entry by their `why`.
SUBAGENT = "subagent"
STATUS_LINE = "status line"
RULES_BLOCK = "rules"
SUBFOLDERS = "your hooks for subfolders, not committed"


@dataclass(frozen=True)
class Entry:
    path: Path
    why: str = field(default="", kw_only=True)
    personal: bool = field(default=False, kw_only=True)
    """For this user alone, even where the rest of the setup is committed."""

    @property
    def identity(self) -> object:
        """Which setting of the file this is. An entry replaces one of the same type and identity."""
        return None

    @property
    def initial_text(self) -> str:
        """The text to start from if the file is missing or blank."""
        return ""

    @property
    def source(self) -> str | None:
        """The value as a file spells it, for an entry that may replace a value of the user's."""
        return None

    def apply(self, text: str, undo_state: UndoState) -> str:
        raise NotImplementedError

    def revert(self, text: str, undo_state: UndoState) -> str:
        raise NotImplementedError


def apply_once(entry: Entry, text: str | None) -> str | None:
    """Applies an entry with no undo state, for an edit that belongs to the user from then on."""
    if text and not is_blank(text):
        return entry.apply(text, {})
    is_removal = getattr(entry, "value", True) is None
    if is_removal:
        return text
    return entry.apply((text or "") + entry.initial_text, {})
