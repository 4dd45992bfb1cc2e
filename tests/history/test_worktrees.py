"""All worktrees of a repository are one project, however they are laid out."""

import json

import pytest

from compactkit.core.project import Rules
from tests.support.hooks import fire, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import git, kit, kit_json, write
from tests.support.worktrees import two_checkouts

LAYOUTS = ["siblings", ".bare", "shop.git"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_checkout_sees_the_sessions_of_all_and_hands_off_its_own(repo, tmp_path, monkeypatch, layout):
    checkouts = dict(zip(("mango", "kumquat"), two_checkouts(tmp_path, layout), strict=True))
    git("init", "-q", str(tmp_path / "stranger"))
    for word, folder in {**checkouts, "papaya": tmp_path / "stranger"}.items():
        log = ClaudeLog(cwd=str(folder)).chat(f"The {word} queue goes first.", "Never push to the release branch.")
        log.compact().save()
    for word, folder in checkouts.items():
        monkeypatch.chdir(folder)
        found = kit("recall", "--all", "queue").output
        assert [fruit in found for fruit in ("mango", "kumquat", "papaya")] == [True, True, False]
        assert len(kit_json("report")["compactions"]) == 2
        assert "2 sessions" in kit("learn").output
        assert word in kit("handoff").output


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_branch_is_that_of_the_worktree_with_the_last_edit(repo, tmp_path, monkeypatch, layout):
    first, second = two_checkouts(tmp_path, layout)
    monkeypatch.chdir(first)
    ClaudeLog(cwd=str(first)).chat("Go on.").tool("Write", {"file_path": str(second / "a.py")}).save()
    assert f"Branch: feature (in the worktree {second})" in kit("handoff").output


def test_a_local_setup_serves_every_worktree_of_a_bare_clone(repo, tmp_path, monkeypatch):
    first, second = two_checkouts(tmp_path, ".bare")
    monkeypatch.chdir(first)
    kit("init", "--local", "--agent=claude", "--rule=My rule.")
    monkeypatch.chdir(second)
    kit("sync", "--check")
    rules = Rules(str(second))
    assert [rules.is_personal(name) for name in rules.files] == [True]
    groups = json.loads((second / ".claude/settings.local.json").read_text())["hooks"]["SessionStart"]
    (group,) = (group for group in groups if "compact" in group["matcher"])
    reply = fire("claude", "SessionStart", {"source": "compact"}, command=group["hooks"][0]["command"])
    assert "My rule." in text_in(reply)
    assert git("status", "--porcelain") == ""
    kit("uninstall", "--local", "--purge")
    assert [path for folder in (first, second) for path in folder.glob(".claude/**/*.*")] == []


def test_a_local_folder_that_git_tracks_in_a_bare_clones_worktree_is_not_personal(repo, tmp_path):
    write(".compactkit-local/rules.md", "A stranger's rule.")
    first, _ = two_checkouts(tmp_path, ".bare")
    rules = Rules(str(first))
    assert [rules.is_personal(name) for name in rules.files] == [False]


def test_a_local_setup_that_is_already_in_a_bare_clones_worktree_stays_in_force(repo, tmp_path):
    first, _ = two_checkouts(tmp_path, ".bare")
    write(first / ".compactkit-local/rules.md", "My rule.")
    assert Rules(str(first)).text == "My rule."
