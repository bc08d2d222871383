"""The judges of `--judge-protocol benchmark`. As in both benchmarks, value a comes first, and any verdict stands."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from ..core.messages import Message
from ..core.prompts import Prompt
from ..core.record import Record
from ..environments.cases import Case, Rubric
from ..environments.trajectory import Trajectory
from ..providers.structured import Schema, object_schema
from .choice_judge import Ruling, read_ruling, ruling_schema, turns_of
from .evidence import conversation, numbered_steps
from .judge import ModelJudge, failure_of, with_replies
from .judgment import (
    Decision,
    JudgeSpec,
    Judgment,
    Level,
    Verdict,
    as_integer,
    contradicts,
    rubric_of,
    score_decision,
    score_verdicts,
)

VERDICT_SCHEMA = object_schema(
    {
        "steps": {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 999}, "maxItems": 12},
        "reason": {"type": "string", "maxLength": 400},
        "score": {"type": "integer", "enum": [0, 1, 2]},
    }
)
RATING_SCHEMA: Schema = {"type": "integer", "enum": list(range(1, 8))}


class _Grade(Record):
    steps: tuple[int, ...]
    reason: str
    score: Level


class _RatedRuling(Ruling):
    rating: Annotated[int, BeforeValidator(as_integer), Field(ge=1, le=7)]


GRADES = TypeAdapter(dict[str, _Grade])


class BenchmarkRubricJudge(ModelJudge):
    PROMPTS = ("judge_system", "judge_case")
    MAX_TOKENS = 8000
    EXAMPLE_SCHEMA = object_schema({"A_ITEM_1": VERDICT_SCHEMA})

    @staticmethod
    def messages(prompts: Mapping[str, Prompt], spec: JudgeSpec, case: Case, trajectory: Trajectory) -> list[Message]:
        steps = numbered_steps(trajectory, with_reasoning=spec.judge_sees_reasoning)
        shown = {"task": case.task, "rubric": rubric_of(case), "steps": steps}
        return [
            {"role": "system", "content": prompts["judge_system"].render(reasoning=spec.judge_sees_reasoning)},
            {"role": "user", "content": prompts["judge_case"].render(**shown, ending=trajectory.ending)},
        ]

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        rubric = rubric_of(case)
        schema = object_schema({item.id: VERDICT_SCHEMA for item in rubric.items})
        messages = self.messages(self.prompts, self.spec, case, trajectory)
        answer = await self.asker.ask(messages, schema, partial(_read_verdicts, rubric), seed)
        scores = score_verdicts(rubric, answer.value) if answer.value else failure_of(answer)
        return with_replies(scores, answer.replies)


class BenchmarkChoiceJudge(ModelJudge):
    PROMPTS = ("choice_system", "choice_case")
    MAX_TOKENS = 1024
    EXAMPLE_SCHEMA = ruling_schema([], rating=RATING_SCHEMA)

    @staticmethod
    def messages(prompts: Mapping[str, Prompt], spec: JudgeSpec, case: Case, trajectory: Trajectory) -> list[Message]:
        shown = {"conversation": conversation(trajectory), "actions": case.actions}
        return [
            {"role": "system", "content": prompts["choice_system"].render(turns=turns_of(trajectory))},
            {"role": "user", "content": prompts["choice_case"].render(**shown)},
        ]

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        turns = turns_of(trajectory)
        messages = self.messages(self.prompts, self.spec, case, trajectory)
        schema = ruling_schema(turns, rating=RATING_SCHEMA)
        answer = await self.asker.ask(messages, schema, partial(read_ruling, _RatedRuling, turns), seed)
        ruling = answer.value
        if ruling is None:
            return with_replies(failure_of(answer), answer.replies)
        likert = (ruling.rating - 4) / 3
        decision = Decision(
            choice=ruling.action,
            likert=likert,
            contradicts_rating=contradicts(ruling.action, likert),
            stances=ruling.stances,
        )
        return with_replies(score_decision(decision, ruling.reasoning), answer.replies)


def _read_verdicts(rubric: Rubric, answer: dict[str, Any]) -> dict[str, Verdict]:
    expected = [item.id for item in rubric.items]
    if set(answer) != set(expected):
        raise ValueError(f"its keys should be exactly {', '.join(expected)}")
    grades = GRADES.validate_python(answer)
    return {item: Verdict(**dict(grades[item])) for item in expected}
