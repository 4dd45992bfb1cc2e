"""Masks keys, tokens and passwords by their shape and by the words around them. Some kinds may get through.

Every repetition that can fail is bounded, so the time is linear in the text. benchmarks/hostile.py checks that.
"""

from compactkit.masking import commands, formats, prose, settings
from compactkit.masking.values import MASK, WORD, is_unlike_a_word, words_of

__all__ = ["MASK", "Masker", "masked"]


def masked(text: str) -> str:
    text = formats.mask_known_keys(text)
    text = commands.mask(text)
    text = settings.mask(text)
    text = prose.mask(text)
    return formats.mask_random_runs(text)


class Masker:
    """Masks a conversation's texts in turn. Once a password was labelled, it is masked without a label too."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def __call__(self, text: str) -> str:
        safe = masked(text)
        if safe != text:
            self._known.update(filter(is_unlike_a_word, words_of(text) - words_of(safe)))
        if not self._known:
            return safe
        return WORD.sub(lambda word: MASK if word[0] in self._known else word[0], safe)
