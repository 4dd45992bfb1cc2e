"""What the end-to-end tests type and ask, whichever the agent."""

import os
import re
import shutil
import sys
from pathlib import Path

from compactkit.agents.common.mock_api import ToolCall
from compactkit.verify.proof import briefs
from tests.support.run import CHECKOUT, git
from tests.support.scripted import Compact, Reply

AGENTS = ["claude", "copilot", "codex", "gemini", "opencode", "pi"]
RULE = "Run the linter before each commit."
TYPED = "Leave the billing tables alone, they belong to another team."
PIN = "keep the changelog in Portuguese"
TASK = "Find out which test in the parser suite is flaky."


def the_brief(request):
    """The brief in a request, which must hold exactly one."""
    found = briefs(request)
    assert len(found) == 1, f"{len(found)} briefs in the request"
    return found[0]


def compact_once(agent, *steps):
    """Types an instruction and a pin, then compacts in the next prompt's tool loop. Returns the request after it."""
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.say("Now rename the helpers.", *steps, Compact())
    (request,) = agent.model.after_compactions()
    return request


def assert_restored(request):
    brief = the_brief(request)
    assert RULE in brief
    assert PIN in brief
    assert TYPED in request.text


def wait_for_codexs_subagent(request):
    """A step. Codex does not wait for a subagent unless the model asks it to."""
    child = re.search(r'"agent_id":"([^"]+)"', request.text)[1]
    return Reply(calls=(ToolCall("multi_agent_v1.wait_agent", {"targets": [child], "timeout_ms": 60_000}),))


def without_compactkit(agent):
    """Takes the development environment off the agent's PATH."""
    folders = [folder for folder in agent.env["PATH"].split(os.pathsep) if folder != str(Path(sys.executable).parent)]
    agent.env["PATH"] = os.pathsep.join(folders)
    assert shutil.which("compactkit", path=agent.env["PATH"]) is None


def copy_of_checkout(folder):
    """The tracked files, as someone who clones the project gets them."""
    for name in git("ls-files", "-z", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return folder


def assert_a_long_history_arrives_whole_and_in_order(agent):
    """22,000 characters, which no one of Claude Code's hooks can carry."""
    prompts = [" ".join(f"Note {number}.{line} is about the importer." for line in range(88)) for number in range(8)]
    assert sum(map(len, prompts)) > 22_000
    for prompt in prompts:
        agent.say(prompt)
    agent.say("Now rename the helpers.", Compact())
    (request,) = agent.model.after_compactions()
    brief = the_brief(request)
    places = [brief.index(text) for text in (*prompts, "Left out: tool output.")]
    assert places == sorted(places)
