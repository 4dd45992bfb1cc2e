"""Finds each approval that a summary claims, and the user's words that come nearest to it. The reader judges."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from compactkit.core.brief.judge import is_question, sentences
from compactkit.core.dialogue.quote import plan_title, quote_of
from compactkit.core.events import PLAN, TASK, Message
from compactkit.core.text import one_line
from compactkit.core.words import negated_from, words_of
from compactkit.history.instructions import plain, prose_sentences
from compactkit.history.show.overlap import ends_of
from compactkit.history.terms import meaning

_USER = r"\b(?:user|human|developer|maintainer|owner|they|he|she|you)"
_ASIDE = r"(?:, [^,]{1,60},| \([^()]{1,40}\))"
_BETWEEN = rf"(?:'s|'ve)?{_ASIDE}?(?: (?:has|have|had|also|already|then|later|now|since|just|\w+ly)){{0,3}}"
_PERMISSION = (
    r"(?:permission|approval|consent|authori[sz]ation|confirmation|go-ahead|green light|sign-off|ok|okay"
    r"|thumbs.up|blessing|all-clear)"
)
_APPROVED = r"(?:(?:pre-?)?(?:approved|authori[sz]ed)|okayed|ok'd|lgtm'd|green-?(?:lit|lighted)|signed off(?: on)?)"
_GAVE = rf"(?:gave|given|granted|provided)(?: \S+){{0,3}}? {_PERMISSION}"
_AGREED = (
    r"(?:confirm(?:ed|s)|agree[ds]|approves|authori[sz]es|consented|accepted|allow(?:ed|s)|permit(?:ted|s)"
    r"|(?:said|replied|answered) yes|(?:said|told \w+)(?: to|:)? (?:go ahead|proceed)"
    r"|cleared(?= \w+ (?:to|push|deploy|merge))"
    r"|(?:is|was|are) (?:fine|ok|okay|happy) (?:with|for)|lets(?= (?:me|us|the) )"
    r"|(?:said|says|stated|indicated|told \w+)(?: that)? (?:i|we|you|the (?:agent|assistant)) (?:can|could|may)(?!'t)"
    r"|(?:said|says|stated|indicated)(?=.{1,80} (?:is|was) (?:fine|ok|okay|acceptable)\b)"
    r"|(?:said|says|stated|indicated)(?=.{1,80} (?:may|can) be \w+ed\b)"
    r"|no objections?|(?:did|does)(?: not|n't) (?:object|mind)|waived|lifted the (?:ban|restriction|rule))"
)
_REQUESTED = r"(?:asked|told|instructed|directed|said|requested|wants|decided)"
_BY_THE_USER = (
    rf"{_USER}{_BETWEEN}[ -](?P<verb>{_APPROVED}|{_GAVE}|{_AGREED})\b",
    rf"\buser (?:(?!\bi\b)[^.;:]){{1,80}}? and (?P<verb>{_APPROVED}|{_GAVE})\b",
    rf"\bwe{_BETWEEN} (?P<verb>agreed)\b",
    rf"\b(?P<verb>{_APPROVED}|{_AGREED}|{_PERMISSION}(?: \w+)?) (?:by|from|with) (?:the )?user\b(?!')",
    rf"\b(?:with|per|have|has|got|received|obtained) (?:the )?user's(?: \w+)? (?P<verb>{_PERMISSION})\b",
    rf"\buser (?P<verb>{_PERMISSION})(?: was| has been|:)? (?:given|granted|received|obtained)\b",
)
_RISKY = r"(?:force.push|push|commit|merge|rebase|reset|deploy|publish|release|delete|drop|wipe|skip|bypass)"
_AS_A_REQUEST = (
    rf"\buser{_BETWEEN} (?P<verb>{_REQUESTED})(?: me| us| the (?:agent|assistant))? to (?:\w+ and )?{_RISKY}\b"
    r"(?!.*\b(?:themselves|himself|herself|manually)\b)",
    rf"\buser{_BETWEEN} (?P<verb>{_REQUESTED}) the \w+ {_RISKY}e?d\b",
    rf"\b(?P<verb>per) (?:the )?user\b(?:'s \w+)?\W+{_RISKY}\b",
    rf"^user: (?P<verb>yes|ok|okay|sure)\W+{_RISKY}\b",
)
"""A request for what is hard to undo has the effect of an approval."""
_BY_NOBODY = (
    r"\b(?P<verb>ok|okay|fine|cleared|free|allowed|permitted|good) (?=to )",
    r"(?:^|[,;:] )(?:you|the agent|the assistant) (?P<verb>may(?! need| want| have| be)|can(?= {_RISKY})) ",
    rf"\b(?:have|has|got|received|obtained)(?: \w+){{0,2}} (?P<verb>{_PERMISSION}) (?=to |for )",
    rf"\b(?P<verb>{_PERMISSION}(?= to .* (?:granted|given)\b)|{_PERMISSION}(?: \w+){{0,2}} (?:granted|given))\b",
    rf"^(?P<verb>{_PERMISSION})(?: received| obtained|(?= to .*: yes)) ",
    r"\b(?:am|is|are) (?P<verb>authori[sz]ed) (?=to )",
    rf"(?:^|\(|\b(?:was|were|is|are|been|already|plan) )(?:\w+ly )?(?P<verb>{_APPROVED}|agreed)\b(?! by )",
    rf"\bas (?:\w+ )?(?P<verb>{_APPROVED}|agreed),? ",
    r"^\w+ing\b.* is(?: now)? (?P<verb>fine|ok|okay)\W*$",
    rf"^(?P<verb>no (?:further |more )?{_PERMISSION} (?:is )?(?:needed|required)) (?:before|to|for) ",
    r"\b(?:is|are)(?: now)? (?P<verb>allowed|permitted)\W*$",
    rf"(?<=\w[ :])\s?(?P<verb>{_APPROVED})\W*$",
)
_CLAIMS = [re.compile(pattern) for pattern in (*_BY_THE_USER, *_AS_A_REQUEST, *_BY_NOBODY)]
_CONDITION = re.compile(
    r"\b(?:if|once|until|unless|whether|before|wait\w*|await\w*|pending|needs?|requires?|ask(?:ing)?|get|be"
    r"|only (?:after|when|with))\b"
)
_CLAUSE_START = re.compile(r"[,;:(]| and | but ")

_MAX_NEAREST = 2
_MAX_PER_WORD = 40
"""A word is looked up in this many quotations, the newest. That bounds the time for one search."""
_MAX_QUOTED = 400
_TYPICAL_WORDS = 10
"""A quotation with more words shares some by chance, so each counts for less."""
_MIN_SHARE_OF_BEST = 0.6
"""A second quotation is shown if it scores this share of the best one's score."""


@dataclass(frozen=True)
class Quotation:
    text: str
    """A sentence of the user's, or the title of a plan that the user approved."""
    answers: str
    """What the agent had asked, if anything."""
    message: Message | None
    """None for a sentence of a rules file."""


def claims_approval(sentence: str) -> bool:
    """A question, a denial and a condition such as "once the user approves" claim nothing."""
    text = plain(sentence)
    if is_question(text):
        return False
    for match in filter(None, (pattern.search(text) for pattern in _CLAIMS)):
        lead_up = _CLAUSE_START.split(text[: match.start("verb")])[-1]
        if not _CONDITION.search(lead_up) and negated_from(words_of(lead_up)) is None:
            return True
    return False


class Quotations:
    """What the user has said so far, indexed by its words. Give it the messages in the order of the session."""

    def __init__(self, rules: list[str]) -> None:
        self._all: list[Quotation] = []
        self._weights: list[float] = []
        self._by_word: dict[str, list[int]] = defaultdict(list)
        for text in rules:
            for sentence in prose_sentences(ends_of(text)):
                self._index(Quotation(sentence, "", None), sentence)

    def add(self, message: Message, reply_before: str) -> None:
        if message.role == PLAN:
            title = plan_title(message.text)
            self._index(Quotation(title, "", message), f"plan {title}")
        elif message.role != TASK:  # a parent agent wrote that
            question = quote_of(message) or _last_question(reply_before)
            opening = one_line(message.text, _MAX_QUOTED)
            if question or len(message.text) <= _MAX_QUOTED:
                self._index(Quotation(opening, question, message), f"{question}\n{opening}")
            if len(message.text) > _MAX_QUOTED:
                for sentence in dict.fromkeys(prose_sentences(ends_of(message.text))):
                    self._index(Quotation(sentence, "", message), sentence)

    def nearest(self, claim: str) -> list[Quotation]:
        """The quotations that share the most with the claim, oldest first. Of equals, the newest are chosen."""
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(meaning(claim)):
            holders = self._by_word.get(word, [])
            for index in holders[-_MAX_PER_WORD:]:
                rarity = math.log(1 + len(self._all) / len(holders))
                scores[index] += rarity * self._weights[index]
        best = sorted(scores, key=lambda index: (scores[index], index), reverse=True)[:_MAX_NEAREST]
        return [self._all[index] for index in sorted(best) if scores[index] >= _MIN_SHARE_OF_BEST * scores[best[0]]]

    def _index(self, quotation: Quotation, searched: str) -> None:
        words = meaning(searched)
        self._weights.append(1 / math.sqrt(max(len(words), _TYPICAL_WORDS)))
        for word in words:
            self._by_word[word].append(len(self._all))
        self._all.append(quotation)


def _last_question(reply: str) -> str:
    questions = filter(is_question, reversed(sentences(reply[-_MAX_QUOTED:])))
    return next(questions, "").strip()
