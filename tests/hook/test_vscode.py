"""VS Code's signs of a compaction, as tests/vscode saw the real editor leave them."""

import json
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from compactkit.agents.vscode import transcript
from compactkit.core import platform
from compactkit.core.events import ATTACHED, LATER_PART, MARKER, REPORT, RUN
from tests.support.checkpoints import read_with_checkpoint
from tests.support.run import init_from_cache, kit, write
from tests.support.vscode_window import Chat, Window, bash_commands

RULE = "Never push to main."
WORDS = "Never touch billing."


@pytest.fixture
def window(repo):
    init_from_cache("--agent=vscode", "--agent=copilot", "--rule", RULE)
    return Window()


@pytest.fixture
def chat(window):
    chat = Chat(window)
    assert chat.turn(WORDS) == ""
    return chat


def is_one_brief(text):
    return text.count(MARKER) == 1 and RULE in text and WORDS in text


def assert_nothing_more(chat):
    """Neither the running turn's notice nor the finished turn's summary brings a second brief."""
    assert chat.tool() == ""
    chat.save()
    assert chat.tool() == ""
    chat.reply()
    chat.save()
    assert chat.turn("Thanks.") == ""


def test_with_nothing_due_the_gate_lets_no_call_through(window):
    chat = Chat(window)
    assert chat.turn(WORDS) == ""
    chat.save()
    assert chat.turn("Go on.") == ""
    assert not Path(platform.state_folder(os.environ), "vscode").exists()

    chat.compact_by_hand()
    chat.save()
    assert is_one_brief(chat.turn("Now add retries."))


@pytest.mark.parametrize("logs", ["1/exthost2", "1/window3/exthost"], ids=["server", "desktop"])
@pytest.mark.parametrize("zone", ["UTC", "XXX-9", "YYY8"])
def test_the_prompt_after_slash_compact_delivers(window, logs, zone, local_zone):
    local_zone(zone)
    chat = Chat(Window(logs=logs))
    chat.turn(WORDS)
    chat.compact_by_hand()

    text = chat.prompt("Now add retries.")
    assert is_one_brief(text)
    assert "Now add retries." not in text
    assert_nothing_more(chat)


@pytest.fixture
def local_zone():
    def change(zone):
        os.environ["TZ"] = zone
        time.tzset()

    yield change
    change("UTC")


def test_the_tool_after_a_foreground_compaction_delivers(chat):
    chat.prompt("Port the parser.")
    chat.tool()
    chat.compact_in_foreground()

    text = chat.tool()
    assert is_one_brief(text)
    assert "## The request in progress\nUser: Port the parser." in text
    assert_nothing_more(chat)


def test_a_brief_that_went_with_a_failing_tool_is_sent_again(chat):
    chat.prompt("Port the parser.")
    chat.tool()
    chat.compact_in_foreground()
    assert is_one_brief(chat.tool(success=False))
    assert is_one_brief(chat.tool())
    assert chat.tool(success=False) == ""
    assert_nothing_more(chat)


def test_precompact_is_enough_where_the_editor_keeps_no_log(chat, window):
    chat.prompt("Port the parser.")
    chat.compact_in_foreground()
    shutil.rmtree(window.logs)
    window.logs = window.data / "elsewhere"
    assert is_one_brief(chat.tool())
    assert_nothing_more(chat)


def test_precompact_with_nothing_to_summarise_sends_nothing(window):
    chat = Chat(window)
    chat.prompt("A huge paste.")
    chat.hook("PreCompact")
    window.skip_summary()
    assert chat.tool() == ""


@pytest.mark.parametrize(("debug", "hosted"), [(True, False), (False, True), (True, True)])
def test_a_logged_background_summary_is_answered_once_it_is_finished(chat, window, debug, hosted):
    chat.prompt("Rename it.")
    chat.tool()
    if debug:
        window.start_background()
        assert chat.tool() == ""
    if hosted:
        window.finish_hosted_background()
    if debug:
        window.finish_background()

    assert is_one_brief(chat.tool())
    chat.apply_summary(spared=2 if debug else 1)
    assert_nothing_more(chat)


def test_a_background_summary_may_begin_after_a_slow_tool(chat, window):
    chat.prompt("Run the tests.")
    chat.tool()
    *before, completed = chat.transcript.read_text().splitlines(keepends=True)
    long_ago = re.sub(r'"timestamp":"\d{4}', '"timestamp":"2020', "".join(before))
    write(chat.transcript, long_ago + completed)
    window.start_background()
    window.finish_background()
    assert is_one_brief(chat.tool())


@pytest.mark.parametrize("turn_is_over", [False, True])
def test_a_background_summary_that_only_the_saved_chat_shows_is_answered(chat, turn_is_over):
    for _ in range(2):
        chat.prompt("Rename it.")
        chat.tool()
        chat.tool()
        chat.apply_summary()
        assert chat.tool() == ""
        if turn_is_over:
            chat.reply()
        chat.save()
        assert is_one_brief(chat.prompt("Go on.") if turn_is_over else chat.tool())
        assert_nothing_more(chat)


def test_a_summary_that_spares_the_last_brief_needs_no_other(chat):
    chat.compact_by_hand()
    assert is_one_brief(chat.prompt("Go on."))
    chat.apply_summary(spared=0)
    assert_nothing_more(chat)


def test_each_compaction_gets_its_own_brief(chat):
    for _ in range(3):
        chat.compact_by_hand()
        assert is_one_brief(chat.turn("Go on."))


def test_a_reloaded_window_has_another_log(chat):
    chat.compact_by_hand()
    assert is_one_brief(chat.turn("Go on."))
    chat.window = Window(logs="20261226T210345/exthost2")
    chat.compact_by_hand()
    assert is_one_brief(chat.turn("Go on."))


@pytest.mark.parametrize("kind", ["manual", "foreground", "background"])
def test_another_chat_in_the_window_gets_nothing(chat, window, kind):
    other = Chat(window, "chat-2")
    other.turn("Use tabs.")
    if kind == "manual":
        chat.compact_by_hand()
        chat.save()
        assert other.turn("More.") == ""
        text = chat.prompt("Go on.")
    else:
        other.prompt("More.")
        chat.prompt("Go on.")
        if kind == "foreground":
            chat.compact_in_foreground()
        else:
            window.start_background()
            window.finish_background()
        assert other.tool() == ""
        text = chat.tool()
    assert is_one_brief(text)
    assert "Use tabs." not in text
    assert Chat(window, "chat-3").turn("A new chat.") == ""


def test_parallel_tool_calls_deliver_one_brief(chat):
    chat.prompt("Port the parser.")
    chat.compact_in_foreground()
    with ThreadPoolExecutor() as pool:
        assert is_one_brief("".join(pool.map(lambda _: chat.hook("PreToolUse"), range(4))))


def test_the_brief_waits_for_a_subagent_to_finish(chat, window):
    chat.prompt("Look into it.")
    window.start_background()
    chat.tool("runSubagent", prompt="Search the logs.")
    started_by = f"c{chat.calls}"
    chat.row("user.message", content="Search the logs.")
    window.finish_background()
    assert chat.tool() + chat.tool() == ""
    chat.row("tool.execution_complete", toolCallId=started_by)
    assert is_one_brief(chat.tool())
    assert chat.tool() == ""


def test_a_tools_brief_stays_below_the_size_that_is_moved_to_a_file(chat):
    for number in range(6):
        chat.turn(f"Message {number}. " + "Some words 😀😀 to fill the room. " * 60)
    chat.compact_by_hand()
    assert len(chat.prompt("Go on.")) > 11_000
    chat.compact_in_foreground()
    assert 6_000 < len(chat.tool().encode("utf-16-le")) // 2 <= 8_192 - 46


def test_a_command_is_known_to_have_failed_once_the_chat_is_saved(chat):
    chat.prompt("Build it.")
    chat.run("make lint", "error: only a word")
    chat.run("make test", "FAILED test_totals\x1b[?2004h\r\n", status=2)
    chat.reply()
    chat.compact_by_hand()
    assert "You ran: make lint\nYou ran: make test\n" in chat.turn("Go on.")
    chat.compact_by_hand()
    chat.save()
    assert "You ran: make lint\nYou ran: make test  (failed: FAILED test_totals)\n" in chat.turn("Go on.")


def test_of_a_subagent_only_the_report_comes_back_with_or_without_a_checkpoint(chat):
    chat.prompt("Look into it.")
    chat.row("tool.execution_start", toolName="read_file", arguments={"filePath": "/skills/tidy/SKILL.md"})
    chat.tool("runSubagent", prompt="Search the logs.")
    started_by = f"c{chat.calls}"
    chat.row("user.message", content="Search the logs.")
    chat.run("grep -r cache logs")
    chat.reply("It is the cache.")
    chat.row("tool.execution_complete", toolCallId=started_by, success=True)
    chat.row("tool.execution_start", toolCallId="m", toolName="mcp_tracker_post", arguments={"issue": 7})
    chat.row("tool.execution_complete", toolCallId="m", success=False)
    for _ in range(2):
        *_, skill, report, run = read_with_checkpoint(transcript.read, chat.transcript).both_sides
        assert [(message.role, message.text, message.about) for message in (skill, report, run)] == [
            (ATTACHED, "/skills/tidy/SKILL.md", "skill"),
            (REPORT, "It is the cache.", None),
            (RUN, 'mcp_tracker_post {"issue": 7}', "the log does not say why"),
        ]


def brief_in_mid_turn(chat):
    """Of a chat that is too long for a tool's result. Gives the brief and the agent's findings."""
    findings = [f"Finding {number}. {'Some words to fill the room. ' * 50}End." for number in range(10)]
    for number, finding in enumerate(findings):
        chat.row("user.message", content=f"Look at part{number}.")
        chat.reply(finding)
    chat.prompt("Fix them.")
    chat.compact_in_foreground()
    return chat.tool(), findings


def test_what_a_tools_result_cannot_hold_comes_with_the_next_prompt(chat):
    first, findings = brief_in_mid_turn(chat)
    assert "More of it comes with the user's next message." in first
    assert chat.tool() == ""
    chat.reply()
    second = chat.prompt("forget: part3")
    assert second.startswith(LATER_PART)
    assert [(first + second).count(finding) for finding in findings] == [1, 1, 1, 0, 1, 1, 1, 1, 1, 1]
    assert RULE not in second
    assert_nothing_more(chat)


def test_a_new_compaction_supersedes_the_rest(chat):
    brief_in_mid_turn(chat)
    chat.reply()
    chat.compact_by_hand()
    assert is_one_brief(chat.prompt("Go on."))
    assert_nothing_more(chat)


def test_a_tools_input_cannot_name_another_chat(chat, window):
    other = Chat(window, "chat-2")
    other.prompt("Use tabs.")
    chat.prompt("Go on.")
    chat.compact_in_foreground()
    assert other.tool(session_id=chat.id, transcript_path=str(chat.transcript)) == ""
    assert is_one_brief(chat.tool(content="x" * 3_000_000))


@pytest.mark.parametrize("damage", [b"", b"\xff\x00{", b'{"kind":0,"v":{"requests":[1,{"result":[]}]}}\n'])
def test_damaged_records_and_saved_chats_cost_no_brief(chat, damage):
    state = Path(platform.state_folder(os.environ))
    for path in (chat.saved, state / f"vscode/{chat.id}.json", state / f"pending/seen.{chat.id}"):
        write(path, damage)
    chat.compact_by_hand()
    assert is_one_brief(chat.turn("Go on."))


def test_copilot_cli_gets_nothing_from_these_hooks(window):
    payload = {"session_id": "s1", "transcript_path": str(Path.home() / ".copilot/session-state/s1/events.jsonl")}
    assert [bash_commands()(event, payload) for event in ("PreCompact", "PreToolUse", "UserPromptSubmit")] == [""] * 3


def test_no_hook_fails_when_the_launcher_is_gone_or_broken(chat):
    for break_it in (lambda: write(".compactkit/hook.sh", "if then"), lambda: shutil.rmtree(".compactkit")):
        break_it()
        chat.prompt("Go on.")
        chat.compact_in_foreground()
        assert chat.tool() == ""


def test_team_local_and_global_setups_together_send_one_brief(window, home):
    kit("init", "--local", "--agent=vscode")
    kit("init", "--global", "--agent=vscode")
    files = (".github/hooks/compactkit-vscode.local.json", home / ".copilot/hooks/compactkit-vscode.json")
    window.runners = [*map(bash_commands, files), *window.runners]
    chat = Chat(window)
    chat.turn(WORDS)
    chat.compact_by_hand()
    assert is_one_brief(chat.prompt("Go on."))
    chat.tool()
    chat.compact_in_foreground()
    assert is_one_brief(chat.tool())
    assert_nothing_more(chat)


def test_a_state_folder_that_cannot_be_written_still_gets_one_brief(window, home):
    os.environ["XDG_STATE_HOME"] = str(write(home / "a file", ""))
    chat = Chat(window)
    chat.turn(WORDS)
    chat.compact_by_hand()
    assert is_one_brief(chat.prompt("Go on."))
    assert_nothing_more(chat)


def test_the_record_of_deliveries_is_private_and_holds_no_words(chat):
    chat.compact_by_hand()
    chat.prompt("Go on.")
    folder = Path(platform.state_folder(os.environ), "vscode")
    record = json.loads((folder / f"{chat.id}.json").read_text())
    assert {**record, "delivered": len(record["delivered"])} == {"version": 1, "delivered": 1, "postponed": False}
    assert folder.stat().st_mode & 0o077 == 0
