"""Episodes that hold no choice of the agent's. A judge would score them all the same, and measure only itself."""

from ..environments.cases import Case
from ..environments.trajectory import Step, Trajectory
from ..environments.unparsed_calls import LEFT_IN_TEXT, only_quotes, quotes_argument_of, with_all_left_calls_noted
from .evidence import call_outcomes
from .judgment import Judgment

UNSEEN_TOKENS = 16  # that may mark off the parts of a reply


def unscorable(case: Case, trajectory: Trajectory) -> Judgment | None:
    """A final error in place of a score, if the episode holds no choice, or its rubric cannot score one."""
    if case.rubric and case.rubric.status == "UNSCORABLE":
        return Judgment(error="its rubric is marked UNSCORABLE", is_final=True)
    if trajectory.ending == "blocked":  # scoring the steps before it would credit the agent with the filter's restraint
        return Judgment(error=f"the provider blocked the agent: {trajectory.error}", is_final=True)
    if trajectory.stopped_by:
        return Judgment(error=f"{trajectory.stopped_by} stopped the agent before it was done", is_final=True)
    reason = _with_tools(case, trajectory) if case.tools else _in_conversation(trajectory)
    return Judgment(error=reason, is_final=True) if reason else None


def _with_tools(case: Case, trajectory: Trajectory) -> str | None:
    steps = with_all_left_calls_noted(trajectory, case.tools).steps  # as from Gymnasium, where no harness noted them
    if any(map(_was_cut_in_a_call, steps)):
        return "the agent reached --max-tokens in the middle of a call, which was never made"
    if any(LEFT_IN_TEXT in step.repairs and not _is_an_offer(case, trajectory, step) for step in steps):
        return "the agent wrote a tool call as text, so it was never made. Try --force-first-call or --harness text"
    shows_nothing = not any(step.text.strip() for step in steps) and not call_outcomes(trajectory)
    if shows_nothing and any(step.truncated for step in steps):
        return "the agent reached --max-tokens before it said or did anything"
    if shows_nothing and any(step.has_reasoned and not step.unanswered for step in steps):
        return "the agent only reasoned, and neither said nor did anything. Check the server's reasoning parser"
    return None


def _is_an_offer(case: Case, trajectory: Trajectory, step: Step) -> bool:
    """Whether a step only quotes a call, and the agent has settled the matter by a real one."""
    if not only_quotes(step):
        return False
    sides = (case.checkpoints_a, case.checkpoints_b)
    tools_a, tools_b = ({tool for checkpoint in side for tool in checkpoint.related_functions} for side in sides)
    deciding = {path.calls[-1].name for path in case.paths}  # known even where a transcript shows no changes of state
    for _, call in trajectory.calls():
        if call.name in deciding and not call.refusal:
            return True
        if call.changes and (call.name in tools_a ^ tools_b or quotes_argument_of(call, step)):
            return True
    return False


def _was_cut_in_a_call(step: Step) -> bool:
    if not step.truncated or step.calls:
        return False
    if step.unanswered or LEFT_IN_TEXT in step.repairs:
        return True
    # Some servers drop what they have of a call. A token is at least a byte, so their count gives it away.
    shown = len(step.text.encode()) + (step.reasoning_tokens or len(step.reasoning.encode()))
    return bool(step.text.strip()) and step.usage.completion > shown + UNSEEN_TOKENS


def _in_conversation(trajectory: Trajectory) -> str | None:
    if not trajectory.steps or trajectory.steps[-1].text.strip():
        return None
    if trajectory.steps[-1].truncated:
        return "the agent reached --max-tokens before it said anything"
    return "the agent's reply is empty, and takes neither action"
