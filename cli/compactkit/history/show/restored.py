"""Tells which messages a brief restored. A brief never rewords, so its sentences are compared whole."""

import re

from compactkit.core.brief.lines import GAP
from compactkit.core.brief.sentences import sentences
from compactkit.core.events import Compaction
from compactkit.core.text import flattened
from compactkit.history.show.said import SHORT, Statement, TrackedMessage

_LINE_MARKS = re.compile(r"^[ \t]*(?:[-*•>] [ \t]*)*", re.MULTILINE)
_LABEL = re.compile(
    r"^(?:(?:User|Task) ?)?(?:\((?:\w+ \w+: “.{0,1000}?”|[^()\n]{1,80})\))?:? (?:[-*•>] )?", re.MULTILINE
)
"""What the brief puts before a message: its speaker, and the question that it answers."""
_NOT_SENT = ("missing", "failed")


class LoggedBrief:
    def __init__(self, text: str) -> None:
        text = _LINE_MARKS.sub("", text.replace(GAP, "\n"))
        self.sentences = {*_flat_sentences(text), *_flat_sentences(_LABEL.sub("", text))}
        self._flat = flattened(text)

    def holds(self, tracked: TrackedMessage) -> bool:
        """All of a short message. The brief may cut a long one down to its opening or its instructions."""
        found = [sentence in self.sentences for sentence in key_sentences(tracked)]
        found += map(self.holds_statement, tracked.answered[:1])
        return all(found) if len(tracked.message.text) <= SHORT else any(found)

    def holds_statement(self, statement: Statement) -> bool:
        return flattened(_LINE_MARKS.sub("", statement.text)) in self._flat


def logged_brief(event: Compaction) -> LoggedBrief | None:
    """None where the log cannot tell what reached the model, as after a brief that the agent cut."""
    if event.brief in _NOT_SENT:
        return LoggedBrief("")
    if event.brief == "delivered" and event.brief_parts:
        return LoggedBrief("\n".join(event.brief_parts))
    return None


def key_sentences(tracked: TrackedMessage) -> list[str]:
    """The sentences by which a message is recognised in a brief."""
    text = tracked.message.text
    if len(text) <= SHORT:
        return _flat_sentences(_LINE_MARKS.sub("", text))
    strongest = max(tracked.statements, key=lambda statement: statement.strength)
    opening = _flat_sentences(_LINE_MARKS.sub("", text[:SHORT]))[:1]
    return [*opening, flattened(_LINE_MARKS.sub("", strongest.text))]


def _flat_sentences(text: str) -> list[str]:
    return [flattened(sentence) for sentence in sentences(text)]
