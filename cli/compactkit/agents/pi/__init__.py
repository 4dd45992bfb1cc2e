"""pi."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("pi", "pi")
