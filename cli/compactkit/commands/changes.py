"""Prints the changes that a plan makes to files."""

from typing import Any

from compactkit.agents.common.install import personal_hooks_folder
from compactkit.commands.common import say, warn
from compactkit.commands.diff import diff_lines, show_diff_line
from compactkit.core.project import FOLDER, LOCAL_FOLDER
from compactkit.install.machine import record_interpreter
from compactkit.install.plan import Plan
from compactkit.model.context import Context
from compactkit.model.scope import global_scope


def show_plan(plan: Plan, *, as_diff: bool = False) -> None:
    """The changes, and always the notes, since one may say where the user's lines went."""
    if as_diff:
        _show_diff(plan)
    else:
        _show_changes(plan)
    show_notes(plan.notes)


def _show_changes(plan: Plan) -> None:
    """One line for each file, except that our generated files share one."""
    rows: dict[tuple[str, str], str] = {}
    users_folders = (global_scope(plan.context).folder.resolve(), personal_hooks_folder(plan.context).resolve())
    for change in plan.changes:
        name = plan.context.show(change.path)
        folder = next((above for above in change.path.parents if above.name == LOCAL_FOLDER), change.path.parent)
        is_in_our_folder = folder.name in (FOLDER, LOCAL_FOLDER) or folder in users_folders
        if is_in_our_folder and not change.why.startswith("your"):
            rows[change.action, f"{plan.context.show(folder)}/*"] = "launcher, options, receipt"
        else:
            rows[change.action, name] = change.why
    width = max((len(name) for _, name in rows), default=0)
    for (action, name), why in rows.items():
        say(f"  {action}  {name:{width}}  {why}".rstrip())


def _show_diff(plan: Plan) -> None:
    for change in plan.changes:
        for line in diff_lines(change, plan.context.show(change.path)):
            show_diff_line(line)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def as_object(plan: Plan, applied: bool) -> dict[str, Any]:
    changes = [{"file": plan.context.show(change.path), "action": change.action} for change in plan.changes]
    return {"root": str(plan.context.root), "applied": applied, "changes": changes, "notes": plan.notes}


def remember_installation(context: Context) -> None:
    try:
        if record_interpreter(context.home, context.env):
            say("The hook now runs this installation of compactkit.", err=True)
    except OSError:
        warn("your home folder cannot be written, so the hook will look for `compactkit` on PATH.")
