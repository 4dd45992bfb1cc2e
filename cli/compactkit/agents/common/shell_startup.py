"""A shell start-up file that prints, and so spoils the JSON with which a hook replies."""

import shutil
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
    """For an agent that runs its hooks in the user's own shell."""
    effect = (
        "each hook's reply: the model gets the text and the brief as raw JSON, or no brief if the text begins with ["
    )
    return _check(context, context.env.get("SHELL") or "bash", effect)


def check_bash_is_quiet(context: Context) -> Iterator[Finding]:
    """For an agent that runs its hooks in bash, and lets each have variables of its own."""
    return _check(context, "bash", "the reply of each hook that does not empty BASH_ENV, as ours do after `sync`")


def _check(context: Context, shell: str, effect: str) -> Iterator[Finding]:
    name, program = Path(shell).name, shutil.which(shell, path=context.env.get("PATH", ""))
    if is_windows(context) or name not in _STARTUP_FILES or not program or not Path(program).is_absolute():
        return
    started = subprocess.run(
        [program, "-c", ":"], env=context.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
    )
    if started.stdout.strip():
        message = f"{name} prints text when it starts, from {_STARTUP_FILES[name]}. That spoils {effect}."
        yield warning("shell-prints", message, "Print only in an interactive shell, or to stderr.")
