"""Claude Code."""

from compactkit.agents.contract.agent import Agent

AGENT = Agent("claude", "Claude Code", program="claude", package="@anthropic-ai/claude-code", tested="2.1.358")
