"""`compactkit compact`, with a thread in the module's place. tests/e2e/test_early.py has the real one."""

import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from compactkit import compact
from compactkit.agents.claude.compact import has_module
from compactkit.agents.registry import agent_named
from compactkit.model.context import Context
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.run import git, kit, kit_json, write
from tests.support.scripted import scripted

SESSION = "11111111-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
OTHER = "22222222-bbbb-4bbb-8bbb-bbbbbbbbbbbb"


def state_file(kind, session=SESSION):
    return Path.home() / f".local/state/compactkit/compact/{session}.{kind}.json"


def running(session, cwd, pid=None):
    """Lists a session as Claude Code does."""
    return write(Path.home() / f".claude/sessions/{pid or os.getpid()}.json", {"sessionId": session, "cwd": str(cwd)})


def refusal(*args):
    return " ".join(kit("compact", *args, status=1).stderr.split())


@pytest.fixture
def installed(repo):
    kit("init", "--agent=claude", "--compact-early=manual")


@pytest.fixture
def answer(installed):
    """Starts a stand-in for the module, which replies to one request and then calls `then`."""
    stop, threads = threading.Event(), []

    def serve(status, session, detail, then):
        while not state_file("request", session).exists():
            if stop.wait(0.01):
                return
        sent = json.loads(state_file("request", session).read_text())
        write(state_file("reply", session), {"version": 1, "id": sent["id"], "status": status, "detail": detail})
        then(sent)

    def start(status="accepted", session=SESSION, detail=None, then=lambda sent: None):
        threads.append(threading.Thread(target=serve, args=(status, session, detail, then)))
        threads[-1].start()

    yield start
    stop.set()
    for thread in threads:
        thread.join()


def test_the_only_session_here_gets_a_private_request_with_the_focus(repo, tmp_path, answer):
    running(SESSION, repo)
    running(OTHER, tmp_path, os.getppid())
    answer()
    focus = 'keep "$(this)"\nand ✓'
    assert kit_json("compact", focus) == {"agent": "claude", "session": SESSION, "focus": focus, "status": "accepted"}
    assert json.loads(state_file("request").read_text())["focus"] == focus
    assert state_file("request").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("options", [[], ["--wait"]])
def test_the_agent_never_waits_for_its_own_turn_to_end(repo, answer, monkeypatch, options):
    running(OTHER, repo)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", SESSION)
    answer()
    assert "This session will compact when the turn ends" in kit("compact", *options).stdout
    assert state_file("request").exists()


def test_wait_returns_once_the_session_has_compacted(repo, answer):
    running(SESSION, repo)
    answer("done", then=lambda sent: state_file("request").unlink())
    assert kit("compact", "--wait").stdout == "Session 11111111-aaaa has compacted.\n"


def test_wait_ends_with_the_session(repo, answer):
    listed = running(SESSION, repo)
    answer(then=lambda sent: listed.unlink())
    assert "ended before it compacted" in refusal("--wait")
    assert not state_file("request").exists()


def test_wait_ends_when_a_later_request_replaces_this_one(repo, tmp_path, answer):
    running(SESSION, repo)
    answer(then=lambda sent: write(tmp_path / "later", {**sent, "id": "later"}).replace(state_file("request")))
    assert "a later request" in refusal("--wait")
    assert state_file("request").exists()


def test_wait_gives_up_on_a_stale_request_and_takes_it_back(repo, answer, monkeypatch):
    monkeypatch.setattr(compact, "LIFETIME_MINUTES", 0)
    monkeypatch.setattr(compact, "_SUMMARY_SECONDS", 0)
    running(SESSION, repo)
    answer()
    assert "the request expired" in refusal("--wait")
    assert not state_file("request").exists()


@pytest.mark.parametrize(("status", "message"), [("failed", "did not compact: Too short"), ("expired", "expired")])
def test_the_modules_refusal_is_passed_on(repo, answer, status, message):
    running(SESSION, repo)
    answer(status, detail="Too short")
    assert message in refusal()


def test_a_request_that_no_module_answers_is_taken_back(repo, installed, monkeypatch):
    monkeypatch.setattr(compact, "ANSWER_SECONDS", 0.1)
    running(SESSION, repo)
    write(state_file("reply"), {"version": 1, "id": "earlier", "status": "done"})
    assert "has not loaded compactkit's module" in refusal()
    assert not state_file("request").exists()


def test_two_sessions_are_listed_and_a_prefix_chooses_one(repo, answer):
    running(SESSION, repo)
    running(OTHER, repo, os.getppid())
    message = refusal()
    assert SESSION in message
    assert OTHER in message
    answer(session=OTHER)
    assert kit_json("compact", "--session=2222")["session"] == OTHER


def follow_advice():
    """Runs the one command that the refusal names, which must install the module and leave nothing to commit."""
    git("add", ".")
    git("commit", "--allow-empty", "-m", "Start")
    (command,) = re.findall("`compactkit (.*?)`", refusal())
    kit(*command.split())
    assert has_module(Context.here())
    assert git("status", "--porcelain") == ""
    return command


@pytest.mark.parametrize(
    ("setups", "flag"),
    [
        ([], "--local"),
        (["--agent=claude"], "--local"),
        (["--agent=codex"], "--local"),
        (["--local --agent=claude"], "--local"),
        (["--local --agent=codex"], "--local"),
        (["--global --agent=claude"], "--global"),
        (["--global --agent=codex"], "--local"),
        (["--global --agent=claude", "--agent=claude"], "--local"),
    ],
)
def test_a_session_without_the_module_is_told_the_command_that_fits_its_setups(repo, setups, flag):
    for options in setups:
        kit("init", *options.split())
    running(SESSION, repo)
    assert follow_advice() == f"init {flag} --agent claude --compact-early manual"


def test_a_session_in_a_subfolder_is_told_to_get_the_global_module(repo):
    kit("init", "--agent=claude")
    running(SESSION, write(repo / "src/main.py", "").parent)
    assert "--global" in follow_advice()


def test_a_repository_that_refuses_a_local_setup_is_told_to_get_the_global_module(repo):
    write(repo / ".claude/settings.local.json", {})
    running(SESSION, repo)
    assert "--global" in follow_advice()


@pytest.mark.parametrize(("flag", "command"), [("--local", "sync"), ("--global", "sync --global")])
def test_a_module_that_a_config_asks_for_is_put_back_with_its_size(repo, home, flag, command):
    kit("init", flag, "--agent=claude", "--compact-early=120k")
    shutil.rmtree((home if flag == "--global" else repo) / ".claude/skills")
    running(SESSION, repo)
    assert follow_advice() == command


def test_a_session_whose_process_has_ended_is_not_running(repo, installed):
    log = ClaudeLog(SESSION).chat("Hello.").save()
    with subprocess.Popen(["true"]) as ended:
        running(SESSION, repo, ended.pid)
    write(Path.home() / ".claude/sessions/1.json", "{")
    assert "no session that can take a request is running" in refusal()
    assert f"session {SESSION} is not running" in refusal("--session", log)


@pytest.mark.parametrize(
    ("agent", "hint"),
    [("copilot", "type `/compact the parser`."), ("codex", "`/compact`, with no focus"), ("gemini", "`/compress`")],
)
def test_other_agents_are_told_what_to_type(repo, agent, hint):
    kit("init", "--agent", agent)
    assert hint in refusal("the parser")
    assert hint in refusal("the parser", "--agent", agent)
    assert not state_file("request").parent.exists()


def test_another_agents_session_is_told_what_to_type(repo, installed):
    running(SESSION, repo)
    assert "In Codex, type `/compact`." in refusal("--session", CodexLog().chat("Hello.").save())


@pytest.mark.real
@pytest.mark.parametrize("name", ["copilot", "codex", "gemini"])
def test_another_agent_that_runs_it_does_not_compact_claude_codes_session(repo, installed, real_agents, name):
    running(SESSION, repo)
    with scripted(name, repo) as agent:
        agent.say("Compact now.", agent.model.shell("compactkit compact"))
    assert f"{agent_named(name).title} cannot be asked to compact" in agent.model.turns()[-1].text


def test_a_huge_focus_and_an_odd_session_id_write_nothing(repo, installed, monkeypatch):
    running(SESSION, repo)
    assert "Shorten it" in refusal("x" * (compact.MAX_FOCUS_CHARACTERS + 1))
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "../elsewhere")
    assert "is not a session's id" in refusal()
    assert not state_file("request").parent.exists()
