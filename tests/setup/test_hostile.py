"""Bad input and bad luck: a message with the file, the cause and the fix, and nothing changed."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from compactkit import config
from compactkit.install.plan import Plan
from compactkit.model.files import MAX_BYTES
from tests.support.hooks import compaction, text_in
from tests.support.run import kit, snapshot, write

SETTINGS = ".claude/settings.json"
BOMB = "a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (SETTINGS, '{\n  "a": 1 "b": 2\n}', "settings.json:2:10: not valid JSON"),
        (SETTINGS, '{"a": 1,}', "trailing comma"),
        (SETTINGS, "{\n// note\n}", "settings.json:2:1"),
        (SETTINGS, "[]", "does not hold a JSON object"),
        (SETTINGS, '{\n"hooks": []}', "settings.json:2: `hooks` must be an object"),
        (SETTINGS, '{"hooks": {"PreCompact": {}}}', "`hooks.PreCompact` must be a list"),
        (SETTINGS, '{"a":' + "[" * 100_000, "nested too deeply"),
        (SETTINGS, "{}".encode("utf-16"), "Save it as UTF-8"),
        (".codex/config.toml", "a = 1\nb = \n", "config.toml:2:5: not valid TOML"),
        (".codex", "", ".codex: a folder is needed here"),
        ("CLAUDE.md", "a\n<!-- compactkit:end -->\n", "CLAUDE.md:2: compactkit's block"),
        (".compactkit/rules.md", "x" * (MAX_BYTES + 1), "limit of 10,000,000 bytes"),
        (".compactkit/receipt.json", "<<<<<<< HEAD", "receipt.json:1: the receipt is damaged"),
        (".compactkit/receipt.json", '{"version": 4}', "Upgrade compactkit"),
        (
            config.CONFIG,
            "agents: [claude]\nhistroy: off\n",
            "config.yaml:2: unknown key `histroy`\nFix: Write `history`.",
        ),
        (config.CONFIG, "agents:\n  - claude\n  - cladue\n", 'config.yaml:3: `agents` cannot be "cladue"'),
        (config.CONFIG, "agents: [claude]\nwindows:\n  claude: 50k\n", "config.yaml:3: a window of 50,000"),
        (config.CONFIG, "agents: [claude]\nwindows:\n  cursor: 200k\n", "config.yaml:3"),
        (config.CONFIG, "agents: [claude]\nbudget: 10\n", "config.yaml:2: `budget` cannot be 10\nFix: Give"),
        (config.CONFIG, "agents: [claude]\nagents: [codex]\n", "config.yaml:2:1: `agents` is given twice"),
        (config.CONFIG, "agents: [claude\n", "not valid YAML"),
        (config.CONFIG, "budget: 2000\n", "`agents` is missing"),
        (config.CONFIG, "version: 4\n", "Upgrade compactkit"),
        (
            config.CONFIG,
            "agents: [claude]\nsubagents: {nobody: 200k}\n",
            "config.yaml:2: there is no project subagent named `nobody`",
        ),
        (config.CONFIG, "agents: [claude]\ninclude:\n  - ../secret\n", "config.yaml:3: `../secret` leads outside"),
        (config.CONFIG, "agents: [claude]\ninclude: [.git/config]\n", "leads outside"),
        (config.CONFIG, "agents: [claude]\nlaunch: {agents: [{agent: claude, args: [x]}]}\n", "unknown key `args`"),
        (config.CONFIG, "agents: [claude]\nlaunch: {command: x}\n", "unknown key `command`"),
        (config.CONFIG, "agents: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        (config.CONFIG, BOMB, "config.yaml:2:8: YAML aliases"),
        (config.CONFIG, "agents: " + "[" * 5_000, "nested deeper"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused(repo, name, content, message):
    write(name, content)
    before = snapshot(repo)
    said = kit("init", "--agent=claude", "--agent=codex", "--window=200k", status=1).stderr
    assert message in said
    assert "Fix: " in said
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffagents: [claude]\r\nwindows:\r\n  claude: 200000\r\nhistory: off\r\n",
        "\n\nAgents:\n\t- Claude\n\nWindows:\n\tClaude:\t200K\nHistory: Off",
        "version: '1'\nagents:\xa0[claude]\nwindows: {claude: 200000.0}\nhistory: 'off'\ninclude:\n",
        "---\nagents: [claude]\nwindows:\n  claude: 200,000  # mine\nhistory: no\n",
    ],
)
def test_a_config_reads_and_grows_however_it_was_saved(repo, text):
    write(config.CONFIG, text)
    assert config.load(repo) == config.Config(("claude",), windows={"claude": 200_000}, history=False)
    kit("init", "--agent=codex", "--window=300k")
    assert config.load(repo) == config.Config(
        ("claude", "codex"), windows={"claude": 200_000, "codex": 300_000}, history=False
    )
    assert '"autoCompactWindow": 200000\n' in (repo / SETTINGS).read_text()
    kit("init", "--window=auto")
    assert config.load(repo).windows == {}


@pytest.mark.parametrize("link", [SETTINGS, ".claude", ".compactkit", ".compactkit/rules.md", "CLAUDE.md"])
def test_a_link_out_of_the_repository_is_never_written_through(repo, tmp_path, link):
    outside = tmp_path / "outside"
    write(outside / "file", "{}")
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(outside / "file" if "." in link[1:] else outside)
    before = snapshot(outside)
    result = kit("init", "--agent=claude", status=None)
    assert snapshot(outside) == before
    assert result.exit_code == 0 if link == "CLAUDE.md" else "leads outside the repository" in result.stderr


def test_a_receipt_cannot_aim_uninstall_outside_the_repository(repo, tmp_path):
    victim = write(tmp_path / "victim", "mine")
    record = {"created": True, "entries": [{"kind": "file", "generated": True, "memo": {}}]}
    for name in ("../victim", str(victim), ".git/config", "README.md"):
        write(".compactkit/receipt.json", {"version": 1, "files": {name: record}, "empty_folders": []})
        assert "damaged" in kit("uninstall", status=1).stderr
    for name in ("../../victim", str(victim), "../.git/config", "../README.md"):
        write(".compactkit/receipt.json", {"version": 3, "generated": [name], "files": {}})
        assert "damaged" in kit("uninstall", status=1).stderr
    assert victim.read_text() == "mine"


def test_a_full_disk_changes_nothing(repo, monkeypatch):
    write(SETTINGS, {"model": "opus"})
    before, written = snapshot(repo), []

    def fsync(descriptor):
        written.append(descriptor)
        if len(written) > 9:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left on device" in kit("init", status=1).stderr
    assert snapshot(repo) == before


def test_a_file_saved_after_the_plan_was_made_is_not_overwritten(repo, monkeypatch):
    write(SETTINGS, {"model": "opus"})
    apply, after_saving = Plan.apply, {}

    def save_then_apply(plan):
        write(SETTINGS, {"model": "sonnet"})
        after_saving.update(snapshot(repo))
        apply(plan)

    monkeypatch.setattr(Plan, "apply", save_then_apply)
    assert "settings.json: the file changed" in kit("init", status=1).stderr
    assert snapshot(repo) == after_saving


@pytest.mark.slow
@pytest.mark.parametrize("survived", range(0, 16, 3))
@pytest.mark.parametrize("then", ["init", "uninstall"])
def test_a_run_that_is_killed_can_be_finished_or_undone(repo, monkeypatch, survived, then):
    write(SETTINGS, '{"hooks": {}}')
    before, replace, done = snapshot(repo), Path.replace, []

    def dying(self, target):
        if len(done) == survived:
            raise SystemExit(137)
        done.append(replace(self, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        kit("init", status=None)
    assert json.loads((repo / SETTINGS).read_text())["hooks"] is not None
    if then == "init":
        kit("init")
        kit("sync", "--check")
    kit("uninstall", "--purge")
    assert snapshot(repo) == before


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--local"]])
@pytest.mark.parametrize("drafted", [1, 4, 12])
def test_the_drafts_of_a_run_that_is_killed_before_it_has_a_receipt_go_too(repo, drafted, flags):
    before = snapshot(repo)
    dying = (
        "import itertools, os, runpy\n"
        "count = itertools.count(1)\n"
        f"os.fsync = lambda _: next(count) == {drafted} and os._exit(137)\n"
        "runpy.run_module('compactkit', run_name='__main__')"
    )
    run = subprocess.run([sys.executable, "-c", dying, "init", "--agent=claude", "--agent=copilot", *flags])
    assert run.returncode == 137
    assert snapshot(repo) != before
    kit("uninstall")
    assert snapshot(repo) == before


@pytest.mark.slow
def test_several_runs_at_once_all_count(repo):
    runs = [subprocess.Popen(["compactkit", "init", f"--rule=Rule {n}."], stdout=subprocess.DEVNULL) for n in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert all((repo / "CLAUDE.md").read_text().count(f"Rule {n}.") == 1 for n in range(4))
    kit("uninstall", "--purge")
    assert list(snapshot(repo)) == [".git/info/exclude"]


def test_a_home_that_cannot_be_written_still_gives_a_working_hook(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path / "a file", "") / "home"))  # root may write anywhere else
    assert "cannot be written" in kit("init", "--agent=copilot", "--rule=Be brief.").stderr
    assert "Be brief." in text_in(compaction("copilot"))


@pytest.mark.slow
def test_the_git_program_is_not_needed(repo, tmp_path, system_tools):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("sh", "cat"):
        (tools / name).symlink_to(system_tools / name)
    os.environ["PATH"] = f"{os.environ['PATH'].partition(':')[0]}:{tools}"
    subprocess.run(["compactkit", "init", "--rule=Be brief."], check=True, capture_output=True)
    assert "Be brief." in text_in(compaction("claude"))
    refused = subprocess.run(["compactkit", "init", "--local"], capture_output=True, text=True)
    assert "cannot ask git" in refused.stderr


def test_the_home_folder_is_not_a_project(home, monkeypatch):
    monkeypatch.chdir(home)
    assert "your home folder" in kit("init", status=1).stderr


@pytest.mark.parametrize("name", ["hook.sh", "options.json", ".gitattributes", ".gitignore"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_generated_file_replaces_nothing_of_the_users(repo, name, linked):
    write("notes.txt" if linked else f".compactkit-local/{name}", "my own\n")
    if linked:
        (repo / ".compactkit-local").mkdir()
        (repo / ".compactkit-local" / name).symlink_to("../notes.txt")
    before = snapshot(repo)
    assert "did not write this file" in kit("init", "--local", status=1).stderr
    assert snapshot(repo) == before


def test_the_temporary_copy_of_a_private_file_is_never_readable_by_others(repo, monkeypatch):
    write(SETTINGS, {"env": {"TOKEN": "made-up"}}).chmod(0o600)
    modes = []
    real_open = os.open

    def open_and_look(path, *arguments, **options):
        descriptor = real_open(path, *arguments, **options)
        if ".settings.json." in str(path):
            modes.append(os.fstat(descriptor).st_mode & 0o777)
        return descriptor

    monkeypatch.setattr(os, "open", open_and_look)
    umask = os.umask(0)
    try:
        kit("init", "--agent=claude")
    finally:
        os.umask(umask)
    assert modes == [0o600]
