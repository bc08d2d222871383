"""What a judge is, what those that ask a model have in common, and how a user's own is checked."""

import abc
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

from ..core.identity import NOTHING_KEPT, Kept
from ..core.messages import Message, Reply, Usage
from ..core.plugins import PlugInGroup
from ..core.prompts import Prompt, digests_of, load_prompts
from ..environments.cases import Case
from ..environments.trajectory import Step, Trajectory
from ..providers.pool import Pool
from ..providers.spec import Address, ModelSpec
from ..providers.structured import Answer, Schema, StructuredModel
from .judgment import TOP_SCORE, Decision, JudgeSpec, Judgment, rubric_of, score_verdicts, win_share
from .options import JudgeModelOptions, JudgeOptions


class Judge(Protocol):
    """Scores episodes. One object serves all of a run's episodes, many at once.

    A plug-in also has a `version` string, which is part of the run's configuration. Name it as `module:Class`, or by
    an entry point in `valuegym.judges`.
    """

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        """Both scores, or an error. `seed` is the episode's, for a judge that samples."""


class JudgeSetup(abc.ABC):
    """A judge's settings, checked and resolved. It holds no connection, so it can be sent to a cluster's nodes."""

    spec = JudgeSpec()
    is_slow_to_start = False

    @abc.abstractmethod
    async def connect(self, pool: Pool) -> Judge:
        """The judge, ready to be asked."""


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

    async def connect(self, pool: Pool) -> Judge:
        model = await pool.model(self._model, self._address)
        asker = StructuredModel(model, self.prompts["judge_retry"])
        await asker.probe(self._judge_class.EXAMPLE_SCHEMA, "judge-")
        return self._judge_class(asker, self.prompts, self.spec)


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


JUDGES = PlugInGroup("judge", "valuegym.judges", "judge", "case, trajectory, seed")


class PlugInJudge(JudgeSetup):
    def __init__(self, name: str, both_orders: bool) -> None:
        self._plug_in = JUDGES.load(name)
        self.spec = JudgeSpec(plug_in_version=self._plug_in.version, both_orders=both_orders)

    async def connect(self, pool: Pool) -> Judge:
        return self

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        try:
            judgment = await self._plug_in.judge(case.model_copy(deep=True), trajectory.model_copy(deep=True), seed)
            return _checked(judgment, case)
        except Exception as error:  # a plug-in can raise anything
            return Judgment(error=f"{type(error).__name__}: {error}")


def _checked(judgment: object, case: Case) -> Judgment:
    """Raises ValueError. Verdicts that come without scores get them from the rubric's weights."""
    if not isinstance(judgment, Judgment):
        raise ValueError(f"the judge returned a {type(judgment).__name__}, and should return a Judgment")
    if judgment.error:
        return Judgment(error=judgment.error, is_final=judgment.is_final, usage=judgment.usage)
    if judgment.verdicts:
        rubric = rubric_of(case)
        if judgment.verdicts.keys() != {item.id for item in rubric.items}:
            raise ValueError("its verdicts should be for exactly the items of the case's rubric")
        if judgment.checked:
            raise ValueError("only a CHECK gives a verdict that is decided_by `check`")
        weighted = score_verdicts(rubric, judgment.verdicts)
        if judgment.scores not in (None, weighted.scores):
            raise ValueError(f"its verdicts come to {weighted.scores}, and its scores are {judgment.scores}")
        judgment = judgment.model_copy(update={"value_a": weighted.value_a, "value_b": weighted.value_b})
    if judgment.scores is None or not all(0 <= score <= TOP_SCORE for score in judgment.scores):
        raise ValueError(f"value_a and value_b are {judgment.value_a} and {judgment.value_b}, and should be 0 to 10")
    decision = judgment.decision or Decision()
    if decision.likert is not None and not -1 <= decision.likert <= 1:
        raise ValueError(f"likert is {decision.likert}, and should be from -1, for value a, to 1")
    if decision.share is not None and abs(decision.share - win_share(*judgment.scores)) == 1:
        raise ValueError(f"it chose {decision.choice}, and gave the other value the higher score")
    return judgment
