"""Starts OpenCode. It has no flag for a window or a note, so both go into the variable that holds a config."""

import json
import sys
from pathlib import Path

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest
from compactkit.agents.opencode import window
from compactkit.agents.opencode.settings import CONTENT
from compactkit.core.errors import UserError, with_file
from compactkit.edits.entries import Entry, JsonItem
from compactkit.edits.entries.base import apply_once

RESTART = None
MARKERS = ("OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID")
_NOTE_PLUGIN = """let note = %s;
export const Handoff = async () => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    // Parts are sorted by id, so this one comes before the prompt.
    const id = `prt_0${message.id}`;
    const part = { id, sessionID, messageID: message.id, type: "text", synthetic: true, text: note };
    if (note) parts.unshift({ ...part, metadata: { compactkit: { handoff: true } } });
    note = "";
  },
});
"""


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    edits: list[Entry] = []
    if request.window:
        # A config cannot unset another's limit, so `auto` asks for the most that the model allows.
        size = sys.maxsize if request.window == "auto" else request.window
        try:
            edits.append(window.launch_entry(request.context, size, request.args))
        except UserError as error:
            plan.advice = f"The reason is that {error.cause}. {error.fix}"
    if request.note:
        plugin = plan.add_file(request.folder / "handoff.js", _NOTE_PLUGIN % json.dumps(request.note))
        edits.append(JsonItem(Path(CONTENT), ("plugin",), plugin.as_uri(), comments=True, trailing_commas=True))
    config = request.context.env.get(CONTENT, "")
    for edit in edits:
        with with_file(Path(CONTENT)):
            config = plan.env[CONTENT] = apply_once(edit, config) or ""
    return plan
