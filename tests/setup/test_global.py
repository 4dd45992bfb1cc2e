"""`init --global` changes the user's own settings, and no repository."""

import json
import os
import shutil
from pathlib import Path

import pytest

from compactkit.agents.registry import having
from tests.support.hooks import fire, text_in
from tests.support.run import kit, kit_json, snapshot, write

EVERY_AGENT = [f"--agent={agent.name}" for agent in having("install")]
RULE = "Answer in short sentences."


def without_state(home):
    return {name: content for name, content in snapshot(home).items() if not name.startswith(".local")}


def brief_from(settings):
    command = json.loads(settings.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    return text_in(fire("claude", "SessionStart", {"source": "compact"}, command=command))


def test_it_touches_no_repository_and_is_undone_byte_for_byte(repo, home):
    write(home / ".claude/settings.json", '\ufeff{\r\n\t"autoCompactWindow": 3e5\r\n}')
    write(home / ".gemini/settings.json", '{"hooks": {}} // mine\n')
    before = snapshot(repo), without_state(home)
    changes = kit_json("init", "--global", "--rule", RULE, "--window=200k", "--statusline", *EVERY_AGENT)["changes"]
    assert {"file": "~/.copilot/hooks/compactkit.json", "action": "created"} in changes
    assert snapshot(repo) == before[0]
    assert str(home) not in (home / ".codex/hooks.json").read_text()
    kit("sync", "--global", "--check")
    assert "nothing changed" in kit("init", "--global").stdout
    kit("uninstall", "--global")
    assert RULE in (home / ".config/compactkit/rules.md").read_text()
    kit("uninstall", "--global", "--purge")
    assert (snapshot(repo), without_state(home)) == before


def test_the_folders_can_be_moved_out_of_the_home_folder(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "it's mine"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    kit("init", "--global", "--agent=claude", "--rule", RULE)
    assert RULE in brief_from(tmp_path / "claude/settings.json")
    kit("uninstall", "--global", "--purge")
    assert not (tmp_path / "claude/settings.json").exists()


@pytest.mark.parametrize("linked", [".claude", ".config"])
def test_it_writes_through_links_to_dotfiles(repo, home, tmp_path, linked):
    dotfiles = write(tmp_path / "dotfiles/notes", "").parent
    (home / linked).symlink_to(dotfiles)
    kit("init", "--global", "--agent=claude", "--rule", RULE)
    assert RULE in brief_from(home / ".claude/settings.json")
    kit("sync", "--global", "--check")
    kit("uninstall", "--global", "--purge")
    assert [path.name for path in dotfiles.rglob("*") if path.is_file()] == ["notes"]
    assert (home / linked).is_symlink()


def test_the_repositorys_commands_leave_it_alone(repo, home):
    kit("init", "--global", "--agent=claude")
    before = without_state(home)
    kit("init", "--agent=claude")
    kit("uninstall", "--purge")
    assert without_state(home) == before


def test_wrong_use_names_the_fix(repo):
    assert "init --global" in kit("sync", "--global", status=1).stderr
    assert "one of" in kit("init", "--global", "--local", status=2).stderr


HOOK_FILES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude/settings.json", "settings.json"),
    "codex": ("CODEX_HOME", ".codex/hooks.json", "hooks.json"),
    "copilot": ("COPILOT_HOME", ".copilot/hooks/compactkit.json", "hooks/compactkit.json"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
}


def init_under(folder, *names):
    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.setenv(HOOK_FILES[name][0], str(folder))
        kit("init", "--global", *(f"--agent={name}" for name in names))


def findings(wanted_id):
    return [each for each in kit_json("doctor", status=None)["findings"] if each["id"] == wanted_id]


@pytest.mark.parametrize("has_list", [True, False], ids=["with its list", "as 0.2.0 left it"])
@pytest.mark.parametrize("name", HOOK_FILES)
def test_every_profile_is_served_synced_and_uninstalled(repo, home, name, has_list):
    _, usual, in_profile = HOOK_FILES[name]
    before = without_state(home)
    init_under(home / "work", name)
    if not has_list:
        (home / ".config/compactkit/profiles.json").unlink()
    kit("sync", "--global")
    assert not (home / usual).exists()
    kit("init", "--global", "--agent", name)
    hooks = (home / usual).read_text()
    assert (home / "work" / in_profile).read_text() == hooks
    (home / "work" / in_profile).unlink()
    kit("sync", "--global")
    assert (home / "work" / in_profile).read_text() == hooks
    kit("uninstall", "--global", "--purge")
    assert without_state(home) == before


def test_an_agent_that_is_not_named_keeps_its_profile(repo, home):
    init_under(home / "work", "claude", "codex")
    kit("init", "--global", "--agent=claude")
    assert "compactkit" in (home / "work/hooks.json").read_text()
    assert not (home / ".codex").exists()


def test_a_deleted_profile_is_forgotten(repo, home):
    kit("init", "--global", "--agent=claude")
    init_under(home / "work", "claude")
    shutil.rmtree(home / "work")
    kit("sync", "--global")
    assert not (home / "work").exists()


def test_doctor_checks_every_profile_and_names_one_that_is_not_served(repo, home):
    write(home / "work/settings.json", {"disableAllHooks": True})
    init_under(home / "work", "claude")
    assert "CLAUDE_CONFIG_DIR ~/work" in findings("hooks-disabled")[0]["message"]
    assert any("other profiles" in each["message"] for each in findings("setup-incomplete"))


@pytest.mark.parametrize("profiles", [{"claude": "~/work"}, {"claude": [1]}, {"claude": ["work"]}, []])
def test_a_damaged_list_of_profiles_is_refused(repo, home, profiles):
    kit("init", "--global", "--agent=claude")
    write(home / ".config/compactkit/profiles.json", {"version": 1, "profiles": profiles})
    assert "list of profiles is damaged" in kit("sync", "--global", status=1).stderr


@pytest.fixture
def read_only(monkeypatch):
    """Folders that count as read-only. Their modes would not do, because root ignores those."""
    folders, access = [], os.access

    def limited(path, mode, **options):
        is_refused = mode & os.W_OK and any(Path(path).is_relative_to(folder) for folder in folders)
        return not is_refused and access(path, mode, **options)

    monkeypatch.setattr(os, "access", limited)
    return folders


def test_read_only_settings_are_printed_and_the_other_agents_are_set_up(repo, home, tmp_path, read_only):
    stored = write(tmp_path / "store/settings.json", '{"model": "opus"}\n')
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(stored)
    read_only.append(stored.parent)
    said = kit("init", "--global", "--agent=claude", "--agent=codex", "--rule", RULE).stdout
    assert stored.read_text() == '{"model": "opus"}\n'
    assert "compactkit" in (home / ".codex/hooks.json").read_text()
    assert "~/.claude/settings.json is read-only" in said
    assert any("read-only" in each["message"] for each in findings("setup-incomplete"))
    kit("sync", "--global", "--check", status=1)

    declared, _ = json.JSONDecoder().raw_decode(said, said.index("{"))
    write(stored, {"model": "opus", **declared})
    assert RULE in brief_from(stored)
    assert "read-only" not in kit("sync", "--global", "--check").stdout


def test_uninstall_finishes_once_the_settings_can_be_written_again(repo, home, read_only):
    settings = write(home / ".claude/settings.json", '{"autoCompactWindow": 300000}\n')
    kit("init", "--global", "--agent=claude", "--window=200k")
    read_only.append(settings.parent)
    assert "Remove our entries" in kit("uninstall", "--global").stdout
    read_only.clear()
    kit("uninstall", "--global")
    assert settings.read_text() == '{"autoCompactWindow": 300000}\n'


def test_git_bash_finds_the_launcher_when_its_home_is_another_folder(repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("OS", "Windows_NT")
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", str(write(tmp_path / "bash.exe", "")))
    kit("init", "--global", "--agent=claude", "--agent=codex", "--rule", RULE)
    assert "sh ~/.config/compactkit/hook.sh codex brief global" in (home / ".codex/hooks.json").read_text()
    assert not findings("drift") + findings("hook-script-missing")
    monkeypatch.setenv("HOME", str(tmp_path / "network-drive"))
    assert RULE in brief_from(home / ".claude/settings.json")


def test_the_rules_go_into_each_personal_instruction_file_and_come_out_exactly(repo, home):
    own = [write(home / name, "\ufeffMy notes.\r\n") for name in (".claude/CLAUDE.md", ".codex/AGENTS.override.md")]
    before = without_state(home)
    kit("init", "--global", *EVERY_AGENT)
    assert not any("compactkit" in path.read_text() for path in own)
    assert "Cursor gets the rules only in the brief" in kit("init", "--global", "--rule", RULE).stdout
    for path in (*own, home / ".gemini/GEMINI.md", home / ".copilot/instructions/compactkit.instructions.md"):
        assert path.read_text().count(RULE) == 1
    write(home / ".config/compactkit/rules.md", "- Another rule.\n")
    kit("sync", "--global")
    assert RULE not in own[0].read_text()
    kit("uninstall", "--global", "--purge")
    assert without_state(home) == before
