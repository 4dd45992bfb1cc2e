"""A reply that means nothing alone comes with what it answers."""

import pytest

from tests.support.hooks import brief_of, configure, in_order
from tests.support.logs import LOGS, ClaudeLog
from tests.support.offers import LAYOUTS, offer, stores_in
from tests.support.run import init_from_cache, kit


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", "Deploys go through the release train.")
    configure("history: user")  # the quotes stand in for the agent's side


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize("command", ["brief", "handoff"])
def test_every_agents_decisions_are_kept(agent, command):
    configure("history: on")
    log = LOGS[agent]().user("Add storage.").reply(offer(LAYOUTS["numbers"], "ABC")).user("B")
    log.reply("It still has rows. Really drop it?").user("no, keep it").reply("Shall I add an index?").user("yes")
    text = kit(command, log.reply().chat(*(f"Job {number}." for number in range(9))).save()).stdout
    assert in_order(text, "B. SQLite file", "want?\nUser: B\n", "drop it?\nUser: no, keep it", "index?\nUser: yes")


@pytest.mark.parametrize("agent", ["claude", "copilot", "codex", "gemini"])
@pytest.mark.parametrize("refusal", ["no, keep it", "keep it", "no", "Nope, thanks!", "no, go on", "nein danke"])
def test_a_refusal_is_never_dropped_and_never_reopens_what_it_refuses(agent, refusal):
    log = LOGS[agent]().user("Delete the old customers table.").reply("Really?").user(refusal)
    assert "in progress\nUser: Delete" not in kit("brief", log.save()).stdout
    log.reply().user("Drop the index.").reply("Really?").user(refusal).reply().chat("Last.")
    for command in ("brief", "handoff"):
        assert kit(command, log.save()).stdout.count(f" {refusal}\n") == 2


def test_an_accepted_offer_is_the_task():
    log = ClaudeLog().user("Do we store totals?").reply("No. Shall I add a column?").user("yes please").tool()
    text = brief_of(log)
    assert in_order(text, "Do we store", "in progress\nUser (you asked: “No. Shall I add a column?”): yes please")


def test_after_a_rewind_the_new_answer_is_to_the_old_question():
    log = ClaudeLog().user("Add storage.").reply(offer(LAYOUTS["numbers"]))
    asked = log.parent
    log.user("1").reply("1. Install it.\n2. Start it.\nGo ahead?").parent = asked
    assert stores_in(brief_of(log.user("2").tool())) == [2]


def test_a_corrected_answer_is_to_the_same_question():
    log = ClaudeLog().user("Add storage.").reply(offer(LAYOUTS["numbers"])).user("1")
    assert stores_in(brief_of(log.user("[Request interrupted by user]").user("3"))) == [1, 3]


def test_a_new_request_after_the_answer_is_no_second_answer():
    log = ClaudeLog().user("Add storage.").reply(offer(LAYOUTS["numbers"])).user("1").tool()
    assert "in progress\nUser: Now make the backoff configurable.\n" in brief_of(
        log.user("Now make the backoff configurable.")
    )


def test_a_dialogs_answer_comes_once_with_its_options_description():
    options = [{"label": "Redis", "description": "Shared by all hosts"}, {"label": "Memory", "description": "NOISE"}]
    outcome = {
        "questions": [{"question": "Which cache?", "options": options}, {"question": "How big?"}],
        "answers": {"Which cache?": "Redis", "How big?": "small, we pay for it"},
        "annotations": {"How big?": {"notes": "small, we pay for it"}, "Which cache?": {"notes": "version 7"}},
    }
    text = brief_of(ClaudeLog().user("Add a cache.").tool("AskUserQuestion", toolUseResult=outcome))
    assert "User (you asked: “Which cache? … Redis: Shared by all hosts”): Redis\n  version 7\n" in text
    assert (text.count("we pay for it"), text.count("NOISE")) == (1, 0)


def test_a_key_in_a_quote_is_masked_before_it_is_cut():
    key = "sk-ant-" + "a1B2" * 150
    log = ClaudeLog().user("Deploy.").reply(f"I will use {key} for it. Go ahead?").user("yes").reply()
    assert "a1B2" not in kit("handoff", log.save()).stdout
