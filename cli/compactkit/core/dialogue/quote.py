"""Quotes the part of the agent's message that a reply answers. The quote is cut, and never reworded.

It stands on one line, where nothing in it can pass for a heading, a pin or a message of the user's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from compactkit.core.dialogue import wording
from compactkit.core.events import INTERJECTION, Message
from compactkit.core.jsonl import Row, mappings, string
from compactkit.core.text import flattened
from compactkit.core.words import code_blocks, words_of

MAX_QUOTE = 400
_CUT = "…"
_JOINT = f" {_CUT} "
_MAX_QUESTION = 200
_MAX_QUESTION_BESIDE_OPTIONS = 110
_MAX_AFTER_QUESTION = 200
_LEAST_PIECE = 30
_READ_OF_REPLY = 200
"""A reply says what it answers at its start."""
_READ_OF_MESSAGE = 20_000
_QUESTION_DISTANCE = 800
"""A question that stands further from the end of the agent's message is not what the user answers."""
_SHORT_REPLY = 80
_MOST_WORDS_OF_CORRECTION = 3
_LEAST_STATEMENT = 40
"""A shorter message with no question, such as "Done.", proposes nothing."""
_MAX_TITLE = 100

Span = tuple[int, int]


def attach_quote(reply: Message, message: str, was_answered: bool = False) -> bool:
    """Labels the user's reply with what it answers in the agent's message. False if it stands by itself."""
    text = reply.text[:_READ_OF_REPLY].strip()
    message = message[-_READ_OF_MESSAGE:].rstrip()
    question = _closing_question(message)
    proposes_nothing = len(message) < _LEAST_STATEMENT or message.endswith(":")
    if not question and (reply.role == INTERJECTION or proposes_nothing):
        return False
    words = words_of(text)
    is_short = len(reply.text) <= _SHORT_REPLY and not text.endswith("?")
    options = _options(text, words, message)
    if question:
        # Once a question has its answer, a whole sentence is more likely a new request than a correction.
        may_be_the_answer = is_short and not (was_answered and len(words) > _MOST_WORDS_OF_CORRECTION)
        refers = may_be_the_answer or wording.opens_with_yes_or_no(words) or wording.points_back(words)
    else:
        agrees = wording.opens_with_yes_or_no(words) or (is_short and wording.points_back(words))
        refers = (agrees or wording.holds_refusal(text)) and not wording.says_go_on(text)
    if not (options or refers):
        return False
    reply.about = _label("asked" if question else "said", _quote(message, question, options))
    reply.answers = True
    return True


def _options(text: str, words: list[str], message: str) -> list[Span]:
    if not wording.may_pick(words):
        return []
    from compactkit.core.dialogue import choices  # compiling its patterns takes time that many hooks can save

    return [(option.start, option.end) for option in choices.picked(text, message)]


def options_of(question: Row) -> dict[str, str]:
    """Each option's description by its label, in the form that Claude Code, Codex and Gemini CLI log."""
    listed = mappings(question.get("options"))
    return {string(option.get("label")): string(option.get("description")) for option in listed}


def dialog_answer(question: str, options: Mapping[str, str], chosen: Sequence[str], note: str = "") -> Message:
    """An answer in a question dialog. `options` holds each option's description, by its label."""
    answer = ", ".join(filter(None, chosen))
    # A dialog that allows several choices may log them as one string.
    labels = [label for label in options if label in chosen or f", {label}, " in f", {answer}, "]
    descriptions = [f"{label}: {options[label]}" for label in labels if options[label]]
    asked = _start_of(question, _MAX_QUESTION if descriptions else MAX_QUOTE)
    quote = _JOINT.join([asked, *_share(descriptions, MAX_QUOTE - len(asked))])
    text = answer if note.strip() in answer else f"{answer}\n{note}"
    message = Message(INTERJECTION, text.strip(), _label("asked", quote))
    message.answers = True
    return message


def quote_of(message: Message) -> str:
    """The agent's words that a message answers, without the label around them."""
    if not (message.answers and message.about):
        return ""
    return message.about.partition("“")[2].removesuffix("”")


def plan_title(plan: str) -> str:
    first_line = next((line for line in plan[:_READ_OF_MESSAGE].splitlines() if line.strip()), "")
    return _closed(_start_of(first_line.lstrip("# "), _MAX_TITLE))


def _closing_question(message: str) -> Span | None:
    """The last sentence that ends in a question mark, with any questions just before it on its line."""
    tail_start = max(0, len(message) - _QUESTION_DISTANCE)
    if "?" not in message[tail_start:] and "？" not in message[tail_start:]:
        return None
    marks = list(re.compile(r"(?<=[^\s?])\?(?=[*_)]{0,3}(?:\s|$))|(?<=\w) \?(?=\n|$)|？").finditer(message, tail_start))
    if not marks or any(start <= marks[-1].start() < end for start, end in code_blocks(message)):
        return None
    end = marks[-1].end()
    start = message.rfind("\n", 0, end) + 1
    for stop in re.compile(r"(?<=[^\d\s])(?<!\.\w)[.!]\*{0,2} +|[。！]").finditer(message, start, end):
        start = stop.end()
    return start, end


def _quote(message: str, question: Span | None, options: list[Span]) -> str:
    if not options:
        return _around(message, question)
    start, end = question or (len(message), len(message))
    asked = _start_of(message[start:end], _MAX_QUESTION_BESIDE_OPTIONS)
    # The last option runs on to the end of the message, which the question is part of.
    texts = [message[first : min(last, start) if first < start else last] for first, last in options]
    return _JOINT.join(filter(None, [*_share(texts, MAX_QUOTE - len(asked)), asked]))


def _around(message: str, question: Span | None) -> str:
    """The question, what follows it, and as much as fits of what leads up to it."""
    start, end = question or (len(message), len(message))
    asked = _start_of(message[start:end], MAX_QUOTE)
    following = _start_of(message[end:], min(_MAX_AFTER_QUESTION, MAX_QUOTE - len(asked)))
    lead_up = _end_of(message[:start], MAX_QUOTE - len(asked) - len(following))
    return " ".join(filter(None, (lead_up, asked, following)))


def _share(texts: list[str], room: int) -> list[str]:
    """The start of each text."""
    share = max(_LEAST_PIECE, room // max(1, len(texts)) - len(_JOINT))
    return [_start_of(text[: 4 * MAX_QUOTE], share) for text in texts]


def _start_of(text: str, room: int) -> str:
    text = flattened(text)
    if len(text) <= room:
        return text
    if room < _LEAST_PIECE:
        return ""
    whole_words = text[: room + 1].rpartition(" ")[0]
    return (whole_words if len(whole_words) > room // 2 else text[:room]) + _CUT


def _end_of(text: str, room: int) -> str:
    text = flattened(text[-4 * MAX_QUOTE :])
    if len(text) <= room:
        return text
    if room < _LEAST_PIECE:
        return ""
    whole_words = text[-room:].partition(" ")[2]
    return _CUT + (whole_words if len(whole_words) > room // 2 else text[-room:])


def _closed(quote: str) -> str:
    """Keeps the agent's words from ending their own label."""
    return quote.replace("”)", '")')


def _label(verb: str, quote: str) -> str:
    return f"you {verb}: “{_closed(quote)}”"
