"""Secrets that only the message before them labels, as "What is the password?" does."""

import re

from compactkit.core.dialogue import wording
from compactkit.masking.prose import is_passphrase, is_plain_password
from compactkit.masking.values import PASSWORD_WORD, PASSWORD_WORDS, QUOTES, is_unlike_a_word

_CUES = ("pw", "pin", "token", "secret", "key", "credential", "login", *PASSWORD_WORDS)
"""Looking for these is far quicker than trying the pattern."""
_CREDENTIAL = re.compile(
    rf"{PASSWORD_WORD}|(?<![a-z])(?:pwd?|(?-i:PIN)|token|secret|credentials?|login|(?<=[a-z][ _-])key)(?![a-z])",
    re.IGNORECASE,
)
_ASKS = re.compile(r"[?？]|[:：]\s*\Z|\b(?:need|provide|paste|send|give|enter|tell|share|type)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_PASSWORD = re.compile(PASSWORD_WORD, re.IGNORECASE)
_QUESTION_LENGTH = 2_000
"""A question stands within this many characters of its message's end."""
_ANSWER_LENGTH = 300
"""An answer stands within this many characters of its message's start."""
_OPENING_WORDS = 8
"""Words such as "key" have other meanings, so after them only the opening of an answer counts."""
_WORD = re.compile(r"[^\s，。、\u3040-\u9fff\uac00-\ud7af]+")
_WITH_A_DIGIT = re.compile(r"(?=\D*\d)[A-Za-z][^\s/]{2,80}")
_LEAD_IN = re.compile(r"(?:(?:it['’]?s|it is|try|use|sure|yes|ok)[,:]? )*", re.IGNORECASE)
_AROUND_A_VALUE = f"{QUOTES}.,;:()* \t\r\n"


def secrets_in(answer: str, question: str) -> list[str]:
    """The values in `answer` that are secret because of the message before it."""
    question = question[-_QUESTION_LENGTH:]
    if not (any(map(question.lower().__contains__, _CUES)) and _CREDENTIAL.search(question)):
        return []
    words = [word.strip(_AROUND_A_VALUE) for word in _WORD.findall(answer[:_ANSWER_LENGTH])]
    requests = " ".join(sentence for sentence in _SENTENCE_END.split(question) if _ASKS.search(sentence))
    if _PASSWORD.search(requests):
        return list(filter(is_unlike_a_word, words)) or _whole_answer(answer, question)
    if _CREDENTIAL.search(requests) or len(words) == 1:
        return list(filter(is_unlike_a_word, words[:_OPENING_WORDS]))
    return []


def _whole_answer(answer: str, question: str) -> list[str]:
    """What could be a word or a name counts only if it is the whole answer, and no choice that the question offers."""
    value = _LEAD_IN.sub("", answer.strip(), count=1).strip(_AROUND_A_VALUE + "!")
    if wording.is_bare(value) or value.lower() in question.lower():
        return []
    return [value] if _WITH_A_DIGIT.fullmatch(value) or is_plain_password(value) or is_passphrase(value) else []
