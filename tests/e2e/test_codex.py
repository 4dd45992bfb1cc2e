import json
import re
from base64 import b64decode
from dataclasses import replace

import pytest

from compactkit.agents.common.mock_api import ToolCall
from compactkit.verify.proof import briefs
from tests.e2e.scenario import (
    PIN,
    RULE,
    TASK,
    TYPED,
    assert_restored,
    compact_once,
    the_brief,
    wait_for_codexs_subagent,
)
from tests.support.codex import PLAN, QUESTION, codex_hooks, set_limits
from tests.support.hooks import in_order
from tests.support.run import kit, write
from tests.support.scripted import Compact, Reply, delegate
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def test_of_a_message_that_codex_keeps_only_the_start_is_repeated(protected):
    agent = protected("codex")
    agent.say(f"Tidy the history. {'It has grown over the years. ' * 10}Use the past tense.", Reply("It is tidy."))

    request = compact_once(agent)

    assert_restored(request)
    assert in_order(the_brief(request), "User: Tidy the history.", "You: It is tidy.")
    assert (request.text.count("Use the past tense."), request.text.count("It is tidy.")) == (1, 1)


@pytest.mark.parametrize(("limit", "least", "most"), [(0, 60_000, 81_000), (None, 7_000, 10_000)])
def test_the_brief_arrives_whole_with_the_limit_lifted_and_before(protected, limit, least, most):
    agent = protected("codex")
    set_limits(limit)
    remarks = [replace(agent.model.shell("true"), text=f"{number}: {'調査の結果' * 600}") for number in range(8)]
    agent.say("Look into it.", *remarks, Compact())

    (request,) = agent.model.after_compactions()
    assert least < len(the_brief(request).encode()) <= most
    assert "To get any of it" in the_brief(request)
    assert "tokens truncated" not in request.text


def test_a_skill_an_image_a_report_and_a_late_failure_come_back(protected):
    def poll(request):
        process = int(re.findall(r"session ID (\d+)", request.text)[-1])
        write("go", "")
        return Reply(calls=(ToolCall("write_stdin", {"session_id": process, "chars": "", "yield_time_ms": 30_000}),))

    agent = protected("codex")
    write(
        ".agents/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release\n---\nRun the checklist.\n"
    )
    write("shot.png", b64decode(PIXEL))
    agent.options = ["--image=shot.png"]
    slow = ToolCall("exec_command", {"cmd": "until [ -e go ]; do sleep 0.1; done; cat lost", "yield_time_ms": 250})
    subagent = [delegate(agent, TASK, Reply("It is the clock.")), wait_for_codexs_subagent]
    agent.say("$release cut it", Reply(calls=(slow,)), poll, *subagent, Compact())

    (request,) = agent.model.after_compactions()
    assert in_order(the_brief(request), "shot.png", "release/SKILL.md", "(failed: cat: lost", "Subagent: It is the")
    assert request.text.count("It is the clock.") == 1
    assert ("Run the checklist." in request.text, PIXEL in json.dumps(request.post.body)) == (False, False)


def test_a_message_too_old_for_codex_to_keep_comes_back(protected):
    agent = protected("codex")
    agent.say(TYPED)
    agent.say("Read this:\n" + "\n".join(f"worker {row} finished a batch of {row * 3} records" for row in range(2_500)))
    agent.say("Now rename the helpers.", Compact())

    (request,) = agent.model.after_compactions()
    assert TYPED in the_brief(request)
    assert request.text.count(TYPED) == 1


def test_a_compaction_just_before_exit_is_made_good_on_resume_and_only_then(protected):
    agent = protected("codex")
    agent.options = ["-c", "model_post_turn_compact_threshold_percent=50"]
    agent.say(f"{TYPED}\npin: {PIN}", Reply("Done.", tokens=200_000))
    assert agent.model.requests[-1].kind == "summary"

    agent.say("Now rename the helpers.")
    agent.say("Then update the callers.")

    resumed, resumed_again = agent.model.turns()[-2:]
    assert_restored(resumed)
    assert_restored(resumed_again)


def test_a_compaction_on_resume_fires_two_hooks_and_sends_one_brief(protected):
    agent = protected("codex")
    agent.say(f"{TYPED}\npin: {PIN}", Reply("Done.", tokens=agent.model.api.FULL))
    agent.say("Now rename the helpers.")

    (request,) = agent.model.after_compactions()
    assert_restored(request)


def test_a_subagent_gets_its_brief_with_its_next_tool_result(protected):
    agent = protected("codex")
    work = [agent.model.shell("cat lost"), Compact(), agent.model.shell("echo one"), agent.model.shell("echo two")]
    agent.say(TYPED, delegate(agent, TASK, *work), wait_for_codexs_subagent)

    _, *later = [request for request in agent.model.turns(subagent=True) if request.summary]
    assert len(later) == 2
    for request in later:
        assert RULE in the_brief(request)
        assert "You ran: cat lost  (failed: cat: lost" in the_brief(request)
        assert request.text.count("echo one") == 1
        assert TASK in request.text
        assert TYPED not in request.text
    assert not any(briefs(request) for request in agent.model.turns())


def open_terminal(tmux, agent):
    command = ["codex", "--no-daemon", "--dangerously-bypass-hook-trust"]
    tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", *command, env=agent.env)
    tmux.wait_for("work", "Ask Codex")


def test_an_answer_an_approved_plan_and_a_steered_message_come_back(protected, repo):
    agent = protected("codex")
    ask = ToolCall("request_user_input", {"questions": [{**QUESTION, "header": "Store"}]})
    wait = agent.model.shell("touch started; until [ -e go ]; do sleep 0.1; done")
    agent.model.steps.extend(
        [Reply(calls=(ask,)), Reply(f"<proposed_plan>\n{PLAN}\n</proposed_plan>"), wait, Compact()]
    )
    with private_server() as tmux:
        open_terminal(tmux, agent)
        tmux.submit("work", "/plan", "for Plan mode")
        tmux.submit("work", "Plan the storage. Write no code.", "Which database?")
        tmux("send-keys", "-t", "work", "Down", "Tab")
        tmux.submit("work", "keep the audit table", "Implement this plan?")
        tmux("send-keys", "-t", "work", "Enter")
        until((repo / "started").exists, lambda: tmux.screen("work"))
        tmux.submit("work", TYPED, "to be submitted")
        (repo / "go").touch()
        (request,) = until(agent.model.after_compactions, lambda: tmux.screen("work"))

    answer = "(you asked: “Which database? … SQLite: one file”): SQLite\n  keep the audit table"
    assert in_order(the_brief(request), answer, "in progress\nUser (approving your plan", f"(mid-turn): {TYPED}")
    assert request.text.count("puffin") == 1


def test_a_goal_is_the_task_until_it_is_met(protected):
    agent = protected("codex")
    met = ToolCall("goals.update_goal", {"status": "complete"})
    agent.model.steps.extend([Reply("Half way."), Compact(), Reply(calls=(met,)), Reply("It is met."), Compact()])
    with private_server() as tmux:
        open_terminal(tmux, agent)
        tmux.submit("work", "/goal every ibis test passes", "It is met.")
        tmux.submit("work", "Now rename the helpers.", "Done.")

    during, after = map(the_brief, agent.model.after_compactions())
    assert "in progress\nUser: /goal every ibis test passes" in during
    assert "not yet met" not in after


def test_a_codex_that_was_running_during_the_sync_still_gets_a_whole_brief(protected, home):
    agent = protected("codex")
    set_limits(None)
    with open(home / ".codex/config.toml", "a") as config:
        for hook in codex_hooks(agent):
            print(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"', file=config)
    remarks = [replace(agent.model.shell("true"), text=f"{number}: {'word ' * 600}") for number in range(8)]
    agent.model.steps.extend([Reply("Ready."), *remarks, Compact(), Reply("Finished.")])
    with private_server() as tmux:
        open_terminal(tmux, agent)
        tmux.submit("work", TYPED, "Ready.")
        kit("sync")
        tmux.submit("work", "Look into it.", "Finished.")

    (request,) = agent.model.after_compactions()
    assert "To get any of it" in the_brief(request)
    assert "tokens truncated" not in request.text


@pytest.mark.parametrize("options", [(), ("--global",)], ids=["team", "global"])
def test_hooks_beside_the_users_in_config_toml_deliver_and_verify(start, repo, home, options):
    agent = start("codex")
    config = (home if options else repo) / ".codex/config.toml"
    settings = config.read_text() if options else ""
    write(config, f'{settings}[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n')
    kit("init", "--agent=codex", "--rule", RULE, *options)

    assert {hook["sourcePath"] for hook in codex_hooks(agent)} == {str(config)}
    assert_restored(compact_once(agent))
    kit("verify", "--agent=codex")
