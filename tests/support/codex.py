"""Codex's dialogs, plans and goals, in the shapes that 0.177.3 logs, and its own list of hooks."""

import json
import subprocess

from tests.support import logs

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
        call = f"call_{self.ordinal}"
        self.row(
            "response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=call, **fields
        )
        return self.row("response_item", type="function_call_output", call_id=call, output=json.dumps(output))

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
