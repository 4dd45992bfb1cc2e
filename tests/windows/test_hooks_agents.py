"""The real agents for Linux, each made to run its Windows command in PowerShell."""

import json
import os
import shlex
from pathlib import Path

import pytest

from compactkit.agents.codex.cap import LIMIT_KEY
from tests.doctor.test_real_agents import codex_hooks
from tests.e2e.scenario import PIN, RULE, assert_restored, compact_once, copy_of_checkout, the_brief
from tests.support.powershell import AGENTS, PWSH, PWSH_ENV, as_on_windows, needs_powershell
from tests.support.run import CHECKOUT, kit, write
from tests.support.scripted import scripted

pytestmark = pytest.mark.real


def through_powershell(command):
    return shlex.join([str(PWSH), "-NoProfile", "-NonInteractive", "-Command", command])


def rewrite_hooks(path, change):
    def visit(item):
        return change(item) if item.get("type") == "command" else item

    write(path, json.loads(Path(path).read_text(), object_hook=visit))


def without_bash(hook):
    return {key: value for key, value in hook.items() if key != "bash"}


def wrap_if_for_windows(hook):
    return {**hook, "command": through_powershell(hook["command"])} if "hook.ps1" in hook["command"] else hook


def choose_windows_commands(name, home):
    """Claude Code and Copilot CLI start PowerShell themselves. The other two do so only on Windows."""
    if name == "copilot":
        rewrite_hooks(".github/hooks/compactkit.json", without_bash)
    elif name == "codex":
        rewrite_hooks(".codex/hooks.json", lambda hook: {**hook, "command": through_powershell(hook["commandWindows"])})
    elif name == "gemini":
        for path in (home / ".gemini/settings.json", ".gemini/settings.json"):
            rewrite_hooks(path, wrap_if_for_windows)


def give_powershell(agent):
    agent.env.update(PWSH_ENV, PATH=f"{agent.env['PATH']}{os.pathsep}{PWSH.parent}")


@needs_powershell
@pytest.mark.parametrize("name", AGENTS)
def test_the_brief_is_in_the_first_request_after_a_compaction(repo, home, real_agents, name):
    with scripted(name, repo) as agent:
        as_on_windows()
        kit("init", "--agent", name, "--rule", RULE)
        choose_windows_commands(name, home)
        give_powershell(agent)
        write(".compactkit/hook.sh", f"touch '{home}/posix-ran'\n")
        assert_restored(compact_once(agent))
    # Claude Code has no way to switch off one hook of a project.
    assert (home / "posix-ran").exists() == (name == "claude")


@needs_powershell
def test_gemini_leaves_the_variable_in_a_local_setups_command_alone(repo, home, real_agents):
    with scripted("gemini", repo) as agent:
        as_on_windows()
        kit("init", "--local", "--agent", "gemini", "--rule", RULE)
        choose_windows_commands("gemini", home)
        give_powershell(agent)
        assert_restored(compact_once(agent))


@needs_powershell
def test_copilot_runs_the_plugins_windows_commands(repo, real_agents, tmp_path):
    plugin = copy_of_checkout(tmp_path / "the plugin")
    rewrite_hooks(plugin / "hooks/copilot.json", without_bash)
    with scripted("copilot", repo) as agent:
        give_powershell(agent)
        agent.options = [*agent.options, "--plugin-dir", str(plugin)]
        assert PIN in the_brief(compact_once(agent))


def test_codex_keeps_its_trust_when_the_windows_commands_are_added(repo, real_agents):
    for name, text in json.loads((CHECKOUT / "tests/fixtures/release-0.1.0.json").read_text())["installed"].items():
        write(name, text)
    with scripted("codex", repo) as agent:
        before = {hook["key"]: hook["currentHash"] for hook in codex_hooks(agent)}
        kit("sync")
        assert "commandWindows" in (repo / ".codex/hooks.json").read_text()
        assert len(before) >= 3
        # Lifting the limit does cost a new grant of trust, and `sync` says so.
        rewrite_hooks(repo / ".codex/hooks.json", lambda hook: {key: hook[key] for key in hook if key != LIMIT_KEY})
        after = {hook["key"]: hook["currentHash"] for hook in codex_hooks(agent)}
        assert before.items() <= after.items()
