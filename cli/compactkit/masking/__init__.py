"""Masks keys, tokens and passwords by their shape and by the words around them. Some kinds may get through.

Every repetition that can fail is bounded, so the time is linear in the text. benchmarks/hostile.py checks that.
"""

import re
from collections.abc import Iterable

from compactkit.masking import passwords, syntax
from compactkit.masking.values import MASK, is_unlike_a_word, tokens_in

_PRIVATE_KEY = r"[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----"
_VENDORS = (
    r"(?:[sr]k[-_]|pk_(?=live|test))(?=[\w-]{0,80}[\dA-Z]|ant-|proj-|live|test|[a-z]{24})[\w-]{16,}",
    r"gh[pousr]_\w{16,}|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    r"(?:npm|hf|gsk|whsec|shpat|dop_v1|sbp|r8|lin_api|ntn|secret)_[A-Za-z0-9]{24,}|(?:pypi|xai|pplx|tvly)-[\w-]{30,}",
    r"(?:key-|dapi|SK)[0-9a-f]{32}|hv[sb]\.[\w-]{20,}|AGE-SECRET-KEY-\w{20,}|\d{8,10}:AA[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_KNOWN = re.compile(
    # In quoted JSON a key can follow the "n" of an escaped line break.
    rf"-----BEGIN {_PRIVATE_KEY}.*?(?:-----END {_PRIVATE_KEY}|\Z)"
    rf"|(?:(?<![A-Za-z0-9_-])|(?<=\\n))(?:{'|'.join(_VENDORS)})",
    re.DOTALL,
)
_LONG_RUN = re.compile(r"(?<![\w/.+-])(?!sha\d+-)[A-Za-z0-9_/+-]{32,}={0,2}")
_MAX_WORD_SHARE = 0.5

__all__ = ["MASK", "Masker", "masked"]
_RUN = re.compile(r"[A-Za-z0-9]+")


def _mask_known_keys(text: str) -> str:
    return _KNOWN.sub(MASK, text)


def _mask_random_runs(text: str) -> str:
    return _LONG_RUN.sub(lambda run: MASK if _is_random(run[0]) else run[0], text)


def _is_random(run: str) -> bool:
    """Whether the run mixes digits and both cases, and has too few words in it to be a name or a path."""
    if run.islower() or run.isupper() or not re.search(r"\d", run) or not re.search("[A-Z]", run):
        return False
    characters_in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}|[0-9a-f]{8,}|[_/-]", run)))
    return characters_in_words < _MAX_WORD_SHARE * len(run)


def masked(text: str) -> str:
    text = _mask_known_keys(text)
    text = syntax.mask_commands(text)
    text = syntax.mask_settings(text)
    text = passwords.mask(text)
    return _mask_random_runs(text)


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
