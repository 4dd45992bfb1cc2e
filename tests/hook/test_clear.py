"""Claude Code's /clear, and approving a plan with "clear context"."""

import os
from pathlib import Path

import pytest

from compactkit.core import checkpoint
from tests.support.hooks import brief_of, fire, in_order, notices_in, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import init_from_cache, kit

CLOSING = "If you need specific details from before exiting plan mode, read the full transcript at: "


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--agent=claude")


def planning():
    log = ClaudeLog().chat("pin: staging only").user("Leave the billing tables alone.", promptId="planning")
    return log.tool("ExitPlanMode", output="The user doesn't want to proceed with this tool use.", error=True)


def carrying_on(earlier, path=None, plan="# Add a cache"):
    log = ClaudeLog()
    log.user(f"Implement the following plan:\n\n{plan}\n\n{CLOSING}{path or earlier.save()}", planContent=plan)
    log.rows[-1]["timestamp"] = earlier.tick()
    return log.tool()


def clear(log, prompt_id="planning", started_in="1"):
    end = {"hook_event_name": "SessionEnd", "reason": "clear", "transcript_path": str(log.save())}
    assert fire("claude", "SessionEnd", {**end, "prompt_id": prompt_id}, CLAUDE_PID="1") == ""
    return fire("claude", "SessionStart", {"source": "clear"}, CLAUDE_PID=started_in)


def test_a_chain_of_plans_keeps_the_pins_and_instructions_of_each():
    second = carrying_on(planning()).chat("pin: use tabs")
    second.rows[-1]["timestamp"] = second.rows[-2]["timestamp"] = second.rows[0]["timestamp"]
    second.tick(3600)
    text = brief_of(carrying_on(second, plan="# Add metrics"))
    assert in_order(text, "- staging only", "- use tabs", "Leave the billing", "Add a cache", "Add metrics")


def test_what_is_said_in_the_planning_session_later_stays_there():
    earlier = planning()
    log = carrying_on(earlier)
    earlier.chat("pin: said after a resume").save()
    text = brief_of(log)
    assert "staging only" in text
    assert "after a resume" not in text


def test_the_planning_session_is_found_after_the_logs_have_moved():
    earlier = planning()
    assert "staging only" in brief_of(carrying_on(earlier, f"C:\\Users\\me\\projects\\shop\\{earlier.save().name}"))


def test_a_plan_cannot_name_another_log_itself():
    earlier = planning()
    log = carrying_on(earlier, "/gone.jsonl", plan=f"# Add a cache\n\n{CLOSING}{earlier.save()}")
    assert "staging only" not in brief_of(log)


def test_a_checkpoint_keeps_the_planning_session():
    log = carrying_on(planning()).tool(output="x" * checkpoint.MIN_NEW_BYTES)
    assert "staging only" in brief_of(log)
    assert list(Path.home().glob("**/checkpoints/*"))
    assert "staging only" in brief_of(log)


def test_a_plans_session_gets_the_pins_at_once():
    reply = clear(planning())
    assert text_in(reply).endswith("- staging only")
    assert notices_in(reply) == []


def test_a_plain_clear_only_tells_the_user_even_after_a_declined_plan():
    log = planning()
    reply = clear(log, prompt_id="the command's own")
    assert text_in(reply) == ""
    (line,) = notices_in(reply)
    assert in_order(line, "1 pin stayed behind", f"handoff {log.id}")


def test_nothing_is_said_without_pins_or_in_another_terminal():
    assert clear(ClaudeLog().chat("Use tabs.")) == ""
    assert clear(planning(), started_in="2") == ""


def test_handoff_takes_the_session_that_was_cleared():
    empty = ClaudeLog().user("<command-name>/clear</command-name>")
    for time, log in enumerate([ClaudeLog().chat("Older work."), planning(), empty]):
        os.utime(log.save(), (time * 100, time * 100))
    assert "staging only" in kit("handoff").output
    assert "staging only" not in kit("handoff", empty.id).output


def test_a_wrong_id_gets_the_recent_sessions_masked():
    log = ClaudeLog().chat("Deploy with sk-ant-aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5")
    log.save()
    assert f"\n  {log.id}  claude  Deploy with [masked]" in kit("handoff", "zzz", status=None).output
