"""Gemini CLI."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    logs_copy_messages = True
    program = "gemini"
    package = "@google/gemini-cli"
    tested = "0.72.0"
    window_is_fraction = True
    compact_command = "/compress"
    shell_variable = "GEMINI_CLI"


AGENT = Gemini()

if TYPE_CHECKING:
    from compactkit.agents.gemini import checks, hook, install, launch, logs, mock_api, transcript, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.logs = logs
    AGENT.mock_api = mock_api
    AGENT.transcript = transcript
    AGENT.window = window
