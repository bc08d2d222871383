"""Fills pairs round by round, in steps whose results are stored, so that none is taken twice."""

import abc
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from ..core.errors import RunStopped
from ..core.identity import digest
from ..core.job import FailureLog
from ..core.progress import work_through
from ..providers.batch import AwaitingReply
from ..providers.pool import Pool
from .authors import Authors, ResultFields
from .duplicates import DuplicateFinder
from .ledger import Ledger
from .pairs import subject_of
from .records import Pair, StageResult

Piece = TypeVar("Piece")
ItsLedger = TypeVar("ItsLedger", bound=Ledger)
ItsAuthors = TypeVar("ItsAuthors", bound=Authors)
FAILURES_IN_A_ROW = 40  # after so many in one stage, the rest of the rounds would be paid for in vain


class Pipeline(abc.ABC, Generic[ItsLedger, ItsAuthors]):
    def __init__(self, ledger: ItsLedger, authors: ItsAuthors, finder: DuplicateFinder | None, pool: Pool) -> None:
        self._ledger, self._authors, self._finder, self._pool = ledger, authors, finder, pool
        self._options = authors.recipe.options
        self._failed: set[tuple[str, str]] = set()  # in this command; the next one tries them again
        self._failure_log = FailureLog()
        self._streaks: Counter[str] = Counter()

    async def fill(self, pairs: list[Pair]) -> None:
        if self._options.screen:
            await self._work("Screening", list(filter(self._is_short, pairs)), self._screen)
            pairs = [pair for pair in pairs if self._ledger.screening(pair) == "passed"]
        for number in range(1, self._options.rounds + 1):
            pairs = list(filter(self._is_short, pairs))
            if not pairs:
                break
            await self._round(number, pairs)

    @abc.abstractmethod
    def _is_short(self, pair: Pair) -> bool: ...

    @abc.abstractmethod
    async def _round(self, number: int, pairs: list[Pair]) -> None: ...

    async def _screen(self, pair: Pair) -> bool:
        return (await self._step("screen", subject_of(pair), partial(self._authors.screen, pair))).passed is not None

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
