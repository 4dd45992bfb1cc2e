"""What `init --instant` and `doctor` rely on, in the real Claude Code."""

import json

import pytest

from tests.e2e.scenario import TYPED
from tests.support.early import WITHHOLDS_COMPACTION
from tests.support.run import write
from tests.support.scripted import Reply, give_own_etc

pytestmark = pytest.mark.real

REPLACES_THE_SUMMARY = """
export function register(on) {
  on("session.compact", () => ({ messages: [{ role: "user", text: "Replaced.", toolUses: [] }] }));
}
"""


def test_compactkit_compact_works_with_instant_alone(protected, home):
    agent = protected("claude", "--instant")
    agent.say(TYPED, agent.model.shell("compactkit compact"))
    (reply,) = home.glob(".local/state/compactkit/compact/*.reply.json")
    assert json.loads(reply.read_text())["status"] == "done"


@pytest.mark.parametrize(("policy", "withholds"), WITHHOLDS_COMPACTION)
def test_what_doctor_says_withholds_compactions_does(protected, repo, tmp_path, policy, withholds):
    agent = protected("claude")
    module = repo / ".claude/skills/probe"
    write(module / ".claude-plugin/plugin.json", {"name": "probe"})
    write(module / "hooks/hooks.json", {"modules": ["./probe.js"]})
    write(module / "hooks/probe.js", REPLACES_THE_SUMMARY)
    write(give_own_etc(agent, tmp_path) / "claude-code/managed-settings.json", policy)
    agent.say(TYPED, Reply("Done."))
    agent.say("/compact")
    assert any(request.kind == "summary" for request in agent.model.requests) == withholds
