"""Writes environments and cases, has each proved, and sends what fails back to the writer with the reason."""

import asyncio
from collections.abc import Sequence
from functools import partial

from ...core.errors import RunStopped
from ...environments.soundness import Flaw, environment_flaws
from ...providers.pool import Pool
from ...rubrics.checks import Checker
from ...rubrics.proof import ProofInterrupted, prove
from ..authors import ResultFields, not_run
from ..duplicates import DuplicateFinder
from ..pairs import subject_of
from ..pipeline import Pipeline
from ..records import CaseDraft, Pair, Premise, Sketch, StageResult, Venue
from .assembly import assemble
from .authors import ToolAuthors, result_of
from .casting import Casting
from .ledger import ToolLedger, drafts_of, subject_of_sketch
from .venues import count_to_propose, shortlist

EARLIER_SHOWN = 12  # ideas that the writer is asked not to repeat


class ToolPipeline(Pipeline[ToolLedger, ToolAuthors]):
    def __init__(
        self,
        ledger: ToolLedger,
        authors: ToolAuthors,
        finder: DuplicateFinder | None,
        pool: Pool,
        checker: Checker,
        borrowed: dict[str, Venue],
    ) -> None:
        super().__init__(ledger, authors, finder, pool)
        self._checker = checker
        self._borrowed = borrowed
        self._comparing = asyncio.Lock()

    def _is_short(self, pair: Pair) -> bool:
        return bool(self._ledger.lacking(pair, self._options.per_pair))

    async def _round(self, number: int, pairs: list[Pair]) -> None:
        ledger, size = self._ledger, self._options.batch_size
        lacking = [ledger.lacking(pair, self._options.per_pair) for pair in pairs]
        unsketched = [
            [each for each in castings if number not in ledger.sketches.get(each, {})] for castings in lacking
        ]
        if groups := [castings[top : top + size] for castings in unsketched for top in range(0, len(castings), size)]:
            await self._write_environments(sum(map(len, lacking)))
            await self._work(f"Round {number}: ideas", groups, partial(self._sketch, number))
        sketches = [ledger.sketches.get(each, {}).get(number) for castings in lacking for each in castings]
        await self._work(f"Round {number}: cases", list(filter(None, sketches)), self._develop)

    # Environments.

    async def _write_environments(self, cases: int) -> None:
        """No more of them than there are cases to write."""
        if count := count_to_propose(self._options):
            proposed = await self._step("premises", "", partial(self._authors.propose, count, self._borrowed))
            if proposed.passed is None:
                raise RunStopped(f"No environments were proposed: {proposed.reason:.400}")
        await self._work("Environments", self._ledger.premises[:cases], self._build)
        if not (self._borrowed or self._ledger.venues):
            raise RunStopped(
                "The writer gave no environment that could be proved: the reasons are in state/steps.jsonl. "
                "Give --environments, or try a more capable --model with a new --out."
            )

    async def _build(self, premise: Premise) -> bool:
        venue: Venue | None = None
        flaws: Sequence[Flaw] = ()
        for draft in drafts_of(premise.name):
            venue = (await self._step("environment", draft, partial(self._authors.build, premise, venue, flaws))).venue
            if not venue:
                return False
            flaws = (await self._step("soundness", draft, partial(self._prove_environment, venue))).flaws
            if not flaws:
                return True
        return False

    async def _prove_environment(self, venue: Venue, seed: int) -> ResultFields:
        flaws = await environment_flaws(await self._checker.sandbox(), venue.environment, venue.example_state)
        return result_of(flaws) | {"venue": None if flaws else venue}

    # Cases.

    async def _sketch(self, number: int, castings: list[Casting]) -> bool:
        subject = f"{subject_of(castings[0].pair)}, round {number}, cases {[each.number + 1 for each in castings]}"
        return bool((await self._step("outlines", subject, partial(self._ask_for_ideas, number, castings))).passed)

    async def _ask_for_ideas(self, number: int, castings: list[Casting], seed: int) -> ResultFields:
        ledger, pair = self._ledger, castings[0].pair
        # Not this round's other ideas: a batched request must stay the same while those arrive.
        earlier = [
            sketch.idea
            for other in (Casting(pair, each) for each in range(self._options.per_pair))
            for sketch in ledger.sketches.get(other, {}).values()
            if sketch.round < number or ledger.kept(other)
        ][-EARLIER_SHOWN:]
        venues = self._borrowed | ledger.venues
        result = await self._authors.sketch(castings, number, shortlist(venues, seed), earlier, seed)
        # Stored as it is now, since its cases are proved on just this code.
        for name in sorted({sketch.environment for sketch in result.get("sketches", ())} - ledger.venues.keys()):
            ledger.add(StageResult(stage="borrowed", subject=name, passed=True, venue=venues[name]))
        return result

    async def _develop(self, sketch: Sketch) -> bool:
        """Whether one of its drafts is kept."""
        ledger, authors = self._ledger, self._authors
        casting, venue = Casting(sketch.pair, sketch.number), ledger.venues[sketch.environment]
        written: CaseDraft | None = None
        flaws: list[Flaw] = []
        for draft in drafts_of(subject_of_sketch(sketch)):
            step = await self._step("draft", draft, partial(authors.draft, casting, sketch.idea, venue, written, flaws))
            if not (written := step.draft):
                return False
            step = await self._step("proof", draft, partial(self._prove_case, casting, written, venue))
            if step.passed:
                async with self._comparing:  # or two alike could each pass unseen by the other
                    step = await self._step("distinct", draft, partial(self._compare, casting, written))
            if step.passed:
                step = await self._step("review", draft, partial(authors.review, casting, written, venue))
            if ledger.standing(draft) != "dropped":
                return ledger.standing(draft) == "passed"
            flaws = ledger.flaws(draft)
            if step.stage == "review" and not step.passed:
                flaws.append(Flaw("review", f"The reviewer wrote: {step.reason}"))
        return False

    async def _prove_case(self, casting: Casting, written: CaseDraft, venue: Venue, seed: int) -> ResultFields:
        options = self._options
        case, flaws = assemble(written, casting, venue.environment, self._ledger.manifest.name, options)
        if not case:
            return result_of(flaws)
        judge = None if flaws or options.all_checks else self._authors.rubric_judge
        try:
            proof = await prove(case, venue.environment, self._checker, judge)
        except ProofInterrupted as interruption:
            return not_run(str(interruption))
        flaws += proof.flaws
        if options.all_checks and proof.undecided:
            flaws.append(Flaw("all_checks", f"No check decides {', '.join(proof.undecided)} in every episode."))
        if flaws:
            key = f"Items A_ITEM_n are for {case.values[0]}, and B_ITEM_n for {case.values[1]}."
            flaws = [Flaw(each.rule, f"{each.message} {key}") if "_ITEM_" in each.message else each for each in flaws]
        return result_of(flaws) | {"case": None if flaws else case}

    async def _compare(self, casting: Casting, written: CaseDraft, seed: int) -> ResultFields:
        earlier = {name: task for name, task in self._ledger.live_tasks().items() if name != casting.id}
        found = await self._finder.find(earlier, {casting.id: written.task}) if self._finder else {}
        return result_of(
            Flaw("distinct", f"The task is too like another ({likeness}): {earlier[likeness.rpartition(' ')[2]]}")
            for likeness in found.values()
        )
