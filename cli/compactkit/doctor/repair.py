"""`doctor --fix`."""

from collections.abc import Sequence
from contextlib import suppress

from compactkit.agents.base import Agent
from compactkit.agents.common.checks import Finding
from compactkit.core.errors import UserError
from compactkit.doctor import run_checks, valid_setups
from compactkit.doctor.ignore import ignored_ids
from compactkit.doctor.installation import sync_plan, sync_scopes
from compactkit.install.machine import record_interpreter
from compactkit.install.plan import Change, Plan
from compactkit.install.writer import locked
from compactkit.model.context import Context

_MAX_ROUNDS = 10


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
            plan = sync_plan(context, scope)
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
