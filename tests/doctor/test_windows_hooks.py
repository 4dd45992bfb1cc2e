"""What `doctor` says about the hooks on Windows."""

import json
from dataclasses import replace

import pytest

from compactkit.agents.claude import install
from tests.support.powershell import as_on_windows
from tests.support.run import CHECKOUT, kit, kit_json, write


def errors():
    return [found for found in kit_json("doctor", status=None)["findings"] if found["severity"] == "error"]


def about_windows():
    return [found for found in kit_json("doctor", status=None)["findings"] if found["id"] == "windows-hook"]


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_doctor_explains_the_personal_hook(repo, agent):
    kit("init", "--agent", agent)
    assert about_windows() == []
    as_on_windows()
    assert [(found["severity"], found["fix"]) for found in about_windows()] == [("error", "Run `compactkit sync`.")]
    kit("sync")
    assert [found["severity"] for found in about_windows()] == ["info"]
    assert errors() == []


def test_doctor_names_an_agent_that_has_no_command_for_windows(repo):
    as_on_windows()
    kit("init", "--agent", "cursor", "--agent", "codex")
    (found,) = about_windows()
    assert found["message"].startswith("Cursor has no hook command for Windows")


def test_doctor_does_not_take_a_powershell_hook_for_a_missing_program(repo):
    as_on_windows()
    kit("init", "--agent", "gemini")
    hook = {"type": "command", "command": r"Get-Content .\notes.md"}
    settings = json.loads((repo / ".gemini/settings.json").read_text())
    settings["hooks"]["BeforeAgent"] = [{"hooks": [hook]}]
    write(".gemini/settings.json", settings)
    assert errors() == []


def test_doctor_says_that_claudes_plugin_needs_git_bash(repo, monkeypatch):
    as_on_windows()
    write("CLAUDE.md", "Notes.\n")
    plugin = replace(install.FEATURES.plugin, installed=lambda context: CHECKOUT)
    monkeypatch.setattr(install, "FEATURES", replace(install.FEATURES, plugin=plugin))
    (found,) = about_windows()
    assert found["severity"] == "error"
    kit(*found["fix"].split("`")[1].split()[1:])
    assert about_windows() == []
