import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from compactkit.agents.registry import having
from compactkit.core import platform
from compactkit.verify import sandbox
from tests.support.run import init_from_cache, kit, kit_json, write
from tests.support.scripted import scripted
from tests.support.tmux import until

RULE = "Run the linter before each commit."
ALL_HELD = {"brief": True, "rules": True, "pins": True, "words": True}


@pytest.fixture
def claude_repo(repo):
    init_from_cache("--agent", "claude", "--rule", RULE)
    return repo


@pytest.fixture
def stand_in(tmp_path, claude_repo, monkeypatch):
    """Puts a shell script on PATH in the agent's place."""

    def install(script):
        write(tmp_path / "bin/claude", f"#!/bin/sh\n{script}\n").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    return install


def failure(*arguments):
    report = kit_json("verify", *arguments, status=1)
    (proof,) = report["agents"]
    assert (report["ok"], proof["status"]) == (False, "failed")
    assert proof["fix"]
    return proof


def files_in(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


@pytest.mark.real
def test_every_configured_agent_passes_and_nothing_is_left_behind(repo, home, real_agents, tmp_path):
    names = [agent.name for agent in having("mock_api")]
    kit("init", *(f"--agent={name}" for name in names), "--agent=cursor", "--rule", RULE)
    before = files_in(repo, home, tmp_path / "tmp")

    report = kit_json("verify")

    proofs = {proof["agent"]: proof for proof in report["agents"]}
    assert report["ok"]
    assert proofs["cursor"]["status"] == "impossible"
    for agent in having("mock_api"):
        proof = proofs[agent.name]
        assert (proof["status"], proof["version"], proof["checks"]) == ("passed", agent.tested, ALL_HELD)
        assert RULE in proof["brief"]
        assert proof["trigger"] == "auto"
    assert files_in(repo, home, tmp_path / "tmp") == before


@pytest.mark.real
def test_it_runs_no_other_hook_and_says_what_it_cannot_prove(repo, home, real_agents, tmp_path):
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {tmp_path}/ran"}]}]}}
    write(".claude/settings.json", theirs)
    write(home / ".claude/settings.json", theirs)
    kit("init", "--agent", "claude")

    output = kit("verify", "--agent", "claude", "--agent", "copilot", status=1).output
    assert "passed" in output
    assert "not what a real model obeys" in output
    assert "n/a  your rules" in output
    assert not (tmp_path / "ran").exists()


@pytest.mark.real
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_local_setup_outside_git_passes(tmp_path, real_agents, monkeypatch, name):
    folder = tmp_path / 'it\'s a "folder"'
    folder.mkdir()
    monkeypatch.chdir(folder)
    kit("init", "--agent", name, "--local", "--rule", RULE)

    assert kit_json("verify")["agents"][0]["checks"] == ALL_HELD


@pytest.mark.real
def test_a_broken_launcher_fails_until_the_fix_is_followed(claude_repo, real_agents):
    write(".compactkit/hook.sh", "exit 0\n")

    result = kit("verify", status=1)
    assert "NO   the brief" in result.stdout
    assert "Cause: the hook did not run" in result.stderr
    assert "Fix: Run `compactkit sync`" in result.stderr

    (claude_repo / ".compactkit/hook.sh").unlink()
    kit("sync")
    kit("verify")


@pytest.mark.real
def test_a_wrong_matcher_fails(claude_repo, real_agents):
    settings = claude_repo / ".claude/settings.json"
    write(settings, settings.read_text().replace('"compact|clear"', '"clear"'))

    assert failure()["checks"]["brief"] is False


@pytest.mark.real
def test_an_installation_that_has_moved_fails(claude_repo, real_agents, monkeypatch):
    record = Path(platform.state_folder(os.environ), "interpreter")
    write(record, record.read_text().replace("/runtime/", "/moved/runtime/"))
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(f"{Path(sys.executable).parent}:", ""))

    proof = failure()

    assert proof["checks"] == {"brief": False, "rules": False, "pins": False, "words": False}
    assert "sent nothing" in proof["cause"]


@pytest.mark.real
def test_rules_that_overflow_the_brief_fail(claude_repo, real_agents):
    write(".compactkit/rules.md", "".join(f"- Rule {number} of far too many.\n" for number in range(1_000)))

    assert "does not fit" in failure()["cause"]


@pytest.mark.real
def test_stray_files_beside_the_rules_do_no_harm(claude_repo, real_agents):
    write(".compactkit/.DS_Store", b"\0\xff")

    kit("verify")


def test_rules_linked_from_outside_the_repository_fail(claude_repo, stand_in, tmp_path):
    stand_in("exit 0")
    rules = claude_repo / ".compactkit/rules.md"
    rules.symlink_to(rules.rename(tmp_path / "rules.md"))

    assert "outside the repository" in failure()["cause"]


def test_a_repository_that_is_not_set_up_is_told_to_run_init(repo):
    assert "compactkit init" in kit("verify", status=1).stderr


def test_an_agent_that_is_not_set_up_is_told_to_run_init(stand_in, tmp_path):
    stand_in("exit 0")
    (tmp_path / "bin/claude").rename(tmp_path / "bin/codex")

    assert "compactkit init" in failure("--agent", "codex")["fix"]


def test_a_missing_agent_is_named_with_its_package(claude_repo):
    result = kit("verify", status=1)

    assert "not checked" in result.stdout
    assert "`claude` is not on PATH" in result.stderr
    assert "npm install -g @anthropic-ai/claude-code" in result.stderr


@pytest.mark.parametrize("name", ["cursor", "antigravity"])
def test_agents_that_take_no_scripted_model_say_so(repo, name):
    kit("init", "--agent", name)

    result = kit("verify", status=1)

    assert "not possible" in result.stdout
    assert "from its documentation, untested" in result.stderr


def test_no_key_proxy_or_setting_of_the_user_reaches_the_agent(stand_in, tmp_path, home, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "GITHUB_TOKEN", "HTTPS_PROXY", "CLAUDE_CONFIG_DIR", "NODE_OPTIONS"):
        monkeypatch.setenv(name, "belongs-to-the-user")
    stand_in(f"env > {tmp_path}/env")

    kit("verify", status=3)

    seen = (tmp_path / "env").read_text()
    assert "ANTHROPIC_BASE_URL=http://127.0.0.1:" in seen
    assert "belongs-to-the-user" not in seen
    assert str(home) not in seen


@pytest.mark.parametrize("script", ["exit 0", 'case "$*" in *--resume*) echo Prompt is too long; exit 1;; esac'])
def test_an_agent_that_will_not_compact_neither_passes_nor_fails(stand_in, script):
    stand_in(script)

    report = kit_json("verify", status=3)

    (proof,) = report["agents"]
    assert (report["ok"], proof["status"], proof["checks"], proof["trigger"]) == (False, "inconclusive", {}, None)
    assert "did not compact" in proof["cause"]
    assert kit("verify", status=3).stdout.strip() == "Claude Code: could not check"


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "switch"), [("claude", "DISABLE_AUTO_COMPACT=1"), ("copilot", "COPILOT_BACKGROUND_COMPACTION_THRESHOLD=2")]
)
def test_an_agent_that_does_not_compact_by_itself_is_told_to(repo, real_agents, tmp_path, monkeypatch, name, switch):
    write(tmp_path / "bin" / name, f'#!/bin/sh\n{switch} exec {shutil.which(name)} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    kit("init", "--agent", name, "--rule", RULE)

    (proof,) = kit_json("verify")["agents"]

    assert (proof["status"], proof["trigger"], proof["checks"]) == ("passed", "manual", ALL_HELD)


def test_an_agent_that_crashes_is_quoted_harmlessly(stand_in):
    stand_in(r"printf 'no \033[2Jlicence \377'; exit 3")

    message = kit("verify", status=1).stderr

    assert r"stopped with status 3: no \x1b[2Jlicence" in message


@pytest.fixture
def hanging_child(stand_in, tmp_path):
    """Makes the agent hang on a child of its own, and gives a way to ask whether that child is alive."""
    lock = write(tmp_path / "lock", "")
    hold = f"import fcntl, time; fcntl.flock(file := open('{lock}'), fcntl.LOCK_EX); time.sleep(600)"
    stand_in(f'{sys.executable} -c "{hold}" & wait')

    def is_alive():
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    return is_alive


@pytest.mark.slow
def test_an_agent_that_hangs_is_given_up_on(hanging_child, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "TIMEOUT", 1)

    assert "did not finish within 1 second" in failure()["cause"]

    until(lambda: not hanging_child())
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ending_verify_ends_the_agent_and_removes_the_scratch_folder(hanging_child, tmp_path, ending):
    # A shell starts background jobs with Ctrl-C ignored, and the tests may be one.
    hear_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(["compactkit", "verify"], preexec_fn=hear_interrupts) as verify:
        until(hanging_child)
        verify.send_signal(ending)

    assert verify.returncode == 1
    until(lambda: not hanging_child())
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("body", [b"not json", b"[]", json.dumps({"tools": [1], "messages": []}).encode()])
def test_the_scripted_model_refuses_a_request_it_cannot_read(repo, body):
    with scripted("claude", repo) as agent, pytest.raises(HTTPError) as refusal:
        urlopen(agent.env["ANTHROPIC_BASE_URL"], body)

    assert refusal.value.code == 400
    assert "cannot read this request" in refusal.value.read().decode()
