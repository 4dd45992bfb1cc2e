"""VS Code's hooks. They have a file of their own, because VS Code runs only one spelling of an event from each file."""

from pathlib import Path

from compactkit.agents.claude.install import LOCAL_RULES, OWN_RULES
from compactkit.agents.common.features import Features
from compactkit.agents.common.install import Read, RulesFile, Setup
from compactkit.agents.common.instructions import distinct, present
from compactkit.agents.copilot.install import handler, hooks_file, personal_rules_file, rules_files_among
from compactkit.agents.vscode import AGENT
from compactkit.agents.vscode.window import window_entry
from compactkit.edits.entries import Entry

DETECT_PATHS = (".vscode",)
PERSONAL_RULES = (".copilot/instructions/*.instructions.md",)
USES_MAIN_CHECKOUT = ()
# `PostToolUse` is not waited for, so its text would be a request later.
EVENTS = {"PreCompact": "mark", "PreToolUse": "tool", "UserPromptSubmit": "prompt"}
# Copilot CLI runs this file too, and denies a tool if `PreToolUse` cannot start.
# It skips an entry whose matcher fits no tool, while VS Code 1.139.1 ignores matchers.
_NO_TOOL = "compactkit-for-vscode-only"
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", OWN_RULES, LOCAL_RULES)


def hook_entries(setup: Setup) -> list[Entry]:
    hooks = {name: [handler(setup, AGENT.name, event)] for name, event in EVENTS.items()}
    hooks["PreToolUse"][0]["matcher"] = _NO_TOOL
    # Unlike the CLI, VS Code does not follow COPILOT_HOME.
    folder = setup.context.home / ".copilot" if setup.kind == "global" else setup.root / ".github"
    return [hooks_file(folder / setup.name("hooks/compactkit-vscode.json"), hooks)]


def entries(setup: Setup) -> list[Entry]:
    wanted = hook_entries(setup)
    if setup.window:
        wanted.append(window_entry(setup.context, setup.window, setup.window_scope, None, None))
    return wanted


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        return [personal_rules_file(setup.context.home / ".copilot")]
    return rules_files_among(setup, _INSTRUCTIONS)


def instruction_files(root: Path, read: Read) -> list[Path]:
    return distinct(present(root, read, *_INSTRUCTIONS))


def next_steps(setup: Setup) -> list[str]:
    return [
        "Trust the workspace: hooks run only then.",
        'To get the brief right after a background compaction, run "Developer: Set Log Level…", '
        'choose "GitHub Copilot Chat", and make Debug its default.',
    ]


FEATURES = Features(window_entry)
