"""What the user typed in this repository's sessions, less what a fork repeats and what a program wrote."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from compactkit.core.brief.judge import sentences
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.events import REPLY, Message
from compactkit.history.instructions import own_words
from compactkit.sessions import Session

_LEAST_UNIQUE_REPLY = 200
"""A model does not write a reply of this many characters twice."""
_RUN = 5
_LEAST_UNIQUE_RUN = 300
"""Nor does a person type the same `_RUN` messages in a row, if they have this many characters in all."""
Mark = tuple[Hashable, list[Message]]
"""A value that only a copy of a conversation shares with it, and the messages that the value stands for."""

_TAGGED = re.compile(r"^ {0,8}<([A-Za-z][\w-]{1,40})(?: [^<>\n]{0,200})?>.*?(?:</\1>|\Z)", re.MULTILINE | re.DOTALL)
_TEMPLATE = re.compile(
    r"\A\W{0,4}(?:"
    r"(?:please )?implement (?:the following plan|the plan as specified|this plan:)"
    r"|(?-i:(?<=\[)[A-Z]{4,20}(?: [A-Z]{2,20}){0,2}[:\]] (?=[^\n]{0,200}\b(?:user|this message)\b))"
    r"|this is an automat\w+ |\w+ mode is (?:still |now )?active|resume directly|you have not yet marked"
    r"|your (?:task|job|role) is|your response was cut off"
    r"|you are (?:an?|the|working|running|operating) (?!bit |little |lot |one |on |too )|output token limit"
    r"|generate a file named \S{1,40} that serves|the user (?:just|has|wants|asked|ran) "
    r"|(?:invoke|use|run|load) the \S{1,80} skill and follow|caveat:|system:|(?:note|important): the user"
    r"|(?:please )?continue (?:the conversation )?from where|this (?:session|conversation) (?:is being|was) "
    r"|a previous agent|another (?:language )?model|please analyze this codebase and create)"
    r"|\A---\n[\w-]{1,40}:|\A#{1,3} [^\n]{1,200}\n.*?^#{2,3} "  # front matter, or a whole document
    r"|^base directory for this skill|(?-i:^ARGUMENTS: |\$ARGUMENTS\b)|\{\{args\}\}",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_ABOUT_THE_USER = re.compile(
    r"\b(?:ask|asking|tell|telling|inform|notify|confirm with|check with|wait for|respond to"
    r"|mention \w+(?: \w+)? to) the user\b"
    r"|\bthe user(?: has| explicitly| just){0,2} (?:ask|request|want|said|approv|reject|ran|sent|told|interrupt)"
    r"|\bthe user's (?:next |last |latest )?(?:message|request|instruction|question)"
    r"|before exiting plan mode|read the full transcript at|this plan can be broken down|\bsystem.reminder\b"
    r"|\b(?:mention|reveal|acknowledge|(?:respond|reply) to) (?:this (?:reminder|context|message)|these messages)\b",
    re.IGNORECASE,
)
"""A person says "ask me". Only a program says "ask the user"."""
_LEAST_SENTENCE = 20
_LEAST_TEMPLATE = 500
"""Nobody types this many characters again word for word, so a message that shares them with another was inserted."""


@dataclass(frozen=True)
class Utterance:
    """Something that the user typed, and where: a message, a pin, or a part of a message."""

    session: Session
    origin: str
    """The id of the session that this one is a fork or a copy of, or else its own."""
    message: Message
    """Its text is the part that might become a rule."""
    whole: str
    """The text that the part was taken from."""
    pinned: bool = False

    @property
    def text(self) -> str:
        return self.message.text

    def part(self, text: str) -> "Utterance":
        return replace(self, message=self.message.with_text(text))


def read(sessions: Iterable[Session]) -> list[Utterance]:
    """Each message and pin, the oldest session first. Of two that began at one time, the earlier is the original."""
    utterances = []
    origins: dict[Hashable, str] = {}
    for session in sorted(sessions, key=lambda session: session.started or ""):
        try:
            conversation = session.conversation()
        except UserError:
            continue
        by_time, by_content = list(_time_marks(conversation, session)), list(_content_marks(conversation))
        # A copy begins with what it copied. After a message of its own, an equal time is chance.
        shared = list(takewhile(lambda marked: marked[0] in origins, by_time))
        shared += [(mark, messages) for mark, messages in by_content if mark in origins]
        origin = origins[shared[0][0]] if shared else session.id
        copied = {_place(message) for _, messages in shared for message in messages}
        for mark, _ in (*by_time, *by_content):
            origins.setdefault(mark, origin)
        messages, pins = own_words(conversation)
        for is_pin, found in ((True, pins), (False, messages)):
            utterances += [
                Utterance(session, origin, one, one.text, is_pin) for one in found if _place(one) not in copied
            ]
    return utterances


def _time_marks(conversation: Conversation, session: Session) -> Iterator[Mark]:
    for message in conversation.messages:
        yield hash((message.time or session.id, message.text)), [message]


def _content_marks(conversation: Conversation) -> Iterator[Mark]:
    """For the agents that give the rows of a copy new times."""
    messages = conversation.messages
    for message, following in pairwise(conversation.logged):
        if following.role == REPLY and len(following.text) >= _LEAST_UNIQUE_REPLY:
            yield hash((message.text, following.text)), [message]
    for start in range(len(messages) - _RUN + 1):
        run = messages[start : start + _RUN]
        if sum(len(message.text) for message in run) >= _LEAST_UNIQUE_RUN:
            yield hash(tuple(message.text for message in run)), run


def _place(message: Message) -> tuple[str | None, int]:
    return message.file, message.line


def oldest_first(utterances: Iterable[Utterance]) -> list[Utterance]:
    return sorted(utterances, key=lambda utterance: utterance.message.time or "")


def count_sessions(utterances: Iterable[Utterance]) -> int:
    """A session and its forks count as one."""
    return len({utterance.origin for utterance in utterances})


def without_boilerplate(utterances: list[Utterance]) -> list[Utterance]:
    """Each message without the parts that a program wrote. One that is a template is left out."""
    origins: dict[str, set[str]] = defaultdict(set)
    for utterance in utterances:
        for sentence in _long_sentences(utterance.text):
            origins[sentence].add(utterance.origin)
    kept = []
    for utterance in utterances:
        text = _TAGGED.sub("", utterance.text).strip()
        if _TEMPLATE.search(text):
            continue
        shared = {sentence for sentence in _long_sentences(text) if len(origins[sentence]) > 1}
        if sum(map(len, shared)) >= _LEAST_TEMPLATE or any(map(speaks_of_the_user, shared)):
            # What is left is what the user added to the template.
            text = "\n".join(sentence for sentence in _long_sentences(text) if sentence not in shared)
        kept.append(utterance.part(text))
    return kept


def speaks_of_the_user(sentence: str) -> bool:
    return bool(_ABOUT_THE_USER.search(sentence))


def _long_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in sentences(text) if len(sentence) >= _LEAST_SENTENCE]
