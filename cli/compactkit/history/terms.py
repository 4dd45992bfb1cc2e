"""Text as a bag of words, for search and for telling whether two sentences say the same."""

import re

UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts whose words cannot be told by spaces. They are compared in pairs of characters."""
ENDINGS = "ations?|ing|ies|ied|ed|es|ly|y|e"
STOP_WORDS = frozenset(
    """a an the and or but if so of to in on at by for from with as into about is are was were be been being it its
    this that these those i me my we us our you your they them their he she do does did done has have had will would
    can could should shall may might must need needs not no never always don't dont also just please what which who
    when where why how there here then than now any all only user user's wants want said says asked make sure
    use uses used using""".split()
)


def stem(word: str) -> str:
    """Enough to let `tests`, `tested` and `testing` meet. A stem is always a start of the word."""
    if not word.isascii():
        return word[:-2] if len(word) > 6 else word[:-1] if len(word) > 4 else word
    cut = re.sub(rf"(?<=....)(?:{ENDINGS})$|(?<=...)(?<!s)s$", "", word)
    return cut[:-1] if len(cut) > 3 and cut != word and cut[-1] == cut[-2] else cut


def terms(text: str) -> list[str]:
    """In order, less the words that carry no meaning."""
    found: list[str] = []
    unspaced = r"\u0e00" if text.isascii() else UNSPACED  # the whole ranges take 10 ms to compile
    for run, word in re.findall(rf"([{unspaced}]+)|([^\W_{unspaced}]+(?:'[a-z]+)?)", text.lower().replace("’", "'")):
        if run:
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        elif word not in STOP_WORDS:
            found.append(stem(word.removesuffix("'s")))
    return found


_FILLER = frozenset(
    terms(
        """anything everything something nothing ever again every each whenever time times file files folder directory
        dir code repo project directly explicitly instead rather avoid stop keep prefer prefers told remember forward
        going future under inside alone ok okay btw you're i've it's cannot can't mustn't shouldn't"""
    )
)
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "edit touch untouched modify modification change unchanged alter leave",
        "reply respond response answer",
        "delete deletion remove removal",
        "ask confirm confirmation permission approval approve consult",
        "short brief concise terse",
        "dependency package library deps",
        "add adding added introduce write writing put insert",
        "run execute",
        "lint linter",
        "main master",
        "before first prior",
    )
    for word in terms(group)
}


def meaning(text: str) -> frozenset[str]:
    """The terms that a faithful paraphrase of an instruction would share with it."""
    return frozenset(_SYNONYMS.get(word, word) for word in terms(text) if word not in _FILLER)
