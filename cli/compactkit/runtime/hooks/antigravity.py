"""Antigravity, from its documentation, untested: `PreInvocation` delivers once after each new checkpoint."""

from __future__ import annotations

from compactkit.runtime.brief import Audience
from compactkit.runtime.hooks import utf8_bytes
from compactkit.runtime.jsonl import Log
from compactkit.runtime.logs.antigravity import read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from compactkit.runtime.call import Call

AUDIENCE = Audience(10_000, utf8_bytes)  # no cap is documented


def respond(call: Call) -> object:
    text = call.brief(AUDIENCE, read, Log(call.field("transcriptPath")))
    return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]}
