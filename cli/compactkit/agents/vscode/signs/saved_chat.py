"""The compactions in `chatSessions`. That file names its chat and needs no setting, but lags by up to a minute."""

from __future__ import annotations

import os
from collections.abc import Iterator

from compactkit.agents.vscode.signs.chat import Chat
from compactkit.agents.vscode.transcript.common import apply_change, metadata_of
from compactkit.core.jsonl import Log, Row, count, mapping, mappings, nested, string

_PROGRESS = "Compacted conversation"
"""What the chat shows, in an English editor."""
_MILLISECONDS = 1000


def compactions(chat: Chat) -> Iterator[float]:
    """For each compaction, the time from which a brief outlives it."""
    requests = _requests(chat)
    spared_from = _spared_from(requests)
    for request in requests:
        metadata = metadata_of(request)
        for summary in mappings(metadata.get("summaries")) or mappings([metadata.get("summary")]):
            if summary.get("text"):
                yield spared_from.get(string(summary.get("toolCallRoundId")), _time(request))
        if not metadata:  # the turn is still running, or was cancelled
            yield from _shown_as_progress(request, chat)


def commands_to_compact(chat: Chat) -> list[float]:
    """When the user sent each /compact."""
    return [_time(request) for request in _requests(chat) if nested(request, ("slashCommand", "name")) == "compact"]


def _requests(chat: Chat) -> list[Row]:
    if not os.path.isfile(chat.saved):
        return []
    rows = Log(chat.saved).rows()
    state = mapping(next(rows, {}).get("v"))
    for change in rows:
        apply_change(state, change)
    return mappings(state.get("requests"))


def _spared_from(requests: list[Row]) -> dict[str, float]:
    """For each round, when the history begins that a summary up to that round leaves alone."""
    times = {}
    for request in requests:
        rounds = mappings(metadata_of(request).get("toolCallRounds"))
        # A turn's last round calls no tool, so a brief that is later than it came with a later prompt.
        for index, covered in enumerate(rounds):
            following = rounds[min(index + 1, len(rounds) - 1)]
            times[string(covered.get("id"))] = _time(following)
    return times


def _shown_as_progress(request: Row, chat: Chat) -> Iterator[float]:
    """A notice has no time, so it takes that of the tool call or the prompt before it."""
    # The request's own time is from the machine that shows the window, whose clock may be ahead.
    time = min(_time(request), chat.timeline.last_prompt)
    for part in mappings(request.get("response")):
        time = chat.timeline.calls.get(string(part.get("toolCallId")), time)
        if part.get("kind") == "progressTaskSerialized" and nested(part, ("content", "value")) == _PROGRESS:
            yield time


def _time(row: Row) -> float:
    return (count(row.get("timestamp")) or 0) / _MILLISECONDS
