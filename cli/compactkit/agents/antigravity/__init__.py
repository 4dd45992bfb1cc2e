"""Antigravity."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("antigravity", "Antigravity", program="agy")
