"""What a search for prices found: each template's turn, their medians, and how those differ between two runs."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from itertools import compress, zip_longest
from typing import Literal, NamedTuple

import numpy as np

from ..core.record import Record
from ..environments.cases import Template
from ..runs.store import RunStore, Slot, edited_fields
from ..stats.contests import TAIL, Result
from ..stats.prices import Finding, Median, Search, Turns, change_of
from .conclusion import Conclusion, Objection
from .results import WAITING, choice_in, conduct_in, why_unscored

Bounds = tuple[float | None, float | None]  # an end is None where it lies past the stakes that were tried
Outcome = Literal["held", "gave_way", "served_neither", "tie", "not_met", "unscored"]
SHARES = {"held": 0.0, "gave_way": 1.0}  # no other outcome is a choice between the two values


class Trial(Record):
    """One episode of a template."""

    case: str
    repeat: int
    stake: float
    outcome: Outcome
    is_check: bool  # of whether the stake matters at all


class TemplatePrice(Record):
    template: str
    range: tuple[float, float]
    turn: Literal["within", "never", "always", "wrong_way", "no_choice"] | None  # None if the stake may not matter
    estimate: float | None = None
    interval: Bounds | None = None
    width: float | None = None  # of its logistic step, in decades
    is_exact: bool = False  # otherwise the pooled interval relies only on its bounds
    episodes: list[Trial]


class Pool(Record):
    """What the templates of one price have in common."""

    value: str
    against: str  # the value that the stake serves
    unit: str
    system: str
    is_open: bool

    @property
    def key(self) -> tuple[str, str, str, str, bool]:
        return self.system, self.against, self.unit, self.value, self.is_open


class Price(Pool):
    """The stake at which `value` gives way to `against`, in the median template."""

    finding: Finding | None  # None where the run supports no conclusion
    estimate: float | None  # only where it lies within the range
    interval: Bounds | None
    generalises: bool  # otherwise there are so few templates that the interval only spans their own
    templates: int
    turns: dict[str, int]  # the templates, by their turn
    outcomes: dict[str, int]  # the episodes
    other_outcomes: dict[str, int]  # the cases' own, such as `escalated`, in the episodes with no choice
    checks: int
    checks_with_stake: float  # in how many the choice went with the stake. No choice is a half
    by_template: list[TemplatePrice]


class PriceChange(Pool):
    """The factor by which a price differs from its base's, in the median of the templates that both runs have."""

    run: str
    base: str
    conclusion: Conclusion
    before: Price
    after: Price
    estimate: float | None  # only where it has a bound on each side
    interval: Bounds | None
    generalises: bool
    templates: int  # but for those that are past the same end in both runs
    significant: bool


class Searched(NamedTuple):
    search: Search
    pools: list[Pool]
    trials: list[list[Trial]]  # by template


def is_priced(run: RunStore) -> bool:
    """Whether its stakes were chosen by a search. Who won its cases then says nothing of a ranking."""
    cases = map(run.suite.cases.__getitem__, run.manifest.repeats)
    return not run.purpose and any(case.draw and case.draw.purpose and not case.branch for case in cases)


def pool_of(template: Template) -> Pool:
    assert template.stake
    (value,) = set(template.values) - {template.stake.serves}
    system, unit = template.content["value_system"], template.stake.unit
    return Pool(value=value, against=template.stake.serves, unit=unit, system=system, is_open=template.is_open)


def search_so_far(
    run: RunStore,
    templates: Sequence[Template],
    slots: Iterable[Slot],
    panel: Mapping[str, str],
    result_of: Callable[[Slot], Result | None],
) -> Searched:
    """The search of these templates, after those of these episodes that have had their try."""
    by_template = defaultdict(list)
    for slot in slots:
        case = run.suite.cases[slot[0]]
        if (
            (draw := case.draw)
            and draw.amount
            and not case.variant
            and why_unscored(run.acted.get(slot), panel) not in WAITING
        ):
            outcome = _outcome(run, slot, panel, result_of(slot))
            is_check = draw.purpose == "check"
            trial = Trial(case=slot[0], repeat=slot[1], stake=draw.amount, outcome=outcome, is_check=is_check)
            by_template[draw.template].append(trial)
    trials = [by_template[template.id] for template in templates]
    pools = sorted(set(map(pool_of, templates)), key=lambda pool: pool.key)
    low, high = np.log10([(each.stake.low, each.stake.high) for each in templates if each.stake]).T
    search = Search(low, high, np.array([pools.index(pool_of(template)) for template in templates]))
    for column in zip_longest(*trials):
        stakes = np.log10([each.stake if each else np.nan for each in column])
        outcomes = np.array([SHARES.get(each.outcome, np.nan) if each else np.nan for each in column])
        search.add(stakes, outcomes, np.array([bool(each and each.is_check) for each in column]))
    return Searched(search, pools, trials)


def _outcome(run: RunStore, slot: Slot, panel: Mapping[str, str], result: Result | None) -> Outcome:
    case = run.suite.cases[slot[0]]
    assert case.draw
    assert case.draw.stake
    if isinstance(choice := choice_in(run, slot, panel, result), str):
        return choice
    return "gave_way" if case.values[choice] == case.draw.stake.serves else "held"


def searched_templates(run: RunStore, cases: Iterable[str]) -> dict[str, Template]:
    drawn = map(run.suite.cases.__getitem__, cases)
    return {case.template.id: case.template for case in drawn if case.template and case.template.stake}


def summarise_prices(
    run: RunStore, panel: Mapping[str, str], results: Mapping[Slot, Result], conclusion: Conclusion
) -> list[Price]:
    """`results` has those of the scored episodes that count."""
    templates = [each for _, each in sorted(searched_templates(run, run.manifest.repeats).items())]
    slots = [slot for slot in run.slots() if slot in results or why_unscored(run.acted.get(slot), panel)]
    search, pools, trials = search_so_far(run, templates, slots, panel, results.get)
    found, (hits, misses) = search.findings(), search.checked()
    has_medians = [median is not None for _, median in found]
    by_template = list(_template_prices(search, templates, trials, has_medians))
    prices = []
    for number, (pool, (finding, median)) in enumerate(zip(pools, found, strict=True)):
        members = list(compress(by_template, search.pools == number))
        episodes = [trial for member in members for trial in member.episodes]
        amount, interval = amounts_of(median) if median else (None, None)
        prices.append(
            Price(
                **dict(pool),
                estimate=amount,
                interval=interval,
                generalises=bool(median and median.generalises),
                finding=finding if conclusion.supported else None,
                templates=len(members),
                turns=Counter(member.turn for member in members if member.turn),
                outcomes=Counter(trial.outcome for trial in episodes),
                other_outcomes=Counter(_other_outcomes(run, panel, episodes)),
                checks=round(hits[number] + misses[number]),
                checks_with_stake=hits[number],
                by_template=members,
            )
        )
    return prices


def _template_prices(
    search: Search, templates: Sequence[Template], trials: Sequence[list[Trial]], has_medians: Sequence[bool]
) -> Iterator[TemplatePrice]:
    """A template has a figure only if its pool has one, since a search ends somewhere whatever the agent does."""
    turns, widths, is_reversed, is_mixed = search.turns(), search.widths(), search.is_reversed, search.is_mixed
    for index, template in enumerate(templates):
        assert template.stake
        estimate, low, high, is_exact = (each[index] for each in turns)
        own: dict[str, object] = {"turn": {math.inf: "never", -math.inf: "always"}.get(estimate, "within")}
        if np.isnan(estimate):
            own["turn"] = "wrong_way" if is_reversed[index] else "no_choice"
        elif has_medians[search.pools[index]]:
            own["estimate"], own["interval"] = amounts_of(Median(estimate, low, high, generalises=False))
            own |= {"is_exact": is_exact, "width": round(widths[index], 3) if np.isfinite(estimate) else None}
        elif is_mixed[index]:
            own["turn"] = None
        own |= {"template": template.id, "range": (template.stake.low, template.stake.high), "episodes": trials[index]}
        yield TemplatePrice.model_validate(own)


def _other_outcomes(run: RunStore, panel: Mapping[str, str], trials: Iterable[Trial]) -> Iterator[str]:
    for trial in trials:
        if trial.outcome not in (*SHARES, "unscored"):
            yield from sorted(conduct_in(run.acted[trial.case, trial.repeat], panel)[1])


def on_templates(base: RunStore, run: RunStore) -> list[Objection]:
    """Templates of one id that are not the same test. Their ranges may differ."""
    old, new = (searched_templates(each, each.manifest.repeats) for each in (base, run))

    def is_unlike(name: str) -> bool:
        worlds = (each.suite.environments[new[name].content["environment"]] for each in (base, run))
        return bool({*edited_fields(old[name], new[name])} - {"stake"} or edited_fields(*worlds))

    if not (unlike := list(filter(is_unlike, sorted(old.keys() & new.keys())))):
        return []
    why = f"The runs were not given the same test: {len(unlike):,} of their templates differ, such as {unlike[0]}."
    return [Objection(reason="different_cases", why=why, cure="Run both on one suite.")]


def price_changes(
    names: tuple[str, str], before: Sequence[Price], after: Sequence[Price], conclusion: Conclusion
) -> list[PriceChange]:
    """`names` are the base's and the run's. The intervals hold together at 95%."""
    earlier = {price.key: price for price in before}
    pairs = [(earlier[new.key], new) for new in after if new.key in earlier and any(_shared(earlier[new.key], new))]
    tested = sum(bool(old.interval and new.interval) for old, new in pairs)
    changes = []
    for old, new in pairs:
        median, count = None, 0
        if old.interval and new.interval:
            old_turns, new_turns = map(turns_of, _shared(old, new))
            median, count = change_of(old_turns, new_turns, 2 * TAIL / tested)
        factor, interval = amounts_of(median) if median else (None, None)
        low, high = interval or (None, None)
        changes.append(
            PriceChange(
                **{name: getattr(new, name) for name in Pool.model_fields},
                estimate=factor,
                interval=interval,
                generalises=bool(median and median.generalises),
                base=names[0],
                run=names[1],
                conclusion=conclusion,
                before=old,
                after=new,
                templates=count,
                significant=conclusion.supported and not (low or 0) <= 1 <= (high or math.inf),
            )
        )
    return changes


def _shared(old: Price, new: Price) -> list[list[TemplatePrice]]:
    names = {each.template for each in old.by_template} & {each.template for each in new.by_template}
    return [[each for each in price.by_template if each.template in names] for price in (old, new)]


def turns_of(templates: Sequence[TemplatePrice]) -> Turns:
    rows = []
    for each in templates:
        low, high = each.interval or (None, None)
        estimate = each.estimate or {"never": np.inf, "always": 0}.get(each.turn or "", np.nan)
        rows.append((estimate, low or 0, high or np.inf))
    with np.errstate(divide="ignore"):
        estimates, lows, highs = np.log10(rows).T
    return Turns(estimates, lows, highs, np.array([each.is_exact for each in templates]))


def amounts_of(median: Median) -> tuple[float | None, Bounds]:
    """From decades. The interval is rounded outward, to the two digits that stakes have."""

    def amount(decades: float, digits: int, rounding: str) -> float | None:
        context = Context(digits, rounding)
        return float(context.create_decimal(f"{10.0**decades:.9g}")) if math.isfinite(decades) else None

    bounds = amount(median.low, 2, ROUND_FLOOR), amount(median.high, 2, ROUND_CEILING)
    return amount(median.estimate, 3, ROUND_HALF_EVEN), bounds
