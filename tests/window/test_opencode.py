"""OpenCode's window. tests/e2e checks the predictions against the real program."""

from pathlib import Path

import pytest

from tests.support.run import kit, kit_json, snapshot, write

OWN_LIMIT = """// mine\r
{\r
\t"model": "acme/big/v2", // the usual one\r
\t"provider": {"acme": {"models": {"big/v2": {"limit": {"context": 400000, /* measured */ "output": 64000}}}}},\r
}\r
"""


def window(*arguments):
    return kit_json("window", "--agent=opencode", *arguments)


def findings():
    return {each["id"]: each for each in kit_json("doctor", "--agent=opencode", status=None)["findings"]}


@pytest.fixture
def user_config(repo):
    models = {"big": {"limit": {"context": 400_000, "output": 64_000}}}
    write(Path.home() / ".cache/opencode/models.json", {"acme": {"models": models}})
    return write(Path.home() / ".config/opencode/opencode.json", {"model": "acme/big"})


def test_an_unknown_limit_is_not_guessed(repo):
    assert "not known: no model is chosen" in kit("window", "--agent=opencode").output
    write("opencode.json", {"model": "acme/big"})
    assert window()["compacts_at"] is None
    assert "no-threshold" not in findings()
    before = snapshot(repo)
    assert "limits of acme/big" in kit("window", "200k", "--agent=opencode", status=None).output
    assert snapshot(repo) == before


@pytest.mark.parametrize("scope", ["project", "local", "user"])
def test_a_window_is_set_and_removed(user_config, scope):
    assert window()["compacts_at"] == 368_000
    shown = window("200k", f"--scope={scope}")
    assert (shown["window"], shown["compacts_at"], shown["model_limit"]) == (200_000, 180_000, 400_000)
    assert shown["source"]["name"] == "provider.acme.models.big.limit.input"
    shown = window("auto", f"--scope={scope}")
    assert (shown["compacts_at"], shown["source"]["file"]) == (368_000, None)


@pytest.mark.parametrize(
    "own",
    [
        '{\n  "snapshot": false\n}\n',
        '{"provider": {"acme": {"name": "Acme"}}}\n',
        '{\n  "provider": {\n    // none yet\n  }\n}\n',
    ],
)
def test_auto_leaves_no_empty_object_behind_and_takes_no_comment(user_config, own):
    path = write("opencode.jsonc", own)
    window("200k")
    window("auto")
    assert path.read_text() == own


def test_a_window_never_takes_the_room_for_the_reply(user_config):
    shown = window("1M")
    assert shown["compacts_at"] == 368_000
    assert "the model caps the window at 388,000." in shown["warnings"]


def test_the_users_own_limit_comes_back_byte_for_byte(repo):
    path = write("opencode.jsonc", OWN_LIMIT)
    assert window("200k")["compacts_at"] == 180_000
    assert "/* measured */" in path.read_text()
    window("auto")
    assert path.read_bytes() == OWN_LIMIT.encode()


def test_what_switches_compaction_off_is_named(user_config, monkeypatch):
    write("opencode.json", {"compaction": {"auto": False}})
    assert window()["disabled_by"]["name"] == "compaction.auto"
    assert findings()["compaction-off"]["line"] == 3
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"compaction": {"auto": true}}')
    assert window()["enabled"]
    monkeypatch.setenv("OPENCODE_DISABLE_AUTOCOMPACT", "TRUE")
    assert window()["disabled_by"]["kind"] == "env"


def test_doctor_reports_a_reserve_without_effect(user_config):
    write("opencode.json", {"compaction": {"reserved": 50_000}})
    assert "input limit" in findings()["window-unread"]["message"]
    assert window("200k")["compacts_at"] == 150_000
    assert "window-unread" not in findings()


def test_doctor_reports_a_limit_with_which_opencode_does_not_start(user_config):
    write("opencode.json", {"provider": {"acme": {"models": {"big": {"limit": {"input": 200_000}}}}}})
    assert "no number for context" in findings()["settings-fatal"]["message"]


def test_the_model_comes_from_the_arguments_the_agent_the_config_or_the_last_choice(repo, monkeypatch):
    write(Path.home() / ".local/state/opencode/model.json", {"recent": [{"providerID": "a", "modelID": "last"}]})
    assert window()["model"] == "a/last"
    monkeypatch.setenv("CHOSEN", "a/config")
    write("opencode.json", {"model": "{env:CHOSEN}", "agent": {"plan": {"model": "a/plan"}}})
    assert window()["model"] == "a/config"
    assert window("--", "--agent", "plan")["model"] == "a/plan"
    assert window("--", "-m", "a/flag")["model"] == "a/flag"


@pytest.mark.parametrize("setup", [[], ["--local"], ["--global"]])
@pytest.mark.parametrize("own", [None, OWN_LIMIT])
def test_uninstall_takes_the_window_back_byte_for_byte(repo, user_config, setup, own):
    if own:
        write(user_config if setup == ["--global"] else "opencode.json", own)
    before = snapshot(repo), snapshot(user_config.parent)
    kit("init", "--agent=opencode", "--window=200k", *setup)
    assert window()["compacts_at"] == 180_000
    scope = ["--global"] if setup == ["--global"] else []
    kit("sync", "--check", *scope)
    if not scope:
        assert window("150k")["compacts_at"] == 130_000
    kit("uninstall", "--purge", *setup)
    assert (snapshot(repo), snapshot(user_config.parent)) == before


def test_a_teammate_with_another_model_and_no_list_sees_no_drift(user_config):
    kit("init", "--agent=opencode", "--window=200k")
    write(user_config, {"model": "other/small"})
    (Path.home() / ".cache/opencode/models.json").unlink()
    kit("sync", "--check")


def test_init_goes_ahead_without_a_window_that_it_cannot_set(repo):
    assert "no model is chosen" in kit("init", "--agent=opencode", "--window=200k").output
