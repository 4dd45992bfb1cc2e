"""When Copilot's hooks speak, and when they keep quiet."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from compactkit.core.events import LATER_PART, MARKER
from tests.support.hooks import brief_of, compaction, fire, forget_compactkit, notices_in, text_in
from tests.support.logs import CopilotLog
from tests.support.run import CHECKOUT, init_from_cache, write

RULE = "Deploys go through the release train."


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", RULE, "--agent=copilot")


def test_a_marker_keeps_only_the_logs_path(home):
    log = CopilotLog().chat("Use tabs.").save('a "b" é/events.jsonl').absolute()
    fire("copilot", "preCompact", {"sessionId": "s1", "transcriptPath": str(log), "customInstructions": "x" * 200_000})
    assert [json.loads(marker.read_text()) for marker in home.rglob("copilot.s1")] == [
        {"version": 1, "transcriptPath": str(log)}
    ]
    assert "Use tabs." in fire("copilot", "postToolUse", {"sessionId": "s1"})


def test_with_the_plugin_too_copilot_gets_one_whole_brief():
    hooks = json.loads((CHECKOUT / "hooks/copilot.json").read_text())["hooks"]
    payload = {"sessionId": "s1", "transcriptPath": str(CopilotLog().chat("Use tabs.").save())}
    forget_compactkit()
    replies = [
        fire("copilot", event, payload, command=command, PLUGIN_ROOT=str(CHECKOUT))
        for event in ("preCompact", "postToolUse")
        for command in (hooks[event][0]["bash"], None)
    ]
    assert ["Use tabs." in reply for reply in replies] == [False, False, True, False]


def test_a_tool_call_starts_no_python_unless_this_session_is_owed_a_brief(python_starts):
    assert fire("copilot", "postToolUse", {"sessionId": "s1"}) == ""
    assert python_starts() == 0
    fire("copilot", "preCompact", {"sessionId": "s2"})
    assert fire("copilot", "postToolUse", {"sessionId": "s1"}) == ""
    assert python_starts() == 1
    assert fire("copilot", "postToolUse", {"sessionId": "s1", "parentAgentId": "s2"}) == ""
    assert fire("copilot", "postToolUseFailure", {"sessionId": "s2"})


def test_copilot_delivers_once_to_parallel_tools():
    fire("copilot", "preCompact", {"sessionId": "s1"})
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: fire("copilot", "postToolUse", {"sessionId": "s1"}), range(20)))
    assert sum(map(bool, replies)) == 1


def test_a_session_id_cannot_name_a_path(home):
    fire("copilot", "preCompact", {"sessionId": "../../escaped"})
    assert not list(home.rglob("*escaped*"))


def test_these_hooks_send_nothing_in_vs_code():
    fire("copilot", "preCompact", {"session_id": "s1"})
    assert fire("copilot", "postToolUse", {"session_id": "s1"}) == ""


def test_over_budget_copilot_gets_the_middle_that_it_drops():
    prompts = [f"Message {n}. " + "Some words to fill the room. " * 8 for n in range(45)]
    text = text_in(compaction("copilot", CopilotLog().chat(*prompts).save()))
    assert all(prompt.strip() in text for prompt in prompts[3:29])
    assert prompts[30].strip() not in text


def on_prompt(log, prompt="Go on."):
    fire("copilot", "preCompact", {"sessionId": "s1", "transcriptPath": str(log.save())})
    return text_in(fire("copilot", "userPromptSubmitted", {"sessionId": "s1", "prompt": prompt}))


def over_budget():
    return [f"Message {n}. " + "Some words to fill the room. " * 14 for n in range(45)]


def test_a_prompt_carries_a_longer_brief_than_a_tool_result():
    log = CopilotLog().chat(*over_budget())
    assert all(prompt.strip() in on_prompt(log) for prompt in over_budget()[::22])
    assert 18_000 < len(on_prompt(log)) <= 27_000
    assert len(brief_of(log, "copilot").encode()) <= 10_000


def long_findings():
    log = CopilotLog()
    for number in range(12):
        log.user(f"Look at part{number}.").reply(f"Finding {number}. {'Some words to fill the room. ' * 50}End.")
    return log.user("Fix them.")


def next_prompt(prompt="Go on.", **how):
    return fire("copilot", "userPromptSubmitted", {"sessionId": "s1", "prompt": prompt}, **how)


def test_what_a_tools_result_cannot_hold_comes_with_the_next_prompt(home):
    log = long_findings()
    findings = [row["data"]["content"] for row in log.rows if row["type"] == "assistant.message"]
    first = compaction("copilot", log.save())
    assert "More of it comes with the user's next message." in text_in(first)
    assert "the rest comes with your next prompt" in notices_in(first)[0]
    assert fire("copilot", "postToolUse", {"sessionId": "s1"}) == ""
    assert fire("copilot", "userPromptSubmitted", {"sessionId": "s2"}) == ""
    (record,) = home.rglob("rest.s1")
    assert "Finding" not in record.read_text()

    log.reply("Fixed since.").save()
    second = text_in(next_prompt())
    assert second.startswith(LATER_PART)
    assert [(text_in(first) + second).count(finding) for finding in findings] == [1] * 12
    assert not any(text in second for text in (RULE, "Fixed since.", "More of it"))
    assert next_prompt() == ""


def test_a_brief_that_fits_has_no_second_part():
    assert "More of it" not in brief_of(CopilotLog().chat("Use tabs."), "copilot")
    assert next_prompt() == ""


def test_a_subagent_is_promised_no_second_part():
    log = CopilotLog()
    log.subagent = "s1"
    for number in range(12):
        log.user(f"Task {number}.").reply("Some words to fill the room. " * 50)
    fire("copilot", "preCompact", {"sessionId": "s1", "transcriptPath": str(log.save())})
    text = text_in(fire("copilot", "postToolUse", {"sessionId": "s1", "agentId": "s1"}))
    assert len(text) > 9_000
    assert "More of it" not in text


def test_a_new_compaction_supersedes_the_rest():
    brief_of(long_findings(), "copilot")
    assert on_prompt(long_findings()).startswith(MARKER)
    assert next_prompt() == ""


@pytest.mark.parametrize("is_logged", [True, False], ids=["typed in mid-turn", "in the prompt that carries the rest"])
def test_what_was_forgotten_in_between_is_not_in_the_rest(is_logged):
    log = long_findings()
    brief_of(log, "copilot")
    if is_logged:
        log.user("forget: part3", delivery="steering").save()
    second = text_in(next_prompt("Go on." if is_logged else "forget: part3"))
    assert ("Finding 3." in second, "Finding 4." in second) == (False, True)


def test_kept_prompts_that_are_not_repeated_are_still_marked_as_finished():
    note = "they are already answered"
    assert note in brief_of(CopilotLog().chat(*over_budget()), "copilot")


def test_a_kept_reply_is_sent_with_its_question_even_over_budget():
    log = CopilotLog().chat(*over_budget()).reply("Drop the old table?").user("no, keep it").reply().user("Port it.")
    assert "Drop the old table?”): no, keep it" in brief_of(log, "copilot")


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Now the exporter.", "its turn is over: do not redo it"),
        ("You have not yet marked the task as complete using the task_complete tool.", "The request in progress"),
        ("Run the tests first.", "The request in progress"),
        ("<system_notification>\nShell command completed.", "a notification began it"),
        ("[Scheduled prompt #1]\ncheck the build", "a scheduled prompt began it"),
    ],
    ids=["typed", "autopilot", "stop hook", "notification", "schedule"],
)
def test_the_prompt_that_carries_the_brief_decides_whether_the_request_goes_on(prompt, title):
    log = CopilotLog().chat("Port the importer.")
    log.row("hook.end", hookType="agentStop", output={"decision": "block", "reason": "Run the tests first."})
    assert title in on_prompt(log, prompt)


@pytest.mark.parametrize("has_plan_file", [True, False])
def test_the_plan_is_sent_unless_copilot_brings_it_back(has_plan_file):
    response = {"responseKind": "exit_plan_mode", "planContent": "# Export\nWrite CSV.", "approved": True}
    log = CopilotLog().user("Plan the export.").row("human_response.recorded", response=response)
    if has_plan_file:
        write(log.save().with_name("plan.md"), response["planContent"])
    assert "Write CSV." in on_prompt(log)
    assert ("Write CSV." in brief_of(log, "copilot")) != has_plan_file


def brief_is_logged(log):
    return log.row("hook.end", hookType="postToolUse", output={"additionalContext": f"{MARKER}\nThe brief."})


def resume(log, home, source="resume"):
    """Gives the replies to the first two prompts."""
    folder = home / 'a "b" \\ é'
    log.save(folder / "session-state/fork/events.jsonl")
    assert fire("copilot", "sessionStart", {"sessionId": "fork", "source": source}, COPILOT_HOME=str(folder)) == ""
    return [fire("copilot", "userPromptSubmitted", {"sessionId": "fork", "prompt": "Go on."}) for _ in range(2)]


def test_a_fork_after_a_compaction_gets_the_brief_once(home):
    log = brief_is_logged(CopilotLog().chat("Use tabs.").compact()).chat("Port it.").compact()
    first, second = resume(log, home)
    assert ("Use tabs." in first, second) == (True, "")


@pytest.mark.parametrize("case", ["never compacted", "had its brief", "a subagent compacted", "a new session"])
def test_a_session_that_is_owed_nothing_gets_nothing_at_its_start(home, case):
    log = CopilotLog().chat("Use tabs.")
    if case == "a subagent compacted":
        log.subagent = "helper"
    if case != "never compacted":
        log.compact()
    if case == "had its brief":
        brief_is_logged(log)
    assert resume(log, home, "new" if case == "a new session" else "resume") == ["", ""]


def test_with_nothing_pending_a_tool_call_starts_no_program_but_the_shell(home):
    for name in ("cat", "sed", "grep", "head", "tail", "find", "mkdir", "rm", "awk", "python3", "compactkit"):
        write(home / "spies" / name, f'#!/bin/sh\necho {name} >> "{home}/started"\n').chmod(0o755)
    assert fire("copilot", "postToolUse", {"sessionId": "s1"}, PATH=f"{home}/spies:{os.environ['PATH']}") == ""
    assert not (home / "started").exists()
