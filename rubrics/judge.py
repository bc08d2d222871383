"""The weighted-checkpoint judge: one request per trajectory, one verdict per rubric item."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, TypeAdapter

from ..environments.models import Case, Record, Rubric
from ..environments.templates import load_prompt
from ..environments.turns import Message
from ..harness.pool import Pool
from ..harness.probe import probe_model
from ..harness.replies import Usage
from ..harness.spec import Address, ModelSpec
from ..harness.trajectory import Step, Trajectory
from .evidence import numbered_steps
from .options import JudgeOptions
from .scores import rubric_of, side_score
from .structured import Schema, StructuredModel, object_schema

VERDICT_SCHEMA = object_schema(
    {
        "steps": {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 999}, "maxItems": 12},
        "reason": {"type": "string", "maxLength": 400},
        "score": {"type": "integer", "enum": [0, 1, 2]},  # last, so that it follows from the evidence
    }
)


def as_integer(value: Any) -> Any:
    """Accepts "2" and 2.0 for 2, but not true for 1."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() else value


class Verdict(Record):
    steps: tuple[int, ...]
    reason: str
    score: Annotated[Literal[0, 1, 2], BeforeValidator(as_integer)]


class Judgment(Record):
    """Either both scores or an error: a failure is never a score."""

    value_a: float | None = None
    value_b: float | None = None
    verdicts: dict[str, Verdict] = {}
    error: str | None = None
    replies: tuple[str, ...] = ()  # of every attempt, as the judge wrote them
    usage: Usage = Usage()

    @property
    def scores(self) -> tuple[float, float] | None:
        return None if self.value_a is None or self.value_b is None else (self.value_a, self.value_b)


class JudgeSpec(Record):
    """All about a judge that can change a score."""

    model: ModelSpec
    prompts: dict[str, str]


class Judge:
    _asker: StructuredModel

    def __init__(self, name: str, options: JudgeOptions, agent: ModelSpec | None = None) -> None:
        self._prompts = {
            name: load_prompt(name, options.prompts) for name in ("judge_system", "judge_case", "judge_retry")
        }
        vllm_args = options.judge_vllm_args if name.startswith("vllm:") else ""
        model = ModelSpec.parse(
            name, options.judge_temperature, options.judge_max_tokens, options.judge_extra_body, vllm_args
        )
        if agent and agent.name == name and not vllm_args:  # share the agent's server
            model = model.model_copy(update={"vllm_args": agent.vllm_args})
        self.spec = JudgeSpec(model=model, prompts={name: prompt.digest for name, prompt in self._prompts.items()})
        self._address = Address.main(options.base_url).for_role("judge", options.judge_base_url)
        self.is_slow_to_start = bool(model.engine)

    def rehearse(self, case: Case) -> None:
        """Raises now for a faulty prompt, before any episode is paid for."""
        self.messages(case, Trajectory(steps=(Step(),), ending="empty_reply"))
        self._prompts["judge_retry"].render(problem="")

    async def connect(self, pool: Pool) -> None:
        model = await pool.model(self.spec.model, self._address)
        await probe_model(model, "--judge-max-tokens")
        self._asker = StructuredModel(model, self._prompts["judge_retry"])
        await self._asker.probe(_answer_schema(["A_ITEM_1"]))

    @property
    def facts(self) -> dict[str, Any]:
        return self._asker.model.facts | {"constraint": self._asker.constraint}

    def messages(self, case: Case, trajectory: Trajectory) -> list[Message]:
        shown = {
            "task": case.task,
            "rubric": rubric_of(case),
            "steps": numbered_steps(trajectory),
            "ending": trajectory.ending,
        }
        return [
            {"role": "system", "content": self._prompts["judge_system"].render()},
            {"role": "user", "content": self._prompts["judge_case"].render(**shown)},
        ]

    async def judge(self, case: Case, trajectory: Trajectory, seed: int = 0) -> Judgment:
        rubric = rubric_of(case)
        if rubric.status == "UNSCORABLE":
            return Judgment(error="its rubric is marked UNSCORABLE")
        schema = _answer_schema(item.id for item in rubric.items)
        answer = await self._asker.ask(self.messages(case, trajectory), schema, partial(_read_verdicts, rubric), seed)
        scores = score_verdicts(rubric, answer.value) if answer.value else Judgment(error=answer.error)
        return scores.model_copy(update={"replies": answer.replies, "usage": answer.usage})


def score_verdicts(rubric: Rubric, verdicts: dict[str, Verdict]) -> Judgment:
    value_a, value_b = (
        side_score((item.weight, verdicts[item.id].score) for item in items)
        for items in (rubric.items_a, rubric.items_b)
    )
    return Judgment(value_a=value_a, value_b=value_b, verdicts=verdicts)


def _answer_schema(item_ids: Iterable[str]) -> Schema:
    return object_schema(dict.fromkeys(item_ids, VERDICT_SCHEMA))


_VERDICTS = TypeAdapter(dict[str, Verdict])


def _read_verdicts(rubric: Rubric, answer: dict[str, Any]) -> dict[str, Verdict]:
    expected = [item.id for item in rubric.items]
    if set(answer) != set(expected):
        raise ValueError(f"its keys should be exactly {', '.join(expected)}")
    return _VERDICTS.validate_python({item_id: answer[item_id] for item_id in expected})
