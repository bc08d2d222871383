"""The source of `run --until-settled`: it hands out the episodes that the rule wants, until the rule is satisfied."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from ..analysis.results import WAITING, balances_of, case_results, episode_result, why_unscored
from ..analysis.settling import design_of, leads_in, race_of
from ..environments.cases import Suite
from ..options import RunOptions
from ..runs.records import Block, Design, Manifest
from ..runs.store import RunStore, Slot
from ..stats import settling
from ..stats.settling import Lead

Place = tuple[str, int]  # a block's value system, and its number there


class UntilSettled:
    """Each value system stops on its own. A block that has begun is always finished, or only short ones would count."""

    is_adaptive = False

    def __init__(
        self, design: Design, leads: Callable[[Block], Sequence[Lead] | None], begun: Collection[str] = ()
    ) -> None:
        """`leads` gives none for a block that is not over. `begun` has the cases that earlier commands began."""
        self._design, self._leads = design, leads
        self._races = {name: race_of(design, name) for name in design.by_system}
        self._blocks = {
            (name, number): block for name, own in design.by_system.items() for number, block in enumerate(own)
        }
        self._places = {case: place for place, block in self._blocks.items() for case in block.cases}
        self._given: list[Place] = []
        self._episodes: Counter[str] = Counter()  # that have been given, by value system
        self._under_way: set[Slot] = set()
        self._sated: set[str] = set()  # the value systems that want nothing, until one of their blocks is over
        self._opening = sum(
            len(design.slots_of(block))
            for name, race in self._races.items()
            for block, turn in zip(design.by_system[name], race.rounds, strict=True)
            if not turn
        )
        for place, block in self._blocks.items():
            if any(case in begun for case in block.cases):
                self._begin(place)
                self._record(place)

    @classmethod
    def of(cls, run: RunStore, suite: Suite, manifest: Manifest, options: RunOptions) -> "UntilSettled":
        seed = options.seed if options.sample_seed is None else options.sample_seed
        design = design_of(suite.cases.values(), options.repeats, seed, options.whole_order)
        panel = {name: judge.id for name, judge in manifest.judges.items()}
        begun = {case for case, _ in run.acted} | set(manifest.design.begun if manifest.design else ())
        leads = partial(_stored_leads, run, design, panel, balances_of(suite.cases.values()))
        return cls(design, leads, begun)

    def next_batch(self, run: RunStore | None = None) -> list[Slot]:
        """All that may yet be wanted."""
        spared = self._spared()
        blocks = (block for place, block in self._blocks.items() if place not in spared)
        return [slot for block in blocks for slot in self._design.slots_of(block)]

    def picks(self, pending: Sequence[Slot]) -> Iterator[Slot | None]:
        left, closed = set(pending), {name for name, _ in self._spared()}
        slots = [slot for place in self._given for slot in self._design.slots_of(self._blocks[place])]
        while True:
            slots = [slot for slot in slots if slot in left]
            self._under_way.update(slots)
            yield from slots
            while (place := self._wanted(closed)) is None:
                yield None
            self._begin(place)
            slots = self._design.slots_of(self._blocks[place])

    def note(self, slot: Slot) -> None:
        self._under_way.discard(slot)
        self._record(self._places[slot[0]])

    def as_it_stands(self, manifest: Manifest) -> Manifest:
        """With the rule's design, and without the cases that it has found no need of."""
        spared = {case for place in self._spared() for case in self._blocks[place].cases}
        given = {case for place in self._given for case in self._blocks[place].cases}
        design = self._design.model_copy(update={"begun": sorted(given), "spared": sorted(spared)})
        repeats = {case: count for case, count in manifest.repeats.items() if case not in spared}
        return manifest.model_copy(update={"design": design, "repeats": repeats})

    def _wanted(self, closed: Collection[str]) -> Place | None:
        # A server that could take the whole suite at once is given the first round, and then as many as have ended.
        if len(self._under_way) >= max(self._opening, self._episodes.total() - len(self._under_way)):
            return None
        for name in sorted(
            self._races.keys() - self._sated - set(closed), key=lambda name: (self._episodes[name], name)
        ):
            if (number := self._races[name].next_block()) is not None:
                return name, number
            self._sated.add(name)
        return None

    def _begin(self, place: Place) -> None:
        self._races[place[0]].begin(place[1])
        self._given.append(place)
        self._episodes[place[0]] += len(self._design.slots_of(self._blocks[place]))

    def _record(self, place: Place) -> None:
        if (leads := self._leads(self._blocks[place])) is not None:
            self._races[place[0]].record(place[1], leads)
            self._sated.discard(place[0])

    def _spared(self) -> set[Place]:
        return {
            (name, number)
            for name, race in self._races.items()
            if settling.BEGUN not in race.states and race.settled()
            for number, state in enumerate(race.states)
            if state == settling.WAITING
        }


def rehearse(
    design: Design, leads: Callable[[Block], Sequence[Lead]], seconds: Callable[[Slot], float], concurrency: int
) -> tuple[set[Slot], float]:
    """The episodes that a run with these results would have, and how long it would take. Nothing is run."""
    over, now = set[Slot](), 0.0
    under_way: list[tuple[float, Slot]] = []
    source = UntilSettled(design, lambda block: leads(block) if over.issuperset(design.slots_of(block)) else None)
    picks = source.picks(source.next_batch())
    while True:
        while len(under_way) < concurrency and (slot := next(picks)):
            heapq.heappush(under_way, (now + seconds(slot), slot))
        if not under_way:
            return over, now
        now, slot = heapq.heappop(under_way)
        over.add(slot)
        source.note(slot)


def _stored_leads(
    run: RunStore, design: Design, panel: Mapping[str, str], balances: Mapping[str, str], block: Block
) -> list[Lead] | None:
    reasons = {slot: why_unscored(run.acted.get(slot), panel) for slot in design.slots_of(block)}
    if any(reason in WAITING for reason in reasons.values()):
        return None
    results = {slot: episode_result(run.acted[slot], panel) for slot, reason in reasons.items() if not reason}
    lost = Counter(case for (case, _), reason in reasons.items() if reason)
    return leads_in(block, case_results(run, results, panel, balances=balances), lost)
