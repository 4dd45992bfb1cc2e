"""Masks a session's events. This is the one point at which a session's text is made safe to leave it."""

from collections.abc import Iterable, Iterator
from weakref import WeakSet

from compactkit.core import events as ev
from compactkit.core.dialogue.quote import quote_of
from compactkit.masking import Masker, answers
from compactkit.masking.values import names_a_password

_NOT_TEXT = frozenset(
    "brief call_id cwd file id kind outcome owner path repository role session subagent time trigger".split()
)
"""Ids, paths and fixed words. Every other field is masked, so a field that is added later is safe too."""


def learn_secrets(events: Iterable[ev.Event], masker: Masker) -> None:
    """Teaches the masker the secrets of the dialogue, so that it knows them in a text that is read by itself."""
    last_reply: dict[str | None, str] = {}
    last_message: dict[str | None, str] = {}
    for event in events:
        if not isinstance(event, ev.Message) or event.role in (ev.CALL, ev.OUTPUT) or not event.text.strip():
            continue
        thread = event.subagent
        if event.role == ev.REPLY:
            last_reply[thread] = event.text
            if names_a_password(event.text):  # masking every reply would take several times as long
                masker(event.text)
            continue
        masker(event.text)
        if event.role in (ev.PROMPT, ev.INTERJECTION):
            # The user may also announce a password in one message, and send it in the next.
            for question in (quote_of(event) or last_reply.get(thread, ""), last_message.get(thread, "")):
                masker.remember(answers.secrets_in(event.text, question))
            last_message[thread] = event.text


def masked_events(events: Iterable[ev.Event], masker: Masker, with_summaries: bool) -> Iterator[ev.Event]:
    """Later records fill a compaction in, so those that the caller has kept are masked when the reading ends."""
    compactions: WeakSet[ev.Compaction] = WeakSet()
    try:
        for event in events:
            if isinstance(event, ev.Compaction):
                compactions.add(event)
            elif not isinstance(event, ev.Usage):  # the commonest event holds only numbers and ids
                _mask_fields(event, masker)
            yield event
    finally:
        for compaction in sorted(compactions, key=lambda compaction: compaction.line):
            if not with_summaries:
                compaction.summary, compaction.kept, compaction.brief_parts = None, (), ()
            _mask_fields(compaction, masker)


def _mask_fields(record: object, masker: Masker) -> None:
    for name, value in vars(record).items():
        if value and name not in _NOT_TEXT:
            setattr(record, name, _masked(value, masker))


def _masked(value: object, masker: Masker) -> object:
    if isinstance(value, str):
        return masker(value)
    if isinstance(value, list | tuple):
        return type(value)(_masked(item, masker) for item in value)
    if isinstance(value, ev.FailedHook):
        _mask_fields(value, masker)
    return value
