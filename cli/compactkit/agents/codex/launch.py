"""Starts and resumes Codex."""

import json
from collections.abc import Callable, Sequence

from compactkit.agents.codex import settings
from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Restart, RunningSession, Syntax
from compactkit.agents.common.window import last_option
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
    from compactkit.agents.codex.threads import running_conversation  # only a restart needs psutil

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
