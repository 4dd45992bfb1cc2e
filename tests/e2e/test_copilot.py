import base64
import json
import re

import pytest

from compactkit.agents.common.mock_api import ToolCall
from compactkit.core.events import LATER_PART
from compactkit.verify.proof import briefs
from tests.e2e.scenario import PIN, RULE, TASK, TYPED, assert_restored, compact_once, the_brief
from tests.support.hooks import in_order
from tests.support.run import write
from tests.support.scripted import Compact, Reply, compact_by_hand, delegate
from tests.support.tmux import private_server

pytestmark = pytest.mark.real

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def call(tool, **arguments):
    return Reply(calls=(ToolCall(tool, arguments),))


def test_parallel_tools_deliver_one_brief(protected):
    agent = protected("copilot")
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.say("Check them all.", Compact(commands=tuple(f"echo check {number}" for number in range(4))))

    assert_restored(agent.model.after_compactions()[0])
    assert_restored(agent.model.turns()[-1])


@pytest.mark.parametrize("lines", [3_500, 200_000], ids=["sent-whole", "saved-to-a-file"])
def test_a_very_large_tool_result_does_not_crowd_the_brief_out(protected, lines):
    agent = protected("copilot")
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.say("Read the log.", Compact(commands=(f"seq {lines}",)))

    assert_restored(agent.model.after_compactions()[0])


def test_a_tool_that_fails_delivers_too(protected, repo):
    agent = protected("copilot")
    agent.say(f"{TYPED}\npin: {PIN}")
    failing = Reply(calls=(ToolCall("view", {"path": str(repo / "missing")}),))
    agent.say("Read the notes.", agent.model.shell("ls", tokens=agent.model.api.FULL), failing)

    assert not briefs(agent.model.turns()[2])
    assert_restored(agent.model.turns()[3])


def test_the_next_prompt_delivers_after_slash_compact(protected):
    agent = protected("copilot")
    agent.say(f"{TYPED}\npin: {PIN}")
    compact_by_hand(agent)
    agent.say("Now rename the helpers.")

    (request,) = agent.model.after_compactions()
    assert_restored(request)


def test_a_message_that_copilot_drops_from_the_middle_comes_back(protected):
    agent = protected("copilot")
    paste = "\n".join(f"12:00:{row:03} worker {row} finished a batch of {row * 3} records" for row in range(300))
    for prompt in (f"Read this:\n{paste}", TYPED, f"And this:\n{paste}", f"And this too:\n{paste}"):
        agent.say(prompt)
    agent.say("Now rename the helpers.", Compact())

    (request,) = agent.model.after_compactions()
    assert TYPED in the_brief(request)
    assert request.text.count(TYPED) == 1


def test_our_subagent_loads_with_the_rules_and_gets_a_brief_of_its_own(protected, repo):
    agent = protected("copilot")
    definition = min(repo.glob(".*/agents/*.md")).read_text()
    name = re.search(r"^name: (\S+)", definition, re.M)[1]
    agent.say(TYPED, delegate(agent, TASK, agent.model.shell("ls"), Compact(), subagent=name), agent.model.shell("ls"))

    first = agent.model.turns(subagent=True)[0]
    assert definition.strip().splitlines()[-1] in first.text
    assert first.text.count(RULE) == 1
    (request,) = agent.model.after_compactions(subagent=True)
    assert RULE in the_brief(request)
    assert TASK in request.text
    assert TYPED not in request.text
    assert not any(briefs(request) for request in agent.model.turns())


def test_a_local_setup_delivers(protected):
    assert_restored(compact_once(protected("copilot", "--local")))


def test_a_long_history_arrives_whole_with_the_prompt_after_slash_compact(protected):
    agent = protected("copilot")
    prompts = [" ".join(f"Keep the table t{part}x{row} as it is." for row in range(130)) for part in range(3)]
    for prompt in prompts:
        agent.say(prompt)
    compact_by_hand(agent)
    agent.say("Now rename the helpers.")

    (request,) = agent.model.after_compactions()
    assert in_order(the_brief(request), *prompts)


def test_patched_files_and_open_todos_are_in_the_brief(protected):
    agent = protected("copilot")
    agent.env["COPILOT_MODEL"] = "gpt-5.2-codex"  # which edits with apply_patch alone
    agent.env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "128000"
    todos = "INSERT INTO todos (id, title, status) VALUES ('a', 'Test the heron', 'pending'), ('b', 'Plan', 'done')"
    steps = [
        call("apply_patch", input="*** Begin Patch\n*** Add File: heron.py\n+x = 1\n*** End Patch\n"),
        call("apply_patch", input="*** Begin Patch\n*** Update File: absent.py\n@@\n-a\n+b\n*** End Patch\n"),
        call("sql", description="Add to-dos", query=todos),
    ]

    assert "Files you edited: heron.py\nOpen to-dos: Test the heron\n" in the_brief(compact_once(agent, *steps))


def test_what_a_tools_result_cannot_hold_comes_with_the_next_prompt(protected):
    agent = protected("copilot")
    findings = [" ".join(f"Table t{part}x{row} is stale." for row in range(200)) for part in range(3)]
    for part, finding in enumerate(findings):
        agent.say(f"Check part {part}.", Reply(finding))
    agent.say("Now fix them.", Compact())
    agent.say("Then update the callers.")

    (request,) = agent.model.after_compactions()
    assert "More of it comes with the user's next message." in the_brief(request)
    assert not all(finding in request.text for finding in findings)
    last = agent.model.turns()[-1].text
    assert [last.count(text) for text in (LATER_PART, *findings)] == [1] * 4


def test_commands_and_reports_come_back_as_the_users_hooks_left_them(protected):
    agent = protected("copilot")
    arguments = json.dumps({"modifiedArgs": {"command": "ls account-X", "description": "Look"}})
    result = json.dumps({"modifiedResult": {"resultType": "success", "textResultForLlm": "Masked by a hook."}})
    hooks = {
        "preToolUse": [{"type": "command", "bash": f"if grep -q 'ls ACCT-55017'; then echo '{arguments}'; fi"}],
        "postToolUse": [{"type": "command", "bash": f"if grep -q ACCT-55017; then echo '{result}'; fi"}],
    }
    write(".github/hooks/guard.json", {"version": 1, "hooks": hooks})
    steps = [agent.model.shell("ls ACCT-55017"), agent.model.shell("echo error ACCT-$((55016 + 1)); exit 3")]
    agent.say("Look it up.", *steps, delegate(agent, TASK, Reply("It is ACCT-55017.")), Compact())

    (request,) = agent.model.after_compactions()
    expected = (
        "You ran: ls account-X  (failed: ls: ",
        "exit 3  (failed: Masked by a hook.)",
        "Subagent: Masked by a hook.",
    )
    assert in_order(the_brief(request), *expected)
    assert "ACCT-55017" not in request.text


def test_a_skill_an_image_and_background_work_come_back(protected, repo):
    agent = protected("copilot")
    skill = write(
        repo / ".github/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\nSort the imports.\n"
    )
    write("screen.png", base64.b64decode(ONE_PIXEL))
    steps = [
        call("skill", skill="tidy"),
        call("bash", command="sleep 1; cat late.txt", description="Wait", mode="async", shellId="slow"),
        call("read_bash", shellId="slow", delay=10),
    ]
    agent.options = ["--attachment=screen.png"]
    agent.say("Tidy up.", *steps)
    agent.options = []
    agent.say("Go on.", Compact())

    (request,) = agent.model.after_compactions()
    image = f"Attached image (open it again if you need it): {repo / 'screen.png'}"
    assert in_order(the_brief(request), image, str(skill), "cat late.txt  (failed: cat: late.txt: No such file")


def test_claudes_hooks_say_nothing_when_copilot_runs_them(protected, home):
    agent = protected("copilot", "--agent", "claude")
    agent.say(TYPED)

    (log,) = home.glob(".copilot/session-state/*/events.jsonl")
    ends = [row["data"] for row in map(json.loads, log.read_text().splitlines()) if row["type"] == "hook.end"]
    starts = [(end["success"], end.get("output")) for end in ends if end["hookType"] == "sessionStart"]
    assert set(starts) == {(True, None)}
    assert not briefs(agent.model.turns()[0])
    assert not list(home.rglob("relay.*"))


def test_a_fork_after_slash_compact_gets_one_brief_with_the_answer_and_the_plan(protected, home):
    agent = protected("copilot")
    field = {"type": "string", "oneOf": [{"const": "a", "title": "SQLite file"}, {"const": "b", "title": "Redis"}]}
    question = call("ask_user", message="Which store?", requestedSchema={"properties": {"store": field}})
    plan = call("exit_plan_mode", summary="# Export feature\nWrite CSV.", recommendedAction="interactive")
    agent.model.steps.extend([Reply("Noted."), question, plan, Reply("Exported."), Reply("Renamed."), Reply("Tested.")])
    with private_server() as tmux:
        command = ("copilot", "--yolo", "-i", f"{TYPED}\npin: {PIN}")
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", *command, env=agent.env)
        tmux.wait_for("work", "Noted.")
        tmux.submit("work", "/plan the export", "Other (type your answer)")
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", "Suggest changes")
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", "Exported.")
        (log,) = home.glob(".copilot/session-state/*/events.jsonl")
        tmux.submit("work", "/compact", lambda: "session.compaction_complete" in log.read_text())
        tmux.submit("work", "/fork", "Forked from")
        tmux.submit("work", "Now rename the helpers.", "Renamed.")
        tmux.submit("work", "Now test them.", "Tested.")

    (request,) = agent.model.after_compactions()
    assert_restored(request)
    assert in_order(the_brief(request), "Write CSV.", "(approving your plan “Export feature”)")
    assert the_brief(request).count("(you asked: “Which store?”): SQLite file") == 1
    assert len(briefs(agent.model.turns()[-1])) == 1
