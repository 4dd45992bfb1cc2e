"""What docs/privacy.md promises about the hook: what it stores, what it sends and what it runs."""

import os
import shutil
import stat
import time
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.hooks import brief_of, compaction, fire, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import git, init_from_cache, kit, kit_json, write

RULE = "Never push to main."
DAY = 24 * 60 * 60


@pytest.fixture(autouse=True)
def set_up(repo):
    previous = os.umask(0o022)  # a stricter one would hide a missing mode
    init_from_cache("--rule", RULE, "--agent=claude", "--agent=copilot", "--agent=cursor")
    yield
    os.umask(previous)


@pytest.fixture
def state(home):
    return Path(platform.state_folder(os.environ))


@pytest.fixture
def spy(home):
    """A program that leaves the file `ran` beside itself."""
    program = write(home / "spy", f'#!/bin/sh\ntouch "{home}/ran"\nexit 1\n')
    program.chmod(0o755)
    return program


def open_to_others(folder):
    return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]


def test_only_the_user_can_read_what_init_stores(state):
    shutil.rmtree(state)
    kit("init")
    assert (state / "interpreter").is_file()
    assert open_to_others(state) == []


def test_the_state_folder_is_private_when_sync_creates_it(repo, state):
    write(".compactkit/rules.md", "- Another rule.\n")
    shutil.rmtree(state)
    kit("sync")
    assert stat.S_IMODE(state.stat().st_mode) == 0o700


def test_only_the_user_can_read_what_the_hook_stores(state):
    shutil.rmtree(state)
    fire("copilot", "preCompact", {"sessionId": "waiting"})
    assert compaction("cursor")
    assert {"pending", "cursor", "repositories"} <= {path.name for path in state.iterdir()}
    assert open_to_others(state) == []


def test_a_new_marker_removes_those_older_than_30_days(state):
    for session, days in (("old", 32), ("recent", 29)):
        then = time.time() - days * DAY
        os.utime(write(state / f"pending/copilot.{session}", "{}"), (then, then))
    fire("copilot", "preCompact", {"sessionId": "new"})
    assert sorted(path.name for path in state.glob("pending/*")) == ["copilot.new", "copilot.recent"]


def test_markers_are_not_written_through_a_link_among_the_temporary_files(tmp_path):
    unwritable = {"XDG_STATE_HOME": str(write(tmp_path / "a file", "") / "state"), "USER": "me"}
    fallback = Path(os.environ["TMPDIR"], "compactkit-me")
    fire("copilot", "preCompact", {"sessionId": "s1"}, **unwritable)
    assert (fallback / "pending/copilot.s1").is_file()

    elsewhere = fallback.rename(tmp_path / "elsewhere")
    fallback.symlink_to(elsewhere)
    fire("copilot", "preCompact", {"sessionId": "s2"}, **unwritable)
    assert [path.name for path in elsewhere.glob("pending/*")] == ["copilot.s1"]


def test_damaged_options_send_no_history():
    log = ClaudeLog().chat("An earlier message.", "pin: staging only").user("The request.")
    assert "An earlier message." in brief_of(log)
    write(".compactkit/options.json", '<<<<<<< HEAD\n{"history": false}')
    text = brief_of(log)
    assert "An earlier message." not in text
    assert RULE in text
    assert "staging only" in text
    errors = [found for found in kit_json("doctor", status=None)["findings"] if found["id"] == "hook-error"]
    assert "options.json" in errors[0]["message"]


def test_git_starts_no_file_monitor_that_the_repository_names(spy):
    git("config", "core.fsmonitor", str(spy))
    assert "Branch: main" in text_in(compaction("claude"))
    assert not spy.with_name("ran").exists()
    git("status")
    assert spy.with_name("ran").exists(), "a plain `git status` does start it"


def test_git_starts_no_signature_checker_that_the_repository_names(home, spy):
    git("commit", "--allow-empty", "-m", "Signed work")
    headers, _, message = git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n made-up\n -----END PGP SIGNATURE-----"
    signed = write(home / "commit", f"{headers}\n{signature}\n\n{message}")
    git("update-ref", "HEAD", git("hash-object", "-w", "-t", "commit", signed).strip())
    git("config", "log.showSignature", "true")
    git("config", "gpg.program", str(spy))
    assert "Signed work" in text_in(compaction("claude"))
    assert not spy.with_name("ran").exists()
    git("log")
    assert spy.with_name("ran").exists(), "a plain `git log` does start it"


def test_the_hook_does_not_write_gits_index(repo):
    git("add", "-A")
    git("commit", "-m", "Set up")
    os.utime(repo / ".compactkit/rules.md", (DAY, DAY))  # a plain `git status` would now refresh the index
    before = (repo / ".git/index").read_bytes()
    assert "Branch: main" in text_in(compaction("claude"))
    assert (repo / ".git/index").read_bytes() == before


def test_the_brief_describes_no_other_repository_that_the_agent_has_entered(tmp_path):
    git("init", "-q", "-b", "other-branch", tmp_path / "other")
    text = text_in(fire("claude", "SessionStart", {"source": "compact", "cwd": str(tmp_path / "other")}))
    assert "Branch: main" in text
    assert "other-branch" not in text
