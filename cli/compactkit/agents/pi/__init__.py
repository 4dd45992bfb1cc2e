"""pi."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Pi(Agent):
    name = "pi"
    title = "pi"
    program = "pi"
    package = "@earendil-works/pi-coding-agent"
    tested = "1.10.0"
    compact_command = "/compact"
    compact_takes_focus = True
    profile_variable = "PI_CODING_AGENT_DIR"
    shell_variable = "PI_SESSION_ID"


AGENT = Pi()

if TYPE_CHECKING:
    from compactkit.agents.pi import checks, hook, install, launch, log, mock_api, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.window = window
