"""The setups that serve a folder, for `doctor` and `verify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compactkit.agents.base import Agent
from compactkit.agents.common.features import features
from compactkit.config import Config, load_scope
from compactkit.core import platform
from compactkit.model.context import Context
from compactkit.model.scope import Scope, configured_scopes


@dataclass(frozen=True)
class InstalledSetup:
    scope: Scope
    config: Config

    def serves(self, agent: Agent) -> bool:
        return agent.name in self.config.agents


def installed_setups(context: Context) -> list[InstalledSetup]:
    """The narrowest comes last. Raises UserError for an invalid config."""
    configs = [(scope, load_scope(scope)) for scope in configured_scopes(context) if scope.is_installed]
    return [InstalledSetup(scope, config) for scope, config in configs if config]


def installed_plugin(context: Context, agent: Agent) -> Path | None:
    plugin = features(agent).plugin
    return plugin.installed(context) if plugin else None


def how_to_check(agents: Sequence[Agent]) -> str:
    """A sentence on how to see whether these agents get the brief, which never names a command that would refuse."""
    if platform.IS_WINDOWS or not any(agent.mock_api for agent in agents):
        return "Compact a session and send a prompt. `compactkit doctor --verbose` then says whether a brief was sent."
    option = f" --agent {agents[0].name}" if len(agents) == 1 else ""
    return f"`compactkit verify{option}` proves delivery, with no key and no tokens."
