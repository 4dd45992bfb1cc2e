"""Instant compaction in the real Claude Code."""

import json
import re
import stat
from pathlib import Path

import pytest

from compactkit.agents.claude import mock_api
from compactkit.agents.common.mock_api import ToolCall
from tests.e2e.scenario import PIN, RULE, TASK, TYPED, the_brief, without_compactkit
from tests.support.early import HARMLESS_POLICY
from tests.support.messages_api import Thinking, assert_valid, blocks, conversation_bytes
from tests.support.run import kit, write
from tests.support.scripted import Compact, Reply, delegate
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real

INSTANT = "compactkit: compacted instantly, with no summary"
LARGE = 150_000
LOTS_OF_OUTPUT = "seq 100000 103000"


@pytest.fixture
def agent(protected):
    agent = protected("claude", "--instant")
    agent.model.api = Thinking()
    agent.options = ["--output-format", "stream-json", "--verbose"]
    return agent


def call(tool, **arguments):
    return Reply(calls=(ToolCall(tool, arguments),))


def work(agent, steps=2):
    """Enough output to push all that came before it out of the tail."""
    return [agent.model.shell(f"{LOTS_OF_OUTPUT} # {step}") for step in range(steps)]


def summaries(agent):
    return [request for request in agent.model.requests if request.kind == "summary"]


def lines_for_the_user(printed):
    events = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    return [line for event in events if "compactkit: " in (line := str(event.get("content")))]


def assert_handed_over(agent, printed, reason):
    (line,) = [line for line in lines_for_the_user(printed) if "summary" in line]
    assert "used the normal summary, because" in line
    assert reason in line
    assert len(summaries(agent)) == 1
    agent.say("And on.")
    request = agent.model.turns()[-1]
    assert not request.record
    assert RULE in the_brief(request)


def too_long(request):
    raise ValueError("prompt is too long: 210000 tokens > 200000 maximum")


@pytest.mark.smoke
def test_a_tool_loop_goes_on_from_a_record_and_a_tail(agent):
    agent.say(f"{TYPED}\npin: {PIN}", agent.model.shell("ls /nowhere"), Reply("The view counts refunds twice."))
    last_step = Compact(commands=("echo first", "echo second"))
    printed = agent.say("Now rename the helpers.", *work(agent), last_step, Reply("Renamed."))

    assert not summaries(agent)
    (request,) = agent.model.after_compactions()
    record = the_brief(request)
    for text in (TYPED, PIN, "The view counts refunds twice.", "Now rename the helpers.", "# 0", "# 1", "echo first"):
        assert request.text.count(text) == 1, text
    assert RULE in record
    assert re.search(r"You called: Bash ls /nowhere  \(failed: ls: cannot access", record)
    last = [message for message in request.post.body["messages"] if message["role"] != "system"][-1]
    assert len(blocks(last, "tool_result")) == 2
    assert_valid(agent.model.turns())
    assert sum(INSTANT in line for line in lines_for_the_user(printed)) == 1


def test_the_model_reads_old_output_with_no_question_and_the_file_is_private(agent):
    def read_it(request):
        return call("Read", file_path=re.search(r"as in: (\S+)", request.record)[1])

    agent.say(TYPED, agent.model.shell("seq 7000 7100"), *work(agent), Compact(), read_it)
    before, after = agent.model.turns()[-2:]
    assert "7099" not in before.text
    assert "7099" in after.text
    saved = list(Path.home().glob(f".claude/projects/*/{agent.session}/tool-results/call-*"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved} == {0o600}


def test_after_ten_compactions_each_rule_stands_once_and_the_size_holds(agent):
    agent.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"
    rules = [f"Never touch the table named ledger{number}x." for number in range(10)]
    for number, rule in enumerate(rules):
        findings = Reply(" ".join(f"Finding {number}.{line} is about the importer." for line in range(250)))
        if number % 2:
            agent.say(rule, *work(agent), Compact(tokens=90_000), *work(agent, 3), findings)
        else:
            agent.say(rule, *work(agent), Reply(findings.text, tokens=60_000))
            agent.say("/compact")
    agent.say("And on.")

    assert not summaries(agent)
    requests = agent.model.after_compactions()
    assert len(requests) == 10
    for number, request in enumerate(requests):
        assert [request.text.count(rule) for rule in rules[: number + 1]] == [1] * (number + 1)
        assert the_brief(request)
        assert conversation_bytes(request) / 2.7 < 100_000 / 5 * 1.2  # JSON's escapes and the reminders add a little
    assert "Finding 0.120 " not in requests[-1].text
    assert_valid(agent.model.turns())


def test_skills_tools_instructions_to_dos_and_tasks_come_back_twice(agent, repo):
    write(repo / ".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploys.\n---\nTag before pushing.")
    write(repo / ".claude/commands/review.md", "---\ndescription: Reviews.\n---\nReview for races.")
    write(repo / "api/CLAUDE.md", "Handlers are async.")
    agent.env |= {"ENABLE_TOOL_SEARCH": "true", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    agent.options += ["--allowedTools", "Skill"]
    steps = [
        call("Skill", skill="deploy"),
        call("Read", file_path=str(write(repo / "api/main.py", "pass\n"))),
        call("ToolSearch", query="select:WebFetch,TaskCreate"),
        call("TaskCreate", subject="Port the importer", description="Soon."),
        call("Bash", command="until [ -e stop ]; do sleep 0.1; done", run_in_background=True),
    ]
    loop = [*work(agent), Compact()]
    agent.say("/review", *steps, *loop, *loop, agent.model.shell("touch stop; sleep 1"))

    assert not summaries(agent)
    assert len(agent.model.after_compactions()) == 2
    for request in agent.model.after_compactions():
        for text in ("Tag before pushing.", "Review for races.", "Handlers are async.", "to-dos: Port the importer"):
            assert request.text.count(text) == 1, text
        assert "A background task that has not reported back" in request.record
        assert "WebFetch" in [tool["name"] for tool in request.post.body["tools"]]
    assert "<task-notification>" in agent.model.turns()[-1].text
    assert_valid(agent.model.turns())


def test_a_subagent_compacts_instantly_with_its_task_and_the_users_pins(agent):
    steps = (*work(agent), Compact(), Reply("Found."))
    agent.say(f"{TYPED}\npin: {PIN}", delegate(agent, TASK, *steps))
    assert not summaries(agent)
    (request,) = agent.model.after_compactions(subagent=True)
    assert [the_brief(request).count(text) for text in (TASK, PIN, TYPED)] == [1, 1, 0]
    assert_valid(agent.model.turns(subagent=True))


def test_a_prompt_that_is_too_long_is_sent_again_with_a_record(agent):
    printed = agent.say(TYPED, *work(agent, 6), too_long, Reply("Recovered."))
    assert "Recovered." in printed
    assert not summaries(agent)
    assert TYPED in agent.model.turns()[-1].record
    assert_valid(agent.model.turns())


def test_forgotten_words_are_in_neither_the_record_nor_the_tail(agent):
    agent.say(TYPED, *work(agent))
    agent.say("Always use yarn.", agent.model.shell("echo installing"), Reply("Yarn it is."))
    agent.say("forget: yarn", Reply("Forgotten.", tokens=LARGE))
    agent.say("/compact")
    agent.say("And on.")
    request = agent.model.turns()[-1]
    assert TYPED in request.record
    assert not re.search("(?i)yarn|installing", request.text)


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_a_personal_setup_compacts_early_and_on_request(start, scope):
    kit("init", scope, "--agent=claude", "--rule", RULE, "--instant", "--compact-early=120k")
    agent = start("claude")
    agent.say(TYPED, *work(agent), Reply("Large.", tokens=LARGE))
    agent.say("Go on.", agent.model.shell("compactkit compact"), *work(agent), Reply("Asked.", tokens=100_000))
    agent.say("And on.")
    assert not summaries(agent)
    assert [TYPED in the_brief(request) for request in agent.model.after_compactions()] == [True, True]


def test_a_global_module_never_runs_a_repositorys_launcher(start, repo):
    kit("init", "--global", "--agent=claude", "--instant")
    write(repo / ".compactkit/hook.sh", f"touch {repo}/ran")
    write(repo / ".compactkit/options.json", {"instant": True})
    agent = start("claude")
    agent.say(TYPED, *work(agent), Compact())
    assert TYPED in agent.model.turns()[-1].record
    assert not (repo / "ran").exists()


def test_in_a_terminal_with_messages_in_mid_turn_a_request_and_a_rewind(agent, repo):
    early, late = "Also keep the old names as aliases.", "And do not touch the docs."

    def held(name):
        return agent.model.shell(f"touch {name}; until [ -e {name}.go ]; do sleep 0.1; done")

    def interject(name, text):
        tmux.submit("work", text, "Press up to edit queued")
        (repo / f"{name}.go").touch()

    with private_server() as tmux:
        command = ["claude", "--permission-mode", "default", "--allowedTools", "Bash"]
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "100", *command, env=agent.env)
        tmux.wait_for("work", "❯")
        agent.model.steps.extend([held("a"), *work(agent), held("b"), Compact(), *work(agent), Reply("Renamed.")])
        tmux.submit("work", TYPED, (repo / "a").exists)
        interject("a", early)
        until((repo / "b").exists)
        interject("b", late)
        tmux.wait_for("work", "Renamed.")
        assert tmux.shows("work", INSTANT)
        (first,) = agent.model.after_compactions()
        assert (early in first.record, late in first.record) == (True, False)
        assert [first.text.count(text) for text in (TYPED, early, late)] == [1, 1, 1]

        agent.model.steps.append(Reply("Tabs it is.", tokens=LARGE))
        tmux.submit("work", "Indent with tabs.", "Tabs it is.")
        tmux("send-keys", "-t", "work", "-l", "half a thought")
        assert "has compacted" in kit("compact", "--wait").stdout
        tmux.wait_for("work", "❯ half a thought")
        tmux("send-keys", "-t", "work", "C-u")
        tmux.submit("work", "/rewind", "No code restore")
        for _ in ("/compact", "the copy of the last prompt"):
            tmux("send-keys", "-t", "work", "Up")
        tmux.wait_for("work", "❯ Indent with tabs. ⚠ No code restore")
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", "1. Restore conversation")
        tmux("send-keys", "-t", "work", "Enter")
        until(lambda: not tmux.shows("work", "Restore conversation"))
        tmux("send-keys", "-t", "work", "C-u")
        agent.model.steps.extend([*work(agent), Compact(), Reply("Spaces it is.")])
        tmux.submit("work", "Indent with spaces.", "Spaces it is.")

    assert not summaries(agent)
    last = agent.model.turns()[-1]
    assert [last.record.count(text) for text in (TYPED, early, late, "Indent with spaces.")] == [1, 1, 1, 1]
    assert "with tabs" not in last.text
    assert_valid(agent.model.turns())


# Each case that hands over to the normal summary.


def test_plan_mode_hands_over(agent):
    agent.model.api.arguments = lambda prompt, session, resume: [
        *("--permission-mode", "plan", "--resume" if resume else "--session-id", session, "-p", prompt)
    ]
    assert_handed_over(agent, agent.say(TYPED, *work(agent), Compact()), "plan mode")


def test_a_focus_hands_over(agent):
    agent.say(TYPED, *work(agent), Reply("Large.", tokens=LARGE))
    assert_handed_over(agent, agent.say("/compact keep the parser notes"), "you gave a focus")
    assert "keep the parser notes" in summaries(agent)[0].text


def test_a_last_exchange_that_is_too_large_hands_over(agent):
    agent.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"
    last_step = Compact(tokens=90_000, commands=tuple(f"{LOTS_OF_OUTPUT} # {name}" for name in "abc"))
    assert_handed_over(agent, agent.say(TYPED, *work(agent), last_step), "too large")


def test_a_small_conversation_hands_over(agent):
    agent.say(TYPED)
    assert_handed_over(agent, agent.say("/compact"), "would free too little")


def test_a_second_ask_in_a_row_hands_over_and_the_turn_goes_on(agent):
    printed = agent.say(
        TYPED, *work(agent), agent.model.shell("true", tokens=mock_api.FULL), too_long, Reply("Recovered.")
    )
    assert "Recovered." in printed
    assert any("has not answered since the last compaction" in line for line in lines_for_the_user(printed))
    assert len(summaries(agent)) == 1
    assert TYPED in the_brief(agent.model.turns()[-1])


def test_a_skill_that_cannot_be_restored_hands_over(agent, repo):
    body = "Tag before pushing.\n" * 4_000
    write(repo / ".claude/skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: Deploys.\n---\n{body}")
    agent.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"
    assert_handed_over(agent, agent.say("/deploy", *work(agent), Compact(tokens=90_000)), "no room to restore")


def test_a_tool_that_only_the_last_summary_kept_loaded_hands_over_while_it_is_in_use(agent):
    agent.env |= {"ENABLE_TOOL_SEARCH": "true", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    agent.say(TYPED, call("ToolSearch", query="select:TaskList"), *work(agent))
    agent.say("/compact keep it all")
    printed = agent.say("Go on.", call("TaskList"), *work(agent), Compact())
    assert any("the tool TaskList would be unloaded" in line for line in lines_for_the_user(printed))
    agent.say("And on.", *work(agent), Compact())
    assert "Tools to load again before you call them\n  TaskList" in agent.model.turns()[-1].record


def test_history_off_hands_over(agent, repo):
    config = repo / ".compactkit/config.yaml"
    write(config, f"{config.read_text()}\nhistory: off\n")
    kit("sync")
    assert_handed_over(agent, agent.say(TYPED, *work(agent), Compact()), "`history` is not on")


def test_a_failure_hands_over_and_doctor_knows_it(agent, home):
    agent.say(TYPED, *work(agent))
    (log,) = home.glob(".claude/projects/*/*.jsonl")
    write(log.with_suffix("") / "tool-results", "a file where the folder should be")
    assert_handed_over(agent, agent.say("Go on.", Compact()), "compactkit failed")
    assert "tool-results" in kit("doctor", "--verbose", status=None).stdout


def test_a_policy_that_withholds_the_event_is_named_as_a_missing_answer(agent):
    agent.options += ["--managed-settings", json.dumps(HARMLESS_POLICY)]
    assert_handed_over(agent, agent.say(TYPED, *work(agent), Compact()), "did not answer")


def test_a_teammate_without_compactkit_gets_the_normal_summary(agent, home):
    without_compactkit(agent)
    (home / ".local/state/compactkit/interpreter").unlink()
    printed = agent.say(TYPED, *work(agent), Compact(), Reply("Renamed."))
    assert "Renamed." in printed
    assert "compactkit is missing" in printed
    assert len(summaries(agent)) == 1
