import json

import pytest

from compactkit.agents.vscode.window import THRESHOLD
from tests.support.run import git, kit, kit_json, snapshot, write
from tests.support.vscode_window import HOOK_FILE

SETTINGS = '{\n  // ours\n  "editor.tabSize": 2,\n}\n'


def test_init_detects_it(repo):
    write(".vscode/settings.json", SETTINGS)
    kit("init")
    config = (repo / ".compactkit/config.yaml").read_text()
    assert "vscode" in config
    assert list(json.loads((repo / HOOK_FILE).read_text())["hooks"]) == ["PreCompact", "PreToolUse", "UserPromptSubmit"]


def test_a_user_who_chose_only_copilot_is_told(repo):
    hint = "compactkit init --agent vscode"
    assert hint not in kit("init", "--agent=copilot").output
    write(".vscode/settings.json", SETTINGS)
    assert hint in " ".join(kit("init", "--agent=copilot").output.split())
    assert "is in use here" not in kit("init", "--agent=vscode").output


@pytest.mark.parametrize("scope", ["--no-local", "--local", "--global"])
def test_uninstall_restores_every_byte(repo, home, scope):
    write(home / ".config/Code/User/settings.json", SETTINGS)
    before = snapshot(repo), snapshot(home / ".config/Code")
    kit("init", scope, "--agent=vscode", "--window=200k", "--rule=Be brief.")
    settings = home / ".config/Code/User" if scope == "--global" else repo / ".vscode"
    assert f'"{THRESHOLD}": 200000' in (settings / "settings.json").read_text()
    assert bool(git("status", "--porcelain")) == (scope == "--no-local")

    kit("uninstall", "--purge", *([scope] if scope == "--global" else []))
    assert (snapshot(repo), snapshot(home / ".config/Code")) == before
    assert not list(home.rglob("compactkit-vscode*"))


def test_doctor_finds_no_fault_in_a_setup_for_both_copilots(repo):
    kit("init", "--agent=vscode", "--agent=copilot", "--rule=Be brief.")
    findings = kit_json("doctor", status=None)["findings"]
    assert [each["id"] for each in findings if each["id"].startswith("hook")] == ["hook-delivery"]
