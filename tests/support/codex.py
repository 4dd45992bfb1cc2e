"""Codex's dialogs, plans and goals, in the shapes that 0.177.3 logs, and its own list of hooks."""

import json
import subprocess
from pathlib import Path

from tests.support import logs
from tests.support.run import write

PLAN = "# Storage\n1. Add the puffin table"
QUESTION = {
    "id": "db",
    "question": "Which database?",
    "options": [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "one file"}],
}


class CodexLog(logs.CodexLog):
    def item(self, kind, **fields):
        return self.event("item_completed", item={"type": kind, **fields})

    def steer(self, text):
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def message(self, role, text):
        return self.row("response_item", type="message", role=role, content=[{"text": text}])

    def call(self, name, arguments, output="ok", **fields):
        return self.result(self.start(name, arguments, **fields), json.dumps(output))

    def run(self, command, output="", status=0, sent=None):
        """`sent` is what a hook gave the model in place of the output."""
        call = self.start("exec_command", {"cmd": command})
        self.item("CommandExecution", id=call, status="failed" if status else "completed", aggregated_output=output)
        return self.result(call, sent or f"Wall time: 0 seconds\nProcess exited with code {status}\nOutput:\n{output}")

    def run_slowly(self, command, output, status):
        process = self.ordinal
        call = self.start("exec_command", {"cmd": command})
        self.result(call, f"Process running with session ID {process}\nOutput:\n")
        poll = self.start("write_stdin", {"session_id": process})
        self.item("CommandExecution", id=call, status="failed" if status else "completed")
        return self.result(poll, f"Process exited with code {status}\nOutput:\n{output}")

    def mcp(self, arguments, output, status="completed"):
        call = self.start("post", arguments, namespace="mcp__forum")
        self.item("McpToolCall", id=call, status=status)
        return self.result(call, [{"text": "Wall time: 0 seconds\nOutput:"}, {"text": output}])

    def start(self, name, arguments, **fields):
        call = f"call_{self.ordinal}"
        arguments = json.dumps(arguments)
        self.row("response_item", type="function_call", name=name, arguments=arguments, call_id=call, **fields)
        return call

    def result(self, call, output):
        return self.row("response_item", type="function_call_output", call_id=call, output=output)

    def report(self, text):
        notification = json.dumps({"agent_path": "a1", "status": {"completed": text}})
        return self.message("user", f"<subagent_notification>\n{notification}\n</subagent_notification>")

    def skill(self, path):
        return self.message("user", f"<skill>\n<name>release</name>\n<path>{path}</path>\nIts text.\n</skill>")

    def ask(self, *answers, question=QUESTION, **fields):
        outcome = {"answers": {"db": {"answers": answers}}}
        return self.call("request_user_input", {"questions": [question]}, outcome, **fields)

    def plan(self, text=PLAN):
        return self.item("Plan", text=text).event("task_complete")

    def goal(self, objective, status="active"):
        return self.event("thread_goal_updated", goal={"objective": objective, "status": status})

    def goal_turn(self):
        return self.event("task_started", turn_attribution={"turn_trigger": "goal"})

    def goal_met(self, objective):
        goal = {"objective": objective, "status": "complete"}
        return self.call("update_goal", {"status": "complete"}, {"goal": goal}, namespace="goals")

    def goal_cleared(self):
        return self.message("user", '<codex_internal_context source="user_goal">\nUser cleared the goal.\n</…>')


def set_limits(tokens):
    """None gives the entries of release 0.2.0."""
    file = Path(".codex/hooks.json")
    settings = json.loads(file.read_text())
    for (group,) in settings["hooks"].values():
        if group["hooks"][0].pop("additionalContextLimit", None) is not None and tokens is not None:
            group["hooks"][0]["additionalContextLimit"] = tokens
    write(file, settings)


def codex_hooks(agent):
    requests = [
        ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
        ("hooks/list", {"cwds": [str(agent.cwd)]}),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["codex", "app-server"], env=agent.env, text=True, **pipes) as server:
        for number, (method, params) in enumerate(requests):
            print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
        return next(row for row in map(json.loads, server.stdout) if row.get("id") == 1)["result"]["data"][0]["hooks"]
