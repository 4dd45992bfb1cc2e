"""Reads many logs, in several processes if they are large."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from compactkit.core.errors import UserError
from compactkit.core.platform import usable_cores, worker_context
from compactkit.sessions.selection import Skipped
from compactkit.sessions.session import Session

Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""A callback that takes the bytes read so far and the total."""

_LARGE_BYTES = 100_000_000
"""From this total on, reading is slow enough to be worth worker processes and a progress bar."""
_MAX_WORKERS = 4
_MAX_CHUNK_SIZE = 8
_MIN_CHUNKS = 32
"""Logs differ greatly in size, so it takes many chunks to keep every worker busy."""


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
