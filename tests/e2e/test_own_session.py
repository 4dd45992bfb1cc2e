"""A command that an agent runs defaults to that agent's own session."""

import json
import os
import re
import time

import pytest

from tests.e2e.scenario import AGENTS, TASK, TYPED, the_brief, wait_for_codexs_subagent
from tests.support.logs import ClaudeLog
from tests.support.scripted import Compact, delegate

pytestmark = pytest.mark.real

AN_HOUR = 3_600
COMMAND = "compactkit brief --json > brief.json"


def a_newer_session():
    log = ClaudeLog().chat("This is another terminal.").save()
    os.utime(log, (time.time() + AN_HOUR,) * 2)


@pytest.mark.parametrize("name", AGENTS)
def test_it_is_not_the_newest_session(protected, repo, name):
    agent = protected(name)
    agent.say(TYPED)
    a_newer_session()
    agent.say("Look it up.", agent.model.shell(COMMAND))

    brief = json.loads((repo / "brief.json").read_text())
    assert brief["agent"] == name
    assert "another terminal" not in brief["text"]


@pytest.mark.parametrize("name", ["claude", "copilot", "codex"])
def test_a_subagent_gets_its_own_log_or_its_parents(protected, repo, name):
    agent = protected(name)
    agent.say(TYPED)
    a_newer_session()
    waiting = [wait_for_codexs_subagent] if name == "codex" else []
    agent.say("Look it up.", delegate(agent, TASK, agent.model.shell(COMMAND)), *waiting)

    brief = json.loads((repo / "brief.json").read_text())
    assert brief["agent"] == name
    assert "another terminal" not in brief["text"]


def print_mode(agent, prompt, *steps):
    """A prompt to Claude Code with no tool allowed on the command line. Returns the last request."""
    agent.model.steps.extend(steps)
    agent.run("--permission-mode", "default", "--resume", agent.session, "-p", prompt)
    return agent.model.turns()[-1]


def follow_the_brief(agent, words):
    """A step that runs the command which the brief gives."""

    def step(request):
        command = re.search(r'`([^`]* recall [^`]*"WORDS"[^`]*)`', the_brief(request))[1]
        return agent.model.shell(command.replace("WORDS", words))

    return step


def subagent_that_recalls(agent):
    """Claude Code compacts only after a first call, and Codex sends the brief with the call after that."""
    shell = agent.model.shell
    return delegate(agent, TASK, shell("ls"), Compact(), shell("pwd"), follow_the_brief(agent, "flaky"))


def recalled(request):
    return "\n".join(text for text in request.strings if re.search(r"compactkit recall: \d+ passage", text))


@pytest.mark.parametrize("options", [[], ["--local"], ["--global"]], ids=["team", "local", "global"])
def test_claude_runs_the_briefs_command_with_no_question(protected, options):
    agent = protected("claude", *options)
    agent.say(TYPED)
    a_newer_session()
    request = print_mode(agent, "Look it up.", Compact(), follow_the_brief(agent, "billing"))
    assert TYPED in recalled(request)


def test_claudes_subagent_runs_it_with_no_question(protected):
    agent = protected("claude")
    agent.say(TYPED)
    print_mode(agent, "Look it up.", subagent_that_recalls(agent))
    assert TASK in recalled(agent.model.turns(subagent=True)[-1])


def test_claude_reaches_no_other_session_with_no_question(protected):
    agent = protected("claude")
    agent.say(TYPED)
    other = ClaudeLog().chat("The zebra is in another terminal.")
    log = other.save()
    variable, own = f"CLAUDE_CODE_SESSION_ID={other.id}", "compactkit recall --own"
    commands = [
        "compactkit recall zebra --all",
        f"compactkit recall zebra --session {log}",
        f"{own} zebra --all",
        f"{own} zebra --session {other.id}",
        f"{own} --open {log}:1",
        f"{variable} {own} zebra",
        f"env {variable} {own} zebra",
        f"export {variable}; {own} zebra",
        f"{variable}; {own} zebra",
        f"for CLAUDE_CODE_SESSION_ID in {other.id}; do {own} zebra; done",
        f"{own} billing",
    ]
    request = print_mode(agent, "Look it up.", *map(agent.model.shell, commands))
    assert "another terminal" not in request.text
    assert TYPED in recalled(request)


def test_codex_needs_no_rule_in_its_sandbox(protected, home):
    agent = protected("codex")
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace("danger-full-access", "read-only"))
    agent.say(TYPED)
    agent.say("Look it up.", Compact(), follow_the_brief(agent, "billing"))
    assert TYPED in recalled(agent.model.turns()[-1])


@pytest.mark.parametrize("name", ["copilot", "codex"])
def test_the_command_in_a_subagents_brief_works(protected, name):
    agent = protected(name)
    waiting = [wait_for_codexs_subagent] if name == "codex" else []
    agent.say(TYPED, subagent_that_recalls(agent), *waiting)
    assert TASK in recalled(agent.model.turns(subagent=True)[-1])


def test_a_forked_claude_session_is_its_own(protected):
    agent = protected("claude")
    agent.say(TYPED)
    agent.model.steps.extend([Compact(), follow_the_brief(agent, "flaky")])
    agent.run("--permission-mode", "default", "--resume", agent.session, "--fork-session", "-p", TASK)
    assert TASK in recalled(agent.model.turns()[-1])
