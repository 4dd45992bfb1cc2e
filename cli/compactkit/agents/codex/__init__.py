"""Codex."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Codex(Agent):
    name = "codex"
    title = "Codex"
    program = "codex"
    package = "@openai/codex"
    tested = "0.177.3"
    profile_variable = "CODEX_HOME"
    compact_command = "/compact"
    shell_variable = "CODEX_THREAD_ID"
    trusts_hooks_by_place = True


AGENT = Codex()

if TYPE_CHECKING:
    from compactkit.agents.codex import checks, hook, install, launch, log, mock_api, window

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
    AGENT.mock_api = mock_api
    AGENT.window = window
