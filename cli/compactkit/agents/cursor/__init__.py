"""Cursor."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("cursor", "Cursor", program="cursor-agent")
