import json
import re
import shutil
from dataclasses import replace

import pytest

from compactkit.agents.common.mock_api import ToolCall
from compactkit.verify.proof import briefs
from tests.e2e.scenario import TASK, compact_once, the_brief
from tests.support.gemini import PLAN, QUESTION
from tests.support.hooks import in_order
from tests.support.run import write
from tests.support.scripted import Compact, Reply, delegate
from tests.support.tmux import private_server

pytestmark = pytest.mark.real


def comparable(request, brief=""):
    """The whole body, less the brief and what differs between runs: ids, process numbers and the folder listing."""
    first, *rest = request.post.body["contents"]
    # Gemini joins the text parts of the one message that a hook has edited.
    first = {**first, "parts": "".join(part["text"] for part in first["parts"])}
    text = json.dumps({**request.post.body, "contents": [first, *rest]}, indent=1)
    if brief:
        text = re.sub(r"(\\n)*" + re.escape(json.dumps(brief)[1:-1]), "", text)
    return re.sub(r"Directory Structure.*?</session_context>|(?<=PGID: )\d+|(?<=_)\d{13}", "", text).splitlines()


def test_the_hook_adds_only_the_brief_and_blocks_nothing_when_the_launcher_is_gone(protected, repo):
    agent = protected("gemini")
    step = replace(agent.model.shell("echo one", "echo two"), text="I will look first.")
    hooked = compact_once(agent, step)
    agent.model.requests.clear()
    agent.session = None
    shutil.rmtree(repo / ".compactkit")

    plain = compact_once(agent, step)

    assert not briefs(plain)
    assert comparable(hooked, the_brief(hooked)) == comparable(plain)


def calling(tool, **arguments):
    return Reply(calls=(ToolCall(tool, arguments),))


def test_an_answer_a_plan_and_a_command_come_back_and_the_brief_holds_still(protected):
    agent = protected("gemini")
    write(".gemini/commands/fix.toml", 'prompt = "From the template: {{args}}"\n')
    ask = calling("ask_user", questions=[{**QUESTION, "header": "Store", "type": "choice"}])
    plan = [calling("write_file", file_path="a.md", content=PLAN), calling("exit_plan_mode", plan_filename="a.md")]
    agent.model.steps.extend([ask, *plan, Reply(f"{list(range(300))} Built it.")])
    with private_server() as tmux:
        command = ["gemini", "--approval-mode", "plan"]
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", *command, env=agent.env)
        tmux.wait_for("work", "Type your message")
        tmux.submit("work", "Plan the storage. Write no code.", "one file")
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", "automatically accept edits")
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", "Built it.")
    agent.session = "latest"
    agent.say("/fix the login bug, but keep the API", Compact(), calling("write_file", file_path="b.py", content=""))

    first, *later = [request for request in agent.model.turns() if request.summary]
    answer = "(you asked: “Which database? … Postgres: a server”): Postgres"
    assert in_order(the_brief(first), answer, "approving your plan", "Built it.")
    assert "From the template: the login bug, but keep the API" in first.text
    assert first.text.count("puffin") == 1, "Gemini CLI does not bring the plan back itself"
    assert [the_brief(request) for request in later] == [the_brief(first)]


def test_a_skill_and_a_subagents_report_come_back(protected):
    agent = protected("gemini")
    write(
        ".gemini/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release\n---\nRun the checklist.\n"
    )
    report = calling("complete_task", result={"response": "It is the clock."})
    agent.say("Cut a release.", calling("activate_skill", name="release"), delegate(agent, TASK, report))
    agent.say("Go on.", Compact())

    (request,) = agent.model.after_compactions()
    assert in_order(the_brief(request), "release/SKILL.md", "Subagent: ", "It is the clock.")
    assert "Run the checklist." not in request.text
