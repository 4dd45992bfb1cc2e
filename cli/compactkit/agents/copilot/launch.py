"""Starts and resumes Copilot CLI."""

import json
import re
from collections.abc import Callable, Sequence

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Restart, RunningSession, Syntax, last_match
from compactkit.agents.common.settings_files import read_json
from compactkit.agents.copilot.settings import user_folder
from compactkit.agents.copilot.window import HIGHEST, LIMIT, THRESHOLD, VARIABLES, fraction
from compactkit.core.brief.notes import TITLE
from compactkit.model.context import Context

MARKERS = ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "COPILOT_PROJECT_DIR")
_CHOOSES_A_SESSION = ("--continue", "--resume", "-r", "--session-id", "--name", "-n", "--worktree", "-w")
_PROMPTS = ("--interactive", "-i", "--fleet")
_PRINT_NOTE_ONCE = "cat note.json 2>/dev/null && rm note.json; true"  # else /new would get the note again
_TURN_EDGE = rb'(?m)^\{"type":"(assistant\.turn_(?:start|end)|abort|session\.(?:resume|error))"'
_NOTE_OR_COMPACTION = rb'(%s|"type":"session\.compaction_complete")' % re.escape(TITLE).encode()


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    env = request.context.env
    if request.window == "auto":
        plan.env = dict.fromkeys(VARIABLES)
    elif request.window and (threshold := fraction(request.window, env)):
        plan.highest = HIGHEST
        plan.env = {**dict.fromkeys(VARIABLES), THRESHOLD: f"{threshold:f}"}
    else:
        plan.advice = (
            "It takes a share of the model's limit, which is not known here. Give a percentage, as in `--window 60%`, "
            f"or export {LIMIT} for a custom provider."
        )
    if request.note:
        # A plugin's hook needs no folder trust, and its text becomes a message of its own.
        hooks = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": _PRINT_NOTE_ONCE}]}}
        plan.add_file(request.folder / "plugin.json", json.dumps({"name": "handoff", "hooks": "hooks.json"}))
        plan.add_file(request.folder / "hooks.json", json.dumps(hooks))
        plan.add_file(request.folder / "note.json", json.dumps({"additionalContext": request.note}))
        plan.prepend("--plugin-dir", request.folder)
    return plan


def conversation(context: Context, is_ours: Callable[[int], bool]) -> RunningSession | None:
    home = user_folder(context)
    states = read_json(home / "open-sessions-state.json", "user").data
    pid_by_session = {}
    for lock in home.glob("session-state/*/inuse.*.lock"):
        _, pid, *_ = lock.name.split(".")
        if lock.parent.name in states and pid.isdecimal() and is_ours(int(pid)):
            pid_by_session[lock.parent.name] = int(pid)
    if not pid_by_session:
        return None
    # One process can hold several sessions.
    newest = max(pid_by_session, key=lambda session: states[session].get("refreshedAt", ""))
    log = home / "session-state" / newest / "events.jsonl"
    has_log = log.exists()
    # In 1.0.102 either the flag or the log can be the first to show a turn.
    in_a_turn = has_log and last_match(log, _TURN_EDGE) == b"assistant.turn_start"
    idle = all(states[session].get("working") is False for session in pid_by_session) and not in_a_turn
    # 1.0.102 does not restore what a sessionStart hook added. After a compaction the brief has taken its place.
    has_note = has_log and last_match(log, _NOTE_OR_COMPACTION) == TITLE.encode()
    waits_for = None if idle else "its turn to end"
    return RunningSession(pid_by_session[newest], newest if has_log else None, waits_for, loses_note=has_note)


def resume(conversation: str | None, args: Sequence[str]) -> list[str]:
    kept = Syntax().without(args, *_CHOOSES_A_SESSION, *_PROMPTS)
    return [f"--resume={conversation}", *kept] if conversation else kept


RESTART = Restart(conversation, resume)
