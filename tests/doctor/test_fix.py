from pathlib import Path

import pytest

from tests.support.run import kit, kit_json, write

LOCAL = ".claude/settings.local.json"
AGENT = "\r\nname: own\r\ndescription: Reads: logs\r\nautoCompactWindow: {} # mine\r\n---\r\nRead.\r\n"


@pytest.mark.parametrize(
    ("agent", "name", "before", "after"),
    [
        (
            "claude",
            LOCAL,
            '\ufeff{\r\n\t"x": ",}",\r\n\t"verbose": "true",\r\n\t"autoCompactWindow": "0.2M",\r\n}\r\n',
            '\ufeff{\r\n\t"x": ",}",\r\n\t"verbose": true,\r\n\t"autoCompactWindow": 200000\r\n}\r\n',
        ),
        (
            "claude",
            LOCAL,
            '{"env":{"CLAUDE_CODE_AUTO_COMPACT_WINDOW":"200k"}}',
            '{"env":{"CLAUDE_CODE_AUTO_COMPACT_WINDOW":"200000"}}',
        ),
        ("claude", ".claude/agents/own.md", "\r\n---" + AGENT.format("200k"), "---" + AGENT.format(200000)),
        (
            "copilot",
            LOCAL,
            '{"hooks": {"PostToolUse": [{"matcher": "", "hooks": [{}]}]}}',
            '{"hooks": {"PostToolUse": [{"hooks": [{}]}]}}',
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '\ufeff{"model": {"compressionThreshold": 262144}} // mine',
            '{"model": {"compressionThreshold": 0.25}} // mine',
        ),
    ],
)
def test_fixes_touch_nothing_else(repo, agent, name, before, after):
    write(name, before).chmod(0o600)
    assert f"+++ b/{name}" in kit("doctor", "--fix", "--agent", agent).stdout
    assert (Path(name).read_bytes().decode(), Path(name).stat().st_mode & 0o777) == (after, 0o600)
    assert kit_json("doctor", "--fix", "--agent", agent)["mended"] == []


@pytest.mark.parametrize(
    "text",
    ['// mine\n{"a": 1,}', '{"autoCompactWindow": 200}', '{"autoCompactWindow": "50k"}', '{"disableAllHooks": true}'],
)
def test_what_is_in_doubt_is_left_to_the_user(repo, text):
    write(LOCAL, text)
    kit("doctor", "--fix", status=1)
    assert Path(LOCAL).read_text() == text


def test_a_void_file_is_fixed_and_then_synced(repo):
    kit("init", "--agent", "claude")
    write(".claude/settings.json", '{"env": {"API_KEY": "s3cret",}}')
    printed = kit("doctor", "--fix").stdout
    assert "s3cret" not in printed
    assert "No problems" in printed
    assert "s3cret" in Path(".claude/settings.json").read_text()
    kit("sync", "--check")


def test_managed_settings_are_not_edited(repo):
    managed = write("../etc/claude-code/managed-settings.json", '{"autoCompactWindow": "200k"}')
    kit("doctor", "--fix", "--agent=claude", status=1)
    assert "200k" in managed.read_text()


def test_a_link_out_of_the_repository_is_not_written_through(repo, tmp_path):
    outside = write(tmp_path / "outside.json", '{"autoCompactWindow": "200k"}')
    Path(".claude").mkdir()
    Path(LOCAL).symlink_to(outside)
    kit("doctor", "--fix", status=1)
    assert "200k" in outside.read_text()
