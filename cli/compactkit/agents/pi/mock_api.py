"""pi against a scripted chat-completions API."""

import json

from compactkit.agents.common import chat_completions
from compactkit.agents.common.mock_api import KEY, HttpRequest, Kind, MockEnv, ToolCall

_MODEL = {"id": "scripted-model", "contextWindow": 200_000}
FULL = 190_000  # over the model's limit less the reserve
COMPACT = None
TRUST = "your trust in this folder, without which pi skips its extensions."
encode = chat_completions.encode


def home_files(mock_env: MockEnv) -> dict[str, str]:
    provider = {"baseUrl": f"{mock_env.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [_MODEL]}
    settings = {
        "defaultProvider": "scripted",
        "defaultModel": _MODEL["id"],
        "defaultProjectTrust": "always",
        "compaction": {"keepRecentTokens": 1},  # pi does not compact a conversation that it would keep whole
    }
    return {
        ".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}}),
        ".pi/agent/settings.json": json.dumps(settings),
    }


def environment(mock_env: MockEnv) -> dict[str, str]:
    return {"PI_OFFLINE": "1"}


def arguments(prompt: str, session: str, resume: bool) -> list[str]:
    return ["--print", "--session-id", session, "--", prompt]


def kind(post: HttpRequest) -> Kind:
    return "turn" if post.body.get("tools") else "summary"


def from_subagent(post: HttpRequest) -> bool:
    return False


def shell(command: str) -> ToolCall:
    return ToolCall("bash", {"command": command})


def delegate(task: str, subagent: str | None) -> ToolCall:
    raise LookupError("pi has no subagents")
