"""Takes each pair through the stages, round by round, and does only what the ledger lacks."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ..core.errors import RunStopped
from ..core.identity import digest
from ..core.job import FailureLog
from ..core.progress import work_through
from ..providers.batch import AwaitingReply
from ..providers.pool import Pool
from .authors import Authors, ResultFields
from .checks import QUESTIONS, attempts_at
from .duplicates import DuplicateFinder
from .ledger import Ledger
from .plan import Batch, batches_by, subject_of, turn_of
from .records import Outline, Pair, StageResult

Piece = TypeVar("Piece")
EARLIER_SHOWN = 10  # outlines of earlier rounds that the writer is asked not to repeat
FAILURES_IN_A_ROW = 40  # after so many in one stage, the rest of the rounds would be paid for in vain


class Pipeline:
    def __init__(self, ledger: Ledger, authors: Authors, finder: DuplicateFinder | None, pool: Pool) -> None:
        self._ledger, self._authors, self._finder, self._pool = ledger, authors, finder, pool
        self._options = authors.recipe.options
        self._failed: set[tuple[str, str]] = set()  # in this command; the next one tries them again
        self._failure_log = FailureLog()
        self._streaks: Counter[str] = Counter()

    async def fill(self, pairs: list[Pair]) -> None:
        ledger, wanted = self._ledger, self._options.per_pair
        if self._options.screen:
            await self._work("Screening", [pair for pair in pairs if ledger.kept(pair) < wanted], self._screen)
            pairs = [pair for pair in pairs if ledger.screening(pair) == "passed"]
        for number in range(1, self._options.rounds + 1):
            pairs = [pair for pair in pairs if ledger.kept(pair) < wanted]
            if not pairs:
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

        # One piece for each scenario that is lacking. A pair's pieces share its queue, so it never gets too many.
        queues = {pair: iter(outlines) for pair, outlines in unfinished.items() if outlines}
        pieces = [queue for pair, queue in queues.items() for _ in range(options.per_pair - ledger.kept(pair))]
        await self._work(f"Round {number}: scenarios", pieces, self._keep_one)

    async def _screen(self, pair: Pair) -> bool:
        return (await self._step("screen", subject_of(pair), partial(self._authors.screen, pair))).passed is not None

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
            found = await self._finder.find(earlier, new) if self._finder else {}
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

    async def _step(self, stage: str, subject: str, take: Callable[[int], Awaitable[ResultFields]]) -> StageResult:
        key = stage, subject
        step = self._ledger.steps.get(key)
        if step and (step.passed is not None or key in self._failed):
            return step
        # A step that is tried again gets a new seed, and so new replies in place of the recorded ones.
        seed = int(digest([self._options.seed, *key, self._ledger.failures[key]]), 16)
        step = StageResult(stage=stage, subject=subject, **await take(seed))
        self._ledger.add(step)
        if step.passed is None:
            self._note_failure(step)
        else:
            self._streaks[stage] = 0
        return step

    def _note_failure(self, step: StageResult) -> None:
        key = step.stage, step.subject
        self._failed.add(key)
        self._failure_log.add(step.subject, f"{step.stage} could not be run: {step.reason}")
        # Old failures come first on resuming. Counting them would stop every later command at the same place.
        if self._ledger.failures[key] == 1:
            self._streaks[step.stage] += 1
        if self._streaks[step.stage] >= FAILURES_IN_A_ROW:
            raise RunStopped(f"The step {step.stage} failed {FAILURES_IN_A_ROW} times in a row: {step.reason:.400}")

    async def _work(self, label: str, pieces: Sequence[Piece], do: Callable[[Piece], Awaitable[bool]]) -> None:
        """One stage. With a batched model, the next cannot begin until all of this one's replies have come."""
        awaited = []

        async def do_or_wait(piece: Piece) -> bool:
            try:
                return await do(piece)
            except AwaitingReply as awaiting:
                awaited.append(awaiting)
                return True

        pool = self._pool
        await work_through(pieces, do_or_wait, pool.busy_with, label, self._options.quiet, pool.meter.describe)
        if awaited:
            raise awaited[0]
