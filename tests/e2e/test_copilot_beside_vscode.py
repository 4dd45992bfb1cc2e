"""Copilot CLI also runs the hook file that is meant for VS Code."""

import json
import shutil

import pytest

from compactkit.verify.proof import briefs
from tests.support.hooks import ALL_FILES, forget_compactkit
from tests.support.run import kit, write
from tests.support.scripted import Compact, compact_by_hand, scripted

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def both(repo, real_agents):
    kit("init", "--agent=copilot", "--agent=vscode", "--rule=Never push to main.")


def test_the_cli_still_gets_one_brief(repo):
    with scripted("copilot", repo) as agent:
        agent.say("Use tabs.")
        agent.say("Go on.", Compact(), agent.model.shell("ls"))
        assert len(briefs(agent.model.turns()[-1])) == 1
        compact_by_hand(agent)
        agent.say("And on.", agent.model.shell("ls"))
        assert len(briefs(agent.model.turns()[-1])) == 1


@pytest.mark.parametrize("fault", ["no compactkit", "broken launcher", "no launcher", "cannot start"])
def test_no_failure_denies_a_tool(repo, fault):
    if fault == "no compactkit":
        forget_compactkit()
    elif fault == "broken launcher":
        write(".compactkit/hook.sh", "exit 2")
    elif fault == "cannot start":
        file = json.loads((repo / ALL_FILES["vscode"]).read_text())
        file["hooks"]["PreToolUse"][0]["bash"] = "/no/such/shell"
        write(ALL_FILES["vscode"], file)
    else:
        shutil.rmtree(".compactkit")
    with scripted("copilot", repo) as agent:
        # More than a pipe holds, so that a hook that does not read its input breaks the pipe.
        agent.say("Write it.", agent.model.shell(f"touch ran # {'x' * 100_000}"))
    assert (repo / "ran").exists()
