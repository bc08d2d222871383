"""Tells a reply that a server's parser spoilt from one in which the agent chose to hold back."""

from ..core.messages import Reply
from ..environments.left_calls import LEFT_IN_TEXT


def lost_call(reply: Reply) -> str | None:
    """For a request that offered tools: how the server lost a call, if it did."""
    if LEFT_IN_TEXT in reply.repairs:
        return "the server left a tool call in the reply's text. Check its tool-call parser"
    if "call_announced_but_absent" in reply.repairs:
        return "the server marked the reply as calling a tool, and gave no call. Check its tool-call parser"
    return None


def lost_answer(reply: Reply) -> str | None:
    """How the server lost the answer that followed a thought, if it did."""
    if reply.reasoning.strip() and not (reply.text.strip() or reply.calls or reply.truncated):
        return "the reply is all reasoning, with no answer. Check the server's reasoning parser"
    return None
