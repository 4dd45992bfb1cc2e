"""Masks keys, tokens and passwords by their shape and by the words around them. Some kinds may get through.

Every repetition that can fail is bounded, so the time is linear in the text. benchmarks/hostile.py checks that.
"""

import re
from collections.abc import Iterable

from compactkit.masking import commands, formats, prose, settings
from compactkit.masking.values import MASK, is_unlike_a_word, tokens_in

__all__ = ["MASK", "Masker", "masked"]

_RUN = re.compile(r"[A-Za-z0-9]+")


def masked(text: str) -> str:
    text = formats.mask_known_keys(text)
    text = commands.mask(text)
    text = settings.mask(text)
    text = prose.mask(text)
    return formats.mask_random_runs(text)


class Masker:
    """Masks a conversation's texts. Once a password was labelled, it is masked without a label too."""

    def __init__(self) -> None:
        self._known: dict[str, set[str]] = {}
        """By the longest run of letters and digits in each, so that a text is searched only for those it may hold."""

    @property
    def secrets(self) -> set[str]:
        return {secret for secrets in self._known.values() for secret in secrets}

    def remember(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self._known.setdefault(max(_RUN.findall(secret), key=len, default=""), set()).add(secret)

    def __call__(self, text: str) -> str:
        safe = masked(text)
        if safe != text:
            self.remember(filter(is_unlike_a_word, tokens_in(text) - tokens_in(safe)))
        if not self._known:
            return safe
        runs = self._known.keys() & {"", *_RUN.findall(safe)}
        held = [secret for run in runs for secret in self._known[run] if secret in safe]
        for secret in sorted(held, key=lambda secret: (-len(secret), secret)):  # one may be a part of another
            safe = safe.replace(secret, MASK)
        return safe
