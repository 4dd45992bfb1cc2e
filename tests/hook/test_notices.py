"""The line that the user sees after a compaction."""

import os
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.hooks import (
    HOW_TO_INSTALL,
    WITH_NOTICES,
    compaction,
    configure,
    fire,
    forget_compactkit,
    notices_in,
    text_in,
)
from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import CHECKOUT, init_from_cache, kit, write

every_agent = pytest.mark.parametrize("agent", WITH_NOTICES)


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
def test_without_compactkit_one_line_says_how_to_install_it(agent):
    forget_compactkit()
    reply = fire(agent, "preCompact", {"sessionId": "s1"}) if agent == "copilot" else compaction(agent)
    (line,) = notices_in(reply)
    assert line.startswith("compactkit is missing")
    assert line.endswith(HOW_TO_INSTALL)


@every_agent
def test_a_crash_gives_a_line_and_a_record_for_doctor(agent, home, hook_python):
    crash = f"import sys\nsys.path.append({str(CHECKOUT / 'cli')!r})\n"
    crash += "from compactkit import hook\nfrom compactkit.core.invocation import HookInvocation\n"
    crash += "del HookInvocation.prepare\nsys.exit(hook.main(sys.argv[1:]))\n"
    record = Path(platform.state_folder(os.environ), "interpreter")
    write(record, f"1\n{hook_python}\n{write(home / 'crash.py', crash)}\n")
    (line,) = notices_in(compaction(agent))
    assert line.startswith("compactkit: the hook failed")
    assert "AttributeError" in kit("doctor", status=None).output


@every_agent
def test_quiet_turns_it_off_and_leaves_the_brief(agent):
    write(".compactkit/config.yaml", f"agents: [{agent}]\nquiet: true\n")
    kit("sync")
    reply = compaction(agent, LOGS[agent]().chat("Add retries.").save())
    assert notices_in(reply) == []
    assert "Never push." in text_in(reply)
