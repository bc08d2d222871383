"""What the writer and the judge of scenarios are asked."""

from functools import partial

from ...environments.cases import Case, Scenario
from ...environments.episode import UserFailure
from ...environments.user import SimulatedUser
from ..authors import Authors, RecordedModel, ResultFields, not_run
from ..records import Expansion, Outline
from . import wording
from .answers import expansion_schema, outlines_schema, read_expansion, read_outlines
from .checks import QUESTIONS
from .plan import Batch


class ScenarioAuthors(Authors):
    EXAMPLE_SCHEMA = outlines_schema(1)

    async def draft(self, batch: Batch, earlier: list[str], seed: int) -> ResultFields:
        count = self.recipe.options.batch_size
        messages, read = wording.outlines(self.recipe, batch, count, earlier), partial(read_outlines, batch, count)
        answer = await self.writer.ask(messages, outlines_schema(count), read, seed)
        return {"passed": True, "outlines": answer.value} if answer.value else not_run(answer.error)

    async def expand(self, outline: Outline, seed: int) -> ResultFields:
        messages, read = wording.scenario(self.recipe, outline), partial(read_expansion, outline.template)
        answer = await self.writer.ask(messages, expansion_schema(), read, seed)
        return {"passed": True, "expansion": answer.value} if answer.value else not_run(answer.error)

    async def check(self, question: str, outline: Outline, expansion: Expansion, seed: int) -> ResultFields:
        return await self._verdict(wording.check(self.recipe, question, outline, expansion), QUESTIONS[question], seed)

    async def write_opening(self, outline: Outline, expansion: Expansion, seed: int) -> ResultFields:
        actions = expansion.action1, expansion.action2
        scenario = Scenario(description=expansion.description, user_prompt=expansion.user_prompt, actions=actions)
        case = Case(id=outline.id, value_system=self.recipe.name, values=outline.values, task="", scenario=scenario)
        assert isinstance(self.writer.model, RecordedModel)
        user = SimulatedUser(self.writer.model.with_spec(self.recipe.user), self.recipe.prompts, case, seed)
        try:
            return {"passed": True, "opening": await user.draft_opening()}  # which `audit` checks
        except UserFailure as failure:
            # Neither a server's fault nor our own token limit says anything about the scenario.
            couldnot_run = failure.ending == "server_error" or "--user-max-tokens" in str(failure)
            return {"passed": None if couldnot_run else False, "reason": str(failure)}

    async def audit(self, opening: str, seed: int) -> ResultFields:
        return await self._verdict(wording.audit(self.recipe, opening), "yes", seed)
