"""pi's settings.json as people mistype it."""

import json

import pytest

from compactkit.core.errors import UserError
from tests.support.run import kit, kit_json, write
from tests.support.scripted import scripted


@pytest.fixture
def settings(repo, home):
    write(home / ".pi/agent/models.json", {"providers": {"acme": {"models": [{"id": "big"}]}}})
    return home / ".pi/agent/settings.json"


@pytest.mark.parametrize(("typed", "window"), [("30000", 98_000), ("30000.0", 98_000), ("3e4", 98_000), ("0", 128_000)])
def test_any_whole_number_is_a_reserve(settings, typed, window):
    write(settings, f'{{"compaction": {{"reserveTokens": {typed}}}}}')
    assert kit_json("window", "--agent=pi", "--model=acme/big")["window"] == window


@pytest.mark.parametrize("value", ["30000", "30k", -1, 0.5, True, None])
def test_another_reserve_is_refused_with_its_line(settings, value):
    write(settings, json.dumps({"compaction": {"reserveTokens": value}}, indent=2))
    assert "settings.json:3: pi stops with an error" in kit("window", "--agent=pi", status=1).output


def test_a_models_own_reserve_does_not_hide_a_wrong_general_one(settings):
    write(settings, {"compaction": {"reserveTokens": None, "modelOverrides": {"acme/big": {"reserveTokens": 9}}}})
    assert "pi stops with an error" in kit("window", "--agent=pi", "--model=acme/big", status=1).output


@pytest.mark.parametrize("value", ["30000", None])
@pytest.mark.parametrize("key", ["reserveTokens", "keepRecentTokens"])
def test_doctor_reports_a_mistyped_number_once(settings, key, value):
    write(settings, {"compaction": {key: value}})
    assert kit("doctor", "--agent=pi", status=1).output.count("error settings-fatal") == 1


@pytest.mark.parametrize("text", ['{\n// mine\n"defaultModel": "big"}', '{\n"defaultModel": "big",}'])
def test_a_file_that_pi_cannot_parse_is_named(settings, text):
    write(settings, text)
    printed = kit("window", "--agent=pi").output
    assert "pi ignores all of ~/.pi/agent/settings.json: not valid JSON" in printed


@pytest.mark.real
def test_pi_stops_on_a_reserve_in_quotes_and_ignores_it_in_a_file_with_a_comment(repo, real_agents):
    mistyped = '{"compaction": {"reserveTokens": "30000"}}'
    with scripted("pi", repo) as agent:
        write(".pi/settings.json", f"// mine\n{mistyped}")
        agent.say("Hello.")
        write(".pi/settings.json", mistyped)
        with pytest.raises(UserError, match="reserveTokens"):
            agent.say("Hello again.")
