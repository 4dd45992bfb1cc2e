"""One suite for every agent in the registry."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from compactkit.agents.base import UNTESTED
from compactkit.agents.registry import agent_named, having
from compactkit.core.events import MARKER
from tests.support.hooks import ALL_FILES, compaction, text_in
from tests.support.logs import LOGS
from tests.support.run import git, init_from_cache, kit, kit_json, snapshot, write

RULE = 'Say "é\\n" with\ttabs, $(true) and `ticks`.'
pytestmark = pytest.mark.parametrize("agent", [agent.name for agent in having("install")])


@pytest.fixture(autouse=True)
def set_up(repo, agent):
    return init_from_cache("--agent", agent, "--rule", RULE)


def test_init_says_what_is_untested(agent, set_up):
    assert (UNTESTED in set_up) == (agent_named(agent).tested is None)


def test_the_setup_is_healthy_and_comes_out_again(repo, agent):
    kit("sync", "--check")
    assert not [found for found in kit_json("doctor", status=None)["findings"] if "drift" in found["id"]]
    kit("uninstall", "--purge")
    assert list(snapshot(repo)) == [".git/info/exclude"]


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_the_rules_arrive_in_any_shell(repo, agent, shell, tmp_path):
    rules = repo / ".compactkit/rules.md"
    write(rules, "\ufeff" + rules.read_text().replace("\n", "\r\n") + "Added since the last sync.")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to(shutil.which(shell))
    os.environ["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    text = text_in(compaction(agent))
    assert text.startswith(MARKER)
    assert f"- {RULE}\nAdded since the last sync." in text
    assert "<!--" not in text
    assert "Branch: main" in text


def test_a_missing_launcher_is_harmless(repo, agent):
    shutil.rmtree(repo / ".compactkit")
    assert compaction(agent) == ""


def test_the_hook_leaves_nothing_in_the_repository(agent):
    git("add", "-A")
    git("commit", "-m", "Set up")
    before = git("status", "--porcelain", "--ignored")
    assert compaction(agent)
    assert git("status", "--porcelain", "--ignored") == before


@pytest.mark.slow
def test_twenty_sessions_at_once_each_get_their_own_words(agent):
    def one(number):
        log = LOGS[agent]().chat(f"Words of session {number}.", "Last.").save() if agent in LOGS else ""
        return text_in(compaction(agent, log, f"s{number}"))

    with ThreadPoolExecutor(20) as pool:
        for number, text in enumerate(pool.map(one, range(20))):
            assert RULE in text
            assert text.count("Words of session") == text.count(f"Words of session {number}.") == (agent in LOGS)


def test_a_window_is_set_or_the_lack_of_one_is_said(repo, agent):
    said = kit("init", "--window=200k").output
    assert ("has no window" in said) == (agent_named(agent).window is None)
    assert ('"autoCompactWindow"' in (repo / ALL_FILES[agent]).read_text()) == (agent == "claude")


def test_a_team_commits_at_most_two_short_launchers(repo):
    scripts = [*repo.glob(".compactkit/*.sh"), *repo.glob(".compactkit/*.ps1")]
    assert {script.name for script in scripts} <= {"hook.sh", "hook.ps1"}
    assert sum(script.read_text().count("\n") for script in scripts) < 150
    assert "pipx install" in (repo / ".compactkit/hook.sh").read_text()
