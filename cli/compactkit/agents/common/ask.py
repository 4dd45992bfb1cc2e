"""Asks an installed agent about itself, in a scratch home and with no network."""

import os
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory, TemporaryFile

from compactkit.core.platform import process_group
from compactkit.model.context import Context

TIMEOUT = 20

Release = tuple[int, ...]


def ask(
    context: Context,
    command: Sequence[str],
    env: Mapping[str, str] | None = None,
    files: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str | None:
    """What the command prints, or None if it is not installed, fails or hangs.

    It runs in a temporary home that holds only `files`, with no keys, behind a proxy that refuses every connection.
    """
    program = which(command[0], path=context.env.get("PATH"))
    if not program:
        return None
    with suppress(OSError, ValueError), TemporaryDirectory(ignore_cleanup_errors=True) as home, _closed_port() as proxy:
        for name, text in (files or {}).items():
            Path(home, name).write_text(text, encoding="utf-8")
        scratch_env = {
            **(env or {}),
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "HOME": home,
            "TMPDIR": home,
            "PATH": context.env.get("PATH", os.defpath),
        }
        return _run([os.path.abspath(program), *command[1:]], home, scratch_env, stdin)
    return None


@contextmanager
def _closed_port() -> Iterator[str]:
    """The URL of a port that is reserved but not listened on."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        _, port = reserved.getsockname()
        yield f"http://127.0.0.1:{port}"


def _run(command: list[str], cwd: str, env: dict[str, str], stdin: str) -> str | None:
    # A file, not a pipe: a child that the agent leaves behind would hold a pipe open.
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.DEVNULL}
        with process_group(command, cwd=cwd, env=env, **streams) as process, suppress(subprocess.TimeoutExpired):
            process.communicate(stdin.encode(), TIMEOUT)
        output.seek(0)
        return None if process.returncode else output.read()


def installed_release(context: Context, program: str) -> Release | None:
    version = re.search(r"(\d+)\.(\d+)\.(\d+)", ask(context, [program, "--version"]) or "")
    return tuple(map(int, version.groups())) if version else None


def dotted(release: Release) -> str:
    return ".".join(map(str, release))
