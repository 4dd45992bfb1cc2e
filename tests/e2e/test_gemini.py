import json
import re
import shutil
from dataclasses import replace

import pytest

from compactkit.verify.proof import briefs
from tests.e2e.scenario import compact_once, the_brief

pytestmark = pytest.mark.real


def comparable(request, brief=""):
    """The whole body, less the brief and what differs between runs: ids, process numbers and the folder listing."""
    first, *rest = request.post.body["contents"]
    # Gemini joins the text parts of the one message that a hook has edited.
    first = {**first, "parts": "".join(part["text"] for part in first["parts"])}
    text = json.dumps({**request.post.body, "contents": [first, *rest]}, indent=1)
    if brief:
        text = re.sub(r"(\\n)*" + re.escape(json.dumps(brief)[1:-1]), "", text)
    return re.sub(r"Directory Structure.*?</session_context>|(?<=PGID: )\d+|(?<=_)\d{13}", "", text).splitlines()


def test_the_hook_adds_only_the_brief_and_blocks_nothing_when_the_launcher_is_gone(protected, repo):
    agent = protected("gemini")
    step = replace(agent.model.shell("echo one", "echo two"), text="I will look first.")
    hooked = compact_once(agent, step)
    agent.model.requests.clear()
    agent.session = None
    shutil.rmtree(repo / ".compactkit")

    plain = compact_once(agent, step)

    assert not briefs(plain)
    assert comparable(hooked, the_brief(hooked)) == comparable(plain)
