"""Finds the settings, hooks and files that silently do nothing, and repairs them for `--fix`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from compactkit import sessions
from compactkit.agents.base import Agent
from compactkit.agents.common.checks import CheckContext, Finding, error, warning
from compactkit.agents.common.install import is_in_use
from compactkit.agents.registry import agent_named, having
from compactkit.config import load_scope
from compactkit.core.errors import UserError
from compactkit.doctor import context_size, failed_hooks, installation
from compactkit.doctor.findings import by_severity, ignored_ids, unknown_ids, with_folders_as_causes
from compactkit.doctor.installation import sync_scopes
from compactkit.install.configure import has_files_here
from compactkit.install.machine import record_interpreter
from compactkit.install.plan import Change, Plan, locked
from compactkit.install.planner import InstalledSetup, plan_sync
from compactkit.install.profiles import Profiles
from compactkit.model.context import Context
from compactkit.model.scope import configured_scopes
from compactkit.window import explain

_FILE_IGNORED_IDS = ("settings-void", "untrusted")
_TRUST_IDS = ("untrusted", "hook-untrusted")

_MAX_ROUNDS = 10


def agents_in_use(context: Context) -> list[Agent]:
    """Those that a setup or the plugin serves, and those with files here. With no setup, also with sessions here."""
    setups = valid_setups(context)
    used = [agent_named(name) for name in dict.fromkeys(name for setup in setups for name in setup.config.agents)]
    for agent in having("checks"):
        if agent in used:
            continue
        is_used = has_files_here(agent, context) or installation.plugin_folder(context, agent)
        if is_used or (not setups and _has_session(context, agent)):
            used.append(agent)
    return used


def _has_session(context: Context, agent: Agent) -> bool:
    with suppress(UserError, OSError):
        return sessions.latest(context, agent) is not None
    return False


def installed_agents(context: Context) -> list[Agent]:
    """For a repository that uses none."""
    return [agent for agent in having("checks") if is_in_use(agent, context)] or having("checks")[:1]


def as_note(context: Context, finding: Finding) -> Finding:
    """For an agent that is merely installed. A fault in one of its folders here, such as a subagent's, still counts."""
    is_in_subfolder = finding.file is not None and context.root in finding.file.parent.parents
    return finding if is_in_subfolder or not finding.agent else replace(finding, severity="info")


def run_checks(
    context: Context, agents: Sequence[Agent], socket: str | None = None, tokens: bool = False, probe: bool = True
) -> list[Finding]:
    """Every finding, errors first, those that the config ignores included."""
    setups = valid_setups(context)
    findings: list[Finding] = []
    for agent in agents:
        findings += _check_agent(context, agent, setups, probe)
        findings += _guarded("profiles", partial(_check_other_profiles, context, agent, setups))
    findings = list(with_folders_as_causes(findings))
    if probe:  # `--fix` checks in rounds without it, and needs no logs
        for agent in agents:
            findings += _guarded("failed hooks", partial(failed_hooks.check, context, agent, tuple(findings)))
    for check in installation.CHECKS:
        findings += _guarded(check.__name__, partial(check, context, setups, agents))
    findings += _guarded("ignore", partial(unknown_ids, context))
    findings += _guarded("tmux", partial(context_size.tmux_environment, context, agents, socket))
    if tokens:
        findings += _guarded("tokens", partial(context_size.token_counts, context, agents))
    return by_severity(_deduplicate(findings))


def valid_setups(context: Context) -> list[InstalledSetup]:
    setups = []
    for scope in configured_scopes(context):
        with suppress(UserError):  # `installation.setup` reports it
            if scope.is_installed and (config := load_scope(scope)):
                setups.append(InstalledSetup(scope, config))
    return setups


def _check_agent(context: Context, agent: Agent, setups: Sequence[InstalledSetup], probe: bool) -> Iterator[Finding]:
    names = [name for setup in setups for name in setup.config.include]
    included = frozenset((context.root / name).resolve() for name in names)
    check_context = CheckContext(context.root, context.cwd, context.home, context.env, included=included)

    def window() -> Iterator[Finding]:
        nonlocal check_context
        try:
            explanation = explain(context, agent, probe=probe)
        except UserError as fatal:
            yield error("settings-fatal", f"{fatal.cause}.", fatal.fix, fatal.file, fatal.line)
        else:
            check_context = replace(check_context, window=explanation)
            yield from context_size.check_window(context, agent, explanation)

    findings = _guarded("window", window) if agent.window else []
    if agent.checks:
        for check in agent.checks.CHECKS:
            findings += _guarded(check.__name__, partial(check, check_context))
    findings += _guarded("instructions", partial(context_size.read_twice, context, agent))
    is_served = installation.is_served(context, setups, agent)
    for finding in findings:
        autofix = finding.autofix if finding.file and _may_edit(context, finding.file) else None
        # Every new clone is untrusted. That is a fault only where it stops our hooks.
        severity = "info" if finding.id in _TRUST_IDS and not is_served else finding.severity
        yield replace(finding, agent=agent.name, autofix=autofix, severity=severity)


def _check_other_profiles(context: Context, agent: Agent, setups: Sequence[InstalledSetup]) -> Iterator[Finding]:
    variable = agent.profile_variable
    if not (variable and any(setup.scope.kind == "global" and setup.serves(agent) for setup in setups)):
        return
    for profile in Profiles(Plan(context)).contexts(agent, context):
        if profile.env.get(variable) != context.env.get(variable):
            seen = {(each.id, each.file, each.line) for each in _check_agent(context, agent, setups, probe=False)}
            where = context.show(Path(profile.env[variable])) if variable in profile.env else "unset"
            for finding in _check_agent(profile, agent, setups, probe=False):
                if finding.severity != "info" and (finding.id, finding.file, finding.line) not in seen:
                    yield replace(finding, message=f"{finding.message} This is with {variable} {where}.")


def _may_edit(context: Context, path: Path) -> bool:
    """A file outside the repository and the home folder is an administrator's."""
    return path.is_relative_to(context.root) or path.is_relative_to(context.home)


def _guarded(name: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """Runs a check. If it fails, its findings so far are kept and the failure becomes one more."""
    findings: list[Finding] = []
    stopped = f"The check of {name.replace('_', ' ')} did not finish"
    try:
        findings.extend(check())
    except UserError as problem:
        findings.append(warning("not-checked", f"{stopped}: {problem.cause}.", problem.fix, problem.file, problem.line))
    except Exception as problem:
        # Name only the type: the text of an exception may quote a file.
        fix = "Check that the agent's files can be read and have the documented shape. If so, this is a bug."
        findings.append(warning("not-checked", f"{stopped}: {type(problem).__name__}.", fix))
    return findings


def _deduplicate(findings: list[Finding]) -> Iterable[Finding]:
    """Reports a fault once for all agents, and drops findings about values in a file that is ignored as a whole."""
    ignored_files = {finding.file for finding in findings if finding.id in _FILE_IGNORED_IDS}
    unique: dict[object, Finding] = {}
    for finding in findings:
        if finding.id == "window-unread" and finding.file in ignored_files:
            continue
        # One unreadable file stops several checks, each with its own message but the same fix.
        text = finding.fix if finding.id == "not-checked" and finding.file else finding.message
        unique.setdefault((finding.id, finding.file, finding.line, text), finding)
    return unique.values()


def is_fixable(finding: Finding) -> bool:
    return finding.autofix is not None or finding.id in ("drift", "launcher-alone")


def repair(context: Context, agents: Sequence[Agent], socket: str | None) -> tuple[list[Change], list[str]]:
    """Returns the changes and their notes. It fixes in rounds, because an invalid file hides its other faults."""
    done: dict[object, Change] = {}
    notes: list[str] = []
    ignored = ignored_ids(context)
    with locked(context.root):
        for _ in range(_MAX_ROUNDS):
            found = run_checks(context, agents, socket, probe=False)
            findings = [finding for finding in found if finding.id not in ignored]
            ids = {finding.id for finding in findings}
            plan = _plan_fixes(context, findings)
            if "launcher-alone" in ids:
                with suppress(OSError):  # the finding stays
                    record_interpreter(context.home, context.env)
            if not plan.changes and "drift" in ids:
                plan = _next_sync(context)
            if not plan.changes:
                break
            plan.apply()
            notes += [note for note in plan.notes if note not in notes]
            for change in plan.changes:
                first = done.get(change.path, change)
                done[change.path] = Change(change.path, first.before, change.after, "")
    return list(done.values()), notes


def _next_sync(context: Context) -> Plan:
    """The plan for the first setup that has drifted. Later rounds take the others."""
    for scope in sync_scopes(valid_setups(context)):
        with suppress(UserError):  # such as invalid rules, which have their own finding
            plan = plan_sync(context, scope)
            if plan.changes:
                return plan
    return Plan(context)


def _plan_fixes(context: Context, findings: list[Finding]) -> Plan:
    plan = Plan(context)
    for finding in findings:
        if finding.autofix and finding.file:
            with suppress(UserError):  # such as a link that leads out of the repository; the finding then stays
                plan.write(finding.file, finding.autofix(plan.read(finding.file) or ""), finding.id)
    return plan
