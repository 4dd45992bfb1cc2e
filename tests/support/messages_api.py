"""The Messages API as Claude Code sees it: a model that thinks, and the documented rules for a request."""

import json

from compactkit.agents.claude import mock_api


class Thinking:
    """A `mock_api` whose every reply in the conversation begins with a thinking block."""

    def __getattr__(self, name):
        return getattr(mock_api, name)

    def encode(self, post, reply, name):
        events = mock_api.encode(post, reply, name)
        if mock_api.kind(post) != "turn":
            return events
        first, *rest = events
        deltas = ({"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": name})
        return [
            first,
            {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
            *({**event, "index": event["index"] + 1} if "index" in event else event for event in rest),
        ]


def blocks(message, kind):
    content = message["content"]
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []


def conversation_bytes(request):
    """What the record and the tail take, with the reminders that Claude Code puts among them."""
    return len(json.dumps([message for message in request.post.body["messages"] if message["role"] != "system"]))


def assert_valid(requests):
    """Roles alternate, each call is answered in the next message, and thinking follows what it first followed."""
    thought_after = {}
    for request in requests:
        messages = [message for message in request.post.body["messages"] if message["role"] != "system"]
        assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
        assert all(message["content"] for message in messages)
        calls = [[block["id"] for block in blocks(message, "tool_use")] for message in messages]
        results = [[block["tool_use_id"] for block in blocks(message, "tool_result")] for message in messages]
        assert list(map(sorted, results)) == [[], *map(sorted, calls[:-1])]
        every_call = [call for ids in calls for call in ids]
        assert len(every_call) == len(set(every_call))
        for index, message in enumerate(messages):
            for block in blocks(message, "thinking"):
                before = (request.summary, request.record, calls[:index])
                assert thought_after.setdefault(block["signature"], before) == before
