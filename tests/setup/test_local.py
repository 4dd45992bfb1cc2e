"""A --local setup beside a team's, in worktrees, and from release 0.1.0."""

import json
from pathlib import Path

import pytest

from tests.support.hooks import fire, text_in
from tests.support.run import CHECKOUT, git, kit, snapshot, write

AGENTS = [f"--agent={name}" for name in ("claude", "copilot", "codex", "gemini")]
RELEASED = json.loads((CHECKOUT / "tests/fixtures/local-0.1.0.json").read_text())


def commit(message, cwd=None):
    git("add", "-A", cwd=cwd)
    git("commit", "--allow-empty", "-m", message, cwd=cwd)


def local_brief(main):
    hooks = json.loads((main / ".claude/settings.local.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    return text_in(fire("claude", "SessionStart", {"source": "compact"}, command=command))


def test_a_pull_of_a_teammates_setup_loses_nothing(repo, tmp_path, monkeypatch):
    commit("Start")
    clone = tmp_path / "clone"
    git("clone", str(repo), str(clone))
    kit("init", *AGENTS, "--rule=Team rule.")
    commit("Set up")
    monkeypatch.chdir(clone)
    kit("init", "--local", *AGENTS, "--rule=My rule.")
    git("pull")
    kit("sync")
    assert git("status", "--porcelain") == ""
    assert ("Team rule." in local_brief(clone), "My rule." in local_brief(clone)) == (True, True)
    assert sorted(path.name for path in clone.glob(".claude/agents/log*")) == ["log-reader.md"]
    kit("sync", "--check")
    kit("uninstall", "--local", "--purge")
    assert git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("order", [("--local", "--no-local"), ("--no-local", "--local")])
def test_nothing_personal_gets_into_the_teams_files(repo, order):
    for flag in order:
        kit("init", flag, *AGENTS, f"--rule=Rule for {flag}.")
    commit("Set up")
    committed = git("show")
    assert ("Rule for --no-local" in committed, "Rule for --local" in committed) == (True, False)
    assert ("-local/hook.sh" in committed, ".codex/hooks.json" in git("ls-files")) == (False, True)
    kit("sync", "--check")


def test_a_plain_init_adds_to_a_lone_local_setup(repo):
    kit("init", "--local", "--agent=claude")
    assert "--no-local" in kit("init", "--rule=My rule.").stdout
    assert (git("status", "--porcelain"), "My rule." in local_brief(repo)) == ("", True)


def test_every_worktree_is_served_and_cleaned(repo, tmp_path, monkeypatch):
    commit("Start")
    kit("init", "--local", *AGENTS, "--rule=My rule.")
    tree = tmp_path / "feature"
    git("worktree", "add", str(tree))
    monkeypatch.chdir(tree)
    assert "My rule." in local_brief(repo)
    kit("sync", "--check", status=1)
    kit("sync")
    assert sorted(git("ls-files", "--others").split()) == [
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".github/hooks/compactkit.local.json",
        "AGENTS.md",
    ]
    assert git("status", "--porcelain") == ""
    kit("uninstall", "--purge")
    assert [path.name for root in (repo, tree) for path in root.iterdir()] == [".git", ".git"]


@pytest.mark.parametrize("upgrade", [["sync"], ["init", "--local"], ["init"], ["window", "200k"], None])
def test_a_released_local_setup_moves_whole_and_is_still_undone(repo, upgrade):
    for name, text in RELEASED["installed"].items():
        write(name, text)
    if upgrade:
        kit(*upgrade)
        assert not Path(".compactkit").exists()
        for name in ("config.yaml", "rules.md"):
            released = RELEASED["installed"][f".compactkit/{name}"]
            schema_comment = "# yaml-language-server: $schema=config.schema.json\n"
            assert Path(".compactkit-local", name).read_text() == released.removeprefix(schema_comment)
        assert "statusline local" in Path(".claude/settings.local.json").read_text()
        assert "Never push to main." in local_brief(repo)
        kit("sync", "--check")
    kit("uninstall", "--purge")
    files = {
        name: file[0].decode() for name, file in snapshot(repo).items() if file is not True and ".git/" not in name
    }
    assert files == RELEASED["before"]


@pytest.mark.parametrize("release", sorted(CHECKOUT.glob("tests/fixtures/local-*.json")), ids=lambda path: path.stem)
def test_each_releases_local_setup_syncs_delivers_and_uninstalls(repo, release):
    fixture = json.loads(release.read_text())
    for name, text in fixture["installed"].items():
        write(name, text)
    kit("sync")
    assert "Never push to main." in local_brief(repo)
    kit("uninstall", "--purge")
    files = {
        name: file[0].decode() for name, file in snapshot(repo).items() if file is not True and ".git/" not in name
    }
    assert files == fixture["before"]


def test_local_false_hands_the_setup_to_the_team(repo):
    kit("init", "--local", "--agent=claude", "--rule=My rule.")
    config = repo / ".compactkit-local/config.yaml"
    write(config, config.read_text().replace("local: true", "local: false"))
    kit("sync")
    assert not config.parent.exists()
    assert ".compactkit/rules.md" in git("status", "--porcelain", "--untracked-files")


def test_the_delegation_text_names_the_subagents_as_the_agent_knows_them(repo):
    kit("init", "--local", "--agent=claude")
    assert "- `log-reader`: " in (repo / ".claude/rules/compactkit.local.md").read_text()
