"""Cursor's hooks and transcripts: from its documentation, untested with Cursor itself."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.cursor.transcript import read
from tests.support.checkpoints import assert_same_as_it_grows
from tests.support.hooks import fire, text_in
from tests.support.run import init_from_cache, kit_json, write

RULE = "Deploys go through the release train."


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", RULE, "--agent=cursor")


def test_cursors_compaction_is_recorded_for_the_report_without_personal_fields(home):
    payload = {"conversation_id": "c1", "trigger": "auto", "context_tokens": 120_000, "user_email": "a@example.invalid"}
    fire("cursor", "preCompact", b"\xef\xbb\xbf" + json.dumps(payload, indent=1).encode())
    (event,) = kit_json("report")["compactions"]
    assert (event["agent"], event["session"], event["tokens_before"], event["verified"]) == (
        "cursor",
        "c1",
        120_000,
        False,
    )
    assert "example.invalid" not in Path(event["file"]).read_text()


def row(role, *blocks):
    return json.dumps({"role": role, "message": {"content": blocks}}) + "\n"


def user(text):
    return row("user", {"type": "text", "text": f"<user_query>{text}</user_query>"})


def reply(text):
    return row("assistant", {"type": "text", "text": text})


CALL = row("assistant", {"type": "tool_use", "name": "Read", "input": {}})
RESULT = row("user", {"type": "tool_result", "content": "x"})
AT_WORK = user("Port the importer.") + CALL


def compacted(transcript=AT_WORK):
    payload = {"conversation_id": "c1", "transcript_path": str(write("log.jsonl", transcript))}
    assert fire("cursor", "preCompact", payload) == ""
    return payload


@pytest.mark.parametrize("first", ["postToolUse", "postToolUseFailure", "beforeSubmitPrompt"])
def test_the_first_hook_after_a_compaction_delivers(first):
    payload = compacted()
    assert "Port the importer." in text_in(fire("cursor", first, payload))
    for event in ("postToolUse", "postToolUseFailure", "beforeSubmitPrompt"):
        assert fire("cursor", event, payload) == ""


def test_a_prompt_always_goes_on():
    answer = json.loads(fire("cursor", "beforeSubmitPrompt", compacted()))
    assert answer["continue"] is True
    assert RULE in answer["additional_context"]
    assert "its turn is over" in answer["additional_context"]


@pytest.mark.parametrize(
    ("rows", "is_in_progress"),
    [("", True), (CALL + RESULT + reply("Ported."), False), (reply("Looking.") + CALL + RESULT, True)],
    ids=["unanswered", "answered", "at work"],
)
def test_an_answered_request_is_not_called_the_one_in_progress(rows, is_in_progress):
    text = text_in(fire("cursor", "postToolUse", compacted(user("Port the importer.") + rows)))
    assert ("## The request in progress" in text) == is_in_progress


ROWS = [user("Port it."), user("yes"), reply("Drop the table?"), reply(""), CALL, RESULT]


@given(st.lists(st.sampled_from(ROWS), min_size=4), st.lists(st.floats(0, 1), max_size=4))
def test_a_checkpoint_changes_nothing(rows, cuts):
    assert_same_as_it_grows(read, "".join(rows).encode(), cuts)


def test_a_failed_command_comes_back():
    call = {"type": "tool_use", "id": "t1", "name": "Shell", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": "error: no cc"}
    log = write("log.jsonl", row("user", {"text": "Build it."}) + row("assistant", call) + row("user", result))
    assert "You ran: make  (failed: error: no cc)" in kit_json("brief", log)["text"]
