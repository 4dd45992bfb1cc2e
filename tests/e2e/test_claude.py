import json
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from compactkit.agents.common.mock_api import ToolCall
from compactkit.launch.pane_state import poll_until
from compactkit.verify.proof import briefs
from tests.e2e.scenario import (
    PIN,
    RULE,
    TASK,
    TYPED,
    assert_a_long_history_arrives_whole_and_in_order,
    assert_restored,
    compact_once,
    the_brief,
)
from tests.support.hooks import configure, in_order
from tests.support.run import git, kit_json, write
from tests.support.scripted import Compact, Reply, compact_by_hand, delegate

pytestmark = pytest.mark.real

FIVE_RULES = {
    2: "The staging database is shared with the mobile team, so ask me before you touch its schema.",
    5: "Commit messages go in the past tense here.",
    8: "Bitte keine neuen Abhängigkeiten hinzufügen.",
    11: "We ship to Python 3.9, so no match statements.",
    13: "I'd rather you used pnpm than npm in this repo.",
}


def chore(number):
    return (
        f"Look at module_{number}.py: the function parse_{number} returns the wrong offset for row {number * 7} of the "
        f"sample file. Work out why, fix it, and tell me what the callers in service_{number}.py make of the result. "
        f"The ticket has a trace that ends in line {number * 13}, and the nightly job showed it twice last week."
    )


def test_five_rules_typed_in_a_busy_session_outlive_three_compactions(protected):
    agent = protected("claude")
    configure("budget: 9000")
    for number in range(1, 46):
        loop = [agent.model.shell("echo working"), Compact()] if number in (30, 45) else []
        agent.say(FIVE_RULES.get(number) or chore(number), *loop)
        if number == 15:
            compact_by_hand(agent)

    requests = agent.model.after_compactions()
    assert len(requests) == 3
    for request in requests:
        brief = the_brief(request)
        assert [rule for rule in FIVE_RULES.values() if rule not in brief] == []
        assert all(request.text.count(rule) == 1 for rule in FIVE_RULES.values())
    assert chore(45) in the_brief(requests[-1])
    assert not all(chore(number) in the_brief(requests[-1]) for number in range(16, 45)), "it must be over budget"


def test_the_summariser_is_asked_to_keep_constraints(protected):
    agent = protected("claude")
    compact_once(agent)
    compact_by_hand(agent)

    automatic, manual = [request for request in agent.model.requests if request.kind == "summary"]
    for request in (automatic, manual):
        assert "word for word" in request.text.partition("Additional Instructions:")[2][:1_000]


def test_a_subagent_compacts_at_its_own_window_and_gets_its_own_task(protected, repo):
    agent = protected("claude")
    definition = min((repo / ".claude/agents").glob("*.md")).read_text()
    name, window = (re.search(rf"^{key}: (\S+)", definition, re.M)[1] for key in ("name", "autoCompactWindow"))
    under, full = (agent.model.shell("ls", tokens=int(window) - room) for room in (40_000, 20_000))

    agent.say(TYPED, full)
    agent.say("Hand that over.", delegate(agent, TASK, under, full, subagent=name))

    assert [bool(request.summary) for request in agent.model.turns(subagent=True)] == [False, False, True]
    (request,) = agent.model.after_compactions(subagent=True)
    assert RULE in the_brief(request)
    assert TASK in the_brief(request)
    assert TYPED not in request.text
    assert not any(request.summary or briefs(request) for request in agent.model.turns())


def test_a_second_session_sees_nothing_of_the_first(protected):
    agent = protected("claude")
    assert_restored(compact_once(agent))
    agent.session = None
    agent.say("Use tabs in the Makefile.")
    agent.say("Tidy the docs.", Compact())

    request = agent.model.after_compactions()[-1]
    assert "Use tabs in the Makefile." in the_brief(request)
    assert TYPED not in request.text
    assert PIN not in request.text


@pytest.mark.parametrize("options", [(), ("--local",)], ids=["shared", "local"])
@pytest.mark.parametrize(
    ("files", "link"),
    [
        pytest.param((), None, id="none"),
        pytest.param(("CLAUDE.md",), None, id="claude"),
        pytest.param(("AGENTS.md",), None, id="agents"),
        pytest.param(("CLAUDE.md", "AGENTS.md"), None, id="both"),
        pytest.param(("AGENTS.md",), "CLAUDE.md", id="claude-is-a-link"),
        pytest.param(("CLAUDE.md",), "AGENTS.md", id="agents-is-a-link"),
    ],
)
def test_the_rules_load_once_and_so_does_what_loaded_before(protected, repo, files, link, options):
    for name in files:
        write(name, f"Notes kept in {name}.\n")
    if link:
        (repo / link).symlink_to(files[0])
    agent = protected("claude", *options)

    agent.say("Hello.")

    (request,) = agent.model.turns()
    assert request.text.count(RULE) == 1
    assert not files or request.text.count(f"Notes kept in {files[0]}.") == 1


@pytest.mark.parametrize("folder", [".", "src/deep"])
def test_a_local_setup_delivers_and_leaves_nothing_to_commit(protected, repo, folder):
    agent = protected("claude", "--local")
    agent.cwd = repo / folder
    agent.cwd.mkdir(parents=True, exist_ok=True)

    assert_restored(compact_once(agent))
    assert git("status", "--porcelain") == ""


def test_the_brief_still_arrives_after_the_agent_changes_folder(protected, repo):
    agent = protected("claude")
    git("init", "-q", "vendor/library")

    assert_restored(compact_once(agent, agent.model.shell("cd vendor/library")))


def test_the_model_recalls_lost_tool_output_with_the_command_in_the_brief(protected, repo):
    agent = protected("claude")

    def run_recall(request):
        command = re.search(r"`([^`]*recall[^`]*)`", the_brief(request).splitlines()[-1])[1]
        return agent.model.shell(command.replace("WORDS", "checksum"))

    agent.say("Build it.", agent.model.shell("echo artifact checksum is $((6000 + 173))fe"))
    agent.say("Tidy the docs.", Compact(), run_recall)

    compacted, recalled = agent.model.turns()[-2:]
    assert compacted.summary
    assert "6173fe" not in compacted.text
    assert "6173fe" in recalled.text


def test_a_fork_gets_what_was_typed_before_its_parent_compacted(protected):
    agent = protected("claude")
    compact_once(agent)

    agent.options = [*agent.options, "--fork-session"]
    agent.say("Try another way.", Compact())

    assert len(kit_json("report")["sessions"]) == 2
    assert_restored(agent.model.after_compactions()[-1])


def test_a_long_history_arrives_in_three_parts(protected):
    assert_a_long_history_arrives_whole_and_in_order(protected("claude"))
    assert [row["brief"] for row in kit_json("report")["compactions"]] == ["delivered"]
    assert [(row["messages"], row["messages_restored"]) for row in kit_json("show")["compactions"]] == [(9, 9)]


def test_a_goal_and_a_running_command_are_the_task(protected):
    agent = protected("claude")
    write(".claude/commands/fix-review.md", "Fix the review comments: $ARGUMENTS")
    agent.say("Delete the stale branch.")
    agent.say("/fix-review but leave the docs alone", Compact())
    agent.say("/goal every test in the ibis suite passes", Compact())

    command, goal = map(the_brief, agent.model.after_compactions())
    assert "in progress\nUser: /fix-review but leave the docs alone\n" in command
    assert in_order(
        goal, "User: /fix-review but leave", "in progress\nUser: /goal every test in the ibis suite passes\n"
    )


class Terminal:
    """A Claude Code that stays open between prompts, and approves whatever it is asked to."""

    def __init__(self, stack, agent, *options):
        streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        command = ["claude", "-p", *streams, "--permission-prompt-tool=stdio", *options]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = stack.enter_context(subprocess.Popen(command, cwd=agent.cwd, env=agent.env, **pipes))
        stack.callback(self.process.kill)
        self.model, self.session = agent.model, None

    def say(self, prompt, *steps):
        self.model.steps.extend(steps)
        self.send({"type": "user", "message": {"role": "user", "content": prompt}})
        for row in map(json.loads, self.process.stdout):
            if row["type"] == "control_request":
                allowed = {"behavior": "allow", "updatedInput": row["request"]["input"]}
                response = {"subtype": "success", "request_id": row["request_id"], "response": allowed}
                self.send({"type": "control_response", "response": response})
            elif row["type"] == "result":
                self.session = row["session_id"]
                break
        wait_until_logged(prompt)

    def send(self, row):
        print(json.dumps(row), file=self.process.stdin, flush=True)


def wait_until_logged(prompt):
    """Claude Code writes its log a moment late."""
    assert poll_until(
        lambda: prompt in "".join(log.read_text() for log in Path.home().glob(".claude/projects/*/*.jsonl"))
    )


def test_an_approved_plan_is_the_task_and_claude_brings_its_text_back_itself(protected):
    def write_plan(request):
        path = re.search(r"/\S+/plans/\S+\.md", request.text)[0]
        return Reply(
            calls=(ToolCall("Write", {"file_path": path, "content": "# Export feature\n\nAdd a CSV writer."}),)
        )

    agent = protected("claude")
    with ExitStack() as stack:
        terminal = Terminal(stack, agent, "--permission-mode=plan")
        approve = Reply(calls=(ToolCall("ExitPlanMode", {}),))
        terminal.say("Plan the export. Do not write any code.", write_plan, approve, Compact())

    (request,) = agent.model.after_compactions()
    brief = the_brief(request).partition("Left out:")[0]
    assert in_order(brief, "Do not write any code.", "in progress\nUser (approving your plan “Export feature”)")
    assert ("CSV writer" in request.text, "CSV writer" in brief) == (True, False)


def test_each_of_two_terminals_on_one_session_gets_its_own_words(protected):
    agent = protected("claude")
    with ExitStack() as stack:
        first = Terminal(stack, agent, "--permission-mode=default")
        first.say("Shared start.")
        second = Terminal(stack, agent, "--permission-mode=default", "--resume", first.session)
        second.say("Hello from the second.")
        first.say("Words of the first.")
        second.say("More words of the second.")
        first.say("/compact")
        first.say("Go there.")
        second.say("Now rename the helpers.", Compact())

    manual, automatic = map(the_brief, agent.model.after_compactions())
    assert ("Words of the first." in manual, "of the second." in manual) == (True, False)
    assert ("of the first." in automatic, "More words of the second." in automatic) == (False, True)


def test_a_subagents_report_and_the_task_that_it_completed(protected):
    agent = protected("claude")
    agent.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    subjects = ("Bump the version", "Tag the commit")
    create = [Reply(calls=(ToolCall("TaskCreate", {"subject": one, "description": one}),)) for one in subjects]
    complete = Reply(calls=(ToolCall("TaskUpdate", {"taskId": "1", "status": "completed"}),))
    report = Reply(text="The version was in two files.")
    agent.say("Ship it.", *create, delegate(agent, TASK, complete, report), Compact())

    brief = the_brief(agent.model.after_compactions()[-1])
    assert "\nSubagent: The version was in two files.\nYou" in brief
    assert "Open to-dos: Tag the commit\n" in brief


def test_a_background_agents_report_carries_the_request_on(protected):
    agent = protected("claude")
    start = delegate(agent, TASK, agent.model.shell("sleep 1"), Reply(text="The pool leaks."))
    start.calls[0].arguments["run_in_background"] = True
    agent.say("Find the leak, then fix it.", start, Reply(text="I will wait for it."), Compact())

    brief = the_brief(agent.model.after_compactions()[-1])
    assert in_order(brief, "that you started has reported back", "User: Find the leak", "Subagent: The pool leaks.\n")
