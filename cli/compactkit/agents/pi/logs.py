"""pi's sessions: found as its documentation says, untested."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.model.place import Place
from compactkit.runtime.logs import pi

READER = pi


def files(place: Place) -> Iterator[Path]:
    sessions = (
        place.env.get("PI_CODING_AGENT_SESSION_DIR") or place.folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
    )
    return Path(sessions).glob("**/*.jsonl")
