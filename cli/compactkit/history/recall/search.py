"""`recall`: searches whole logs, those of their subagents, and the tool output that they saved."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from compactkit import sessions
from compactkit.core.errors import UserError
from compactkit.history.recall import passages
from compactkit.history.recall.passages import Passage
from compactkit.history.recall.ranking import Ranking
from compactkit.history.recall.surroundings import Exchange, exchanges
from compactkit.sessions import Session
from compactkit.sessions.many import Progress, read_each
from compactkit.sessions.selection import Skipped, skipping


class Results(NamedTuple):
    passages: list[Passage]
    """Masked and uncut, the best first."""
    exchanges: dict[Passage, Exchange]
    skipped: list[Skipped]


def search(chosen: Sequence[Session], query: str, limit: int, progress: Progress | None = None) -> Results:
    """One ranking over these sessions. Give the oldest first, so that a fork's copies are credited to its parent."""
    skipped: list[Skipped] = []
    ranking = Ranking(query, limit)
    inherits = len(chosen) == 1  # among many sessions, a fork's parent is one of them

    def rank(session: Session) -> None:
        ranking.add_all(passages.read_unmasked(session, inherits))

    results = read_each(_with_subagents(chosen, skipped), rank, progress, max_workers=1)
    skipped += filter(None, results)
    for session in chosen:
        for path in session.log.saved_output():
            with skipping(path, skipped):
                ranking.add(passages.unmasked_output(path, session))
    best = ranking.best()
    return Results(best, exchanges(best), skipped)


def _with_subagents(chosen: Sequence[Session], skipped: list[Skipped]) -> list[Session]:
    by_log = {session.log: session for session in chosen}
    for session in chosen:
        for log in session.log.subagents():
            if log not in by_log or session.is_own:
                with skipping(log.path, skipped):
                    by_log[log] = session.subagent_in(log)
    return list(by_log.values())


def whole(session: Session, where: str, may_leave_session: bool) -> list[Passage]:
    """The uncut passages at `where`, which is a match's line number or its `NAME:LINE`."""
    name, _, number = where.rpartition(":")
    if re.fullmatch("[0-9]{1,12}", number):
        for path in session.log.saved_output():
            if name in (path.name, str(path)):
                return [passages.unmasked_output(path, session).masked()]
        read = passages.read_unmasked(_session_named(name, session, may_leave_session), inherits=False)
        if found := [passage.masked() for passage in read if passage.line == int(number)]:
            return found
    fix = "Give --open what a match shows in brackets."
    raise UserError(f"`{where}` is not the place of a message", fix, session.path)


def _session_named(name: str, session: Session, may_leave_session: bool) -> Session:
    """The session itself, one of its subagents, or another log, such as the parent of a fork."""
    if not name or Path(name) == session.path:
        return session
    for log in session.log.subagents():
        if name in (log.key or log.path.name, str(log.path)):
            return session.subagent_in(log)
    if not may_leave_session:
        raise UserError("this file is not part of your own session", "Leave out --own to open it.", Path(name))
    return sessions.identify(Path(name))
