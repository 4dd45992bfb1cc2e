"""Runs an agent's program so that nothing of it is left behind."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def process_group(command: Sequence[str], **how: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts the command, and at the end of the block ends it and whatever it has started."""
    process = subprocess.Popen(command, start_new_session=True, **how)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
