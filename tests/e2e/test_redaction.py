"""What the user's own hook keeps from the model must not reach it through the brief."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from compactkit.core.errors import UserError
from compactkit.verify.proof import briefs
from tests.e2e.scenario import RULE, TYPED, the_brief, without_compactkit
from tests.support.hooks import FILES, forget_compactkit
from tests.support.run import write
from tests.support.scripted import Compact

pytestmark = pytest.mark.real

VALUE = "ACCT-55017"
LOOK_UP = f"Look up customer {VALUE} today."
MASKED = "Look up customer [masked] today."
BLOCKER = f"if grep -q {VALUE}; then echo refused >&2; exit 2; fi"


def masker(reply):
    """A hook that answers only if its input holds the value. `reply` is Python, with the masked input as `event`."""
    code = f"""import json, sys
text = sys.stdin.read()
event = json.loads(text.replace("{VALUE}", "[masked]"))
if "{VALUE}" in text:
    print(json.dumps({reply}))
"""
    return f"python3 {write(Path.home() / 'mask.py', code)}"


def add_hook(path, event, command, first=False):
    settings = json.loads(Path(path).read_text())
    groups = settings.setdefault("hooks", {}).setdefault(event, [])
    groups.insert(0 if first else len(groups), {"hooks": [{"type": "command", "command": command}]})
    write(path, settings)


def gemini_after_compression(agent, settings, first):
    """The value is in a message that is summarised, and in one that is kept."""
    command = masker('{"hookSpecificOutput": {"llm_request": {"messages": event["llm_request"]["messages"]}}}')
    add_hook(Path(settings).expanduser(), "BeforeModel", command, first)
    agent.say(f"{TYPED} {LOOK_UP}")
    agent.say(f"Now bill {VALUE}.", Compact())
    (request,) = agent.model.after_compactions()
    assert VALUE not in request.text
    assert "Now bill [masked]." in request.text
    return request


@pytest.mark.parametrize("settings", [FILES["gemini"], "~/.gemini/settings.json"])
def test_geminis_earlier_hook_keeps_its_edit_and_the_log_is_withheld(protected, settings):
    brief = the_brief(gemini_after_compression(protected("gemini"), settings, first=True))
    assert RULE in brief
    assert "withheld" in brief
    assert TYPED not in brief


def test_geminis_later_hook_redacts_the_whole_brief(protected):
    assert MASKED in the_brief(gemini_after_compression(protected("gemini"), FILES["gemini"], first=False))


def test_geminis_earlier_hook_keeps_its_edit_without_compactkit(protected):
    agent = protected("gemini")
    forget_compactkit()
    without_compactkit(agent)
    assert briefs(gemini_after_compression(agent, FILES["gemini"], first=True)) == []


@pytest.mark.parametrize(
    ("event", "reply"),
    [
        ("userPromptSubmitted", '{"modifiedPrompt": event["prompt"]}'),
        ("userPromptTransformed", '{"modifiedTransformedPrompt": event["transformedPrompt"]}'),
    ],
)
def test_copilots_brief_has_a_prompt_and_its_pin_as_rewritten(protected, event, reply):
    agent = protected("copilot")
    hooks = {event: [{"type": "command", "bash": masker(reply)}]}
    write(Path.home() / ".copilot/hooks/mask.json", {"version": 1, "hooks": hooks})
    agent.say(f"{LOOK_UP}\npin: never bill {VALUE}")
    agent.say("Now rename the helpers.", Compact())

    (request,) = agent.model.after_compactions()
    brief = the_brief(request)
    assert MASKED in brief
    assert "never bill [masked]" in brief
    assert VALUE not in brief


@pytest.mark.parametrize(
    ("name", "settings", "event"),
    [
        ("claude", FILES["claude"], "UserPromptSubmit"),
        ("codex", FILES["codex"], "UserPromptSubmit"),
        ("gemini", FILES["gemini"], "BeforeAgent"),
        ("copilot", FILES["copilot"], "userPromptSubmitted"),
    ],
)
def test_a_blocked_prompt_stays_out(protected, name, settings, event):
    agent = protected(name)
    if name == "copilot":
        hook = {"type": "command", "bash": masker('{"decision": "block", "reason": "refused"}')}
        write(".github/hooks/guard.json", {"version": 1, "hooks": {event: [hook]}})
    else:
        add_hook(settings, event, BLOCKER)
    agent.say(TYPED)
    with suppress(UserError):  # Copilot exits with an error
        agent.say(LOOK_UP)
    agent.say("Now rename the helpers.", Compact())

    (request,) = agent.model.after_compactions()
    assert RULE in the_brief(request)
    assert TYPED in request.text
    assert not any(VALUE in request.text for request in agent.model.requests)


@pytest.mark.parametrize(("name", "event"), [("codex", "PostToolUse"), ("gemini", "AfterTool")])
def test_an_error_line_that_a_hook_replaced_stays_out(protected, name, event):
    agent = protected(name)
    write("error.txt", f"error: no account {VALUE}")
    add_hook(FILES[name], event, masker('{"decision": "block", "reason": "withheld by policy"}'))
    agent.say(TYPED, agent.model.shell("cat error.txt; exit 1"))
    agent.say("Now rename the helpers.", Compact())

    (request,) = agent.model.after_compactions()
    assert "You ran: cat error.txt; exit 1  (failed: withheld by policy)" in the_brief(request)
    assert not any(VALUE in request.text for request in agent.model.requests)
