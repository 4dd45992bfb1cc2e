"""Any mix of team, local, global and plugin setups gives one brief, with the rules of all."""

import json
import os
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from compactkit.core import claims, platform
from compactkit.core.events import MARKER
from compactkit.core.project import Options
from tests.support.hooks import fire, in_order, text_in
from tests.support.logs import ACKNOWLEDGEMENT
from tests.support.run import CHECKOUT, git, kit, write

COMPACT = {"session_id": "s1", "source": "compact"}
RULES = {"global": "Answer briefly.", "team": "Never push to main.", "local": "Use my sandbox."}
START = CHECKOUT / "cli/compactkit/runtime/start.py"


@pytest.fixture(autouse=True)
def folders(repo, home, hook_python):
    folders = {
        "global": home / ".config/compactkit",
        "team": repo / ".compactkit",
        "local": repo / ".compactkit-local",
    }
    for scope, folder in folders.items():
        shutil.copytree(CHECKOUT / "hooks", folder)
        write(folder / "rules.md", f"<!-- For people. -->\n- {RULES[scope]}\n")
    write(state_folder() / "interpreter", f"2\n{hook_python}\n{START}\n")
    return {**folders, "plugin": CHECKOUT / "hooks"}


@pytest.fixture
def run(folders):
    def run(scope, agent="claude", event="brief", payload=COMPACT, **how):
        argument = "" if scope == "team" else scope
        command = f"sh {shlex.quote(str(folders[scope]))}/hook.sh {agent} {event} {argument}"
        return fire(agent, event, payload, command=command, **how)

    return run


def state_folder():
    return Path(platform.state_folder(os.environ))


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_four_setups_at_once_give_one_brief_each_time(run, folders, home, agent):
    for _ in range(2):
        with ThreadPoolExecutor(len(folders)) as pool:
            (text,) = [text_in(reply) for reply in pool.map(lambda scope: run(scope, agent), folders) if reply]
        assert in_order(text, MARKER, *RULES.values())
        assert "Branch: main" in text


@pytest.mark.parametrize("scope", ["local", "global", "plugin"])
def test_a_subfolder_of_a_worktree_gets_its_own_team_rules_and_the_local_ones(run, home, tmp_path, scope):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "-b", "side", tmp_path / "side tree")
    write(tmp_path / "side tree/.compactkit/rules.md", "- A rule of this branch.\n")
    folder = write(tmp_path / "side tree/src/main.py", "").parent
    text = text_in(run(scope, cwd=folder, CLAUDE_PROJECT_DIR=str(folder)))
    assert in_order(text, RULES["global"], "A rule of this branch.", RULES["local"])
    assert RULES["team"] not in text
    assert "Branch: side" in text


@pytest.mark.parametrize("order", [("team", "global"), ("global", "team")])
def test_a_launcher_committed_by_0_1_0_takes_part(run, order):
    for name, text in json.loads((CHECKOUT / "tests/fixtures/release-0.1.0.json").read_text())["installed"].items():
        write(name, text)
    first, second = map(run, order)
    assert RULES["global"] in first
    assert second == ""


def test_a_plugin_without_python_uses_the_installation(run, home):
    (home / "bin").mkdir()
    for name in ("sh", "cat", "env", "git"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    assert "Branch: main" in run("plugin", PATH=str(home / "bin"))
    assert run("global") == ""


def test_a_claim_ends_with_time_or_with_its_setup(run, folders):
    assert run("team")
    assert run("local") == ""
    (folders["team"] / "hook.sh").unlink()
    assert run("local")
    (claim,) = (state_folder() / "claims").iterdir()
    expired = time.time() - claims.LIFETIME_SECONDS - 1
    os.utime(claim, (expired, expired))
    assert run("global")


def test_with_no_usable_state_folder_there_is_still_one_brief(run, home):
    unusable = str(write(home / "file", ""))
    assert [bool(run(scope, XDG_STATE_HOME=unusable)) for scope in ("global", "team")] == [True, False]
    assert run("team", XDG_STATE_HOME=unusable, TMPDIR=unusable), "with no claim at all, it delivers"


def test_the_summariser_is_steered_once(run, folders):
    assert [bool(run(scope, event="steer")) for scope in (*folders, "global")] == [True, False, False, False, True]


def test_cursors_compaction_is_recorded_once(run):
    for scope in RULES:
        run(scope, "cursor", "mark", {"conversation_id": "s1"})
    assert len((state_folder() / "cursor/s1.jsonl").read_text().splitlines()) == 1


def test_geminis_hooks_in_sequence_add_one_brief(run, home):

    def request(summary):
        messages = [{"role": "user", "content": summary}, {"role": "model", "content": ACKNOWLEDGEMENT}]
        return {"llm_request": {"messages": messages, "config": {}}}

    text = text_in(run("global", "gemini", payload=request("summary")))
    assert in_order(text, *RULES.values())
    assert run("team", "gemini", payload=request(f"summary\n\n{text}")) == ""


def test_a_global_hook_finds_its_linked_rules_and_runs_nothing_of_the_repository(run, folders, home, repo):
    folders["global"] = shutil.move(folders["global"], home / "compactkit")
    (folders["global"] / "rules.md").unlink()
    (folders["global"] / "rules.md").symlink_to(write(home / "dotfiles/rules.md", "- From my dotfiles.\n"))
    (folders["team"] / "rules.md").unlink()
    (folders["team"] / "rules.md").symlink_to(write(home / "private", "Not for the model."))
    for name in (".compactkit/hook.sh", ".compactkit-local/hook.sh"):
        write(name, f"touch '{repo}/ran'\n")
    write("json.py", f"open('{repo}/ran', 'w')\n")
    text = run("global")
    assert in_order(text, "From my dotfiles.", RULES["local"])
    assert "Not for the model." not in text
    assert not (repo / "ran").exists()


def test_the_notice_names_the_files_that_were_cut(run, home):
    write(".compactkit/rules.md", "- One of many rules.\n" * 2_000)
    assert "the end of .compactkit/rules.md (read it)" in text_in(run("global"))


def test_the_options_of_all_setups_are_merged(folders, repo):
    write("NOTES.md", "")
    write(folders["global"] / "options.json", {"budget": 5_000, "history": False, "include": ["NOTES.md", "NONE.md"]})
    write(folders["team"] / "options.json", {"budget": 8_000, "history": True, "include": ["PLAN.md", "NOTES.md"]})
    write(folders["local"] / "options.json", {"budget": 27_000, "history": True, "include": ["MINE.md"]})
    options = Options(str(repo))
    assert (options.budget, options.history, options.include) == (8_000, "off", ["NOTES.md", "PLAN.md", "MINE.md"])


def test_the_preview_has_the_rules_of_all_setups():
    assert in_order(kit("brief").stdout, *RULES.values())


def test_the_preview_names_the_sync_that_a_changed_config_needs(folders):
    write(folders["team"] / "config.yaml", "agents: [claude]\n")
    write(folders["global"] / "config.yaml", "agents: [claude]\nbudget: 5000\n")
    assert kit("brief").stderr.count("compactkit sync") == kit("brief").stderr.count("compactkit sync --global") == 1
    write(folders["global"] / "options.json", {"budget": 5_000})
    assert "compactkit sync" not in kit("brief").stderr
