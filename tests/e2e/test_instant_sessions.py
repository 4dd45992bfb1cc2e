"""Instant compaction in the real Claude Code, across resumes, forks, modes and setups."""

import base64
import re
import time
from pathlib import Path

import pytest

from compactkit.agents.common.mock_api import ToolCall
from tests.e2e.scenario import PIN, RULE, TASK, TYPED, the_brief
from tests.e2e.test_instant import INSTANT, LARGE, agent, call, lines_for_the_user, summaries, work
from tests.support.messages_api import assert_valid
from tests.support.run import kit, write
from tests.support.scripted import Compact, Reply
from tests.support.tmux import private_server, until

__all__ = ["agent"]
pytestmark = pytest.mark.real

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def assert_once(request, *texts):
    assert the_brief(request)
    assert {text: request.text.count(text) for text in texts} == dict.fromkeys(texts, 1)


def test_summaries_and_records_take_turns_and_none_stays_behind(agent):
    agent.say(f"{TYPED}\npin: {PIN}", *work(agent))
    for focus in ("the parser", "", "the lexer", ""):
        agent.say(f"/compact {focus}".strip())
        agent.say("Look around.", *work(agent, 3), Reply("Looked.", tokens=LARGE))
    requests = agent.model.after_compactions()
    assert [(bool(request.summary), bool(request.record)) for request in requests] == [(True, False), (False, True)] * 2
    for request in requests:
        assert_once(request, TYPED, PIN)
    assert_valid(agent.model.turns())


@pytest.mark.parametrize("forks", [0, 1, 2])
def test_a_resumed_or_forked_session_is_still_compacted_and_compacts_again(agent, home, forks):
    agent.say(f"{TYPED}\npin: {PIN}", agent.model.shell("seq 7000 7100"), *work(agent), Compact(), Reply("Seen."))
    rules = [TYPED, PIN]
    for number in range(max(forks, 1)):
        logs = set(home.glob(".claude/projects/*/*.jsonl"))
        rules.append(f"Never drop the table ledger{number}x.")
        start = len(agent.model.turns())
        agent.options += ["--fork-session"] if forks else []
        agent.say(rules[-1], *work(agent, 3), Compact(commands=(f"echo fork{number}",)), Reply("Kept."))
        for log in set(home.glob(".claude/projects/*/*.jsonl")) - logs:
            agent.session = log.stem
        assert "7099" not in agent.model.turns()[start].text
        assert_once(agent.model.turns()[start], *rules)
        assert_once(agent.model.turns()[-1], *rules, "Seen.")
    assert not summaries(agent)
    assert len(list(home.glob(".claude/projects/*/*.jsonl"))) == 1 + forks
    assert len(agent.model.after_compactions()) == 1 + max(forks, 1)
    assert_valid(agent.model.turns())


def test_an_attached_file_and_an_image_stay_in_the_tail(agent, repo):
    write(repo / "notes.txt", "The importer skips blank rows.")
    (repo / "dot.png").write_bytes(base64.b64decode(PIXEL))
    agent.say(TYPED, *work(agent, 3))
    agent.say("Compare @notes.txt with @dot.png", Compact())
    request = agent.model.turns()[-1]
    assert_once(request, "The importer skips blank rows.", "Compare @notes.txt", PIXEL)
    assert request.record


def test_parallel_subagents_each_get_their_own_record(agent):
    tasks = [f"{TASK} Look in folder{number}x." for number in range(3)]
    steps = {task: [*work(agent, 3), agent.model.shell("true", tokens=970_000), Reply("Found.")] for task in tasks}

    def own_step(request):
        return next(steps[task] for task in tasks if task in request.text).pop(0)

    agent.model.subagent_steps.extend([own_step] * 15)
    agent.say(f"pin: {PIN}", Reply(calls=tuple(agent.model.api.delegate(task, None) for task in tasks)))
    requests = agent.model.after_compactions(subagent=True)
    assert not summaries(agent)
    assert sorted(re.findall(r"folder\dx", request.text) for request in requests) == [[f"folder{n}x"] for n in range(3)]
    for request in requests:
        assert_once(request, PIN)


def test_a_window_of_a_million_tokens_keeps_more_than_a_small_one_could(agent):
    agent.options += ["--model", "opus[1m]"]
    findings = " ".join(f"Finding {line} is about the importer." for line in range(500))
    steps = [Reply(f"{number}: {findings}", calls=(ToolCall("Bash", {"command": "true"}),)) for number in range(30)]
    agent.say(TYPED, *steps, Compact())
    assert not summaries(agent)
    assert 200_000 / 5 < len(agent.model.turns()[-1].record) / 2.7 < 1_000_000 / 5


def test_two_modules_give_one_record_and_one_line(agent):
    kit("init", "--global", "--agent=claude", "--instant", "--rule", "Answer briefly.")
    printed = agent.say(TYPED, *work(agent), Compact())
    assert_once(agent.model.turns()[-1], TYPED)
    assert all(rule in agent.model.turns()[-1].record for rule in (RULE, "Answer briefly."))
    assert sum(INSTANT in line for line in lines_for_the_user(printed)) == 1
    printed = agent.say("/compact the parser")
    assert sum("you gave a focus" in line for line in lines_for_the_user(printed)) == 1


def test_a_state_folder_that_cannot_be_written_costs_nothing(agent, home):
    agent.env["XDG_STATE_HOME"] = str(write(home / "a-file", ""))  # unlike a folder's mode, this stops root too
    printed = agent.say(TYPED, *work(agent), Compact())
    assert agent.model.turns()[-1].record
    assert_once(agent.model.turns()[-1], TYPED)
    assert "Failed" not in printed


def test_a_session_with_no_log_hands_over(agent):
    agent.options += ["--no-session-persistence"]
    printed = agent.say(TYPED, *work(agent), Compact(), Reply("Renamed."))
    assert "Renamed." in printed
    assert any("because the session's log" in line for line in lines_for_the_user(printed))
    assert RULE in the_brief(agent.model.turns()[-1])
    assert not list(Path.home().glob(".claude/projects/*/*/tool-results/call-*"))


@pytest.fixture
def terminal(agent):
    with private_server() as tmux:
        command = ["claude", "--permission-mode", "default", "--allowedTools", "Bash"]
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "100", *command, env=agent.env)
        tmux.wait_for("work", "❯")
        yield tmux


def ask(agent, tmux, prompt, *steps, shown):
    agent.model.steps.extend(steps)
    tmux.submit("work", prompt, shown)


def press(tmux, key, shown):
    tmux("send-keys", "-t", "work", key)
    tmux.wait_for("work", shown)


def choose(tmux, key, dialog):
    """A dialog ignores keys just after it opens."""

    def is_closed():
        tmux("send-keys", "-t", "work", key)
        time.sleep(1)
        return not tmux.shows("work", dialog)

    tmux.wait_for("work", dialog)
    until(is_closed, lambda: tmux.screen("work"))


def test_a_plan_an_answer_and_an_interrupted_call_stand_once(agent, terminal, repo):
    options = [{"label": name, "description": "A store."} for name in ("Postgres", "SQLite")]
    question = {"question": "Which store?", "header": "Store", "multiSelect": False, "options": options}

    def write_plan(request):
        path = re.search(r"/\S+/plans/[\w-]+\.md", request.text)[0]
        return call("Write", file_path=path, content="# Port\n\nFirst move the saffron tables.")

    planning = (call("EnterPlanMode"), *work(agent), Compact(), write_plan, call("ExitPlanMode"))
    ask(agent, terminal, TYPED, call("AskUserQuestion", questions=[question]), *planning, shown="Which store?")
    choose(terminal, "Enter", "enter to select")
    terminal.wait_for("work", "saffron")
    assert len(summaries(agent)) == 1
    agent.model.steps.extend([*work(agent, 3), agent.model.shell("touch started; sleep 60")])
    choose(terminal, "2", "manually approve")
    until((repo / "started").exists, lambda: terminal.screen("work"))
    press(terminal, "Escape", "Interrupted")
    ask(agent, terminal, "Skip that.", Compact(), Reply("Skipped."), shown="Skipped.")

    request = agent.model.turns()[-1]
    assert len(summaries(agent)) == 1
    assert_once(request, TYPED, "): Postgres", "touch started")
    assert "Port\n  First move the saffron tables." in request.record
    assert_valid(agent.model.turns())


def test_plan_mode_by_the_keyboard_hands_over_only_while_it_lasts(agent, terminal):
    ask(agent, terminal, TYPED, *work(agent, 3), Reply("First.", tokens=LARGE), shown="First.")
    press(terminal, "BTab", "accept edits on")
    press(terminal, "BTab", "plan mode on")
    ask(agent, terminal, "Plan it.", Compact(), *work(agent, 3), Reply("Second.", tokens=LARGE), shown="Second.")
    assert len(summaries(agent)) == 1
    terminal("send-keys", "-t", "work", "BTab")
    until(lambda: not terminal.shows("work", "plan mode on"))
    ask(agent, terminal, "/compact", shown=INSTANT)
    assert len(summaries(agent)) == 1
