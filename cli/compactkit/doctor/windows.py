"""How each agent's hook runs on Windows."""

from collections.abc import Iterator, Sequence

from compactkit.agents.base import Agent, required
from compactkit.agents.common.checks import Finding, error, info, warning
from compactkit.agents.common.features import features
from compactkit.edits.entries import Entry
from compactkit.edits.entries.base import apply_once
from compactkit.install.generated import launcher_scripts
from compactkit.install.planner import InstalledSetup
from compactkit.model.context import Context
from compactkit.model.files import read_text


def windows_hooks(
    context: Context, agent: Agent, setups: Sequence[InstalledSetup], has_plugin: bool
) -> Iterator[Finding]:
    if not agent.hook:
        return
    kinds = [setup.scope.kind for setup in setups if setup.serves(agent)]
    personal_hook = features(agent).personal_hook
    needs_powershell = personal_hook and personal_hook.needs_powershell(context)
    if kinds and "hook.ps1" not in launcher_scripts([agent.name]):
        message = f"{agent.title} has no hook command for Windows, so its brief arrives only if it runs hooks in `sh`."
        yield warning("windows-hook", message, "Its rules still apply. For the brief, run it in WSL.")
    elif needs_powershell and "team" in kinds:
        yield _personal_hook(context, agent)
    elif needs_powershell and has_plugin and not kinds:
        message = f"{agent.title} runs hooks in PowerShell here, where the plugin's hook fails."
        yield error("windows-hook", message, f"Run `compactkit init --global --agent {agent.name}`.")


def _personal_hook(context: Context, agent: Agent) -> Finding:
    entries = required(features(agent).personal_hook).personal_entries(context)
    path = entries[0].path
    seen = f"{agent.title} runs hooks in PowerShell here, where the team's command fails"
    if not all(map(_is_applied, entries)):
        return error("windows-hook", f"{seen}, and no personal hook stands in for it.", "Run `compactkit sync`.", path)
    fix = "`compactkit uninstall` removes it once no other repository needs it."
    return info("windows-hook", f"{seen}, so a personal hook sends the brief.", fix, path)


def _is_applied(entry: Entry) -> bool:
    text = read_text(entry.path)
    return apply_once(entry, text) == text
