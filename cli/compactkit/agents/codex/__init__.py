"""Codex."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("codex", "Codex", program="codex", package="@openai/codex", tested="0.177.3")
