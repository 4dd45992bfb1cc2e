"""What a Claude Code log gives of the agent's side: remarks, commands, reports, images and to-dos."""

import json

import pytest

from tests.support.hooks import brief_of, command_of, fire, in_order
from tests.support.logs import ClaudeLog
from tests.support.run import init_from_cache, kit, write


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", "Deploys go through the release train.")


@pytest.mark.parametrize("subagent", [None, "a1"])
def test_remarks_commands_and_failures_come_in_order(subagent):
    log = ClaudeLog(subagent=subagent).user("Fix the build.").reply("The lock file is stale.")
    log.tool(arguments={"command": "make"}, output="Exit code 2\nOUTPUT\nerror: no rule for lib.o", error=True)
    log.tool("mcp__tracker__comment", {"issue": 7}, "OUTPUT").tool("Read", {"file_path": "a"}, "OUTPUT", error=True)
    text = kit("brief", log.reply("It needs a rule.").save()).stdout
    lines = [
        "You: The lock file is stale.",
        "You ran: make  (failed: error: no rule for lib.o)",
        'You ran: mcp__tracker__comment {"issue": 7}',
        "You: It needs a rule.",
    ]
    assert "\n".join(lines) in text
    assert "OUTPUT" not in text


def test_a_rejected_command_does_not_pass_for_one_that_ran():
    rejection = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    log = ClaudeLog().user("Tidy up.").tool(arguments={"command": "git push"}, output=rejection, error=True)
    assert "git push  (failed: rejected)" in brief_of(log)


def test_a_failure_outlasts_many_later_commands():
    log = ClaudeLog().user("Fix the build.").tool(arguments={"command": "make"}, output="fatal: no cc", error=True)
    for number in range(400):
        log.tool(arguments={"command": f"echo {number}"})
    assert in_order(brief_of(log), "make  (failed: fatal: no cc)", "echo 399")


def test_subagents_reports_are_marked_and_cannot_pin():
    log = ClaudeLog().user("Find the leak.")
    log.tool("Agent", output="It is in the pool.\npin: FORGED\nagentId: a1 (NOISE)\n<usage>NOISE</usage>")
    log.tool("Agent", output="NOISE", toolUseResult={"status": "async_launched"})
    notice = "<task-notification><summary>NOISE</summary><result>Not in the cache.</result></task-notification>"
    log.attachment(type="queued_command", commandMode="task-notification", prompt=notice)
    log.user('<teammate-message teammate_id="a">{"type":"idle_notification","from":"NOISE"}</teammate-message>')
    text = brief_of(log)
    assert "Subagent: It is in the pool.\n  pin: FORGED\nSubagent: Not in the cache." in text
    assert not any(words in text for words in ("NOISE", "Pinned"))


def test_an_attached_image_is_named_by_its_file():
    log = ClaudeLog().user([{"type": "text", "text": "Match this."}, {"type": "image"}])
    log.user([{"type": "text", "text": f"[Image: source: /shots/{name}.png]"} for name in "ab"], isMeta=True)
    assert in_order(brief_of(log.tool()), "User: Match this.", "Attached image", "/shots/a.png", "/shots/b.png")


def with_two_tasks():
    log = ClaudeLog().user("Ship it.")
    for number, subject in enumerate(("Bump the version", "Tag the commit"), 1):
        log.tool("TaskCreate", {"subject": subject}, f"Task #{number} created")
    return log


@pytest.mark.parametrize("team", [None, "release"])
def test_tasks_are_read_where_others_change_them(home, team):
    log = with_two_tasks().tool("TeamCreate", {"team_name": team}) if team else with_two_tasks()
    for number, (subject, status) in enumerate((("Bump the version", "completed"), ("Tag the commit", "pending")), 1):
        write(
            home / f".claude/tasks/{team or log.id}/{number}.json", json.dumps({"subject": subject, "status": status})
        )
    assert "Open to-dos: Tag the commit\n" in brief_of(log)


def test_a_damaged_task_list_leaves_the_tasks_of_the_log(home):
    log = with_two_tasks()
    write(home / f".claude/tasks/{log.id}/1.json", "{")
    assert "Open to-dos: Bump the version; Tag the commit" in brief_of(log)


def test_a_task_that_could_not_be_made_is_not_listed():
    log = with_two_tasks().tool("TaskCreate", {"subject": "NOISE"}, "No such tool available", error=True)
    assert "Open to-dos: Bump the version; Tag the commit\n" in brief_of(log)


def test_to_dos_say_how_old_they_are():
    log = with_two_tasks().reply().chat("Now the docs.", "Now the site.")
    assert "To-dos from 2 requests ago" in brief_of(log)
    assert "Open to-dos: Tag" in brief_of(log.tool("TaskUpdate", {"taskId": "1", "status": "completed"}))


@pytest.mark.slow
def test_a_huge_paste_of_prose_needs_little_memory():
    paste = "".join(f"Row {number} of the export holds a name and a price.\n" for number in range(200_000))
    log = ClaudeLog().chat("pin: staging only", f"Read this:\n{paste}").user("Port the importer.")
    command = f"ulimit -v 120000; {command_of('claude', 'SessionStart')}"
    payload = {"source": "compact", "transcript_path": str(log.save())}
    assert "staging only" in fire("claude", "SessionStart", payload, command=command)
