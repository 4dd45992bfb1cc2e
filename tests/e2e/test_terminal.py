"""The agents as people use them, in a terminal, where the log and its timing differ from print mode."""

import json
import re
import time
from contextlib import contextmanager

import pytest

from compactkit.agents.common.mock_api import ToolCall
from tests.e2e.scenario import PIN, TYPED, assert_restored, the_brief
from tests.support.run import kit
from tests.support.scripted import Reply
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real


def test_typed_and_mid_turn_words_come_back_after_slash_compact(protected, repo):
    agent = protected("claude")
    agent.model.steps.append(agent.model.shell("touch started; until [ -e go ]; do sleep 0.1; done"))
    with private_server() as tmux:
        permissions = ["--permission-mode", "default", "--allowedTools", "Bash"]
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", "claude", *permissions, env=agent.env)
        tmux.wait_for("work", "❯")
        tmux.submit("work", f"pin: {PIN}", (repo / "started").exists)
        tmux.submit("work", TYPED, "Queued")
        (repo / "go").touch()
        tmux.wait_for("work", "Done.")
        tmux.submit("work", "/compact", "Compacted")
        (request,) = tmux.submit("work", "Now rename the helpers.", agent.model.after_compactions)

    assert_restored(request)
    assert TYPED in the_brief(request)


@pytest.mark.parametrize(
    ("command", "ready", "order", "done"),
    [
        (["codex", "--no-daemon", "--dangerously-bypass-hook-trust"], "Ask Codex", "/compact", "compacted"),
        (["gemini", "--yolo"], "Type your message", "/compress", "compressed from"),
    ],
    ids=["codex", "gemini"],
)
def test_the_brief_follows_a_manual_compaction_and_report_calls_it_manual(protected, command, ready, order, done):
    agent = protected(command[0])
    with private_server() as tmux:
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", *command, env=agent.env)
        tmux.wait_for("work", ready)
        for number, prompt in enumerate([f"pin: {PIN}", TYPED, "Read the helpers."]):
            agent.model.steps.append(Reply(f"{list(range(150))} Answer {number}.", tokens=50_000))
            tmux.submit("work", prompt, f"Answer {number}.")
        tmux.submit("work", order, done)
        (request,) = tmux.submit("work", "Now rename the helpers.", agent.model.after_compactions)
        tmux.wait_for("work", "Done.")

    assert_restored(request)
    assert [event["trigger"] for event in json.loads(kit("report", "--json").stdout)["compactions"]] == ["manual"]


def test_the_status_line_shows_the_real_trigger_and_counts_compactions(protected):
    agent = protected("claude", "--statusline", "--window=200k")
    agent.model.steps.append(Reply("Done.", tokens=142_000))
    with private_server() as tmux:
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", "claude", env=agent.env)
        tmux.wait_for("work", "❯")
        tmux.submit("work", TYPED, "ctx 142k/167k · 0 compactions")
        tmux.submit("work", "/compact", "Compacted")
        tmux.submit("work", "Now rename the helpers.", agent.model.after_compactions)
        until(lambda: "/167k · 1 compaction" in tmux.screen("work"), lambda: tmux.screen("work"))
        assert "0 compactions" not in tmux.screen("work")


def write_the_plan(request):
    path = re.search(r"/\S+/plans/[\w-]+\.md", request.text)[0]
    return Reply(calls=(ToolCall("Write", {"file_path": path, "content": "# Add a cache\n\nWrap the reads."}),))


@contextmanager
def at_a_plans_dialog(agent):
    propose = Reply(calls=(ToolCall("ExitPlanMode", {}),))
    agent.model.steps.extend([Reply("Pinned it."), write_the_plan, propose, Reply("Building it.")])
    options = ["--permission-mode", "plan", "--settings", json.dumps({"showClearContextOnPlanAccept": True})]
    with private_server() as tmux:
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", "claude", *options, env=agent.env)
        tmux.wait_for("work", "❯")
        tmux.submit("work", f"pin: {PIN}", "Pinned it.")
        tmux.submit("work", TYPED, "Yes, clear context")
        yield tmux


def test_slash_clear_after_a_declined_plan_leaves_the_pins_behind(protected):
    with at_a_plans_dialog(protected("claude")) as tmux:

        def decline():  # a dialog drops the keys that come as it opens
            tmux("send-keys", "-t", "work", "Escape")
            time.sleep(2)
            return not tmux.shows("work", "Yes, clear context")

        until(decline, lambda: tmux.screen("work"))
        tmux.submit("work", "/clear", "1 pin stayed behind")


def test_a_plans_clear_context_is_the_same_work_and_slash_clear_is_a_clean_slate(protected):
    agent = protected("claude")
    with at_a_plans_dialog(agent) as tmux:
        tmux.submit("work", "", "Building it.")
        assert not tmux.shows("work", "stayed behind")
        first = next(request for request in agent.model.requests if "Implement the following plan" in request.text)
        assert f"- {PIN}" in first.text
        assert TYPED not in first.text

        tmux.submit("work", "/compact", "Compacted")
        (request,) = tmux.submit("work", "Now rename the helpers.", agent.model.after_compactions)
        assert_restored(request)
        assert TYPED in the_brief(request)
        tmux.wait_for("work", "Done.")

        tmux.submit("work", "/clear", "1 pin stayed behind")
        assert PIN in kit("handoff").output
        tmux.submit("work", "Start on the docs.", "Done.")
        afresh = [request.text for request in agent.model.requests if "Start on the docs." in request.text]
        assert afresh
        assert not any(PIN in text for text in afresh)
