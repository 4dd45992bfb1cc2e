"""Keeps secrets out of the proposals. The rules file is committed, so this is stricter than masking."""

from collections.abc import Iterable

from compactkit.history.learn.sources import Utterance
from compactkit.masking import MASK, Masker
from compactkit.masking.values import is_unlike_a_word, names_a_password, tokens_in


def with_secrets(candidates: list[Utterance], everything: Iterable[Utterance]) -> set[str]:
    """The candidates' texts that held a secret, or hold a word that any of the sessions shows to be one."""
    mask = Masker()
    for session in {utterance.session for utterance in everything}:
        mask.remember(session.masker.secrets)

    def holds_secret(text: str) -> bool:
        return MASK in mask(text) or (names_a_password(text) and any(map(is_unlike_a_word, tokens_in(text))))

    return set(filter(holds_secret, {utterance.text for utterance in candidates}))
