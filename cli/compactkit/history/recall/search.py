"""`recall`: searches whole logs, those of their subagents, and the tool output that they saved."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from compactkit import sessions
from compactkit.core.errors import UserError
from compactkit.history.recall import passages
from compactkit.history.recall.passages import Passage
from compactkit.history.recall.ranking import Ranking
from compactkit.history.recall.shortlist import Place, Queue, shortlist
from compactkit.history.recall.surroundings import Exchange, exchanges
from compactkit.sessions import Session
from compactkit.sessions.many import Progress
from compactkit.sessions.selection import Skipped

_OPENING_LINES = 100
"""Enough for a fork to name its parent."""
_FIRST_BATCH = 60
"""Lines of each kind."""
_LINES_PER_RESULT = 3
_BATCH_GROWTH = 12
_REWARDING_SHARE = 0.5
_THOROUGH_BATCH = 2000
"""Where less than that share of the first batch gave a candidate, this many more lines of its kind are read."""


class Results(NamedTuple):
    passages: list[Passage]
    """Masked and uncut, the best first."""
    exchanges: dict[Passage, Exchange]
    skipped: list[Skipped]


def search(chosen: Sequence[Session], query: str, limit: int, progress: Progress | None = None) -> Results:
    """One ranking over these sessions. Give the oldest first, so that a fork's copies are credited to its parent."""
    return _Search(query, limit, inherits=len(chosen) == 1).run(chosen, progress)


def whole(session: Session, where: str, may_leave_session: bool) -> list[Passage]:
    """The uncut passages at `where`, which is a match's line number or its `FILE:LINE`."""
    name, _, number = where.rpartition(":")
    path = Path(name) if name else session.path
    if name and not path.is_file():
        path = next((file for file in session.companions() if file.name == name), path)
    if not may_leave_session and path not in (session.path, *session.companions()):
        raise UserError("this file is not part of your own session", "Leave out --own to open it.", path)
    if re.fullmatch("[0-9]{1,12}", number):
        if name and path.is_file() and path in session.companions() and path.suffix != ".jsonl":
            return [passages.unmasked_output(path, session).masked()]
        log = _log_at(path, session)
        line = int(number)
        is_read_whole = passages.size(log) < passages.SMALL_LOG or not passages.is_line_based(log)
        read = passages.read_unmasked(log, None if is_read_whole else {line}, inherits=False)
        if found := [passage.masked() for passage in read if passage.line == line]:
            return found
    raise UserError(f"`{where}` is not the place of a message", "Give --open what a match shows in brackets.", path)


def _log_at(path: Path, session: Session) -> Session:
    if path == session.path:
        return session
    return session.companion(path) if path in session.companions() else sessions.identify(path)


class _Search:
    def __init__(self, query: str, limit: int, inherits: bool) -> None:
        self.ranking = Ranking(query, limit)
        self.inherits = inherits
        """Whether a fork is searched with its parent's messages. Among many sessions, the parent is one of them."""
        self.starts: dict[Path, Sequence[int]] = {}
        self.skipped: dict[Path, Skipped] = {}

    def run(self, chosen: Sequence[Session], progress: Progress | None) -> Results:
        logs, saved = self._sources(chosen)
        total_size = 0
        for log in logs:
            with self._skipping(log.path):
                total_size += passages.size(log)
        sifted = []
        for log in logs:
            with self._skipping(log.path):
                if total_size >= passages.SMALL_LOG and passages.is_line_based(log):
                    sifted.append(log)
                else:
                    self.ranking.add_all(passages.read_unmasked(log, inherits=self.inherits))
        for path, log in saved:
            with self._skipping(path):
                self.ranking.add(passages.unmasked_output(path, log))
        best = self._sift(sifted, progress) if sifted else self.ranking.best()
        return Results(best, exchanges(best, self.starts), list(self.skipped.values()))

    def _sources(self, chosen: Sequence[Session]) -> tuple[list[Session], list[tuple[Path, Session]]]:
        """The logs with those of their subagents, and each file of saved output with its session."""
        logs = {session.path: session for session in chosen}
        saved = []
        for session in chosen:
            for path in session.companions():
                if path.suffix != ".jsonl" and path.is_file():
                    saved.append((path, session))
                elif path.suffix == ".jsonl" and (path not in logs or session.is_own):
                    with self._skipping(path):
                        logs[path] = session.companion(path)
        return list(logs.values()), saved

    def _sift(self, logs: list[Session], progress: Progress | None) -> list[Passage]:
        """Parses ever larger batches of the likeliest lines. Many hold only a copy, an echo or a summary."""
        queues, self.ranking.weights, self.starts, skipped = shortlist(logs, self.ranking.terms, progress)
        self.skipped |= {skip.file: skip for skip in skipped}
        if self.inherits:
            with self._skipping(logs[0].path):
                opening = passages.read_unmasked(logs[0], range(_OPENING_LINES))
                self.ranking.add_all(passage for passage in opening if passage.file != logs[0].path)
        limit = self.ranking.limit
        size = max(_FIRST_BATCH, _LINES_PER_RESULT * limit)
        unrewarding = self._add_batches(logs, queues, size)
        self._add_batches(logs, unrewarding, _THOROUGH_BATCH)
        best = self.ranking.best()
        while len(best) < limit and any(queue.remaining for queue in queues):
            size *= _BATCH_GROWTH
            self._add_batches(logs, queues, size)
            best = self.ranking.best()
        return best

    def _add_batches(self, logs: list[Session], queues: list[Queue], size: int) -> list[Queue]:
        """Parses the next lines of each queue. Returns the queues that gave few candidates, and have more lines."""
        batches = {queue: queue.take(size) for queue in queues}
        found = self._add_lines(logs, [place for batch in batches.values() for place in batch])
        counts = {queue: sum(found[place] for place in batch) for queue, batch in batches.items()}
        return [queue for queue in queues if queue.remaining and counts[queue] < size * _REWARDING_SHARE]

    def _add_lines(self, logs: list[Session], places: list[Place]) -> Counter[Place]:
        """Returns how many new candidates each line gave."""
        lines_by_log: dict[int, set[int]] = defaultdict(set)
        for index, line in places:
            lines_by_log[index].add(line)
        found: Counter[Place] = Counter()
        for index, lines in sorted(lines_by_log.items()):
            log = logs[index]
            with self._skipping(log.path):
                for passage in passages.read_unmasked(log, lines, self.starts[log.path], inherits=False):
                    if self.ranking.add(passage):
                        found[index, passage.line] += 1
        return found

    @contextmanager
    def _skipping(self, path: Path) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.skipped[path] = Skipped(path, error.cause)
