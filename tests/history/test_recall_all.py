"""`recall --all`: one search over every session of the repository."""

import shlex
from datetime import UTC, datetime

import pytest
import zstandard

from tests.support.logs import LOGS, ClaudeLog, CodexLog
from tests.support.run import kit, kit_json, write
from tests.support.vscode import SavedChat

LATER = datetime(2026, 11, 5, tzinfo=UTC)


pytestmark = pytest.mark.usefixtures("repo")


def found(query, *options):
    return kit_json("recall", "--all", query, *options)["matches"]


def test_every_agents_sessions_share_one_ranking():
    logs = {name: LOGS[name]().chat(f"The quota of {name} is small.") for name in LOGS}
    logs["copilot"].chat("The upload quota is 5 GB.")
    for log in logs.values():
        log.save()
    ClaudeLog(cwd="/elsewhere").chat("The upload quota of another repository.").save()
    matches = found("upload quota")
    assert matches[0]["text"] == "The upload quota is 5 GB."
    assert {(match["agent"], match["session"]) for match in matches} == {(name, logs[name].id) for name in logs}
    assert len(matches) == len(logs) + 1


def test_each_match_opens_with_the_command_shown():
    log = ClaudeLog().chat("zebra in a prompt")
    write(log.save().with_suffix("") / "tool-results/big file.txt", "zebra in saved output")
    ClaudeLog(log.id, subagent="a1").user("Task.").tool(output="zebra in a subagent").save()
    CodexLog("twin").chat("zebra in one twin").save()
    ClaudeLog("twin").chat("zebra in the other twin").save()
    output = kit("recall", "--all", "zebra").output
    matches = found("zebra")
    assert len(matches) == 5
    for match in matches:
        assert f" session: {match['open']}\n" in output
        assert match["text"] in kit(*shlex.split(match["open"])[1:]).output
    assert "--open needs one session" in kit("recall", "--all", "--open", "1", status=2).stderr


def test_a_forks_copies_appear_once_and_belong_to_its_parent():
    parent = ClaudeLog().chat("Start.", "Never ship the zebra.")
    parent.save()
    fork = ClaudeLog(start=LATER)
    fork.rows = [{**row, "sessionId": fork.id} for row in parent.rows]
    fork.parent = parent.parent
    fork.chat("Paint the zebra.").save()
    assert {match["text"]: match["session"] for match in found("zebra")} == {
        "Never ship the zebra.": parent.id,
        "Paint the zebra.": fork.id,
    }
    assert len(found("zebra")) == 2


def test_copies_with_new_times_appear_once():
    CodexLog().chat("Never ship the zebra.").save()
    CodexLog(start=LATER).chat("Never ship the zebra.", "Something else.").save()
    assert len(found("zebra")) == 1


def test_a_fork_that_copies_nothing_is_searched_with_its_parent():
    parent = CodexLog().user("Name the zebra.").reply("Shall I call it Stripes?")
    parent.save()
    base = {"thread_id": parent.id, "end_ordinal_exclusive": parent.ordinal}
    fork = CodexLog(start=LATER, meta={"history_base": base}, ordinal=parent.ordinal).chat("yes, gladly")
    fork.save()
    assert [match["session"] for match in found("zebra")] == [parent.id]
    assert found("gladly")[0]["exchange"]["before"][0]["text"] == "Shall I call it Stripes?"
    assert "user: yes, gladly" in kit("recall", "stripes", "--session", fork.id).output


def test_one_question_in_two_sessions_gives_both_answers():
    ClaudeLog().user("Which port does staging use?").reply("8123").save()
    ClaudeLog(start=LATER).user("Which port does staging use?").reply("9000").save()
    assert [match["exchange"]["after"][0]["text"] for match in found("staging port")] == ["9000", "8123"]


def test_unreadable_logs_are_named_and_the_rest_are_searched():
    broken = write(ClaudeLog().chat("The zebra is here.").save().with_name("broken.jsonl"), "\0\0not a log")
    log = CodexLog().chat(*(f"Message {number}." for number in range(1000)))
    plain = log.save()
    plain.unlink()
    damaged = plain.with_name(f"{plain.name}.zst")
    damaged.write_bytes(zstandard.compress(log.text().encode()) + b"not a frame")
    result = kit("recall", "--all", "zebra")
    assert "The zebra is here." in result.stdout
    assert f"{broken} was not searched: not a session log" in result.stderr
    assert {skip["file"] for skip in kit_json("recall", "--all", "zebra")["skipped"]} == {str(broken), str(damaged)}


def test_a_chat_that_is_saved_as_changes_is_searched_and_opened(home, repo):
    chat = SavedChat(home, repo)
    chat.turn("Look around.", [("run_in_terminal", {"command": "ls"}, "ledger.csv")])
    chat.turn("Never touch the billing folder.")
    (match,) = found("billing")
    assert "Never touch the billing folder." in kit(*shlex.split(match["open"])[1:]).output


def test_a_compressed_log_is_searched():
    log = CodexLog().user("Name the zebra.").reply("Stripes.")
    plain = log.save()
    plain.unlink()
    plain.with_name(f"{plain.name}.zst").write_bytes(zstandard.compress(log.text().encode()))
    assert found("zebra")[0]["exchange"]["after"][0]["text"] == "Stripes."


def test_no_match_in_one_session_suggests_all_and_the_flag_can_be_added():
    ClaudeLog().chat("The zebra is here.").save()
    command = ["recall", "zebra", "--session", ClaudeLog().chat("Go.").save()]
    assert "Add --all" in kit(*command).output
    assert "1 passage in this repository's 2 sessions." in kit(*command, "--all").output
    assert "--all" not in kit("recall", "--all", "giraffe").output


def test_a_repository_without_sessions_gets_a_clear_message():
    assert "no session of" in kit("recall", "--all", "zebra", status=1).stderr


def test_the_best_survives_when_weaker_passages_are_dropped_from_memory(monkeypatch):
    monkeypatch.setattr("compactkit.history.recall.search._MAX_HELD_CHARACTERS", 5_000)
    ClaudeLog().chat("The upload quota is 5 GB.").save()
    for session in range(30):
        ClaudeLog(start=LATER).chat(*(f"Check quota {session}-{number}." for number in range(5))).save()
    assert found("upload quota")[0]["text"] == "The upload quota is 5 GB."
