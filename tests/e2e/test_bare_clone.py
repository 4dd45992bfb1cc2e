"""A local setup beside a bare clone, where no agent has a main checkout to read."""

import pytest

from tests.e2e.scenario import RULE, assert_restored, compact_once
from tests.support.run import kit
from tests.support.scripted import scripted
from tests.support.worktrees import two_checkouts

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_other_worktree_gets_the_brief(repo, real_agents, tmp_path, monkeypatch, name):
    first, second = two_checkouts(tmp_path, ".bare")
    monkeypatch.chdir(first)
    kit("init", "--local", "--agent", name, "--rule", RULE)
    with scripted(name, second) as agent:
        assert_restored(compact_once(agent))
