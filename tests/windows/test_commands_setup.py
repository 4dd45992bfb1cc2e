"""Setting up gives the same files on every system."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from compactkit.install.git import Checkout
from tests.support.isolation import IS_WINDOWS
from tests.support.run import kit, kit_json, snapshot, write
from tests.windows.team_setup import set_up

pytestmark = pytest.mark.slow
windows_only = pytest.mark.skipif(not IS_WINDOWS, reason="needs Windows or Wine")


def committed_files(root):
    personal = root / ".compactkit/personal.json"
    hidden = {".compactkit/personal.json", *json.loads(personal.read_bytes())["files"]} if personal.exists() else ()
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if name not in hidden and name[:5] != ".git/"}


@pytest.fixture
def linux_setup(request):
    folder = request.config.getoption("--linux-setup") or pytest.skip("needs --linux-setup")
    return request.config.invocation_params.dir / folder


def test_init_writes_the_same_bytes_as_on_linux(repo, linux_setup):
    set_up()
    assert committed_files(repo) == committed_files(linux_setup)


def test_a_clone_of_a_linux_setup_syncs_without_a_change_and_uninstalls(repo, linux_setup, run):
    for name, content in committed_files(linux_setup).items():
        write(repo / name, content)
    run("sync")
    assert committed_files(repo) == committed_files(linux_setup)
    run("uninstall", "--purge")
    assert committed_files(repo) == {"AGENTS.md": "# Café\r\n".encode()}


def test_init_sync_and_uninstall_leave_the_repository_as_it_was(repo, run):
    write("CLAUDE.md", "# Café\r\n")
    before = snapshot(repo)
    assert ".claude/settings.json" in run("init", "--agent", "claude", "--agent", "copilot", "--statusline")
    assert ".claude/settings.json" in json.loads(Path(".compactkit/receipt.json").read_bytes())["files"]
    assert not [path for path in Path(".compactkit").iterdir() if b"\r" in path.read_bytes()]
    write(".compactkit/rules.md", "- 不要 → push\n")
    run("sync")
    assert "- 不要 → push\r\n" in Path("CLAUDE.md").read_bytes().decode()
    run("uninstall", "--purge")
    assert snapshot(repo) == before


def test_lines_for_gits_exclude_file_have_forward_slashes(repo):
    (block,) = Checkout(repo).exclude_entries([repo / ".claude" / "my settings.json"])
    assert (block.path, block.lines) == (repo / ".git/info/exclude", ("/.claude/my\\ settings.json",))


def test_the_global_setup_and_the_interpreter_record_are_in_the_home_folder(repo, home, run):
    if IS_WINDOWS:
        os.environ["HOME"] = str(home / "not-this-one")
    run("init", "--global", "--agent", "claude")
    assert (home / ".config/compactkit/rules.md").exists()
    assert "/.config/compactkit/hook." in (home / ".claude/settings.json").read_text()
    record = (home / ".local/state/compactkit/interpreter").read_bytes().decode()
    _, python, script, end = record.split("\n")
    assert (os.path.isfile(python), os.path.isfile(script), end, "\\" in record) == (True, True, "", False)
    run("uninstall", "--global", "--purge")
    assert not (home / ".claude/settings.json").exists()


def test_a_local_setup_works_outside_git():
    kit("init", "--local", "--agent", "claude")
    write(".compactkit-local/rules.md", "- Use tabs.\n")
    assert "- Use tabs." in kit("brief").stdout


def test_without_git_only_a_local_setup_refuses(repo, run):
    os.environ["PATH"] = os.environ["PATH"].split(os.pathsep)[0]
    assert not shutil.which("git")
    assert "Install git" in run("init", "--local", "--agent", "claude", status=1)
    run("init", "--agent", "claude", "--statusline")
    Path(".compactkit/receipt.json").unlink()
    run("sync")
    assert "did not finish" not in run("doctor")


def test_window_is_set_and_doctor_finds_and_fixes_drift(repo, run):
    kit("init", "--agent", "claude", "--agent", "codex")
    assert "200,000 tokens" in run("window", "200k")
    assert kit_json("window")["window"] == 200_000
    Path(".compactkit/hook.sh").unlink()
    assert '"drift"' in run("doctor", "--json", status=1)
    kit("doctor", "--fix", status=None)
    findings = kit("doctor", "--json", status=None).stdout
    assert '"drift"' not in findings
    assert "did not finish" not in findings


@windows_only
def test_a_read_only_file_stops_init_before_any_change(repo):
    write("CLAUDE.md", "# Mine\n").chmod(stat.S_IREAD)
    before = snapshot(repo)
    assert "read-only" in kit("init", "--agent", "claude", status=1).stderr
    assert snapshot(repo) == before


@windows_only
@pytest.mark.parametrize("name", ["/outside.md", "C:outside.md", "..\\outside.md", "Q:/outside.md"])
def test_a_receipt_cannot_name_a_file_outside_the_repository(repo, name):
    write(".compactkit/receipt.json", {"version": 2, "files": {name: {"entries": []}}, "empty_folders": []})
    assert "outside the repository" in kit("uninstall", status=1).stderr


@windows_only
@pytest.mark.parametrize(("command", "reason"), [("launch", "no tmux"), ("verify", "your own files")])
def test_launch_and_verify_refuse_with_the_reason(repo, run, command, reason):
    assert reason in run(command, status=1)


@windows_only
def test_window_does_not_run_the_agent_and_says_so(repo, home):
    write(home / "bin/claude.cmd", f'@echo ran> "{home / "ran"}"\r\n')
    os.environ["PATH"] += f";{home / 'bin'}"
    assert "On Windows no agent is asked" in kit("window").stdout
    assert not (home / "ran").exists()
