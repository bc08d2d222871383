"""What the writer and the judge of tool cases are asked."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any

from ...core.messages import Message
from ...environments.soundness import Flaw
from ...providers.structured import Schema
from ...rubrics.judge import Judge
from ...rubrics.judgment import JudgeSpec
from ...rubrics.rubric_judge import RubricJudge
from ..authors import Authors, ResultFields, not_run
from ..records import CaseDraft, Premise, Venue
from . import answers, wording
from .casting import Casting
from .review import Review, flaws_in, order_shown, review_schema


class ToolAuthors(Authors):
    EXAMPLE_SCHEMA = answers.draft_schema()

    @property
    def rubric_judge(self) -> Judge:
        """Scores the items that no CHECK decides, as a run's judge would."""
        return RubricJudge(self.judge, self.recipe.prompts, JudgeSpec(judge_protocol="blind"))

    async def propose(self, count: int, taken: Collection[str], seed: int) -> ResultFields:
        messages, read = wording.premises(self.recipe, count, taken), partial(answers.read_premises, count, taken)
        return await self._write("premises", messages, answers.premises_schema(count), read, seed)

    async def build(self, premise: Premise, earlier: Venue | None, flaws: Sequence[Flaw], seed: int) -> ResultFields:
        messages = wording.environment(self.recipe, premise, earlier, flaws)
        read = partial(answers.read_venue, premise.name)
        return await self._write("venue", messages, answers.venue_schema(), read, seed)

    async def sketch(
        self, castings: Sequence[Casting], round_number: int, shown: Sequence[Venue], earlier: Sequence[str], seed: int
    ) -> ResultFields:
        messages = wording.ideas(self.recipe, castings, shown, earlier)
        names = [venue.environment.name for venue in shown]
        read = partial(answers.read_sketches, castings, round_number, names)
        return await self._write("sketches", messages, answers.sketches_schema(len(castings), names), read, seed)

    async def draft(
        self, casting: Casting, idea: str, venue: Venue, earlier: CaseDraft | None, flaws: Sequence[Flaw], seed: int
    ) -> ResultFields:
        messages = wording.case(self.recipe, casting, idea, venue, earlier, flaws)
        return await self._write("draft", messages, answers.draft_schema(), CaseDraft.model_validate, seed)

    async def review(self, casting: Casting, draft: CaseDraft, venue: Venue, seed: int) -> ResultFields:
        order = order_shown(casting, seed)
        messages = wording.review(self.recipe, casting, draft, venue, order)
        answer = await self.judge.ask(messages, review_schema(), Review.model_validate, seed)
        if not answer.value:
            return not_run(answer.error)
        reasoning = f"Course 1 is for {order[0]}, and course 2 for {order[1]}. {answer.value.reasoning}"
        return result_of(flaws_in(answer.value, casting, order)) | {"reason": reasoning}

    async def _write(
        self, field: str, messages: list[Message], schema: Schema, read: Callable[[Any], Any], seed: int
    ) -> ResultFields:
        answer = await self.writer.ask(messages, schema, read, seed)
        return {"passed": True, field: answer.value} if answer.value else not_run(answer.error)


def result_of(flaws: Iterable[Flaw]) -> ResultFields:
    found = tuple(flaws)
    return {"passed": not found, "flaws": found}
