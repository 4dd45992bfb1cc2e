"""What makes a committed setup safe and acceptable for a team."""

import os
import pty
import shutil
import subprocess

import pytest

from tests.support.run import git, kit, snapshot, write


@pytest.mark.parametrize("kept", [["pkg"], ["pkg", ".compactkit"]])
def test_a_sparse_checkout_never_replaces_the_teams_files(repo, kept):
    write("pkg/a.py", "")
    kit("init", "--agent=claude", "--rule=Team rule.")
    git("add", "-A")
    git("commit", "-m", "Set up")
    git("sparse-checkout", "set", *kept)
    before = snapshot(repo)
    assert "git sparse-checkout add .c" in kit("init", "--agent=claude", "--rule=Mine.", status=1).stderr
    assert "git sparse-checkout add .c" in kit("sync", status=1).stderr
    assert snapshot(repo) == before


def test_init_names_the_files_that_git_ignores(repo):
    assert "git ignores" not in kit("init", "--agent=claude", "--statusline").stdout
    write(".gitignore", "settings.json\n")
    assert "git ignores .claude/settings.json, so" in kit("init").stdout


def test_init_in_a_worktree_says_where_codex_looks(repo, tmp_path, monkeypatch):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", str(tmp_path / "feature"))
    monkeypatch.chdir(tmp_path / "feature")
    assert "main checkout" not in kit("init", "--agent=claude").stdout
    assert "Codex loads the hooks and trust of the main checkout" in kit("init", "--agent=codex").stdout


def test_no_subagents_leaves_out_their_files_and_the_delegation_text(repo):
    def installed():
        return (repo / ".claude/agents").exists(), "Delegation" in (repo / "CLAUDE.md").read_text()

    kit("init", "--agent=claude", "--no-subagents")
    kit("init", "--rule=Be brief.")
    assert installed() == (False, False)
    assert "version: 3" in (repo / ".compactkit/config.yaml").read_text()
    kit("init", "--subagents")
    assert installed() == (True, True)
    write(".compactkit/config.yaml", "agents: [claude]\nsubagents: Off\n")
    kit("sync")
    assert installed() == (False, False)


@pytest.mark.parametrize(("answer", "is_set_up"), [(b"y\n", True), (b"n\n", False)])
def test_a_terminal_is_asked_about_an_agent_found_only_on_path(repo, tmp_path, monkeypatch, answer, is_set_up):
    write("CLAUDE.md", "Shop")
    write(tmp_path / "bin/codex", "#!/bin/sh\n").chmod(0o755)
    program = shutil.which("compactkit")
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), os.path.dirname(shutil.which("git"))]))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    subprocess.run([program, "init"], stdin=terminal, stdout=terminal, stderr=terminal, check=True, timeout=60)
    shown = os.read(keyboard, 4_000).decode()
    os.close(keyboard)
    os.close(terminal)
    assert (shown.count("Set it up?"), (repo / ".codex").exists()) == (1, is_set_up)


def test_the_diff_for_claude_code_and_copilot_is_short_enough_to_review(repo):
    kit("init", "--agent=claude", "--agent=copilot", "--rule=Never push to main.")
    git("add", "-A")
    added = [int(line.split()[0]) for line in git("diff", "--cached", "--numstat").splitlines()]
    assert len(added) <= 15
    assert sum(added) <= 600


def test_the_hooks_for_subfolders_stay_out_of_git_and_a_clone_has_no_drift(repo, tmp_path, monkeypatch):
    kit("init", "--agent=claude")
    git("add", "-A")
    git("commit", "-m", "Set up")
    git("clone", repo, tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    hooks = tmp_path / "clone/.claude/settings.local.json"
    kit("sync", "--check")
    assert not hooks.exists()
    kit("sync")
    assert "SessionStart" in hooks.read_text()
    assert git("status", "--porcelain") == ""
    hooks.unlink()
    kit("sync", "--check")


def test_local_settings_that_git_tracks_get_no_hooks_for_subfolders(repo):
    settings = write(".claude/settings.local.json", "{}\n")
    git("add", "-f", settings)
    assert "start in a subfolder" in kit("init", "--agent=claude").stdout
    assert settings.read_text() == "{}\n"
