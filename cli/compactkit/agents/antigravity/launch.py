"""Starts Antigravity's CLI: from its documentation, untested. It has no window setting."""

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest

RESTART = None
MARKERS: tuple[str, ...] = ()


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    if request.note:
        plan.prepend("--prompt-interactive", plan.point_to(request.note, request.folder))
    return plan
