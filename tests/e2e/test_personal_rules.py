"""Personal rules are in a real agent's first request, once."""

import pytest

from tests.e2e.scenario import AGENTS
from tests.support.run import git, kit
from tests.support.scripted import scripted
from tests.support.tmux import private_server

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("repo", "real_agents")]
RULE = "Never touch the zebra folder."


def copies_in_first_request(agent):
    agent.say("Hello.")
    return agent.model.turns()[0].text.count(RULE)


def add_worktree(path):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", path)
    return path


@pytest.mark.parametrize("name", AGENTS)
def test_global_rules_arrive_with_no_working_hook(start, home, name):
    agent = start(name)
    kit("init", "--global", "--rule", RULE, *(f"--agent={each}" for each in (*AGENTS, "vscode", "antigravity")))
    (home / ".config/compactkit/hook.sh").unlink()
    assert copies_in_first_request(agent) == 1


@pytest.mark.parametrize("place", ["repo", "sibling", "nested"])
def test_local_rules_reach_claude_code_in_a_new_worktree(repo, tmp_path, place):
    kit("init", "--local", "--agent=claude", "--rule", RULE)
    (repo / ".compactkit-local/hook.sh").unlink()
    worktrees = {"sibling": tmp_path / "side", "nested": repo / ".claude/worktrees/side"}
    folder = add_worktree(worktrees[place]) if place in worktrees else repo
    with scripted("claude", folder) as agent:
        assert copies_in_first_request(agent) == 1


def test_personal_rules_come_again_after_clear(repo, tmp_path):
    kit("init", "--local", "--agent=claude", "--rule", RULE)
    worktree = add_worktree(tmp_path / "side")
    with scripted("claude", repo) as agent, private_server() as tmux:
        kit("init", "--global", "--agent=claude", "--rule", "Answer briefly.")
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", "-c", str(worktree), "claude", env=agent.env)
        tmux.wait_for("work", "❯")
        tmux.submit("work", "First task.", "Done.")
        tmux.submit("work", "/clear", lambda: not tmux.shows("work", "Done."))
        tmux.submit("work", "Second task.", "Done.")
    sent = agent.model.turns()[-1].text
    assert [sent.count(text) for text in ("First task.", RULE, "Answer briefly.")] == [0, 1, 1]


@pytest.mark.parametrize("name", AGENTS)
def test_local_rules_reach_a_worktree_after_sync(repo, tmp_path, name):
    kit("init", "--local", "--rule", RULE, *(f"--agent={each}" for each in AGENTS))
    worktree = add_worktree(tmp_path / "side")
    kit("sync")
    assert git("-C", worktree, "status", "--porcelain") == ""
    with scripted(name, worktree) as agent:
        assert copies_in_first_request(agent) == 1
