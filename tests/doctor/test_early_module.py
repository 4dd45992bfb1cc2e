"""A module for early or instant compaction that Claude Code would not load."""

import os

import pytest

from tests.support.early import (
    FORBIDDING_POLICIES,
    FORBIDDING_SETTINGS,
    FORBIDDING_VARIABLES,
    HARMLESS_POLICY,
    WITHHOLDS_COMPACTION,
)
from tests.support.run import git, kit, kit_json, write

MANAGED = "../etc/claude-code/managed-settings.json"


@pytest.fixture
def module(repo, home):
    write(home / ".claude.json", {"projects": {str(repo): {"hasTrustDialogAccepted": True}}})
    kit("init", "--agent=claude", "--compact-early=120k")
    return repo / ".claude/skills/compactkit-early"


def found():
    ids = {finding["id"] for finding in kit_json("doctor", status=None)["findings"]}
    return {name for name in ids if name.startswith(("module-", "instant-"))}


def test_a_healthy_module_and_no_module_have_no_finding(module):
    write(MANAGED, HARMLESS_POLICY)
    script = module / "hooks/compact-early.js"
    write(script, script.read_text().replace("\n", "\r\n"))
    assert found() == set()
    kit("init", "--compact-early=off")
    write(MANAGED, FORBIDDING_POLICIES[0])
    assert found() == set()


@pytest.mark.parametrize("name", [".claude-plugin/plugin.json", "hooks/hooks.json", "hooks/compact-early.js"])
def test_a_missing_file_is_found_and_fixed(module, name):
    (module / name).unlink()
    assert found() == {"module-broken"}
    kit("doctor", "--fix")
    assert found() == set()


def test_an_edited_file_is_found_and_kept(module):
    script = write(module / "hooks/compact-early.js", "// mine\n")
    kit("doctor", "--fix")
    assert found() == {"module-edited"}
    assert script.read_text() == "// mine\n"


@pytest.mark.real
def test_claude_code_tells_a_harmless_edit_from_one_that_breaks_the_module(module, real_agents):
    script = module / "hooks/compact-early.js"
    write(script, script.read_text().replace("POLL_MS = 1000", "POLL_MS = 2000"))
    assert found() == {"module-edited"}
    write(script, "export function register(on) {")
    assert found() == {"module-broken"}


@pytest.mark.parametrize("policy", FORBIDDING_POLICIES, ids=lambda policy: next(iter(policy)))
def test_a_policy_that_forbids_it_is_found_only_in_managed_settings(module, home, policy):
    write(home / ".claude/settings.json", policy)
    assert found() == set()
    write(MANAGED, policy)
    assert found() == {"module-forbidden"}


@pytest.mark.parametrize("settings", FORBIDDING_SETTINGS, ids=lambda settings: next(iter(settings)))
def test_a_setting_that_switches_it_off_is_found(module, home, settings):
    write(home / ".claude/settings.json", settings)
    assert found() == {"module-forbidden"}


@pytest.mark.parametrize("name", FORBIDDING_VARIABLES)
def test_a_variable_that_switches_it_off_is_found(module, monkeypatch, name):
    monkeypatch.setenv(name, "0")
    assert found() == set()
    monkeypatch.setenv(name, "1")
    assert found() == {"module-forbidden"}


def test_an_untrusted_folder_is_found_unless_a_global_module_serves_it(module, home):
    write(home / ".claude.json", {})
    assert found() == {"module-unread"}
    kit("init", "--global", "--agent=claude", "--compact-early=manual")
    assert found() == set()


def test_a_subfolder_is_found_and_a_worktree_is_not(module, repo, tmp_path, monkeypatch):
    git("add", ".")
    git("commit", "-m", "Start")
    git("worktree", "add", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    assert found() == set()
    monkeypatch.chdir(write(repo / "src/main.py", "").parent)
    assert found() == {"module-unread"}


@pytest.mark.parametrize(("release", "expected"), [("2.1.340", {"module-release"}), ("2.1.341", set())])
def test_too_old_a_release_is_found(module, tmp_path, monkeypatch, release, expected):
    program = write(tmp_path / "old/claude", f"#!/bin/sh\necho '{release} (Claude Code)'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    assert found() == expected


def test_the_checks_apply_with_instant_alone(module, home):
    kit("init", "--compact-early=off", "--instant")
    assert found() == set()
    (module / "hooks/hooks.json").unlink()
    write(home / ".claude.json", {})
    write(home / ".claude/settings.json", FORBIDDING_SETTINGS[0])
    assert found() == {"module-broken", "module-unread", "module-forbidden"}


@pytest.mark.parametrize(("policy", "withholds"), WITHHOLDS_COMPACTION)
def test_a_policy_that_withholds_compactions_is_found_while_instant_is_on(module, policy, withholds):
    kit("init", "--instant")
    write(MANAGED, policy)
    assert found() == ({"instant-withheld"} if withholds else set())
    kit("init", "--local", "--agent=claude", "--no-instant")
    assert found() == set()
