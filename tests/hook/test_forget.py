"""`forget:` takes messages out of later briefs, and a lone `pin:` lists the pins."""

import pytest

from tests.support.briefs import ran, written, you
from tests.support.hooks import WITH_NOTICES, fire_for_pins, notices_in, prompt_call
from tests.support.logs import LOGS
from tests.support.run import init_from_cache, kit, write


def test_the_message_goes_with_its_replies_and_whatever_else_holds_the_words():
    said = ["Use Yarn here.", ran("corepack enable"), you("Switched."), "Add retries.", ran("yarn add retry", "failed")]
    text = written(*said, you("Added."), "forget: yarn", you("I will not use yarn."), "Use yarnball.")
    assert not any(words in text for words in ("Yarn", "corepack", "Switched.", "yarn add", "forget", "I will not"))
    assert "User: Add retries.\nYou: Added.\n" in text
    assert "Use yarnball." in text


def test_the_rest_of_the_prompt_stays_and_so_do_later_messages():
    text = written("Use yarn.", you("Noted."), "forget: use yarn\nUse pnpm.", you("Switched."), "Is yarn gone?")
    assert "answered.\nUser: Use pnpm.\nYou: Switched.\n" in text
    assert "Is yarn gone?" in text


def test_an_answer_goes_with_the_question_that_it_quotes():
    text = written("Set it up.", you("Shall I use yarn?"), "yes", you("Done."), "forget: yarn", "Go on with the docs.")
    assert "yes" not in text
    assert "yarn" not in text


@pytest.mark.parametrize("prompt", ["forget: the old API", "```\nforget: yarn\n```", "Never forget: yarn is slow"])
def test_a_line_that_forgets_nothing_stays(prompt):
    text = written("Use yarn.", prompt, "Go on with the docs.")
    assert "Use yarn." in text
    assert "forget: " in text


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize("command", ["brief", "handoff"])
def test_it_holds_across_compactions_and_takes_a_pin_too(repo, agent, command):
    log = LOGS[agent]().chat("pin: use yarn", "Run yarn first.", "pin: tabs", "forget: yarn").compact().chat("Port it.")
    text = kit(command, log.save()).stdout
    assert "yarn" not in text
    assert "- tabs" in text


@pytest.mark.parametrize("agent", WITH_NOTICES)
@pytest.mark.parametrize(
    ("prompt", "line"),
    [
        ("Forget: yarn", 'forgot, with the replies, "Use yarn." (2 pins)'),
        ("forget: npm", 'no message holds "npm" (2 pins)'),
        ("pin:", '2 pins: "staging only" and "use tabs"'),
    ],
)
def test_each_gets_a_line_on_screen(repo, agent, prompt, line):
    init_from_cache(f"--agent={agent}")
    log = LOGS[agent]().chat("pin: staging only", "Use yarn.", "pin: use tabs")
    log.save()
    assert notices_in(fire_for_pins(agent, *prompt_call(agent, log, prompt))) == [f"compactkit: {line}"]


def test_quiet_does_not_hide_a_list_that_was_asked_for(repo):
    init_from_cache("--agent=claude")
    write(".compactkit/options.json", {"quiet": True})
    reply = fire_for_pins("claude", *prompt_call("claude", LOGS["claude"](), "pin:"))
    assert notices_in(reply) == ["compactkit: no pins"]
