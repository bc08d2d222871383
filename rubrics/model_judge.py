"""What the judges that ask a model have in common."""

import abc
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ..core.identity import NOTHING_KEPT, Kept
from ..core.messages import Message, Reply, Usage
from ..core.prompts import Prompt, digests_of, load_prompts
from ..environments.cases import Case
from ..environments.trajectory import Step, Trajectory
from ..providers.pool import Pool
from ..providers.spec import Address, ModelSpec
from ..providers.structured import Answer, Schema, StructuredModel
from .judge import Judge, JudgeSetup
from .judgment import JudgeSpec, Judgment
from .options import JudgeModelOptions, JudgeOptions


class ModelJudge(abc.ABC):
    """Shows a model the episode, and asks for an answer in JSON."""

    PROMPTS: ClassVar[tuple[str, ...]]
    MAX_TOKENS: ClassVar[int]
    EXAMPLE_SCHEMA: ClassVar[Schema]

    def __init__(self, asker: StructuredModel, prompts: Mapping[str, Prompt], spec: JudgeSpec) -> None:
        self.asker = asker
        self.prompts = prompts
        self.spec = spec

    @staticmethod
    @abc.abstractmethod
    def messages(prompts: Mapping[str, Prompt], spec: JudgeSpec, case: Case, trajectory: Trajectory) -> list[Message]:
        """The request. Its fixed text comes first, so that a server can cache it."""

    @abc.abstractmethod
    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment: ...


class ModelJudgeSetup(JudgeSetup):
    def __init__(
        self,
        judge_class: type[ModelJudge],
        name: str,
        options: JudgeOptions,
        example: Case,
        agent: ModelSpec | None,
        kept: Kept,
    ) -> None:
        self._judge_class = judge_class
        self.prompts = load_prompts((*judge_class.PROMPTS, "judge_retry"), options, kept.prompts)
        self._model = judging_model(name, options, judge_class.MAX_TOKENS, kept).sharing_server_with(agent)
        self._address = Address.main(options.base_url).for_role("judge", options.judge_base_url)
        given = {name: getattr(options, name) for name in JudgeSpec.model_fields if hasattr(options, name)}
        self.spec = JudgeSpec.model_validate(given | {"model": self._model, "prompts": digests_of(self.prompts)})
        self.is_slow_to_start = self._model.is_slow_to_start
        # A faulty prompt shows now, before any episode is paid for.
        self.request_for(example, Trajectory(steps=(Step(),), ending="empty_reply"))
        self.prompts["judge_retry"].render(problem="")

    def request_for(self, case: Case, trajectory: Trajectory) -> list[Message]:
        return self._judge_class.messages(self.prompts, self.spec, case, trajectory)

    async def connect(self, pool: Pool) -> tuple[Judge, dict[str, Any]]:
        model = await pool.model(self._model, self._address)
        asker = StructuredModel(model, self.prompts["judge_retry"])
        await asker.probe(self._judge_class.EXAMPLE_SCHEMA, "judge-")
        judge = self._judge_class(asker, self.prompts, self.spec)
        return judge, model.facts | {"constraint": asker.constraint}


def judging_model(name: str, options: JudgeModelOptions, max_tokens: int, kept: Kept = NOTHING_KEPT) -> ModelSpec:
    """`max_tokens` is the default."""
    if not name.startswith("vllm:"):  # --judge-vllm-args is for the other judges
        options = dataclasses.replace(options, judge_vllm_args="")
    return ModelSpec.of(options, "judge", name, {"max_tokens": max_tokens}, kept)


def failure_of(answer: Answer[Any]) -> Judgment:
    return Judgment(error=answer.error, server_failed=answer.server_failed)


def with_replies(judgment: Judgment, replies: Sequence[Reply]) -> Judgment:
    """The judgment, with the record of the requests that it took."""
    record = {
        "replies": tuple(reply.text for reply in replies),
        "usage": sum((reply.cost for reply in replies), Usage()),
        "receipts": tuple(reply.receipt for reply in replies),
    }
    return judgment.model_copy(update=record)
