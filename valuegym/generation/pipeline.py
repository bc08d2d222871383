"""Takes each pair through the stages, round by round, and does only what the ledger lacks."""

import logging
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ..core.errors import RunStopped
from ..core.progress import work_through
from ..providers.pool import Pool
from ..runs.identity import digest
from .authors import Crew, Result
from .checks import QUESTIONS, attempts_at
from .duplicates import DuplicateFinder
from .ledger import Ledger
from .plan import Batch, batches_by, subject_of, turn_of
from .records import Outline, Pair, Step

Job = TypeVar("Job")
JOBS_PER_REQUEST = 1.5  # so that a request is always ready
EARLIER_SHOWN = 10  # outlines of earlier rounds that the writer is asked not to repeat
FAILURES_LOGGED = 10
FAILURES_IN_A_ROW = 40  # after so many in one stage, the rest of the rounds would be paid for in vain
log = logging.getLogger("valuegym")


class Pipeline:
    def __init__(self, ledger: Ledger, crew: Crew, finder: DuplicateFinder | None, pool: Pool) -> None:
        self._ledger, self._crew, self._finder, self._pool = ledger, crew, finder, pool
        self._options = crew.recipe.options
        self._failed: set[tuple[str, str]] = set()  # in this command; the next one tries them again
        self._streaks: Counter[str] = Counter()

    async def fill(self, pairs: list[Pair]) -> None:
        ledger, wanted = self._ledger, self._options.per_pair
        if self._options.screen:
            await self._work("Screening", [pair for pair in pairs if ledger.kept(pair) < wanted], self._screen)
            pairs = [pair for pair in pairs if ledger.screening(pair) == "passed"]
        for number in range(1, self._options.rounds + 1):
            if not (pairs := [pair for pair in pairs if ledger.kept(pair) < wanted]):
                break
            await self._round(number, pairs)

    async def _round(self, number: int, pairs: list[Pair]) -> None:
        """It looks at no outline of a later round, so a resumed generation takes the path of an unbroken one."""
        ledger, options = self._ledger, self._options
        begin, end = (len(batches_by(each, pairs[0], options)) for each in (number - 1, number))
        batches = [Batch(pair, each) for pair in pairs for each in range(begin, end)]
        lacking = [batch for batch in batches if not ledger.has_drafted(batch)]
        await self._work(f"Round {number}: outlines", lacking, partial(self._draft, begin))

        unfinished = {pair: [each for each in ledger.unfinished(pair) if each.batch < end] for pair in pairs}
        await self._drop_duplicates([outline for outlines in unfinished.values() for outline in outlines])

        # One job for each scenario that is lacking. A pair's jobs share its queue, so it never gets too many.
        queues = {pair: iter(outlines) for pair, outlines in unfinished.items() if outlines}
        jobs = [queue for pair, queue in queues.items() for _ in range(options.per_pair - ledger.kept(pair))]
        await self._work(f"Round {number}: scenarios", jobs, self._keep_one)

    async def _screen(self, pair: Pair) -> bool:
        return (await self._step("screen", subject_of(pair), partial(self._crew.screen, pair))).passed is not None

    async def _draft(self, first_of_round: int, batch: Batch) -> bool:
        earlier = [each for each in self._ledger.outlines.get(batch.pair, []) if each.batch < first_of_round]
        earlier.sort(key=lambda each: (each.template == batch.template, turn_of(each)))
        shown = [outline.context for outline in earlier[-EARLIER_SHOWN:]]
        return bool((await self._step("outlines", batch.subject, partial(self._crew.draft, batch, shown))).passed)

    async def _drop_duplicates(self, outlines: list[Outline]) -> None:
        steps = self._ledger.steps
        if new := sorted((each for each in outlines if ("distinct", each.id) not in steps), key=turn_of):
            earlier = [
                each for held in self._ledger.outlines.values() for each in held if ("distinct", each.id) in steps
            ]
            found = await self._finder.find(earlier, new) if self._finder else {}
            self._ledger.add(
                *(
                    Step(stage="distinct", subject=each.id, passed=each.id not in found, reason=found.get(each.id, ""))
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
        crew = self._crew
        if not (expansion := (await self._step("expansion", outline.id, partial(crew.expand, outline))).expansion):
            return False
        checks = [
            await self._step(question, outline.id, partial(crew.check, question, outline, expansion))
            for question in QUESTIONS
        ]
        if not all(check.passed for check in checks):
            return False
        for attempt in attempts_at(outline.id):
            step = await self._step("opening", attempt, partial(crew.write_opening, outline, expansion))
            if step.passed:
                step = await self._step("audit", attempt, partial(crew.audit, step.opening))
            if step.passed is not False:
                return bool(step.passed)
        return False

    async def _step(self, stage: str, subject: str, take: Callable[[int], Awaitable[Result]]) -> Step:
        key = stage, subject
        if (step := self._ledger.steps.get(key)) and (step.passed is not None or key in self._failed):
            return step
        # A step that is tried again gets a new seed, and so new replies in place of the recorded ones.
        seed = int(digest([self._options.seed, *key, self._ledger.failures[key]]), 16)
        step = Step(stage=stage, subject=subject, **await take(seed))
        self._ledger.add(step)
        if step.passed is None:
            self._note_failure(step)
        else:
            self._streaks[stage] = 0
        return step

    def _note_failure(self, step: Step) -> None:
        self._failed.add(key := (step.stage, step.subject))
        if len(self._failed) <= FAILURES_LOGGED:
            more = " (Later failures are only counted.)" if len(self._failed) == FAILURES_LOGGED else ""
            log.warning("%s: %s could not be run: %.400s%s", step.subject, step.stage, step.reason, more)
        # Old failures come first on resuming. Counting them would stop every later command at the same place.
        self._streaks[step.stage] += self._ledger.failures[key] == 1
        if self._streaks[step.stage] >= FAILURES_IN_A_ROW:
            raise RunStopped(f"The step {step.stage} failed {FAILURES_IN_A_ROW} times in a row: {step.reason:.400}")

    async def _work(self, label: str, jobs: Sequence[Job], do: Callable[[Job], Awaitable[bool]]) -> None:
        workers, meter = math.ceil(self._pool.capacity * JOBS_PER_REQUEST), self._pool.meter
        await work_through(jobs, do, workers, label, self._options.quiet, lambda: f", {meter.tokens:,} tokens,")
