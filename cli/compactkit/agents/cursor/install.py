"""Cursor's rule and hooks: from its documentation, untested."""

from pathlib import Path

from compactkit.agents.common.features import Features
from compactkit.agents.common.install import Read, RulesFile, Setup, command, local_name, personal_command
from compactkit.agents.common.instructions import distinct, present
from compactkit.agents.cursor import AGENT
from compactkit.edits.entries import Entry, JsonItem, JsonValue

DETECT_PATHS = (".cursor", ".cursorrules")
PERSONAL_RULES = ()
USES_MAIN_CHECKOUT = ()
EVENTS = {"preCompact": "mark", "postToolUse": "tool", "postToolUseFailure": "tool", "beforeSubmitPrompt": "prompt"}
_RULE = RulesFile(
    ".cursor/rules/compactkit.mdc", "---\ndescription: The user's standing rules\nalwaysApply: true\n---\n"
)


def hook_entries(setup: Setup) -> list[Entry]:
    """The file has the same name in a project and in the home folder."""
    path = setup.root / ".cursor/hooks.json"
    has_version = '"version"' in (setup.read(path) or "")
    version = [] if has_version else [JsonValue(path, ("version",), 1)]
    hooks = [
        JsonItem(path, ("hooks", name), {"command": _command(setup, event)}, why="hooks")
        for name, event in EVENTS.items()
    ]
    return [*version, *hooks]


entries = hook_entries


def _command(setup: Setup, event: str) -> str:
    return personal_command(setup, AGENT.name, event) or command(AGENT.name, event)


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":  # a user's own rules are in its settings, not in a file
        return []
    return [RulesFile(setup.name(_RULE.name), _RULE.header)]


def instruction_files(root: Path, read: Read) -> list[Path]:
    return distinct(present(root, read, _RULE.name, local_name(_RULE.name), "AGENTS.md", "CLAUDE.md"))


def next_steps(setup: Setup) -> list[str]:
    if setup.kind == "global":
        return ["Restart Cursor. Delivery of the brief is best effort."]
    return ["Trust the workspace in Cursor. The rules always apply; delivery of the brief is best effort."]


FEATURES = Features()
