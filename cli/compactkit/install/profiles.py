"""The profiles that the global setup serves. A profile is one of an agent's user folders, chosen by a variable."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.install import Setup
from compactkit.agents.registry import agent_named
from compactkit.core.errors import UserError
from compactkit.edits.entries import Entry, WholeFile
from compactkit.edits.lines import with_lf
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan
from compactkit.install.receipt import Receipt
from compactkit.model.context import Context
from compactkit.model.scope import global_scope

_VERSION = 1
_DEFAULT = ""
"""The profile that an agent uses while its variable is not set. Any other is named by its folder."""


class Profiles:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._context = plan.context.at(plan.context.home)
        self._scope = global_scope(self._context)
        self._path = self._scope.folder / "profiles.json"
        self._stored = _parse(plan.read(self._path), self._path)

    def add_current(self, names: Sequence[str]) -> None:
        """Adds the profile that the environment chooses, for each of these agents."""
        for agent in map(agent_named, names):
            self._stored[agent.name] = list(dict.fromkeys([*self._known(agent), self._current(agent)]))
        self._plan.write(self._path, _dump(self._stored))

    def contexts(self, agent: Agent, context: Context) -> list[Context]:
        """The context as it would be under each of the agent's profiles."""
        return [_under(context, agent, profile) for profile in self._served(agent)]

    def serves_current(self, agent: Agent) -> bool:
        served = {self._hook(agent, profile).path.resolve() for profile in self._served(agent)}
        return self._hook(agent, self._current(agent)).path.resolve() in served

    def entry(self, agents: Sequence[Agent]) -> Entry:
        return WholeFile(self._path, _dump({agent.name: self._served(agent) for agent in agents}), generated=True)

    def _served(self, agent: Agent) -> list[str]:
        """A profile whose folder the user has deleted is forgotten."""
        current = self._current(agent)
        known = self._known(agent)
        kept = [each for each in known if each in (_DEFAULT, current) or _folder(self._context, each).is_dir()]
        return kept or [current]

    def _known(self, agent: Agent) -> list[str]:
        return self._stored.get(agent.name) or list(self._in_receipt(agent))

    def _current(self, agent: Agent) -> str:
        folder = self._context.env.get(agent.profile_variable or "")
        return self._context.show(Path(os.path.abspath(folder))) if folder else _DEFAULT

    def _in_receipt(self, agent: Agent) -> Iterator[str]:
        """Releases before 0.3.0 kept no list, but their receipt shows which file has the agent's hook."""
        if not agent.profile_variable:
            return
        path = self._scope.receipt
        files = Receipt.parse(self._plan.read(path), path, Checkout(self._scope.root, is_home=True), self._plan).files
        hook = self._hook(agent, _DEFAULT)
        for file, record in files.items():
            if any(entry.identity == hook.identity for entry, _ in record.entries):
                candidates = [_DEFAULT, self._current(agent), *map(self._context.show, file.parents)]
                yield from [each for each in candidates if self._plan.real(self._hook(agent, each).path) == file][:1]

    def _hook(self, agent: Agent, profile: str) -> Entry:
        context = _under(self._context, agent, profile)
        setup = Setup(context, lambda path: None, lambda note: None, "global", None, None, statusline=False)
        return required(agent.install).hook_entries(setup)[0]


def _folder(context: Context, profile: str) -> Path:
    path = Path(profile)
    return context.home.joinpath(*path.parts[1:]) if path.parts[0] == "~" else path


def _under(context: Context, agent: Agent, profile: str) -> Context:
    env = {name: value for name, value in context.env.items() if name != agent.profile_variable}
    if agent.profile_variable and profile != _DEFAULT:
        env[agent.profile_variable] = str(_folder(context, profile))
    return replace(context, env=env)


def _dump(profiles: dict[str, list[str]]) -> str:
    return json.dumps({"version": _VERSION, "profiles": profiles}, indent=2) + "\n"


def _parse(text: str | None, path: Path) -> dict[str, list[str]]:
    if text is None:
        return {}
    try:
        data = json.loads(with_lf(text))
        if data["version"] > _VERSION:
            raise UserError("a newer compactkit wrote this file", "Upgrade compactkit.", path)
        for folders in data["profiles"].values():
            if not isinstance(folders, list) or not all(map(_is_profile, folders)):
                raise ValueError("each agent needs a list of absolute paths")
        return dict(data["profiles"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        fix = "Delete it, and run `compactkit sync --global`."
        raise UserError(f"the list of profiles is damaged: {error}", fix, path) from error


def _is_profile(name: str) -> bool:
    return name == _DEFAULT or name.startswith("~/") or os.path.isabs(name)
