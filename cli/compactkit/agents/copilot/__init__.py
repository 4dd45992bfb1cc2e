"""Copilot CLI."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("copilot", "Copilot CLI", program="copilot", package="@github/copilot", tested="1.0.102")
