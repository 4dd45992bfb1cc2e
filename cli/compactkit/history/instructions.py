"""Finds the user's instructions in a conversation for `show` and `learn`, and what each of them negates."""

import re
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.base import required
from compactkit.agents.registry import having
from compactkit.core.brief import judge
from compactkit.core.brief.excerpt import PROSE, kind_of
from compactkit.core.brief.judge import sentences
from compactkit.core.brief.messages import SortedMessages
from compactkit.core.conversation import Conversation
from compactkit.core.events import COMMAND, TASK, Message
from compactkit.core.project import FileText, Options, is_inside, setup_folders
from compactkit.core.words import binds_in_another_language, negated_from, without_code, words_and_commas, words_of
from compactkit.history.terms import meaning
from compactkit.model.context import Context
from compactkit.model.files import MAX_BYTES

_BAN = re.compile(
    r"\b(?:forbid\w*|prohibit\w*|ban(?:s|ned)?|disallow\w*|not allowed|off.limits|hands off|read.only|out of)\b"
    r"|\b(?:alone|un\w+ed)\b|[不别勿禁않]|ない|마세요|말고"
)
"""These forbid the whole of their clause, and not only what follows them."""
_FOR_THE_MOMENT = re.compile(r"\b(?:for now|yet|this time|right now|for the moment)\b")
_QUOTED_LINE = re.compile(r"^ *>.*", re.MULTILINE)
_HEADING = re.compile(r"^#{1,4} .*", re.MULTILINE)
_RULES_HEADING = re.compile("rule|constraint|convention|important|instruction|guideline")
_LONGEST_SENTENCE = 400
_LONGEST_TYPED = 8_000
"""A longer message is a paste."""
_TYPED_END = 2_000
"""Characters at either end of a paste that may be the user's own words."""


def own_words(conversation: Conversation) -> tuple[list[Message], list[Message]]:
    """The messages and the pins that the user provably wrote, without the names of slash commands."""
    user = SortedMessages(conversation)
    messages = []
    for message in (message for message in user.essential if user.original[message].may_pin):
        if message.role == COMMAND:
            messages.append(message.with_text(message.text.partition(" ")[2]))
        elif message.role != TASK:  # a parent agent wrote that
            messages.append(message)
    return messages, user.pins


def plain(sentence: str) -> str:
    """Lower case, with no list marker or emphasis."""
    return re.sub(r"^\W*(?:\d+[.)] )?\W*|[*_`\"“”]", "", sentence.lower().replace("’", "'")).strip()


def prose_sentences(text: str) -> Iterator[str]:
    """Outside code fences."""
    for marked in sentences(without_code(text, closed_only=True)):
        sentence = re.sub(r"^\s*(?:[-*•>#]+|\d+[.)])\s+", "", marked).strip()
        if len(sentence) <= _LONGEST_SENTENCE and kind_of(sentence) == PROSE:
            yield sentence


def typed_sentences(message: str) -> Iterator[str]:
    """Those that are not quoted, not in the middle of a paste, and not about the one job that a document describes."""
    ends = [message]
    if len(message) > _LONGEST_TYPED:
        ends = [message[:_TYPED_END], message[-_TYPED_END:].partition("\n")[2]]
    is_document = len(_HEADING.findall(message)) > 1
    for text in ends:
        for heading, section in sections(_QUOTED_LINE.sub("", text), _HEADING):
            # The musts and don'ts of a plan or a specification are about that one job.
            firm_only = is_document and bool(heading) and not _RULES_HEADING.search(heading)
            yield from (
                sentence for sentence in prose_sentences(section) if not firm_only or is_instruction(sentence, True)
            )


def sections(text: str, heading: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Each heading in lower case, with the text from it to the next. Code fences are left out."""
    text, title, start = without_code(text, closed_only=True), "", 0
    for found in heading.finditer(text):
        yield title, text[start : found.start()]
        title, start = found[0].lower(), found.start()
    yield title, text[start:]


def lasting_strength(sentence: str) -> int:
    """As `judge.strength`, except that an order "for now" is none."""
    return judge.NO_INSTRUCTION if _FOR_THE_MOMENT.search(plain(sentence)) else judge.strength(sentence)


def is_instruction(sentence: str, firm_only: bool = False) -> bool:
    if plain(sentence).endswith((":", "：")):  # it says nothing without what follows it
        return False
    return lasting_strength(sentence) >= (judge.FIRM if firm_only else judge.LIKELY)


def is_negative(text: str) -> bool:
    """We cannot see a "not" in every language, so any word of obligation in another counts as one."""
    return bool(denied(text)) or binds_in_another_language(text, words_and_commas(text))


def denied(sentence: str) -> frozenset[str]:
    """The part of its meaning that stands under a "not": `npm` alone, in "use pnpm, not npm"."""
    found: set[str] = set()
    for clause in re.split(r"[,;:—，；] ?| so | but ", plain(sentence)):
        words = words_of(clause)
        start = 0 if _BAN.search(clause) else negated_from(words)
        if start is not None:
            found |= meaning(" ".join(words[start:]))
    return frozenset(found)


def rules_files(context: Context, root: Path) -> list[str]:
    """The text of everything that already tells an agent how to behave in `root`."""

    def read(path: Path) -> str | None:
        try:
            if not path.is_file() or path.stat().st_size > MAX_BYTES:
                return None
            return FileText(str(path)).text
        except OSError:
            return None

    parts = [required(agent.install) for agent in having("install")]
    patterns = [pattern for part in parts for pattern in part.PERSONAL_RULES]
    personal = (path for folder in (context.home, root) for pattern in patterns for path in folder.glob(pattern))
    ours = (Path(folder.path, "rules.md") for folder in setup_folders(str(root), context.env))
    included = (root / name for name in Options(str(root), context.env).include if is_inside(str(root), name))
    paths = {*ours, *included, *personal, *(path for part in parts for path in part.instruction_files(root, read))}
    return [text for path in sorted(paths) if (text := read(path))]
