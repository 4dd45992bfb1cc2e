"""Gemini CLI."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    package = "@google/gemini-cli"
    tested = "0.72.0"
    window_is_fraction = True
    profile_variable = "GEMINI_CLI_HOME"
    compact_command = "/compress"
    shell_variable = "GEMINI_CLI"


AGENT = Gemini()

if TYPE_CHECKING:
    from compactkit.agents.gemini import checks, hook, install, launch, log, mock_api, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.window = window
