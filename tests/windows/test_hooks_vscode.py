"""VS Code's hook commands for Windows."""

import json
import shutil
from pathlib import Path

import pytest

from compactkit.core.events import LATER_PART
from tests.support.powershell import needs_powershell, reply_of, start_powershell
from tests.support.run import kit
from tests.support.vscode_window import HOOK_FILE, Chat, Window

pytestmark = [needs_powershell, pytest.mark.real, pytest.mark.slow]
RULE = "Write größer → 中文."
WORDS = "Never rename the 名前 column."


def run_in_powershell(event, payload):
    command = json.loads(Path(HOOK_FILE).read_text())["hooks"][event][0]["powershell"]
    return reply_of(start_powershell(command), payload)


@pytest.fixture
def chat(repo):
    kit("init", "--agent=vscode", "--rule", RULE)
    chat = Chat(Window(run_in_powershell, logs="1/window1/exthost"))
    assert chat.prompt(WORDS) == ""
    chat.reply()
    return chat


def test_each_sign_brings_one_brief(chat):
    def check(text):
        assert RULE in text
        assert WORDS in text

    chat.compact_by_hand()
    check(chat.prompt("Go on."))
    assert chat.tool() == ""

    chat.compact_in_foreground()
    check(chat.tool(success=False))
    check(chat.tool())
    chat.reply()
    chat.save()
    assert chat.prompt("Rename it.") + chat.tool() + chat.tool() == ""

    chat.apply_summary()
    chat.reply()
    chat.save()
    check(chat.prompt("And on."))
    assert chat.tool() == ""


def test_copilot_cli_and_a_missing_launcher_get_no_reply_and_no_error(chat):
    assert run_in_powershell("PreToolUse", {"session_id": "s1"}) == ""
    shutil.rmtree(".compactkit")
    assert chat.tool() == ""


def test_what_a_tools_result_cannot_hold_comes_with_the_next_prompt(chat):
    for number in range(8):
        chat.row("user.message", content=f"Look at part{number}.")
        chat.reply(f"Finding {number}. " + "Some words to fill the room. " * 50)
    chat.prompt("Fix them.")
    chat.compact_in_foreground()
    assert "More of it comes" in chat.tool()
    chat.reply()
    assert chat.prompt("Go on.").startswith(LATER_PART)
