"""Tells a yes, a no and a "go on" from a message of substance, in the languages that users' logs most often hold."""

from __future__ import annotations

from compactkit.core.words import PROHIBITIONS, words_of

_SHORT = 60
"""Characters. Anything longer says more than yes or no."""

_GO_ON = frozenset(
    "continue proceed resume continúa continua sigue weiter avanti продолжай дальше devam 继续 繼續 続けて 계속".split()
)
_GO_ON_PHRASES = ("go on", "carry on", "keep going")
_YES = frozenset(
    """y yes yep yeah yea yup ya sure ok okay k kk alright agreed agree definitely absolutely correct approved lgtm
    sí si vale dale claro oui d'accord vas ja sim да ок ага давай так tamam evet tak
    好 好的 是 是的 对 可以 行 嗯 はい 了解 お願いします 네 응 예""".split()
)
_NO = frozenset("no n nope nah non nein não nee nej nie нет ні hayır 不 不要 不用 いいえ 아니요".split())
_THANKS = frozenset(
    """thanks thank thx ty great good nice cool perfect fine right done gracias merci danke gut obrigado obrigada grazie
    bene спасибо хорошо dzięki 谢谢 謝謝 ありがとう 감사합니다""".split()
)
_FILLER = frozenset("you please pls bitte go ahead next do it that's looks sounds got va".split())
_BARE = _GO_ON | _YES | _NO | _THANKS | _FILLER
_REFUSALS = _NO.union(PROHIBITIONS, "not cancel wait skip leave keep neither nothing".split())

_PICKING_VERBS = frozenset(
    """do try fix add apply implement merge change remove delete drop keep leave skip revert use address tackle
    build create run""".split()
)
_POINTING_VERBS = _PICKING_VERBS | {"commit", "push", "ship"}
"""These three act on work that is done, so "commit these changes" picks nothing from a list."""
_POINTERS = frozenset("it that this them those these so both all".split())
_EVERY = frozenset("all both everything these those them neither todos ambos tous alle beide все оба 都 全部".split())
_AGREEING_PHRASES = (
    *("go ahead", "go for", "go with", "let's go", "lets go", "let's do", "lets do", "please do", "i agree"),
    *("sounds good", "sounds great", "sounds right", "makes sense", "good idea", "that works", "that would be"),
    *("you suggest", "your suggest", "you recommend", "your recommend", "you propose", "your propos", "your plan"),
    *("the recommend", "you decide", "your call", "up to you"),
)


def is_bare(text: str) -> bool:
    """Whether it holds nothing but a yes, a no, thanks or a request to go on."""
    return len(text) < _SHORT and "?" not in text and _BARE.issuperset(_with_phrases_joined(text))


def is_only_thanks(text: str) -> bool:
    words = words_of(text)
    return is_bare(text) and not _THANKS.isdisjoint(words) and _NO.isdisjoint(words) and not points_back(words)


def holds_refusal(text: str) -> bool:
    return len(text) < _SHORT and not _REFUSALS.isdisjoint(_with_phrases_joined(text))


def says_go_on(text: str) -> bool:
    return is_bare(text) and not _GO_ON.isdisjoint(_with_phrases_joined(text)) and not holds_refusal(text)


def opens_with_yes_or_no(words: list[str]) -> bool:
    """An "ok" is left out: it more often opens a new request than answers a question."""
    return bool(words) and words[0] not in ("ok", "okay", "k") and (words[0] in _YES or words[0] in _NO)


def points_back(words: list[str]) -> bool:
    """Whether it agrees with, or acts on, something that it does not name, as "let's do it" does."""
    if not _POINTERS.isdisjoint(words):
        for verb, following in zip(words, words[1:]):
            if verb in _POINTING_VERBS and following in _POINTERS:
                return True
    text = " ".join(words)
    return any(phrase in text for phrase in _AGREEING_PHRASES)


def points_at_the_last(text: str) -> bool:
    """Whether a short message is about the one before it, as "scratch that" is."""
    return len(text) < _SHORT and not _POINTERS.isdisjoint(words_of(text))


def may_pick(words: list[str]) -> bool:
    """A quick test, which spares most messages the search for options."""
    return not _EVERY.isdisjoint(words) or any(len(word) == 1 or word[-1].isdigit() for word in words)


def takes_all(words: list[str]) -> int | None:
    """The place of the "all" in "fix all" or "yes, both". In "check all usages" it is about something else."""
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        is_object = before in _PICKING_VERBS and (word in ("all", "both") or len(words) <= index + 2)
        if word in _EVERY and (is_object or not before or before in _YES or before in _NO):
            return index
    return None


def _with_phrases_joined(text: str) -> list[str]:
    joined = " ".join(words_of(text))
    for phrase in _GO_ON_PHRASES:
        joined = joined.replace(phrase, "continue")
    return joined.split()
