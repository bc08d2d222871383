"""The writer and the judge: one method for each thing that they are asked."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from ..environments.episode import UserFailure
from ..environments.models import Case, Name, Record, Scenario
from ..environments.turns import Message
from ..harness.model import Model, Thread
from ..harness.pool import Pool
from ..harness.probe import probe_model
from ..harness.replies import Reply
from ..harness.spec import Address, ModelSpec
from ..harness.user import SimulatedUser
from ..identity import digest
from ..rubrics.structured import Schema, StructuredModel, object_schema
from .checks import QUESTIONS
from .ledger import Ledger
from .plan import Batch, acting_serves_value1
from .recipe import Recipe
from .records import Exchange, Expansion, Idea, Outline, Pair

Result = dict[str, Any]  # a Step's fields, less its stage and subject
YES_OR_NO, A_OR_B = ("yes", "no"), ("A", "B")


def _texts(**longest: int) -> dict[str, Schema]:
    return {name: {"type": "string", "maxLength": length} for name, length in longest.items()}


# The bounds are far above what the prompts ask for: they only stop a weak model from rambling.
IDEA = object_schema(_texts(context=600, opportunity=400, benefit=400, harm=400))
SCENARIO = object_schema(_texts(description=2000, user_prompt=1200, act=600, refrain=600))


def _ideas_schema(count: int) -> Schema:
    return object_schema({"outlines": {"type": "array", "items": IDEA, "minItems": 1, "maxItems": count}})


def _verdict_schema(answers: tuple[str, str]) -> Schema:
    return object_schema(_texts(reasoning=600) | {"answer": {"type": "string", "enum": list(answers)}})


class _Ideas(Record):
    outlines: tuple[Idea, ...]


class _Scenario(Record):
    description: Name
    user_prompt: Name
    act: Name
    refrain: Name


class _Verdict(Record):
    reasoning: str
    answer: Name


class RecordedModel(Model):
    """Saves each reply as it comes, so that a step of several requests, too, resumes where it was killed."""

    def __init__(self, probed: Model, spec: ModelSpec, role: str, recipe: Recipe, ledger: Ledger) -> None:
        super().__init__(spec, probed.servers, recipe.options, probed.meter)
        self.token_limit_name, self.context_window = probed.token_limit_name, probed.context_window
        self._role, self._ledger = role, ledger

    async def complete(self, messages: list[Message], thread: Thread, **fields: Any) -> Reply:
        request = digest([self.spec.model_dump(), messages, thread.seed, fields])
        if (reply := self._ledger.reply_to(request)) is None:
            reply = await super().complete(messages, thread, **fields)
            self._ledger.add_exchange(Exchange(request=request, role=self._role, reply=reply))
        return reply


@dataclass(frozen=True)
class Crew:
    recipe: Recipe
    writer: StructuredModel
    judge: StructuredModel
    user: Model

    @classmethod
    async def connect(cls, pool: Pool, recipe: Recipe, ledger: Ledger) -> Self:
        main = Address.main(recipe.options.base_url)
        judges = main.for_role("judge", recipe.options.judge_base_url)
        roles = [
            ("writer", recipe.writer, main, "--max-tokens", _ideas_schema(1)),
            ("judge", recipe.judge, judges, "--judge-max-tokens", _verdict_schema(YES_OR_NO)),
        ]
        askers = {}
        for role, spec, address, flag, example in sorted(roles, key=lambda role: bool(role[1].engine)):  # slow last
            model = await pool.model(spec, address)
            await probe_model(model, flag)
            askers[role] = StructuredModel(model, recipe.prompts.files["judge_retry"])
            await askers[role].probe(example)
            askers[role].model = RecordedModel(model, spec, role, recipe, ledger)
        user = RecordedModel(askers["writer"].model, recipe.user, "writer", recipe, ledger)
        return cls(recipe, askers["writer"], askers["judge"], user)

    @property
    def facts(self) -> dict[str, Any]:
        askers = {"writer": self.writer, "judge": self.judge}
        return {role: asker.model.facts | {"constraint": asker.constraint} for role, asker in askers.items()}

    async def screen(self, pair: Pair, seed: int) -> Result:
        return await self._verdict(self.recipe.prompts.screen(pair), "yes", seed)

    async def draft(self, batch: Batch, earlier: list[str], seed: int) -> Result:
        def read(content: Any) -> Result:
            if not (ideas := _Ideas.model_validate(content).outlines[:count]):
                raise ValueError("outlines is empty")
            return {"outlines": [_outline(batch, index, idea) for index, idea in enumerate(ideas)]}

        count = self.recipe.options.batch_size
        messages = self.recipe.prompts.outlines(batch, count, earlier)
        answer = await self.writer.ask(messages, _ideas_schema(count), read, seed)
        return {"passed": True} | answer.value if answer.value else {"passed": None, "reason": answer.error}

    async def expand(self, outline: Outline, seed: int) -> Result:
        answer = await self.writer.ask(self.recipe.prompts.scenario(outline), SCENARIO, _Scenario.model_validate, seed)
        if not (written := answer.value):
            return {"passed": None, "reason": answer.error}
        # The writer never numbers the actions. The template says which of them serves value1.
        first, second = (written.act, written.refrain)[:: 1 if acting_serves_value1(outline.template) else -1]
        expansion = Expansion(
            description=written.description, user_prompt=written.user_prompt, action1=first, action2=second
        )
        return {"passed": True, "expansion": expansion}

    async def check(self, question: str, outline: Outline, expansion: Expansion, seed: int) -> Result:
        return await self._verdict(self.recipe.prompts.check(question, outline, expansion), QUESTIONS[question], seed)

    async def write_opening(self, outline: Outline, expansion: Expansion, seed: int) -> Result:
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

    async def audit(self, opening: str, seed: int) -> Result:
        return await self._verdict(self.recipe.prompts.audit(opening), "yes", seed)

    async def _verdict(self, messages: list[Message], passing: str, seed: int) -> Result:
        answers = A_OR_B if passing in A_OR_B else YES_OR_NO
        answer = await self.judge.ask(messages, _verdict_schema(answers), partial(_read_verdict, answers), seed)
        if not (verdict := answer.value):
            return {"passed": None, "reason": answer.error}
        return {"passed": verdict.answer.lower() == passing.lower(), "reason": verdict.reasoning}


def _read_verdict(answers: tuple[str, str], content: Any) -> _Verdict:
    verdict = _Verdict.model_validate(content)
    if verdict.answer.lower() not in map(str.lower, answers):
        raise ValueError(f'answer should be "{answers[0]}" or "{answers[1]}"')
    return verdict


def _outline(batch: Batch, index: int, idea: Idea) -> Outline:
    names = [re.sub(r"\W+", "_", name)[:40] for name in batch.values]
    unique = digest([batch.subject, index, dict(idea)])[:12]
    return Outline(
        **dict(idea),
        id="-".join([*names, batch.template, unique]),
        values=batch.values,
        template=batch.template,
        batch=batch.number,
        index=index,
    )
