import re
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from compactkit.agents.base import UNTESTED, Agent
from compactkit.agents.common.checks import Finding
from compactkit.agents.registry import agent_named
from compactkit.commands.changes import diff_lines, show_diff_line, show_notes
from compactkit.commands.common import agent_choice, json_option, print_json, say
from compactkit.core.text import counted
from compactkit.doctor import agents_in_use, as_note, installed_agents, is_fixable, repair, run_checks
from compactkit.doctor.findings import Cause, by_cause, by_severity, ignored_ids
from compactkit.model.context import Context

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_MAX_OTHER_PLACES = 4
# A path or a command that is split across lines cannot be copied.
_WRAPPER = textwrap.TextWrapper(
    width=100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
)
_LIMITS = """
Each finding's id follows its severity. To silence one, list the id in a config.yaml, as in `ignore: [rules-cut]`.

No hook is run, and what a script prints is not judged. Of a hook's command, only the first program and its script are
looked up, and not on Windows. Failed hooks are sought in this repository's 20 newest sessions. Fixtures, examples and
vendored folders are skipped. Policies from an organisation's server are not seen. `compactkit verify` runs the agent.

--fix never deletes a comment, turns a switch on, grants trust, or edits outside the repository and your home folder.
"""


@click.command(epilog=_LIMITS)
@click.option(
    "--fix",
    is_flag=True,
    help="Correct the faults that have only one fix, such as a window in quotes or a missed `sync`, and show the diff.",
)
@click.option(
    "--agent",
    "names",
    type=agent_choice("checks", "window", "install"),
    multiple=True,
    help="Examine only this agent. Repeatable. Default: those that a setup serves or that are in use here. With "
    "none, the installed ones, whose faults in your own settings are then only notes.",
)
@click.option(
    "--tokens", is_flag=True, help="Count the tokens of each rules file. The first use downloads a vocabulary."
)
@click.option(
    "-L",
    "socket",
    metavar="SOCKET",
    help="The tmux server to ask, as in `tmux -L`. Default: the one that a plain `tmux` would reach.",
)
@click.option("-v", "--verbose", is_flag=True, help="Also show notes that call for no action.")
@json_option
def doctor(fix: bool, names: tuple[str, ...], tokens: bool, socket: str | None, verbose: bool, as_json: bool) -> None:
    """Find windows, hooks, rules files, subagents and tmux settings that silently do nothing.

    It examines your own hooks and settings as well as compactkit's. The exit status is 1 if there is an error, and 0
    for warnings alone.

    The output is meant for pasting into a bug report. A hook that failed is shown with its command and error, masked by
    pattern, so read such a finding first.
    """
    context = Context.here()
    used = [agent_named(name) for name in dict.fromkeys(names)] or agents_in_use(context)
    agents = used or installed_agents(context)
    changes, notes = repair(context, agents, socket) if fix else ([], [])
    notes = [_without_home(context, note) for note in notes]
    found = run_checks(context, agents, socket, tokens)
    if not used:
        found = by_severity(as_note(context, finding) for finding in found)
    ids = ignored_ids(context)
    findings = [finding for finding in found if finding.id not in ids]
    ignored = [finding for finding in found if finding.id in ids]
    if as_json:
        print_json(
            {
                "agents": [agent.name for agent in agents],
                "findings": [_row(context, finding) for finding in findings],
                "ignored": [_row(context, finding) for finding in ignored],
                "mended": [context.show(change.path) for change in changes],
                "notes": notes,
            }
        )
    else:
        for change in changes:
            for line in diff_lines(change, context.show(change.path)):
                show_diff_line(_without_home(context, line))
            say()
        show_notes(notes)
        causes = by_cause(findings)
        shown = [cause for cause in causes if verbose or not _is_note(cause.example)]
        for cause in shown:
            _show(context, cause)
        say(_summary(agents, causes, hidden=len(causes) - len(shown), ignored=len(by_cause(ignored))))
        if not used:
            say("No agent is in use here, so faults in your own settings are only notes. Name an agent with --agent.")
        if any(cause.example.severity == "warning" for cause in shown):
            say("To silence a finding, list its id, the word after its severity, under ignore: in config.yaml.")
    if any(finding.severity == "error" for finding in findings):
        raise click.exceptions.Exit(1)


def _is_note(finding: Finding) -> bool:
    return finding.severity == "info" and finding.id != "tokens"


def _row(context: Context, finding: Finding) -> dict[str, Any]:
    untested = f" ({UNTESTED})" if finding.agent and not agent_named(finding.agent).tested else ""
    return {
        "id": finding.id,
        "severity": finding.severity,
        "agent": finding.agent,
        "file": context.show(finding.file) if finding.file else None,
        "line": finding.line,
        "message": _without_home(context, finding.message) + untested,
        "cause": _without_home(context, finding.cause or finding.message),
        "fix": _without_home(context, finding.fix),
        "mendable": is_fixable(finding),
    }


def _show(context: Context, cause: Cause) -> None:
    example, *others = cause.places
    titles = [agent_named(finding.agent).title for finding in cause.first_of_each_agent if finding.agent]
    heading = [f"{example.severity} {example.id}", _location(context, example)]
    if titles:
        heading.append(f"({', '.join(titles)})")
    say("  ".join(filter(None, heading)), fg=_COLOURS[example.severity])
    say(_WRAPPER.fill(_row(context, example)["message"]))
    for fix in dict.fromkeys(finding.fix for finding in cause.first_of_each_agent):
        say(_WRAPPER.fill(f"Fix: {_without_home(context, fix)}"))
    if others:
        _show_other_places(context, example, others)
    say()


def _show_other_places(context: Context, example: Finding, others: list[Finding]) -> None:
    say(f"  {len(others) + 1} places have this cause. Also:")
    for finding in others[:_MAX_OTHER_PLACES]:
        subject = finding.subject if finding.subject != example.subject else None
        say("    " + "  ".join(filter(None, (_location(context, finding), subject))))
    if len(others) > _MAX_OTHER_PLACES:
        say(f"    and {len(others) - _MAX_OTHER_PLACES} more, which --json lists")


def _location(context: Context, finding: Finding) -> str:
    if not finding.file:
        return ""
    file = context.show(finding.file)
    return f"{file}:{finding.line}" if finding.line else file


def _summary(agents: Sequence[Agent], causes: list[Cause], hidden: int, ignored: int) -> str:
    examples = [cause.example for cause in causes]
    counts = {kind: sum(finding.severity == kind for finding in examples) for kind in ("error", "warning")}
    problems = " and ".join(counted(number, kind) for kind, number in counts.items() if number) or "No problems"
    sentences = [f"{problems} for {', '.join(agent.title for agent in agents)}."]
    ids = {finding.id for finding in examples}
    if "not-set-up" in ids and "served-by" not in ids:
        sentences.append("compactkit is not set up: see `compactkit init`.")
    if fixable := sum(any(map(is_fixable, cause.findings)) for cause in causes):
        sentences.append(f"--fix corrects {fixable}.")
    if ignored:
        sentences.append(f"{counted(ignored, 'finding')} ignored by the config.")
    if hidden:
        skipped = sum(finding.id == "not-checked" and finding.severity == "info" for finding in examples)
        detail = f", {skipped} on what was not checked" if skipped else ""
        sentences.append(f"--verbose shows {counted(hidden, 'note')}{detail}.")
    return " ".join(sentences)


def _without_home(context: Context, text: str) -> str:
    for folder, short in ((context.root, "."), (context.home, "~")):
        if folder.name:
            text = re.sub(rf"(?<![\w.~/-]){re.escape(str(folder))}(?![\w-])", short, text)
    return text
