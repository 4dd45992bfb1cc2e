"""What a report says needs action."""

import json
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest

from compactkit.core.events import MARKER
from tests.support.logs import ClaudeLog, CodexLog, CopilotLog, GeminiLog
from tests.support.run import kit, kit_json, write

TOKEN = "ghp_" + "a1B2" * 9


def notices(*args):
    report = kit_json("report", *args)
    jsonschema.validate(report, json.loads(kit("report", "--schema").stdout))
    # Most made-up logs have no brief, and many have several compactions.
    return [notice for notice in report["notices"] if notice["id"] not in ("worn-out", "brief-never")]


def ids(*args):
    return [notice["id"] for notice in notices(*args)]


def day(number):
    return datetime(2025, 11, number, 9, tzinfo=UTC)


def briefed(pattern, **how):
    """`+` is a compaction after which the brief arrived, and `-` one after which it did not."""
    log = ClaudeLog(**how).chat("Port the importer")
    for mark in pattern:
        log.compact()
        if mark == "+":
            log.hook(MARKER)
        log.reply()
    log.save()
    return log


def test_a_brief_that_stopped_comes_before_everything_else(repo):
    CopilotLog(start=day(9)).compact(success=False).row("session.truncation").save()
    briefed("+" * 8 + "-" * 12, start=day(1))
    first, *others = notices()
    assert first["message"] == "the brief stopped arriving: it came after 8 compactions, then missed the last 12"
    assert (first["id"], first["title"], first["project"]) == ("brief-stopped", "Port the importer", str(repo))
    assert [notice["id"] for notice in others] == ["compaction-failed", "no-summary"]
    assert "stopped arriving" in kit("report").output.partition("Needs action:")[2].splitlines()[2]


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        (["---"], []),
        (["---++"], []),
        (["--", "++"], []),
        (["++--+"], []),
        (["++--", "+"], []),
        (["--++-"], ["came after 2 compactions, then missed the last 1"]),
        (["++", "-", "--"], ["came after 2 compactions, then missed the last 3, in 2 sessions"]),
    ],
)
def test_the_brief_is_followed_across_a_projects_sessions(repo, sessions, expected):
    logs = [briefed(pattern, start=day(number)) for number, pattern in enumerate(sessions, 1)]
    found = [(notice["session"], notice["message"].partition(": it ")[2]) for notice in notices()]
    assert found == [(logs[-1].id, message) for message in expected]


def test_other_projects_agents_and_subagents_are_not_compared(repo):
    log = briefed("++", start=day(1))
    briefed("--", start=day(2), cwd="/another/shop")
    briefed("--", start=day(2), session=log.id, subagent="a1")
    CopilotLog(start=day(2)).compact().reply().save()
    assert ids("--all") == []


def test_since_does_not_hide_that_the_brief_used_to_arrive(repo):
    briefed("++", start=day(1))
    briefed("--", start=day(5))
    assert ids("--since", "2025-11-04") == ["brief-stopped"]
    assert ids("--since", "2025-11-09") == []


@pytest.mark.parametrize("untimed", [slice(None), slice(-4, None), slice(0, 4)])
def test_compactions_without_a_time_keep_their_place(repo, untimed):
    briefed("+", start=day(1))
    log = briefed("++--", start=day(2))
    for row in log.rows[untimed]:
        row["timestamp"] = "yesterday"
    log.save()
    for options in ([], ["--html", "page.html"]):
        (notice,) = notices(*options)
        assert notice["message"].endswith("it came after 3 compactions, then missed the last 2")


def test_sessions_whose_ids_begin_alike_are_told_apart(repo):
    names = ["nightly-importer-run-1", "nightly-importer-run-2"]
    for name in names:
        CopilotLog(name).row("session.truncation").save()
    printed = kit("report").output
    kit("report", "--html", "page.html")
    for name in names:
        assert f"copilot {name}: context was dropped" in printed
        assert f">{name}<" in Path("page.html").read_text()
    assert max(map(len, printed.splitlines())) <= 80


def test_a_brief_that_never_arrived_asks_for_init_and_then_counts_from_the_setup_on(repo):
    briefed("---", start=day(1))
    assert [notice["id"] for notice in kit_json("report")["notices"]] == ["brief-never"]
    assert "compactkit init" in kit("report").output.partition("Needs action:")[2]
    kit("init", "--agent=claude")
    assert kit_json("report")["notices"] == []
    briefed("--", start=datetime.now(UTC))
    (notice,) = notices()
    assert notice["message"] == "the brief has not arrived since compactkit was set up: it missed the last 2"


def test_failed_compactions_but_not_cancelled_ones():
    log = CopilotLog().compact(success=False, outcome="cancelled")
    assert ids(log.save()) == []
    (notice,) = notices(log.compact(success=False, failureReason="provider_rejected").save())
    assert (notice["message"], notice["detail"]) == ("1 compaction failed; none has worked since", "provider_rejected")
    assert notices(log.compact().save())[0]["message"] == "1 compaction failed; a later one worked"


def test_a_failed_hook_is_described_with_its_secrets_masked():
    failure = {"command": f"lint --token {TOKEN}", "exitCode": 2, "stderr": "\x1b[2Jno\nconfig"}
    log = ClaudeLog().compact().attachment(type="hook_non_blocking_error", hookEvent="SessionStart", **failure)
    (notice,) = notices(log.save())
    assert notice["detail"] == r"lint --token [masked]: exit status 2: \x1b[2Jno config"
    assert "lint" not in notice["message"]


def grown(tokens, kind=ClaudeLog, **how):
    return kind(**how).user("Go.").reply(tokens=150_000).reply(tokens=tokens)


@pytest.mark.parametrize(("agent", "kind"), [("claude", ClaudeLog), ("codex", CodexLog), ("copilot", CopilotLog)])
def test_a_session_that_ran_far_past_its_window(repo, agent, kind):
    kit("init", f"--agent={agent}", "--window=200k")
    grown(210_000, kind).save()
    far = grown(900_000, kind)
    far.save()
    for options in ([], ["--html", "page.html"]):
        found = [(notice["id"], notice["session"], notice["message"]) for notice in notices(*options)]
        assert found == [("window-overrun", far.id, "it reached 900k tokens, with a window of 200k")]


def test_a_window_in_percent_is_a_share_of_the_limit_that_copilot_logged(repo):
    kit("init", "--agent=copilot", "--window=50%")
    grown(900_000, CopilotLog).save()
    for before in (66_000, 102_000):
        CopilotLog().compact(success=True, preCompactionTokens=before, tokenLimit=128_000).save()
    assert [notice["message"] for notice in notices()] == ["it reached 102k tokens, with a window of 64k"]


def test_a_window_in_percent_of_a_known_model(repo):
    kit("init", "--agent=gemini", "--window=20%")
    grown(400_000, GeminiLog).save()
    assert [notice["message"] for notice in notices()] == ["it reached 400k tokens, with a window of 210k"]


def test_an_overrun_that_ended_in_a_compaction(repo):
    write(".claude/settings.json", {"autoCompactWindow": 200_000})
    grown(900_000).compact(trigger="manual", before=900_000).reply().save()
    assert ids() == ["window-overrun"]


def test_no_overrun_without_a_window_or_from_before_it_was_set(repo):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    log = grown(900_000, start=yesterday)
    path = log.save()
    os.utime(path, (time.time() - 60,) * 2)
    assert ids() == []
    kit("init", "--agent=claude", "--window=200k")
    assert ids() == []
    log.now = datetime.now(UTC)
    log.compact(before=900_000).hook(MARKER).reply().save()
    assert ids() == []


def test_a_broken_config_does_not_cost_the_report(repo):
    write(".compactkit/config.yaml", "agents: [")
    grown(900_000).compact().reply().save()
    assert kit_json("report")["totals"]["summary"] == 1


def test_a_loop_names_what_refilled_the_context():
    log = ClaudeLog().user("Go.").tool(output="x" * 900_000)
    for _ in range(3):
        log.compact(pause=60).hook("h" * 80_000)
        calls = [("Read", {"file_path": "data/huge.json"}, 400_000), ("Bash", {"command": f"fetch {TOKEN}"}, 120_000)]
        for name, arguments, _ in calls:
            log.assistant({"type": "tool_use", "id": name, "name": name, "input": arguments})
        for name, _, size in reversed(calls):
            log.user([{"tool_use_id": name, "type": "tool_result", "content": "x" * size}])
    (notice,) = notices(log.save())
    assert notice["message"].endswith(
        "about 100k tokens of file reads, 30k tokens of tool output, 20k tokens of hook text"
    )
    assert notice["detail"] == "Largest: data/huge.json (100k); Bash: fetch [masked] (30k); SessionStart (20k)"
    kit("report", log.save(), "--html", "page.html")
    page = Path("page.html").read_text()
    assert "tokens of file reads" in page
    assert "huge.json" not in page


def test_when_compactions_free_nothing_only_what_came_straight_back_is_named():
    log = ClaudeLog().user("Go.")
    for _ in range(2):
        log.compact().attachment(type="nested_memory", path="CLAUDE.md", content={"content": "x" * 200_000})
        log.reply(tokens=160_000).tool(output="x" * 300_000)
    (notice,) = notices(log.save())
    assert "50k tokens of instruction files, 110k tokens of what the log does not show" in notice["message"]
    assert notice["detail"] == "Largest: CLAUDE.md (50k)"


def test_a_loop_in_a_copilot_subagent():
    log = CopilotLog().chat("Go.")
    log.subagent = "sub"
    for _ in range(3):
        log.compact(before=50_000).row("tool.execution_start", toolCallId="c", toolName="view", arguments={"path": "a"})
        log.row("tool.execution_complete", toolCallId="c", result={"content": "x" * 160_000})
    (notice,) = notices(log.save())
    assert (notice["subagent"], notice["detail"]) == ("sub", "Largest: a (40k)")


def test_many_notices_of_a_kind_take_a_few_lines_and_the_newest_come_first(repo):
    logs = [CopilotLog(start=day(number)).row("session.truncation") for number in range(1, 21)]
    for log in logs:
        log.save()
    assert [notice["session"] for notice in notices()] == [log.id for log in reversed(logs)]
    action = kit("report").output.partition("Needs action:")[2]
    assert logs[-1].id[:8] in action
    assert "and 17 more" in action
    assert len(action.splitlines()) <= 10
