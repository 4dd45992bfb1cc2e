"""pi."""

from compactkit.agents.base import TYPE_CHECKING, Agent


class Pi(Agent):
    name = "pi"
    title = "pi"


AGENT = Pi()

if TYPE_CHECKING:
    from compactkit.agents.pi import log

    AGENT.log = log
