"""Which logs a command over many sessions reads, and the reading of them, in several processes if large."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from compactkit import sessions
from compactkit.agents.base import Agent
from compactkit.core.errors import UserError
from compactkit.core.platform import usable_cores, worker_context
from compactkit.model.context import Context
from compactkit.sessions.session import Session, describe, logs_in

Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""A callback that takes the bytes read so far and the total."""
_LARGE_BYTES = 100_000_000
"""From this total on, reading is slow enough to be worth worker processes and a progress bar."""
_MAX_WORKERS = 4
_MAX_CHUNK_SIZE = 8
_MIN_CHUNKS = 32
"""Logs differ greatly in size, so it takes many chunks to keep every worker busy."""


@dataclass(frozen=True)
class Skipped:
    file: Path
    reason: str


@contextmanager
def skipping(file: Path, skipped: list[Skipped]) -> Iterator[None]:
    """Notes, once, that the file cannot be read, and goes on."""
    try:
        yield
    except UserError as error:
        if (skip := Skipped(file, error.cause)) not in skipped:
            skipped.append(skip)


def select(
    context: Context, paths: Sequence[Path], everywhere: bool, agents: Sequence[Agent]
) -> tuple[list[Session], list[Skipped]]:
    """The files and folders named, or else the agents' own logs of this repository or of all. The oldest first."""
    skipped: list[Skipped] = []
    logs = [] if paths else sessions.logs_of(context, agents)
    for path in paths:
        for file in _files_in(path, skipped):
            with skipping(file, skipped):
                logs += logs_in(file)
    by_real_place = {(os.path.realpath(log.path), log.key): (agent, log) for agent, log in logs}
    identified: list[Session] = []
    for agent, log in by_real_place.values():
        with skipping(log.path, skipped):
            identified.append(describe(agent, log))
    identified = _with_their_parents_folders(identified)
    selected = [session for session in identified if not agents or session.agent in agents]
    if not (paths or everywhere):
        selected = list(sessions.in_any_worktree(selected, context))
        # Report an unreadable file, unless every readable log in its folder belongs to another repository.
        our_folders = {session.path.parent for session in selected}
        other_folders = {session.path.parent for session in identified} - our_folders
        skipped = [skip for skip in skipped if skip.file.parent not in other_folders]
    # A fork repeats its parent's records. Oldest first, they are credited to the parent.
    selected.sort(key=lambda session: (session.started or "", session.log.modified()))
    return selected, skipped


def _with_their_parents_folders(found: list[Session]) -> list[Session]:
    """A subagent's log ends with its task, so it does not show that the session moved later."""
    parents = {(session.agent.name, session.id): session for session in found if not session.subagent}
    placed = []
    for session in found:
        parent = parents.get((session.agent.name, session.id)) if session.subagent else None
        if parent and parent.cwd:
            placed.append(replace(session, cwd=parent.cwd, top_folder=parent.top_folder, parent=parent))
        else:
            placed.append(session)
    return placed


def _files_in(path: Path, skipped: list[Skipped]) -> Iterator[Path]:
    if not os.path.lexists(path):
        raise UserError("no such file or folder", "Name a session log, or a folder that holds some.", path)
    if not path.is_dir():
        yield path.absolute()
        return

    def skip_folder(error: OSError) -> None:
        skipped.append(Skipped(Path(error.filename), f"cannot read the folder: {error.strerror}"))

    for folder, _, names in os.walk(path.absolute(), onerror=skip_folder):
        for name in sorted(map(str, names)):
            lower = name.lower()
            if lower.endswith((".jsonl", ".jsonl.zst")) or (lower.startswith("session") and lower.endswith(".json")):
                yield Path(folder, name)


def read_each(
    sessions: Sequence[Session],
    read: Callable[[Session], Result],
    progress: Progress | None = None,
    max_workers: int = _MAX_WORKERS,
) -> Iterator[Result | Skipped]:
    """Yields each session's result, in order. With several workers, `read` must be picklable."""
    sizes = [session.log.size() for session in sessions]
    total = sum(sizes)
    is_large = total >= _LARGE_BYTES
    read_or_skip = partial(_read_or_skip, read)
    workers = min(max_workers, usable_cores(), len(sessions))
    with ExitStack() as stack:
        results: Iterator[Result | Skipped] = map(read_or_skip, sessions)
        if is_large and workers > 1:
            from concurrent.futures import ProcessPoolExecutor

            with suppress(OSError, NotImplementedError):  # some sandboxes have no semaphores
                pool = ProcessPoolExecutor(workers, worker_context(), _leave_ctrl_c_to_the_parent)
                stack.callback(pool.shutdown, cancel_futures=True)
                chunk_size = max(1, min(_MAX_CHUNK_SIZE, len(sessions) // _MIN_CHUNKS))
                results = pool.map(read_or_skip, sessions, chunksize=chunk_size)
        done = 0
        for result, size in zip(results, sizes, strict=True):
            done += size
            if progress and is_large:
                progress(done, total)
            yield result


def _read_or_skip(read: Callable[[Session], Result], session: Session) -> Result | Skipped:
    try:
        return read(session)
    except UserError as error:
        return Skipped(session.path, error.cause)


def _leave_ctrl_c_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
