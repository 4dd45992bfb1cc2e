"""Cursor."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    program = "cursor-agent"


AGENT = Cursor()

if TYPE_CHECKING:
    from compactkit.agents.cursor import checks, hook, install, launch, log

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
