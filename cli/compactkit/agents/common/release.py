"""Which release of an agent is installed."""

import re

from compactkit.agents.common.ask import ask
from compactkit.model.context import Context

Release = tuple[int, ...]


def installed_release(context: Context, program: str) -> Release | None:
    version = re.search(r"(\d+)\.(\d+)\.(\d+)", ask(context, [program, "--version"]) or "")
    return tuple(map(int, version.groups())) if version else None


def dotted(release: Release) -> str:
    return ".".join(map(str, release))
