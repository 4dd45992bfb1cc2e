"""Tells this machine's launchers where compactkit is installed."""

from collections.abc import Mapping
from pathlib import Path

from compactkit.core import platform, state


def record_interpreter(home: Path, env: Mapping[str, str]) -> bool:
    """True if it replaced the record of another installation. Raises OSError if the home folder is read-only."""
    env = {**env, "HOME": str(home)}
    replaced = state.record_program(env, "interpreter")
    Path(platform.state_folder(env), state.NOT_STARTED).unlink(missing_ok=True)
    return replaced
