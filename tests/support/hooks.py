"""Calls the installed hooks as each agent does: the committed command, in a shell, with JSON on standard input."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from compactkit.core import platform
from tests.support.logs import ACKNOWLEDGEMENT
from tests.support.run import kit, write

FILES = {
    "claude": ".claude/settings.json",
    "copilot": ".github/hooks/compactkit.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "antigravity": ".agents/hooks.json",
}
"""The agents of release 0.1.0."""
ALL_FILES = {
    **FILES,
    "vscode": ".github/hooks/compactkit-vscode.json",
    "opencode": ".opencode/plugins/compactkit.js",
    "pi": ".pi/extensions/compactkit.js",
}
WITH_NOTICES = ["claude", "copilot", "codex"]
"""The agents that show a hook's line to the user."""
HOW_TO_INSTALL = "To install it, run 'pipx install --force SOURCE' with the path or git URL of its source."


def command_of(agent, event, root=None, pins=False):
    """Copilot's prompts have two hooks, of which the second is for pins."""
    if ALL_FILES[agent].endswith(".js"):
        quoted = re.search(r'"sh": (".*")', Path(root or ".", ALL_FILES[agent]).read_text())[1]
        return json.loads(quoted).replace("<event>", event)
    # A comment may follow the object in Gemini CLI's settings.
    settings, _ = json.JSONDecoder().raw_decode(Path(root or ".", ALL_FILES[agent]).read_text())
    entry = (settings.get("hooks") or settings["compactkit"])[event]
    entry = entry[0 if agent == "copilot" and not pins else -1]
    entry = entry["hooks"][0] if "hooks" in entry else entry
    return entry.get("command") or entry["bash"]


def fire(agent, event, payload, *, command=None, shell="sh", cwd=None, **env):
    data = payload if isinstance(payload, bytes) else json.dumps(payload, separators=(",", ":")).encode()
    done = subprocess.run(
        [shutil.which(shell), "-c", command or command_of(agent, event)],
        input=data,
        capture_output=True,
        cwd=cwd,
        env={**os.environ, "CLAUDE_PROJECT_DIR": str(Path.cwd()), **env},
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode(errors="replace")


def text_in(reply):
    """What the model would get from a reply in any agent's format."""
    if not reply.startswith("{"):
        return reply
    data = json.loads(reply.rstrip("\n").rpartition("\n")[2])
    if list(data) == ["systemMessage"]:
        return ""
    if "text" in data:
        return data["text"]
    inner = data.get("hookSpecificOutput", {})
    if "llm_request" in inner:
        return inner["llm_request"]["messages"][0]["content"].removeprefix("summary\n\n")
    if "injectSteps" in data:
        return data["injectSteps"][0]["systemMessage"]["systemMessage"]
    return data.get("additional_context") or data.get("additionalContext") or inner["additionalContext"]


def notices_in(reply):
    """The lines that the user would see."""
    shown = []
    for data in map(json.loads, filter(None, reply.split("\n"))):
        if data.get("type") == "progress":
            shown.append(re.sub(r"\\(.)", r"\1", data["message"]))  # Copilot renders it as Markdown
        elif "systemMessage" in data:
            shown.append(data["systemMessage"])
    return shown


def compaction(agent, log="", session="s1", **how):
    """Fires what the agent fires around one compaction, and gives the reply that carries the brief."""
    common = {"session_id": session, "transcript_path": str(log), "cwd": str(Path.cwd())}
    if agent == "pi":
        return fire(agent, "brief", {"log": str(log), "cwd": common["cwd"], "kept_after": "9999"}, **how)
    if agent in ("claude", "codex"):
        return fire(agent, "SessionStart", {**common, "source": "compact"}, **how)
    if agent == "copilot":
        assert fire(agent, "preCompact", {"sessionId": session, "transcriptPath": str(log)}, **how) == ""
        return fire(agent, "postToolUse", {"sessionId": session}, **how)
    if agent == "gemini":
        messages = [{"role": "user", "content": "summary"}, {"role": "model", "content": ACKNOWLEDGEMENT}]
        return fire(agent, "BeforeModel", {**common, "llm_request": {"messages": messages, "config": {}}}, **how)
    if agent == "opencode":
        return fire(agent, "brief", {"session": session, "key": "summary", "cwd": common["cwd"]}, **how)
    if agent == "vscode":
        transcript = Path.home() / f"Code/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/{session}.jsonl"
        common["transcript_path"] = str(transcript)
        assert fire(agent, "PreCompact", common, **how) == ""
        return fire(agent, "UserPromptSubmit", common, **how)
    if agent == "cursor":
        assert fire(agent, "preCompact", {**common, "conversation_id": session, "trigger": "auto"}, **how) == ""
        return fire(agent, "postToolUse", {**common, "conversation_id": session}, **how)
    log = log or write(Path.home() / f"{session}.jsonl", '{"step_index":1,"source":"SYSTEM","type":"CHECKPOINT"}\n')
    return fire(agent, "PreInvocation", {"conversationId": session, "transcriptPath": str(log)}, **how)


def prompt_call(agent, log, text):
    """The event and the payload for a prompt, which is not in the log yet."""
    if agent == "copilot":
        return "userPromptSubmitted", {"sessionId": log.id, "prompt": text}
    return "UserPromptSubmit", {"session_id": log.id, "transcript_path": str(Path.home() / log.place), "prompt": text}


def subagent_start_call(agent, log):
    """The event and the payload for a subagent that the session of this log starts."""
    path = Path.home() / log.place
    if agent == "copilot":
        return "subagentStart", {"sessionId": log.id, "transcriptPath": str(path), "agentId": "a1"}
    if agent == "codex":
        path = path.with_name("rollout-2026-11-01T09-30-00-a1.jsonl")
    return "SubagentStart", {"session_id": log.id, "transcript_path": str(path), "agent_id": "a1"}


def fire_for_pins(agent, event, payload, **how):
    return fire(agent, event, payload, command=command_of(agent, event, pins=True), **how)


def brief_of(log, agent="claude"):
    return text_in(compaction(agent, log.save()))


def forget_compactkit():
    """As on a teammate's machine."""
    Path(platform.state_folder(os.environ), "interpreter").unlink()
    os.environ["PATH"] = os.environ["PATH"].replace(f"{Path(sys.executable).parent}:", "")


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def configure(text):
    write(".compactkit/config.yaml", f"agents: [claude]\n{text}\n")
    kit("sync")
