"""One global setup for two accounts, with the real Claude Code."""

import pytest

from tests.e2e.scenario import RULE, assert_restored, compact_once
from tests.support.run import kit

pytestmark = pytest.mark.real


@pytest.mark.parametrize("used", ["personal", "work"])
def test_each_of_two_profiles_gets_the_brief(start, home, monkeypatch, used):
    agent = start("claude")
    for profile in ("personal", "work"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / profile))
        kit("init", "--global", "--agent=claude", "--rule", RULE)
    agent.env["CLAUDE_CONFIG_DIR"] = str(home / used)

    assert_restored(compact_once(agent))
    assert list((home / used).glob("projects/*/*.jsonl"))
