"""The receipt does not follow the rules, and losing it loses nothing."""

import json
import shutil
import subprocess

import pytest

from compactkit.agents.registry import having
from tests.support.run import CHECKOUT, git, kit, snapshot, write

RECEIPT = ".compactkit/receipt.json"
RULES = ".compactkit/rules.md"
SETTINGS = ".claude/settings.json"


def commit():
    git("add", "-A")
    git("commit", "-m", "Change")


def rescued(repo):
    return [saved.read_text() for saved in repo.rglob("*.rescued-*")]


def test_two_branches_that_add_a_rule_conflict_only_where_the_rules_stand(repo):
    kit("init", "--agent=claude")
    commit()
    receipt = (repo / RECEIPT).read_text()
    for branch in ("one", "two"):
        git("checkout", "-b", branch, "main")
        kit("init", f"--rule=Rule {branch}.")
        assert (repo / RECEIPT).read_text() == receipt
        commit()
    with pytest.raises(subprocess.CalledProcessError):
        git("merge", "one")
    assert git("diff", "--name-only", "--diff-filter=U").split() == [RULES, "CLAUDE.md"]


@pytest.mark.parametrize("command", ["sync", "uninstall"])
@pytest.mark.parametrize("known_from", ["state", "git"])
def test_a_removed_rule_is_not_taken_for_a_typed_line(repo, home, command, known_from):
    kit("init", "--agent=claude", "--rule=Old rule.")
    if known_from == "git":
        commit()
        shutil.rmtree(home / ".local/state")
    write(RULES, "- New rule.\n")
    kit(command)
    assert not rescued(repo)
    assert not any("Old rule." in path.read_text() for path in repo.glob("*.md"))


def test_a_typed_line_is_rescued_without_the_receipt_or_the_state(repo, home):
    kit("init", "--agent=claude", "--rule=Never push to main.")
    write("CLAUDE.md", (repo / "CLAUDE.md").read_text().replace("to main.", "to main.\n- Never push"))
    (repo / RECEIPT).unlink()
    shutil.rmtree(home / ".local/state")
    kit("sync")
    assert rescued(repo) == ["- Never push\n"]


@pytest.mark.parametrize("then", [[], ["sync"]])
@pytest.mark.parametrize("committed", ["receipt", "settings"])
def test_a_replaced_window_comes_back_from_history(repo, committed, then):
    write(SETTINGS, {"autoCompactWindow": 300_000})
    before = snapshot(repo)
    if committed == "settings":
        commit()
    kit("init", "--agent=claude", "--window=200k", "--rule=One.")
    if committed == "receipt":
        commit()
        kit("init", "--window=150k")
    (repo / RECEIPT).unlink()
    for command in then:
        kit(command)
    kit("uninstall", "--purge")
    assert snapshot(repo) == before


@pytest.mark.parametrize("command", ["sync", "uninstall"])
def test_a_replaced_window_that_git_never_saw_is_named_as_unknown(repo, command):
    write(SETTINGS, {"autoCompactWindow": 300_000})
    kit("init", "--agent=claude", "--window=200k")
    (repo / RECEIPT).unlink()
    assert "before our window is unknown" in " ".join(kit(command).output.split())
    assert json.loads((repo / SETTINGS).read_text())["autoCompactWindow"] == 200_000


def test_a_version_1_receipt_is_upgraded_and_loses_its_copy_of_the_rules(repo):
    installed = json.loads((CHECKOUT / "tests/fixtures/release-0.1.0.json").read_text())["installed"]
    for name, text in installed.items():
        write(name, text)
    write(RULES, "- New rule.\n")
    kit("sync")
    receipt = (repo / RECEIPT).read_text()
    assert json.loads(receipt)["version"] == 3
    assert "Never push to main." not in receipt
    assert not rescued(repo)


def test_uninstall_removes_the_digests_of_the_rules(repo, home):
    kit("init", "--agent=claude", "--rule=One.")
    assert list(home.rglob("written-*"))
    kit("uninstall")
    assert not list(home.rglob("written-*"))


def test_the_receipt_repeats_no_hook_and_keeps_a_replaced_value(repo):
    write(SETTINGS, '{"autoCompactWindow": 3e5}')
    kit("init", *(f"--agent={agent.name}" for agent in having("install")), "--window=200k")
    receipt = (repo / RECEIPT).read_text()
    assert ".compactkit/hook" not in receipt
    assert '"previous": "3e5"' in receipt


@pytest.mark.parametrize("command", ["sync", "uninstall"])
def test_a_hook_that_another_release_wrote_is_not_taken_for_the_users(repo, monkeypatch, command):
    with monkeypatch.context() as patch:
        patch.setattr("compactkit.agents.claude.install.LAUNCHER", "./.compactkit/hook.sh")
        kit("init", "--agent=claude")
    assert "/./" in (repo / SETTINGS).read_text()
    kit(command)
    assert not rescued(repo)
    assert not any("/./" in path.read_text() for path in repo.glob(SETTINGS))


@pytest.mark.parametrize("upgrades", [False, True])
@pytest.mark.parametrize("release", sorted(CHECKOUT.glob("tests/fixtures/*-0.*.json")), ids=lambda path: path.stem)
def test_a_released_setup_leaves_no_file_behind(repo, release, upgrades):
    fixture = json.loads(release.read_text())
    for name, text in fixture["installed"].items():
        write(name, text)
    if upgrades:
        kit("sync")
        kit("sync", "--check")
        (folder,) = repo.glob(".compactkit*")
        receipt = json.loads((folder / "receipt.json").read_text())
        names = {path.name for path in folder.iterdir()} - {".git", ".gitignore", "personal.json"}
        assert receipt["version"] == 3
        assert names == {"config.yaml", "rules.md", "receipt.json", *receipt["generated"]}
        assert "config.schema.json" not in names
        assert "schema" not in (folder / "config.yaml").read_text()
    kit("uninstall", "--purge")
    files = [path for path in repo.rglob("*") if path.is_file() and repo / ".git" not in path.parents]
    assert {path.relative_to(repo).as_posix(): path.read_bytes().decode() for path in files} == fixture["before"]
