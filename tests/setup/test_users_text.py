"""No command loses what the user wrote: in our block, in our hooks, or in the rules."""

import json
import os
import stat
from pathlib import Path

import pytest

from tests.support.run import CHECKOUT, git, kit, kit_json, snapshot, write

TYPED = "- Ask before you rotate a certificate."
RULES = Path(".compactkit/rules.md")
LOCAL_RULES = Path(".compactkit-local/rules.md")
SETTINGS = Path(".claude/settings.json")


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    return write(path, text.replace(old, new, 1)).read_text()


def rescued(path):
    return [saved.read_text() for saved in Path(path).parent.glob(f"{Path(path).name}.rescued-*")]


@pytest.fixture
def typed(repo):
    kit("init", "--agent=claude", "--rule=Be brief.")
    return replace_in("CLAUDE.md", "- Be brief.", f"- Be brief.\n{TYPED}")


def test_window_leaves_typed_lines_alone_and_says_so(typed):
    assert "Lines were typed" in kit("window", "200k").stdout
    assert "Lines were typed" in kit_json("window", "150k")["notes"][0]
    assert (Path("CLAUDE.md").read_text(), rescued("CLAUDE.md")) == (typed, [])
    assert json.loads(SETTINGS.read_text())["autoCompactWindow"] == 150_000


@pytest.mark.parametrize("command", ["sync", "init", "doctor --fix", "doctor --fix --json"])
def test_a_command_that_moves_typed_lines_names_the_file_beside_the_original(typed, command):
    assert "move to CLAUDE.md.rescued-" in kit(*command.split(), status=None).stdout
    assert rescued("CLAUDE.md") == [f"{TYPED}\n"]


def test_lines_rescued_from_a_personal_file_stay_personal(repo):
    kit("init", "--local", "--agent=claude", "--rule=Be brief.")
    replace_in(".claude/rules/compactkit.local.md", "- Be brief.", f"- Be brief.\n{TYPED}")
    kit("window", "200k")
    assert git("status", "--porcelain") == ""
    kit("sync")
    (saved,) = repo.glob(".claude/rules/*.rescued-*")
    assert (git("status", "--porcelain"), stat.S_IMODE(saved.stat().st_mode)) == ("", 0o600)
    kit("sync", "--check")


def test_a_pattern_typed_among_our_ignore_patterns_stays_in_force(repo):
    kit("init", "--local", "--agent=claude")
    replace_in(".git/info/exclude", "# compactkit-local:end", "/secret.txt\n# compactkit-local:end")
    write("secret.txt", "mine")
    for command in ("init --no-subagents", "sync --check", "uninstall --purge"):
        kit(*command.split())
        assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("pattern", ["{}; notify-send done", "TRACE=1 {}", "{} | tee -a brief.log"])
@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("claude", ".claude/settings.json"),
        ("claude", ".claude/settings.local.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
    ],
)
def test_an_addition_to_our_command_survives_sync_and_uninstall(repo, agent, name, pattern):
    kit("init", f"--agent={agent}", "--statusline")
    line = next(line for line in Path(name).read_text().splitlines() if '"command":' in line)
    command = json.loads(line.partition(":")[2].rstrip(","))
    extended = json.dumps(pattern.format(command))
    edited = replace_in(name, json.dumps(command), extended)
    kit("sync")
    assert Path(name).read_text() == edited
    assert "A hook of ours stays" in kit("uninstall").stdout
    assert extended in Path(name).read_text()
    assert Path(name).read_text().count('"command":') == 1
    kit("init", "--statusline")
    assert Path(name).read_text().count('"command":') == edited.count('"command":')


def test_an_addition_survives_the_repair_of_its_group(repo):
    kit("init", "--agent=claude")
    edited = replace_in(SETTINGS, '|| true"', '|| true; notify-send done"')
    replace_in(SETTINGS, '"matcher": "compact|clear"', '"matcher": "never"')
    kit("sync")
    assert SETTINGS.read_text() == edited


@pytest.mark.parametrize("command", ["sync", "uninstall"])
def test_a_rewritten_command_is_rescued(repo, command):
    kit("init", "--agent=claude")
    replace_in(SETTINGS, "brief 2>/dev/null", "brief 2>>errors.log")
    assert "settings.json.rescued-" in kit(command).stdout
    (saved,) = rescued(SETTINGS)
    assert saved.endswith("claude brief 2>>errors.log || true\n")


@pytest.mark.parametrize("agents", [["codex"], ["claude", "codex", "gemini"]])
@pytest.mark.parametrize(("link", "target"), [(RULES, "../AGENTS.md"), (Path("AGENTS.md"), RULES)])
def test_rules_that_are_an_instruction_file_get_no_block(repo, agents, link, target):
    RULES.parent.mkdir()
    link.symlink_to(target)
    write(link.resolve(), "- Be brief.\n")
    git("add", "-A")
    kit("init", *(f"--agent={agent}" for agent in agents), "--rule=Be kind.")
    kit("sync", "--check")
    assert (link.is_symlink(), link.read_text()) == (True, "- Be brief.\n- Be kind.\n")


def test_linking_the_rules_later_removes_the_block_but_no_rule_that_only_it_holds(repo):
    write("AGENTS.md", "- Be kind.\n")
    kit("init", "--agent=codex", "--rule=Be brief.", "--rule=Be kind.")
    RULES.unlink()
    RULES.symlink_to("../AGENTS.md")
    git("add", "-A")
    kit("sync")
    kit("sync", "--check")
    assert RULES.read_text() == "- Be kind.\n- Be brief.\n"


def test_rules_that_are_a_hard_link_to_an_instruction_file_are_refused(repo):
    os.link(write(RULES, "- Be brief.\n"), "AGENTS.md")
    before = snapshot(repo)
    assert "hard link to AGENTS.md" in kit("init", "--agent=codex", status=1).stderr
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    ("flags", "made_by"),
    [
        ("-fdX", "init"),
        ("-fdx", "init"),
        ("-fdX", "uninstall"),
        *(("-fdX", release) for release in sorted(CHECKOUT.glob("tests/fixtures/local-*.json"))),
    ],
)
def test_git_clean_spares_local_rules(repo, flags, made_by):
    if isinstance(made_by, Path):
        for name, text in json.loads(made_by.read_text())["installed"].items():
            write(name, text)
        kit("sync")
    else:
        kit("init", "--local", "--agent=claude")
        kit(made_by)
    write(LOCAL_RULES, f"{TYPED}\n")
    assert ".compactkit" not in git("add", "--all", "--dry-run")
    git("clean", flags)
    kit("sync")
    assert TYPED in kit("brief").stdout
    assert "brief local" in Path(".claude/settings.local.json").read_text()


def test_commands_work_from_inside_the_local_folder(repo, monkeypatch):
    kit("init", "--local", "--agent=claude")
    monkeypatch.chdir(LOCAL_RULES.parent)
    assert kit_json("sync", "--check")["root"] == str(repo)


def test_the_guard_never_breaks_git_add(repo):
    write(".gitignore", "*\n!*/\n!*.py\n")
    assert "`!*/` prevents our guard" in kit("init", "--local", "--agent=claude").stdout
    git("add", "-A")
    write(".gitignore", "*\n!*/\n!*.py\n/.compactkit-local/\n")
    kit("sync")
    git("add", "-A")
    git("clean", "-fdX")
    assert LOCAL_RULES.exists()


def test_a_repository_that_the_user_keeps_in_the_local_folder_stays(repo):
    kit("init", "--local", "--agent=claude", "--rule=Be brief.")
    git("add", "--force", "rules.md", cwd=LOCAL_RULES.parent)
    git("commit", "-m", "My rules", cwd=LOCAL_RULES.parent)
    kit("uninstall", "--purge")
    assert "Be brief." in git("show", cwd=LOCAL_RULES.parent)
