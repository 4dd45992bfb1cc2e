"""A checkpoint saves time. Whether it is fresh, stale, damaged or unwritable, it changes nothing else."""

import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.claude.transcript import read
from compactkit.core import platform
from compactkit.core.conversation import NEWEST_KEPT
from tests.support.checkpoints import assert_same_as_a_whole_read, assert_same_as_it_grows, read_with_checkpoint
from tests.support.logs import ClaudeLog
from tests.support.run import write
from tests.support.steps import CLAUDE_STEPS, TEXTS, both_sides_of

STEPS = st.lists(st.tuples(st.sampled_from(CLAUDE_STEPS), st.sampled_from(TEXTS)), min_size=8, max_size=30)
FRACTION = st.floats(0, 1)
KEPT = st.sampled_from([2, 3, 100])


def log_of(steps, version="2.1.358"):
    log = ClaudeLog("s1", version=version).chat("Go.")
    for number, (step, text) in enumerate(steps):
        step(log, f"step-{number}", text)
    return log.text().encode()


def checkpoints():
    return list(Path(platform.state_folder(os.environ)).glob("checkpoints/*"))


@given(STEPS, st.lists(FRACTION, min_size=1, max_size=6), st.sampled_from(["2.1.72", "2.1.358"]), KEPT)
def test_a_growing_log(steps, cuts, version, kept):
    with mock.patch.dict(NEWEST_KEPT, dict.fromkeys(NEWEST_KEPT, kept)):
        assert_same_as_it_grows(read, log_of(steps, version), cuts, findings=both_sides_of)


@given(STEPS, STEPS, FRACTION)
def test_a_log_that_was_replaced_or_cut_short(first, second, cut):
    for data in (log_of(first), log_of(second)):
        assert_same_as_a_whole_read(read, write("log.jsonl", data))
    assert_same_as_a_whole_read(read, write("log.jsonl", data[: int(len(data) * cut)]))


@given(STEPS, FRACTION, st.binary(max_size=3), st.booleans())
def test_a_damaged_checkpoint(steps, place, garbage, is_cut_short):
    path = write("log.jsonl", log_of(steps))
    read_with_checkpoint(read, path)
    (file,) = checkpoints()
    saved = file.read_bytes()
    at = int(len(saved) * place)
    file.write_bytes(saved[:at] + garbage + (b"" if is_cut_short else saved[at + 1 :]))
    assert_same_as_a_whole_read(read, path)


@pytest.mark.parametrize("grows", [False, True])
def test_a_message_that_was_edited_in_place(grows):
    log = ClaudeLog().chat("Start.").tool(output="x" * 9_000).chat("Use tabs.").tool(output="x" * 9_000)
    read_with_checkpoint(read, log.save("log.jsonl"))
    write("log.jsonl", (log.chat("More.") if grows else log).text().replace("Use tabs.", "Use pnpm."))
    assert read_with_checkpoint(read, "log.jsonl").messages[1].text == "Use pnpm."


def test_a_kept_line_whose_break_has_moved():
    """The log's edges and length are as they were, so only the checksum of the kept lines shows the change."""
    log = ClaudeLog().chat("Start.").tool(output="x" * 9_000).chat("Use tabs.").tool(output="y" * 9_000)
    read_with_checkpoint(read, log.save("log.jsonl"))
    edited = log.chat("More.").text().replace("Use tabs.", "Use wide tabs.").replace("y" * 9_000, "y" * 8_995, 1)
    assert read_with_checkpoint(read, write("log.jsonl", edited)).messages[1].text == "Use wide tabs."


def test_a_state_folder_that_cannot_be_written(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(write("a file", "").absolute()))
    assert_same_as_a_whole_read(read, ClaudeLog().chat("Use tabs.").save())


def test_it_skips_what_it_has_seen_and_stores_no_words():
    def counting(log, want):
        every_line = log.lines
        log.lines = lambda: (seen.append(line) or line for line in every_line())
        return read(log, want)

    seen, log = [], ClaudeLog().user("PRIVATE prompt").reply("PRIVATE question?").user("yes")
    for _ in range(100):
        log.tool("Read", output="PRIVATE output").tool("TaskList")
    log.tool(arguments={"command": "PRIVATE"}, output="PRIVATE", error=True).tool("Agent", output="PRIVATE")
    read_with_checkpoint(read, log.tool("TodoWrite", {"todos": [{"content": "PRIVATE"}]}).save())
    assert len(read_with_checkpoint(counting, log.user("More.").save()).messages) == 3
    assert len(seen) < 13
    (file,) = checkpoints()
    assert (b"PRIVATE" in file.read_bytes(), file.stat().st_mode & 0o077) == (False, 0)


def test_old_checkpoints_are_removed():
    read_with_checkpoint(read, ClaudeLog().chat("One.").save())
    (old,) = checkpoints()
    os.utime(old, (0, 0))
    read_with_checkpoint(read, ClaudeLog().chat("Two.").save())
    assert [file == old for file in checkpoints()] == [False]
