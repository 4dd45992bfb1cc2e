"""`pin:` and `unpin:` lines. They are read from the log, so they need no state."""

from __future__ import annotations

import re
from collections.abc import Iterable

from compactkit.core.events import COMMAND, PLAN, TASK, Message

MAX_UNPINS = 200
"""Each is compared with every pin. Any beyond these stay in the history as ordinary lines."""
_MOST_WORDS = 30
# An indented line is pasted text, such as YAML with a `pin:` key. hooks/hook-pins.* must let each such line through.
_PIN_LINE = r"(?i) ?(?:[-*•] |\d\d?[.)] )?(?P<label>(?P<un>un)?pin) ?[:：]\s*(?P<value>\S.*)"

_FIELD = r"\s*(?:[-*•] )?(\w[\w-]*(?: [\w-]+){0,2}) ?[:：]\s*\S"
"""A line of a record, such as `Pin-Priority: 900`."""
_WORD_LETTER = "[0-9a-z\u00df-\u06ff]"
"""Of the scripts that put spaces between words, in folded case."""

PINNED, UNPINNED, UNMATCHED, OVER_LIMIT, PASTED = "pinned", "unpinned", "unmatched", "over limit", "pasted"


class Pins:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.by_text: dict[str, Message] = {}
        self.changes: dict[str, list[str]] = {}
        """What the last message did: for each outcome, the texts that it concerned."""
        self._unpins = 0
        for message in messages:
            self.take(message)

    def take(self, message: Message) -> str:
        """Acts on the message's pin and unpin lines, and returns its other lines. A command loses its name."""
        self.changes = {}
        if message.role in (TASK, PLAN):
            return message.text
        if message.role != COMMAND:
            return self._take_lines(message, message.text)
        if not message.text.startswith("/"):
            return message.text
        return self._take_lines(message, message.text.partition(" ")[2])

    def _take_lines(self, message: Message, text: str) -> str:
        if not message.may_pin or "pin" not in text.lower():
            return text
        rest = []
        in_code_fence = False
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if _is_fence(line):
                in_code_fence = not in_code_fence
            match = None if in_code_fence else re.match(_PIN_LINE, line)
            if not match:
                rest.append(line)
            elif _is_data(match, beside=[*lines[index - 1 : index], *lines[index + 1 : index + 2]]):
                self._note(PASTED, line.strip())
                rest.append(line)
            elif not match["un"]:
                self._pin(message.with_text(match["value"].strip()))
            elif not self._unpin(match["value"]):
                rest.append(line)
        return "\n".join(rest)

    def _pin(self, pin: Message) -> None:
        self.by_text.pop(pin.text, None)  # said again, it becomes the newest
        self.by_text[pin.text] = pin
        self._note(PINNED, pin.text)

    def _unpin(self, text: str) -> bool:
        """Takes back each pin that holds all of these words. False if there is none."""
        self._unpins += 1
        words = [word.strip(".,;!\"'“”") for word in text.casefold().split()[:_MOST_WORDS]]
        if self._unpins > MAX_UNPINS or not any(words):
            self._note(OVER_LIMIT if self._unpins > MAX_UNPINS else UNMATCHED, text)
            return False
        matching = [pin for pin in self.by_text if all(_holds_word(word, pin.casefold()) for word in words)]
        for pin in matching:
            del self.by_text[pin]
            self._note(UNPINNED, pin)
        if not matching:
            self._note(UNMATCHED, text)
        return bool(matching)

    def _note(self, outcome: str, text: str) -> None:
        self.changes.setdefault(outcome, []).append(text)


def _is_fence(line: str) -> bool:
    """A line such as ```code``` opens and closes at once."""
    return line.startswith(("```", "~~~")) and line[:3] not in line.lstrip("`~")


def as_pasted(text: str) -> str:
    """For text that the log marks as pasted: quotes the lines that would pin or unpin."""
    if "pin" not in text.lower():
        return text
    return "\n".join(f"> {line}" if re.match(_PIN_LINE, line) else line for line in text.split("\n"))


def _is_data(pin: re.Match[str], beside: list[str]) -> bool:
    """Whether the line is a card's PIN, or a field of a pasted record such as apt's preferences."""
    label, pieces = pin["label"], pin["value"].split()[:_MOST_WORDS]
    words = [piece for piece in pieces if re.fullmatch(r"[^\d=]+", piece) and any(map(str.isalpha, piece))]
    if not words and not pin["un"] and not (label.islower() and any(map(str.isalpha, pin["value"]))):
        return True
    fields = [re.match(_FIELD, line) for line in beside if not re.match(_PIN_LINE, line)]
    # A record spells its labels alike, so `pin:` beside `Note:` was typed.
    alike = [field for field in fields if field and field[1].islower() == label.islower()]
    is_prose = 2 * len(words) > len(pieces)
    return len(alike) > 1 or (bool(alike) and not is_prose)


def _holds_word(word: str, text: str) -> bool:
    return word in text and bool(re.search(f"(?<!{_WORD_LETTER}){re.escape(word)}(?!{_WORD_LETTER})", text))
