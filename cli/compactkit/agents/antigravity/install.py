"""Antigravity's rule and hook: from its documentation, untested."""

import shlex
from pathlib import Path

from compactkit.agents.antigravity import AGENT
from compactkit.agents.common.features import Features
from compactkit.agents.common.install import Read, RulesFile, Setup, command_from_below, local_name, personal_command
from compactkit.agents.common.instructions import distinct, present
from compactkit.edits.entries import Entry, JsonItem

DETECT_PATHS = (".agents/hooks.json", ".agents/rules", ".agent/rules")
PERSONAL_RULES = (".gemini/GEMINI.md",)
USES_MAIN_CHECKOUT = ()
_RULE = RulesFile(".agents/rules/compactkit.md", "---\ntrigger: always_on\n---\n")


def hook_entries(setup: Setup) -> list[Entry]:
    script = personal_command(setup, AGENT.name, "brief") or command_from_below(AGENT.name, "brief")
    hook = {"type": "command", "command": f"sh -c {shlex.quote(script)}"}
    path = setup.root / (".gemini/config/hooks.json" if setup.kind == "global" else ".agents/hooks.json")
    return [JsonItem(path, ("compactkit", "PreInvocation"), hook, why="hook")]


entries = hook_entries


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        return [RulesFile(str(setup.context.home / PERSONAL_RULES[0]))]
    return [RulesFile(setup.name(_RULE.name), _RULE.header)]


def instruction_files(root: Path, read: Read) -> list[Path]:
    return distinct(present(root, read, _RULE.name, local_name(_RULE.name), "AGENTS.md", "GEMINI.md"))


def next_steps(setup: Setup) -> list[str]:
    return ["Restart Antigravity. Delivery of the brief is best effort."]


FEATURES = Features()
