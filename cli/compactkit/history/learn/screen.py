"""Keeps secrets out of the proposals. The rules file is committed, so this is stricter than masking."""

from collections.abc import Iterable
from functools import cache

from compactkit.history.learn.sources import Saying
from compactkit.masking import masked
from compactkit.masking.values import PASSWORD_WORDS, is_unlike_a_word, words_of


def with_secrets(candidates: list[Saying], everything: Iterable[Saying]) -> set[str]:
    """The candidates' texts that hold a secret, or a word that any message of the user's shows to be one."""
    mask = cache(masked)
    odd_words = {word for saying in candidates for word in words_of(saying.text) if is_unlike_a_word(word)}
    secret_words: set[str] = set()
    for saying in everything:
        if shared := odd_words & words_of(saying.text):
            secret_words |= shared - words_of(mask(saying.text))

    @cache
    def masked_words(whole: str) -> set[str]:
        return words_of(whole) - words_of(mask(whole))

    def holds_secret(saying: Saying) -> bool:
        words = words_of(saying.text)
        names_a_password = any(label in saying.text.lower() for label in PASSWORD_WORDS)
        if names_a_password and not odd_words.isdisjoint(words):
            return True
        return mask(saying.text) != saying.text or bool(words & secret_words or words & masked_words(saying.whole))

    return {saying.text for saying in candidates if holds_secret(saying)}
