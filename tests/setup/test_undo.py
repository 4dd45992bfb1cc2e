"""`init`, then `uninstall --purge`, restores the tree byte for byte."""

import json
import os
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compactkit.agents.registry import having
from tests.support.hooks import FILES
from tests.support.run import CHECKOUT, git, kit, snapshot, write

NAMES = [agent.name for agent in having("install")]
EVERY = [f"--agent={name}" for name in NAMES]
THEIR_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo 'é' \"x\""}]}

hook_lists = st.lists(st.just(THEIR_HOOK), max_size=2)
objects = st.fixed_dictionaries(
    {},
    optional={
        "permissions": st.just({"allow": ["Bash(ls:*)", "a//b"]}),
        "hooks": st.dictionaries(st.sampled_from(["SessionStart", "PreCompact", "BeforeModel", "Stop"]), hook_lists),
        "autoCompactWindow": st.sampled_from([200_000, 300_000, "200k", None]),
        "model": st.sampled_from([{}, {"compressionThreshold": 0.5}]),
        "context": st.sampled_from([{}, {"fileName": "X.md"}, {"fileName": []}, {"fileName": ["X.md"]}]),
    },
)


@st.composite
def saved(draw, texts):
    text = draw(texts).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return draw(st.sampled_from(["", "\ufeff"])) + text


@st.composite
def json_texts(draw):
    style = draw(st.sampled_from([{"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}]))
    text = json.dumps(draw(objects), ensure_ascii=draw(st.booleans()), **style)
    text = text.replace("{}", draw(st.sampled_from(["{}", "{ }", "{\n}"]))).replace(
        "[]", draw(st.sampled_from(["[]", "[\n]"]))
    )
    return draw(st.sampled_from([text, f"{text}\n", f"\n{text}\n\n", "", "\n"]))


markdown = saved(st.text("ab #`\n\t@é", max_size=20))
toml = saved(
    st.sampled_from(["", "a = 1", "# note\n[tui]\nx = 1\n", "model_auto_compact_token_limit = 90_000 # mine\n"])
)
json_files = [name for name in FILES.values() if "compactkit" not in name] + [".claude/settings.local.json"]
trees = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(json_files, saved(json_texts())),
        **dict.fromkeys(["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/agents/test-runner.md"], markdown),
        ".codex/config.toml": toml,
    },
)


@settings(max_examples=settings().max_examples // 2)
@given(
    tree=trees,
    agents=st.sets(st.sampled_from(NAMES), min_size=1),
    options=st.sets(st.sampled_from(["--window=200k", "--rule=Never ü.", "--statusline", "--local"])),
    mode=st.sampled_from([0o600, 0o644, 0o755]),
    empty_folder=st.sampled_from([".claude", ".claude/agents", ".github", "src"]),
)
def test_any_tree_comes_back(tree, agents, options, mode, empty_folder):
    root = Path(tempfile.mkdtemp())
    os.chdir(root)
    (root / empty_folder).mkdir(parents=True)
    for name, text in tree.items():
        write(name, text).chmod(mode)
    before = snapshot(root)
    kit("init", *(f"--agent={name}" for name in sorted(agents)), *sorted(options))
    for name, text in tree.items():
        assert Path(name).stat().st_mode == before[name][1]
        if "\r\n" in text and "{" in text:
            assert b"\n" not in Path(name).read_bytes().replace(b"\r\n", b"")
    kit("sync", "--check")
    kit("uninstall", "--purge")
    assert snapshot(root) == before


@pytest.mark.slow
@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_teammates_clone_comes_back(repo, tmp_path, monkeypatch, autocrlf):
    write(".claude/settings.json", '{\n\t"hooks": { },\n\t"autoCompactWindow": 3e5\n}')
    write("AGENTS.md", "one\ntwo")
    git("add", "-A")
    git("commit", "-m", "Start")
    clone = tmp_path / "clone"
    git("clone", "-c", f"core.autocrlf={autocrlf}", str(repo), str(clone))
    before = snapshot(clone)
    kit("init", *EVERY, "--window=200k", "--rule=Be brief.")
    git("add", "-A")
    git("commit", "-m", "Set up")
    monkeypatch.chdir(clone)
    monkeypatch.setenv("HOME", str(tmp_path / "their home"))
    git("pull")
    kit("sync", "--check")
    kit("uninstall", "--purge")
    assert snapshot(clone) == before


def test_edits_made_in_between_stay(repo):
    write("CLAUDE.md", "Before")
    kit("init", "--window=200k")
    path = repo / ".claude/settings.json"
    data = json.loads(path.read_text())
    data["hooks"]["SessionStart"].append(THEIR_HOOK)
    data["hooks"]["PreCompact"][0]["hooks"].append(THEIR_HOOK["hooks"][0])
    write(path, {**data, "autoCompactWindow": 250_000, "model": "opus"})
    write("CLAUDE.md", (repo / "CLAUDE.md").read_text() + "After\n")
    kit("uninstall", "--purge")
    hooks = {"SessionStart": [THEIR_HOOK], "PreCompact": [{"hooks": THEIR_HOOK["hooks"]}]}
    assert (
        path.read_text() == json.dumps({"hooks": hooks, "autoCompactWindow": 250_000, "model": "opus"}, indent=2) + "\n"
    )
    assert (repo / "CLAUDE.md").read_text() == "Before\nAfter\n"


def test_comments_in_gemini_settings_stay(repo):
    write(".gemini/settings.json", '// top\n{\n  "a": "http://x" /* b */, // c\n  "model": {} // d\n}\n')
    write(".codex/hooks.json", {})
    before = snapshot(repo)
    kit("init", "--window=200k")
    kit("uninstall", "--purge")
    assert snapshot(repo) == before


def test_config_and_rules_stay_without_purge(repo):
    kit("init", "--rule=Be brief.")
    installed = snapshot(repo)
    kit("uninstall")
    assert set(snapshot(repo)) == {
        ".compactkit",
        ".compactkit/config.yaml",
        ".compactkit/rules.md",
        ".git/info/exclude",
    }
    kit("init")
    assert snapshot(repo) == installed


@pytest.mark.parametrize("then", [[], ["sync"]])
def test_a_lost_receipt_does_not_strand_our_entries(repo, then):
    write("CLAUDE.md", "Mine\n")
    write(".claude/settings.json", {"model": "opus"})
    before = snapshot(repo)
    kit("init", "--agent=claude", "--agent=copilot")
    (repo / ".compactkit/receipt.json").unlink()
    for command in then:
        kit(command)
    kit("uninstall", "--purge")
    assert snapshot(repo) == before


def hooks_in(text):
    return set(re.findall(r'"(?:command|bash)": *("(?:[^"\\]|\\.)*")', text))


def trusted_by_codex(text):
    """The hooks, less the command for Windows, which counts only there, and the limit that `sync` says it lifts."""
    text = re.sub(r',\s+"additionalContextLimit": 0', "", text)
    return json.loads(re.sub(r',\s+"commandWindows": .*', "", text))["hooks"]


@pytest.mark.parametrize(
    "release", sorted((CHECKOUT / "tests/fixtures").glob("release-*.json")), ids=lambda path: path.stem
)
def test_what_a_release_installed_opens_upgrades_and_uninstalls(repo, release):
    fixture = json.loads(release.read_text())
    for name, text in fixture["before"].items():
        write(name, text)
    before = snapshot(repo)
    for upgrade in (False, True):
        for name, text in fixture["installed"].items():
            write(name, text)
        if upgrade:
            kit("sync")
            # These agents tie trust to a hook's command, so an upgrade must leave each as it was.
            for name in (FILES["codex"], FILES["gemini"]):
                assert hooks_in(fixture["installed"][name]) <= hooks_in((repo / name).read_text())
            assert (repo / FILES["gemini"]).read_text().count("gemini brief") == 1
            released = trusted_by_codex(fixture["installed"][FILES["codex"]])
            assert released.items() <= trusted_by_codex((repo / FILES["codex"]).read_bytes().decode()).items()
            assert "Never push to main." in kit("brief").stdout
        kit("uninstall", "--purge")
        assert snapshot(repo) == before
