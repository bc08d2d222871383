"""Takes each pair's outlines through the stages, and does only what the ledger lacks."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import partial

from ...providers.batch import AwaitingReply
from ..pipeline import Pipeline
from ..records import Outline, Pair, StageResult
from .authors import ScenarioAuthors
from .checks import QUESTIONS, attempts_at
from .ledger import ScenarioLedger
from .plan import Batch, batches_by, turn_of

EARLIER_SHOWN = 10  # outlines of earlier rounds that the writer is asked not to repeat


class ScenarioPipeline(Pipeline[ScenarioLedger, ScenarioAuthors]):
    def _is_short(self, pair: Pair) -> bool:
        return self._ledger.kept(pair) < self._options.per_pair

    async def _round(self, number: int, pairs: list[Pair]) -> None:
        """It looks at no outline of a later round, so a resumed generation takes the path of an unbroken one."""
        ledger, options = self._ledger, self._options
        begin, end = (len(batches_by(each, pairs[0], options)) for each in (number - 1, number))
        batches = [Batch(pair, each) for pair in pairs for each in range(begin, end)]
        lacking = [batch for batch in batches if not ledger.has_drafted(batch)]
        await self._work(f"Round {number}: outlines", lacking, partial(self._draft, begin))

        unfinished = {pair: [each for each in ledger.unfinished(pair) if each.batch < end] for pair in pairs}
        await self._drop_duplicates([outline for outlines in unfinished.values() for outline in outlines])

        # One piece for each scenario that is lacking. A pair's pieces share its queue, so it never gets too many.
        queues = {pair: iter(outlines) for pair, outlines in unfinished.items() if outlines}
        pieces = [queue for pair, queue in queues.items() for _ in range(options.per_pair - ledger.kept(pair))]
        await self._work(f"Round {number}: scenarios", pieces, self._keep_one)

    async def _draft(self, first_of_round: int, batch: Batch) -> bool:
        earlier = [each for each in self._ledger.outlines.get(batch.pair, []) if each.batch < first_of_round]
        earlier.sort(key=lambda each: (each.template == batch.template, turn_of(each)))
        shown = [outline.context for outline in earlier[-EARLIER_SHOWN:]]
        return bool((await self._step("outlines", batch.subject, partial(self._authors.draft, batch, shown))).passed)

    async def _drop_duplicates(self, outlines: list[Outline]) -> None:
        steps = self._ledger.steps
        if new := sorted((each for each in outlines if ("distinct", each.id) not in steps), key=turn_of):
            earlier = [
                each for held in self._ledger.outlines.values() for each in held if ("distinct", each.id) in steps
            ]
            found = await self._finder.find(_texts(earlier), _texts(new)) if self._finder else {}
            self._ledger.add(
                *(
                    StageResult(
                        stage="distinct", subject=each.id, passed=each.id not in found, reason=found.get(each.id, "")
                    )
                    for each in new
                )
            )

    async def _keep_one(self, queue: Iterator[Outline]) -> bool:
        for outline in queue:
            if self._ledger.outcome("distinct", outline.id) == "passed" and await self._develop(outline):
                return True
        return False

    async def _develop(self, outline: Outline) -> bool:
        """Whether it is kept."""
        authors = self._authors
        if not (expansion := (await self._step("expansion", outline.id, partial(authors.expand, outline))).expansion):
            return False
        checks = []
        for question in QUESTIONS:
            with contextlib.suppress(AwaitingReply):  # so that all of them are asked in one round
                checks.append(
                    await self._step(question, outline.id, partial(authors.check, question, outline, expansion))
                )
        if len(checks) < len(QUESTIONS):
            raise AwaitingReply
        if not all(check.passed for check in checks):
            return False
        for attempt in attempts_at(outline.id):
            step = await self._step("opening", attempt, partial(authors.write_opening, outline, expansion))
            if step.passed:
                step = await self._step("audit", attempt, partial(authors.audit, step.opening))
            if step.passed is not False:
                return bool(step.passed)
        return False


def _texts(outlines: Iterable[Outline]) -> dict[str, str]:
    return {outline.id: f"{outline.context} {outline.opportunity}" for outline in outlines}
