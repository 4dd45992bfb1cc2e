"""OpenCode."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    package = "opencode-ai"
    tested = "1.19.5"
    compact_command = "/compact"
    shell_variable = "OPENCODE_SESSION_ID"  # our plugin sets it


AGENT = OpenCode()

if TYPE_CHECKING:
    from compactkit.agents.opencode import checks, hook, install, launch, log, mock_api, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.window = window
