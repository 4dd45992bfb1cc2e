"""Antigravity."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Antigravity(Agent):
    name = "antigravity"
    title = "Antigravity"
    program = "agy"


AGENT = Antigravity()

if TYPE_CHECKING:
    from compactkit.agents.antigravity import checks, hook, install, launch, log

    AGENT.checks = checks
    AGENT.hook = hook
    AGENT.install = install
    AGENT.launch = launch
    AGENT.log = log
