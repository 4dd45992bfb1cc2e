"""A subagent gets the user's pins, and none of their other words."""

import pytest

from tests.support.codex import set_limits
from tests.support.hooks import (
    WITH_NOTICES,
    fire,
    fire_for_pins,
    in_order,
    notices_in,
    subagent_start_call,
    text_in,
)
from tests.support.logs import LOGS, ClaudeLog, CodexLog
from tests.support.run import init_from_cache, kit, write

every_agent = pytest.mark.parametrize("agent", WITH_NOTICES)
PROMPTS = ("A secret plan.\npin: staging only", "pin: use tabs", "pin: no new tables", "unpin: tabs")


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache(*(f"--agent={name}" for name in WITH_NOTICES), "--rule=Never push.")


def start_subagent(agent, log):
    log.save()
    return fire_for_pins(agent, *subagent_start_call(agent, log))


def compact_subagent(agent, log):
    """The reply that carries the subagent's brief."""
    _, payload = subagent_start_call(agent, log)
    if agent == "copilot":
        log.subagent = "a1"
        log.user("Find the flaky test.", source="agent-main").save()
        fire(agent, "preCompact", {**payload, "sessionId": "a1"})
        return fire(agent, "postToolUse", {"sessionId": "a1", "agentId": "a1"})
    log.save()
    if agent == "claude":
        ClaudeLog(log.id, subagent="a1").user("Find the flaky test.").save()
        return fire(agent, "SessionStart", {**payload, "source": "compact"})
    meta = {"thread_source": "subagent", "session_id": log.id, "parent_thread_id": log.id}
    CodexLog("a1", meta=meta).user("Find the flaky test.").compact().save(payload["transcript_path"])
    fire(agent, "PostCompact", payload)
    return fire(agent, "PostToolUse", payload)


@every_agent
def test_at_its_start_it_gets_the_pins_that_stand(agent):
    reply = start_subagent(agent, LOGS[agent]().chat(*PROMPTS))
    assert text_in(reply).endswith("your task.\n- staging only\n- no new tables")
    assert "secret" not in reply
    assert notices_in(reply) == []


@every_agent
def test_after_its_compaction_it_gets_them_again(agent):
    reply = compact_subagent(agent, LOGS[agent]().chat(*PROMPTS))
    assert in_order(text_in(reply), "Never push.", "## Pinned by the user\n- staging only\n- no new tables\n", "flaky")
    assert "secret" not in reply
    assert notices_in(reply) == ["compactkit: restored 1 rule, 2 pins and 1 message for a subagent"]


@every_agent
def test_a_session_without_pins_gives_it_nothing(agent):
    assert start_subagent(agent, LOGS[agent]().chat("Pin the version.")) == ""


@every_agent
def test_once_all_are_unpinned_it_gets_nothing(agent):
    assert start_subagent(agent, LOGS[agent]().chat("pin: use tabs", "unpin: tabs")) == ""


@every_agent
def test_of_too_many_pins_it_gets_the_newest_and_is_told(agent):
    if agent == "codex":
        set_limits(None)
    pins = "\n".join(f"pin: 規則 {number} は守ること" for number in range(1_000))
    text = text_in(start_subagent(agent, LOGS[agent]().chat(pins)))
    assert 5_000 < (len(text) if agent == "claude" else len(text.encode())) <= 10_000
    assert text.endswith("- 規則 999 は守ること\nOther pins did not fit here. Say so in your answer.")


@every_agent
def test_quiet_does_not_hold_pins_back(agent):
    write(".compactkit/config.yaml", f"agents: [{agent}]\nquiet: true\n")
    kit("sync")
    assert "staging only" in start_subagent(agent, LOGS[agent]().chat(*PROMPTS))
