"""What `init`, `sync` and `uninstall` do about the hooks on Windows. These tests need no PowerShell."""

import json
import os
import shutil

import pytest

from tests.support.powershell import AGENTS, as_on_windows, windows_commands
from tests.support.run import CHECKOUT, git, kit, kit_json, write

EVERY_AGENT = [word for agent in AGENTS for word in ("--agent", agent)]
EVENTS = {"claude": "SessionStart", "gemini": "BeforeModel"}


def test_a_sync_on_windows_changes_no_file_that_the_team_shares(repo):
    kit("init", *EVERY_AGENT)
    git("add", "-A")
    git("commit", "-m", "Set up")
    assert windows_commands("claude", "SessionStart") == windows_commands("gemini", "BeforeModel") == []
    as_on_windows()
    assert "Gemini CLI cannot run the team's hook on this machine" in kit("sync").output
    assert git("status", "--porcelain") == ""
    assert kit_json("sync")["changes"] == []


@pytest.mark.parametrize("agent", EVENTS)
def test_the_personal_hook_lasts_until_the_last_repository_is_uninstalled(repo, home, tmp_path, monkeypatch, agent):
    as_on_windows()
    before = b'{\r\n\t"theme": "dark"\r\n}\r\n'
    settings = write(home / f".{agent}/settings.json", before)
    for name in ("deleted", "other", "repo"):
        git("init", str(tmp_path / name))
        monkeypatch.chdir(tmp_path / name)
        kit("init", "--agent", agent)
    shutil.rmtree(tmp_path / "deleted")
    assert kit_json("sync")["changes"] == []

    kit("uninstall")
    assert len(windows_commands(agent, EVENTS[agent])) == 1
    monkeypatch.chdir(tmp_path / "other")
    kit("uninstall")
    assert settings.read_bytes() == before
    assert not (home / ".local/state/compactkit/personal-hooks").exists()


@pytest.mark.parametrize("agent", EVENTS)
def test_the_personal_hook_and_a_global_setup_leave_each_other_alone(repo, home, agent):
    as_on_windows()
    kit("init", "--global", "--agent", agent)
    (only_global,) = windows_commands(agent, EVENTS[agent])
    kit("init", "--agent", agent)
    assert kit_json("sync", "--global")["changes"] == []
    kit("uninstall")
    assert windows_commands(agent, EVENTS[agent]) == [only_global]
    kit("uninstall", "--global")
    assert not (home / f".{agent}").exists()


@pytest.mark.parametrize("options", [(), ("--local",), ("--global",)])
@pytest.mark.parametrize("found_by", ["PATH", "PROGRAMFILES", "CLAUDE_CODE_GIT_BASH_PATH"])
def test_claude_needs_no_powershell_once_git_bash_is_there(repo, home, found_by, options):
    as_on_windows()
    kit("init", "--agent", "claude", *options)
    assert windows_commands("claude", "SessionStart")
    bash = write(home / "Git/bin/bash.exe", "")
    (home / "Git/cmd").mkdir()
    (home / "Git/cmd/git").symlink_to(shutil.which("git"))
    values = {"PATH": f"{home}/Git/cmd:{os.environ['PATH']}", "PROGRAMFILES": str(home)}
    os.environ[found_by] = values.get(found_by, str(bash))
    kit("sync", *(["--global"] if "--global" in options else []))
    assert windows_commands("claude", "SessionStart") == []


def test_a_damaged_list_of_repositories_is_named(repo, home):
    as_on_windows()
    write(home / ".local/state/compactkit/personal-hooks/repositories.json", "[]")
    assert "repositories.json" in kit("init", "--agent", "gemini", status=1).output
    assert not (repo / ".compactkit").exists()


def test_an_upgrade_moves_none_of_codexs_hooks(repo):
    """Codex ties trust to a hook's position too."""
    for name, text in json.loads((CHECKOUT / "tests/fixtures/release-0.1.0.json").read_text())["installed"].items():
        write(name, text)
    file = repo / ".codex/hooks.json"
    settings = json.loads(file.read_text())
    own = {"hooks": [{"type": "command", "command": "true"}]}
    settings["hooks"]["SessionStart"].append(own)
    write(file, settings)
    kit("sync")
    *_, ours, last = json.loads(file.read_text())["hooks"]["SessionStart"]
    assert "commandWindows" in ours["hooks"][0]
    assert last == own
