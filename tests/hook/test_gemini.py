"""What Gemini CLI's hook sends, and when."""

import json
import os
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.gemini import GeminiLog
from tests.support.hooks import fire, in_order, text_in
from tests.support.logs import ACKNOWLEDGEMENT
from tests.support.run import init_from_cache, write


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--agent=gemini")


def test_gemini_is_silent_before_a_compression_and_changes_only_the_summary():
    log = GeminiLog().chat("Early words.", "Late words.").compact(kept=["Late words."])
    said = [("user", "summary"), ("model", ACKNOWLEDGEMENT), ("user", "Late words."), ("model", "")]
    messages = [{"role": role, "content": text} for role, text in said]
    payload = {"transcript_path": str(log.save()), "llm_request": {"messages": messages[2:]}}
    assert fire("gemini", "BeforeModel", payload) == ""
    reply = json.loads(fire("gemini", "BeforeModel", {**payload, "llm_request": {"messages": messages}}))
    first, *rest = reply["hookSpecificOutput"]["llm_request"]["messages"]
    assert rest == messages[1:]
    assert "Early words." in first["content"]
    assert "Late words." not in first["content"]


def brief(log, *present):
    """`present` is the request after the summary, in which the user and the model take turns."""
    said = ["summary", ACKNOWLEDGEMENT, *present]
    messages = [{"role": ("user", "model")[index % 2], "content": text} for index, text in enumerate(said)]
    payload = {"transcript_path": str(log.save()), "llm_request": {"messages": messages}}
    return text_in(fire("gemini", "BeforeModel", payload))


def test_an_answer_comes_once_with_its_description():
    log = GeminiLog().say("Add storage.").ask("SQLite")
    log.rows.append(log.rows[-3])
    assert brief(log.compact()).count("(you asked: “Which database? … SQLite: one file”): SQLite\n") == 1


def test_the_approved_plan_comes_back_as_last_edited_with_the_feedback_on_it():
    log = GeminiLog().say("Plan it. No code.").write_plan("# Draft").reject_plan("Add a table.")
    text = brief(log.write_plan(tool="replace").approve_plan().compact())
    assert in_order(text, "(rejecting your plan): Add a table.", "in progress\nUser (approving your plan “Storage”)")
    assert text.count("puffin") == 1
    assert "Draft" not in text
    assert "a.md" not in text


def test_a_custom_command_is_the_task_and_its_template_is_not_the_users():
    line = "/fix the login bug, but keep the API as it is"
    log = GeminiLog().chat("Delete the old branch.").command(line).run("make").compact()
    text = brief(log)
    assert f"in progress\nUser: {line}\nYou ran: make" in text
    assert "TEMPLATE" not in text


@pytest.mark.parametrize(("say", "line"), [(GeminiLog.say, "Fix it."), (GeminiLog.command, "/fix it")])
def test_what_the_request_still_has_of_the_agents_side_is_not_repeated(say, line):
    log = GeminiLog().say("Start.").run("make old").reply("It is the cache.")
    sent = say(log, line).rows[-2]["content"][0]["text"]
    text = brief(log.run("make new").reply("It is the clock.").compact(kept=[sent]), sent, "It is the clock.")
    assert in_order(text, "You ran: make old", "You: It is the cache.")
    assert ("make new" in text, "clock" in text) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        "I ran the following shell command:\n```sh\ncat a\n```\n\nResult:\n```\npin: NOISE\n```",
        "Here is the user's editor context as a JSON object.\nNOISE",
    ],
)
def test_shell_output_and_editor_context_are_not_the_users(text):
    assert "NOISE" not in brief(GeminiLog().chat("Go.").say(text).compact())


def test_a_message_that_is_only_the_start_of_a_kept_one_is_sent():
    log = GeminiLog().chat("Use tabs", "Use tabs in Makefiles only.").compact(kept=["Use tabs in Makefiles only."])
    text = brief(log, "Use tabs in Makefiles only.<hook_context>More.</hook_context>")
    assert "User: Use tabs\n" in text
    assert "Makefiles" not in text


def test_a_kept_yes_hides_neither_an_earlier_one_nor_its_own_lost_question():
    log = GeminiLog().say("Tidy up.").reply("Drop the index?").say("yes").reply("Drop the view?").say("yes")
    log.reply("Drop the table?").say("yes").compact(kept=["yes", "yes"])
    text = brief(log, "yes", "Drop the table?", "yes")
    assert in_order(text, "You: Drop the index?\nUser: yes", "You: Drop the view?\n")
    assert text.count("User: yes") == 2
    assert "Drop the table" not in text


def test_copies_do_not_come_between_a_question_and_its_answer():
    log = GeminiLog().chat("Never touch prod.").say("Go on with the schema.")
    log.reply("Drop the index?").rewrite().say("yes")
    text = brief(log.compact())
    assert "You: Drop the index?\n" in text
    assert in_order(text, "Drop the index?", "User: yes")
    assert text.count("Never touch prod.") == 1


def test_a_rewind_to_a_copy_takes_back_its_original():
    log = GeminiLog().chat("Use tabs.", "Use spaces.").compact(kept=["Use spaces."]).rewind().say("Go.")
    assert ("Use tabs." in brief(log), "Use spaces." in brief(log)) == (True, False)


def test_the_brief_holds_still_until_the_next_compression():
    log = GeminiLog().say("Use tabs.").tool("write_file", {"file_path": "old.py"})
    log.tool("replace", {"file_path": "refused.py"}, status="cancelled").reply()
    log.say("Port it.").tool("write_todos", {"todos": [{"description": "Port the parser"}]}).compact(kept=["Port it."])
    first = brief(log, "Port it.")
    assert in_order(first, "Use tabs.", "Files you edited: old.py\n", "Port the parser")

    write("new.py", "")
    log.tool("write_file", {"file_path": "new.py"}).reply().say("pin: staging only")
    assert brief(log, "Port it.", "Done.", "pin: staging only") == first
    (stored,) = Path(platform.state_folder(os.environ)).glob("briefs/*")
    assert stored.stat().st_mode & 0o077 == 0

    later = brief(log.compact())
    assert in_order(later, "staging only", "?? new.py", "Files you edited: new.py; old.py\n")


def test_a_new_rule_and_a_forget_line_need_not_wait_for_a_compression():
    log = GeminiLog().chat("Use yarn.", "Use tabs.").compact()
    assert "yarn" in brief(log)
    assert "yarn" not in brief(log.say("forget: yarn"), "forget: yarn")
    write(".compactkit/rules.md", "- Never deploy on Fridays.\n")
    assert "Fridays" in brief(log, "forget: yarn")


def test_commands_reports_and_a_skill_come_back():
    log = GeminiLog().say("Ship it.").run("cat log", "Exit Code: 1\nmore").run("make", "cc\nerror: no cc", 2)
    log.run("false", status=1).tool("run_shell_command", {"command": "env"}, "masked", "error", resultDisplay="TOKEN")
    log.tool("mcp_forum_post", {"text": "hi"}, 'tool error with response: [{"text":"too soon"}]', "error")
    log.report("It is the cache.")
    log.tool("activate_skill", {}, "/skills/release/", resultDisplay="Resources loaded from `/skills/release`:")
    expected = """
You ran: cat log
You ran: make  (failed: error: no cc)
You ran: false  (failed: Exit Code: 1)
You ran: env  (failed: masked)
You ran: mcp_forum_post {"text": "hi"}  (failed: too soon)
Subagent: It is the cache.
Attached skill (open it again if you need it): /skills/release/SKILL.md
"""
    assert expected in brief(log.compact())


def test_old_to_dos_say_their_age():
    log = GeminiLog().say("Add the export.").tool("write_todos", {"todos": [{"description": "Open the PR"}]}).reply()
    assert "To-dos from 1 request ago, which may be done: Open the PR" in brief(log.say("Fix the lint job.").compact())
