"""The line that the user sees for a prompt with `pin:` or `unpin:`."""

import json
import os
from pathlib import Path

import pytest

from compactkit.core import state
from tests.support.hooks import (
    WITH_NOTICES,
    fire,
    fire_for_pins,
    forget_compactkit,
    notices_in,
    prompt_call,
)
from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import CHECKOUT, init_from_cache, kit, write

every_agent = pytest.mark.parametrize("agent", WITH_NOTICES)
EARLIER = ("pin: staging only", "pin: use tabs")


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache(*(f"--agent={name}" for name in WITH_NOTICES))


def reply_to(agent, text, earlier=EARLIER, **fields):
    log = LOGS[agent]().chat(*earlier)
    if earlier:
        log.save()
    event, payload = prompt_call(agent, log, text)
    return fire_for_pins(agent, event, {**payload, **fields})


def last_error():
    return state.last(os.environ, str(Path.cwd()), state.ERROR).get("message")


@every_agent
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Add retries.\npin: no new tables", 'pinned "no new tables" (3 pins)'),
        ("pin: use tabs", 'pinned "use tabs" (2 pins)'),
        ("unpin: staging", 'unpinned "staging only" (1 pin)'),
        ("unpin: production", 'no pin matches "production" (2 pins)'),
        ("unpin: tabs\npin: use spaces", 'unpinned "use tabs"; pinned "use spaces" (2 pins)'),
    ],
)
def test_each_outcome_is_one_line_and_the_model_gets_nothing(agent, text, line):
    reply = reply_to(agent, text)
    assert notices_in(reply) == [f"compactkit: {line}"]
    assert "additionalContext" not in reply


@every_agent
def test_the_first_prompt_has_no_log_yet(agent):
    assert notices_in(reply_to(agent, "pin: größer", earlier=())) == ['compactkit: pinned "größer" (1 pin)']
    assert last_error() is None


@pytest.mark.parametrize("escaped", [True, False], ids=["ascii-json", "utf8-json"])
@pytest.mark.parametrize(
    "text",
    [
        "PIN : it",
        "\n\n  pin:it",
        "First.\r\n Pin: it\r\n",
        "• pin：it",
        "First.\n12) pin: it",
        "* pin: it",
        "/review pin: it",
        '<pasted_content id="1">\npin: not this\n</pasted_content>\npin: it',
        "<ide_selection>pin: not this</ide_selection>\npin: it",
    ],
)
def test_the_gate_lets_each_form_of_a_pin_through(text, escaped):
    event, payload = prompt_call("claude", ClaudeLog(), text)
    reply = fire_for_pins("claude", event, json.dumps(payload, ensure_ascii=escaped).encode())
    assert notices_in(reply) == ['compactkit: pinned "it" (1 pin)']


@every_agent
def test_a_prompt_without_a_pin_line_gets_no_reply(agent):
    for text in ("Add retries.", "Pin the version.", "spin: fast", "Set the pin: 13", "gpio:\n  pin: 13"):
        assert reply_to(agent, text) == ""


@pytest.mark.parametrize("text", ["```\npin: 13\n```", "<task-notification>\npin: it\n</task-notification>"])
def test_what_the_brief_would_not_pin_is_not_acknowledged(text):
    assert reply_to("claude", text) == ""


@every_agent
def test_a_subagents_task_is_not_the_users(agent):
    assert reply_to(agent, "pin: it", agent_id="a1", agentId="a1") == ""


def test_the_users_text_stays_one_short_line_of_text():
    (line,) = notices_in(reply_to("claude", "pin: \x1b]0;title\x07\x9b2J\u202e\r" + "long " * 5_000 + "\npin: b" * 9))
    assert line.startswith(r'compactkit: pinned "\x1b]0;title\x07\x9b2J\u202e long')
    assert line.isprintable()
    assert len(line) < 160


@every_agent
@pytest.mark.parametrize("installed", [True, False])
def test_quiet_turns_it_off_unless_something_failed(agent, installed):
    write(".compactkit/config.yaml", f"agents: [{agent}]\nquiet: true\n")
    kit("sync")
    if not installed:
        forget_compactkit()
    reply = reply_to(agent, "pin: it")
    assert reply == "" if installed else "cannot restore your words and pins" in reply


@every_agent
def test_without_compactkit_the_user_is_warned(agent):
    forget_compactkit()
    (line,) = notices_in(reply_to(agent, "pin: it"))
    assert "cannot restore your words and pins" in line
    assert reply_to(agent, "Add retries.") == ""


@pytest.mark.parametrize("agent", ["claude", "copilot"])
def test_vs_code_gets_no_reply_from_another_agents_hook(agent, home):
    transcript = home / "Code/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/s1.jsonl"
    event, _ = prompt_call(agent, ClaudeLog(), "")
    assert (
        fire_for_pins(agent, event, {"session_id": "s1", "transcript_path": str(transcript), "prompt": "pin: a"}) == ""
    )


def test_claudes_hook_says_nothing_when_copilot_runs_it():
    assert fire_for_pins("claude", *prompt_call("claude", ClaudeLog(), "pin: it"), COPILOT_CLI="1") == ""


@pytest.mark.parametrize(
    ("agent", "plugin_file", "user_file"),
    [("claude", "hooks.json", ".claude/settings.json"), ("copilot", "copilot.json", ".copilot/hooks/compactkit.json")],
)
def test_a_plugin_a_global_and_a_team_setup_each_answer_and_together_give_one_line(agent, plugin_file, user_file, home):
    kit("init", "--global", "--agent", agent)
    plugin = {"PLUGIN_ROOT": str(CHECKOUT), "CLAUDE_PLUGIN_ROOT": str(CHECKOUT)}
    for file in (CHECKOUT / "hooks" / plugin_file, home / user_file):
        event, payload = prompt_call(agent, ClaudeLog(), "pin: it")
        entry = json.loads(file.read_text())["hooks"][event][-1]
        command = entry.get("bash") or entry["hooks"][0]["command"]
        assert notices_in(fire(agent, event, payload, command=command, **plugin)) == ['compactkit: pinned "it" (1 pin)']
        assert fire_for_pins(agent, event, payload) == ""


@every_agent
def test_a_prompt_without_a_pin_line_loads_nothing_of_the_brief(agent, home, hook_python):
    spy = write(home / "python", f'#!/bin/sh\nexec "{hook_python}" -X importtime "$@" 2>"{home}/imports"\n')
    spy.chmod(0o755)
    record = home / ".local/state/compactkit/interpreter"
    write(record, record.read_text().replace(hook_python, str(spy)))
    assert reply_to(agent, "Add retries.") == ""
    imports = (home / "imports").read_text()
    assert "compactkit.core.gate" in imports
    assert "compactkit.core.brief" not in imports
