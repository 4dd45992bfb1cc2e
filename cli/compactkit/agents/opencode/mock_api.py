"""OpenCode against a scripted chat-completions API."""

import json

from compactkit.agents.common import chat_completions
from compactkit.agents.common.mock_api import KEY, HttpRequest, Kind, MockEnv, ToolCall

_LIMIT = {"context": 200_000, "output": 8_000}
FULL = 195_000  # over the context less the output
COMPACT = None
TRUST = None
encode = chat_completions.encode


def home_files(mock_env: MockEnv) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{mock_env.url}/v1", "apiKey": KEY},
        "models": {"scripted-model": {"limit": _LIMIT}},
    }
    config = {
        "$schema": "https://opencode.ai/config.json",  # OpenCode would add it
        "model": "scripted/scripted-model",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "permission": "allow",
        "snapshot": False,
    }
    return {".config/opencode/opencode.json": json.dumps(config)}


def environment(mock_env: MockEnv) -> dict[str, str]:
    unwanted = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    # Before it loads a plugin, OpenCode waits for npm to install a package that ours does not need.
    return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "true" for name in unwanted}}


def arguments(prompt: str, session: str, resume: bool) -> list[str]:
    return ["run", "--continue" if resume else "--title=Scripted", prompt]


def kind(post: HttpRequest) -> Kind:
    if post.body.get("tools"):
        return "turn"
    return "aside" if "title generator" in post.body["messages"][0]["content"] else "summary"


def from_subagent(post: HttpRequest) -> bool:
    return "x-parent-session-id" in post.headers


def shell(command: str) -> ToolCall:
    return ToolCall("bash", {"command": command, "description": "Scripted command"})


def delegate(task: str, subagent: str | None) -> ToolCall:
    return ToolCall("task", {"description": "Scripted task", "prompt": task, "subagent_type": subagent or "general"})
