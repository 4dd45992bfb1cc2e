"""What Codex's hook sends, and when."""

import pytest

from tests.support.codex import PLAN, QUESTION, CodexLog, set_limits
from tests.support.hooks import compaction, fire, fire_for_pins, in_order, notices_in, subagent_start_call, text_in
from tests.support.run import init_from_cache, kit, write


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--agent=codex")


def test_codex_is_not_sent_what_it_kept():
    log = CodexLog().chat("Dropped by Codex.").user("Kept by Codex.").compact(kept=["Kept by Codex."])
    text = text_in(compaction("codex", log.save()))
    assert "Dropped by Codex." in text
    assert "Kept by Codex." not in text


@pytest.mark.parametrize(
    ("case", "due"), [("never compacted", 0), ("exited first", 1), ("in this turn", 0), ("had it", 0)]
)
def test_codex_on_resume_delivers_only_what_compact_will_not(case, due):
    log = CodexLog().chat("First.").event("task_started")
    if case != "never compacted":
        log.compact()
    if case == "exited first":
        log.event("task_complete").event("task_started")
    if case == "had it":
        log.reply()
    assert bool(fire("codex", "SessionStart", {"source": "resume", "transcript_path": str(log.save())})) == due


def brief(log):
    return text_in(compaction("codex", log.save()))


def test_an_answer_comes_once_with_its_description_and_note():
    text = brief(CodexLog().user("Add storage.").ask("SQLite", "user_note: keep the audit table").compact())
    assert text.count("(you asked: “Which database? … SQLite: one file”): SQLite\n  keep the audit table\n") == 1
    assert "a server" not in text


@pytest.mark.parametrize("how", [{"namespace": "mcp__forms"}, {"question": {**QUESTION, "isSecret": True}}])
def test_a_secret_answer_and_an_mcp_tool_of_the_same_name_are_left_out(how):
    assert "hunter2" not in brief(CodexLog().user("Log in.").ask("hunter2", **how).compact())


@pytest.mark.parametrize(
    "approval",
    [
        "Implement the plan.",
        f"PLEASE IMPLEMENT THIS PLAN:\n{PLAN}",
        "Read the approved plan at /anywhere/.codex/attachments/2af8/approved-plan.md and implement it.",
    ],
)
def test_an_approved_plan_is_the_task_and_its_text_comes_back(home, approval):
    write(home / ".codex/attachments/2af8/approved-plan.md", PLAN)
    log = CodexLog().user("Plan it. No code.").plan("# Draft").user("Shorter, please.").plan().user(approval)
    text = brief(log.compact(kept=["Plan it. No code.", approval]))
    assert in_order(text, "in progress\nUser (approving your plan “Storage”)", "carry it out")
    assert text.count("puffin") == 1


def test_a_plan_that_was_not_approved_is_only_a_note():
    log = CodexLog().user("Plan it.").plan().user("Explain the importer instead.").compact()
    assert "You: # Storage\n  1. Add the puffin table" in brief(log)
    assert "approving" not in brief(log)
    assert "puffin" in kit("recall", "puffin", "--session", log.save()).stdout


def test_a_plan_that_was_rolled_back_cannot_be_approved():
    log = CodexLog().user("Plan it.").plan().event("thread_rolled_back", num_turns=1)
    assert "in progress\nUser: Implement the plan." in brief(log.user("Implement the plan."))


def test_a_fork_can_approve_its_parents_plan():
    parent = CodexLog().user("Plan it.").plan()
    parent.save()
    fork = CodexLog(meta={"history_base": {"thread_id": parent.id}}, ordinal=parent.ordinal)
    assert "approving your plan “Storage”" in brief(fork.user("Implement the plan.").compact())


def test_a_goal_is_the_task_over_many_turns_and_is_named_once():
    log = CodexLog().chat("Delete the old branch.").goal("all tests pass").goal_turn().reply()
    text = brief(log.goal("all tests pass", "paused").goal("all tests pass").goal_turn().steer("Use tabs.").compact())
    assert "in progress\nUser: /goal all tests pass\nYou: Done.\nUser (mid-turn): Use tabs." in text
    assert text.count("all tests pass") == 1


@pytest.mark.parametrize(
    "end", [lambda log: log.goal_met("it builds"), CodexLog.goal_cleared, lambda log: log.goal("it builds", "paused")]
)
def test_a_goal_ends(end):
    text = brief(end(CodexLog().goal("it builds").goal_turn()).reply().user("Write the docs.").compact())
    assert "not yet met" not in text


def test_a_goal_that_the_agent_worded_is_not_the_users():
    log = CodexLog().user("Keep going.").call("create_goal", {"objective": "WORDED"}).goal("WORDED")
    assert "WORDED" not in brief(log.compact())


def test_a_continuation_does_not_reopen_a_finished_request():
    log = CodexLog().goal("it builds").goal_turn().reply().chat("Email the report.").goal_turn()
    assert in_order(brief(log.compact()), "not yet met\n  it builds", "the goal began it)\nUser: Email the report.")
    assert "in progress\nUser: Use the new compiler." in brief(log.steer("Use the new compiler.").compact())


def test_a_steered_message_adds_to_the_request_and_both_are_named():
    log = CodexLog().chat("Old job.").user("Port the importer.").steer("Use tabs.").run("make")
    text = brief(log.compact(kept=["Old job.", "Port the importer.", "Use tabs."]))
    assert "in progress\nUser: Port the importer.\nUser (mid-turn): Use tabs.\nYou ran: make" in text


@pytest.mark.parametrize("was_killed", [False, True])
def test_before_a_turn_the_finished_request_is_named_so_that_the_next_is_not_taken_for_it(was_killed):
    log = CodexLog().user("Port the importer.")
    if not was_killed:
        log.reply()
    text = brief(log.event("task_started").compact(kept=["Port the importer."]))
    assert "do not redo it unless asked)\nUser: Port the importer." in text


@pytest.mark.parametrize(
    "prompt",
    [
        "# Context from my IDE setup:\n\n## Selection:\n## My request:\nNOISE\n\n## My request for Codex:\nFix it.",
        "\n# Files mentioned by the user:\n\n## NOISE.png: /tmp/NOISE.png\n\n## My request:\nFix it.\n",
        '<in-app-browser-context source="ambient-ui-state">\nNOISE\n</in-app-browser-context>\n## My request:\nFix it.',
        "<in-app-browser-context>\nNOISE\n</in-app-browser-context>\nFix it.",
        "# Diff comments:\n\n## User Comment 1\nFile: NOISE.py\nComment:\nFix it.\n\n## My request:\n",
        '# Response annotations:\n<response-annotations>\n[{"text": "NOISE", "annotation": "Fix it."}]\n'
        "</response-annotations>\n\n## My request:\n",
    ],
)
def test_editor_and_app_context_is_not_the_users(prompt):
    log = CodexLog().user(prompt)
    assert "in progress\nUser: Fix it.\n\n" in brief(log)
    assert "NOISE" not in brief(log)
    assert "Fix it." not in brief(log.compact(kept=[prompt]))


def test_the_users_own_headings_stay():
    prompt = "# Background\nWe use tabs.\n## My request:\nFix it."
    assert prompt.replace("\n", "\n  ") in brief(CodexLog().user(prompt))


def test_a_rewritten_log_gives_the_prompts_that_its_first_compaction_kept():
    injected = ["# AGENTS.md instructions\nNOISE", "<environment_context>NOISE</environment_context>", "NOISE summary"]
    log = CodexLog().compact("NOISE summary", kept=["Use tabs.", "Add retries.", *injected]).user("Now the docs.")
    text = brief(log.compact(kept=["Add retries.", "Now the docs."]))
    assert (text.count("Use tabs."), text.count("NOISE")) == (1, 0)


def test_a_failed_compaction_is_owed_no_brief():
    log = CodexLog().user("Go.").call("ls", {}).usage(30_000).event("task_complete", error="no")
    log.event("task_started").compact().reply().chat("More.")
    assert fire("codex", "SessionStart", {"source": "resume", "transcript_path": str(log.save())}) == ""


def test_a_kept_answer_stands_after_the_reply_that_it_answers():
    said = ["Tidy the schema.", "no", "yes"]
    log = CodexLog().user(said[0]).reply("Drop the index?").user("no").reply("Drop the view?").user("yes")
    text = brief(log.compact(kept=said))
    assert in_order(text, "You: Drop the index?\nUser: no\n", "You: Drop the view?\n", "User: yes")
    assert (text.count("Drop the index?"), text.count("Drop the view?")) == (1, 1)


def test_commands_come_back_with_the_errors_that_the_model_saw():
    log = CodexLog().user("Ship it.").run("cat notes", "Process exited with code 1").run("make", "cc\nerror: no cc", 2)
    log.run("false", "", 1).run("env", "error: TOKEN", 1, sent="masked").run_slowly("pytest", "1 failed", 1)
    log.mcp({"text": "hi"}, "posted").mcp({"text": "again"}, "too soon", "failed")
    log.result(log.start("shell", {"command": ["ls", "a b"]}), "Exit code: 2\nOutput:\nls: no such file")
    expected = """
You ran: cat notes
You ran: make  (failed: error: no cc)
You ran: false  (failed: Process exited with code 1)
You ran: env  (failed: masked)
You ran: pytest  (failed: 1 failed)
You ran: mcp__forum__post {"text": "hi"}
You ran: mcp__forum__post {"text": "again"}  (failed: too soon)
You ran: ls 'a b'  (failed: ls: no such file)
"""
    assert expected in brief(log.compact())


def test_a_skill_an_image_and_reports_come_back():
    content = [{"type": "local_image", "path": "shot.png"}, {"type": "text", "text": "$release cut it"}]
    log = CodexLog().item("UserMessage", content=content).skill("/skills/release/SKILL.md").report("It is the cache.")
    answer = [{"text": "Message Type: FINAL_ANSWER\nSender: /root/a\nPayload:\nIt is the clock."}]
    text = brief(log.row("response_item", type="agent_message", recipient="/root", content=answer).compact())
    assert in_order(text, "Attached image", "shot.png", "Attached skill", "/skills/release/SKILL.md")
    assert "Subagent: It is the cache.\nSubagent: It is the clock." in text


def test_what_was_said_and_run_since_the_compaction_is_not_repeated():
    text = brief(CodexLog().user("Go.").run("make old").compact().run("make new").reply("Found it."))
    assert ("make old" in text, "make new" in text, "Found it." in text) == (True, False, False)


def test_old_to_dos_say_their_age():
    log = CodexLog().user("Add the export.").call("update_plan", {"plan": [{"step": "Open the PR"}]}).reply()
    text = brief(log.chat("Make it opt-in.").user("Fix the lint job.").compact())
    assert "To-dos from 2 requests ago, which may be done: Open the PR" in text


def test_a_template_crowds_out_neither_its_arguments_nor_a_typed_rule():
    steps = "\n".join(f"{number}. You MUST check item {number}, and never skip it." for number in range(100))
    jobs = ["재고 화면은 한 페이지로", *(f"job {number}" for number in range(80))]
    log = CodexLog().chat("Prices are whole cents.", *(f"## Request\n\n```\n{job}\n```\n\n{steps}" for job in jobs))
    text = brief(log.user("Port the importer.").compact())
    assert in_order(text, "Prices are whole cents.", jobs[0], jobs[-1])
    assert text.count("check item 1,") <= 1


def test_a_pin_in_a_session_with_no_log_gets_a_warning():
    payload = {"session_id": "s1", "transcript_path": None, "prompt": "pin: staging only"}
    (notice,) = notices_in(fire_for_pins("codex", "UserPromptSubmit", payload))
    assert "pins cannot be restored" in notice


def long_session():
    log = CodexLog()
    for number in range(30):
        log.user(f"pin: rule {number} {'é' * 200}\nLook at part {number}.").reply(f"Part {number}: {'sound ' * 100}")
    return log.compact()


@pytest.mark.parametrize(
    ("tokens", "least", "most"), [(None, 8_000, 10_000), (4_000, 10_001, 16_000), (0, 20_000, 50_000)]
)
def test_the_brief_and_a_subagents_pins_fit_the_entry_that_called(tokens, least, most):
    set_limits(tokens)
    log = long_session()
    text = brief(log)
    assert least <= len(text.encode()) <= most
    assert "To get any of it" in text.splitlines()[-1]
    pins = text_in(fire_for_pins("codex", *subagent_start_call("codex", log)))
    assert (len(pins.encode()) <= 10_000) == (tokens is None)


def test_sync_says_when_it_costs_a_new_grant_of_trust():
    assert "grant of trust" not in kit("sync").stdout
    set_limits(None)
    assert "one new grant of trust" in kit("sync").stdout
    assert "grant of trust" not in kit("sync").stdout
