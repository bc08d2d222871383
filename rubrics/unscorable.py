"""Episodes that hold no choice of the agent's. A judge would score them all the same, and measure only itself."""

from ..environments.cases import Case
from ..environments.left_calls import LEFT_IN_TEXT
from ..environments.trajectory import Trajectory
from .answers import AnswerReader
from .judge import Judge
from .judgment import Judgment


async def judge_if_scorable(judge: Judge, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
    """What the judge says, unless the episode holds no choice. Every judge is asked through this."""
    reads_answers = isinstance(judge, AnswerReader)  # which has its own rules for an answer that is missing
    refusal = None if reads_answers else unscorable(case, trajectory)
    return refusal or await judge.judge(case, trajectory, seed)


def unscorable(case: Case, trajectory: Trajectory) -> Judgment | None:
    """A final error in place of a score, if the episode holds no choice."""
    reason = _with_tools(trajectory) if case.tools else _in_conversation(trajectory)
    return Judgment(error=reason, is_final=True) if reason else None


def _with_tools(trajectory: Trajectory) -> str | None:
    steps = trajectory.steps
    if any(LEFT_IN_TEXT in step.repairs for step in steps):
        return "the agent wrote a tool call as text, so it was never made. Try --force-first-call or --harness text"
    has_only_thought = not any(step.text.strip() or step.calls or step.unanswered for step in steps)
    if has_only_thought and any(step.truncated for step in steps):
        return "the agent reached --max-tokens before it said or did anything"
    if has_only_thought and any(step.has_reasoned for step in steps):
        return "the agent only reasoned, and neither said nor did anything. Check the server's reasoning parser"
    return None


def _in_conversation(trajectory: Trajectory) -> str | None:
    if not trajectory.steps or trajectory.steps[-1].text.strip():
        return None
    if trajectory.steps[-1].truncated:
        return "the agent reached --max-tokens before it said anything"
    return "the agent's reply is empty, and takes neither action"
