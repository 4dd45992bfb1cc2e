"""The brief as the hook would build it now, by the hook's own code."""

from compactkit.core.brief.builder import AgentLimits
from compactkit.core.conversation import Conversation
from compactkit.core.invocation import HookInvocation
from compactkit.model.context import Context
from compactkit.sessions import Session

_NO_HOOK = AgentLimits(100_000)


def preview(context: Context, session: Session | None) -> HookInvocation:
    """The text is in `sent`. With no session it holds the rules and the state of the work."""
    call = HookInvocation("", "brief", str(context.root), {})
    if session:
        limits = session.agent.hook.LIMITS if session.agent.hook else _NO_HOOK
        call.session_key = session.log.key
        call.send(call.prepare(limits, str(session.path), session.conversation))
    else:
        call.send(call.prepare(_NO_HOOK, "", lambda: Conversation(())))
    return call
