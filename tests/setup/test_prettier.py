"""Prettier's check and `sync --check` can both pass, and a file that was only reformatted is still ours."""

import subprocess

import pytest

from compactkit.agents.registry import having
from tests.support.run import kit, snapshot, write

pytestmark = pytest.mark.real

EVERY_AGENT = [f"--agent={agent.name}" for agent in having("install")]
UNTIDY_RULES = """\
* Never push to *main*, and never delete build_dir/*.o or anything else that a colleague may still need today.
* Keep __init__.py and 2 * 3, and never print @.env.

1) First.
1) Second.

***

|a|b|
|-|:-:|
|one|two|
"""


def prettier(*args):
    return subprocess.run(["prettier", *args, "."], capture_output=True, text=True)


def test_what_init_writes_passes_at_once(repo, real_agents):
    write(".compactkit/rules.md", "- Never push to main.\n")
    kit("init", *EVERY_AGENT, "--window=200k", "--statusline", "--compact-early=120k")
    result = prettier("--list-different")
    assert (result.stdout, result.returncode) == ("", 0)


@pytest.mark.parametrize(
    "options", [[], ["--prose-wrap=always", "--print-width=50", "--use-tabs", "--single-quote", "--end-of-line=crlf"]]
)
@pytest.mark.parametrize("formats_rules", [True, False])
def test_reformatted_files_are_in_sync_and_still_ours(repo, home, real_agents, options, formats_rules):
    before = snapshot(repo)
    write(".compactkit/rules.md", UNTIDY_RULES)
    kit("init", *EVERY_AGENT, "--window=200k", "--compact-early=120k")
    assert prettier("--write", *options).returncode == 0
    if not formats_rules:
        write(".compactkit/rules.md", UNTIDY_RULES)
    formatted = snapshot(repo)
    kit("sync", "--check")
    kit("sync")
    assert snapshot(repo) == formatted
    kit("uninstall", "--purge")
    assert snapshot(repo) == before
    assert not list(repo.rglob("*.rescued-*"))
