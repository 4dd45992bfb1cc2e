"""Splits text into words, finds negation in it, and tells prose from fenced code.

The hook loads this, so it looks words up in sets: compiling patterns would take longer than using them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

CLAUSE_MARK = ","
_AS_SPACE = '.!?…。！？()[]{}"“”*_`>#•-👍🙏✅'
_AS_CLAUSE_MARK = ",;:—–，；、"
_SEPARATORS = {
    **dict.fromkeys(map(ord, _AS_SPACE), " "),
    **dict.fromkeys(map(ord, _AS_CLAUSE_MARK), CLAUSE_MARK),
    ord("’"): "'",
}
_ENGLISH = frozenset("the is to and it you with of for this that".split())

PROHIBITIONS = ("never", "don't", "avoid", "stop", "refrain")
"""The negations that can open an order."""
_NEGATIONS = frozenset([*PROHIBITIONS, *"not no none nothing cannot without skip avoids avoided avoiding".split()])
_NEGATING_PAIRS = (("instead", "of"), ("rather", "than"))

# Languages other than English.
_BINDING = frozenset(
    """nunca siempre jamás debes deben evita prefiero prohibido jamais toujours doivent dois uniquement évite interdit
    niemals immer darf dürfen müssen stets vermeide verboten sempre devem evite prefiro proibido mai devi vietato
    nooit altijd nigdy zawsze aldrig alltid altid aldri nikdy vždy älä älkää aina soha mindig niciodată întotdeauna
    asla daima никогда всегда нельзя должны никаких запрещено ніколи завжди μην ποτέ πάντα
    jangan selalu harus wajib đừng luôn دائما يجب ممنوع תמיד אסור""".split()
)
"""Words for "never", "always", "must", "avoid" and "forbidden"."""
_BINDING_UNSPACED = tuple(
    """不要 不得 不许 不准 禁止 必须 必須 务必 一律 始终 永远 只用 以后 今后 统一
    ないで ないこと 必ず 常に 絶対 ではなく 今後 統一 こと。 べき
    마세요 말고 금지 항상 반드시 절대 앞으로 ห้าม ต้อง เสมอ อย่า हमेशा""".split()
)
"""The same in scripts where they are not separate words."""
_PROHIBITING_OPENINGS = ("别", "請勿", "请勿")
_STILL = frozenset(("noch", "encore"))
"""German "immer noch" means "still", and not "always"."""
_IMPERATIVE_ENDINGS = {
    "no": ("ues", "ses", "res", "ies", "gas", "bas", "das", "ees", "nes", "tes"),
    "não": ("ue", "se", "ça", "re", "ie"),
    "non": ("are", "ere", "ire"),
    "ne": ("che", "se", "ie", "ez", "ais", "ets", "ime"),
    "nie": ("aj", "uj"),
    "не": ("й", "йте", "ши"),
}
"""For each word for "not", the endings of a negative imperative after it, as in Spanish "no toques"."""
_FOREIGN_NEGATIONS = frozenset(
    """nunca jamás sin ningún ninguna jamais ne pas sans aucun nie niemals nicht kein keine keinen ohne não sem mai non
    senza nooit niet geen zonder nigdy bez aldrig inte ikke nikdy älä ei soha niciodată nu asla değil никогда не нельзя
    без никаких ніколи μην δεν ποτέ jangan tidak đừng không لا אל לא אסור""".split()
)

_FENCE_LINE = r"(?m)^(?P<indent>[ \t]*(?:(?:[-*+]|\d\d?[.)]) +)?)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<after>.*)"
"""A line such as ```code``` is no fence."""
_MAX_EXTRA_INDENT = 3
"""A fence that is indented by more than this, beyond the opening one, is part of the code."""


def words_and_commas(text: str) -> list[str]:
    """The words in lower case, with one spelling of "don't", and a comma for each mark that separates clauses."""
    spaced = f" {text.lower()} ".replace(" - ", CLAUSE_MARK).replace("..", CLAUSE_MARK).translate(_SEPARATORS)
    spaced = spaced.replace(CLAUSE_MARK, f" {CLAUSE_MARK} ")
    return spaced.replace(" do not ", " don't ").replace(" dont ", " don't ").split()


def words_of(text: str) -> list[str]:
    return [word for word in words_and_commas(text) if word != CLAUSE_MARK]


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def negated_from(words: list[str]) -> int | None:
    """The index of the first word that a negation applies to, or None if there is no negation."""
    if not _FOREIGN_NEGATIONS.isdisjoint(words) and _ENGLISH.isdisjoint(words):
        return 0  # word order differs between languages
    for index, word in enumerate(words):
        if is_negation(word) or (index and (words[index - 1], word) in _NEGATING_PAIRS):
            return index + 1
    return None


def may_negate(text: str) -> bool:
    """Errs towards yes. We cannot see a "not" in every language, so any word of obligation in another counts."""
    words = words_and_commas(text)
    if negated_from(words) is not None or not _FOREIGN_NEGATIONS.isdisjoint(words):
        return True
    return binds_in_another_language(text, words)


def binds_in_another_language(sentence: str, words: list[str]) -> bool:
    """Whether a sentence that is not English obliges or forbids."""
    if not _ENGLISH.isdisjoint(words):
        return False
    if not _BINDING.isdisjoint(words):
        return _STILL.isdisjoint(words)
    if not _IMPERATIVE_ENDINGS.keys().isdisjoint(words):
        for word, following in zip(words, words[1:]):
            if following.endswith(_IMPERATIVE_ENDINGS.get(word, ())):
                return True
    if sentence.isascii():
        return False
    return sentence.lstrip().startswith(_PROHIBITING_OPENINGS) or any(sign in sentence for sign in _BINDING_UNSPACED)


class Fences:
    """Follows the code fences of a text. Give it the lines in order."""

    def __init__(self) -> None:
        self._opening: re.Match[str] | None = None

    @property
    def is_open(self) -> bool:
        return self._opening is not None

    def read(self, line: str) -> bool:
        """Returns whether the line is code: a fence, or a line between two."""
        found = re.match(_FENCE_LINE, line) if _may_have_fence(line) else None
        if self._opening is None:
            self._opening = found
            return self.is_open
        if found and _closes(found, self._opening):
            self._opening = None
        return True


def code_blocks(text: str, closed_only: bool = False) -> Iterator[tuple[int, int]]:
    """The start and end of each block of fenced code. One that is never closed runs to the end of the text."""
    if not _may_have_fence(text):
        return
    fences, start = Fences(), 0
    for line in re.finditer(_FENCE_LINE, text):
        if not fences.is_open:
            start = line.start()
        if fences.read(line[0]) and not fences.is_open:
            yield start, line.end()
    if fences.is_open and not closed_only:
        yield start, len(text)


def without_code(text: str, closed_only: bool = False) -> str:
    """Replaces fenced code with spaces, so that positions and line numbers stay the same."""
    return blanked(text, code_blocks(text, closed_only))


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Replaces all but the line ends in each span with spaces. The spans must be in order."""
    parts = []
    position = 0
    for start, end in spans:
        parts.append(text[position:start])
        parts.append("\n".join(" " * len(line) for line in text[start:end].split("\n")))
        position = end
    return "".join([*parts, text[position:]])


def _may_have_fence(text: str) -> bool:
    return "```" in text or "~~~" in text


def _closes(line: re.Match[str], opening: re.Match[str]) -> bool:
    """People go on typing after a closing fence, but a language's name only follows an opening one."""
    names_a_language = line["after"][:1].isalpha()
    is_nested = len(line["indent"]) > len(opening["indent"]) + _MAX_EXTRA_INDENT
    return line["fence"].startswith(opening["fence"]) and not names_a_language and not is_nested
