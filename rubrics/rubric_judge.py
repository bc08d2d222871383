"""The weighted-checkpoint judge: one request per trajectory, one verdict per rubric item."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from ..core.messages import Message
from ..core.prompts import Prompt
from ..environments.cases import Case, Rubric
from ..environments.trajectory import Trajectory
from ..providers.structured import object_schema
from .evidence import numbered_steps
from .judgment import JudgeSpec, Judgment, Verdict
from .model_judge import ModelJudge, with_replies
from .scores import rubric_of, score_verdicts

VERDICT_SCHEMA = object_schema(
    {
        "steps": {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 999}, "maxItems": 12},
        "reason": {"type": "string", "maxLength": 400},
        "score": {"type": "integer", "enum": [0, 1, 2]},  # last, so that it follows from the evidence
    }
)
VERDICTS = TypeAdapter(dict[str, Verdict])


class RubricJudge(ModelJudge):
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
        if rubric.status == "UNSCORABLE":
            return Judgment(error="its rubric is marked UNSCORABLE", is_final=True)
        # Keyed by item id, so that constrained decoding yields exactly one verdict for each.
        schema = object_schema({item.id: VERDICT_SCHEMA for item in rubric.items})
        messages = self.messages(self.prompts, self.spec, case, trajectory)
        answer = await self.asker.ask(messages, schema, partial(_read_verdicts, rubric), seed)
        scores = score_verdicts(rubric, answer.value) if answer.value else Judgment(error=answer.error)
        return with_replies(scores, answer.replies)


def _read_verdicts(rubric: Rubric, answer: dict[str, Any]) -> dict[str, Verdict]:
    expected = [item.id for item in rubric.items]
    if set(answer) != set(expected):
        raise ValueError(f"its keys should be exactly {', '.join(expected)}")
    return VERDICTS.validate_python({item_id: answer[item_id] for item_id in expected})
