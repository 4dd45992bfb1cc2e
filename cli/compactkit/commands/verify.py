from dataclasses import asdict

import click

from compactkit.agents.registry import agent_named, having
from compactkit.commands.common import agent_choice, json_option, print_json, say
from compactkit.core import platform
from compactkit.core.errors import UserError
from compactkit.core.platform import control
from compactkit.install.planner import installed_plugin, installed_setups, sparse_error
from compactkit.model.context import Context
from compactkit.verify.proof import Proof, prove

_LIMIT = "A scripted model shows what the agent sends, not what a real model obeys."
_CHECKS = {
    "brief": "the brief, once",
    "rules": "your rules",
    "pins": "a pinned line",
    "words": "a rule typed earlier",
    "instant": "all of that in a record, with no summary requested",
}
_INCONCLUSIVE_STATUS = 3
_ANSWERS = {True: "yes", False: "NO", None: "n/a"}
_STATUS = {
    "passed": ("passed", "green"),
    "failed": ("FAILED", "red"),
    "inconclusive": ("could not check", "yellow"),
    "missing": ("not checked", "yellow"),
    "impossible": ("not possible", "yellow"),
}


@click.command()
@click.option(
    "--agent",
    "names",
    multiple=True,
    type=agent_choice("install"),
    help="The agent to run; repeat it for several. Default: those that are set up for this folder.",
)
@json_option
def verify(names: tuple[str, ...], as_json: bool) -> None:
    """Prove with the real agent that the brief arrives.

    This runs the agent from PATH in a scratch home folder, on a scratch copy of compactkit's files, against a scripted
    model on this machine. It types a rule, forces a compaction whose summary leaves the rule out, and reads the next
    request. It needs no key and spends no tokens. Run it after `init`, and after you upgrade an agent.

    Each run of an agent may take 120 seconds. It cannot run VS Code, Cursor or Antigravity, and does not run on
    Windows.

    The exit status is 3 if an agent could not be made to compact and none failed. Otherwise it is 1 if an agent
    failed, if none passed, or if one named with --agent did not pass.
    """
    if platform.IS_WINDOWS:
        cause = (
            "`verify` does not run on Windows, where a scratch home folder does not keep an agent from your own files"
        )
        raise UserError(cause, "Run `compactkit doctor`, or `compactkit verify` in WSL.")
    # The agent runs in its own process session, so it would otherwise outlive a kill or a closed terminal.
    click.get_current_context().with_resource(control.hangup_as_interrupt())
    context = Context.here()
    proofs = []
    for name in dict.fromkeys(names or _configured(context)):
        proofs.append(prove(context, agent_named(name)))
        if not as_json:
            _show(proofs[-1])
    statuses = {proof.status for proof in proofs}
    # A team's config may list agents that this machine lacks. That fails only when they were asked for by name.
    all_passed = statuses == {"passed"}
    passed_where_run = "passed" in statuses and statuses.isdisjoint({"failed", "inconclusive"})
    ok = all_passed if names else passed_where_run
    if as_json:
        print_json({"ok": ok, "agents": [asdict(proof) for proof in proofs], "limit": _LIMIT})
    elif "passed" in statuses:
        say(f"{_LIMIT}\nYour own agent settings were left out: `compactkit doctor` checks those.")
    if "inconclusive" in statuses and "failed" not in statuses:
        raise click.exceptions.Exit(_INCONCLUSIVE_STATUS)
    if not ok:
        raise click.exceptions.Exit(1)


def _configured(context: Context) -> list[str]:
    names = [name for setup in installed_setups(context) for name in setup.config.agents]
    names += [agent.name for agent in having("install") if installed_plugin(context, agent)]
    if not names:
        fix = "Run `compactkit init`, or `compactkit init --global` for all of your repositories."
        raise sparse_error(context) or UserError("this repository is not set up for any agent", fix)
    return names


def _show(proof: Proof) -> None:
    word, colour = _STATUS[proof.status]
    version = f" {proof.version}" if proof.version else ""
    say(f"{agent_named(proof.agent).title}{version}: {word}", fg=colour, bold=True)
    if proof.checks and proof.trigger == "manual":
        say("  It did not compact by itself, so only a manual compaction was checked.")
    if proof.checks:
        say("  The first request after a forced compaction held:")
    for check, held in proof.checks.items():
        say(f"    {_ANSWERS[held]:4} {_CHECKS[check]}")
    if proof.cause:
        say(f"  Cause: {proof.cause}\n  Fix: {proof.fix}", err=True)
    elif proof.note:
        say(f"  Not checked: {proof.note}")
    say()
