"""Starts pi."""

import json

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest
from compactkit.agents.pi.transcript import HANDOFF
from compactkit.agents.pi.window import NEEDS_EXTENSION, VARIABLE

RESTART = None
MARKERS = ("PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL")
_SEND_AT_START = 'export default (pi) => pi.on("session_start", (e) => e.reason === "startup" && pi.sendMessage({}));\n'


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args), advice=f"It needs compactkit's extension. {NEEDS_EXTENSION}")
    if request.window:
        plan.env[VARIABLE] = str(request.window)
    if request.note:
        # An extension's message starts no turn, and is not taken for the user's words.
        message = json.dumps({"customType": HANDOFF, "content": request.note, "display": True})
        plan.prepend("--extension", plan.add_file(request.folder / "handoff.js", _SEND_AT_START.format(message)))
    return plan
