"""Claude Code: SessionStart fires after each compaction, a subagent's too."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial

from compactkit.agents.claude import parts
from compactkit.agents.claude.gate import CLEARED_BY, CLEARED_LOG
from compactkit.agents.claude.transcript import ends_with_a_plan, messages, read
from compactkit.core import events as ev
from compactkit.core import markers
from compactkit.core.brief.builder import AgentLimits, Brief, pins_for_subagent
from compactkit.core.checkpoint import Reader
from compactkit.core.conversation import Conversation
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Log, string
from compactkit.core.replies import with_context, with_notice

LIMITS = AgentLimits(parts.room_in(parts.MOST_PARTS), parts.size)
_FOR_THE_SUMMARISER = (
    "Keep every instruction, constraint and correction from the user word for word, also those that an earlier "
    "summary quotes. Add none of your own. Say what is finished, and what still awaits the user's approval."
)
_OUTCOME = "instant"
"""The marker that says what came of the module's call: `line` for a record, or `why_not`."""
_NO_MODULE = "the module for instant compaction did not answer (see `compactkit doctor`)"
_PINS_FROM_PLANNING = "compactkit: pinned by the user\nThe user pinned these while planning, and they still hold."


def respond(call: HookInvocation) -> object:
    if call.event == "instant":
        return _compact_instantly(call)
    if call.event == "steer":
        return _before_summary(call) if call.claim() else None
    if call.event == PIN_EVENT:
        return _acknowledge(call)
    if call.event == SUBAGENT_EVENT:
        pins = call.pins_to_pass_on(_main_reader(call), _main_log(call))
        return with_context("SubagentStart", pins_for_subagent(pins, parts.CAP, parts.size)) if pins else None
    if call.field(CLEARED_LOG):
        return _after_clear(call, call.field(CLEARED_LOG))
    relay = parts.Relay(call.payload)
    with relay.as_first_hook():
        return _after_compaction(call, relay) if call.claim() else None


def _compact_instantly(call: HookInvocation) -> object:
    """With no reply, the module lets the normal summary run. Either way, the next hook tells the user."""
    from compactkit.agents.claude.instant import replacement
    from compactkit.core.instant import HandOver

    _note_outcome(call, why_not="compactkit failed (see `compactkit doctor --verbose`)")
    try:
        log, load = _own_log(call)
        reply = replacement(call, _main_log(call), log, load)
    except HandOver as reason:
        _note_outcome(call, why_not=str(reason))
        return None
    # Without the marker, a brief would repeat the record.
    return reply if _note_outcome(call, line=call.notice(is_instant=True)) else None


def _before_summary(call: HookInvocation) -> str:
    """PreCompact fires only for the normal summary."""
    if "line" in (markers.read(_OUTCOME, _thread(call)) or {}):
        _note_outcome(call, why_not="Claude Code did not take the record")
    return _FOR_THE_SUMMARISER


def _after_compaction(call: HookInvocation, relay: parts.Relay) -> object:
    outcome = markers.take(_OUTCOME, _thread(call)) or {}
    if "line" in outcome:  # the record holds all that a brief would
        return with_notice(string(outcome["line"]))
    log, load = _own_log(call)
    brief = call.prepare(LIMITS, log, load)
    why_not = string(outcome.get("why_not")) or (_NO_MODULE if call.options.instant else "")
    return _send_in_parts(call, brief, relay, why_not)


def _note_outcome(call: HookInvocation, **facts: str) -> bool:
    return markers.save(_OUTCOME, _thread(call), **facts)


def _thread(call: HookInvocation) -> str:
    return "_".join(filter(None, (call.field("session_id"), re.sub(r"\W", "_", call.field("agent_id")))))


def _after_clear(call: HookInvocation, log: str) -> object:
    """Approving a plan with "clear context" goes on with the same work. A plain /clear is a clean slate."""
    pins = list(call.pins(read, log).by_text)
    if not pins:
        return None
    if ends_with_a_plan(Log(log), call.field(CLEARED_BY)):
        return _reply(pins_for_subagent(pins, parts.CAP, parts.size, _PINS_FROM_PLANNING))
    return with_notice(call.left_behind(len(pins), session=os.path.basename(log).partition(".")[0]))


def _acknowledge(call: HookInvocation) -> object:
    """UserPromptSubmit also fires for what Claude Code writes itself, such as a background task's report."""
    text = messages.typed_text(call.field("prompt"))
    if call.field("agent_id") or text.startswith(messages.NOTICES) or messages.wakeup_cause({}, text):
        return None
    text = messages.without_preamble({"entrypoint": os.environ.get("CLAUDE_CODE_ENTRYPOINT")}, text)
    if command := re.match(r"(/[\w:-]+)\s+", text):
        prompt = ev.Message(ev.COMMAND, f"{command[1]} {text[command.end() :]}")
    else:
        prompt = ev.Message(ev.PROMPT, text)
    return with_notice(call.acknowledge(read, _main_log(call), prompt))


def _own_log(call: HookInvocation) -> tuple[str, Callable[[], Conversation]]:
    """The log of the thread that compacts, and what reads it."""
    main_log = _main_log(call)
    if not call.field("agent_id"):
        return main_log, partial(call.conversation, _main_reader(call), main_log)
    call.read_parents_pins(_main_reader(call), main_log)
    log = _subagents_log(main_log, os.path.basename(call.field("agent_id")))
    return log, partial(call.conversation, read, log)


def _main_reader(call: HookInvocation) -> Reader:
    """The prompt's id is the main thread's, in a subagent's hook too."""
    return partial(read, prompt_id=call.field("prompt_id"))


def _send_in_parts(call: HookInvocation, brief: Brief, relay: parts.Relay, why_not_instant: str) -> object:
    text = call.send(brief, parts.room_in(relay.hooks_expected()))
    if parts.size(text) > parts.CAP:
        hooks = relay.wait_for_hooks()
        if parts.size(text) > parts.room_in(hooks):
            text = call.send(brief, parts.room_in(hooks))
    first, *later = parts.split(text)
    try:
        relay.hand_over([_reply(part) for part in later])
    except OSError as error:
        call.faults.append(error)
        first = call.send(brief, parts.CAP)
    return with_notice(call.notice(why_not_instant=why_not_instant), _reply(first))


def _reply(text: str) -> dict[str, object]:
    return with_context("SessionStart", text)


def _main_log(call: HookInvocation) -> str:
    log = call.field("transcript_path")
    if log and not os.path.isfile(log):  # some releases name a worktree's folder, while the log stays in the first one
        projects = os.path.dirname(os.path.dirname(log))
        log = _first_match(projects, "*", os.path.basename(log)) or log
    return log


def _subagents_log(main_log: str, subagent: str) -> str:
    folder, name = os.path.join(os.path.splitext(main_log)[0], "subagents"), f"agent-{subagent}.jsonl"
    if os.path.isfile(os.path.join(folder, name)):
        return os.path.join(folder, name)
    return _first_match(folder, "**", name) or ""  # a Workflow's subagents log in a folder for each run


def _first_match(folder: str, between: str, name: str) -> str | None:
    import glob

    return next(glob.iglob(os.path.join(glob.escape(folder), between, glob.escape(name)), recursive=True), None)
