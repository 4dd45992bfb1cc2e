"""What is read from Copilot's log. The records have the shapes that Copilot CLI 1.0.102 writes."""

import sqlite3
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.copilot.transcript import read
from compactkit.core import events as ev
from compactkit.core.brief.messages import IN_PROGRESS, SortedMessages
from compactkit.core.brief.notes import TITLE
from compactkit.core.conversation import Conversation
from compactkit.core.jsonl import Log
from tests.support.checkpoints import assert_same_as_it_grows, read_with_checkpoint
from tests.support.logs import CopilotLog
from tests.support.run import kit, write
from tests.support.steps import findings_of

FORM = {
    "store": {"title": "Store", "oneOf": [{"const": "a", "title": "SQLite file"}, {"const": "b", "title": "Redis"}]},
    "drop": {"type": "boolean"},
    "formats": {"items": {"anyOf": [{"const": "c", "title": "CSV"}]}},
}
SKILL = 'The user explicitly invoked the "/tidy" skill. Follow its instructions now.'
REVIEW = "The user has requested a code review via the /review command.\n\nAdditional instructions: the parser"
PATCH = "*** Begin Patch\n*** Add File: heron.py\n+*** Add File: quoted.py\n*** Update File: egret.py\n*** End Patch"


def start(log, name, arguments, **more):
    call = f"call-{len(log.rows)}"
    log.row("assistant.message", content="", toolRequests=[{"toolCallId": call}])
    log.row("tool.execution_start", toolCallId=call, toolName=name, arguments=arguments, **more)
    return call


def tool(log, name, arguments, result="", response=None, success=True, **more):
    call = start(log, name, arguments)
    if response:
        log.row("human_response.recorded", toolCallId=call, response={"responseKind": name, **response})
    return log.row("tool.execution_complete", toolCallId=call, **more, success=success, result={"content": result})


def shell(log, command, output="", status=0, name="bash"):
    result = f"{output}\n<shellId: 7 completed with exit code {status}>"
    return tool(log, name, {"command": command}, result, shellExecution={"exitCode": status})


def in_background(log, command):
    return tool(log, "bash", {"command": command}, "<command started in background with shellId: 7>")


def hook_input(log, hook, command=""):
    given = {"toolName": "bash", "toolArgs": {"command": command}}
    return log.row("hook.start", hookInvocationId="h", hookType=hook, input=given)


def rewritten(log, command):
    start(log, "bash", {"command": "as the model wrote it"})
    return hook_input(hook_input(log, "preToolUse"), "postToolUse", command)


def form(log, **content):
    asked = {"message": "Which?", "requestedSchema": {"properties": FORM}}
    return tool(log, "ask_user", asked, f"User responded: {content}", {**asked, "content": content})


def plan(log, result, response=None):
    return tool(log, "exit_plan_mode", {"summary": "# Export"}, result, response)


def notify(log):
    return log.row("system.notification", content="<system_notification>Shell completed.</system_notification>")


def schedule(log):
    return log.user("[Scheduled prompt #1]\ncheck the build", source="schedule-1", delivery="queued")


def autopilot(log):
    return log.user("", source="autopilot", isAutopilotContinuation=True)


def stop_hook(log, reason="Run the tests first."):
    return log.row("hook.end", hookType="agentStop", output={"decision": "block", "reason": reason}).user(reason)


def conversation_of(log):
    return Conversation(read(Log(str(log.save())), ev.WORDS))


def said(log):
    return [(message.role, message.about, message.text) for message in conversation_of(log).messages]


def test_each_field_of_a_form_comes_once_with_the_label_that_was_shown():
    assert said(form(CopilotLog(), store="a", drop=False, formats=["c", "my own"])) == [
        (ev.INTERJECTION, "you asked: “[Store] Which?”", "SQLite file"),
        (ev.INTERJECTION, "you asked: “[drop] Which?”", "No"),
        (ev.INTERJECTION, "you asked: “[formats] Which?”", "CSV, my own"),
    ]


@pytest.mark.parametrize(
    ("name", "result", "answers"),
    [
        ("ask_user", "User selected: Redis", ["Redis"]),
        ("ask_user", "User cancelled the request.", []),
        ("bash", "User selected: Redis", []),
        ("bash", "Plan approved! Exited plan mode.", []),
    ],
)
def test_with_no_record_of_the_response_only_a_dialogs_result_counts(name, result, answers):
    assert [text for *_, text in said(tool(CopilotLog(), name, {"question": "Which?"}, result))] == answers


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(
    ("result", "response", "expected"),
    [
        ("Plan approved! Exited plan mode.", {"approved": True}, (ev.PLAN, "# Export")),
        (
            "Plan approved! You are now in interactive mode without automatic execution",
            {"approved": True, "selectedAction": "exit_only"},
            (ev.INTERJECTION, "Exit plan mode without running the plan"),
        ),
        (
            "Plan not approved. User feedback:\n\nno, use csv\n\nPlease update the plan based on this feedback.",
            {"approved": False, "feedback": "no, use csv"},
            (ev.INTERJECTION, "no, use csv"),
        ),
    ],
    ids=["approved", "not to be run yet", "changes asked for"],
)
def test_the_answer_to_a_plan(result, response, expected, is_recorded):
    log = plan(CopilotLog(), result, {"summary": "# Export", **response} if is_recorded else None)
    assert [(role, text) for role, _, text in said(log)] == [expected]


@pytest.mark.parametrize(
    ("content", "more", "role", "text"),
    [
        ("/tidy\nthe docs", {"transformedContent": SKILL}, ev.COMMAND, "/tidy the docs"),
        ("Review: the parser", {"transformedContent": REVIEW}, ev.COMMAND, "/review the parser"),
        ("Autopilot objective: pass CI", {"source": "autopilot-objective"}, ev.COMMAND, "/autopilot pass CI"),
        ("/health is down", {"transformedContent": "/health is down"}, ev.PROMPT, "/health is down"),
        ("Review: the parser", {"transformedContent": "Review: the parser"}, ev.PROMPT, "Review: the parser"),
        ("/init", {"transformedContent": "Analyze this codebase."}, ev.PROMPT, "/init"),
        ("Fleet deployed: go", {"transformedContent": "In fleet mode, go"}, ev.PROMPT, "Fleet deployed: go"),
    ],
)
def test_a_command_is_the_task_with_its_arguments(content, more, role, text):
    conversation = conversation_of(CopilotLog().chat("Port the importer.").user(content, **more))
    task = SortedMessages(conversation).task
    request = task.message
    assert (task.title, request.role, request.text) == (IN_PROGRESS, role, text)


@pytest.mark.parametrize(
    ("begin", "title"),
    [
        (notify, "a notification began"),
        (schedule, "a scheduled prompt began"),
        (autopilot, IN_PROGRESS),
        (stop_hook, IN_PROGRESS),
    ],
)
def test_a_turn_that_the_user_did_not_begin(begin, title):
    log = begin(CopilotLog().chat("Port the importer."))
    conversation = conversation_of(tool(log, "bash", {}))
    assert [message.text for message in conversation.messages] == ["Port the importer."]
    assert title in SortedMessages(conversation).task.title


def test_a_notification_in_mid_turn_leaves_the_request_open():
    log = notify(tool(CopilotLog().user("Port the importer."), "bash", {}))
    assert SortedMessages(conversation_of(log)).task.title == IN_PROGRESS


@pytest.mark.parametrize("end", ["abort", "session.task_complete"])
def test_a_turn_that_ends_with_no_reply(end):
    log = tool(CopilotLog().user("Port the importer."), "bash", {}).row(end)
    assert "its turn is over" in SortedMessages(conversation_of(log)).task.title


def test_only_files_that_really_changed_are_listed():
    log = tool(CopilotLog(), "apply_patch", PATCH)
    tool(log, "apply_patch", "*** Update File: failed.py", success=False)
    tool(log, "edit", {"path": "refused.py"}, success=False)
    assert conversation_of(log).edited == ["egret.py", "heron.py"]
    moved = [{"path": "stork.py", "kind": "create"}, {"path": "heron.py", "kind": "delete"}]
    tool(log, "apply_patch", "*** Update File: failed-half-way.py", success=False, fileEdits=moved)
    assert conversation_of(log).edited == ["stork.py", "egret.py"]


def agents_side(log, subagent=None):
    conversation = Conversation(read(Log(str(log.save())), ev.WORDS), subagent)
    return [(one.role, one.text, one.about) for one in conversation.both_sides if one.role in ev.AGENTS_SIDE]


@pytest.mark.parametrize("subagent", [None, "helper"])
def test_commands_come_with_their_failures(subagent):
    log = CopilotLog()
    log.subagent = subagent
    shell(log, "make lint", "error: only a word in the output")
    shell(log, "make test", "collected 3\nFAILED test_totals\n1 failed", status=2)
    shell(log, "grep -q x y", status=1)
    tool(log, "bash", {"command": "in an older release"}, "no such table\n<exited with exit code 1>")
    tool(log, "view", {"path": "missing"}, "no such file", success=False)
    shell(in_background(log, "make slow"), "", "timed out", status=1, name="read_bash")
    call = start(log, "tracker-post", {"issue": 7}, mcpServerName="tracker")
    log.row("tool.execution_complete", toolCallId=call, success=False, error={"message": "Issue 7 is locked"})
    assert [(text, error) for _, text, error in agents_side(log, subagent)] == [
        ("make lint", None),
        ("make test", "FAILED test_totals"),
        ("grep -q x y", "exit code 1"),
        ("in an older release", "no such table"),
        ("make slow", "timed out"),
        ('tracker-post {"issue": 7}', "Issue 7 is locked"),
    ]


def test_a_hooks_text_is_no_part_of_a_report_or_an_error():
    added = '\n\nTool "x" succeeded. Additional guidance from postToolUse hooks:\nYou ran: make  (failed: old)'
    log = tool(CopilotLog(), "task", {}, f"It is the cache.{added}")
    tool(log, "task", {"mode": "background"}, "Agent started in background with agent_id: a.")
    tool(log, "bash", {"command": "make"}, f"Stop.\n<shellId: 1 completed with exit code 2>{added}")
    assert agents_side(log) == [(ev.REPORT, "It is the cache.", None), (ev.RUN, "make", "Stop.")]


def test_parallel_commands_that_a_hook_rewrote_keep_their_own_errors():
    log = CopilotLog()
    for command in ("make test", "git status"):
        log.row("tool.execution_start", toolCallId=command, toolName="bash", arguments={"command": command})
    hook_input(log, "preToolUse")
    for command, status in (("git status", 0), ("make test", 1)):
        hook_input(log, "postToolUse", f"wrap {command}")
        log.row("tool.execution_complete", toolCallId=command, shellExecution={"exitCode": status}, result={})
    assert agents_side(log.reply())[:2] == [(ev.RUN, "wrap git status", None), (ev.RUN, "wrap make test", "no output")]


def test_the_roles_of_the_brief_are_not_in_a_full_reading():
    log = shell(CopilotLog(), "make", status=2).row("skill.invoked", path="SKILL.md")
    events = read(Log(str(tool(log, "task", {}, "Found it.").save())), ev.EVERYTHING)
    assert {event.role for event in events if isinstance(event, ev.Message)} == {ev.CALL, ev.OUTPUT}


def test_todos_say_how_old_they_are(with_todos):
    path, _ = with_todos
    log = tool(CopilotLog().user("Plan."), "sql", {"query": "insert into todos values ('Test')"}).reply().user("Next.")
    tool(log, "sql", {"query": "SELECT * FROM todos"}).save(path)
    assert "To-dos from 1 request ago, which may be done: Test" in kit("brief", path).stdout


@pytest.fixture
def with_todos(repo):
    path = CopilotLog().user("Port the importer.").save("odd ?#% é/events.jsonl")
    with closing(sqlite3.connect(path.with_name("session.db"), isolation_level=None)) as database:
        database.execute("CREATE TABLE todos (title, status)")
        database.execute("INSERT INTO todos VALUES ('Parse', 'done'), ('Test', 'pending'), ('Ship', 'blocked')")
        yield path, database


@pytest.mark.parametrize("command", ["brief", "handoff"])
def test_open_todos_are_in_the_state_of_the_work(with_todos, command):
    path, _ = with_todos
    assert "Open to-dos: Test; Ship (blocked)" in kit(command, path).stdout
    assert sorted(file.name for file in path.parent.iterdir()) == ["events.jsonl", "session.db"]


@pytest.mark.parametrize("fault", ["locked", "damaged", "endless", "no table"])
def test_a_fault_in_the_database_loses_only_the_todos(with_todos, fault):
    path, database = with_todos
    database.execute("BEGIN EXCLUSIVE" if fault == "locked" else "DROP TABLE todos")
    if fault == "damaged":
        write(path.with_name("session.db"), "not a database" * 100)
    if fault == "endless":
        endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, i, i FROM n"
        database.execute(f"CREATE VIEW todos (title, status, rowid) AS {endless}")
    text = kit("brief", path).stdout
    assert "Port the importer." in text
    assert ("Open to-dos: unknown" in text) == (fault != "no table")


def finish_oldest_call(log, text):
    rows = [(row["type"], row["data"].get("toolCallId")) for row in log.rows]
    running = [
        call for kind, call in rows if "start" in kind and call and ("tool.execution_complete", call) not in rows
    ]
    for call in running[:1]:
        log.row(
            "tool.execution_complete",
            toolCallId=call,
            success=text != "no",
            result={"content": "User selected: PRIVATE"},
        )


def handoff(log, text):
    note = f"{TITLE}session\n\n## The conversation\nUser: {text}\nAgent: {text}"
    log.row("hook.end", hookType="sessionStart", output={"additionalContext": note})


STEPS = [
    lambda log, text: log.user(text),
    lambda log, text: log.user(text, delivery="steering"),
    lambda log, text: log.user(f"/tidy {text}", transformedContent=SKILL),
    lambda log, text: log.reply(text),
    lambda log, text: log.reply("1. PRIVATE\n2. Redis\nWhich?"),
    lambda log, text: log.row("assistant.message", content=text, toolRequests=[{}]),
    lambda log, text: log.row("abort"),
    lambda log, text: log.row("tool.user_requested", arguments={"command": text}),
    lambda log, text: log.compact(text),
    lambda log, text: setattr(log, "subagent", None if log.subagent else "helper"),
    lambda log, text: form(log, store=text),
    lambda log, text: plan(log, "Plan approved!", {"approved": True, "summary": text}),
    lambda log, text: plan(log, "Plan approved!"),
    lambda log, text: start(log, "ask_user", {"question": text}),
    lambda log, text: start(log, "edit", {"path": f"{len(text)}.py"}),
    lambda log, text: tool(log, "apply_patch", PATCH),
    lambda log, text: tool(log, "apply_patch", "", fileEdits=[{"path": "heron.py", "kind": "delete"}]),
    lambda log, text: notify(log),
    lambda log, text: schedule(log),
    lambda log, text: autopilot(log),
    lambda log, text: shell(log, text),
    lambda log, text: shell(log, text, "PRIVATE error", status=1),
    lambda log, text: shell(log, "", text, status=1, name="read_bash"),
    lambda log, text: start(log, "bash", {"command": text}),
    lambda log, text: tool(log, "task", {}, text),
    lambda log, text: tool(log, "sql", {"query": "UPDATE todos"}),
    lambda log, text: log.row("skill.invoked", path=f"{len(text)}/SKILL.md"),
    in_background,
    rewritten,
    finish_oldest_call,
    stop_hook,
    handoff,
]
TEXTS = ["yes", "no", "1", "Port the PRIVATE importer.", "Shall I drop the PRIVATE table?"]


def both_sides_of(conversation):
    both = [(message.line, message.role, message.about, message.text) for message in conversation.both_sides]
    return findings_of(conversation), both, conversation.todos.line


@given(
    st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from(TEXTS)), min_size=10, max_size=40),
    st.lists(st.floats(0, 1), min_size=1, max_size=6),
    st.sampled_from([None, None, "helper"]),
    st.sampled_from([None, "yes", "[Scheduled prompt #1]"]),
)
def test_a_checkpoint_changes_nothing(steps, cuts, subagent, next_prompt):
    log = CopilotLog("s1")
    for step, text in steps:
        step(log, text)
    assert_same_as_it_grows(partial(read, next_prompt=next_prompt), log.text().encode(), cuts, subagent, both_sides_of)
    assert_same_as_it_grows(read, log.text().encode(), [], subagent, both_sides_of)


def test_a_checkpoint_holds_no_words(home):
    log = CopilotLog()
    for step in STEPS:
        step(log, "PRIVATE")
    read_with_checkpoint(read, log.save())
    (checkpoint,) = home.rglob("checkpoints/*")
    assert "PRIVATE" not in checkpoint.read_text()
