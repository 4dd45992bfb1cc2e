"""Copilot CLI."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Copilot(Agent):
    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    package = "@github/copilot"
    tested = "1.0.102"
    window_is_fraction = True
    window_needs_launch = True
    profile_variable = "COPILOT_HOME"
    compact_command = "/compact"
    compact_takes_focus = True
    shell_variable = "COPILOT_AGENT_SESSION_ID"


AGENT = Copilot()

if TYPE_CHECKING:
    from compactkit.agents.copilot import checks, hook, install, launch, log, mock_api, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.window = window
