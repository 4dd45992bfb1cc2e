"""Starts Gemini CLI."""

import json
import os
from collections.abc import Sequence

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Syntax
from compactkit.agents.gemini.other_hooks import DEFAULTS, SYSTEM, system_files
from compactkit.agents.gemini.transcript import NOTE
from compactkit.agents.gemini.window import DEFAULT, HIGHEST, explain, fraction
from compactkit.core.errors import UserError
from compactkit.core.platform import only_root_writes

RESTART = None
MARKERS = ("GEMINI_CLI", "GEMINI_CWD", "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID")
_THRESHOLD = "COMPACTKIT_GEMINI_THRESHOLD"
_SWITCHES = """
    -d --debug --skip-trust -s --sandbox -y --yolo --acp --experimental-acp -l --list-extensions --list-models
    --list-sessions --screen-reader --raw-output --accept-raw-output-risk
"""
SYNTAX = Syntax(_SWITCHES.split())


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args), highest=HIGHEST)
    if request.window:
        model = explain(request.context, None, request.args, probe=False).model
        _set_threshold(plan, request, DEFAULT if request.window == "auto" else fraction(request.window, model))
    if request.note:
        _refuse_a_first_prompt(request.args)
        plan.prepend("--session-file", plan.add_file(request.folder / "handoff.jsonl", _session(request.note)))
    return plan


def _set_threshold(plan: LaunchPlan, request: LaunchRequest, threshold: float) -> None:
    """There is no flag for it. Either a settings file refers to our variable, or we supply the system file."""
    plan.env[_THRESHOLD] = str(threshold)
    plan.advice = (
        f'To let launch set it, put "model": {{"compressionThreshold": "${{{_THRESHOLD}:-{DEFAULT}}}"}} '
        "in the settings file that wins, or in ~/.gemini/settings.json if none sets it."
    )
    system, defaults = system_files(request.context.env)
    if not os.path.exists(system) and only_root_writes(request.folder):
        settings = json.dumps({"model": {"compressionThreshold": threshold}})
        plan.env[SYSTEM] = str(plan.add_file(request.folder / "settings.json", settings))
        # Otherwise it would look for an administrator's defaults beside our file.
        plan.env[DEFAULTS] = defaults


def _refuse_a_first_prompt(args: Sequence[str]) -> None:
    """0.72.0 sends it before it has loaded the imported session, and then forgets that exchange."""
    if SYNTAX.without(args, None, "-i", "--prompt-interactive") != list(args):
        raise UserError(
            "Gemini CLI would send the prompt among your arguments without the note of --from",
            "Leave the prompt out, and type it when the note is on the screen.",
        )


def _session(note: str) -> str:
    """A session to import, in which the note is an exchange that is already over."""
    escaped = note.replace("</hook_context>", "&lt;/hook_context&gt;")
    # Gemini CLI drops a message that begins with the tag, so NOTE goes first.
    text = f"{NOTE}<hook_context>{escaped}</hook_context>"
    rows = [
        {"sessionId": "handoff", "projectHash": "handoff", "kind": "main"},
        {"id": "handoff-note", "type": "user", "content": [{"text": text}]},
        {"id": "handoff-read", "type": "gemini", "content": "I have read the note, and wait for your next request."},
    ]
    return "".join(f"{json.dumps(row)}\n" for row in rows)
