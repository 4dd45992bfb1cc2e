"""`show`: what each summary dropped, and what it added that nobody said. It compares words, so it is a heuristic."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from compactkit import sessions
from compactkit.core.conversation import Conversation
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.events import COMPACTIONS, REPLY, WORDS, Compaction, Message
from compactkit.history import instructions
from compactkit.history.show.approvals import Quotation, Quotations, claims_approval
from compactkit.history.show.directives import directives_in, summary_sentences
from compactkit.history.show.losses import Losses, LossTracker
from compactkit.history.show.overlap import SentenceIndex, ends_of
from compactkit.history.terms import meaning
from compactkit.model.context import Context
from compactkit.sessions import Session

_SOURCED_SHARE = 0.5
"""A summary's directive has a source if a passage by the user or in the rules has this share of its words."""


@dataclass(frozen=True)
class Audit:
    compaction: Compaction
    losses: Losses
    approvals: dict[str, list[Quotation]]
    """Each sentence of the summary that claims an approval, with the user's nearest words."""
    directives: list[str]
    """The summary's orders that come from neither the user nor the rules."""


def audit(context: Context, session: Session, list_all: bool = False) -> Iterator[Audit]:
    """The last readable summary's list of losses is always complete, and with `list_all` every one is."""
    # A reader that is asked for words skips the requests, which show whether a brief was missed.
    events = session.events(COMPACTIONS, with_summaries=True)
    compactions = [event for event in events if isinstance(event, Compaction)]
    summaries = [event for event in compactions if event.is_applied_summary and not event.subagent]
    conversation = Conversation(event for event in session.events(WORDS) if not isinstance(event, Compaction))
    replies_before = {message: before.text for before, message in pairwise(conversation.logged) if before.role == REPLY}
    rules = instructions.rules_files(context, sessions.root_of(session, context))
    last_readable = next((event for event in reversed(summaries) if event.summary), None)

    tracker, quotations, sources = LossTracker(), Quotations(rules), SentenceIndex(rules)
    unread = deque(conversation.messages)
    for event in summaries:
        while unread and _precedes(unread[0], event):
            message = unread.popleft()
            tracker.add(message)
            quotations.add(message, replies_before.get(message, ""))
            sources.add(f"{quote_of(message)}\n{message.text}")
        losses = tracker.compare(event, is_complete=list_all or event is last_readable)
        # A record only quotes the log, so it makes up no approval or order.
        summary = "" if event.is_instant else ends_of(event.summary or "")
        approvals = {claim: quotations.nearest(claim) for claim in filter(claims_approval, summary_sentences(summary))}
        yield Audit(event, losses, approvals, _unsourced(summary, sources))


def _precedes(message: Message, event: Compaction) -> bool:
    """A message from another file was inherited from a parent session, so it precedes everything in this one."""
    return bool(message.file) or message.line < event.line


def _unsourced(summary: str, sources: SentenceIndex) -> list[str]:
    unsourced = []
    for sentence, wordings in directives_in(summary):
        has_source = (sources.contain(text, meaning(text), _SOURCED_SHARE, _SOURCED_SHARE) for text in wordings)
        if not claims_approval(sentence) and not any(has_source):
            unsourced.append(sentence)
    return list(dict.fromkeys(unsourced))
