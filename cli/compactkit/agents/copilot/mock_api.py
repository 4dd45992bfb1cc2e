"""Copilot CLI against a scripted chat-completions API."""

import json

from compactkit.agents.common import chat_completions
from compactkit.agents.common.mock_api import KEY, HttpRequest, Kind, MockEnv, ToolCall

FULL = 110_000  # over 80% of the 128,000 that an unknown model gets
COMPACT = "/compact"
TRUST = "your trust in this folder, without which Copilot skips its hooks."
encode = chat_completions.encode


def home_files(mock_env: MockEnv) -> dict[str, str]:
    return {".copilot/config.json": json.dumps({"trustedFolders": [str(mock_env.project)]})}


def environment(mock_env: MockEnv) -> dict[str, str]:
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_MODEL": "scripted-model",
        "COPILOT_PROVIDER_BASE_URL": f"{mock_env.url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
    }


def arguments(prompt: str, session: str, resume: bool) -> list[str]:
    return ["--silent", "--allow-all-tools", "--session-id", session, "-p", prompt]


def kind(post: HttpRequest) -> Kind:
    if post.headers.get("x-interaction-type") == "conversation-compaction":
        return "summary"
    return "turn" if post.body.get("tools") else "aside"


def from_subagent(post: HttpRequest) -> bool:
    return post.headers.get("x-interaction-type") == "conversation-subagent"


def shell(command: str) -> ToolCall:
    return ToolCall("bash", {"command": command, "description": "Scripted command"})


def delegate(task: str, subagent: str | None) -> ToolCall:
    options = {"agent_type": subagent or "general-purpose", "name": "scripted", "mode": "sync"}
    return ToolCall("task", {"description": "Scripted task", "prompt": task, **options})
