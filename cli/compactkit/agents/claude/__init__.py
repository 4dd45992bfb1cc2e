"""Claude Code."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    tested = "2.1.358"
    profile_variable = "CLAUDE_CONFIG_DIR"
    compact_command = "/compact"
    compact_takes_focus = True
    shell_variable = "CLAUDE_CODE_SESSION_ID"


AGENT = Claude()

if TYPE_CHECKING:
    from compactkit.agents.claude import checks, hook, install, launch, log, mock_api, statusline, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.statusline = statusline
    AGENT.window = window
