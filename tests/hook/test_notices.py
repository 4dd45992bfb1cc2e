"""The line that the user sees after a compaction."""

import os
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.hooks import WITH_NOTICES, compaction, configure, forget_compactkit, notices_in, text_in
from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import init_from_cache, kit, write

every_agent = pytest.mark.parametrize("agent", WITH_NOTICES)
NO_COMPACTKIT = "because compactkit is missing or failed. Install it, or run `compactkit doctor`."


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache(*(f"--agent={name}" for name in WITH_NOTICES), "--rule=Never push.", "--rule=Be brief.")


def line_after(*prompts):
    (line,) = notices_in(compaction("claude", ClaudeLog().chat(*prompts).compact().save()))
    return line


@every_agent
def test_it_counts_what_the_brief_holds_and_is_not_in_the_brief(agent):
    log = LOGS[agent]().chat("pin: staging only", "Always use tabs.", "thanks", "Now add retries.").compact()
    reply = compaction(agent, log.save())
    assert notices_in(reply) == ["compactkit: restored 2 rules, 1 pin and 2 messages"]
    assert "restored 2 rules" not in text_in(reply)


@pytest.mark.parametrize(
    ("rules", "restored"),
    [
        ("# Rules\n\nKeep to these:\n\n- One\n  that wraps\n  - and has a detail\n* Two\n\n1. Three\n", "3 rules and "),
        ("A paragraph\nthat wraps.\n\nAnother.\n\n```\n- code\n\nmore code\n```\n", "2 rules and "),
        ("\ufeff- One\r\n- Two\r\n<!--\r\n- A comment\r\n-->\r\n", "2 rules and "),
        ("", ""),
    ],
    ids=["lists", "paragraphs", "saved-on-windows", "none"],
)
def test_a_rule_is_a_list_item_or_a_paragraph(rules, restored):
    write(".compactkit/rules.md", rules)
    assert line_after("Add retries.") == f"compactkit: restored {restored}1 message"


def test_it_says_how_many_messages_did_not_fit():
    configure("budget: 3000")
    prompts = [f"Message {number}: {'some words to fill the room, ' * 5}and that is all." for number in range(40)]
    reply = compaction("claude", ClaudeLog().chat(*prompts).compact().save())
    sent = sum(prompt in text_in(reply) for prompt in prompts)
    assert notices_in(reply) == [
        f"compactkit: restored 2 rules and {sent} messages; left out {40 - sent} earlier messages. "
        "Run `compactkit brief` to see what is sent."
    ]


@every_agent
def test_a_missing_log_is_named(agent, home):
    (line,) = notices_in(compaction(agent, home / "gone.jsonl"))
    assert line == (
        "compactkit: restored 2 rules; left out the user's words and pins (the session's log was not found). "
        "Run `compactkit doctor`."
    )


def test_a_failure_is_named():
    write(".compactkit/options.json", "{")
    assert line_after("Add retries.").endswith("; something failed. Run `compactkit doctor`.")


def test_a_files_name_cannot_control_the_terminal():
    write(".compactkit/options.json", {"include": ["\x1b[2Jgone\n.md"]})
    line = line_after("Add retries.")
    assert "gone" in line
    assert line.isprintable()


@every_agent
@pytest.mark.parametrize(
    ("rules", "restored"),
    [("- One\n", "only the rules"), ("- One of many\n" * 2_000, "only the start of the rules"), ("", "nothing")],
    ids=["whole", "cut", "none"],
)
def test_without_compactkit_it_says_what_was_sent(agent, rules, restored):
    write(".compactkit/rules.md", rules)
    forget_compactkit()
    reply = compaction(agent)
    assert notices_in(reply) == [f"compactkit: restored {restored}, {NO_COMPACTKIT}"]
    assert ("additionalContext" in reply) == bool(rules)


@every_agent
def test_a_crash_gives_the_rules_and_the_line(agent, home, hook_python):
    forget_compactkit()
    crash = write(home / "crash.py", "print('{\"half')\nraise RuntimeError\n")
    write(Path(platform.state_folder(os.environ), "interpreter"), f"2\n{hook_python}\n{crash}\n")
    reply = compaction(agent)
    assert notices_in(reply) == [f"compactkit: restored only the rules, {NO_COMPACTKIT}"]
    assert "Never push." in text_in(reply)


@every_agent
def test_quiet_turns_it_off_and_leaves_the_brief(agent):
    write(".compactkit/config.yaml", f"agents: [{agent}]\nquiet: true\n")
    kit("sync")
    reply = compaction(agent, LOGS[agent]().chat("Add retries.").save())
    assert notices_in(reply) == []
    assert "Never push." in text_in(reply)
