"""The extension calls only when there is work, so pi's gate admits every event."""

from __future__ import annotations

from compactkit.core.gate import Gate


class PiGate(Gate):
    def notice(self, line: str) -> object:
        return {"systemMessage": line}


GATE = PiGate
