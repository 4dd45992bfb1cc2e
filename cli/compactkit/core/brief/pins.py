"""`pin:`, `unpin:` and `forget:` lines. They are read from the log, so they need no state."""

from __future__ import annotations

import re
from collections.abc import Iterable

from compactkit.core.events import AGENTS_SIDE, COMMAND, PLAN, TASK, Message
from compactkit.core.words import without_code

MAX_REMOVALS = 200
"""Each `unpin:` or `forget:` searches all that came before. Any beyond these stay in the history as ordinary lines."""
_MOST_WORDS = 30
# An indented line is pasted text, such as YAML with a `pin:` key. core/gate.py must let each such line through.
_PIN_LINE = r"(?im)^ ?(?:[-*•] |\d\d?[.)] )?(?P<label>pin|unpin|forget) ?[:：][^\S\n]*(?P<value>\S.*)"
_FIELD = r"\s*(?:[-*•] )?(\w[\w-]*(?: [\w-]+){0,2}) ?[:：]\s*\S"
"""A line of a record, such as `Pin-Priority: 900`."""
_WORD_LETTER = "[0-9a-z\u00df-\u06ff]"
"""Of the scripts that put spaces between words, in folded case."""
_LONGEST_LIST_REQUEST = 8

PINNED, UNPINNED, UNMATCHED, OVER_LIMIT, PASTED = "pinned", "unpinned", "unmatched", "over limit", "pasted"
FORGOTTEN, NOT_FOUND, LISTED = "forgotten", "not found", "listed"


class Pins:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.by_text: dict[str, Message] = {}
        self.forgotten: set[Message] = set()
        self.changes: dict[str, list[str]] = {}
        """What the last message did: for each outcome, the texts that it concerned."""
        self._earlier: list[Message] = []
        self._removals = 0
        for message in messages:
            self.take(message)

    def take(self, message: Message) -> str:
        """Acts on the message's pin lines, and returns its other lines. A command loses its name."""
        self.changes = {}
        is_slash_command = message.role == COMMAND and message.text.startswith("/")
        text = message.text.partition(" ")[2] if is_slash_command else message.text
        if message.may_pin and (is_slash_command or message.role not in (TASK, PLAN, COMMAND, *AGENTS_SIDE)):
            text = self._take_lines(message, text)
        if FORGOTTEN in self.changes and not text.strip():  # or the agent's "I will forget it" would bring it back
            self.forgotten.add(message)
        self._earlier.append(message)
        return text

    def _take_lines(self, message: Message, text: str) -> str:
        if len(text) <= _LONGEST_LIST_REQUEST and text.replace(" ", "").strip().lower() in ("pin:", "pin："):
            self.changes[LISTED] = list(self.by_text)
            return ""
        if ":" not in text and "：" not in text:
            return text
        rest = []
        taken_until = 0
        for match in re.finditer(_PIN_LINE, without_code(text)):
            if self._act_on(match, message):
                rest.append(text[taken_until : match.start()])
                taken_until = match.end() + len("\n")
        return "".join([*rest, text[taken_until:]])

    def _act_on(self, line: re.Match[str], message: Message) -> bool:
        """False if the line does nothing, and so stays in the history."""
        label, value = line["label"].lower(), line["value"].strip()
        if _is_data(line):
            self._note(PASTED, line[0].strip())
            return False
        if label == "pin":
            self.by_text.pop(value, None)  # said again, it becomes the newest
            self.by_text[value] = message.with_text(value)
            self._note(PINNED, value)
            return True
        self._removals += 1
        if self._removals > MAX_REMOVALS:
            self._note(OVER_LIMIT, value)
            return False
        words = [word.strip(".,;!\"'“”") for word in value.casefold().split(maxsplit=_MOST_WORDS)]
        has_removed = self._unpin(words)
        if label == "forget":
            has_removed |= self._forget(words)
        if not has_removed:
            self._note(UNMATCHED if label == "unpin" else NOT_FOUND, value)
        return has_removed

    def _unpin(self, words: list[str]) -> bool:
        matching = [pin for pin in self.by_text if _holds(pin, words)]
        for pin in matching:
            del self.by_text[pin]
            self._note(UNPINNED, pin)
        return bool(matching)

    def _forget(self, words: list[str]) -> bool:
        remembered = (message for message in self._earlier if message not in self.forgotten)
        matching = [message for message in remembered if _holds(f"{message.about or ''} {message.text}", words)]
        self.forgotten.update(matching)
        for message in sorted(matching, key=lambda message: message.role in AGENTS_SIDE):
            self._note(FORGOTTEN, message.text)
        return bool(matching)

    def _note(self, outcome: str, text: str) -> None:
        self.changes.setdefault(outcome, []).append(text)


def as_pasted(text: str) -> str:
    """For text that the log marks as pasted: quotes the lines that would pin, unpin or forget."""
    return re.sub(_PIN_LINE, r"> \g<0>", text)


def _is_data(line: re.Match[str]) -> bool:
    """Whether the line is a card's PIN, or a field of a pasted record such as apt's preferences."""
    label, pieces = line["label"], line["value"].split(maxsplit=_MOST_WORDS)
    words = [piece for piece in pieces if re.fullmatch(r"[^\d=]+", piece) and any(map(str.isalpha, piece))]
    is_typed_name = label.islower() and any(map(str.isalpha, line["value"]))
    if label.lower() == "pin" and not (words or is_typed_name):
        return True
    fields = [re.match(_FIELD, other) for other in _lines_beside(line) if not re.match(_PIN_LINE, other)]
    # A record spells its labels alike, so `pin:` beside `Note:` was typed.
    alike = [field for field in fields if field and field[1].islower() == label.islower()]
    is_prose = 2 * len(words) > len(pieces)
    return len(alike) > 1 or (bool(alike) and not is_prose)


def _lines_beside(line: re.Match[str]) -> tuple[str, str]:
    text, end_of_last = line.string, max(0, line.start() - 1)
    end_of_next = text.find("\n", line.end() + 1)
    before = text[text.rfind("\n", 0, end_of_last) + 1 : end_of_last]
    return before, text[line.end() + 1 : end_of_next if end_of_next >= 0 else None]


def _holds(text: str, words: list[str]) -> bool:
    """Whether each of the words stands in the text, whole."""
    text = text.casefold()
    if not any(words) or not all(word in text for word in words):
        return False
    return all(re.search(f"(?<!{_WORD_LETTER}){re.escape(word)}(?!{_WORD_LETTER})", text) for word in words if word)
