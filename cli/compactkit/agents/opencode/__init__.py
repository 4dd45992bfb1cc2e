"""OpenCode."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    package = "opencode-ai"
    tested = "1.19.5"
    compact_command = "/compact"


AGENT = OpenCode()

if TYPE_CHECKING:
    from compactkit.agents.opencode import checks, log, mock_api, window

    AGENT.checks = checks
    AGENT.window = window
    AGENT.log = log
    AGENT.mock_api = mock_api
