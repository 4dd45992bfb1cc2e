import sys
from contextlib import ExitStack

import click

from compactkit.commands import changes
from compactkit.commands.common import SHORT_ID_LENGTH, json_option, print_json, say, warn
from compactkit.core.errors import UserError
from compactkit.core.text import counted
from compactkit.history import learn as learning
from compactkit.history.learn import Findings, Proposal
from compactkit.history.learn.sources import oldest_first
from compactkit.install.configure import add_rules, default_scope
from compactkit.install.plan import Plan, locked
from compactkit.install.planner import move_misplaced, sparse_error, sync_global, sync_repository
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import Scope, global_scope, local_scope, team_scope
from compactkit.model.times import local_time
from compactkit.sessions import unread_stores

_MAX_PLACES = 4
_MAX_QUOTED = 70
_ANSWERS = ("yes", "no", "global", "edit", "quit")
_READERS = {"team": "for the team", "local": "for you, in this repository", "global": "for you, in every repository"}


@click.command()
@click.option("--global", "is_global", is_flag=True, help="Have `y` add to your personal rules, for every repository.")
@click.option(
    "--local/--no-local",
    default=None,
    help="Have `y` add to the rules of your --local setup, or to the team's. Default: as for `init`. With only a "
    "global setup, your personal rules.",
)
@json_option
def learn(is_global: bool, local: bool | None, as_json: bool) -> None:
    """Propose lasting rules: your pins, and what you have had to say in more than one of this repository's sessions.

    It leaves out what your rules already say, and anything that holds a secret. In a terminal it asks about each
    proposal, then adds those that you accept and syncs. Otherwise it only lists them.

    \b
    Answers:
      y  Add it to the rules of your setup here.
      g  Add it to your personal rules, for every repository.
      e  Reword it first.
      n  Skip it this time. Enter does the same.
      q  Stop, and keep what you have accepted.
    """
    if is_global and local is not None:
        raise click.UsageError("Choose one of --global and --local.")
    context = Context.here()
    for problem in unread_stores(context):
        warn(problem)
    findings = learning.learn(context)
    if as_json:
        proposals = [_as_object(proposal) for proposal in findings.proposals]
        print_json({"proposals": proposals, "sessions": findings.sessions, "withheld": findings.withheld})
        return
    scope = global_scope(context) if is_global else _repository_scope(context, local)
    if not findings.proposals:
        say(f"Nothing to propose: {_why_nothing(findings)}")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _write(context, _ask(context, scope, findings.proposals))
    else:
        for proposal in findings.proposals:
            _print(proposal)
        rules = context.show(scope.rules)
        say(f"Nothing was written. Run this in a terminal to choose, or copy what you want into {rules}.")
    if findings.withheld:
        say(f"Left out: {counted(findings.withheld, 'proposal')} with what looks like a password or a key.")


def _repository_scope(context: Context, local: bool | None) -> Scope:
    """As `init` chooses, except that someone with only a global setup gets no file in the repository."""
    scope = default_scope(context)
    if local is None:
        personal = global_scope(context)
        is_only_global = personal.config.exists() and not (scope.config.exists() or scope.rules.exists())
        return personal if is_only_global or context.root == context.home else scope
    if not local:
        return team_scope(context.root)
    chosen = local_scope(context.root)
    if scope.kind != "local" and not chosen.config.exists():  # git would not ignore the rules
        raise UserError("this repository has no --local setup", "Run `compactkit init --local` first.", context.root)
    return chosen


def _why_nothing(findings: Findings) -> str:
    if not findings.sessions:
        return "no session of this repository was found with a message of yours."
    return f"no new pin, and no instruction that you repeated, in {counted(findings.sessions, 'session')}."


def _ask(context: Context, scope: Scope, proposals: list[Proposal]) -> dict[Scope, list[str]]:
    """The accepted rules, by where they go."""
    # A file that cannot take the rules is better refused before the user has answered.
    read_text(scope.rules)
    if scope.kind == "team" and (error := sparse_error(context)):
        raise error
    targets = {"y": scope, "g": global_scope(context)}
    say(f"{counted(len(proposals), 'proposal')}, the best first.")
    for key, target in targets.items():
        if key == "y" or target != scope:
            say(f"  {key}  add it to {context.show(target.rules)} ({_READERS[target.kind]})")
    say("  e  reword it first\n  n  skip it\n  q  stop, and keep what you have accepted")
    keys = "y/e/N/q" if scope.kind == "global" else "y/g/e/N/q"
    accepted: dict[Scope, list[str]] = {}
    for proposal in proposals:
        say()
        _print(proposal)
        text = proposal.text
        while (answer := _answer(keys)) == "e":
            text = click.prompt("  Your wording", default=text, show_default=False).strip() or text
        if answer == "q":
            break
        if answer in targets:
            accepted.setdefault(targets[answer], []).append(text)
    return accepted


def _answer(keys: str) -> str:
    """The first letter of one of the answers."""
    while True:
        typed: str = click.prompt(f"  Add it to your rules? [{keys}]", default="n", show_default=False)
        for answer in _ANSWERS:
            if answer.startswith(typed.strip().lower() or "n"):
                return answer[0]
        say(f"  Answer one of: {', '.join(_ANSWERS)}.")


def _write(context: Context, accepted: dict[Scope, list[str]]) -> None:
    """Plans every change before it makes the first, so that an error leaves the files as they were."""
    with ExitStack() as locks:
        plans = []
        for scope, rules in accepted.items():
            locks.enter_context(locked(scope.root))
            plan_for = _plan_personal if scope.kind == "global" else _plan_repository
            plans.append(plan_for(context, scope, rules))
        for plan in plans:
            plan.apply()
    for plan in plans:
        changes.show_plan(plan)


def _plan_personal(context: Context, scope: Scope, rules: list[str]) -> Plan:
    plan = Plan(context.at(scope.root))
    add_rules(plan, scope, rules)
    if plan.read(scope.config) and scope.is_installed:
        sync_global(plan, scope)
    else:
        plan.note(
            "There is no global setup, so your personal rules come back only where compactkit is set up. "
            f"To have them everywhere, run `{scope.command('init')}`."
        )
    return plan


def _plan_repository(context: Context, scope: Scope, rules: list[str]) -> Plan:
    plan = Plan(context)
    move_misplaced(plan)
    add_rules(plan, scope, rules)
    if plan.read(scope.config) and plan.read(scope.receipt):
        sync_repository(plan, scope)
    else:
        plan.note(
            "This repository is not set up, so only the plugin or a global setup reads these rules. "
            f"To set it up, run `{scope.command('init')}`."
        )
    return plan


def _print(proposal: Proposal) -> None:
    text = proposal.text
    say(text, bold=True)
    say(f"  {'pinned' if proposal.pinned else 'said'} in {counted(proposal.sessions, 'session')}:")
    one_per_session = {utterance.origin: utterance for utterance in proposal.occurrences}
    for utterance in oldest_first(one_per_session.values())[-_MAX_PLACES:]:
        session, message = utterance.session, utterance.message
        where = f"{local_time(message.time)}  {session.agent.name} {session.id[:SHORT_ID_LENGTH]}, line {message.line}"
        quoted = utterance.text if len(utterance.text) <= _MAX_QUOTED else f"{utterance.text[:_MAX_QUOTED]}…"
        say(f"    {where}" if utterance.text == text else f"    {where}: {quoted}")


def _as_object(proposal: Proposal) -> dict[str, object]:
    occurrences = [
        {
            "agent": utterance.session.agent.name,
            "session": utterance.session.id,
            "file": utterance.message.file or utterance.session.path,
            "line": utterance.message.line,
            "time": utterance.message.time,
            "text": utterance.text,
        }
        for utterance in proposal.occurrences
    ]
    return {"text": proposal.text, "pinned": proposal.pinned, "sessions": proposal.sessions, "said": occurrences}
