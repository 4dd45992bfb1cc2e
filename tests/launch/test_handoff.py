"""Where the note goes when the usual way is taken, or there is none."""

import json

import pytest

from tests.support.run import write

pytestmark = pytest.mark.real
SAID = "Never push to the release branch."


@pytest.fixture
def log(repo, tmp_path):
    row = {
        "type": "user",
        "uuid": "u1",
        "parentUuid": None,
        "sessionId": "old",
        "cwd": str(repo),
        "promptSource": "typed",
    }
    row |= {"timestamp": "2026-01-01T00:00:00Z", "message": {"role": "user", "content": SAID}}
    return write(tmp_path / "old.jsonl", json.dumps(row) + "\n")


def test_it_opens_a_new_window_beside_the_old_session(launch, tmux, fakes, log, repo):
    launch("claude")
    old = fakes.started()
    write(repo / "own.md", "My own prompt.")
    launch("claude", "--from", log, "--", "--append-system-prompt-file", "own.md")
    [text] = fakes.started()["files"].values()
    assert text.startswith("My own prompt.\n\n")
    assert SAID in text
    assert tmux.panes("#{window_name}") == ["claude", "claude-2"]
    assert fakes.is_running(old)


@pytest.mark.parametrize("args", [["cursor"], ["antigravity"], ["codex"], ["codex", "--", "-p", "mine"]])
def test_with_no_better_way_the_first_prompt_points_to_a_private_file(launch, fakes, log, home, args):
    if args == ["codex"]:
        write(home / ".codex/config.toml", 'developer_instructions = "Mine."\n')
    launch("--from", log, *args)
    words = fakes.started()["args"]
    [note] = home.rglob("handoff.md")
    assert str(note) in words[-1]
    assert SAID in note.read_text()
    assert SAID not in " ".join(words)
    assert "--profile" not in words


@pytest.mark.parametrize("args", [["go on"], ["-y", "continue"], ["-i", "go on"], ["--prompt-interactive=go on"]])
def test_a_prompt_that_gemini_would_send_without_the_note_starts_nothing(launch, tmux, fakes, log, home, args):
    assert "Leave the prompt out" in launch("gemini", "--from", log, "--", *args, status=1, text=True).stderr
    assert not tmux.panes("#{pane_id}")
    assert not list(home.rglob("pane-*"))


def test_geminis_other_options_go_with_the_note(launch, fakes, log):
    args = ["--yolo", "-m", "gemini-2.5-pro", "--include-directories", "docs"]
    launch("gemini", "--from", log, "--", *args)
    assert fakes.started()["args"][2:] == args


def test_codexs_profile_goes_when_it_exits(launch, tmux, fakes, log, home):
    launch("codex", "--from", log, "--name", "s")
    [profile] = home.glob(".codex/*.config.toml")
    assert SAID in profile.read_text()
    tmux.wait_for("s:", "ready")
    tmux("send-keys", "-t", "s:", "Enter")
    tmux.wait_for("s:", "exited")
    assert not profile.exists()


def test_a_missing_session_starts_nothing(launch, tmux, fakes):
    assert "no-such-id" in launch("claude", "--from", "no-such-id", status=1, text=True).stderr
    assert not tmux.panes("#{pane_id}")
