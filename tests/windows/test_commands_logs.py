"""The hook and the commands that read logs, with text that no Windows code page holds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compactkit.core import platform
from compactkit.sessions import selection
from tests.support.hooks import text_in
from tests.support.isolation import IS_WINDOWS
from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import kit, kit_json, write

pytestmark = pytest.mark.slow
RULE = "Never rename 配置 → config."
MEGABYTE = 1_000_000


def big_log(megabytes):
    log = ClaudeLog().chat(RULE)
    for _ in range(megabytes * 5):
        log.tool(output="x" * (MEGABYTE // 10))  # the log stores it twice
    return log.compact()


def hook_text(run, repo, log):
    payload = {"session_id": "s1", "transcript_path": str(log), "cwd": str(repo), "source": "compact"}
    return text_in(run("hook", "claude", "SessionStart", repo.as_posix(), stdin=payload))


@pytest.mark.parametrize("command", [["brief"], ["handoff"], ["show"], ["recall", "配置"], ["learn"]])
def test_output_through_a_pipe_is_utf8(repo, run, command):
    kit("init", "--agent", "claude")
    ClaudeLog().chat(f"pin: {RULE}", "Go on.").compact().save()
    assert RULE in run(*command)


def test_report_reads_every_agents_sessions(repo, run):
    for log in LOGS.values():
        log().chat(RULE, "Go on.").compact().chat("More.").save()
    assert {session["agent"] for session in json.loads(run("report", "--json"))["sessions"]} == set(LOGS)
    assert "167k" in run("report")
    run("report", "--html", "page.html")
    assert b"<svg" in Path("page.html").read_bytes()


def test_tune_compares_windows(repo, run):
    log = ClaudeLog().user("Go.")
    for tokens in range(20_000, 160_000, 1_000):
        log.reply(tokens=tokens)
    log.save()
    assert "200k" in run("tune")


def test_the_words_of_a_search_are_not_taken_for_file_names(repo, run):
    write("notes.txt", "")
    ClaudeLog().chat("Delete *.txt later.").save()
    assert "Delete *.txt later." in run("recall", "*.txt")


def test_a_reader_that_stops_early_causes_no_error(repo):
    ClaudeLog().chat(RULE).save()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "compactkit", "handoff"], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_hook_sends_the_brief_and_records_it_where_the_launchers_look(repo, home, run):
    kit("init", "--agent", "claude")
    write(".compactkit/rules.md", "- Use tabs.\r\n")
    log = ClaudeLog().chat(RULE).tool("Edit", {"file_path": str(repo / "src/app.py")}).compact().save()
    text = hook_text(run, repo, log)
    assert RULE in text
    assert "- Use tabs.\n" in text
    assert "Files you edited: src/app.py" in text
    mirrored = repo.as_posix().replace(":", "").lstrip("/")
    record = home / ".local/state/compactkit/repositories" / mirrored / "last-delivery.json"
    assert json.loads(record.read_bytes())["characters"] == len(text)


def test_the_recorded_interpreter_answers_and_a_second_setup_gives_way(repo, home):
    kit("init", "--agent", "claude")
    _, python, script = (home / ".local/state/compactkit/interpreter").read_text("utf-8").splitlines()
    payload = json.dumps({"transcript_path": str(ClaudeLog().chat(RULE).compact().save())}).encode()
    command = [python, "-I", "-S", script, "claude", "SessionStart", str(repo)]
    first = subprocess.run(command, input=payload, capture_output=True, check=True)
    os.environ["COMPACTKIT_SETUP"] = str(home / ".config/compactkit")
    second = subprocess.run(command, input=payload, capture_output=True, check=True)
    assert RULE in text_in(first.stdout.decode())
    assert second.stdout == b""


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_brief_names_the_branch(repo):
    kit("init", "--agent", "claude")
    assert "Branch: main" in kit("brief").stdout


def test_the_hook_reads_a_big_log_whole_and_then_from_its_checkpoint(repo, home, run):
    kit("init", "--agent", "claude")
    log = big_log(55).save()
    whole = hook_text(run, repo, log)
    (checkpoint,) = home.glob(".local/state/compactkit/checkpoints/*")
    saved = checkpoint.stat().st_mtime_ns
    assert RULE in whole
    assert hook_text(run, repo, log) == whole
    assert checkpoint.stat().st_mtime_ns == saved  # a checkpoint that did not match would be written again


@pytest.mark.skipif(not (IS_WINDOWS or platform.IS_MAC), reason="the next test covers Linux")
def test_report_reads_over_100_megabytes(repo, run):
    for _ in range(2):
        big_log(55).save()
    assert len(json.loads(run("report", "--json"))["sessions"]) == 2


def test_spawned_workers_give_the_same_report_and_import_nothing_from_the_repository(repo, monkeypatch):
    for log in LOGS.values():
        log().chat(RULE).compact().save()
    write("signal.py", "raise SystemExit('imported from the repository')\n")
    alone = kit_json("report")
    monkeypatch.setattr(platform, "IS_MAC", True)
    monkeypatch.setattr(selection, "_LARGE_BYTES", 0)
    monkeypatch.setattr(selection, "usable_cores", lambda: 2)
    assert kit_json("report") == alone
    assert platform.worker_context().get_start_method() == "spawn"
