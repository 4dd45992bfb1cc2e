"""Shows the main job in a scratch repository, with no agent and no key. `make demo` runs it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

INIT = ["compactkit", "init", "--agent", "claude", "--rule", "Never push to main."]
SUMMARY = "The user is adding retries to the uploader. Work is under way."


class Agent(str):
    """A reply of the agent's."""


class Failed(str):
    """A command of the agent's, then `: ` and its error."""


SESSION = [
    "Uploads fail now and then. Find out why. The shell here is PowerShell, so no && chains.",
    Failed("pnpm test upload: Error: 503 Slow Down"),
    Agent(
        "The bucket answers 503 under load, and the uploader never retries.\n"
        "A. Retry every error.\nB. Retry only timeouts and 5xx replies.\nWhich do you want?"
    ),
    None,
    "B\npin: the staging bucket is shared, never empty it",
    Agent("Added three retries. A fixed delay made the 503s worse, so it now backs off."),
    None,
    "Now make the backoff configurable.",
]
"""What the user typed. None is a compaction, whose summary keeps none of it."""


def run(command, stdin=None):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


def rows():
    for said in SESSION:
        if isinstance(said, Agent):
            yield {"type": "assistant", "message": {"content": [{"type": "text", "text": said}]}}
        elif isinstance(said, Failed):
            command, _, error = said.partition(": ")
            call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}
            result = {"type": "tool_result", "tool_use_id": "1", "content": error, "is_error": True}
            yield {"type": "assistant", "message": {"content": [call]}}
            yield {"type": "user", "message": {"content": [result]}}
        elif said:
            yield {"type": "user", "message": {"content": said}}
        else:
            yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}}
            yield {"type": "user", "isCompactSummary": True, "message": {"content": SUMMARY}}
    for name, arguments in (
        ("Edit", {"file_path": str(Path("upload.py").absolute())}),
        ("TodoWrite", {"todos": [{"content": "Test the backoff", "status": "pending"}]}),
    ):
        yield {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": arguments}]}}


def demo(home):
    (home / "shop").mkdir()
    os.chdir(home / "shop")
    run(["git", "init", "-b", "retries"])
    print(f"1. Set the repository up, once.\n\n$ {shlex.join(INIT)}\n{run(INIT)}")
    Path("upload.py").write_text("")
    run(["git", "add", "."])
    run(["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "commit", "-m", "Add the uploader"])
    Path("upload.py").write_text("RETRIES = 3\n")

    print("2. A made-up session log holds this conversation, and two compactions that dropped it.\n")
    for said in SESSION:
        mark = "     " if isinstance(said, Agent | Failed) else "   > "
        print(textwrap.indent(said, mark) if said else f"   [compacted to: {SUMMARY}]")
    log = home / "session.jsonl"
    log.write_text("".join(json.dumps(row) + "\n" for row in rows()))

    print("\n3. After a third, Claude Code would call the installed hook. Called the same way, it sends this:\n")
    hook = json.loads(Path(".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    reply = run(["sh", "-c", hook], json.dumps({"source": "compact", "transcript_path": str(log)}))
    print(json.loads(reply)["hookSpecificOutput"]["additionalContext"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{Path(sys.executable).absolute().parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path, LANG="C.UTF-8")
        demo(Path(scratch).resolve())
