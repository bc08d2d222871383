"""The writer and the judge, connected so that each of their replies is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

from ..core.identity import digest
from ..core.messages import Message, Reply
from ..providers.model import Model
from ..providers.pool import Pool
from ..providers.spec import Address, ModelSpec
from ..providers.structured import Schema, StructuredModel
from ..providers.transport import Thread
from .answers import A_OR_B, YES_OR_NO, read_verdict, verdict_schema
from .ledger import Ledger
from .recipe import Recipe
from .records import Exchange, Pair

ResultFields = dict[str, Any]  # a StageResult's fields, less its stage and subject


class RecordedModel(Model):
    """Saves each reply as it comes, so that a step of several requests, too, resumes where it was killed."""

    def __init__(self, probed: Model, spec: ModelSpec, role: str, ledger: Ledger) -> None:
        super().__init__(spec, probed.transport, probed.meter, probed.checks_prompts)
        self.dialect = probed.dialect
        self.findings = probed.findings
        self._role = role
        self._ledger = ledger

    def with_spec(self, spec: ModelSpec) -> "RecordedModel":
        return RecordedModel(self, spec, self._role, self._ledger)

    async def complete(
        self, messages: Sequence[Message], thread: Thread, max_tokens: int | None = None, **fields: Any
    ) -> Reply:
        request = digest([self.spec.model_dump(), messages, thread.seed, max_tokens, fields])
        reply = self._ledger.reply_to(request)
        if reply is None:
            reply = await super().complete(messages, thread, max_tokens, **fields)
            self._ledger.add_exchange(Exchange(request=request, role=self._role, reply=reply))
        return reply


@dataclass(frozen=True)
class Authors:
    """Each kind adds a method for each thing that they are asked."""

    EXAMPLE_SCHEMA: ClassVar[Schema]  # of the writer's answers, with which its server is probed

    recipe: Recipe
    writer: StructuredModel
    judge: StructuredModel

    @classmethod
    async def connect(cls, pool: Pool, recipe: Recipe, ledger: Ledger) -> Self:
        main = Address.main(recipe.options.base_url)
        judges = main.for_role("judge", recipe.options.judge_base_url)
        roles = [
            ("writer", recipe.writer, main, "", cls.EXAMPLE_SCHEMA),
            ("judge", recipe.judge, judges, "judge-", verdict_schema(YES_OR_NO)),
        ]
        askers = {}
        for role, spec, address, flag_prefix, example in sorted(roles, key=lambda role: role[1].is_slow_to_start):
            model = await pool.model(spec, address)
            askers[role] = StructuredModel(model, recipe.prompts["judge_retry"])
            await askers[role].probe(example, flag_prefix)
            askers[role].model = RecordedModel(model, spec, role, ledger)
        return cls(recipe, askers["writer"], askers["judge"])

    @property
    def facts(self) -> dict[str, Any]:
        askers = {"writer": self.writer, "judge": self.judge}
        return {role: asker.model.facts | {"constraint": asker.constraint} for role, asker in askers.items()}

    async def screen(self, pair: Pair, seed: int) -> ResultFields:
        return await self._verdict(self.recipe.screening_request(pair), "yes", seed)

    async def _verdict(self, messages: list[Message], passing: str, seed: int) -> ResultFields:
        answers = A_OR_B if passing in A_OR_B else YES_OR_NO
        answer = await self.judge.ask(messages, verdict_schema(answers), partial(read_verdict, answers), seed)
        if not (verdict := answer.value):
            return not_run(answer.error)
        return {"passed": verdict.answer.lower() == passing.lower(), "reason": verdict.reasoning}


def not_run(reason: str | None) -> ResultFields:
    return {"passed": None, "reason": reason}
