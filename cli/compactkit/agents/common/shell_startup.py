"""A start-up file that prints, for an agent that runs its hooks in the user's own shell."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.checks import Finding, warning
from compactkit.agents.common.install import is_windows
from compactkit.model.context import Context

_TIMEOUT_SECONDS = 10
_STARTUP_FILES = {"bash": "the file that BASH_ENV names", "zsh": ".zshenv"}
"""What each shell reads even when it is not interactive."""


def check_shell_is_quiet(context: Context) -> Iterator[Finding]:
    shell = Path(context.env.get("SHELL", ""))
    if is_windows(context) or shell.name not in _STARTUP_FILES or not os.access(shell, os.X_OK):
        return
    started = subprocess.run(
        [shell, "-c", ":"], env=context.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
    )
    if started.stdout.strip():
        message = (
            f"{shell.name} prints text when it starts, from {_STARTUP_FILES[shell.name]}. That spoils each hook's "
            "reply: the model gets the text and the brief as raw JSON, or no brief if the text begins with [."
        )
        yield warning("shell-prints", message, "Print only in an interactive shell, or to stderr.")
