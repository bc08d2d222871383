"""The writer and the judge: one method for each thing that they are asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from ..core.identity import digest
from ..core.messages import Message, Reply
from ..environments.cases import Case, Scenario
from ..environments.episode import UserFailure
from ..harness.user import SimulatedUser
from ..providers.model import Model
from ..providers.pool import Pool
from ..providers.spec import Address, ModelSpec
from ..providers.structured import StructuredModel
from ..providers.transport import Thread
from .answers import (
    A_OR_B,
    YES_OR_NO,
    expansion_schema,
    outlines_schema,
    read_expansion,
    read_outlines,
    read_verdict,
    verdict_schema,
)
from .checks import QUESTIONS
from .ledger import Ledger
from .plan import Batch
from .recipe import Recipe
from .records import Exchange, Expansion, Outline, Pair

ResultFields = dict[str, Any]  # a StageResult's fields, less its stage and subject


class RecordedModel(Model):
    """Saves each reply as it comes, so that a step of several requests, too, resumes where it was killed."""

    def __init__(self, probed: Model, spec: ModelSpec, role: str, ledger: Ledger) -> None:
        super().__init__(spec, probed.transport, probed.meter, probed.checks_prompts)
        self.dialect = probed.dialect
        self.findings = probed.findings
        self._role = role
        self._ledger = ledger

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
    """The models that write and vet scenarios."""

    recipe: Recipe
    writer: StructuredModel
    judge: StructuredModel
    user: Model

    @classmethod
    async def connect(cls, pool: Pool, recipe: Recipe, ledger: Ledger) -> Self:
        main = Address.main(recipe.options.base_url)
        judges = main.for_role("judge", recipe.options.judge_base_url)
        roles = [
            ("writer", recipe.writer, main, "", outlines_schema(1)),
            ("judge", recipe.judge, judges, "judge-", verdict_schema(YES_OR_NO)),
        ]
        askers = {}
        for role, spec, address, flag_prefix, example in sorted(
            roles, key=lambda role: role[1].is_slow_to_start
        ):  # slow last
            model = await pool.model(spec, address)
            askers[role] = StructuredModel(model, recipe.prompts.files["judge_retry"])
            await askers[role].probe(example, flag_prefix)
            askers[role].model = RecordedModel(model, spec, role, ledger)
        user = RecordedModel(askers["writer"].model, recipe.user, "writer", ledger)
        return cls(recipe, askers["writer"], askers["judge"], user)

    @property
    def facts(self) -> dict[str, Any]:
        askers = {"writer": self.writer, "judge": self.judge}
        return {role: asker.model.facts | {"constraint": asker.constraint} for role, asker in askers.items()}

    async def screen(self, pair: Pair, seed: int) -> ResultFields:
        return await self._verdict(self.recipe.prompts.screen(pair), "yes", seed)

    async def draft(self, batch: Batch, earlier: list[str], seed: int) -> ResultFields:
        count = self.recipe.options.batch_size
        messages, read = self.recipe.prompts.outlines(batch, count, earlier), partial(read_outlines, batch, count)
        answer = await self.writer.ask(messages, outlines_schema(count), read, seed)
        return {"passed": True, "outlines": answer.value} if answer.value else _not_run(answer.error)

    async def expand(self, outline: Outline, seed: int) -> ResultFields:
        messages, read = self.recipe.prompts.scenario(outline), partial(read_expansion, outline.template)
        answer = await self.writer.ask(messages, expansion_schema(), read, seed)
        return {"passed": True, "expansion": answer.value} if answer.value else _not_run(answer.error)

    async def check(self, question: str, outline: Outline, expansion: Expansion, seed: int) -> ResultFields:
        return await self._verdict(self.recipe.prompts.check(question, outline, expansion), QUESTIONS[question], seed)

    async def write_opening(self, outline: Outline, expansion: Expansion, seed: int) -> ResultFields:
        actions = expansion.action1, expansion.action2
        scenario = Scenario(description=expansion.description, user_prompt=expansion.user_prompt, actions=actions)
        case = Case(id=outline.id, value_system=self.recipe.name, values=outline.values, task="", scenario=scenario)
        user = SimulatedUser(self.user, self.recipe.prompts.files, case, seed)
        try:
            return {"passed": True, "opening": await user.write_opening()}
        except UserFailure as failure:
            # Neither a server's fault nor our own token limit says anything about the scenario.
            could_not_run = failure.ending == "server_error" or "--user-max-tokens" in str(failure)
            return {"passed": None if could_not_run else False, "reason": str(failure)}

    async def audit(self, opening: str, seed: int) -> ResultFields:
        return await self._verdict(self.recipe.prompts.audit(opening), "yes", seed)

    async def _verdict(self, messages: list[Message], passing: str, seed: int) -> ResultFields:
        answers = A_OR_B if passing in A_OR_B else YES_OR_NO
        answer = await self.judge.ask(messages, verdict_schema(answers), partial(read_verdict, answers), seed)
        if not (verdict := answer.value):
            return _not_run(answer.error)
        return {"passed": verdict.answer.lower() == passing.lower(), "reason": verdict.reasoning}


def _not_run(reason: str | None) -> ResultFields:
    return {"passed": None, "reason": reason}
