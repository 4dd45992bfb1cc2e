"""compactkit's own setups, how their hooks run on this system, and what the hook last did."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from compactkit import sessions
from compactkit.agents.base import Agent, required
from compactkit.agents.common.checks import Finding, error, info, warning
from compactkit.agents.common.features import features
from compactkit.agents.common.install import is_windows
from compactkit.config import load_scope
from compactkit.core import platform, state
from compactkit.core.brief.builder import Brief
from compactkit.core.brief.work import WorkState
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.events import COMPACTIONS, Compaction
from compactkit.core.project import Options, Rules
from compactkit.edits.entries import Entry
from compactkit.edits.entries.base import apply_once
from compactkit.install.generated import launcher_scripts
from compactkit.install.plan import Plan
from compactkit.install.planner import (
    InstalledSetup,
    how_to_check,
    ignored_files,
    installed_plugin,
    plan_sync,
    sparse_error,
)
from compactkit.install.profiles import Profiles
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import Scope, configured_scopes

Setups = Sequence[InstalledSetup]
_MAX_NAMES_SHOWN = 4
# The rest of the budget is kept for the request in progress and the state of the work.
_RULES_PERCENT_OF_BUDGET = 75
_MISSED = {"missing": "did not arrive", "failed": "did not arrive, because the hook failed", "cut": "arrived cut short"}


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


def setup(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    if faults := list(_invalid_configs(context)):
        yield from faults
        return
    unserved = []
    for agent in agents:
        if sources := _sources(context, setups, agent):
            message = f"{agent.title} gets its brief from {' and '.join(sources)}."
            yield info("served-by", message, how_to_check([agent]))
        elif agent.install:
            unserved.append(agent)
    if setups or len(unserved) < len(agents):
        init = setups[-1].scope.command("init") if setups else "compactkit init"
        config = setups[-1].scope.config if setups else None
        for agent in unserved:
            if any(each.serves(agent) for each in setups):
                message = f"The global setup serves other profiles of {agent.title}, so this one gets no brief."
                yield warning("setup-incomplete", message, f"Run `compactkit init --global --agent {agent.name}`.")
                continue
            message = f"{agent.title} is not in the config, so it gets no brief."
            yield info("not-set-up", message, f"Run `{init} --agent {agent.name}`.", config)
    elif not sparse_error(context):  # `checkout` reports that, and `init` would refuse
        kept = configured_scopes(context)
        fix = "Run `compactkit init`, or `compactkit init --global` for all of your repositories."
        if kept:
            fix = f"Run `{kept[-1].command('init')}`, which keeps your config and rules."
        yield info("not-set-up", "Nothing puts your rules back here after a compaction.", fix)


def plugin_folder(context: Context, agent: Agent) -> Path | None:
    with suppress(UserError):  # the agent's own checks report settings that cannot be read
        return installed_plugin(context, agent)
    return None


def is_served(context: Context, setups: Setups, agent: Agent) -> bool:
    return any(setup.serves(agent) for setup in setups) or bool(plugin_folder(context, agent))


def _invalid_configs(context: Context) -> Iterator[Finding]:
    for scope in configured_scopes(context):
        try:
            load_scope(scope)
        except UserError as fault:
            yield error("config-invalid", f"The config is invalid: {fault.cause}.", fault.fix, fault.file, fault.line)


def _sources(context: Context, setups: Setups, agent: Agent) -> list[str]:
    kinds = [setup.scope.kind for setup in setups if setup.serves(agent)]
    if "global" in kinds and not Profiles(Plan(context)).serves_current(agent):
        kinds.remove("global")
    sources = [f"the {kind} setup" for kind in kinds]
    if plugin_folder(context, agent):
        sources.append("the plugin")
    return sources


def checkout(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    if hidden := sparse_error(context):
        yield warning("sparse-checkout", f"The team's setup is not in force: {hidden.cause}.", hidden.fix, hidden.file)
    elif any(setup.scope.kind == "team" for setup in setups) and (paths := ignored_files(context)):
        message = f"Git ignores files that your teammates need: {context.show_some(paths, _MAX_NAMES_SHOWN)}."
        fix = "Add them with `git add --force`, or change the pattern that `git check-ignore -v FILE` shows."
        yield warning("files-ignored", message, fix, paths[0])


def drift(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    for scope in sync_scopes(setups):
        try:
            plan = plan_sync(context, scope, is_check=True)
        except UserError as fault:
            if fault.file not in [setup.scope.rules for setup in setups]:
                raise
            yield error("rules-invalid", f"The rules are invalid: {fault.cause}.", fault.fix, fault.file, fault.line)
            continue
        for path in plan.unwritable:
            message = "This file is read-only, and its entries do not match the config, so the brief may not arrive."
            fix = f"`{scope.command('sync')}` prints what to declare in it."
            yield warning("setup-incomplete", message, fix, path)
        if paths := [change.path for change in plan.changes]:
            names = context.show_some(paths, _MAX_NAMES_SHOWN)
            yield error("drift", f"These files do not match the config and the rules: {names}.", _sync(scope), paths[0])


def sync_scopes(setups: Setups) -> list[Scope]:
    """One scope for each run of `sync`: the team's and the local setup are synced together."""
    return list({setup.scope.command("sync"): setup.scope for setup in reversed(setups)}.values())


def _sync(scope: Scope) -> str:
    return f"Run `{scope.command('sync')}`."


def rules(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    if not setups:
        return
    for setup in setups:
        for name in setup.config.include:
            # A global list names files that only some repositories have.
            if setup.scope.kind != "global" and not (context.root / name).is_file():
                message = f"{name}, under include:, is not a file, so the brief lacks it."
                yield warning("include-missing", message, "Correct the path, or remove it.", setup.scope.config)
    # The agent with the least room decides.
    limits = min((agent.hook.LIMITS for agent in agents if agent.hook), key=lambda limits: limits.cap, default=None)
    if limits is None:
        return
    merged = Rules(str(context.root), context.env)
    options = Options(str(context.root), context.env)
    text = merged.text
    work = WorkState(str(context.root))
    work.gather(Conversation(()))
    work.include(options)
    for what in (*merged.lacks, *work.withheld):
        yield warning("file-withheld", f"The brief leaves out {what}.", "Do that, or stop naming the file.")
    room = min(options.budget, limits.cap)
    page = Brief(merged, Conversation(()), work, limits, "").fit(room * _RULES_PERCENT_OF_BUDGET // 100)
    if text not in page.text:
        message = (
            f"The rules have {len(text):,} characters, and the whole brief at most {room:,}. "
            "Their end can be cut, and they leave no room for your own words."
        )
        longest = context.root / max(merged.files, key=lambda name: len(merged.files[name]))
        yield warning("rules-over-budget", message, "Keep only what must survive a compaction.", longest)
    elif too_long := [name for name, content in work.included.items() if content not in page.text]:
        message = f"A brief of at most {room:,} characters has no room for all of {', '.join(too_long)}."
        fix = "Shorten the files under include:, or raise the budget."
        config = max(setups, key=lambda setup: len(setup.config.include)).scope.config
        yield warning("include-over-budget", message, fix, config)


def launcher(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    if setups and not shutil.which("compactkit", path=context.env.get("PATH", "")):
        record = read_text(Path(platform.state_folder(context.env), "interpreter")) or ""
        paths = record.splitlines()[1:]  # after the version come the interpreter and our entry script
        # Every launcher reads the same record, so one sync repairs them all.
        scope = setups[-1].scope
        if not paths or not os.path.isfile(paths[-1]):
            message = "The hook cannot find compactkit on this machine, so it sends no brief."
            yield warning("launcher-alone", message, _sync(scope), scope.launcher)
        elif not os.path.isfile(paths[0]):
            message = "The hook's Python is gone. Unless one on PATH works, it sends no brief."
            yield warning("launcher-alone", message, _sync(scope), scope.launcher)


def failed_start(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    trace = Path(platform.state_folder(context.env), state.NOT_STARTED)
    if trace.exists():
        time = datetime.fromtimestamp(trace.stat().st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        has_worked_since = str(state.last(context.env, str(context.root), state.DELIVERY).get("time", "")) > time
        message = f"At {time}, a hook on this machine could not start compactkit, so it sent no brief."
        fix = _sync(setups[-1].scope) if setups else "Put Python 3.9 or later on the agent's PATH."
        yield (info if has_worked_since else warning)("hook-error", message, fix)


def windows(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    if is_windows(context):
        for agent in agents:
            yield from windows_hooks(context, agent, setups, has_plugin=bool(plugin_folder(context, agent)))


def last_runs(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    failed = state.last(context.env, str(context.root), state.ERROR)
    sent = state.last(context.env, str(context.root), state.DELIVERY)
    verify = how_to_check(agents)
    if failed:
        has_worked_since = str(sent.get("time", "")) > str(failed.get("time"))
        message = f"The hook last failed at {failed.get('time')}, for {failed.get('agent')}: {failed.get('message')}."
        sync = setups[-1].scope.command("sync") if setups else "compactkit sync"
        fix = f"If compactkit has moved, run `{sync}`. {verify}"
        yield (info if has_worked_since else warning)("hook-error", message, fix)
    if sent:
        message = (
            f"The hook last sent {sent.get('characters')} characters at {sent.get('time')}, to {sent.get('agent')}."
        )
        yield info("hook-delivery", message, "`compactkit brief` shows what it would send now.")
        lacks = sent.get("lacks")
        if lacks and isinstance(lacks, list):
            message = (
                f"The brief sent at {sent.get('time')}, to {sent.get('agent')}, lacked {'; '.join(map(str, lacks))}."
            )
            fix = "Let the agent keep its session log, and keep the files under include: short and readable."
            yield warning("brief-incomplete", message, fix)
    elif setups:
        yield info("hook-delivery", "The hook has not sent a brief on this machine yet.", verify)


def latest_session(context: Context, setups: Setups, agents: Sequence[Agent]) -> Iterator[Finding]:
    for agent in agents:
        launchers = [setup.scope.launcher for setup in setups if setup.serves(agent)]
        times = [path.stat().st_mtime for path in launchers if path.exists()]
        if not times:
            continue
        installed_at = datetime.fromtimestamp(max(times), UTC).isoformat()
        last = _last_compaction(context, agent, installed_at)
        if last and last.brief in _MISSED:
            message = f"After {agent.title}'s compaction at {last.time}, the brief {_MISSED[last.brief]}."
            yield warning("brief-missed", message, how_to_check([agent]))


def _last_compaction(context: Context, agent: Agent, since: str) -> Compaction | None:
    """In the latest session, the last compaction for which the log shows what became of the brief."""
    session = sessions.latest(context, agent)
    if not session:
        return None
    # Read the whole log first: the reader fills in `brief` after it has yielded the compaction.
    compactions = [event for event in session.events(COMPACTIONS) if isinstance(event, Compaction)]
    for compaction in reversed(compactions):
        if compaction.brief and (compaction.time or "") > since:
            return compaction
    return None


CHECKS = (setup, checkout, drift, rules, launcher, failed_start, windows, last_runs, latest_session)
