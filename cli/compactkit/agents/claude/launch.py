"""Starts and resumes Claude Code."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from compactkit.agents.claude.settings import user_folder
from compactkit.agents.claude.threshold import OFF_SWITCHES, PERCENT, WINDOW
from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Restart, RunningSession, Syntax
from compactkit.agents.common.settings_files import read_json
from compactkit.agents.common.window import last_option
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.files import read_text

MARKERS = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
)
_SWITCHES = """
    --allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --background --bare --bg --brief -c
    --chrome --continue --dangerously-skip-permissions --desktop --disable-slash-commands
    --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --ide --include-hook-events
    --include-partial-messages --no-chrome --no-session-persistence -p --print --replay-user-messages --restricted
    --safe-mode --strict-mcp-config --tmux --verbose
"""
_LISTS = """
    --add-dir --allowed-tools --allowedTools --betas --disallowed-tools --disallowedTools --file --mcp-config --tools
"""
SYNTAX = Syntax(_SWITCHES.split(), _LISTS.split())
_DEFEATS_THE_WINDOW = (PERCENT, *sorted(OFF_SWITCHES))
_CHOOSES_A_SESSION = """
    --continue -c --resume -r --session-id --fork-session --from-pr --teleport --worktree -w --tmux
""".split()
_PROMPT_FILE = "--append-system-prompt-file"
_WAITS_FOR = {"idle": None, "busy": "its turn to end", "waiting": "your answer to its question"}


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    if request.note:
        text = request.note
        if user_file := _take(plan, _PROMPT_FILE):
            text = f"{_read(request.context.cwd / user_file)}\n\n{text}"
        plan.prepend(_PROMPT_FILE, plan.add_file(request.folder / "handoff.md", text))
    if request.window:
        value = "" if request.window == "auto" else str(request.window)
        plan.env = {**dict.fromkeys(_DEFEATS_THE_WINDOW), WINDOW: value or None}
        # Any settings file's `env` block beats the environment. Only `--settings` beats those, and only the last one.
        settings = _user_settings(_take(plan, "--settings"), request.context.cwd)
        settings["env"] = {**settings.get("env", {}), WINDOW: value}
        plan.prepend("--settings", plan.add_file(request.folder / "settings.json", json.dumps(settings)))
        if request.window == "auto":
            _take(plan, "--autocompact")
            plan.prepend("--autocompact", "auto")
    return plan


def conversation(context: Context, is_ours: Callable[[int], bool]) -> RunningSession | None:
    home = user_folder(context)
    for path in home.glob("sessions/*.json"):  # each is named after a process id
        if not path.stem.isdecimal() or not is_ours(int(path.stem)):
            continue
        state = read_json(path, "user").data
        if state.get("kind") == "interactive" and {"sessionId", "status", "cwd"} <= state.keys():
            session_id = state["sessionId"]
            has_log = any((folder / f"{session_id}.jsonl").exists() for folder in home.glob("projects/*"))
            waits_for = _WAITS_FOR.get(state["status"], "its background work to end")
            return RunningSession(int(path.stem), session_id if has_log else None, waits_for, Path(state["cwd"]))
    return None


def resume(conversation: str | None, args: Sequence[str]) -> list[str]:
    kept = SYNTAX.without(args, None, *_CHOOSES_A_SESSION)
    return ["--resume", conversation, *kept] if conversation else kept


def _take(plan: LaunchPlan, option: str) -> str | None:
    """Removes an option from the arguments, and returns its value."""
    value = last_option(plan.args, option)
    plan.args = SYNTAX.without(plan.args, option)
    return value


def _read(path: Path) -> str:
    text = read_text(path)
    if text is None:
        fix = "Correct the path. A relative one starts at the repository's root."
        raise UserError("there is no such file", fix, path)
    return text.removeprefix("\ufeff")


def _user_settings(value: str | None, cwd: Path) -> dict[str, Any]:
    if value is None:
        return {}
    file = None if value.lstrip().startswith("{") else cwd / value
    fix = "Correct it: Claude Code reads plain JSON, with no comments and no trailing commas."
    try:
        settings = json.loads(_read(file) if file else value)
    except json.JSONDecodeError as error:
        where = (file, error.lineno, error.colno) if file else ()
        raise UserError(f"--settings is not valid JSON: {error.msg}", fix, *where) from error
    except RecursionError as error:
        raise UserError("--settings is nested too deeply", fix, file) from error
    if not isinstance(settings, dict) or not isinstance(settings.get("env", {}), dict):
        cause = "--settings and its `env` must be JSON objects"
        raise UserError(cause, 'Write it as {"env": {"NAME": "value"}}.', file)
    return settings


RESTART = Restart(conversation, resume)
