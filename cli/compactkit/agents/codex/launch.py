"""Starts and resumes Codex, and tells what a running one is doing."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from compactkit.agents.codex import settings, transcript
from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Restart, RunningSession, Syntax, last_match
from compactkit.agents.common.window import last_option
from compactkit.core.events import COMPACTIONS, Start
from compactkit.core.jsonl import Log
from compactkit.model.context import Context
from compactkit.model.tokens import MAX_WINDOW

MARKERS = ("CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID")
SYNTAX = Syntax(
    switches="""--all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox
    --dangerously-bypass-hook-trust --include-non-interactive --last --no-alt-screen --no-daemon --oss --search
    --strict-config --worktree --yolo""".split(),
    lists=("--image", "-i"),
)
_CHOOSES_A_SESSION = ("--all", "--include-non-interactive", "--last", "--worktree")
_INSTRUCTIONS = "developer_instructions"

_TURN_EDGE = rb'"payload":\{"type":"(task_started|task_complete|turn_aborted)"'


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    if request.note:
        _add_note(plan, request, request.note)
    if request.window:
        # A key cannot be unset from here, but Codex clamps a large limit to its default.
        limit = MAX_WINDOW if request.window == "auto" else request.window
        plan.prepend("-c", f"{settings.KEY}={limit}")
    # The shared daemon would give this session's hooks the environment of whoever started it.
    if not any(word.partition("=")[0] in ("--no-daemon", "--remote") for word in request.args):
        plan.prepend("--no-daemon")
    return plan


def conversation(context: Context, is_ours: Callable[[int], bool]) -> RunningSession | None:

    return running_conversation(is_ours)


def resume(conversation: str | None, args: Sequence[str]) -> list[str]:
    kept = SYNTAX.without(args, None, *SYNTAX.lists, *_CHOOSES_A_SESSION)
    return [*kept, "resume", conversation] if conversation else kept


def _add_note(plan: LaunchPlan, request: LaunchRequest, note: str) -> None:
    # Codex takes one profile and one set of developer instructions, and the user's own come first.
    has_instructions = any(file.get(_INSTRUCTIONS) for file in settings.load(request.context, request.args).all)
    if has_instructions or last_option(request.args, "-p", "--profile"):
        plan.args.append(plan.point_to(note, request.folder))
        return
    profile = f"compactkit-{request.folder.name}"
    text = json.dumps(note, ensure_ascii=False).replace("\x7f", "\\u007f")  # TOML, unlike JSON, forbids a raw DEL
    plan.add_file(settings.user_folder(request.context) / f"{profile}.config.toml", f"{_INSTRUCTIONS} = {text}\n")
    plan.prepend("--profile", profile)


RESTART = Restart(conversation, resume)


def running_conversation(is_ours: Callable[[int], bool]) -> RunningSession | None:
    processes = [psutil.Process(pid) for pid in psutil.pids() if is_ours(pid)]
    # Oldest first, since the agent may have run another `codex` as a tool.
    for process in sorted(processes, key=psutil.Process.create_time):
        with suppress(psutil.Error, OSError):
            files = [Path(file.path) for file in process.open_files()]
            if locks := [file for file in files if file.match("thread-writer-locks/[!.]*.lock")]:
                rollouts = [file for file in files if file.match("rollout-*.jsonl")]
                return _conversation(process.pid, locks, rollouts)
    return None


def _conversation(pid: int, locks: list[Path], rollouts: list[Path]) -> RunningSession:
    """A thread has no rollout until its first prompt. After `/new`, the old thread stays open for a while."""
    logs = {lock: _rollout_of(lock, rollouts) for lock in locks}
    last_used = {}
    for lock, log in logs.items():
        if log is None:
            last_used[lock] = lock.stat().st_mtime
        elif not _is_subagent_log(log):
            last_used[lock] = max(lock.stat().st_mtime, log.stat().st_mtime)
    newest = max(last_used, key=lambda lock: last_used[lock], default=None)
    thread_id = newest.stem if newest and logs[newest] else None
    is_busy = any(last_match(log, _TURN_EDGE) == b"task_started" for log in rollouts)
    return RunningSession(pid, thread_id, "its turn to end" if is_busy else None)


def _rollout_of(lock: Path, rollouts: list[Path]) -> Path | None:
    return next((log for log in rollouts if log.stem.endswith(lock.stem)), None)


def _is_subagent_log(log: Path) -> bool:
    start = next(transcript.read(Log(str(log)), COMPACTIONS), None)
    return isinstance(start, Start) and bool(start.owner)
