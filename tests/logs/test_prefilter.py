"""The hook passes most of a Claude Code log unparsed. That must never change what it finds."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.claude.transcript import read
from compactkit.core.conversation import NEWEST_KEPT, Conversation
from compactkit.core.events import EVERYTHING, WORDS
from compactkit.core.jsonl import Log
from tests.support.logs import ClaudeLog
from tests.support.run import write
from tests.support.steps import CLAUDE_STEPS, TEXTS, both_sides_of, findings_of


def findings(path, want):
    return findings_of(Conversation(read(Log(str(path)), want)))


@given(
    steps=st.lists(st.tuples(st.sampled_from(CLAUDE_STEPS), st.sampled_from(TEXTS)), min_size=8, max_size=30),
    crashes=st.dictionaries(st.integers(1, 50), st.floats(0.05, 1) | st.just(1), max_size=3),
    subagent=st.sampled_from([None, "a1"]),
)
def test_the_shortcuts_find_what_a_full_parse_finds(steps, crashes, subagent):
    log = ClaudeLog(subagent=subagent).chat("Go.")
    for number, (step, text) in enumerate(steps):
        step(log, f"step-{number}", text)
    *rows, last = log.text().encode().splitlines()
    # After a crash, the next record follows on the same line.
    kept = [row[: int(len(row) * crashes[at])] if at in crashes else row + b"\n" for at, row in enumerate(rows)]
    path = write("agent-a1.jsonl" if subagent else "log.jsonl", b"".join([*kept, last, b"\n"]))
    assert findings(path, WORDS) == findings(path, EVERYTHING)


@given(
    steps=st.lists(st.tuples(st.sampled_from(CLAUDE_STEPS), st.sampled_from(TEXTS)), min_size=8, max_size=30),
    subagent=st.sampled_from([None, "a1"]),
    kept=st.sampled_from([2, 3, 100]),
)
def test_the_lines_that_are_parsed_late_give_the_same_conversation(steps, subagent, kept):
    log = ClaudeLog(subagent=subagent).chat("Go.")
    for number, (step, text) in enumerate(steps):
        step(log, f"step-{number}", text)
    # No shortcut knows a log with spaces after its commas.
    paths = write("compact.jsonl", log.text()), write("spaced.jsonl", log.text(separators=(", ", ": ")))
    with mock.patch.dict(NEWEST_KEPT, dict.fromkeys(NEWEST_KEPT, kept)):
        quick, full = (both_sides_of(Conversation(read(Log(str(path)), WORDS))) for path in paths)
    assert quick == full


@pytest.mark.slow
def test_a_prompt_is_found_wherever_the_record_before_it_was_cut():
    log = ClaudeLog().chat("Go.").tool("Edit", {"file_path": "a.py"}).tool(output=[{"type": "image", "source": {}}])
    first, *rows, prompt = log.user("Use tabs.").text().splitlines(keepends=True)
    for row in rows:
        for cut in range(len(row)):
            said, *_ = findings(write("log.jsonl", first + row[:cut] + prompt), WORDS)
            assert said[-1] == (2, "prompt", None, "Use tabs."), row[:cut]
