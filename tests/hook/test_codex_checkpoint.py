"""Codex's reader finds the same with a checkpoint as without."""

import os
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.codex import hook
from compactkit.agents.codex.transcript import read
from compactkit.core import platform
from compactkit.core.events import MARKER
from tests.support.checkpoints import assert_same_as_it_grows, read_with_checkpoint
from tests.support.codex import CodexLog
from tests.support.steps import findings_of

STEPS = (
    lambda log, name: log.user(name),
    lambda log, name: log.user("yes"),
    lambda log, name: log.user(""),
    lambda log, name: log.user("Implement the plan."),
    lambda log, name: log.user("<heartbeat>Check.</heartbeat>"),
    lambda log, name: log.steer(name),
    lambda log, name: log.reply(f"Shall I do {name}?"),
    lambda log, name: log.item("AgentMessage", content=[{"text": name}]),
    lambda log, name: log.plan(name),
    lambda log, name: log.ask("SQLite", f"user_note: {name}"),
    lambda log, name: log.call("ls", {}, name).usage(1_000),
    lambda log, name: log.call("ls", {}).event("task_complete", error="no"),
    lambda log, name: log.call("update_plan", {"plan": [{"step": name}]}),
    lambda log, name: log.item("FileChange", changes={name[-1]: {}, "always.py": {}}),
    lambda log, name: log.goal("one").goal_turn(),
    lambda log, name: log.goal("one", "paused"),
    lambda log, name: log.run(name),
    lambda log, name: log.run(name, f"{name} broke", 1),
    lambda log, name: log.run(name, "original", 1, sent="masked"),
    lambda log, name: log.run_slowly(name, f"{name} broke", 1),
    lambda log, name: log.mcp({"text": name}, "refused", "failed"),
    lambda log, name: log.report(name).skill(name),
    lambda log, name: log.goal(name),
    lambda log, name: log.goal_turn(),
    lambda log, name: log.goal_met("one"),
    lambda log, name: log.goal_cleared(),
    lambda log, name: log.call("create_goal", {"objective": "one"}),
    lambda log, name: log.event("thread_rolled_back", num_turns=1 + len(name) % 2),
    lambda log, name: log.event("task_started"),
    lambda log, name: log.event("token_count", info={"last_token_usage": {"input_tokens": 1_000}}),
    lambda log, name: log.compact(kept=["yes", "Do step 1", "Do step 2"]),
    lambda log, name: log.row("compacted", message=name).event("task_complete"),
    lambda log, name: log.message("developer", MARKER),
)
SCRIPTS = st.lists(st.sampled_from(STEPS), min_size=8, max_size=40)


def played(log, steps):
    for number, step in enumerate(steps):
        step(log, f"Do step {number}")
    return log


def findings(conversation):
    last = hook.last_compaction(conversation)
    kept = [(message.file, message.line) for message in hook.LIMITS.kept(conversation)]
    both_sides = [(message.line, message.role, message.text, message.about) for message in conversation.both_sides]
    compaction = last and (last.line, last.kept, last.brief)
    return findings_of(conversation), both_sides, compaction, kept, hook.is_owed(conversation)


@given(SCRIPTS, st.none() | SCRIPTS, st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_a_growing_log_or_fork(steps, parents_steps, cuts):
    meta = {}
    if parents_steps:
        played(CodexLog("abc"), parents_steps).save("rollout-0-abc.jsonl")
        meta = {"history_base": {"thread_id": "abc", "end_ordinal_exclusive": 30}}
    data = played(CodexLog("def", meta=meta), steps).text().encode()
    assert_same_as_it_grows(read, data, cuts, findings=findings)


def test_more_commands_than_are_kept():
    log = CodexLog().user("Go.")
    for number in range(400):
        log.run(f"make {number}", f"error {number}", status=number % 3 // 2)
    assert_same_as_it_grows(read, log.text().encode(), [0.3, 0.6, 0.9], findings=findings)


def test_it_skips_what_it_has_seen_and_stores_no_words():
    def counting(log, want):
        every_line = log.lines
        log.lines = lambda: (seen.append(line) or line for line in every_line())
        return read(log, want)

    seen, log = [], CodexLog().user("PRIVATE").plan("PRIVATE").goal("PRIVATE").goal_turn().ask("PRIVATE")
    log.run("PRIVATE", "PRIVATE", 1)
    for _ in range(50):
        log.call("ls", {}, "PRIVATE").item("FileChange", changes={"a.py": {}}).compact("PRIVATE").goal("PRIVATE")
    read_with_checkpoint(read, log.save())
    assert len(read_with_checkpoint(counting, log.user("More.").save()).messages) == 4
    assert len(seen) < 17
    (file,) = Path(platform.state_folder(os.environ)).glob("checkpoints/*")
    assert b"PRIVATE" not in file.read_bytes()
