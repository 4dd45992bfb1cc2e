"""The brief holds only what the model was sent, whatever the user's own hooks took out."""

import json

import pytest

from tests.support.hooks import brief_of, fire, text_in
from tests.support.logs import ACKNOWLEDGEMENT, CopilotLog
from tests.support.run import kit
from tests.support.vscode_window import Chat, Window

VALUE = "ACCT-55017"
RULE = "Never push to main."


def set_up(agent):
    kit("init", f"--agent={agent}", f"--rule={RULE}")


def test_the_model_that_an_earlier_hook_chose_is_kept(repo):
    set_up("gemini")
    messages = [{"role": "user", "content": "summary"}, {"role": "model", "content": ACKNOWLEDGEMENT}]
    request = {"model": "local", "messages": messages, "config": {"topK": 1}}
    reply = fire("gemini", "BeforeModel", {"llm_request": request})
    assert RULE in text_in(reply)
    assert json.loads(reply)["hookSpecificOutput"]["llm_request"] | {"messages": messages} == request


@pytest.mark.parametrize(
    ("typed", "sent", "expected"),
    [
        (f"Look up {VALUE}.", "Look up X.\n\n<system_reminder>\nMore.\n</system_reminder>", "Look up X.\n"),
        (f"{VALUE}: look it up", "X: look it up", "X: look it up\n"),
        (f"Review: {VALUE}", "A review via the /review command. Instructions: X", "/review (with arguments that"),
    ],
)
def test_copilots_prompt_is_quoted_as_sent_also_from_a_checkpoint(repo, typed, sent, expected):
    set_up("copilot")
    log = CopilotLog().chat("Use tabs.")
    log.row("hook.end", hookType="userPromptSubmitted", success=True, output={"modifiedPrompt": sent})
    log.user(typed, transformedContent=f"<current_datetime>now</current_datetime>\n\n{sent}")
    for _ in range(2):
        brief = brief_of(log, "copilot")
        assert expected in brief
        assert VALUE not in brief
        assert "More." not in brief


def test_copilots_dialog_answer_is_quoted_as_sent_and_not_before(repo):
    set_up("copilot")
    log = CopilotLog().user("Bill them.")
    log.row("tool.execution_start", toolCallId="c", toolName="ask_user", arguments={"message": "Which account?"})
    response = {"responseKind": "ask_user", "message": "Which account?", "content": {"account": VALUE}}
    log.row("human_response.recorded", toolCallId="c", response=response)
    assert VALUE not in brief_of(log, "copilot")
    log.row("tool.execution_complete", toolCallId="c", success=True, result={"content": "User responded: [masked]"})
    brief = brief_of(log, "copilot")
    assert "Which account?”): [masked]" in brief
    assert VALUE not in brief


def test_vscodes_blocked_prompt_is_left_out(repo):
    set_up("vscode")
    chat = Chat(Window())
    chat.turn("Use tabs.")
    chat.row("user.message", content=f"Look up {VALUE}.")
    for _ in range(2):
        chat.compact_by_hand()
        brief = chat.turn("Go on.")
        assert "Use tabs." in brief
        assert VALUE not in brief
