"""Steps from which the fuzzers build Claude Code logs, and what they compare of a conversation."""

TEXTS = ("ok", "ends in {", 'a {"b": {}} },{"type":"text" {"parentUuid":', "f() { g(); }\n" * 200, "é" * 3_000)
REJECTION = "The user doesn't want to proceed with this tool use. To proceed, the user said:\n"


def text_then_edit(log, name):
    call = {"type": "tool_use", "id": name, "name": "Write", "input": {"file_path": name}}
    log.reply().rows[-1]["message"]["content"].append(call)


def copy_before_id(log, text):
    row = log.tool(output=text).rows[-1]
    row |= {key: row.pop(key) for key in ("uuid", "timestamp", "cwd", "sessionId", "version")}


def parallel_calls(log, name, text):
    for call in ("a", "b"):
        log.assistant({"type": "tool_use", "id": name + call, "name": "Bash", "input": {"command": name + call}})
    for call in ("a", "b"):
        log.user([{"type": "tool_result", "content": text, "is_error": True, "tool_use_id": name + call}])


def rewind(log, name):
    prompts = [row for row in log.rows if row.get("type") == "user" and isinstance(row["message"]["content"], str)]
    log.parent = prompts[-1]["parentUuid"]
    log.user(name)


CLAUDE_STEPS = (
    lambda log, name, text: log.user(name + text),
    lambda log, name, text: log.reply(text),
    lambda log, name, text: log.tool(output=text).tool(arguments={"command": text}),
    lambda log, name, text: log.tool(output=text, beside=[name]),
    lambda log, name, text: log.tool(output=[{"type": "image", "source": {"data": text}}], beside=[name]),
    lambda log, name, text: log.tool(output=[{"type": "text", "text": text}]),
    lambda log, name, text: log.tool(output=REJECTION + name, error=True),
    lambda log, name, text: log.tool(output=text, toolUseResult={"questions": [], "answers": {"Which?": name}}),
    lambda log, name, text: log.tool("Edit", {"file_path": name, "new_string": text}).tool().tool(),
    lambda log, name, text: log.tool("Edit", {"new_string": text, "file_path": f"C:\\{name}"}),
    lambda log, name, text: log.tool("Edit", {"file_path": name}, text, error=True, toolUseResult={}),
    lambda log, name, text: log.tool("TaskCreate", {"subject": name}, f"Task #{name[5:]} created"),
    lambda log, name, text: log.tool("TodoWrite", {"todos": [{"content": name}]}),
    lambda log, name, text: log.attachment(type="queued_command", prompt=name),
    lambda log, name, text: log.compact(text),
    lambda log, name, text: text_then_edit(log, name),
    lambda log, name, text: copy_before_id(log, text),
    lambda log, name, text: rewind(log, name),
    lambda log, name, text: log.reply(f"1. {name}\n2. {text}\nWhich?"),
    lambda log, name, text: log.user("1"),
    lambda log, name, text: log.user("yes").user("[Request interrupted by user]").user("yes, now"),
    lambda log, name, text: log.user(name, isMeta=True),
    lambda log, name, text: log.user(f"<command-name>/{name}</command-name>"),
    lambda log, name, text: log.user("<local-command-stdout>ok</local-command-stdout>"),
    lambda log, name, text: log.attachment(type="goal_status", condition=name, met=text == "ok"),
    lambda log, name, text: log.tool("ExitPlanMode", {"plan": name}, "User has approved your plan."),
    lambda log, name, text: log.tool("mcp__a__b", output=REJECTION + name, error=True),
    lambda log, name, text: log.tool("TaskUpdate", {"taskId": "3", "status": "completed"}),
    lambda log, name, text: log.rows.append({"type": "queue-operation", "operation": "enqueue", "content": name}),
    lambda log, name, text: log.rows.append({"type": "queue-operation", "operation": "remove"}),
    lambda log, name, text: log.assistant({"type": "thinking", "thinking": text}),
    lambda log, name, text: log.reply(name).tool().reply(text).tool().reply(f"Also {name}"),
    lambda log, name, text: log.tool(arguments={"command": name}, output=f"Exit code 1\n{text}", error=True),
    lambda log, name, text: log.tool("Agent", {"prompt": text}, name),
    lambda log, name, text: log.tool("mcp__app__AskUserQuestion", {"question": text}, name),
    lambda log, name, text: log.user(f"<task-notification><result>{name}</result></task-notification>"),
    lambda log, name, text: log.user(name).user(f"[Image: source: /{name}.png]", isMeta=True),
    lambda log, name, text: log.tool("TaskCreate", {"subject": name}, text, error=True),
    parallel_calls,
)


def findings_of(conversation):
    """The user's side and the state of the work."""
    messages = conversation.messages
    said = [(message.line, message.role, message.about, message.text) for message in messages]
    flags = [(message.answers, message.runs_the_agent, message.may_pin) for message in messages]
    turn = conversation.turn_end.line, conversation.turn_end.certain, conversation.wakeup.line
    return said, flags, turn, conversation.edited, conversation.todos.unfinished, conversation.goal.text


def both_sides_of(conversation):
    """All that a brief is built from."""
    said = [(message.line, message.role, message.about, message.text) for message in conversation.both_sides]
    return findings_of(conversation), said, conversation.todos.line
