"""What `recall` shows around a message, and what it ranks first."""

import json

import pytest

from compactkit.core.events import MARKER
from tests.support.logs import LOGS, ClaudeLog, CodexLog, GeminiLog
from tests.support.run import kit, kit_json

QUESTION = (
    "There are two ways.\n\n1. Postgres, a new service\n2. SQLite file, no new service\n\nWhich store do you want?"
)


pytestmark = pytest.mark.usefixtures("repo")


def best(query, *options):
    return kit_json("recall", query, *options)["matches"][0]


def around(match):
    return [[(turn["role"], turn["text"]) for turn in match["exchange"][side]] for side in ("before", "after")]


@pytest.mark.parametrize("agent", LOGS)
def test_a_question_comes_with_its_answer_and_an_answer_with_its_question(agent):
    LOGS[agent]().user("Add persistence.").reply(QUESTION).user("let's do 2, thanks").reply("Written.").save()
    assert around(best("sqlite")) == [[("user", "Add persistence.")], [("user", "let's do 2, thanks")]]
    assert around(best("thanks")) == [[("assistant", " ".join(QUESTION.split()))], [("assistant", "Written.")]]
    assert around(best("persistence"))[1][-1] == ("user", "let's do 2, thanks")
    assert "] user: let's do 2, thanks\n" in kit("recall", "sqlite").output


def test_the_chosen_option_is_shown_when_the_match_is_far_from_it():
    reply = "The ledger must survive a restart. " + "More about that. " * 100 + "\n\n" + QUESTION
    ClaudeLog().user("Go.").reply(reply).user("let's do 2").save()
    output = kit("recall", "ledger restart").output
    assert output.index("The ledger") < output.index("2. SQLite file") < output.index("user: let's do 2")


@pytest.mark.parametrize("calls", [30, 200, 1500])
def test_the_exchange_spans_a_long_turn(calls):
    log = ClaudeLog().chat("An earlier request.").user("Add persistence.")
    for _ in range(calls):
        log.tool()
    log.reply(QUESTION).user("/compact").compact().user("let's do 2").reply().save()
    assert around(best("sqlite")) == [[("user", "Add persistence.")], [("user", "let's do 2")]]
    assert around(best("persistence"))[1][-1] == ("user", "let's do 2")


def test_a_dialog_is_found_by_its_question_among_tool_output():
    question = {"question": "Which cache eviction?", "options": [{"label": "LRU", "description": "drop the oldest"}]}
    outcome = {"questions": [question], "answers": {question["question"]: "LRU"}}
    log = ClaudeLog().user("Go.")
    for number in range(200):
        log.tool(output=f"cache eviction {number}")
    answered = 'User has answered your questions: "Which cache eviction?"="LRU".' + " Go on." * 300
    log.tool("AskUserQuestion", {"questions": [question]}, answered, toolUseResult=outcome).save()
    match = best("cache eviction")
    assert (match["role"], match["text"]) == ("user", "LRU")
    assert around(match)[0] == [("assistant", "Which cache eviction? … LRU: drop the oldest")]


def test_an_answer_that_was_rewound_is_not_given_as_the_answer():
    log = CodexLog().user("Add persistence.").reply(QUESTION).user("let's do 1, hastily").reply()
    log.event("thread_rolled_back", num_turns=1).user("let's do 2").reply().save()
    assert around(best("sqlite"))[1] == [("user", "let's do 2")]
    assert best("hastily")["rewound"]
    assert "user (later rewound)\n" in kit("recall", "hastily").output


@pytest.mark.parametrize("has_failed", [False, True])
def test_a_message_that_a_compaction_logged_again_is_no_answer(has_failed):
    log = GeminiLog().chat("yes, delete it", *(f"Step {number}." for number in range(100)))
    log.user("Add persistence.").reply(QUESTION)
    if has_failed:
        removed = [row["id"] for row in log.rows if "id" in row]
        log.user("yes, delete it").rows.append({"$patch": {"removeIds": removed}})
    else:
        log.compact(kept=["yes, delete it"])
    log.user("let's do 2").reply().save()
    assert around(best("sqlite"))[1] == [("user", "let's do 2")]


def test_no_message_is_printed_twice():
    texts = [f"The quota is step {number}." for number in range(6)]
    log = ClaudeLog()
    for prompt, reply in zip(texts[::2], texts[1::2], strict=True):
        log.user(prompt).reply(reply)
    log.save()
    output = kit("recall", "quota").output
    assert [output.count(text) for text in texts] == [1] * 6
    assert len(kit_json("recall", "quota")["matches"]) == 6


@pytest.mark.parametrize("scope", [[], ["--all"]])
@pytest.mark.parametrize("budget", [500, 900, 4000])
def test_the_budget_includes_the_exchanges(budget, scope):
    log = ClaudeLog()
    for number in range(20):
        log.user(f"quota {number} " + "ask \x1b " * 200).reply(f"quota {number} " + "tell " * 200 + QUESTION)
    log.save()
    output = kit("recall", "quota", "--limit=50", f"--budget={budget}", *scope).output
    assert budget / 2 < len(output) <= budget
    assert "quota" in output


@pytest.mark.parametrize("speaker", ["user", "assistant"])
def test_what_people_said_outranks_many_stray_matches(speaker):
    log = ClaudeLog().user("Go.")
    said = "For the retry policy, give up after three attempts. " + "That is long enough for anyone. " * 10
    log.user(said) if speaker == "user" else log.reply(said)
    for number in range(400):
        log.tool(output=f"policy.py:{number}: retry")
    log.reply().save()
    match = best("retry policy")
    assert (match["role"], match["text"][:20]) == (speaker, said[:20])


@pytest.mark.parametrize("query", ["E_CONN_4012", "upload failed E_CONN_4012", "connection refused by upstream peer"])
def test_an_error_that_only_a_tool_printed_is_first(query):
    log = ClaudeLog().chat(*(f"The upload failed, so check connection {number}." for number in range(100)))
    log.tool(output="noise\n" * 500 + "E_CONN_4012: connection refused by upstream peer\n" + "noise\n" * 500).save()
    assert "E_CONN_4012" in best(query)["text"]


def test_echoes_do_not_crowd_out_the_source():
    source = "Keep the invoice numbers sequential. " + "The auditors ask for it. " * 20
    log = ClaudeLog().user(source).reply().tool(output="gaps in invoice numbers: 7, 9" + " ." * 2000)
    log.save()
    earlier = [kit("recall", "invoice numbers").output, json.dumps(kit_json("recall", "invoice numbers"), indent=2)]
    for number in range(100):
        log.compact(f"invoice numbers {number}").hook(f"{MARKER}\ninvoice numbers {number}")
        log.tool(output=f"{MARKER}\ninvoice numbers {number}").user(
            f"# Handoff from a session\ninvoice numbers {number}"
        )
        log.tool(output=f"{earlier[number % 2]} {number}").tool(output=earlier[0].partition("\n")[2] + str(number))
    log.save()
    first, second, *_ = kit_json("recall", "invoice numbers")["matches"]
    assert first["text"].startswith("Keep the invoice")
    assert second["text"].startswith("gaps in invoice")


def test_a_word_that_is_also_a_json_key_counts():
    log = ClaudeLog().chat(*(f"Expire cookie {number}." for number in range(200)))
    log.chat("Expire the session after an hour. " + "That is what the bank wants. " * 20).save()
    assert best("expire session")["text"].startswith("Expire the session")
