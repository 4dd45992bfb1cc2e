"""`verify` on the global setup, the plugin and linked worktrees."""

import subprocess

import pytest

from tests.e2e.scenario import copy_of_checkout
from tests.support.run import git, kit, kit_json, write
from tests.test_verify import ALL_HELD, RULE, failure

pytestmark = pytest.mark.real


def passed_brief():
    (proof,) = kit_json("verify")["agents"]
    assert proof["checks"] == ALL_HELD
    return proof["brief"]


def enter_worktree(tmp_path, monkeypatch):
    git("add", ".")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", str(tmp_path / "feature"))
    monkeypatch.chdir(tmp_path / "feature")


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "gemini", "pi"])
def test_a_global_setup_passes(repo, real_agents, name):
    kit("init", "--global", "--agent", name, "--rule", RULE)
    assert RULE in passed_brief()


def test_a_broken_global_setup_names_its_command(repo, home, real_agents):
    kit("init", "--global", "--agent", "claude", "--rule", RULE)
    write(home / ".config/compactkit/hook.sh", "exit 0\n")
    assert "`compactkit sync --global`" in failure()["fix"]


def test_three_setups_give_one_brief_with_all_of_their_rules(repo, real_agents, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    rules = {"Use tabs.": (), "Never push.": ("--local",), "Answer briefly.": ("--global",)}
    for rule, flags in rules.items():
        kit("init", "--agent", "claude", "--rule", rule, *flags)
    brief = passed_brief()
    assert all(rule in brief for rule in rules)


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_the_plugin_alone_passes(repo, real_agents, tmp_path, monkeypatch, name):
    monkeypatch.setenv("COPILOT_OFFLINE", "true")
    marketplace = copy_of_checkout(tmp_path / "marketplace")
    for arguments in (("marketplace", "add", marketplace), ("install", "compactkit@compactkit")):
        subprocess.run([name, "plugin", *arguments], check=True, capture_output=True)
    write(".compactkit/rules.md", f"- {RULE}\n")
    assert RULE in passed_brief()


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.parametrize("flags", [(), ("--local",)], ids=["team", "local"])
def test_a_worktree_passes_with_the_main_checkouts_setup(repo, real_agents, tmp_path, monkeypatch, name, flags):
    kit("init", "--agent", name, "--rule", RULE, *flags)
    enter_worktree(tmp_path, monkeypatch)
    if flags:
        kit("sync")
    assert RULE in passed_brief()


def test_codex_fails_where_only_the_worktree_has_the_hooks(repo, real_agents, tmp_path, monkeypatch):
    enter_worktree(tmp_path, monkeypatch)
    kit("init", "--agent", "codex", "--rule", RULE)
    assert "main checkout" in failure()["cause"]


def enter_subfolder(monkeypatch):
    monkeypatch.chdir(write("packages/api/main.py", "").parent)


@pytest.mark.parametrize("name", ["claude", "codex", "copilot"])
def test_a_teams_setup_passes_in_a_subfolder(repo, real_agents, monkeypatch, name):
    kit("init", "--agent", name, "--rule", RULE)
    enter_subfolder(monkeypatch)
    assert RULE in passed_brief()


def test_a_subfolder_that_is_not_served_fails(repo, real_agents, monkeypatch):
    kit("init", "--agent", "claude", "--rule", RULE)
    (repo / ".claude/settings.local.json").unlink()
    enter_subfolder(monkeypatch)
    assert "in this subfolder" in failure()["cause"]


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "gemini"])
def test_a_global_setup_passes_in_the_home_folder(home, real_agents, monkeypatch, name):
    monkeypatch.chdir(home)
    kit("init", "--global", "--agent", name, "--rule", RULE)
    assert RULE in passed_brief()


@pytest.mark.parametrize("flags", [(), ("--local",), ("--global",)], ids=["team", "local", "global"])
def test_instant_compaction_is_proved_when_it_is_on(repo, real_agents, flags):
    kit("init", "--agent", "claude", "--rule", RULE, "--instant", *flags)
    (proof,) = kit_json("verify")["agents"]
    assert proof["checks"] == {**ALL_HELD, "instant": True}
    assert "In place of a summary" in proof["brief"]


def test_an_instant_compaction_that_is_handed_over_fails_with_the_reason(repo, real_agents):
    kit("init", "--agent", "claude", "--rule", RULE, "--instant")
    (repo / ".claude/skills/compactkit-early/hooks/hooks.json").unlink()
    proof = failure()
    assert proof["checks"] == {**ALL_HELD, "instant": False}
    assert "because the module for instant compaction did not answer" in proof["cause"]
