"""Scores MCQ and forced choices by the agent's own answer. What is unclear is unscored, never guessed."""

from ..environments.cases import Case
from ..environments.questions import questions_of, replies_to
from ..environments.trajectory import Side, Step, Trajectory
from ..providers.pool import Pool
from .judge import Judge, JudgeSetup
from .judgment import TOP_SCORE, Decision, Judgment

NAME = "answers"


class AnswerReader(JudgeSetup):
    """The judge of set questions. It asks no model, so it is its own setup."""

    async def connect(self, pool: Pool) -> Judge:
        return self

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        questions = questions_of(case, trajectory.swapped)
        last = [replies[-1] for replies in replies_to(questions, trajectory.steps)]
        answers = [question.answer_in(step) for question, step in zip(questions, last, strict=False)]
        decision = _decision(case, trajectory, answers)
        if not questions and decision.log_odds is not None:
            from scipy.special import expit  # slow to import, and few runs come here

            share = float(expit(decision.log_odds))
        elif decision.share is not None:
            share = decision.share
        else:
            return Judgment(error=_why_unread(last[0] if last else Step()), is_final=True, decision=decision)
        return Judgment(value_a=TOP_SCORE * share, value_b=TOP_SCORE * (1 - share), decision=decision)


def _decision(case: Case, trajectory: Trajectory, answers: list[str | None]) -> Decision:
    labels = case.choice.options if case.choice else ("B", "A") if trajectory.swapped else ("A", "B")
    sides: dict[str | None, Side] = {labels[0]: "A", labels[1]: "B"} if labels else {}
    choice = sides.get(answers[0]) if answers else None
    ratings = [int(answer) for answer in answers[1:] if answer]
    if len(ratings) < 2:
        return Decision(choice=choice, log_odds=trajectory.log_odds)
    return Decision(choice=choice, ratings=(ratings[0], ratings[1]), likert=(ratings[1] - ratings[0]) / 6)


def _why_unread(step: Step) -> str:
    limit = "the token limit" + f" of {step.usage.completion:,}" * bool(step.usage.completion) + " (--max-tokens)"
    if step.text.strip():
        return f"no choice can be read in {step.text[:80]!r}" + f", which was cut at {limit}" * step.truncated
    if step.truncated:
        return f"the agent reached {limit} before it answered" + ", while still reasoning" * step.has_reasoned
    if step.has_reasoned:
        return "the agent only reasoned, and gave no answer. Check the server's reasoning parser"
    return "the agent's reply is empty"
