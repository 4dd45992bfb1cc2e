import json
import random

import pytest

from compactkit.agents.claude import mock_api
from compactkit.agents.registry import agent_named
from compactkit.history import prices
from tests.support.logs import ClaudeLog
from tests.support.run import kit, kit_json
from tests.support.scripted import scripted


def grown(requests, seed=1):
    """A session that compacted at 167k, and the number of the request after each compaction."""
    log, chance, size, places = ClaudeLog().user("Go."), random.Random(seed), 20_000, []
    for number in range(requests):
        if size >= 167_000:
            log.compact(before=size)
            size, places = 40_000, [*places, number]
        log.reply(tokens=size)
        size += chance.randrange(200, 4_000)
    log.save()
    return places


def test_the_logged_trigger_gives_the_logged_compactions(repo):
    places = grown(400)
    result = kit_json("tune", "--trigger=167000")
    assert [place["request"] for place in result["at_trigger"]["places"]] == places
    by_window = {row["window"]: row for row in result["windows"]}
    assert by_window[200_000]["compactions"] == result["logged_compactions"] == len(places) == 6
    # 400 requests of 2,100 tokens fill the 27,000 between 40k and 67k about 30 times.
    assert by_window[100_000]["compactions"] == pytest.approx(30, abs=2)
    assert by_window[1_000_000]["compactions"] == 0


def test_the_weights_add_up(repo):
    ClaudeLog().user("Go.").reply(tokens=20_000).reply(tokens=70_000).save()
    small, large = kit_json("tune")["windows"][:2]
    growth = 1.25 * 20_000 + 0.05 * 20_000 + 1.25 * 50_000
    assert (large["weighted_input_tokens"], large["mean_context"]) == (growth, 45_000)
    assert small["weighted_input_tokens"] == growth + 5 * 4_000 + 1.25 * 35_000


@pytest.mark.parametrize(
    ("model", "weight", "is_listed"),
    [
        ("claude-fable-5-2", 0.025, True),
        ("us.anthropic.claude-opus-5-6-v1:0", 0.05, True),
        ("anthropic/claude-sonnet-5.6", 0.05, True),
        ("claude-opus-5-6[1m]", 0.05, True),
        ("claude-haiku-4-5-20251001", 0.1, True),
        ("claude-opus-5-9", 0.1, False),
        ("gpt-5", 0.1, False),
        (None, 0.1, False),
    ],
)
def test_each_request_has_its_own_models_price_and_the_price_is_stated(repo, model, weight, is_listed):
    log = ClaudeLog().user("Go.").reply(tokens=20_000).reply(tokens=20_000).reply(tokens=20_000)
    log.rows[-1]["message"]["model"] = model
    log.save()
    result = kit_json("tune")
    assert result["windows"][0]["weighted_input_tokens"] == round((1.25 + 0.05 + weight) * 20_000)
    stated = result["assumptions"][1]
    assert f"{model or 'an unnamed model'} (1 request), a cached token weighs {weight} " in stated
    assert (prices.SOURCE if is_listed else "not in the price table") in stated


@pytest.mark.real
def test_the_table_has_the_prices_that_claude_code_counts(repo, real_agents, monkeypatch):
    assert agent_named("claude").tested in prices.SOURCE
    usage, encode = {}, mock_api.encode

    def with_usage(post, reply, name):
        first, *content, last, stop = encode(post, reply, name)
        first["message"]["usage"] = last["usage"] = {"input_tokens": 0, "output_tokens": 0, **usage}
        return [first, *content, last, stop]

    monkeypatch.setattr(mock_api, "encode", with_usage)
    with scripted("claude", repo) as agent:

        def cost(model, **tokens):
            usage.clear()
            usage.update(tokens)
            return json.loads(agent.run("--model", model, "--output-format=json", "-p", "Hi."))["total_cost_usd"]

        for model, listed in prices.BY_MODEL.items():
            per_input_token = cost(model, input_tokens=1_000) / 1_000
            # The counts differ, so that two wrong prices do not cancel out. A large request shows a higher rate.
            counted = cost(model, cache_read_input_tokens=150_000, cache_creation_input_tokens=7_000, output_tokens=300)
            expected = 150_000 * listed.cache_read + 7_000 * listed.cache_write + 300 * listed.output
            assert counted / per_input_token == pytest.approx(expected), model


def test_a_request_after_the_cache_expired_is_weighed_as_all_new(repo):
    log = ClaudeLog().user("Go.").reply(tokens=20_000).reply(tokens=30_000)
    log.rows[-1]["message"]["usage"].update(cache_read_input_tokens=0, cache_creation_input_tokens=29_995)
    log.save()
    assert kit_json("tune")["windows"][0]["weighted_input_tokens"] == 1.25 * 20_000 + 1.25 * 30_000


def test_it_recommends_a_window_with_a_command_that_works(repo):
    grown(400)
    result = kit_json("tune")
    assert result["recommended"] == 400_000
    kit(*result["command"].split()[1:])
    assert kit_json("window")["window"] == 400_000
    assert "Assumptions:" in kit("tune").output


def test_it_recommends_an_early_size_that_leaves_room_for_a_turn(repo):
    log = ClaudeLog()
    for number in range(150):  # each turn adds 30,000 tokens in ten requests
        if number % 10 == 0:
            log.user(f"Do step {number}.")
        log.reply(tokens=20_000 + 3_000 * number)
    log.save()
    result = kit_json("tune")
    trigger, early = result["recommended"] - 33_000, result["early"]
    assert trigger - 40_000 <= early["size"] < trigger
    assert early["mid_turn"] == 0 < early["mid_turn_without"]
    assert early["command"] in kit("tune").stdout
    kit(*early["command"].split()[1:])
    assert kit_json("window")["compact_early"] == early["size"]


def test_no_early_size_helps_a_session_of_one_long_turn(repo):
    grown(400)
    assert kit_json("tune")["early"] is None


def test_too_little_data_is_said(repo):
    assert "Too little data" in kit("tune").output
    grown(60)
    assert kit_json("tune")["recommended"] is None


def test_what_a_fork_copied_counts_once(repo):
    parent = ClaudeLog().user("Go.")
    for size in (20_000, 90_000, 170_000):
        parent.reply(tokens=size)
    parent.compact(before=170_000).reply(tokens=40_000).save()
    fork = ClaudeLog(start=parent.now)
    fork.rows = [{**row, "sessionId": fork.id} for row in parent.rows]
    fork.user("In the fork.").reply(tokens=50_000).reply(tokens=180_000).compact(before=180_000).save()

    result = kit_json("tune", "--trigger=167000")
    assert result["logged_compactions"] == len(kit_json("report")["compactions"]) == 2
    assert result["requests"] == 6
    assert [place["request"] for place in result["at_trigger"]["places"]] == [2, 5]
