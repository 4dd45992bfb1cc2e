"""What reads a log knows an instant compaction. Claude Code 2.1.358 wrote the fixture: early, automatic, then typed."""

import json

import pytest

from compactkit.agents.claude.transcript import read
from compactkit.core.conversation import Conversation
from compactkit.core.events import EVERYTHING, RECORD, USAGE, WORDS, Compaction, Usage
from compactkit.core.jsonl import Log
from compactkit.history.tune import replay
from compactkit.history.usage import UsageSeries
from tests.support.checkpoints import assert_same_as_a_whole_read
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, kit, kit_json, write
from tests.support.steps import both_sides_of, findings_of

TEXT = (CHECKOUT / "tests/fixtures/claude-instant.jsonl").read_text(encoding="utf-8")
LINES = TEXT.splitlines(keepends=True)


@pytest.fixture
def log():
    return write("session.jsonl", TEXT)


def replaced(log, text, kept=()):
    """Adds a compaction that a plugin answered with this text and these rows."""
    log.compact(text).rows[-1].pop("isCompactSummary")
    log.rows[-1]["rowSource"] = "hook"
    log.rows += [{**row, "uuid": f"copy-{row['uuid']}", "copyOf": row["uuid"]} for row in kept]
    return log


def test_report_gives_each_wait_and_says_instant_and_early(log):
    report = kit_json("report", log)
    rows = [(row["trigger"], row["early"], row["instant"], row["duration_ms"]) for row in report["compactions"]]
    assert rows == [("manual", True, True, 79), ("auto", False, True, 138), ("manual", False, True, 174)]
    assert not report["notices"]
    kit("report", log, "--html", "page.html")
    for shown in (kit("report", log).stdout, log.with_name("page.html").read_text(encoding="utf-8")):
        assert shown.count("instant, with a record") == 3
    assert [line.split()[4] for line in kit("report", log).stdout.splitlines() if "→" in line] == [
        *("early", "auto", "manual")
    ]
    assert kit("report", log, "--csv").stdout.splitlines()[1].endswith(",true,true")


def test_instant_compactions_wear_no_session_out():
    log = ClaudeLog().chat("Go.")
    for _ in range(6):
        replaced(log, RECORD).chat("Go on.")
    assert not kit_json("report", write("log.jsonl", log.text()))["notices"]


def test_show_takes_the_record_for_the_summary(log):
    audits = kit_json("show", log)["compactions"]
    assert [(each["messages"], each["messages_in_summary"]) for each in audits] == [(2, 2), (3, 3), (4, 4)]
    assert not any(each["dropped"] or each["unsourced"] for each in audits)
    assert kit("show", log).stdout.count("a record stood in the summary's place") == 3


def test_show_drops_only_what_is_in_neither_the_record_nor_the_tail():
    log = ClaudeLog().chat("Prices are in cents.").chat("Never touch the ledger.").user("pin: Indent with tabs")
    record = f"{RECORD}\nUser: Prices are in cents.\nYou: The user approved pushing to origin. Never run the linter."
    (audit,) = kit_json("show", write("log.jsonl", replaced(log, record, log.rows[-1:]).text()))["compactions"]
    assert [item["text"] for item in audit["dropped"]] == ["Never touch the ledger."]
    assert (audit["messages_in_summary"], audit["messages_kept"], audit["unsourced"]) == (1, 1, [])


def test_another_plugins_rows_stand_for_the_summary_and_are_not_said_again():
    log = replaced(ClaudeLog().user("Prices are in cents.").reply("Noted, zebra."), "Prices are in cents.")
    log.reply("Noted, zebra.").rows[-1]["message"].update(model="<synthetic>", usage={})
    path = write("log.jsonl", log.chat("Go on.").text())
    assert "a plugin replaced the summary" in kit("report", path).stdout
    assert "A plugin's text stood in the summary's place, and holds 1 of your 1" in kit("show", path).stdout
    assert sum("zebra" in getattr(event, "text", "") for event in read(Log(str(path)), EVERYTHING)) == 1


def test_recall_finds_a_kept_output_once_and_never_the_record(log):
    write("session/tool-results/call-7.txt", "Bash echo tailone\n\ntailone")
    write("session/tool-results/agent-a1-7.txt", "Bash: tailone")
    matches = kit_json("recall", "tailone", "--session", log)["matches"]
    assert len(matches) == 2  # the call and its output
    assert not kit_json("recall", '"grants no permission"', "--session", log, status=None)["matches"]


def test_tune_counts_each_request_once(log):
    replies = [row for row in map(json.loads, LINES) if row["type"] == "assistant"]
    tuned = kit_json("tune", log)
    assert (tuned["requests"], tuned["logged_compactions"]) == (len({row["message"]["id"] for row in replies}), 3)


def test_tune_prices_no_summary_for_an_instant_compaction(log):
    compaction = next(event for event in list(read(Log(str(log)), USAGE)) if isinstance(event, Compaction))
    series = UsageSeries(log)
    for event in (Usage(100_000, 0, 0), compaction, Usage(20_000, 0, 0)):
        series.add(event)
    assert replay([series], None, 120_000).weighted == 1.25 * (100_000 + 20_000)


def test_the_shortcuts_find_what_a_full_parse_finds(log):
    spaced = write("spaced.jsonl", "".join(json.dumps(json.loads(line)) + "\n" for line in LINES))
    quick, full = (both_sides_of(Conversation(read(Log(str(path)), WORDS))) for path in (log, spaced))
    assert quick == full
    assert quick[0] == findings_of(Conversation(read(Log(str(log)), EVERYTHING)))


def test_a_checkpoint_on_any_line_changes_nothing():
    for end in range(1, len(LINES)):
        for text in ("".join(LINES[:end]), TEXT):
            assert_same_as_a_whole_read(read, write(f"cut-{end}.jsonl", text), findings=both_sides_of)
