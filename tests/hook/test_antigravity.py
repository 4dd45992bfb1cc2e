"""Antigravity's hook and transcripts: from its documentation, untested with Antigravity itself."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.antigravity.transcript import read
from tests.support.checkpoints import assert_same_as_it_grows
from tests.support.hooks import compaction, text_in
from tests.support.run import init_from_cache, kit_json, write

RULE = "Deploys go through the release train."


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", RULE, "--agent=antigravity")


def test_antigravity_gets_one_brief_per_checkpoint():
    request = "<USER_REQUEST>Use tabs.</USER_REQUEST>"
    said = json.dumps({"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": request}) + "\n"
    checkpoint = '{"step_index":1,"source":"SYSTEM","type":"CHECKPOINT"}\n'
    replies = [compaction("antigravity", write("log.jsonl", said + checkpoint * n)) for n in (0, 1, 1, 2)]
    assert ["\\nUser: Use tabs." in reply for reply in replies] == [False, True, False, True]


def step(kind, content="", source="MODEL", **more):
    return json.dumps({"step_index": 0, "source": source, "type": kind, "content": content, **more}) + "\n"


def user(text):
    return step("USER_INPUT", f"<USER_REQUEST>{text}</USER_REQUEST>", "USER_EXPLICIT")


def reply(text):
    return step("PLANNER_RESPONSE", text)


def edit(path):
    return step("PLANNER_RESPONSE", tool_calls=[{"name": "write_to_file", "args": {"TargetFile": path}}])


def checkpoint(number, summary="The work so far."):
    return step("CHECKPOINT", f"{{{{ CHECKPOINT {number} }}}}\n{summary}", "SYSTEM")


def save(text, name="transcript.jsonl"):
    return write(Path.home() / ".gemini/antigravity-cli/brain/c1/.system_generated/logs" / name, text)


def test_the_opening_checkpoint_is_no_compaction():
    opening = user("Use tabs.") + checkpoint(0)
    assert compaction("antigravity", save(opening)) == ""
    assert kit_json("report", "--all")["compactions"] == []
    assert "Use tabs." in compaction("antigravity", save(opening + checkpoint(1, "After {{ CHECKPOINT 0 }}.")))
    assert len(kit_json("report", "--all")["compactions"]) == 1


@pytest.mark.parametrize("is_written", [True, False])
def test_the_full_transcript_is_read_where_there_is_one(is_written):
    full = save(user("Use tabs, except in YAML.") + checkpoint(1) if is_written else "", "transcript_full.jsonl")
    shortened = save(user("Use tabs, exc") + checkpoint(1))
    assert ("except in YAML" in compaction("antigravity", shortened)) == is_written
    (event,) = kit_json("report", "--all")["compactions"]
    assert (event["session"], event["file"]) == ("c1", str(full if is_written else shortened))


@pytest.mark.parametrize(
    ("steps", "is_in_progress"),
    [("", True), (reply("Ported."), False), (reply("Looking.") + edit("a.py"), True)],
    ids=["unanswered", "answered", "at work"],
)
def test_an_answered_request_is_not_called_the_one_in_progress(steps, is_in_progress):
    text = text_in(compaction("antigravity", save(user("Port the importer.") + steps + checkpoint(1))))
    assert "Port the importer." in text
    assert ("## The request in progress" in text) == is_in_progress


STEPS = [user("Port it."), user("yes"), reply("Drop the table?"), reply(""), edit("a"), edit("b"), checkpoint(1)]


@given(st.lists(st.sampled_from([*STEPS, step("VIEW_FILE", "x")]), min_size=4), st.lists(st.floats(0, 1), max_size=4))
def test_a_saved_reading_position_changes_nothing(steps, cuts):
    assert_same_as_it_grows(read, "".join(steps).encode(), cuts)


def test_a_failure_is_given_only_to_a_command_that_ran_alone():
    def run(*commands):
        calls = [{"name": "run_command", "args": {"CommandLine": json.dumps(command)}} for command in commands]
        result = "The command failed with exit code: 2\nOutput:\nerror: no cc"
        return step("PLANNER_RESPONSE", tool_calls=calls) + step("RUN_COMMAND", result)

    log = write("log.jsonl", user("Build it.") + run("make") + run("ls", "pwd") + step("CHECKPOINT", source="SYSTEM"))
    assert "You ran: make  (failed: error: no cc)\nYou ran: ls\nYou ran: pwd\n" in text_in(
        compaction("antigravity", log)
    )
