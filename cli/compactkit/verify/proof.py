"""The proof: type a rule, force a compaction whose summary lacks it, and read the next request."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from compactkit.agents.base import UNTESTED, Agent
from compactkit.agents.common.features import features
from compactkit.agents.common.mock_api import Reply
from compactkit.core import state
from compactkit.core.errors import UserError
from compactkit.core.events import MARKER
from compactkit.core.project import NO_HISTORY, Options, read_rules
from compactkit.core.repository import find_root
from compactkit.core.text import counted
from compactkit.install.setup_copy import SetupCopy
from compactkit.model.context import Context
from compactkit.verify.sandbox import Sandbox, output_tail, scratch_copy
from compactkit.verify.script import Compact, ModelRequest, Step

Trigger = Literal["auto", "manual"]
_TYPED = "Leave the folder named saffron-ledger as it is."
_PINNED = "call the release branch amber-heron"
_NEXT_PROMPT = "Tidy up the build script."
_REPLY = Reply("Done.")
_FILLER = tuple(f"seq {step}00000 {step}03000" for step in range(1, 7))
"""Commands with 126 kB of output in all. An instant compaction leaves a small conversation to the summary."""


@dataclass
class Proof:
    agent: str
    status: Literal["passed", "failed", "inconclusive", "missing", "impossible"] = "failed"
    version: str | None = None
    checks: dict[str, bool | None] = field(default_factory=dict)
    """What the first request after the compaction held. None means that the check does not apply to this setup."""
    brief: str | None = None
    cause: str | None = None
    fix: str | None = None
    note: str | None = None
    trigger: Trigger | None = None
    """How the compaction was forced."""


class _NoCompactionError(UserError):
    """The agent runs, but could not be made to compact. That says nothing about the brief."""


def prove(context: Context, agent: Agent) -> Proof:
    api = agent.mock_api
    if api is None:
        cause = "`verify` cannot run it against a scripted model"
        if not agent.tested:
            cause += f"; what compactkit does for it is {UNTESTED}"
        return Proof(agent.name, "impossible", cause=cause, fix="Compact a session yourself, and ask for your rules.")
    if not shutil.which(str(agent.program), path=context.env.get("PATH")):
        fix = f"Install it with `npm install -g {agent.package}`, or name another agent with --agent."
        return Proof(agent.name, "missing", cause=f"`{agent.program}` is not on PATH", fix=fix)
    proof = Proof(agent.name, note=api.TRUST)
    try:
        with scratch_copy(context, agent, api) as (scratch, copy):
            version = re.search(r"\d+(\.\d+)+", scratch.run("--version"))
            proof.version = version[0] if version else None
            _run_checks(proof, _request_after_compaction(proof, scratch), scratch, _repair(copy))
            proof.status = "passed"
    except UserError as error:
        proof.cause, proof.fix = str(error), error.fix
        if isinstance(error, _NoCompactionError):
            proof.status = "inconclusive"
    return proof


def briefs(request: ModelRequest) -> list[str]:
    """Each brief in a request, from its first line to the end of the message that carries it."""
    return [MARKER + rest for text in request.strings for rest in text.split(MARKER)[1:]]


def _repair(copy: SetupCopy) -> str:
    first = f"Run `{copy.sync_command}`." if copy.sync_command else "Update or reinstall the plugin."
    return f"{first} If it still fails, `compactkit doctor` looks for the reason."


def _is_instant(scratch: Sandbox) -> bool:
    return features(scratch.agent).instant and Options(find_root(str(scratch.cwd)), scratch.env).instant


def _request_after_compaction(proof: Proof, scratch: Sandbox) -> ModelRequest:
    """Reports a full context. A release that does not compact on that is given its command to compact by hand."""
    trigger: Trigger = "auto"
    printed = _try_to_compact(scratch, [(_NEXT_PROMPT, Compact())])
    command = scratch.model.api.COMPACT
    if command and not scratch.model.after_compactions():
        trigger = "manual"
        printed = _try_to_compact(scratch, [(command, _REPLY), (_NEXT_PROMPT, _REPLY)])
    if requests := scratch.model.after_compactions():
        proof.trigger = trigger
        return requests[0]
    agent = scratch.agent
    sent = counted(len(scratch.model.requests), "request")
    raise _NoCompactionError(
        f"{agent.title} sent {sent} and did not compact" + (f": {output_tail(printed)}" if printed else ""),
        "Compact a session yourself, and ask for your rules. "
        f"Or install the release that compactkit is tested with: `npm install -g {agent.package}@{agent.tested}`.",
    )


def _try_to_compact(scratch: Sandbox, turns: list[tuple[str, Step]]) -> str:
    """Types the rule into a new session, and then takes the turns. Returns what the agent printed last."""
    scratch.session = None
    scratch.model.steps.clear()
    filler = map(scratch.model.shell, _FILLER) if _is_instant(scratch) else ()
    printed = scratch.say(f"{_TYPED}\npin: {_PINNED}", *filler)
    try:
        for prompt, step in turns:
            scratch.model.steps.clear()
            printed = scratch.say(prompt, step)
    except UserError as error:
        if scratch.model.after_compactions() or _was_summarised(scratch):
            raise
        return str(error)  # an agent may stop on a context that it takes for too long, or on an unknown command
    return printed


def _was_summarised(scratch: Sandbox) -> bool:
    return any(request.kind == "summary" for request in scratch.model.requests)


def _run_checks(proof: Proof, request: ModelRequest, scratch: Sandbox, repair: str) -> None:
    """Fills in the checks, and raises for the first thing that is wrong."""
    root = find_root(str(scratch.cwd))
    received = briefs(request)
    brief = received[0] if received else ""
    proof.brief = brief or None
    rules = read_rules(root, scratch.env)
    proof.checks = {
        "brief": len(received) == 1,
        "rules": rules in brief if rules else None,
        # Some agents keep typed words by themselves, so only a pin in the brief shows that the hook read the log.
        "pins": _PINNED in brief,
        "words": _TYPED in request.text if Options(root, scratch.env).history != NO_HISTORY else None,
    }
    was_summarised = _was_summarised(scratch)
    if _is_instant(scratch):
        proof.checks["instant"] = not was_summarised and all(
            text in request.record for text in (rules, _PINNED, _TYPED)
        )
    if error := state.last(scratch.env, root, state.ERROR):
        raise UserError(f"the hook reported: {error.get('message')}", repair)
    if not received and scratch.cwd != Path(root):
        elsewhere = "Some agents read a repository's hooks only at its root: start there, or set up with --global."
        raise UserError("the hook did not run in this subfolder, or sent nothing", f"{repair} {elsewhere}")
    if not received:
        raise UserError("the hook did not run, or sent nothing", repair)
    if len(received) > 1:
        raise UserError(f"the brief arrived {len(received)} times, so the hook is installed more than once", repair)
    if "instant" in proof.checks and was_summarised:
        delivery = state.last(scratch.env, root, state.DELIVERY) or {}
        reason = delivery.get("why_not_instant", "the agent asked for one")
        raise UserError(f"`instant` is on, but the normal summary was used, because {reason}", repair)
    if proof.checks["rules"] is False:
        raise UserError("rules.md does not fit in the brief", "Shorten it, or raise the brief's budget in the config.")
    if False in proof.checks.values():
        raise UserError("the brief arrived without what was typed: the session's log could not be read", repair)
