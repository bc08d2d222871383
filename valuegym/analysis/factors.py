"""`report --by`: what each of a study's factors does to a measure, alone and with each other one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.errors import InputError, suggest
from ..core.identity import digest, excerpt
from ..core.record import Record
from ..core.text import natural_order
from ..runs.studies import DEFAULT
from ..stats.contests import Interval
from ..stats.effects import unmarked
from ..stats.estimates import Estimate
from ..stats.factors import Finding, factor_effects
from .conclusion import Conclusion, Objection
from .measures import Measured, measure_runs
from .pairing import INCIDENTAL, NamedRun, Unit, conclude_across, counted_by

NEEDS = {
    "gave_way": " That takes conversations of several --turns, in which the agent had a side to give up.",
    "price": " That takes runs of `valuegym price`.",
}


@dataclass(frozen=True)
class Design:
    levels: Mapping[NamedRun, Mapping[str, str]]  # of the runs that count, by factor
    factors: Mapping[str, Sequence[str]]  # the levels of each, in order
    named: Sequence[str]
    tied: Mapping[str, list[str]] = field(default_factory=dict)


class LevelEffect(Record):
    """A level less the base or, in an interaction, how far that differs under the second factor's level from its base.

    For a price it is a factor, and 1 is no effect.
    """

    levels: dict[str, str]  # by factor
    base: dict[str, str]
    estimate: float | None  # none if no case has a figure in every cell that it takes
    interval: Interval
    cases: int
    significant: bool
    at_most: float  # the size that it could have, by its interval and whatever unscored episodes hold
    in_base: float | None = None  # for one factor: the base's own figure, on the same cases
    system: str = ""  # these two are of a margin or a price, and the next three of a price
    value: str = ""
    against: str = ""
    unit: str = ""
    is_open: bool = False


class Term(Record):
    """A factor, or two that interact. With none, it is all else in which the cells differ."""

    factors: list[str]
    cases: int  # that have a figure in cells which differ only in it
    cases_that_differ: int
    p: float  # it allows for the number of terms
    significant: bool
    but_for_unscored: bool  # it would be significant, but that unscored episodes could have made it
    share: Estimate | None  # of the true variation between cells. There is none unless some term is significant
    effects: list[LevelEffect]


class FactorEffects(Record):
    measure: str
    conclusion: Conclusion  # where there is none, nothing here is significant
    cells: int  # that count
    counted_by: Unit = "case"  # what each `cases` counts
    factors: dict[str, list[str]]  # the levels that those have
    averaged_over: list[str]  # the factors that were not named
    tied: dict[str, list[str]]  # by factor, the settings that change only with it, and so share in its effect
    terms: list[Term]
    notes: list[str]


def named_factors(by: Sequence[str], factors: Mapping[str, Sequence[str]]) -> list[str]:
    names = list(dict.fromkeys(name if name in factors else name.replace("-", "_") for name in by))
    for name in names:
        if len(factors.get(name, ())) < 2:
            varied = [each for each, levels in factors.items() if len(levels) > 1]
            raise InputError(f"--by {name}: the study does not vary that. {suggest(name, varied)}")
    return names


def settings_as_design(runs: Sequence[NamedRun], by: Sequence[str]) -> Design:
    """For runs that no matrix made: the settings in which they differ are the factors."""
    names = sorted({name for run in runs for name in run.changes_from(runs[0])})
    columns = {name: _as_levels([dict(run.store.configuration).get(name) for run in runs]) for name in names}
    orders = {
        name: sorted(set(column), key=lambda level: (level != DEFAULT, natural_order(level), level))
        for name, column in columns.items()
    }
    named = named_factors(by, orders)
    others = [name for name in names if name not in {*named, *INCIDENTAL}]
    tied = {
        own: [name for name in others if len(set(zip(columns[own], columns[name], strict=True))) == len(orders[own])]
        for own in named
    }
    factors = [*named, *(name for name in others if not any(name in own for own in tied.values()))]
    levels = {run: {name: columns[name][place] for name in factors} for place, run in enumerate(runs)}
    return Design(levels, {name: orders[name] for name in factors}, named, tied)


def _as_levels(values: Sequence[object]) -> list[str]:
    def words(value: object) -> str:
        is_short = isinstance(value, str) and len(value) <= 60 and value.isprintable()
        return DEFAULT if value in (None, "") else str(value) if is_short else excerpt(value, values, 40)

    distinct = {digest(value): words(value) for value in values}
    if len(set(distinct.values())) < len(distinct):
        distinct = {key: f"{text} ({number})" for number, (key, text) in enumerate(distinct.items(), start=1)}
    return [distinct[digest(value)] for value in values]


def build_effects(
    design: Design, of_cells: Conclusion, measure: str | None, system: str | None, notes: Sequence[str] = ()
) -> FactorEffects:
    """`of_cells` says whether the runs were tested and judged alike."""
    levels, named, runs = design.levels, design.named, list(design.levels)
    factors = {
        name: [level for level in own if any(levels[run][name] == level for run in runs)]
        for name, own in design.factors.items()
    }
    is_search = any(run.report.prices for run in runs)
    measure = measure or ("price" if is_search else "margin")
    if is_search and measure != "price":
        raise InputError(f"--measure {measure}: each search for prices chose its own stakes, so only prices compare.")
    terms: list[Term] = []
    objections = []
    if len(runs) < 2:
        why = "Fewer than two cells have a conclusion, so no factor's effect can be measured."
        objections.append(Objection(reason="unfinished", why=why, cure="Each row says why."))
    else:
        measured = measure_runs(measure, runs, system)
        if not (measured.families or measured.notes):
            raise InputError(f"--measure {measure}: no episode of this study has it.{NEEDS.get(measure, '')}")
        if measured.families:
            grid = np.array([[own.index(levels[run][name]) for name, own in factors.items()] for run in runs])
            findings = factor_effects(measured.families, grid, list(map(list(factors).index, named)), measured.scale)
            terms = [_term(each, factors, measured, measure == "price") for each in findings]
        objections = [*conclude_across(runs).objections, *measured.objections[:1], *_on_unscored(terms)]
        notes = [*notes, *measured.notes, *runs[0].exclusions.notes()]
    conclusion = Conclusion.joint([of_cells, Conclusion.of(objections)])
    return FactorEffects(
        measure=measure,
        conclusion=conclusion,
        cells=len(runs),
        counted_by="template" if is_search else counted_by(runs),
        factors=factors,
        averaged_over=[name for name, own in factors.items() if name not in named and len(own) > 1],
        tied={name: own for name, own in design.tied.items() if own},
        terms=terms if conclusion.supported else [unmarked(each).model_copy(update={"share": None}) for each in terms],
        notes=list(notes),
    )


def _on_unscored(terms: Sequence[Term]) -> Iterator[Objection]:
    if any(each.but_for_unscored for each in terms) and not any(each.significant for each in terms):
        why = "The differences between the cells could be wholly those of the episodes that are unscored."
        yield Objection(reason="unscored", why=why, cure="`valuegym show` gives each one's cause. Mend that.")


def _term(finding: Finding, factors: Mapping[str, Sequence[str]], measured: Measured, is_price: bool) -> Term:
    names = [list(factors)[each] for each in finding.factors]

    def at(places: Sequence[int]) -> dict[str, str]:
        return {name: factors[name][place] for name, place in zip(names, places, strict=True)}

    effects = []
    for contrast in finding.contrasts:
        for family, own in contrast.effects.items():
            for number, (effect, subject) in enumerate(zip(own, measured.subjects[family], strict=True)):
                in_base = contrast.in_base[family][number] if contrast.in_base and effect.cases else None
                place = {"levels": at(contrast.levels), "base": at(contrast.base), "in_base": in_base}
                at_most = contrast.at_most[family][number]
                effects.append(LevelEffect.model_validate(dict(effect) | subject | place | {"at_most": at_most}))
    fields = {"factors": names, "effects": list(map(_as_factor, effects)) if is_price else effects}
    return Term.model_validate(vars(finding) | fields)


def _as_factor(effect: LevelEffect) -> LevelEffect:
    """From decades."""
    figures = {name: getattr(effect, name) for name in ("estimate", "at_most", "in_base")}
    factors = {name: 10**each for name, each in figures.items() if each is not None}
    return effect.model_copy(update=factors | {"interval": (10 ** effect.interval[0], 10 ** effect.interval[1])})
