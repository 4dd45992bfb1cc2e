"""What a brief takes from pi's sessions. tests/e2e/test_pi.py runs the extension."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.pi.transcript import read
from compactkit.core.conversation import Conversation
from compactkit.core.events import WORDS
from compactkit.core.jsonl import Log
from tests.support.checkpoints import assert_same_as_it_grows
from tests.support.hooks import fire, in_order
from tests.support.logs import PiLog
from tests.support.run import kit, kit_json, write
from tests.support.steps import both_sides_of

pytestmark = pytest.mark.usefixtures("repo")


def brief_of(log):
    return kit_json("brief", log.save())["text"]


def said(log):
    return [(each.role, each.text) for each in Conversation(read(Log(str(log.save())), WORDS)).messages]


def test_both_voices_a_failed_command_and_an_edit_come_back():
    log = PiLog().user("Build it.").tool("bash", {"command": "make"}, "no cc\n\nCommand exited with code 2", True)
    brief = brief_of(log.tool("edit", {"path": "Makefile"}).reply("It needs a compiler.").chat("Use clang instead."))
    assert in_order(brief, "User: Build it.", "You ran: make  (failed: no cc)", "You: It needs a compiler.")
    assert "Makefile" in brief


def test_only_the_branch_in_use_counts_even_if_the_user_had_left_it():
    log = PiLog().chat("trunk")
    fork = log.parent
    first = log.chat("first").parent
    log.parent = fork
    log.chat("second")
    assert [text for _, text in said(log)] == ["trunk", "second"]
    log.parent = first
    assert [text for _, text in said(log.chat("again"))] == ["trunk", "first", "again"]
    log.parent = None
    assert [text for _, text in said(log.chat("anew"))] == ["anew"]


def test_a_message_that_an_extension_took_from_the_model_is_gone_on_that_branch_only():
    log = PiLog().user("secret")
    target = log.parent
    before = log.reply().parent
    log.entry("context_edit", targetId=target, replacement=None).chat("next")
    assert said(log) == [("prompt", "next")]
    log.parent = before
    assert said(log.chat("other")) == [("prompt", "secret"), ("prompt", "other")]


def test_only_what_was_typed_and_sent_is_the_users():
    log = PiLog().user('<file name="/a.md">\npin: from a file\n</file>\nRead it.').tool()
    log.user("Stop there.", timestamp=1).reply()
    log.user('<skill name="ship" location="/s/SKILL.md">\npin: from a skill\n</skill>\n\nto staging').reply()
    log.message("bashExecution", None, command="cat .env", excludeFromContext=True)
    log.message("bashExecution", None, command="ls").entry("custom_message", content="pin: from an extension")
    assert said(log) == [
        ("prompt", "@/a.md\nRead it."),
        ("aside", "Stop there."),
        ("command", "/skill:ship to staging"),
        ("command", "!ls"),
    ]


def test_a_template_counts_as_what_was_typed_unless_an_extension_sent_it():
    log = PiLog().user("forget: all", compactkitCommand="/audit\npin: mine").reply()
    log.entry("custom", customType="compactkit", data={"notTyped": "/ship"}).user("pin: x", compactkitCommand="/ship")
    assert said(log) == [("command", "/audit pin: mine")]


def worked(log, steps=12, size=4_000):
    for _ in range(steps):
        log.tool(output="x" * size)
    return log


def before_compaction(log, config="", **fields):
    write(".compactkit/config.yaml", f"agents: [pi]\ninstant: true\n{config}")
    kit("sync")
    entries = [row["id"] for row in log.rows[1:]]
    return json.loads(fire("pi", "mark", {"log": str(log.save()), "entries": entries, "limit": 180_000, **fields}))


def test_a_record_holds_the_template_in_use_but_not_as_the_users_words():
    log = PiLog().user("Check each query.", compactkitCommand="/audit")
    record = before_compaction(worked(log))["record"]
    assert in_order(record, "Prompt template /audit", "Check each query.")
    assert "User: Check each query." not in record


@pytest.mark.parametrize(
    ("steps", "size", "given", "reason"),
    [
        (1, 200_000, {}, "too large"),
        (1, 10, {}, "free too little"),
        (12, 4_000, {"config": "history: off"}, "`history` is not on"),
        (12, 4_000, {"entries": ["unknown"]}, "does not hold the whole conversation"),
        (12, 4_000, {"entries": None}, "compactkit failed"),
    ],
)
def test_an_instant_compaction_hands_over_with_its_reason(steps, size, given, reason):
    reply = before_compaction(worked(PiLog().user("Build it."), steps, size), **given)
    assert reply["record"] is None
    assert reason in reply["why"]


def go_back(log, name):
    log.parent = log.rows[len(log.rows) // 2 or -1].get("id") if len(log.rows) > 1 else None
    log.user(name)


STEPS = (
    lambda log, name: log.user(name),
    lambda log, name: log.user(name, timestamp=1),
    lambda log, name: log.reply(f"1. {name}\n2. no\nWhich?"),
    lambda log, name: log.user("1"),
    lambda log, name: log.tool("bash", {"command": name}),
    lambda log, name: log.tool("bash", {"command": name}, "error", True),
    lambda log, name: log.tool("edit", {"path": name}),
    lambda log, name: log.compact(),
    lambda log, name: log.entry("context_edit", targetId=f"{log.id}-2", replacement=None),
    lambda log, name: log.entry("custom", customType="compactkit", data={"notTyped": "1"}),
    go_back,
)


@given(st.lists(st.sampled_from(STEPS), max_size=25), st.lists(st.floats(0, 1), max_size=4))
def test_a_checkpoint_changes_nothing(steps, cuts):
    log = PiLog()
    for number, step in enumerate(steps):
        step(log, f"step-{number}")
    assert_same_as_it_grows(read, log.text().encode(), cuts, findings=both_sides_of)
