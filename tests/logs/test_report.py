import csv
import io
import json
import os
import pty
import shutil
import subprocess
import time
from datetime import UTC, datetime

import jsonschema
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.common.log import LogFile
from compactkit.agents.registry import agent_named, having
from compactkit.core import events, jsonl
from compactkit.core.conversation import Conversation
from compactkit.core.events import MARKER
from compactkit.sessions import Session, identify
from tests.support.logs import LOGS, ClaudeLog, CodexLog, CopilotLog, GeminiLog
from tests.support.run import kit, kit_json, write

HOSTILE = "=1+1\x1b[2J<img src=x>"


def found(*args, keys="tokens_before"):
    report = kit_json("report", *args)
    jsonschema.validate(report, json.loads(kit("report", "--schema").stdout))
    return [tuple(row[key] for key in keys.split()) for row in report["compactions"]]


def once(agent="claude", **how):
    return LOGS[agent](**how).user("Start.").reply(tokens=167_000).compact().reply(tokens=40_000)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("agent", LOGS)
def test_each_agents_folder_is_found_and_read(repo, agent):
    log = once(agent)
    log.save()
    once(agent, cwd="/another/repository").save() if agent != "gemini" else None
    keys = "agent session subagent kind outcome tokens_before tokens_after next_request_tokens"
    assert found(keys=keys) == [
        (agent, log.id, None, "summary", "applied", 167_000, None if agent in ("gemini", "pi") else 9_000, 40_000)
    ]
    assert len(found("--all")) == 1 + (agent != "gemini")
    assert found("--agent", "antigravity") == []


@pytest.mark.parametrize(
    ("agent", "variable", "folder"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude"),
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("codex", "CODEX_HOME", ".codex"),
        ("gemini", "GEMINI_CLI_HOME", ""),
    ],
)
def test_each_agents_variable_is_honoured(repo, home, tmp_path, agent, variable, folder):
    once(agent).save()
    os.environ[variable] = str(home.rename(tmp_path / "moved") / folder)
    assert len(found()) == 1


@pytest.mark.parametrize(
    ("after", "brief", "delivered", "reminder"),
    [
        (lambda log: log.hook(MARKER), "delivered", True, True),
        (lambda log: log.hook("Someone else's reminder"), "missing", False, True),
        (lambda log: log.hook(MARKER, rendered=False), "missing", False, False),
        (lambda log: log.hook(f"<persisted-output>{MARKER}"), "cut", False, True),
        (
            lambda log: log.attachment(type="hook_cancelled", hookEvent="SessionStart", command=".compactkit/hook.sh"),
            "failed",
            False,
            False,
        ),
        (lambda log: log.reply().hook(MARKER), "missing", False, False),
    ],
)
def test_whether_the_brief_reached_claude(after, brief, delivered, reminder):
    log = after(ClaudeLog().user("Start.").compact()).reply().save()
    assert found(log, keys="brief brief_delivered reminder_delivered") == [(brief, delivered, reminder)]


def test_a_repository_inside_this_one_is_another(repo):
    (repo / "nested/.git").mkdir(parents=True)
    write("worktree/.git", "gitdir: elsewhere")
    logs = [once(cwd=repo / folder) for folder in ("nested/src", "worktree")]
    for log in logs:
        log.save()
    assert found(keys="session") == [(logs[1].id,)]


def test_what_the_log_does_not_say_is_null():
    old, unfinished = once(version="2.0.76").save(), ClaudeLog().user("Start.").compact().save()
    assert found(old, unfinished, keys="brief_delivered") == [(None,), (None,)]
    assert found(unfinished, keys="next_request_tokens") == [(None,)]


def test_claudes_subagents_forks_trims_and_first_releases(repo):
    parent = once()
    parent.row(
        type="system", subtype="microcompact_boundary", microcompactMetadata={"trigger": "auto", "preTokens": 58_000}
    )
    fork = ClaudeLog(start=parent.now)
    fork.rows = [{**row, "sessionId": fork.id} for row in parent.rows[2:]]
    fork.compact(before=3).save()
    parent.save()
    ClaudeLog(parent.id, subagent="a1", start=fork.now).user("Task.").compact(before=4).save()
    first = ClaudeLog(version="1.0.3", start=fork.now).chat("Start.")
    first.tick(9_000)
    first.user("x" * 5_000, isCompactSummary=True).save()
    assert found(keys="session subagent kind tokens_before") == [
        (parent.id, None, "summary", 167_000),
        (parent.id, None, "trim", 58_000),
        (fork.id, None, "summary", 3),
        (parent.id, "a1", "summary", 4),
        (first.id, None, "summary", None),
    ]


def test_claudes_failures_count_once_each():
    log, calls = ClaudeLog().chat("Start."), ClaudeLog(subagent="model-calls")
    for digest in ("manual", "manual", "auto", "auto", "retried", "retried"):
        calls.attachment(type="model_call", source="compact", sent={"digest": digest})
        calls.attachment(type="model_call", source="compact", came={"status": 500, "isAnswered": len(calls.rows) == 11})
    log.tick(2)
    failure = {"commandRun": {"command": "compact"}, "commandOutcome": {"kind": "failed"}}
    log.row(
        type="system",
        subtype="local_command",
        content="<local-command-stderr>API Error</local-command-stderr>",
        **failure,
    )
    calls.save(log.save().with_suffix("") / "subagents/model-calls/calls.jsonl.record")
    assert found(log.save(), keys="trigger outcome reason") == [
        ("manual", "failed", "API Error"),
        ("auto", "failed", "HTTP 500"),
    ]


def test_copilots_failures_truncations_and_clears():
    log = CopilotLog().compact(success=False, failureReason="provider_rejected", statusCode=400, error="cookie: SECRET")
    log.row("session.truncation", preTruncationTokensInMessages=41_000, messagesRemovedDuringTruncation=2)
    log.compact(success=False, outcome="cancelled").row("session.context_cleared", messagesCleared=7)
    assert found(log.save(), keys="kind outcome tokens_before messages_removed reason") == [
        ("summary", "failed", 167_000, None, "provider_rejected (HTTP 400)"),
        ("truncation", "applied", 41_000, 2, None),
        ("summary", "cancelled", 167_000, None, None),
        ("clear", "applied", None, 7, None),
    ]
    assert "dropped with no summary 2 times" in kit("report", log.save()).output


def test_copilots_brief_counts_when_sent_during_the_summary_and_only_for_its_own_thread():
    log = CopilotLog().row("session.compaction_start")
    log.subagent = "sub"
    log.row("session.compaction_start").row("hook.end", hookType="postToolUse", output={"additionalContext": MARKER})
    log.row("session.compaction_complete", success=True).reply()
    log.subagent = None
    log.row("session.compaction_complete", success=True).reply()
    assert found(log.save(), keys="subagent brief_delivered") == [("sub", True), (None, False)]


def test_codexs_archives_forks_and_triggers(repo, home):
    parent = CodexLog().user("Early words.").reply(tokens=1).event("task_started").compact().event("task_complete")
    write(
        home / f".codex/archived_sessions/rollout-x-{parent.id}.jsonl.zst", zstandard.compress(parent.text().encode())
    )
    base = {"history_base": {"thread_id": parent.id, "end_ordinal_exclusive": parent.ordinal}}
    fork = CodexLog(meta=base, ordinal=parent.ordinal, start=parent.now).user("Late words.").usage(2).compact().reply()
    child = CodexLog(
        meta={"session_id": fork.id, "thread_source": "subagent", "subagent_history_start_ordinal": 5}, start=fork.now
    )
    child.compact("a copy of the parent's").usage(3).compact().save()
    assert [message.text for message in identify(fork.save()).conversation().messages] == [
        "Early words.",
        "Late words.",
    ]
    assert found(keys="session subagent trigger tokens_before") == [
        (parent.id, None, "manual", 1),
        (fork.id, None, "auto", 2),
        (fork.id, child.id, "auto", 3),
    ]


@pytest.mark.parametrize("retried", [True, False])
def test_a_codex_error_is_a_failed_compaction_only_if_one_was_still_due(retried):
    log = (
        CodexLog()
        .user("Go.")
        .row("response_item", type="function_call")
        .usage(30_000)
        .event("task_complete", error="no")
    )
    log.event("task_started").compact() if retried else log.event("task_started")
    assert found(log.reply().save(), keys="outcome") == [("failed",), ("applied",)] * retried


def test_geminis_copies_and_resumes_are_not_counted_in_either_form():
    log = GeminiLog().chat("First.", "Second.").compact(kept=["Second."]).row("info", "").reply(tokens=900)
    log.rows.append({"$set": {"sessionId": log.id}})
    path = log.chat("Third.").save()
    assert [message.text for message in identify(path).conversation().messages] == ["First.", "Second.", "Third."]
    document = write("session-old.json", {**log.rows[0], "messages": [row for row in log.rows if "type" in row]})
    for form in (path, document):
        assert found(form, keys="trigger tokens_before next_request_tokens") == [("manual", 20_000, 900)]


def test_a_gemini_patch_that_rewrites_nothing_undoes_nothing():
    log = GeminiLog().row("info", "Imported.").chat("First.")
    log.rows.append({"$patch": {"removeIds": [log.rows[1]["id"]]}})
    assert [message.text for message in identify(log.save()).conversation().messages] == ["First."]


def test_pi_antigravity_and_cursor(home):
    answer = {"type": "message", "message": {"role": "assistant", "usage": {"input": 1, "cacheRead": 29}}}
    pi = lines({"type": "session", "id": "p", "cwd": "/x"}, {"type": "compaction", "tokensBefore": 90}, answer)
    write(home / ".pi/agent/sessions/--x--/1_p.jsonl", pi)
    brain = home / ".gemini/antigravity-cli/brain/c1/.system_generated/logs/transcript.jsonl"
    write(
        brain, lines({"step_index": 7, "source": "SYSTEM", "type": "CHECKPOINT", "created_at": "2026-06-26T21:16:22Z"})
    )
    keys = "agent session tokens_before next_request_tokens verified"
    assert sorted(found("--all", keys=keys)) == [("antigravity", "c1", None, None, False), ("pi", "p", 90, 30, True)]
    cursor = kit_json("report", write("cursor.jsonl", lines({"role": "user", "message": {"content": []}})))
    assert (cursor["sessions"], len(cursor["skipped"])) == ([], 1)


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize(
    "damage", ["BOM", "CRLF", "blank lines", "half a line", "glued", "unknown", "quoted", "spaced"]
)
def test_damage_changes_nothing(agent, damage):
    log = once(agent)
    text = log.text()
    text = {
        "BOM": "\ufeff" + text,
        "CRLF": text.replace("\n", "\r\n"),
        "blank lines": "\n" + text.replace("\n", "\n \n"),
        "half a line": text + once(agent).text().splitlines()[-2][:70],
        "glued": text.replace("}\n{", "}{"),
        "unknown": text + lines({"type": "new-kind", "message": 5, "payload": [], "data": None}, [1], 7),
        "quoted": log.user(text).text(),
        "spaced": log.text(sort_keys=True),
    }[damage]
    assert found(write("log.jsonl", text), keys="tokens_before next_request_tokens") == [(167_000, 40_000)]


def test_a_compaction_record_inside_a_tool_result_is_not_one():
    record = once().rows[2]
    text = ClaudeLog().user("Go.").tool(toolUseResult={"rows": [record], "more": "x" * 99}).text()
    assert found(write("whole.jsonl", text), write("cut.jsonl", text[:-200])) == []


def test_a_compaction_whose_boundary_is_cut_still_counts():
    rows = once().text().splitlines()
    path = write("log.jsonl", "\n".join([*rows[:2], rows[2][:-60], *rows[3:]]))
    assert found(path, keys="tokens_before next_request_tokens") == [(None, 40_000)]
    assert "1 damaged line" in kit("report", path).output


@pytest.mark.parametrize("kept", [25, 130, -60, -1])
@pytest.mark.parametrize("summary", ["Short.", "Long.\n" * 2_000])
@pytest.mark.parametrize("flag_first", [False, True])
def test_every_format_gives_the_same_counts_with_a_boundary_cut_short(kept, summary, flag_first):
    log = once().tool().compact(summary).reply(tokens=41_000)
    log.rows[-2] = {"isCompactSummary": True, **log.rows[-2]} if flag_first else log.rows[-2]
    rows = log.text().splitlines()
    rows[-3] = rows[-3][:kept]
    path = write("log.jsonl", "\n".join(rows) + "\n")
    assert found(path, keys="next_request_tokens") == [(40_000,), (41_000,)]
    assert kit_json("report", path) == kit_json("report", path, "--html", "page.html")
    assert len(kit("report", path, "--csv").stdout.splitlines()) == 3
    for options in ([], ["--html", "page.html"]):
        assert "2 compactions in 1 session" in kit("report", path, *options).output


def test_a_boundary_that_follows_half_a_result_on_one_line():
    rows = ClaudeLog().user("Go.").tool(output="a line\n" * 2_000).compact().reply().text().splitlines()
    path = write("log.jsonl", "\n".join([*rows[:2], rows[2][:9_000] + rows[3], *rows[4:], ""]))
    assert found(path) == found(path, "--html", "page.html") == [(167_000,)]


def test_the_steps_of_a_response_with_an_advisor_are_not_added_up():
    log = ClaudeLog().user("Go.").compact().reply()
    steps = [("message", 40_000), ("message", 41_000), ("advisor_message", 40_500)]
    iterations = [{"type": kind, "input_tokens": tokens} for kind, tokens in steps]
    log.rows[-1]["message"]["usage"] = {"input_tokens": 81_000, "iterations": iterations}
    assert found(log.save(), keys="next_request_tokens") == [(41_000,)]
    assert identify(log.save()).last_request().tokens == 41_000


@pytest.mark.slow
def test_a_very_long_line_is_read_and_one_over_the_limit_is_counted(monkeypatch):
    path = ClaudeLog().user("Go.").tool(output="x" * 50_000_000).compact().save()
    assert len(found(path)) == 1
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    assert [(row["compactions"], row["unreadable_lines"]) for row in kit_json("report", path)["sessions"]] == [(1, 1)]
    path.unlink()


def test_what_is_not_understood_is_skipped_with_its_reason(repo):
    once().save("logs/good.jsonl")
    for name, content in (
        ("empty.jsonl", ""),
        ("other.jsonl", '{"a": 1}\n'),
        ("binary.jsonl", b"\0\xff"),
        ("bad.jsonl.zst", "x" * 20),
    ):
        write(f"logs/{name}", content)
    (repo / "logs/gone.jsonl").symlink_to("nowhere")
    os.mkfifo("logs/pipe.jsonl")
    report = kit_json("report", "logs")
    assert (len(report["compactions"]), len(report["sessions"])) == (1, 1)
    assert [skip["reason"][:17] for skip in report["skipped"]] == [
        *(
            "cannot read the f",
            "not a session log",
            "the file is empty",
            "no such file",
            "not a session log",
            "not a regular fil",
        )
    ]
    assert "no such file or folder" in kit("report", "nowhere", status=1).stderr


def test_the_terminal_view(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    time.tzset()
    path = ClaudeLog("0123456789").user("Go.").compact(before=120_000).hook(MARKER).reply(tokens=66_000).save()
    said = kit("report", path).output.splitlines()
    monkeypatch.undo()
    time.tzset()
    assert said[1].endswith(": Go.")
    assert " ".join(said[2].split()) == "2026-11-01 18:30 claude 01234567 auto 120k → 9k 66k 42s yes"
    assert said[4].startswith("1 compaction in 1 session.")


def test_text_from_a_log_stays_text_within_80_columns():
    path = ClaudeLog(HOSTILE).user("Go.").compact(trigger=HOSTILE * 9).save("log.jsonl")
    other = once("codex", session="01a2ae3d-29cf-72e2-a8ca-401b288430c2").save()
    said = kit("report", path, other, write("x" * 99 + "\x1b.jsonl", "")).output
    assert "\x1b" not in said
    assert "01a2ae3d-29cf" in said
    assert max(map(len, said.splitlines())) <= 80
    (row,) = csv.DictReader(io.StringIO(kit("report", "--csv", path).stdout))
    assert (row["session"], row["tokens_before"], row["subagent"]) == ("'=1+1\\x1b[2J<img src=x>", "167000", "")


@pytest.mark.parametrize(
    ("times", "pause", "next_size", "hook", "expected"),
    [
        (4, 1800, 40_000, MARKER, []),
        (3, 60, 40_000, MARKER, ["loop"]),
        (2, 1800, 160_000, MARKER, ["loop"]),
        (5, 1800, 40_000, MARKER, ["worn-out"]),
        (1, 1800, 40_000, f"<persisted-output>{MARKER}", ["brief-cut"]),
    ],
)
def test_what_needs_action(times, pause, next_size, hook, expected):
    log = ClaudeLog().user("Go.")
    for _ in range(times):
        log.compact(pause=pause).hook(hook).reply(tokens=next_size)
    assert [notice["id"] for notice in kit_json("report", log.save())["notices"]] == expected


def test_since():
    path = ClaudeLog().user("Go.").compact(before=1).compact(before=2, pause=86_400).save()
    assert found(path, "--since", "2026-11-02") == [(2,)]
    assert found(path, "--since", "9000d") == [(1,), (2,)]
    assert "7d" in kit("report", "--since", "soon", status=2).stderr


@pytest.mark.parametrize("options", [(), ("--html", "page.html")])
@pytest.mark.parametrize("agent", LOGS)
def test_since_goes_by_the_logs_own_times_and_not_by_the_files(agent, options):
    log = LOGS[agent](start=datetime(2025, 3, 1, tzinfo=UTC)).chat("Go.")
    assert kit_json("report", log.save(), "--since", "2025-03-02", *options)["sessions"] == []
    log.tick(2 * 86_400)
    path = log.chat("Go on.").save()
    os.utime(path, (0, 0))
    assert len(kit_json("report", path, "--since", "2025-03-02", *options)["sessions"]) == 1


def test_since_takes_the_files_time_for_a_log_without_times():
    log = ClaudeLog().chat("Go.").compact(before=1).reply()
    for row in log.rows:
        del row["timestamp"]
    path = log.save()
    assert found(path, "--since", "1d") == [(1,)]
    os.utime(path, (0, 0))
    assert kit_json("report", path, "--since", "1d")["sessions"] == []


def sample_rows():
    claude = once().tool("TaskCreate", {"subject": "a"}).tool("TaskUpdate", {"taskId": "1"}).hook("a")
    claude.tool(toolUseResult={"questions": [], "answers": {"a": "b"}}).attachment(type="queued_command", prompt="a")
    codex = (
        once("codex")
        .event("thread_rolled_back", num_turns=1)
        .row("response_item", type="function_call", arguments="{}")
    )
    copilot = (
        once("copilot").row("hook.end", hookType="postToolUse", output={}).row("tool.execution_start", toolName="edit")
    )
    gemini = once("gemini").row("gemini", "", toolCalls=[{"name": "replace", "args": {}, "result": []}])
    return {"claude": claude.rows, "codex": codex.rows, "copilot": copilot.rows, "gemini": gemini.rows}


junk = st.sampled_from([None, True, -1, 1e300, "", "\ud800", [], [None], [{}], {}, {"type": []}])


def spoiled(draw, value):
    if not isinstance(value, dict | list) or not value or not draw(st.integers(0, 3)):
        return draw(junk)
    key = draw(st.sampled_from(sorted(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    value[key] = spoiled(draw, value[key])
    return value


def log_file_of(agent):
    """None for an agent with a database."""
    module = agent.log.__name__
    return next((kind for kind in LogFile.__subclasses__() if kind.__module__ == module), None)


@pytest.mark.parametrize("agent", [agent.name for agent in having("log") if log_file_of(agent)])
@given(data=st.data())
def test_no_record_however_odd_breaks_a_reader(agent, data):
    """FUZZ_EXAMPLES=20000 makes it a long run."""
    samples = sample_rows()
    rows = samples.get(agent) or [row for rows in samples.values() for row in rows]
    for _ in range(6):
        at = data.draw(st.integers(0, len(rows) - 1))
        rows[at] = spoiled(data.draw, rows[at])
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    cut = data.draw(st.integers(0, 4_000))  # a crash in mid-line, and then more records
    path = write("log.jsonl", text[:cut] + text[cut:].partition("\n")[2])
    log = log_file_of(agent_named(agent))(path)
    session = Session(agent_named(agent), log, "s", None, None, None, True)
    wants = (events.COMPACTIONS, events.USAGE, events.WORDS, events.EVERYTHING)
    counts = {len(Conversation(session.events(want)).compactions) for want in wants}
    assert len(counts) == 1, f"the fast paths must find what the full parse finds in {path.read_text()}"


@pytest.mark.slow
def test_a_long_scan_shares_the_work_and_shows_progress_on_a_terminal_only(tmp_path):
    for name in ("a", "b"):
        log = ClaudeLog().user("Go.").tool(output="x" * 26_000_000).compact(before=ord(name)).save(f"logs/{name}.jsonl")
    write("logs/c.jsonl", lines({"role": "user", "message": {"content": []}}))
    screen, terminal = pty.openpty()
    piped, shown = (
        subprocess.run(["compactkit", "report", "--json", "logs"], stdout=subprocess.PIPE, stderr=where, check=True)
        for where in (subprocess.PIPE, terminal)
    )
    assert b"Reading logs" in os.read(screen, 1 << 16)
    assert (piped.stdout, piped.stderr) == (shown.stdout, b"")
    report = json.loads(piped.stdout)
    assert ([row["tokens_before"] for row in report["compactions"]], len(report["skipped"])) == ([97, 98], 1)
    shutil.rmtree(log.parent)
