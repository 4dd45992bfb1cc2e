"""One finding for each cause, `ignore:` in the config, and the folders that are passed over."""

from pathlib import Path

import pytest

from tests.support.run import git, kit, kit_json, write

SETTINGS = ".claude/settings.json"
CONFIGS = [".compactkit/config.yaml", ".compactkit-local/config.yaml", "~/.config/compactkit/config.yaml"]


def hooks(event, *commands, **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **more}]} for command in commands]}}


def rows(name, *args):
    return [row for row in kit_json("doctor", *args, status=None)["findings"] if row["id"] == name]


def test_many_places_of_one_cause_are_one_finding(repo):
    write(SETTINGS, hooks("AfterCompact", *(f"echo Rule {number}" for number in range(9))))
    printed = kit("doctor", status=1).stdout
    assert printed.count("hook-event-unknown") == 1
    assert "  9 places have this cause. Also:\n    .claude/settings.json:14\n" in printed
    assert "    and 4 more, which --json lists\n" in printed
    assert "1 error for Claude Code." in printed
    listed = rows("hook-event-unknown")
    assert (len({row["line"] for row in listed}), len({row["cause"] for row in listed})) == (9, 1)


def test_different_values_can_share_a_cause_and_all_are_fixed(repo):
    for name, window in (("a", "150k"), ("b", "200k")):
        write(f".claude/agents/{name}.md", f"---\nname: {name}\ndescription: Mine.\nautoCompactWindow: {window}\n---\n")
    printed = kit("doctor").stdout
    assert (printed.count("subagent-window-spelling"), "--fix corrects 1." in printed) == (1, True)
    assert len(kit_json("doctor", "--fix")["mended"]) == 2


def test_malformed_hooks_are_grouped_by_what_they_lack(repo):
    write(SETTINGS, {"hooks": {"Stop": [{"command": "a"}, {"command": "b"}], "SessionEnd": [{"hooks": [{}]}]}})
    assert kit("doctor", status=1).stdout.count("error hook-malformed") == 2


def test_each_agent_keeps_its_own_fix(repo, home):
    write(SETTINGS, hooks("AfterCompact", "true"))
    write(home / ".gemini/settings.json", hooks("AfterCompact", "true"))
    finding = kit("doctor", "--agent=claude", "--agent=gemini", status=1).stdout.split("\n\n")[0]
    assert "(Claude Code, Gemini CLI)" in finding
    assert finding.count("Fix:") == 2


@pytest.mark.parametrize("config", CONFIGS)
def test_an_ignored_finding_is_counted_and_affects_neither_the_status_nor_fix(repo, config):
    settings = write(SETTINGS, '{"autoCompactWindow": "200k"}')
    write(Path(config).expanduser(), "agents: [claude]\nignore: [window-invalid]\n")
    printed = kit("doctor", "--fix").stdout
    assert "window-invalid" not in printed
    assert "1 finding ignored by the config." in printed
    assert "200k" in settings.read_text()
    assert [row["id"] for row in kit_json("doctor")["ignored"]] == ["window-invalid"]


def test_the_lists_of_all_configs_are_joined(repo):
    write(SETTINGS, {"autoCompactWindow": "200k"})
    write(CONFIGS[0], "agents: [claude]\nignore: [not-set-up]\n")
    write(Path(CONFIGS[2]).expanduser(), "agents: [claude]\nignore: window-invalid\n")
    assert kit("doctor").stdout.startswith("No problems for Claude Code. 2 findings ignored by the config.")


def test_ignored_drift_is_not_synced(repo):
    kit("init", "--agent=claude")
    write(CONFIGS[0], "agents: [claude]\nignore: [drift]\n")
    write(SETTINGS, {})
    assert kit_json("doctor", "--fix")["mended"] == []


def test_the_id_of_a_check_that_is_gone_may_stay_in_the_config(repo):
    write(CONFIGS[0], "agents: [claude]\nignore: [hook-late]\n")
    assert rows("ignore-unknown") == []


def test_an_unknown_id_gets_the_nearest_one(repo):
    write(CONFIGS[0], "agents: [claude]\nignore:\n  - drift\n  - hook-scripts-missing\n")
    (row,) = rows("ignore-unknown")
    assert (row["file"], row["line"]) == (CONFIGS[0], 4)
    assert "hook-script-missing" in row["fix"]
    kit("sync")


@pytest.mark.parametrize(
    "folder", ["tests/fixtures/a", "src/__fixtures__", "pkg/testdata", "Examples/b", "third_party/c", "vendored"]
)
def test_fixtures_and_vendored_folders_are_passed_over(repo, folder):
    write(f"{folder}/CLAUDE.md", "Tabs.")
    write(f"{folder}/{SETTINGS}", hooks("Stop", "./absent.sh"))
    write(f".github/hooks/{folder}/broken.json", "{")
    found = kit_json("doctor", "--agent=claude", "--agent=copilot")["findings"]
    assert [row["id"] for row in found if row["severity"] != "info"] == []


def test_a_submodule_is_passed_over_and_the_tests_own_rules_are_not(repo):
    write("lib/other/.git", "gitdir: elsewhere\n")
    write("lib/other/CLAUDE.md", "Tabs.")
    write("tests/CLAUDE.md", "Tabs.")
    (row,) = rows("rules-not-restored")
    assert row["message"].endswith(": tests/CLAUDE.md.")


def test_a_repository_below_such_a_folder_is_examined(tmp_path, monkeypatch):
    root = tmp_path / "vendor/fixtures"
    write(root / SETTINGS, hooks("Stop", "./absent.sh"))
    write(root / "api/CLAUDE.md", "Tabs.")
    git("init", cwd=root)
    monkeypatch.chdir(root)
    assert rows("hook-script-missing")
    assert rows("rules-not-restored")
