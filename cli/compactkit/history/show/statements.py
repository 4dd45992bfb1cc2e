"""Splits a message of the user's into statements, and ranks it by how likely it is to be an instruction."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compactkit.core.brief import judge, users_side
from compactkit.core.brief.excerpt import PROSE, passages_of
from compactkit.core.brief.judge import sentences
from compactkit.core.brief.page import GAP
from compactkit.core.dialogue import wording
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.events import Message
from compactkit.history import instructions
from compactkit.history.show.overlap import MAX_CHARACTERS
from compactkit.history.terms import meaning

PIN, INSTRUCTION, ANSWER, REMARK, QUESTION = "pin", "instruction", "answer", "remark", "question"
KINDS = (PIN, INSTRUCTION, REMARK, ANSWER, QUESTION)
"""From the likeliest to hold a lasting instruction to the least."""
SHORT = 400
"""Characters. A message up to this long was typed, so all of it counts. Of a longer one only the prose does."""
_MAX_STATEMENTS = 200
_MAX_STATEMENT_LENGTH = 600
_FEW_WORDS = 3
"""A reply with fewer words of meaning says little without what it answers."""
_SLIGHT = 20
"""Bytes, which measure all scripts alike. A shorter remark, such as "commit this", is about the moment."""
_LIST_MARK = re.compile(r"^\W*\w{1,2}[.)]\s")
_FOLDERS = re.compile(r"(?<![\w.-])(?:[\w.-]+/){2,}(?=\w)")
"""The start of a long path, whose words would outweigh the sentence around it."""
_CHAT = meaning("add make create implement let's lets i'm i'd i'll think guess maybe really actually yes yeah hmm like")
"""A summary that reports a request or a remark leaves these out."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One sentence."""

    text: str
    words: tuple[str, ...]
    strength: int = judge.NO_INSTRUCTION


class TrackedMessage:
    def __init__(self, message: Message, is_pin: bool = False) -> None:
        self.message = message
        self.is_pin = is_pin
        self.statements = _statements(message, is_pin)
        self.answered: list[Statement] = []
        """For a reply that means little alone, the sentences of what it answers."""
        if message.answers and len({word for statement in self.statements for word in statement.words}) < _FEW_WORDS:
            self.answered = _decided_in(quote_of(message))
        self.rank = self.rank_of(self.statements)

    def kind_of(self, statements: Sequence[Statement]) -> str:
        """Judged by these of its statements, since a summary may hold the others."""
        if self.is_pin:
            return PIN
        if any(statement.strength for statement in statements):
            return INSTRUCTION
        if self.message.answers:
            return ANSWER
        return QUESTION if all(judge.is_question(statement.text) for statement in statements) else REMARK

    def rank_of(self, statements: Sequence[Statement]) -> tuple[int, ...]:
        """Lowest first. As in the brief, a shorter message goes before a longer one of its kind."""
        kind = self.kind_of(statements)
        strength = max((statement.strength for statement in statements), default=judge.NO_INSTRUCTION)
        is_slight = (
            kind == REMARK and sum(len(statement.text.encode(errors="replace")) for statement in statements) < _SLIGHT
        )
        place = len(KINDS) if is_slight else KINDS.index(kind)
        return place, -strength, len(self.message.text)


def has_substance(message: Message) -> bool:
    """A yes, a no or a "go on" has none, unless we know what it answers."""
    return message.answers or (not wording.is_bare(message.text) and any(map(str.isalnum, message.text)))


def pieces_of(quote: str) -> list[str]:
    return sentences(quote.replace("…", "\n"))


def has_options(quote: str) -> bool:
    """Whether it was put together from a question and the options that the user picked."""
    return " … " in quote


def _statement(text: str, strength: int = judge.NO_INSTRUCTION) -> Statement:
    text = text.strip()[:_MAX_STATEMENT_LENGTH]
    words = meaning(_FOLDERS.sub("", _LIST_MARK.sub("", text)))
    if not strength and len(words - _CHAT) > 1:
        words -= _CHAT
    return Statement(text, tuple(words), strength)


def _decided_in(quote: str) -> list[Statement]:
    statements = [statement for statement in map(_statement, pieces_of(quote)) if len(statement.words) > 1]
    options = [statement for statement in statements if not judge.is_question(statement.text)]
    return options if options and has_options(quote) else statements


def _statements(message: Message, is_pin: bool) -> list[Statement]:
    text = message.text
    if is_pin:
        return [_statement(text, judge.FIRM)]
    statements = list(dict.fromkeys(_sentences_of(message)))
    of_substance = [statement for statement in statements if statement.words and not wording.is_bare(statement.text)]
    strongest = set(sorted(of_substance, key=lambda statement: -statement.strength)[:_MAX_STATEMENTS])
    return [statement for statement in of_substance if statement in strongest] or [_statement(text)]


def _sentences_of(message: Message) -> Iterator[Statement]:
    trimmed = users_side.trimmed_texts([message], request=(), elsewhere=())[message]
    for passage in passages_of(trimmed, MAX_CHARACTERS):
        if passage.kind != PROSE and len(message.text) > SHORT:
            continue
        is_users = passage.kind == PROSE and not passage.text.lstrip().startswith(">")
        heading = passage.heading.text[-_MAX_STATEMENT_LENGTH:] if passage.heading else ""
        for sentence in sentences(re.sub(r"\s+", " ", passage.text).replace(GAP, "\n")):
            strength = (
                max(instructions.lasting_strength(sentence), instructions.lasting_strength(heading))
                if is_users
                else judge.NO_INSTRUCTION
            )
            yield _statement(sentence, strength)
