"""Ends an idle agent, and resumes its conversation in the same pane."""

import time
from contextlib import suppress
from dataclasses import replace

from compactkit.agents.common.launch import Restart
from compactkit.core.errors import UserError
from compactkit.core.platform import control
from compactkit.launch.pane_state import PaneDir, poll_until
from compactkit.launch.prepare import Prepared, prepared
from compactkit.launch.targets import LaunchTarget
from compactkit.model.context import Context

_RECHECK_SECONDS = 0.5
"""Agents report a new turn up to 0.2 seconds late, so we check twice that they are idle."""


def check_restartable(target: LaunchTarget) -> Restart:
    how = target.agent.launch.RESTART if target.agent.launch else None
    if not how:
        raise UserError(
            f"{target.agent.title} does not say which conversation it holds, so it cannot be restarted safely",
            "Quit it yourself, then launch it again with its own resume arguments after `--`.",
        )
    return how


def restart(context: Context, target: LaunchTarget, pane_dir: PaneDir) -> Prepared | str:
    """Returns the new start, or, if the agent is not idle, a phrase for what the restart waits for."""
    capability = check_restartable(target)
    before = pane_dir.load()
    pane_pid = pane_dir.pane_pid

    def runs_in_pane(pid: int) -> bool:
        with suppress(OSError):
            return control.session_leader(pid) == pane_pid
        return False

    session = capability.conversation(context, runs_in_pane)
    if session is None:
        return "it to start up and say that it is idle (is it showing a dialog?)"
    if session.waits_for:
        return session.waits_for
    target = replace(
        target,
        window=target.window or before.asked,
        args=target.args or before.args,
        note=before.note if session.loses_note or not session.id else None,
    )
    # Prepare first, so that a failure leaves the running agent alone.
    with prepared(context, target, pane_dir, capability.resume(session.id, target.args), session.cwd) as ready:
        time.sleep(_RECHECK_SECONDS)
        if capability.conversation(context, runs_in_pane) != session:
            return "its turn to end"
        with pane_dir.pipe():
            control.terminate(session.pid)
            if not poll_until(lambda: not runs_in_pane(session.pid)):
                raise UserError(
                    f"{target.agent.title} did not exit when asked", "Quit it yourself, and launch it again."
                )
            ready.send()
        return ready
