"""Gemini CLI's reader finds the same with a checkpoint as without."""

import os
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.gemini.transcript import read
from compactkit.core import platform
from tests.support.checkpoints import assert_same_as_it_grows, read_with_checkpoint
from tests.support.gemini import GeminiLog
from tests.support.steps import findings_of


def summary_without_tags(log, name):
    log.compact().rows[-3]["content"] = [{"text": f"Summary of {name}"}]


STEPS = (
    lambda log, name: log.say(name),
    lambda log, name: log.user(name),
    lambda log, name: log.say("yes"),
    lambda log, name: log.command(f"/fix {name}"),
    lambda log, name: log.reply(f"Shall I do {name}?").touch(),
    lambda log, name: log.tool("ls", {}, text=f"Is it {name}?"),
    lambda log, name: log.tool("replace", {"file_path": name[-1]}),
    lambda log, name: log.tool("write_todos", {"todos": [{"description": name}]}, text=f"And {name}?"),
    lambda log, name: log.ask(name, text="Which one?"),
    lambda log, name: log.write_plan(name),
    lambda log, name: log.run(name, text=f"Trying {name}"),
    lambda log, name: log.run(name, f"{name} broke", 1),
    lambda log, name: log.report(name),
    lambda log, name: log.approve_plan(),
    lambda log, name: log.reject_plan(name),
    lambda log, name: log.compact(kept=["Go.", "yes"]),
    summary_without_tags,
    lambda log, name: log.rewrite(),
    lambda log, name: log.rewind(1 + len(name) % 3),
    lambda log, name: log.row("info", ""),
)


def findings(conversation):
    both_sides = [(message.line, message.role, message.text, message.about) for message in conversation.both_sides]
    return findings_of(conversation), both_sides, [event.line for event in conversation.compactions[-1:]]


@given(
    st.lists(st.sampled_from(STEPS), min_size=8, max_size=30),
    st.lists(st.floats(0, 1), min_size=1, max_size=8),
)
def test_a_growing_log(steps, cuts):
    log = GeminiLog("s1").say("Go.")
    for number, step in enumerate(steps):
        step(log, f"Do step {number}")
    assert_same_as_it_grows(read, log.text().encode(), cuts, findings=findings)


def test_it_skips_what_it_has_seen_and_stores_no_words():
    def counting(log, want):
        every_line = log.lines
        log.lines = lambda: (seen.append(line) or line for line in every_line())
        return read(log, want)

    seen, log = [], GeminiLog().say("PRIVATE").ask("PRIVATE").write_plan("PRIVATE").approve_plan()
    for _ in range(30):
        log.tool("write_todos", {"todos": [{"description": "PRIVATE"}]}).compact("PRIVATE", kept=["PRIVATE"])
    read_with_checkpoint(read, log.save())
    assert len(read_with_checkpoint(counting, log.compact(kept=["PRIVATE"]).say("More.").save()).messages) == 4
    assert len(seen) < 20
    (file,) = Path(platform.state_folder(os.environ)).glob("checkpoints/*")
    assert b"PRIVATE" not in file.read_bytes()
