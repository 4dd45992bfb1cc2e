"""Copilot: nothing fires after a compaction, so the first hook after `preCompact` delivers."""

from __future__ import annotations

import os
from functools import partial

from compactkit.agents.copilot import transcript
from compactkit.agents.copilot.gate import log_of, progress
from compactkit.agents.copilot.transcript.messages import NOTICE_OPENING, Prompt
from compactkit.core import rest
from compactkit.core.brief.builder import AgentLimits, pins_for_subagent
from compactkit.core.conversation import Conversation
from compactkit.core.events import PROMPT, Message
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.invocation import HookInvocation
from compactkit.core.replies import utf8_bytes

# Beside a summary, 1.0.102 keeps the first and the last prompts, in about 30,000 characters.
_FIRST_KEPT, _LAST_KEPT = 3, 16
_SURELY_KEPT_CHARACTERS = 25_000
_TOOL_CAP = 10_000
"""Bytes. All the hooks of one tool call share 10 KiB."""
_PROMPT_CAP = 100_000
"""Bytes. `userPromptSubmitted` passed 120,000 whole."""


def _likely_kept(conversation: Conversation) -> list[Message]:
    prompts = [message for message in conversation.messages if isinstance(message, Prompt)]
    ends = prompts[:_FIRST_KEPT] + prompts[_FIRST_KEPT:][-_LAST_KEPT:]
    if sum(len(prompt.text) for prompt in ends) >= _SURELY_KEPT_CHARACTERS:
        return []
    return list(ends)


def _limits(cap: int, restores_plan: bool) -> AgentLimits:
    return AgentLimits(cap, utf8_bytes, _likely_kept, keeps_reliably=False, restores_plan=restores_plan)


LIMITS = _limits(_TOOL_CAP, restores_plan=True)


def respond(call: HookInvocation) -> object:
    log = call.field("transcriptPath", "transcript_path")
    if call.event == PIN_EVENT:
        return _acknowledge(call)
    if call.event == SUBAGENT_EVENT:
        pins = call.pins_to_pass_on(transcript.read, log)
        return {"additionalContext": pins_for_subagent(pins, _TOOL_CAP, utf8_bytes)} if pins else None
    return _send_brief(call, log)


def _acknowledge(call: HookInvocation) -> object:
    """`userPromptSubmitted` names no log. It also fires for a subagent's task and for Copilot's own notices."""
    text = call.field("prompt")
    if call.field("agentId") or text.startswith(NOTICE_OPENING):
        return None
    return progress(call.acknowledge(transcript.read, log_of(call.field("sessionId")), Message(PROMPT, text)))


def _send_brief(call: HookInvocation, log: str) -> object:
    session, subagent = call.field("sessionId"), call.field("agentId", "agent_id") or None
    # The rest of an earlier brief is taken in either case, since a new compaction supersedes it.
    earlier_log, unsent = rest.take(session)
    has_compacted = call.event != "prompt" or "transcriptPath" in call.payload  # the marker adds that key
    if not has_compacted and not unsent:
        return None
    log = log if has_compacted else earlier_log
    if call.event == "prompt":
        limits = _limits(_PROMPT_CAP, restores_plan=False)
        read = partial(transcript.read, next_prompt=call.field("prompt"))
    else:
        # 1.0.102 brings plan.md back after a compaction in mid-turn, but not after /compact or a resume.
        has_plan_file = os.path.isfile(os.path.join(os.path.dirname(log), "plan.md"))
        limits = _limits(_TOOL_CAP, restores_plan=has_plan_file)
        read = partial(transcript.read, next_prompt=None)
    if subagent:
        call.read_parents_pins(transcript.read, log)
    brief = call.prepare(limits, log, lambda: _after_forgetting(call, call.conversation(read, log, subagent)))
    if not has_compacted:
        text = call.send_rest(brief, unsent)
    elif call.event == "prompt" or subagent:  # a subagent gets no next prompt
        text = call.send(brief)
    else:
        text = call.send_first_part(brief, session, log)
    return [progress(call.notice()), {"additionalContext": text}] if text else None


def _after_forgetting(call: HookInvocation, conversation: Conversation) -> Conversation:
    """The prompt that carries the brief is not in the log yet, and its `forget:` lines must already hold."""
    prompt = call.field("prompt")
    if not call.field("agentId") and not prompt.startswith(NOTICE_OPENING):
        conversation.next_prompt = Message(PROMPT, prompt)
    return conversation
