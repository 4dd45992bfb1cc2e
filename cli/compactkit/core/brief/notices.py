"""The lines that the user sees in the agent's terminal. The model gets none of them."""

from __future__ import annotations

import re

from compactkit.core.brief import pins
from compactkit.core.brief.page import Fit
from compactkit.core.text import counted, one_line, printable

_PREFIX = "compactkit: "
_QUOTE_WIDTH = 60
_LISTED_WIDTH = 200
_MOST_QUOTES = 3
_LEFT_OUT_WIDTH = 500
_ADVICE_FOR_THE_MODEL = r" \(read (?:it|them)\)"
_OUTCOMES = {
    pins.LISTED: "found",
    pins.PINNED: "pinned",
    pins.UNPINNED: "unpinned",
    pins.UNMATCHED: "no pin matches",
    pins.FORGOTTEN: "forgot, with the replies,",
    pins.NOT_FOUND: "no message holds",
    pins.PASTED: "ignored as pasted data:",
    pins.OVER_LIMIT: f"only {pins.MAX_REMOVALS} unpin and forget lines count in a session, so ignored",
}


def how_compacted(is_instant: bool, why_not_instant: str) -> str:
    if is_instant:
        return "compacted instantly, with no summary; "
    return f"used the normal summary, because {why_not_instant}; " if why_not_instant else ""


def after_compaction(
    page: Fit, *, for_subagent: bool, has_failed: bool, program: str | None, has_second_part: bool, how: str
) -> str:
    """`program` runs compactkit, and is None where only the plugin is installed."""
    restored = [counted(page.counts[noun], noun) for noun in ("rule", "pin", "message") if page.counts[noun]]
    line = f"{how}restored {_listed(restored) or 'the state of the work'}"
    if for_subagent:
        line += " for a subagent"
    if page.left_out:
        left_out = re.sub(_ADVICE_FOR_THE_MODEL, "", _listed(page.left_out))
        line += f"; left out {one_line(left_out, _LEFT_OUT_WIDTH)}"
    if has_second_part:
        line += "; the rest comes with your next prompt"
    if has_failed:
        line += "; something failed"
    if has_failed or page.lacks:
        line += f". {_run(program, 'doctor')}."
    elif page.left_out and not has_second_part:
        line += f". {_run(program, 'brief')} to see what is sent."
    return _PREFIX + printable(line)


def after_prompt(state: pins.Pins, *, has_failed: bool, program: str | None) -> str:
    """What the last message did to the pins. Empty if it did nothing."""
    if not state.changes:
        return ""
    if pins.LISTED in state.changes and not has_failed:
        listed = [f'"{one_line(text, _LISTED_WIDTH)}"' for text in state.by_text]
        return _PREFIX + printable(f"{counted(len(listed), 'pin')}: {_listed(listed)}" if listed else "no pins")
    line = "; ".join(f"{_OUTCOMES[outcome]} {_quoted(texts)}" for outcome, texts in state.changes.items() if texts)
    if has_failed:
        line += f"; the earlier pins could not be read. {_run(program, 'doctor')}."
    else:
        line += f" ({counted(len(state.by_text), 'pin')})"
    return _PREFIX + printable(line.removeprefix("; "))


def after_clear(count: int, session: str, program: str | None) -> str:
    line = f"{counted(count, 'pin')} stayed behind in the cleared session."
    return _PREFIX + printable(f"{line} {_run(program, f'handoff {session}')} for a note to carry on from.")


def _quoted(texts: list[str]) -> str:
    quotes = [f'"{one_line(text, _QUOTE_WIDTH)}"' for text in texts[:_MOST_QUOTES]]
    if len(texts) > _MOST_QUOTES:
        quotes.append(f"{len(texts) - _MOST_QUOTES:,} more")
    return _listed(quotes)


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _run(program: str | None, command: str) -> str:
    return f"Run `{program} {command}`" if program else f"Install compactkit and run `compactkit {command}`"
