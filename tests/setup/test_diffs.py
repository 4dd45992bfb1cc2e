"""No diff prints a secret that stands near the change."""

import json

import pytest

from tests.support.run import kit, write

SECRETS = {"ANTHROPIC_API_KEY": "sk-ant-invented1234", "DEPLOY": "plainword"}


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize(
    "command", ["init --global --agent=claude --dry-run", "window 200k --dry-run", "sync --check", "doctor --fix"]
)
def test_a_value_beside_the_change_is_not_printed(repo, home, command, indent):
    kit("init", "--agent=claude")
    for root in (repo, home):
        write(root / ".claude/settings.json", json.dumps({"env": SECRETS}, indent=indent))
    output = kit(*command.split(), status=None).output
    assert "claude brief" in output
    assert not [secret for secret in SECRETS.values() if secret in output]


def test_uninstall_prints_no_value_of_a_one_line_file(repo):
    write(".claude/settings.json", json.dumps({"env": SECRETS}))
    kit("init", "--agent=claude")
    assert '+{"env": {"ANTHROPIC_API_KEY": ' in (output := kit("uninstall", "--dry-run").output)
    assert not [secret for secret in SECRETS.values() if secret in output]


def test_a_key_in_a_comment_on_the_changed_line_is_masked(repo):
    write(".codex/config.toml", "model_auto_compact_token_limit = 90000 # api_key = sk-ant-invented1234\n")
    output = kit("window", "200k", "--agent=codex", "--dry-run").output
    assert ("+model_auto_compact_token_limit = 200000" in output, "invented1234" in output) == (True, False)
