"""The user's lines and a subagent's pins, through the hook commands for Windows."""

import pytest

from tests.support import hooks as posix
from tests.support.hooks import WITH_NOTICES, forget_compactkit, notices_in, prompt_call, subagent_start_call
from tests.support.logs import LOGS, ClaudeLog
from tests.support.powershell import (
    as_on_windows,
    compaction,
    context_in,
    fire,
    needs_powershell,
    reply_of,
    start_powershell,
)
from tests.support.run import kit, write

pytestmark = [needs_powershell, pytest.mark.real, pytest.mark.slow]


def set_up(agent, *options):
    as_on_windows()
    kit("init", "--agent", agent, "--rule", "Never push.", *options)


@pytest.mark.parametrize("agent", WITH_NOTICES)
def test_the_line_after_a_compaction_with_and_without_compactkit(repo, agent):
    set_up(agent)
    log = LOGS[agent]().chat("pin: 名前", "Now add retries.").compact().save()
    assert notices_in(compaction(agent, log)) == ["compactkit: restored 1 rule, 1 pin and 1 message"]
    forget_compactkit()
    write(".compactkit/options.json", {"quiet": True})
    reply = fire(agent, "preCompact", {"sessionId": "s1"}) if agent == "copilot" else compaction(agent, log)
    assert "compactkit is missing" in reply, "quiet hides no fault"


def test_without_compactkit_gemini_is_told_once_and_its_request_is_left_alone(repo):
    set_up("gemini")
    forget_compactkit()
    assert "llm_request" not in compaction("gemini")
    assert compaction("gemini") == ""


@pytest.mark.parametrize(("agent", "options"), [("claude", ()), ("copilot", ("--local",)), ("codex", ("--global",))])
def test_a_pin_is_acknowledged(repo, agent, options):
    set_up(agent, *options)
    call = prompt_call(agent, LOGS[agent](), "First.\n• Pin：名前")
    assert notices_in(fire(agent, *call)) == ['compactkit: pinned "名前" (1 pin)']
    forget_compactkit()
    (line,) = notices_in(fire(agent, *prompt_call(agent, LOGS[agent](), "pin: it")))
    assert line.startswith("compactkit is missing")
    assert fire(agent, *prompt_call(agent, LOGS[agent](), "Add retries.")) == ""


def test_claudes_posix_command_for_prompts_shows_no_error_in_powershell(repo):
    set_up("claude")
    event, payload = prompt_call("claude", ClaudeLog(), "pin: it")
    assert reply_of(start_powershell(posix.command_of("claude", event)), payload) == ""


@pytest.mark.parametrize("agent", WITH_NOTICES)
def test_a_subagent_gets_the_pins(repo, agent):
    set_up(agent)
    log = LOGS[agent]().chat("pin: 名前")
    log.save()
    assert context_in(fire(agent, *subagent_start_call(agent, log))).endswith("\n- 名前")
