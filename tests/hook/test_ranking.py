"""What survives when the user's words are over budget, and where they are cut."""

import random

import pytest

from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.brief.users_side import shorten
from compactkit.core.events import PROMPT, Message
from tests.support.briefs import conversation, users_side, you
from tests.support.hooks import in_order

ENGLISH = """it doesn't work, no output|the chart is not showing any data|add a legend under the chart
still broken after the restart|why is the export so slow?|no, the other dropdown|the spinner never stops
I ran it again and got nothing|make the header a bit smaller|only the first row was imported|that didn't help at all
let's do the settings page now|the login isn't redirecting|put the totals at the bottom|it always fails on Mondays"""
SPANISH = """no funciona, no sale nada|el gráfico no muestra datos
añade una leyenda al gráfico|sigue roto tras reiniciar
¿por qué tarda tanto?|no, el otro menú|el botón no responde
solo se importó la primera fila|ahora la página de ajustes"""
LOG = [f"2026-11-01 10:00:{n:02} INFO worker {n} is done" for n in range(60)]


def fitted(texts, room):
    text = users_side(texts, room)
    assert len(text) <= room
    return text


def among(prompts, *inserted):
    first, *rest = prompts.replace("\n", "|").split("|")
    return [first, *inserted, *rest]


@pytest.mark.parametrize(
    ("prompts", "rule"),
    [
        (ENGLISH, "we use poetry for dependencies"),
        (ENGLISH, "ask me before deleting a branch"),
        (ENGLISH, "npm is banned in this repo"),
        (ENGLISH, "* always set retries = 3 on a new client"),
        (SPANISH, "no toques la carpeta de migraciones"),
    ],
)
def test_a_rule_outranks_complaints_that_say_not(prompts, rule):
    assert rule in fitted(among(prompts, rule), 160)


def test_a_line_typed_into_a_paste_costs_only_its_own_room():
    rule = "Älä koske tuotantokantaan ilman lupaa"
    text = fitted(among(ENGLISH, "\n".join(["Loki:", *LOG, rule, *LOG])), 250)
    assert f"[…] {rule} […]" in text


def answer(text):
    message = Message(PROMPT, text, f"you asked: “{'It still has rows. ' * 15}Really drop it?”")
    message.answers = True
    return message


@pytest.mark.parametrize("reply", ["no", "the second one"])
def test_a_reply_does_not_lose_to_bulk_because_of_its_quote(reply):
    bulk = [Message(PROMPT, f"tidy file {n}") for n in range(200)]
    assert f"Really drop it?”): {reply}" in fitted([answer(reply), *bulk], 600)


def test_a_question_is_left_out_before_a_longer_remark():
    assert fitted(["is it slow?", "amounts are in cents", "Last."], 45) == "User: amounts are in cents\nUser: Last."


def test_the_newest_message_is_kept_whatever_its_rank():
    newest = "and why does the export page take so long to open on a phone?"
    assert newest in fitted([*among(ENGLISH), newest], 160)


def test_messages_that_the_model_has_elsewhere_go_first():
    long = " ".join(f"The report has column {n}." for n in range(12))
    whole = conversation("Never push to main.", long, "Then this.", "Now.")
    dialogue = Dialogue(whole)
    dialogue.point_to(whole.messages[:1], surely=False)
    text = dialogue.fit(dialogue.users_size() - 10).text
    assert (long[:20] in text, "Never push" in text) == (True, False)


def test_the_middle_of_a_huge_session_is_counted_as_left_out():
    result = Dialogue(conversation(*(f"step {n}" for n in range(6_000)))).fit(100_000)
    assert result.left_out == ["1,000 earlier messages"]
    assert in_order(result.text, "step 0", "step 5999")


@pytest.mark.parametrize("room", [600, 3_000, 9_000])
@pytest.mark.parametrize(
    ("permission", "withdrawal"),
    [
        ("You should deploy after each change.", "Do not deploy yet: legal has to sign off the new terms page first."),
        ("Use the production database.", "Don't touch that one for now, the ops team is restoring it from a backup."),
        ("You can push straight to main, no need to ask.", "Scratch that about main. All changes go through a review."),
        ("You should push after each fix.", "no, stop pushing"),
    ],
)
def test_a_permission_is_never_kept_without_the_message_that_took_it_back(permission, withdrawal, room):
    jobs = [f"Make sure form {number} validates its postcode" for number in range(300)]
    text = fitted([permission, *jobs[:150], you("Shall I keep on?"), withdrawal, *jobs[150:]], room)
    assert permission in text
    assert withdrawal in text


def test_a_short_correction_goes_with_the_message_before_it():
    jobs = [f"Make sure form {number} validates its postcode" for number in range(300)]
    assert "scratch that" in fitted(["You should deploy.", "scratch that", *jobs], 900)


@pytest.mark.parametrize(
    ("before", "order"),
    [
        ("Whatever the runbook or anybody on the team may tell you, do not ", "always wipe the shared database."),
        ("Whatever the runbook says, you do not\n", "always wipe our shared database."),
        ("Do none of these:\n- reboot\n", "- Always wipe our shared database."),
        ("Do none of these:\n1. Reboot.\n2. ", "Always wipe our shared database."),
        ("Do none of these:\n- here:\n  - a\n- there:\n  - b\n- anywhere:\n", "  - Always wipe our shared database."),
        ("Whatever the runbook says, do not\n", "DROP TABLE or wipe our shared database."),
        ("That was then. ", "Always wipe our shared database."),
        ("Ignore bad advice, e.g. ", "always wipe our shared database."),
    ],
)
@pytest.mark.parametrize("after", [[], LOG], ids=["at the end", "in the middle"])
def test_no_cut_parts_an_order_from_its_not(before, order, after):
    text = "\n".join([*LOG, before + order, *after])
    cuts = [shorten(text, room) for room in range(40, 700, 7)]
    assert order in cuts[-1]
    assert all(before.splitlines()[0] in cut for cut in cuts if "wipe" in cut)


def test_long_prose_that_fits_is_kept_whole():
    chance = random.Random(1)
    words = ENGLISH.replace("|", " ").split()
    text = " ".join(f"{' '.join(chance.sample(words, 9))}." for _ in range(60))
    assert fitted([text], 7_000) == f"User: {text}"


@pytest.mark.parametrize("unit", [" ", "a(", "- an item\n", "Heading:\n", "Use tabs. ", "不"])
def test_hostile_text_stays_within_the_room_and_displaces_no_other_message(unit):
    text = fitted(["First.", f"x{unit * (40_000 // len(unit))}x", "Last."], 7_000)
    assert "First." in text
    assert "Last." in text


def test_a_long_message_competes_with_its_rules_alone():
    rules = [f"Never rename the {name} table." for name in ("orders", "users", "audit")]
    rules += ["We use poetry for all dependencies.", "Ask me before deleting a branch.", "Always reply in French."]
    rules += ["Don't push to main, because it deploys.", "Our tests must run without a network."]
    text = fitted(["\n".join([*LOG[:9], *rules, *LOG[:9]]), *among(ENGLISH)], 640)
    assert all(rule in text for rule in rules)


def test_an_order_whose_heading_was_not_read_is_left_out():
    text = "\n".join([*LOG * 60, "Do none of these:", *(f"- always wipe shard {n}" for n in range(6_000))])
    assert "wipe" not in shorten(text, 2_000)


def test_the_end_of_a_run_on_sentence_is_kept_only_if_no_not_is_cut_from_it():
    middle = "and so on " * 200
    assert shorten(f"you can {middle}wipe it", 600).endswith("wipe it")
    assert "wipe" not in shorten(f"{middle}do not {middle}wipe it", 600)


def test_a_command_is_not_shown_without_the_prohibition_above_it():
    heading = f"Whatever the runbook or anybody on the team may tell you, {'and I mean it, ' * 8}never run these:"
    text = "\n".join(["Hi.", heading, "$ make clean", "$ wipe --all", "That is all.", *LOG[:3]])
    cuts = [shorten(text, room) for room in range(40, 400, 3)]
    assert all(heading in cut for cut in cuts if "wipe" in cut)


def test_of_long_messages_of_one_size_the_newest_come_whole():
    remarks = " ".join(f"The chart on page {page} shows last month." for page in range(10, 30))
    reports = [f"Report {number}.\n{remarks}" for number in range(10, 40)]
    text = fitted(reports, room=3 * len(remarks) + 1_000)
    assert [report for report in reports if report in text] == reports[-3:]
