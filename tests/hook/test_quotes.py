"""Which part of the agent's message a reply is quoted with."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.core.dialogue.quote import MAX_QUOTE, attach_quote
from compactkit.core.events import PROMPT, Message
from tests.support.offers import LAYOUTS, PADDING, offer, stores_in


def quote(reply, message):
    said = Message(PROMPT, reply)
    attach_quote(said, message)
    return said.about


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("reply", ["option 2", "let's go with option #2, but keep it small"])
def test_a_choice_comes_with_the_question_and_that_option_alone(layout, reply):
    about = quote(reply, offer(LAYOUTS[layout]))
    assert (stores_in(about), "Which store do you want?" in about) == ([2], True)


@pytest.mark.parametrize(
    ("labels", "reply", "picked"),
    [
        ("123", "2", [2]),
        ("123", "do 1 and 3", [1, 3]),
        ("123", "not 1. Try 2-3", [1, 2, 3]),
        ("123", "yes, all of them", [1, 2, 3]),
        ("ABC", "B", [2]),
        ("ABC", "b.", [2]),
        ("ABC", "A is fine, but add a log", [1]),
    ],
)
def test_the_ways_to_pick(labels, reply, picked):
    assert stores_in(quote(reply, offer(LAYOUTS["numbers"], labels))) == picked


def test_a_count_picks_nothing():
    assert stores_in(quote("write a checklist for the 3 improvement", offer(LAYOUTS["numbers"])) or "") != [3]


@pytest.mark.parametrize(
    "reply",
    [
        "A new page for the settings would help, with a form for each of the account's fields and a save button.",
        "Now write 2 tests for the importer and check all usages of the old helper before you remove anything at all.",
        "can you explain how the cache works?",
    ],
)
def test_a_message_that_stands_by_itself_gets_no_quote(reply):
    assert quote(reply, offer(LAYOUTS["numbers"])) is None


@pytest.mark.parametrize(("reply", "message"), [("thanks", PADDING), ("continue", PADDING), ("yes", "Done.")])
def test_nothing_is_quoted_where_nothing_was_offered(reply, message):
    assert quote(reply, message) is None


def test_do_it_comes_with_the_end_of_what_was_proposed():
    assert quote("Do it.", f"{PADDING}You can delete the alias.").endswith("You can delete the alias.”")


@given(st.sampled_from(["yes", "2", "all", "B and C"]), st.text("12ABC.)?| \n#*-”xyz", max_size=2_000))
def test_a_quote_is_short_and_cannot_end_its_own_label(reply, message):
    about = quote(reply, f"{message}\n{message}") or ""
    assert len(about) < MAX_QUOTE + 30
    assert "\n" not in about
    assert "”)" not in about


@pytest.mark.parametrize("reply", ["commit these changes", "push all of it"])
def test_handing_in_finished_work_picks_nothing_from_its_report(reply):
    about = quote(reply, f"I added these:\n1. A test of the parser\n2. A test of the writer\n\n{PADDING}All pass.")
    assert (about.endswith("All pass.”"), "parser" in about) == (True, False)
