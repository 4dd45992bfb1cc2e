"""Gemini CLI's tools, commands and copies, in the shapes that 0.72.0 logs."""

import json

from tests.support import logs

PLAN = "# Storage\n1. Add the puffin table"
QUESTION = {
    "question": "Which database?",
    "options": [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "one file"}],
}


class GeminiLog(logs.GeminiLog):
    def touch(self):
        self.rows.append({"$set": {"lastUpdated": self.tick()}})
        return self

    def say(self, text, **fields):
        return self.row("user", [{"text": text}], **fields).touch()

    def command(self, line):
        return self.say(f"TEMPLATE {line}", displayContent=[{"text": line}])

    def tool(self, name, arguments, output="ok", status="success", text="", **fields):
        """One message is logged three times: without the call, with it, and with its result."""
        message = self.reply(text).rows[-1]
        call = {"id": f"call_{len(self.rows)}", "name": name, "args": arguments}
        result = [{"functionResponse": {"id": call["id"], "name": name, "response": {"output": output}}}]
        self.touch().rows.append({**message, "toolCalls": [{**call, "status": "scheduled"}]})
        self.rows.append({**message, "toolCalls": [{**call, "status": status, "result": result, **fields}]})
        return self.row("user", result).touch()

    def run(self, command, output="(empty)", status=0, **fields):
        ending = f"\nExit Code: {status}" if status else ""
        result = f"<untrusted_context>\nOutput: {output}{ending}\nProcess Group PGID: 7\n</untrusted_context>"
        return self.tool("run_shell_command", {"command": command}, result, **fields)

    def report(self, text):
        return self.tool("invoke_agent", {}, f"Subagent 'generalist' finished.\nResult:\n{text}")

    def ask(self, answer, **fields):
        return self.tool("ask_user", {"questions": [QUESTION]}, json.dumps({"answers": {"0": answer}}), **fields)

    def write_plan(self, text=PLAN, tool="write_file"):
        return self.tool(tool, {"file_path": "a.md"}, resultDisplay={"filePath": "/plans/a.md", "newContent": text})

    def approve_plan(self):
        output = "Plan approved. Switching.\n\nThe approved implementation plan is stored at: /plans/a.md\nRead it."
        return self.tool("exit_plan_mode", {}, output)

    def reject_plan(self, feedback):
        output = f"Plan rejected. User feedback: {feedback}\n\nThe plan is stored at: /plans/a.md\nRevise the plan."
        return self.tool("exit_plan_mode", {}, output)

    def rewrite(self):
        """Logs the last messages again under new ids, as Gemini CLI does after a summary that was too large."""
        spoken = [row for row in self.rows if row.get("type") in ("user", "gemini") and row["content"]][-4:]
        for row in spoken:
            content = row["content"]
            self.row(row["type"], [{"text": content}] if isinstance(content, str) else content).touch()
        self.rows.append({"$patch": {"removeIds": [row["id"] for row in spoken]}})
        return self.touch()

    def rewind(self, messages=1):
        """To the user's message that many from the end, or to its copy."""
        prompts = [row for row in self.rows if row.get("type") == "user"]
        self.rows.append({"$rewindTo": prompts[-messages:][0]["id"]})
        return self
