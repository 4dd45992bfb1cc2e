"""Each case states what Claude Code does. The table must say so, and so must the real binary."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from compactkit.agents.claude.threshold import trigger
from compactkit.verify.script import serving
from tests.support.run import git, kit, kit_json, write

VAR, KEY = "CLAUDE_CODE_AUTO_COMPACT_WINDOW", "autoCompactWindow"
USER, PROJECT, LOCAL = "~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"
DEFAULT = (1_000_000, 967_000, "model-default")


class Case(NamedTuple):
    expected: tuple
    files: dict = {}  # noqa: RUF012
    env: dict = {}  # noqa: RUF012
    args: tuple = ()
    cwd: str = "."


def window(tokens, kind="settings"):
    return tokens, tokens - 33_000, kind


def per_model(**windows):
    return {"modelSettings": {name.replace("_", "-"): {KEY: value} for name, value in windows.items()}}


def model(name):
    return "--model", name


def beside(**fault):
    return {PROJECT: {KEY: 300_000, **fault}}


CASES = {
    "nothing set": Case(DEFAULT),
    "remote flags off": Case(window(400_000, "experiment"), env={"DO_NOT_TRACK": "1"}),
    "an older model": Case(window(200_000, "model-default"), args=model("us.anthropic.claude-opus-4-6-v1:0")),
    "a model with no threshold": Case((200_000, None, "auto"), args=model("claude-haiku-4-5")),
    "short replies": Case((150_000, 128_808, "env"), env={VAR: "150000"}, args=model("claude-3-5-haiku-latest")),
    "[1m] has no threshold": Case((1_000_000, None, "auto"), args=model("glm-5[1m]")),
    "an unknown model": Case(window(1_000_000, "unknown-model"), files={USER: {"model": "glm-5"}}),
    "an unknown model's limit": Case(
        window(64_000, "unknown-model"), env={"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "64k", "ANTHROPIC_MODEL": "glm-5"}
    ),
    "an alias pointed elsewhere": Case(
        window(1_000_000, "unknown-model"), env={"ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-5"}, args=model("sonnet")
    ),
    "the main agent's model": Case(
        (200_000, None, "auto"),
        {
            PROJECT: {"agent": "a"},
            ".claude/agents/a.md": "---\nname: a\ndescription: d\nmodel: claude-haiku-4-5\n---\nx",
        },
    ),
    "capped by the model": Case(window(200_000), {USER: {KEY: 500_000}}, args=model("claude-haiku-4-5")),
    "variable with a suffix": Case(window(250_000, "env"), env={VAR: "0.25M"}),
    "variable with groups": Case(window(250_000, "env"), env={VAR: "250,000"}),
    "variable raised": Case(window(100_000, "env"), env={VAR: "250kb"}),
    "variable ignored": Case(DEFAULT, env={VAR: "auto"}),
    "flag in thousands": Case(window(250_000, "flag"), {LOCAL: {KEY: 300_000}}, args=("--autocompact", "250")),
    "flag auto": Case(DEFAULT, {LOCAL: {KEY: 300_000}}, args=("--autocompact=auto",)),
    "variable over flag": Case(window(300_000, "env"), env={VAR: "300000"}, args=("--autocompact=250k",)),
    "env block over variable": Case(window(250_000, "env"), {USER: {"env": {VAR: 250_000}}}, {VAR: "300000"}),
    "useless env block over variable": Case(DEFAULT, {"~/.claude.json": {"env": {VAR: "x"}}}, {VAR: "300000"}),
    "local over project": Case(window(250_000), {LOCAL: {KEY: 250_000}, PROJECT: {KEY: 300_000}}),
    "the last --settings": Case(DEFAULT, args=("--settings", json.dumps({KEY: 250_000}), "--settings", "{}")),
    "a --settings file": Case(
        window(250_000), {"s.json": {KEY: 250_000}, LOCAL: {KEY: 300_000}}, args=("--settings=s.json",)
    ),
    "chosen sources": Case(window(250_000), {USER: {KEY: 250_000}, **beside()}, args=("--setting-sources", "user")),
    "id over alias": Case(window(250_000), {USER: {KEY: 200_000, **per_model(opus=300_000, claude_opus_5_6=250_000)}}),
    "higher file over per-model": Case(window(300_000), {USER: per_model(opus=250_000), **beside()}),
    "per-model auto": Case(DEFAULT, {LOCAL: per_model(opus="auto"), **beside()}),
    "a string": Case(window(250_000), {PROJECT: {KEY: "300000"}, USER: {KEY: 250_000}}),
    "too small": Case(DEFAULT, {PROJECT: {KEY: 99_999}}),
    "BOM, CRLF and tabs": Case(window(250_000), {PROJECT: f'\ufeff{{\r\n\t"{KEY}": 2.5e5\r\n}}\r\n\r\n'}),
    "a trailing comma": Case(DEFAULT, {PROJECT: f'{{"{KEY}": 250000,}}'}),
    "a quoted switch": Case(DEFAULT, beside(includeCoAuthoredBy="false")),
    "an unknown permission mode": Case(DEFAULT, beside(permissions={"defaultMode": "yolo"})),
    "a status line with no type": Case(DEFAULT, beside(statusLine={"command": "true"})),
    "a malformed guard hook": Case(DEFAULT, beside(hooks={"PreToolUse": [{"command": "true"}]})),
    "another malformed hook": Case(window(300_000), beside(hooks={"PostToolUse": [{"command": "true"}]})),
    "subfolder skips project settings": Case(DEFAULT, beside(), cwd="sub"),
    "subfolder keeps local settings": Case(
        window(250_000), {LOCAL: {KEY: 250_000}, f"sub/{LOCAL}": {KEY: 300_000}}, cwd="sub"
    ),
    "switched off": Case((250_000, None, "env"), env={VAR: "250000", "DISABLE_AUTO_COMPACT": "yes"}),
    "off ignores settings": Case((1_000_000, None, "auto"), beside(autoCompactEnabled=False)),
    "not a switch": Case(DEFAULT, env={"DISABLE_AUTO_COMPACT": "2"}),
}


@pytest.fixture(params=CASES)
def case(request, repo, monkeypatch):
    chosen = CASES[request.param]
    for name, content in chosen.files.items():
        write(Path(name).expanduser(), content)
    os.environ.update(chosen.env)
    (repo / chosen.cwd).mkdir(exist_ok=True)
    monkeypatch.chdir(chosen.cwd)
    return chosen


def outcome(shown):
    return shown["window"], shown["compacts_at"], shown["source"]["kind"]


def claude_says(*args):
    """The real binary's own account, with the real files."""
    question = {
        "type": "control_request",
        "request_id": "1",
        "request": {"subtype": "get_context_usage", "detail": "summary"},
    }
    command = ["claude", "-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", *args]
    with serving(lambda post: {}) as url:
        env = {**os.environ, "ANTHROPIC_BASE_URL": url, "HTTPS_PROXY": url}
        printed = subprocess.check_output(command, input=json.dumps(question) + "\n", text=True, env=env)
    usage = next(row for row in map(json.loads, printed.splitlines()) if "response" in row)["response"]["response"]
    if "autoWindowAhead" in usage:
        return window(usage["autoWindowAhead"], "experiment")
    source = usage["autocompactSource"]
    return usage["maxTokens"], None if source == "auto" else usage.get("autoCompactThreshold"), source


def test_table(case):
    shown = kit_json("window", "--", *case.args)
    assert outcome(shown) == case.expected
    assert "2.1.358" in shown["assumed"]
    if not case.args:
        assert trigger(os.environ, shown["model"], None, os.getcwd()) == shown["compacts_at"]


@pytest.mark.real
def test_real_binary(case, real_agents):
    shown = kit_json("window", "--", *case.args)
    assert (outcome(shown), shown["assumed"]) == (case.expected, None)
    assert claude_says(*case.args) == (*case.expected[:2], case.expected[2].replace("flag", "settings"))


@pytest.mark.real
def test_worktree_shares_the_main_checkouts_local_settings(repo, real_agents, monkeypatch):
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", repo.parent / "tree")
    main = write(repo / LOCAL, {KEY: 250_000})
    write(repo.parent / "tree" / LOCAL, {KEY: 300_000})
    monkeypatch.chdir(repo.parent / "tree")
    shown = kit_json("window")
    assert outcome(shown) == claude_says() == window(250_000)
    assert shown["source"]["file"] == str(main)


@pytest.mark.parametrize(
    ("percent", "fires_at"), [("50", 90_000), ("12.5%", 22_500), ("95", 167_000), ("101", 167_000)]
)
def test_percentage_only_lowers(repo, percent, fires_at):
    os.environ.update({VAR: "200000", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": percent})
    assert kit_json("window")["compacts_at"] == fires_at


def test_managed_settings_beat_files_but_not_the_flag(repo):
    managed = Path(os.environ["COMPACTKIT_SYSTEM_DIR"], "claude-code")
    write(managed / "managed-settings.json", {KEY: 200_000, "model": 5})
    last = write(managed / "managed-settings.d/20-team.json", {KEY: 250_000})
    write(LOCAL, {KEY: 300_000})
    assert kit_json("window")["source"] == {
        "kind": "settings",
        "file": str(last),
        "line": 2,
        "scope": "managed",
        "name": KEY,
    }
    assert kit_json("window", "--", "--autocompact=400k")["window"] == 400_000


def test_every_loser_is_named_with_its_reason(repo, home):
    os.environ.update({VAR: "300000", "CLAUDE_CODE_MAX_CONTEXT_TOKENS": "500000"})
    write(LOCAL, f'{{"{KEY}": 150000,}}')
    write(PROJECT, {"env": {VAR: "200000"}, KEY: "250k"})
    write(home / ".claude/settings.json", {KEY: 400_000})
    write(home / ".claude.json", {KEY: 600_000})
    assert kit("window").stdout == (
        "Claude Code, claude-opus-5-6\n"
        "  Window       200,000 tokens\n"
        "  Compacts at  167,000 tokens\n"
        f"  From         {VAR} in .claude/settings.json:3\n"
        "  Model limit  1,000,000 tokens\n"
        "  Assumed      the model's limit and default window are those of Claude Code 2.1.358\n"
        "\nSet, but without effect\n"
        f'  {VAR} = "300000" in the environment\n'
        f"    an env block replaces the environment: {VAR} in project settings comes first\n"
        f'  {KEY} = "250k" in .claude/settings.json:5\n'
        "    it is a string, and only a number counts\n"
        f"  {KEY} = 400000 in ~/.claude/settings.json:2\n"
        f"    it is outranked: {VAR} in project settings comes first\n"
        f"  {KEY} = 600000 in ~/.claude.json:2\n"
        f"    {KEY} is not read from .claude.json\n"
        f'  {KEY} = "150000" in .claude/settings.local.json:1\n'
        "    the whole file is ignored: it is not valid JSON\n"
        '  CLAUDE_CODE_MAX_CONTEXT_TOKENS = "500000" in the environment\n'
        "    it counts only as a number, for an unknown model without [1m]\n"
    )


@pytest.mark.parametrize("args", [("--autocompact", "50000"), ("--settings", "absent.json"), ("--settings", "{x}")])
def test_arguments_that_stop_the_agent_are_an_error(repo, args):
    assert "does not start" in kit("window", "--", *args, status=1).stderr


def test_a_utf16_file_is_refused_rather_than_misread(repo):
    write(PROJECT, json.dumps({KEY: 300_000}).encode("utf-16"))
    assert "Save it as UTF-8" in kit("window", status=1).stderr


@pytest.mark.parametrize(("own", "expected"), [("200k", 200_000), ("500000", 300_000), ("99999", 300_000)])
def test_a_subagent_can_only_lower_the_window(repo, own, expected):
    write(PROJECT, {KEY: 300_000})
    write(
        ".claude/agents/x.md",
        f"\ufeff---\r\nname: reader\r\ndescription: Reads: logs\r\n{KEY}: {own} # note\r\n---\r\n",
    )
    shown = kit_json("window", "--subagent", "reader")
    assert outcome(shown) == window(expected)
    assert len(shown["overridden"]) == (expected == 300_000)
    assert "Name one of: reader" in kit("window", "--subagent", "writer", status=1).stderr
