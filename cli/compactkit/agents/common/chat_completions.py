"""A scripted model's replies in the chat-completions format, which several agents speak."""

import json

from compactkit.agents.common.mock_api import OUTPUT_TOKENS, HttpRequest, Json, Reply


def encode(post: HttpRequest, reply: Reply, name: str) -> Json | list[Json]:
    calls = [
        {
            "index": index,
            "id": f"call_{name}_{index}",
            "type": "function",
            "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
        }
        for index, call in enumerate(reply.calls)
    ]
    message: Json = {"role": "assistant", "content": reply.text}
    if calls:
        message["tool_calls"] = calls
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {
        "prompt_tokens": reply.tokens,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": reply.tokens + OUTPUT_TOKENS,
    }
    head = {"id": name, "created": 0, "model": post.body["model"], "usage": usage}
    if post.body.get("stream"):
        return [{**head, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}]
    return {**head, "object": "chat.completion", "choices": [{**choice, "message": message}]}
