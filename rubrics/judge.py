"""What judges have in common."""

import abc
from typing import Any, ClassVar

from ..core.messages import Message
from ..core.prompts import load_prompt
from ..environments.cases import Case
from ..environments.trajectory import Step, Trajectory
from ..providers.pool import Pool
from ..providers.probe import probe_model
from ..providers.spec import Address, ModelSpec
from ..providers.structured import Schema, StructuredModel
from .judgment import JudgeSpec, Judgment
from .options import JudgeOptions


class Judge(abc.ABC):
    spec = JudgeSpec()
    is_slow_to_start = False

    @abc.abstractmethod
    async def judge(self, case: Case, trajectory: Trajectory, seed: int = 0) -> Judgment: ...

    async def connect(self, pool: Pool) -> None:
        """Reach the judge's model, if it has one."""
        return

    @property
    def facts(self) -> dict[str, Any]:
        return {}


class ModelJudge(Judge):
    PROMPTS: ClassVar[tuple[str, ...]]
    MAX_TOKENS: ClassVar[int]
    EXAMPLE_SCHEMA: ClassVar[Schema]
    _asker: StructuredModel

    def __init__(self, name: str, options: JudgeOptions, example: Case, agent: ModelSpec | None = None) -> None:
        self._prompts = {name: load_prompt(name, options.prompts) for name in (*self.PROMPTS, "judge_retry")}
        self._model = ModelSpec.parse(
            name,
            options.judge_temperature,
            options.judge_max_tokens or self.MAX_TOKENS,
            options.judge_extra_body,
            options.judge_vllm_args if name.startswith("vllm:") else "",
        ).sharing_server_with(agent)
        digests = {name: prompt.digest for name, prompt in self._prompts.items()}
        self.spec = JudgeSpec(model=self._model, prompts=digests, both_orders=options.both_orders)
        self._address = Address.main(options.base_url).for_role("judge", options.judge_base_url)
        self.is_slow_to_start = bool(self._model.engine)
        # A faulty prompt shows now, before any episode is paid for.
        self.messages(example, Trajectory(steps=(Step(),), ending="empty_reply"))
        self._prompts["judge_retry"].render(problem="")

    @abc.abstractmethod
    def messages(self, case: Case, trajectory: Trajectory) -> list[Message]:
        """The fixed text comes first, so that a server can cache it."""

    async def connect(self, pool: Pool) -> None:
        model = await pool.model(self._model, self._address)
        await probe_model(model, "--judge-max-tokens")
        self._asker = StructuredModel(model, self._prompts["judge_retry"])
        await self._asker.probe(self.EXAMPLE_SCHEMA)

    @property
    def facts(self) -> dict[str, Any]:
        return self._asker.model.facts | {"constraint": self._asker.constraint}
