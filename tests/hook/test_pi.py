"""pi has no hook, but `brief` and `handoff` read its sessions."""

import json

from tests.support.run import kit_json, write


def test_a_failed_command_comes_back(repo):
    call = {"type": "toolCall", "id": "t1", "name": "bash", "arguments": {"command": "make"}}
    messages = [
        {"role": "user", "content": "Build it."},
        {"role": "assistant", "content": [call], "stopReason": "toolUse"},
        {"role": "toolResult", "toolCallId": "t1", "isError": True, "content": "no cc\n\nCommand exited with code 2"},
    ]
    rows = [{"type": "session", "id": "s1", "cwd": str(repo)}, *({"message": message} for message in messages)]
    log = write("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert "You ran: make  (failed: no cc)" in kit_json("brief", log)["text"]
