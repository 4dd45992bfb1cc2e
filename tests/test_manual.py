"""The README and the docs say what the product does."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from compactkit import config
from compactkit.commands import SUMMARIES
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, kit

README = (CHECKOUT / "README.md").read_text()
MANUAL = sorted(CHECKOUT.glob("docs/*.md"))
MOST_WORDS = 12_000
PAGES = [*sorted(CHECKOUT.glob("*.md")), CHECKOUT / "benchmarks/README.md", *MANUAL]
COMMANDS = [
    shlex.split(line, comments=True)
    for block in re.findall(r"```sh\n(.*?)```", README, re.S)
    for line in block.splitlines()
]


@pytest.mark.real
def test_the_readmes_commands_run_in_order(repo, real_agents):
    """`pipx install .` is what tests/e2e/test_installed.py does with pip."""
    ClaudeLog().chat("Never empty the bucket name list.").compact().reply().save()
    ours = [command for command in COMMANDS if command[0] == "compactkit"]
    try:
        for command in [*ours, ["compactkit", "uninstall"]]:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert done.returncode == 0, (command, done.stdout, done.stderr)
            assert done.stdout + done.stderr
    finally:
        subprocess.run(["tmux", "kill-server"], capture_output=True)  # TMUX_TMPDIR makes it this test's own
    assert len(ours) > 10


def test_the_readmes_make_targets_exist():
    targets = [command[1] for command in COMMANDS if command[0] == "make"]
    assert targets == ["demo", "test"]
    subprocess.run(["make", "--dry-run", *targets], cwd=CHECKOUT, check=True, capture_output=True)


def test_make_quick_installs_no_agent_and_no_system_package():
    planned = subprocess.run(
        ["make", "--dry-run", "--always-make", "quick"], cwd=CHECKOUT, check=True, capture_output=True, text=True
    ).stdout
    assert "not real and not slow" in planned
    assert "scripts/install-" not in planned


def test_the_brief_and_the_init_output_shown_are_the_demos():
    shown = subprocess.run(
        [sys.executable, CHECKOUT / "scripts/demo.py"], check=True, capture_output=True, text=True
    ).stdout
    shown = re.sub(r"/\S+(?=/shop:|/session\.jsonl)", "/home/you", re.sub(r"(?<=commits: )\w+", "8cb36f3", shown))
    assert re.findall(r"```text\n(.*?)```", README, re.S)[0] in shown
    assert re.findall(r"```console\n(.*?)```", (CHECKOUT / "docs/setup.md").read_text(), re.S)[0] in shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())
def test_links_lead_somewhere_and_configs_are_valid(page, repo):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
    for example in re.findall(r"```yaml\n(.*?)```", text, re.S):
        assert config.parse(example if "\nagents:" in example else f"agents: [claude]\n{example}", repo)


def test_the_manual_is_short_and_the_readme_links_to_all_of_it():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= MOST_WORDS
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("command", SUMMARIES)
def test_the_manual_shows_the_command_with_options_that_it_has(command):
    manual = README + "".join(page.read_text() for page in MANUAL)
    uses = re.findall(rf"(?:compactkit |`){command}\b([^`#\n]*)", manual)
    assert uses
    shown = {option for use in uses for option in re.findall(r"--[a-z-]+", use.partition(" -- ")[0])}
    assert shown <= set(re.findall(r"--[a-z-]+", kit(command, "--help").output))


def test_the_manual_names_every_key_of_the_config():
    keys = json.loads((CHECKOUT / "templates/config.schema.json").read_text())["properties"]
    setup = (CHECKOUT / "docs/setup.md").read_text()
    assert [key for key in keys if f"`{key}`" not in setup and f"\n{key}: " not in setup] == []
