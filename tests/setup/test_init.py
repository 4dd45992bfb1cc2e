import json
import os
import re
import shutil
import subprocess

import pytest

from compactkit import config
from tests.support.hooks import compaction, fire, text_in
from tests.support.run import git, kit, kit_json, snapshot, write

SETTINGS = ".claude/settings.json"
RULE = "Deploys go through the release train."


def settings(root, name=SETTINGS):
    return json.loads((root / name).read_text())


def holding_rule(root):
    files = (path for path in root.rglob("*.md*") if ".compactkit" not in path.parts and not path.is_symlink())
    return sorted(str(path.relative_to(root)) for path in files if RULE in path.read_text())


def test_installs_hooks_subagents_and_rules_and_no_window(repo):
    said = kit("init", "--rule", RULE).output
    assert list(settings(repo)) == ["hooks", "permissions"]
    hooks = settings(repo)["hooks"]
    assert hooks["SessionStart"][0]["matcher"] == "compact|clear"
    assert "matcher" not in hooks["PreCompact"][0]
    subagents = list(repo.glob(".claude/agents/*.md"))
    assert len(subagents) == 3
    assert all(
        "\nautoCompactWindow: 200000\n" in p.read_text() or "Window: 150000\n" in p.read_text() for p in subagents
    )
    assert holding_rule(repo) == ["CLAUDE.md"]
    assert "created  .claude/settings.json" in said
    assert "Next:" in said


def test_repeating_it_changes_nothing(repo):
    kit("init", "--rule", RULE, "--window", "200k")
    before = snapshot(repo)
    assert kit_json("init", "--rule", RULE)["changes"] == []
    assert snapshot(repo) == before


@pytest.mark.parametrize("value", ["200000", "200k", "200K", "0.2M", "200,000"])
def test_a_window_is_written_as_a_plain_integer(repo, value):
    kit("init", "--window", value)
    assert '"autoCompactWindow": 200000\n' in (repo / SETTINGS).read_text()


@pytest.mark.parametrize(("value", "reason"), [("99999", "ignores"), ("200", "too small"), ("lots", "200k")])
def test_a_bad_window_is_refused_with_the_reason(repo, value, reason):
    assert reason in kit("init", "--window", value, status=2).stderr
    assert list(snapshot(repo)) == [".git/info/exclude"]


def test_dry_run_shows_a_diff_and_writes_nothing(repo, home):
    write(SETTINGS, {"model": "opus"})
    before = snapshot(repo)
    assert '+  "hooks": {' in kit("init", "--dry-run").output
    assert (snapshot(repo), snapshot(home)) == (before, {})


@pytest.mark.parametrize(
    ("files", "programs", "chosen", "left_out"),
    [
        ([".codex/config.toml"], ["gemini"], ("codex",), ["gemini"]),
        ([".codex/config.toml", "CLAUDE.md"], [], ("claude", "codex"), []),
        ([], ["gemini"], ("gemini",), []),
        ([], ["codex", "gemini"], ("codex",), ["gemini"]),
        (["CLAUDE.md", ".vscode/settings.json"], [], ("claude",), ["vscode"]),
        ([".github/copilot-instructions.md", ".vscode/settings.json"], [], ("copilot", "vscode"), []),
    ],
)
def test_only_the_agents_that_the_repository_uses_are_set_up(repo, home, files, programs, chosen, left_out):
    for name in files:
        write(name, "")
    for name in programs:
        write(home / "bin" / name, "").chmod(0o755)
    os.environ["PATH"] += f":{home / 'bin'}"
    output = kit("init", "--rule=Never push.").output
    assert config.load(repo).agents == chosen
    assert re.findall(r"init --agent (\w+)", output) == left_out


@pytest.mark.parametrize(
    ("files", "agents", "carriers"),
    [
        ({"AGENTS.md": "a"}, "claude", ["AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": ""}, "claude", ["AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "c"}, "claude", ["CLAUDE.md"]),
        ({"AGENTS.md": "a", "CLAUDE.local.md": "c"}, "claude", [".claude/rules/compactkit.md"]),
        ({".claude/CLAUDE.md": "c"}, "claude", [".claude/CLAUDE.md"]),
        ({}, "claude copilot codex gemini cursor antigravity", ["AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "c"}, "claude codex", ["AGENTS.md", "CLAUDE.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "c"}, "claude codex copilot", [".claude/CLAUDE.md", "AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md"}, "claude codex", ["AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md"}, "claude copilot", ["CLAUDE.md"]),
        ({"AGENTS.md": "a", "AGENTS.override.md": "o"}, "codex", ["AGENTS.override.md"]),
        ({}, "cursor", [".cursor/rules/compactkit.mdc"]),
    ],
)
def test_each_agent_gets_the_rules_from_one_file(repo, files, agents, carriers):
    for name, text in files.items():
        write(name, text)
    said = kit("init", "--rule", RULE, *(f"--agent={name}" for name in agents.split())).output
    assert holding_rule(repo) == carriers
    assert "twice" not in said
    kit("sync", "--check")


def test_says_so_when_no_choice_of_files_gives_one_copy(repo):
    write("AGENTS.md", "a")
    write("CLAUDE.md", "@AGENTS.md")
    said = kit("init", "--agent=claude", "--agent=codex", "--agent=copilot").output
    assert "Copilot CLI will load the rules twice" in said


@pytest.mark.parametrize(("link", "target"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_two_names_for_one_file_get_one_block(repo, link, target):
    write(target, "# Notes\n")
    (repo / link).symlink_to(target)
    kit("init", "--agent=claude", "--agent=codex", "--rule", RULE)
    assert (repo / link).is_symlink()
    assert (repo / target).read_text().count(RULE) == 1


@pytest.mark.parametrize(
    ("own", "names"),
    [(None, ["AGENTS.md", "GEMINI.md"]), ("X.md", ["AGENTS.md", "X.md"]), (["X.md"], ["X.md", "AGENTS.md"])],
)
def test_gemini_is_made_to_read_the_rules_file(repo, own, names):
    write("AGENTS.md", "a")
    write(".gemini/settings.json", {"context": {"fileName": own} if own else {}})
    kit("init", "--agent=gemini")
    assert settings(repo, ".gemini/settings.json")["context"]["fileName"] == names
    kit("sync", "--check")


def test_the_codex_limit_goes_before_any_table(repo):
    write(".codex/config.toml", "[tui]\nmodel_auto_compact_token_limit = 5\n")
    kit("init", "--agent=codex", "--window=200k")
    ours = "# compactkit:begin\nmodel_auto_compact_token_limit = 200000\n# compactkit:end\n"
    assert (repo / ".codex/config.toml").read_text() == ours + "[tui]\nmodel_auto_compact_token_limit = 5\n"


def test_local_leaves_nothing_to_commit(repo):
    write("AGENTS.md", "a")
    write(SETTINGS, {"model": "opus"})
    git("add", "-A")
    git("commit", "-m", "Start")
    before = snapshot(repo)
    kit("init", "--local", "--rule", RULE, "--window=200k", "--agent=claude", "--agent=copilot", "--agent=codex")
    assert git("status", "--porcelain") == ""
    assert settings(repo, ".claude/settings.local.json")["autoCompactWindow"] == 200_000
    kit("sync", "--check")
    kit("uninstall")
    assert git("status", "--porcelain") == ""
    kit("uninstall", "--purge")
    assert snapshot(repo) == before


def test_local_refuses_to_touch_a_tracked_file(repo):
    write(".gemini/settings.json", {})
    git("add", "-A")
    assert ".gemini/settings.json: --local" in kit("init", "--local", "--agent=gemini", status=1).stderr
    assert not (repo / ".compactkit-local").exists()


@pytest.mark.parametrize("where", ["subfolder", "worktree", "local worktree", "outside git", "odd path"])
def test_works_anywhere(repo, tmp_path, monkeypatch, where):
    root = repo if where == "subfolder" else tmp_path / ("""it's a "b" $c; `d`""" if where == "odd path" else "other")
    if "worktree" in where:
        git("commit", "--allow-empty", "-m", "Start")
        git("worktree", "add", str(root))
    (root / "src").mkdir(parents=True)
    monkeypatch.chdir(root / "src" if where == "subfolder" else root)
    kit("init", "--rule", RULE, "--agent=claude", "--agent=codex", *(["--local"] if "local" in where else []))
    monkeypatch.chdir(repo if "local" in where else root)  # Codex loads the main checkout's hooks
    assert RULE in text_in(compaction("codex", cwd=root / "src"))
    monkeypatch.chdir(root)
    if "local" in where:
        assert git("status", "--porcelain") == ""
    else:
        assert RULE in text_in(compaction("claude", cwd="/"))


def test_no_committed_file_names_this_machine(repo, tmp_path):
    kit("init", *(f"--agent={name}" for name in ("claude", "copilot", "codex", "gemini", "cursor", "antigravity")))
    texts = b"".join(content[0] for content in snapshot(repo).values() if content is not True).decode()
    assert str(tmp_path) not in texts
    assert os.path.dirname(shutil.which("compactkit")) not in texts


def test_sync_carries_the_config_and_the_rules_into_the_files(repo):
    mine = write(".claude/agents/mine.md", "\ufeff---\r\nname: reviewer\r\ndescription: a: b\r\n---\r\nBody\r\n")
    original = mine.read_bytes()
    kit("init")
    write(".compactkit/rules.md", RULE)
    write(config.CONFIG, "agents: [claude]\nsubagents:\n  reviewer: 120k\n  test-runner: 300k\n  log-reader: off\n")
    assert f"+{RULE}" in kit("sync", "--check", status=1).stdout
    assert holding_rule(repo) == []
    kit("sync")
    assert holding_rule(repo) == ["CLAUDE.md"]
    assert mine.read_bytes() == original.replace(b"b\r\n---", b"b\r\nautoCompactWindow: 120000\r\n---")
    assert "autoCompactWindow: 300000\n" in (repo / ".claude/agents/test-runner.md").read_text()
    assert not (repo / ".claude/agents/log-reader.md").exists()
    assert "log-reader" not in (repo / "CLAUDE.md").read_text()
    kit("uninstall")
    assert mine.read_bytes() == original


def test_sync_restores_a_hook_that_was_changed_or_removed(repo):
    kit("init")
    whole = settings(repo)
    broken = json.loads(json.dumps(whole).replace('"compact"', '"startup"'))
    del broken["hooks"]["PreCompact"]
    write(SETTINGS, broken)
    kit("sync", "--check", status=1)
    kit("sync")
    assert settings(repo) == whole


def test_a_subagent_is_the_users_once_they_edit_it(repo):
    kit("init")
    path = repo / ".claude/agents/test-runner.md"
    edited = write(path, path.read_text() + "Use tox.\n").read_text()
    kit("sync", "--check")
    assert "has your edits" in kit("uninstall", "--purge").output
    assert path.read_text() == edited


def test_the_users_subagent_of_the_same_name_stays_and_is_not_described_as_ours(repo):
    mine = write(".claude/agents/test-runner.md", "---\nname: test-runner\ndescription: Mine\n---\n")
    assert "is your own" in kit("init").output
    assert mine.read_text().endswith("Mine\n---\n")
    assert "test-runner" not in (repo / "CLAUDE.md").read_text()


def test_a_json_formatter_makes_no_edit(repo):
    kit("init", "--agent=copilot")
    for path in [*repo.glob(".compactkit/*.json"), repo / ".github/hooks/compactkit.json"]:
        write(path, json.dumps(json.loads(path.read_text()), sort_keys=True))
    kit("sync", "--check")
    kit("uninstall", "--purge")
    assert list(snapshot(repo)) == [".git/info/exclude"]


def test_a_window_changed_by_hand_is_named_and_auto_removes_every_value(repo):
    kit("init", "--window=200k")
    write(SETTINGS, {**settings(repo), "autoCompactWindow": 400_000})
    assert "changed by hand to 400000" in kit("init", "--rule", RULE).output
    kit("window", "auto")
    assert "autoCompactWindow" not in settings(repo)
    kit("sync", "--check")


def test_an_included_file_that_is_missing_is_named(repo):
    write(config.CONFIG, "agents: [claude]\ninclude: [plan.md]\n")
    assert "`plan.md`, under `include:`" in kit("sync").output
    git("add", write("plan.md", ""))
    assert "include" not in kit("sync").output


@pytest.mark.parametrize("rule", ["", "caf\udce9"])
def test_a_rule_that_is_no_text_is_refused(repo, rule):
    assert "Type it again" in kit("init", "--rule", rule, status=1).stderr


def test_lines_typed_inside_our_block_are_never_lost(repo):
    kit("init")
    path = repo / "CLAUDE.md"
    edited = write(path, path.read_text().replace("## Delegation", "Mine.\n## Delegation")).read_text()
    assert "rescued-" in kit("sync").output
    assert [saved.read_text() for saved in repo.glob("CLAUDE.md.rescued-*")] == ["Mine.\n"]
    write(path, edited)
    kit("uninstall")
    assert path.read_text() == "Mine.\n"


def test_the_status_line_is_personal_and_on_request(repo):
    kit("init")
    git("add", "-A")
    git("commit", "-m", "Set up")
    before = snapshot(repo)
    kit("init", "--statusline")
    kit("sync", "--check")
    assert git("status", "--porcelain") == ""
    command = settings(repo, ".claude/settings.local.json")["statusLine"]["command"]
    assert fire("claude", "", {"model": {"id": "claude-opus-4-6"}}, command=command) == "ctx ?/167k · 0 compactions\n"
    kit("init", "--no-statusline")
    assert snapshot(repo) == before


@pytest.mark.parametrize("place", ["~/.claude/settings.json", SETTINGS, ".claude/settings.local.json"])
def test_the_users_own_status_line_is_never_replaced(repo, place):
    write(os.path.expanduser(place), {"statusLine": {"type": "command", "command": "mine"}})
    assert "You have a status line" in kit("init", "--statusline").output
    assert subprocess.run(["grep", "-r", "claude statusline", ".claude"]).returncode == 1


@pytest.mark.parametrize(("agent", "command"), [("codex", "verify --agent codex"), ("vscode", "doctor --verbose")])
def test_the_last_step_names_a_check_that_can_run(repo, agent, command):
    assert f"`compactkit {command}`" in kit("init", "--agent", agent).stdout
