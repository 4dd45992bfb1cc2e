"""OpenCode's sessions, which are all in one database."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from compactkit.agents.common.log import FullLog, SessionDetails, SessionLog, Unreadable, UnreadableStore
from compactkit.agents.opencode import database, transcript
from compactkit.core.errors import UserError
from compactkit.core.events import Event, Start
from compactkit.core.jsonl import Row, count
from compactkit.model.context import Context

_BYTES_PER_PART = 2_000
"""Parts can be counted in an index, while adding up their lengths would read them all."""
_PARTS = "select count(*) from part where session_id = session.id"
_LISTING = f"select id, parent_id, directory, time_created, time_updated, ({_PARTS}) from session"


@dataclass(frozen=True)
class OpenCodeLog(SessionLog):
    """It carries its row of the listing, so that a database of many sessions is opened only once to find one."""

    start: Start = field(default=Start(None, None), compare=False)
    updated: float = 0
    parts: int = 0

    def events(self, want: str, max_records: int | None = None) -> Iterator[Event]:
        log = FullLog(str(self.path))
        events = transcript.read(log, want, self.key)
        yield from takewhile(lambda event: not max_records or event.line <= max_records, events)
        if log.damaged:
            yield Unreadable(log.damaged)

    def describe(self) -> tuple[Start, SessionDetails]:
        return self.start, SessionDetails(self.start.cwd)

    def modified(self) -> float:
        return self.updated

    def size(self) -> int:
        return self.parts * _BYTES_PER_PART

    def subagents(self) -> list[SessionLog]:
        return _listed(self.path, f"{_LISTING} where parent_id = ? order by time_created", self.key)


def sessions(context: Context) -> Iterator[SessionLog]:
    for path in map(Path, database.paths(context.env, str(context.home))):
        try:
            yield from _listed(path, _LISTING) if path.is_file() else ()
        except UserError as error:
            yield UnreadableStore(path, cause=error.cause, fix=error.fix)


def sessions_in(path: Path, record: Row) -> list[SessionLog]:
    if record or path.suffix not in (".db", ".sqlite"):
        return []
    try:
        return _listed(path, _LISTING)
    except UserError:
        if path.match(database.NAMES):
            raise
        return []  # another program's


def _listed(path: Path, query: str, *values: str) -> list[SessionLog]:
    with database.opened(path) as connection:
        rows = connection.execute(query, values).fetchall()
    return [
        OpenCodeLog(path, key, transcript.start_of(key, parent, folder, created), (count(updated) or 0) / 1000, parts)
        for key, parent, folder, created, updated, parts in rows
    ]
