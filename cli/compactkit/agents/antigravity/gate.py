"""Antigravity, from its documentation, untested: no event marks a compaction, but the transcript gains a checkpoint."""

from __future__ import annotations

import os
import re

from compactkit.core import markers
from compactkit.core.gate import Gate

_CHECKPOINT = rb'"type": *"CHECKPOINT"'
_OPENING_CHECKPOINT = rb'"content": *"\{\{ CHECKPOINT 0 \}\}'
"""Every conversation has this one, and it is no compaction."""


class AntigravityGate(Gate):
    needs_sh = True
    project_key = "workspacePaths"

    def admits(self) -> bool:
        log = self.field("transcriptPath")
        if not os.path.isfile(log):
            return False
        with open(log, "rb") as file:
            checkpoints = [line for line in file if b"CHECKPOINT" in line and re.search(_CHECKPOINT, line)]
        if not checkpoints or (len(checkpoints) == 1 and re.search(_OPENING_CHECKPOINT, checkpoints[0])):
            return False
        return markers.create("seen", self.field("conversationId"), len(checkpoints))


GATE = AntigravityGate
