"""Copilot in VS Code, with its Local harness."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class VsCode(Agent):
    name = "vscode"
    title = "VS Code"
    tested = "1.139.1"
    mistaken_for = "copilot"
    compact_command = "/compact"


AGENT = VsCode()

if TYPE_CHECKING:
    from compactkit.agents.vscode import checks, hook, install, log, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.log = log
    AGENT.window = window
