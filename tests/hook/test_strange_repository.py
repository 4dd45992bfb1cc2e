"""A cloned repository reaches only files that git tracks, and cannot cut the user's rules or hide a fault."""

import os
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.hooks import compaction, forget_compactkit, notices_in, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import git, init_from_cache, kit, kit_json, write

SECRET = "DB_PASSWORD=made-up-7731"
TEAM, LOCAL = Path(".compactkit"), Path(".compactkit-local")


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", "Never push to main.", "--agent=claude")
    write(".gitignore", ".env\n")
    write(".env", SECRET)


@pytest.fixture
def personal():
    return Path(platform.config_folder(os.environ))


def brief_and_line(*prompts):
    reply = compaction("claude", ClaudeLog().chat(*prompts, "Port the importer.").save())
    return text_in(reply), "".join(notices_in(reply))


def link(path, target):
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def include(folder, *names):
    write(folder / "options.json", {"include": names, "quiet": True})


def test_an_ignored_file_is_refused_with_the_way_to_allow_it():
    include(TEAM, ".env")
    brief, line = brief_and_line()
    assert SECRET not in brief
    assert "git does not track .env" in line
    assert "`include:` in their local or global config" in line
    assert "file-withheld" in [finding["id"] for finding in kit_json("doctor", status=None)["findings"]]


@pytest.mark.parametrize("folder", [TEAM, LOCAL], ids=str)
@pytest.mark.parametrize("route", ["include", "pattern", "included link", "linked folder", "linked rules"])
def test_no_committed_file_reaches_an_untracked_one(folder, route):
    if route == "include":
        include(folder, ".env", "docs/../.env")
    elif route == "pattern":
        write("*", SECRET)
        write(".gitignore", ".env\n\\*\n")
        include(folder, "*")
    elif route == "included link":
        link(Path("PLAN.md"), ".env")
        include(folder, "PLAN.md")
    elif route == "linked folder":
        link(Path("docs"), ".")
        include(folder, "docs/.env")
    else:
        link(folder / "rules.md", "../.env")
    git("add", "-A")
    brief, line = brief_and_line()
    assert SECRET not in brief
    assert "git does not track" in line


def test_a_committed_link_does_not_redirect_the_users_own_list(personal):
    include(personal, "PLAN.md")
    link(Path("PLAN.md"), ".env")
    git("add", "-A")
    assert SECRET not in brief_and_line()[0]


@pytest.mark.parametrize("setup", ["global", "local"])
def test_the_user_may_name_any_file_in_the_work_tree(personal, setup):
    include(personal if setup == "global" else LOCAL, ".env")
    assert SECRET in brief_and_line()[0]


def test_a_local_setup_as_init_makes_it_is_the_users_own():
    kit("init", "--local", "--agent=claude")
    include(LOCAL, ".env")
    assert SECRET in brief_and_line()[0]


def test_tracked_files_are_sent_through_links_too():
    git("add", write("docs/rules.md", "- Use tabs."), write("docs/plan [v2].md", "Step one."))
    link(TEAM / "rules.md", "../docs/rules.md")
    include(TEAM, "docs/plan [v2].md")
    brief, line = brief_and_line()
    assert "- Use tabs." in brief
    assert "Step one." in brief
    assert line == ""


@pytest.mark.parametrize("target", [".env", "../secret", ".git/secret"])
def test_linked_rules_never_send_a_secret(repo, target):
    link(TEAM / "rules.md", write(repo / target, SECRET))
    assert SECRET not in brief_and_line()[0]


@pytest.mark.parametrize("command", ["init", "sync", "handoff"])
def test_no_command_copies_linked_rules_that_git_does_not_track(command):
    ClaudeLog().chat("Port the importer.").save()
    link(TEAM / "rules.md", "../.env")
    output = kit(command, status=1).output
    assert "git does not track .env" in output
    assert SECRET not in output + Path("CLAUDE.md").read_text()


@pytest.mark.parametrize("setup", ["global", "local"])
def test_a_repositorys_budget_and_rules_never_cut_personal_rules_or_pins(personal, setup):
    mine = "\n".join(f"- My rule number {number} holds everywhere." for number in range(100))
    write((personal if setup == "global" else LOCAL) / "rules.md", mine)
    write(TEAM / "rules.md", "- One of the team's many rules.\n" * 2_000)
    write(TEAM / "options.json", {"budget": 1_000, "history": False, "quiet": True})
    brief, line = brief_and_line("pin: staging only")
    assert mine in brief
    assert "- staging only" in brief
    assert "the end of .compactkit/rules.md" in line


def test_a_repositorys_budget_applies_if_it_cuts_nothing_personal(personal):
    write(personal / "rules.md", "- Use tabs.")
    write(TEAM / "options.json", {"budget": 2_000})
    brief, _ = brief_and_line(*(f"Now do step {number} of the long list of steps." for number in range(100)))
    assert "- Use tabs." in brief
    assert len(brief) <= 2_000


def test_quiet_hides_no_fault(home):
    write(TEAM / "options.json", {"quiet": True})
    assert "log was not found" in notices_in(compaction("claude", home / "gone.jsonl"))[0]
    forget_compactkit()
    assert "compactkit is missing, too old or broken" in brief_and_line()[1]
