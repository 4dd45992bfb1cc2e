"""Each case is a fault and its nearest healthy neighbour. A name in capitals is a variable; any other is a file."""

# ruff: noqa: E501 (a case reads best on one or two lines)

import os
import re
from pathlib import Path

import pytest

from compactkit.doctor.findings import IDS
from tests.support.run import CHECKOUT, kit_json, write

VAR, KEY = "CLAUDE_CODE_AUTO_COMPACT_WINDOW", "autoCompactWindow"
CLAUDE, CODEX, GEMINI = ".claude/settings.json", "~/.codex/config.toml", "~/.gemini/settings.json"
HOOKS = {"claude": CLAUDE, "codex": "~/.codex/hooks.json", "gemini": GEMINI}
FLAT_HOOKS = {"copilot": "~/.copilot/hooks/own.json", "cursor": ".cursor/hooks.json"}
LIMIT = "model_auto_compact_token_limit"


def hook(agent, event, command="true", matcher=None, **more):
    handler = {"type": "command", "command": command, **more}
    if agent in FLAT_HOOKS:
        return {FLAT_HOOKS[agent]: {"version": 1, "hooks": {event: [handler]}}}
    return {
        HOOKS[agent]: {"hooks": {event: [{**({} if matcher is None else {"matcher": matcher}), "hooks": [handler]}]}}
    }


def after(command, **more):
    return hook("claude", "SessionStart", command, "compact", **more)


def subagent(lines, folder=".claude"):
    return {f"{folder}/agents/own.md": f"---\nname: own\ndescription: Reads: logs\n{lines}\n---\nRead.\n"}


def settings(**values):
    return {CLAUDE: values}


def plugin(enabled):
    return after("echo rules") | {
        "~/.claude/settings.json": {"enabledPlugins": {"kit@market": enabled}},
        "~/.claude/plugins/installed_plugins.json": {"plugins": {"kit@market": [{"installPath": "kit"}]}},
        "kit/hooks/hooks.json": after("echo rules")[CLAUDE],
    }


def antigravity(*handlers):
    return {".agents/hooks.json": {"own": {"PreInvocation": list(handlers)}}}


# fmt: off
CASES = {
    "claude": [
        ("window-invalid", settings(autoCompactWindow="200k"), settings(autoCompactWindow=200_000)),
        ("window-invalid", {"~/.claude/settings.json": {"modelSettings": {"other": {KEY: 50_000}}}},
            {"~/.claude/settings.json": {"modelSettings": {"other": {KEY: "auto"}}}}),
        ("window-invalid", {VAR: "lots"}, {VAR: ""}),
        ("window-raised", {VAR: "200"}, {VAR: "200000"}),
        ("window-spelling", settings(env={VAR: "200k"}), settings(env={VAR: "200000"})),
        ("window-unread", {"~/.claude.json": {KEY: 200_000}}, {"~/.claude.json": {"theme": "dark"}}),
        ("window-unread", {"DISABLE_AUTO_COMPACT": "2"}, {"DISABLE_AUTO_COMPACT": "0"}),
        ("window-unread", settings(autocompactWindow=200_000), settings(autoCompactWindow=200_000)),
        ("window-unread", {CLAUDE: {VAR: "200000"}}, settings(env={VAR: "200000"})),
        ("window-outranked", {VAR: "300000", **settings(autoCompactWindow=200_000)}, {VAR: "300000"}),
        ("window-capped", {VAR: "500000", "ANTHROPIC_MODEL": "claude-opus-4-6"}, {VAR: "500000"}),
        ("window-tight", {VAR: "200000", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "20"}, {VAR: "100000"}),
        ("window-tight", {VAR: "100000", "CLAUDE.md": "word " * 20_000}, {VAR: "200000", "CLAUDE.md": "word " * 20_000}),
        ("compaction-off", settings(autoCompactEnabled=False), settings(autoCompactEnabled=True)),
        ("no-threshold", settings(model="claude-haiku-4-5"), settings(model="claude-haiku-4-5", autoCompactWindow=150_000)),
        ("model-unknown", settings(model="glm-5"), {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "128000", **settings(model="glm-5")}),
        ("idle-compaction", {}, settings(autoCompactEnabled=False)),
        ("settings-void", {CLAUDE: "// mine\n{}"}, {CLAUDE: "\ufeff{\r\n}\r\n"}),
        ("settings-void", settings(idleCompaction="no"), settings(unheardOf="no")),
        ("settings-fatal", {"../etc/claude-code/managed-settings.json": "{"}, {CLAUDE: "{"}),
        ("settings-unread", {"~/.claude/settings.local.json": after("true")[CLAUDE]}, after("true")),
        ("hooks-disabled", settings(disableAllHooks=True),
            {**settings(disableAllHooks=True), ".claude/settings.local.json": {"disableAllHooks": False}}),
        ("hooks-disabled", {"../etc/claude-code/managed-settings.json": {"allowManagedHooksOnly": True}},
            settings(allowManagedHooksOnly=True)),
        ("hook-malformed", settings(hooks={"SessionStart": [{"command": "true"}]}), after("true")),
        ("hook-malformed", {CLAUDE: after("true")[CLAUDE]["hooks"]}, after("true")),
        ("hook-file-unread", {".claude/hooks.json": after("true")[CLAUDE]}, {".claude/hooks.json": after("true")[CLAUDE], **after("true")}),
        ("hook-file-unread", {".claude/hooks.json": {"Stop": [{"command": "true"}]}}, {".claude/hooks.json": {"enabled": ["lint"]}}),
        ("hook-file-unread", {".claude/hooks/lint.json": after("true")[CLAUDE]}, {".claude/hooks/lint.example.json": after("true")[CLAUDE]}),
        ("hook-file-unread", {"~/.claude.json": after("true")[CLAUDE]}, {"~/.claude.json": {"mcpServers": {"a": {"command": "a"}}}}),
        ("hook-file-unread", {".claude/hooks/hooks.json": after("true")[CLAUDE]},
            {".claude/hooks/hooks.json": after("true")[CLAUDE], ".claude-plugin/plugin.json": {"hooks": "./.claude/hooks/hooks.json"}}),
        ("hook-event-unknown", hook("claude", "sessionStart"), hook("claude", "SessionEnd")),
        ("hook-event-unknown", hook("claude", "AfterCompact"), hook("claude", "PostCompact")),
        ("hook-matcher", hook("claude", "SessionStart", matcher="Compact"), hook("claude", "SessionStart", matcher="resume|comp.*")),
        ("hook-matcher", hook("claude", "PreCompact", matcher="compact"), hook("claude", "PreCompact", matcher="auto")),
        ("hook-script-missing", after('python3 "$CLAUDE_PROJECT_DIR/a b.py"'),
            {**after('python3 "$CLAUDE_PROJECT_DIR/a b.py"'), "a b.py": ""}),
        ("hook-script-missing", {**after("./own.sh"), "own.sh": ""}, {**after("sh own.sh"), "own.sh": ""}),
        ("hook-script-missing", after("absent-tool --flag"), after("[ -x ./own.sh ] && ./own.sh; cat <<EOF")),
        ("hook-script-missing", after("sh", args=["$HOME/x"]), {**after("sh", args=["${CLAUDE_PROJECT_DIR}/x"]), "x": ""}),
        ("hook-twice", plugin(True), plugin(False)),
        ("hook-twice", {**after("sh .compactkit/hook.sh"), "~/.claude/settings.json": after("bash .compactkit/hook.sh")[CLAUDE]},
            {**after("sh .compactkit/hook.sh"), "~/.claude/settings.json": after("sh .compactkit/hook.sh")[CLAUDE]}),
        ("subagent-not-loaded", {".claude/agents/a.md": "\n---\nname: a\ndescription: d\n---\n"}, {".claude/agents/README.md": "# Ours"}),
        ("subagent-not-loaded", {".claude/agents/a.md": "---\nname: a\n---\n"},
            {".claude/agents/a.md": "\ufeff---\r\nname: a\r\ndescription:\r\n  Reads logs\r\n---\r\n"}),
        ("subagent-hook", subagent("hooks:\n  SessionStart: []"), subagent("hooks:\n  PostToolUse: []")),
        ("subagent-window-invalid", subagent(f"{KEY}: 99999"), subagent(f"{KEY}: 100000")),
        ("subagent-window-invalid", subagent(f"{KEY}: 200000.5"), subagent(f"{KEY}: 200k")),
        ("subagent-window-spelling", subagent(f"{KEY}: 200k"), subagent(f"{KEY}: 200000 # note")),
        ("subagent-window-above", {VAR: "150000", **subagent(f"{KEY}: 200000")}, {VAR: "200000", **subagent(f"{KEY}: 200000")}),
        ("subagent-window-unused", {**settings(agent="own"), **subagent(f"{KEY}: 200000")}, subagent(f"{KEY}: 200000")),
        ("rules-switched-off", {"AGENTS.md": "Tabs.", "CLAUDE.md": "See `@AGENTS.md`."}, {"AGENTS.md": "Tabs.", "CLAUDE.md": "@AGENTS.md"}),
        ("rules-switched-off", {"AGENTS.md": "Tabs.", "../CLAUDE.md": "Mine."}, {"AGENTS.md": "Tabs.", "CLAUDE.local.md": "\n"}),
        ("rules-not-restored", {"api/CLAUDE.md": "Tabs."}, {"api/CLAUDE.md": "Tabs.", "CLAUDE.md": "@api/CLAUDE.md"}),
        ("rules-not-restored", {".claude/rules/a.md": "---\npaths:\n- src/**\n---\nTabs."}, {".claude/rules/a.md": "Tabs."}),
        ("config-invalid", {".compactkit/config.yaml": "agents: [nobody]"}, {}),
        ("not-checked", {"CLAUDE.md": b"\xff\xfe"}, {"CLAUDE.md": "Tabs."}),
    ],
    "copilot": [
        ("threshold-not-a-fraction", {"COPILOT_BACKGROUND_COMPACTION_THRESHOLD": "50"}, {"COPILOT_BACKGROUND_COMPACTION_THRESHOLD": "0.5"}),
        ("compaction-off", {"~/.copilot/settings.json": {"contextManagementTools": True}}, {"~/.copilot/settings.json": {}}),
        ("settings-fatal", {"COPILOT_PROVIDER_BASE_URL": "x", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200k"},
            {"COPILOT_PROVIDER_BASE_URL": "x", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000"}),
        ("settings-void", {".github/hooks/a.json": "{"}, {".github/hooks/a.json": "{}"}),
        ("untrusted", {".github/hooks/a.json": {"hooks": {"agentStop": []}}, "COPILOT_ALLOW_ALL": "1"},
            {".github/hooks/a.json": {"hooks": {"agentStop": []}}, "COPILOT_ALLOW_ALL": "true"}),
        ("hooks-disabled", {"~/.copilot/settings.json": {"disableAllHooks": True}}, {"~/.copilot/settings.json": {"disableAllHooks": False}}),
        ("hook-matcher-empty", hook("claude", "PostToolUse", matcher=""), hook("claude", "PostToolUse", matcher="*")),
        ("hook-matcher", hook("claude", "PreCompact", matcher="*"), hook("claude", "PreCompact")),
        ("hook-start-only", after("echo Use tabs"), hook("claude", "SessionStart", matcher="startup")),
        ("hook-event-unknown", hook("copilot", "postCompact"), hook("copilot", "preCompact")),
        ("hook-script-missing", hook("copilot", "preToolUse", "absent-tool"), hook("copilot", "preToolUse")),
        ("hook-twice", hook("copilot", "postToolUse") | hook("claude", "PostToolUse"), hook("copilot", "postToolUse")),
        ("rules-twice", {"AGENTS.md": "Tabs.", "CLAUDE.md": "@AGENTS.md"}, {"AGENTS.md": "Tabs.", "CLAUDE.md": "Tabs."}),
        ("subagent-window-unused", subagent(f"{KEY}: 200000", ".github"), subagent(f"{KEY}: 200000")),
        ("subagent-without-rules", subagent(""), subagent("include-custom-instructions: true")),
    ],
    "codex": [
        ("settings-fatal", {CODEX: f'{LIMIT} = "200k"'}, {CODEX: f"{LIMIT} = 200000"}),
        ("settings-fatal", {CODEX: 'profile = "fast"'}, {CODEX: 'model = "fast"'}),
        ("window-capped", {CODEX: f"{LIMIT} = 250000"}, {CODEX: f"{LIMIT} = 244800"}),
        ("window-unread", {CODEX: f"[tui]\n{LIMIT} = 200000"}, {CODEX: f"{LIMIT} = 200000\n[tui]"}),
        ("window-tight", {CODEX: f"{LIMIT} = 0"}, {CODEX: f"{LIMIT} = 100000"}),
        ("untrusted", {".codex/hooks.json": after("true")[CLAUDE]}, hook("codex", "SessionStart")),
        ("hook-untrusted", hook("codex", "SessionStart"), {}),
        ("hooks-disabled", {CODEX: "features.hooks = false"}, {CODEX: "features.hooks = true"}),
        ("hook-matcher", hook("codex", "SessionStart", matcher="startup, compact"), hook("codex", "SessionStart", matcher="*")),
        ("rules-cut", {"AGENTS.md": "x" * 32_769}, {"AGENTS.md": "x" * 32_768}),
        ("subagent-window-unused", {".codex/agents/a.toml": f"{LIMIT} = 150000"}, {".codex/agents/a.toml": 'name = "a"'}),
    ],
    "gemini": [
        ("threshold-not-a-fraction", {".gemini/settings.json": {"model": {"compressionThreshold": 200_000}}},
            {".gemini/settings.json": {"model": {"compressionThreshold": "${SHARE:-0.2}"}}}),
        ("window-unread", {GEMINI: {"compressionThreshold": 0.2}}, {GEMINI: {"model": {"compressionThreshold": 0.2}}}),
        ("settings-fatal", {GEMINI: "\ufeff{}"}, {GEMINI: "// mine\r\n{}"}),
        ("untrusted", {".gemini/settings.json": hook("gemini", "BeforeModel")[GEMINI]},
            {".gemini/settings.json": hook("gemini", "BeforeModel")[GEMINI], "GEMINI_CLI_TRUST_WORKSPACE": "true"}),
        ("hooks-disabled", {GEMINI: {"hooksConfig": {"enabled": False}}}, {GEMINI: {"hooksConfig": {"disabled": ["other"]}}}),
        ("hook-matcher", hook("gemini", "SessionStart", matcher="compact"), hook("gemini", "SessionStart", matcher="startup")),
        ("hook-script-missing", hook("gemini", "BeforeModel", "absent-tool"), hook("gemini", "BeforeModel")),
        ("hook-timeout", hook("gemini", "BeforeModel", timeout=30), hook("gemini", "BeforeModel", timeout=30_000)),
        ("rules-switched-off", {"AGENTS.md": "Tabs."}, {"AGENTS.md": "Tabs.", GEMINI: {"context": {"fileName": ["AGENTS.md"]}}}),
        ("subagent-not-loaded", subagent("compressionThreshold: 0.2", ".gemini"), subagent("", ".gemini")),
    ],
    "cursor": [
        ("settings-void", {".cursor/hooks.json": "{"}, hook("cursor", "stop")),
        ("hook-event-unknown", hook("cursor", "postCompact"), hook("cursor", "preCompact")),
        ("hook-matcher", {".cursor/hooks.json": {"hooks": {"preToolUse": [{"command": "true", "matcher": "Shell(rm *)"}]}}},
            {".cursor/hooks.json": {"hooks": {"preToolUse": [{"command": "true", "matcher": "Shell|MCP:search"}]}}}),
        ("hook-file-unread", {".cursor/hooks/hooks.json": {"hooks": {"stop": [{"command": "true"}]}}}, hook("cursor", "stop")),
        ("rules-switched-off", {".cursor/rules/a.md": "Tabs."}, {".cursor/rules/a.mdc": "Tabs."}),
        ("rules-not-restored", {".cursor/rules/a.mdc": "---\nglobs: *.py\n---\n"}, {".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\n"}),
    ],
    "vscode": [
        ("hook-script-missing", {".github/hooks/a.json": {"hooks": {"Stop": [{"command": "./absent.sh"}]}}},
            {".github/hooks/a.json": {"hooks": {"Stop": [{"command": "./absent.cmd", "linux": "true", "osx": "true"}]}}}),
    ],
    "antigravity": [
        ("settings-void", antigravity({"hooks": [{"command": "true"}]}), antigravity({"command": "true"})),
        ("hook-script-missing", antigravity({"command": "./absent.sh"}), antigravity({"command": "true"})),
        ("hook-matcher", {".agents/hooks.json": {"own": {"PreToolUse": [{"matcher": "run_command(rm *)", "hooks": [{"command": "true"}]}]}}},
            {".agents/hooks.json": {"own": {"PreToolUse": [{"matcher": "run_command", "hooks": [{"command": "true"}]}]}}}),
        ("rules-switched-off", {".agents/rules/a.md": "Tabs."}, {".agents/rules/a.md": "---\ntrigger: always_on\n---\nTabs."}),
    ],
}
# fmt: on
EACH = [pytest.param(agent, *case, id=f"{agent}-{case[0]}") for agent, cases in CASES.items() for case in cases]


def findings(agent, setup):
    for name, content in setup.items():
        if re.fullmatch("[A-Z_]+", name):
            os.environ[name] = content
        else:
            write(Path(name).expanduser(), content)
    found = kit_json("doctor", "--agent", agent, status=None)["findings"]
    assert all(finding["message"] and finding["fix"] for finding in found)
    return [finding["id"] for finding in found if (finding["id"], finding["severity"]) != ("not-checked", "info")]


@pytest.mark.parametrize(("agent", "expected", "faulty", "healthy"), EACH)
def test_fault_is_found(repo, agent, expected, faulty, healthy):
    assert expected in findings(agent, faulty)


@pytest.mark.parametrize(("agent", "expected", "faulty", "healthy"), EACH)
def test_healthy_neighbour_is_not(repo, agent, expected, faulty, healthy):
    assert not {expected, "not-checked"} & set(findings(agent, healthy))


def test_every_finding_is_listed_and_tested():
    def read(pattern):
        return "\n".join(path.read_text() for path in CHECKOUT.glob(pattern))

    raised = set(re.findall(r'\b(?:error|warning|info)\)?\(\s*"([a-z-]+)",', read("cli/compactkit/**/*.py")))
    assert raised == set(IDS)
    tests = read("tests/doctor/*.py") + read("tests/setup/test_global.py")
    assert {name for name in raised if f'"{name}"' not in tests} == set()
