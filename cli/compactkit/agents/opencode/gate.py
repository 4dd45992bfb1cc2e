"""The plugin calls only when there is work, so every event is admitted."""

from __future__ import annotations

from compactkit.core.gate import Gate


class OpenCodeGate(Gate):
    def notice(self, line: str) -> object:
        return {"systemMessage": line}


GATE = OpenCodeGate
