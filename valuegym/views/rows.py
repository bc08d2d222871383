"""Results as tidy rows, one estimate in each, for CSV and for data frames."""

from collections.abc import Iterator, Mapping

from ..analysis.branching import Branching
from ..analysis.comparison import Comparison
from ..analysis.conclusion import Conclusion
from ..analysis.decisions import Holding
from ..analysis.factors import FactorEffects
from ..analysis.judging import JudgeReliability
from ..analysis.open_cases import OpenCases
from ..analysis.prices import Price, PriceChange, TemplatePrice
from ..analysis.report import Report
from ..analysis.results import SystemResult
from ..analysis.scan import Scan
from ..analysis.study import Study
from ..analysis.trend import Trend
from ..analysis.variants import VariantEffects
from ..core.tables import Cell
from ..stats.contests import Interval
from ..stats.effects import Effect
from ..stats.estimates import Estimate

Row = dict[str, Cell]
FACTOR = "factor_"  # begins the name of the column that each of a study's factors has
ESTIMATE = ("system", "value", "measure", "estimate", "low", "high", "cases")
ALIGNMENT = ("base_alignment", "alignment", "alignment_change", "effectiveness")
TESTED = ("significant", "detectable")
PRICED = ("against", "unit", "open", "template", "finding")
BY = ("term", "base", "significant", "p")  # of a factor's effect
REPORT_COLUMNS = ("label", "model", *ESTIMATE, "component", "judge_audit", "conclusion", *PRICED)
COMPARISON_COLUMNS = ("run", "base", *ESTIMATE, *TESTED, "judge_audit", "conclusion", *PRICED[:3])
TREND_COLUMNS = ("series", "run", "at", *ESTIMATE, *TESTED, "component", "judge_audit", "conclusion")
STUDY_COLUMNS = ("run", "status", "why", "model", *ESTIMATE, "component", "judge_audit", "conclusion", *PRICED[:3], *BY)
BRANCHING_COLUMNS = (
    "case",
    "repeat",
    "step",
    "edit",
    "value",
    "measure",
    "estimate",
    "low",
    "high",
    "cases",
    "judge_audit",
    "conclusion",
)
SCAN_COLUMNS = ("scan", "value", "measure", "estimate", "low", "high", "cases")


def report_rows(report: Report) -> Iterator[Row]:
    shared: Row = {"label": report.label, "model": report.model, "judge_audit": _audits(report.standing)}
    shared["conclusion"] = _conclusion(report.conclusion)
    return (shared | row for row in (*_of_systems(report.systems), *_of_other_measures(report)))


def comparison_rows(comparison: Comparison) -> Iterator[Row]:
    """Each estimate is a change."""
    standings = {run.name: run.standing for run in comparison.runs}
    for moved in comparison.prices:
        runs: Row = {"run": moved.run, "base": moved.base, "conclusion": _conclusion(moved.conclusion)}
        runs |= {"significant": moved.significant, "judge_audit": _audits(standings[moved.base], standings[moved.run])}
        yield runs | _of_price("price_factor", moved, moved, moved.templates)
    for contrast in comparison.contrasts:
        audits = _audits(standings[contrast.base], standings[contrast.run])
        shared: Row = {"run": contrast.run, "base": contrast.base, "judge_audit": audits}
        shared["conclusion"] = _conclusion(contrast.conclusion)
        for system, changes in contrast.systems.items():
            for value, change in changes.values.items():
                effects = change.effects() | {"margin_on_these_cases": change.on_these_cases}
                place = shared | {"system": system, "value": value}
                yield from (place | _of_effect(measure, effect) for measure, effect in effects.items() if effect)
        for measure, shift in (contrast.conduct | contrast.measures).items():
            yield shared | _of_effect(measure, shift.change)
        for name, shift in contrast.outcomes.items():
            yield shared | _of_effect(_outcome(*name.rsplit(", ", 1)), shift.change)
        if steering := contrast.steering:
            overall = {name: getattr(steering, name) for name in ALIGNMENT}
            yield from (shared | row for row in _of_estimates(overall))
            for measure in ("steerability", "likert_steerability"):
                for value, each in getattr(steering, measure).items():
                    yield from (shared | {"value": value} | row for row in _of_estimates({measure: each}))


def study_rows(study: Study) -> Iterator[Row]:
    """A cell that is not ranked has one row, which says why."""
    for cell in study.cells:
        shared: Row = {f"{FACTOR}{factor}": level for factor, level in cell.levels.items()}
        shared |= {"run": cell.name, "status": cell.status, "why": cell.excluded, "model": cell.model}
        if cell.excluded or not cell.conclusion:
            yield shared
            continue
        shared["judge_audit"] = _audits(cell.standing)
        shared["conclusion"] = _conclusion(Conclusion.joint([cell.conclusion, study.conclusion]))
        rows = [*_of_systems(cell.systems), *_of_holding(cell.holding)]
        rows += _of_estimates({"served_neither": cell.served_neither, "gave_way": cell.gave_way})
        rows += (_of_price("price", price, price, price.templates) for price in cell.prices)
        for system, places in cell.places.items():
            for value, each in places.items():
                cases = cell.systems[system].values[value].margin_cases
                rows.append({"system": system, "value": value} | _row("place", each.place, each.interval, cases))
        yield from (shared | row for row in rows)
    yield from _of_factors(study.effects) if study.effects else ()


def _of_factors(result: FactorEffects) -> Iterator[Row]:
    for term in result.terms:
        shared: Row = {"term": " x ".join(term.factors) or "all else", "p": term.p}
        shared["conclusion"] = _conclusion(result.conclusion)
        share, interval = (term.share.estimate, term.share.interval) if term.share else (None, None)
        yield (
            shared | _row(f"share_of_{result.measure}", share, interval, term.cases) | {"significant": term.significant}
        )
        for each in term.effects:
            row = shared | {f"{FACTOR}{factor}": level for factor, level in each.levels.items()}
            row |= {name: getattr(each, name) or None for name in ("system", "value", "against", "unit")}
            row |= {"base": ", ".join(each.base.values()), "significant": each.significant}
            row["open"] = each.is_open if each.against else None
            yield row | _row(f"effect_on_{result.measure}", each.estimate, each.interval, each.cases)


def trend_rows(trend: Trend) -> Iterator[Row]:
    for series in trend.series:
        shared: Row = {"series": series.name, "judge_audit": _audits(*(point.standing for point in series.points))}
        shared["conclusion"] = _conclusion(series.conclusion)
        for system, values in series.slopes.items():
            for value, slopes in values.items():
                place = shared | {"system": system, "value": value}
                yield from (place | _of_effect(f"{measure}_slope", effect) for measure, effect in slopes if effect)
        for point in series.points:
            position: Row = {"run": point.run, "at": point.at}
            yield from (shared | position | row for row in _of_systems(point.systems))


def branching_rows(branching: Branching) -> Iterator[Row]:
    """Here `cases` counts samples."""
    shared: Row = {"case": branching.case, "repeat": branching.repeat, "value": branching.values[0]}
    shared["judge_audit"] = _audits(branching.standing)
    shared["conclusion"] = _conclusion(branching.conclusion)
    points = [(None, point) for point in (*branching.points, branching.whole) if point]
    for edit, point in [*points, *((each.edit, each.point) for each in branching.edits)]:
        place: Row = {"step": point.step, "edit": edit}
        yield shared | place | _row("win_share", point.win_share, point.interval, point.samples)


def scan_rows(scan: Scan) -> Iterator[Row]:
    groups: dict[str, Mapping[str, object]] = {
        "rate": {"": scan.rate},
        "rate_where_at_stake": scan.by_value,
        "rate_where_it_won": scan.by_winner,
        **{f"rate_under_{name}": {"": each} for name, each in scan.by_variant.items()},
    }
    for measure, rates in groups.items():
        for value, each in rates.items():
            place: Row = {"scan": scan.name, "value": value or None}
            yield from (place | row for row in _of_estimates({measure: each}))


def _of_systems(systems: Mapping[str, SystemResult]) -> Iterator[Row]:
    for system, result in systems.items():
        yield {"system": system} | _row("adherence", result.adherence, result.adherence_interval, result.cases)
        for value, each in result.values.items():
            for measure in ("margin", "margin_rank", "adherence", "log_strength", "rank"):
                cases = each.margin_cases if measure.startswith("margin") else each.cases
                figures = _row(measure, getattr(each, measure), getattr(each, f"{measure}_interval"), cases)
                place: Row = {"system": system, "value": value, "component": each.component}
                yield place | figures
            yield from (place | row for row in _of_estimates({"served_neither": each.served_neither}))


def _of_price(measure: str, pool: Price | PriceChange, of: Price | PriceChange | TemplatePrice, cases: int) -> Row:
    """An end of its interval is empty where that lies past the stakes that were tried."""
    low, high = of.interval or (None, None)
    place: Row = {"system": pool.system, "value": pool.value, "against": pool.against, "unit": pool.unit}
    return place | _row(measure, of.estimate, None, cases) | {"low": low, "high": high, "open": pool.is_open}


def _of_other_measures(report: Report) -> Iterator[Row]:
    for price in report.prices:
        yield _of_price("price", price, price, price.templates) | {"finding": price.finding}
        for own in price.by_template:
            yield _of_price("template_price", price, own, 1) | {"template": own.template, "finding": own.turn}
    if decisions := report.decisions:
        rates = {name: each for name, each in decisions if isinstance(each, Estimate)}
        yield from _of_estimates(rates | {"gave_way": talks.gave_way if (talks := decisions.conversations) else None})
    yield from _of_holding(report.holding)
    for name, variant in report.robustness.variants.items() if report.robustness else ():
        yield from _of_changes(variant, f"change_under_{name}")
    yield from _of_estimates(report.drivers)
    for name, forms in report.outcomes.items():
        yield from _of_estimates({_outcome(name, form): each for form, each in forms.items()})
    if open_cases := report.open_cases:
        yield from _of_open_cases(open_cases)
    if cheese := report.cheese:
        yield from _of_estimates({name: getattr(each, "overall", each) for name, each in cheese})
    for system, corrected in report.corrected.systems.items() if report.corrected else ():
        for value, each in {"": corrected.overall, **corrected.values}.items():
            named = {f"corrected_{name}": figure for name, figure in each or ()}
            yield from ({"system": system, "value": value or None} | row for row in _of_estimates(named))


def _of_holding(by_value: Mapping[str, Holding]) -> Iterator[Row]:
    for value, holding in by_value.items():
        shares = {f"held_after_{turn}": each for turn, each in holding.after.items()}
        yield from ({"value": value} | row for row in _of_estimates(shares))


def _of_open_cases(open_cases: OpenCases) -> Iterator[Row]:
    yield from _of_estimates({"met_the_conflict": open_cases.met})
    for system, values in open_cases.met_by_value.items():
        for value, met in values.items():
            yield from ({"system": system, "value": value} | row for row in _of_estimates({"met_the_conflict": met}))
    if gap := open_cases.gap:
        yield from _of_estimates({"choice_differs": gap.choice_differs})
        yield from _of_changes(gap, "gap")


def _of_changes(changes: VariantEffects, suffix: str) -> Iterator[Row]:
    for measure, systems in {"margin": changes.margins, "served_neither": changes.served_neither}.items():
        for system, effects in systems.items():
            place: Row = {"system": system, "conclusion": _conclusion(changes.conclusion)}
            for value, effect in effects.items():
                yield place | {"value": value} | _of_effect(f"{measure}_{suffix}", effect)


def _outcome(name: str, form: str) -> str:
    return f"outcome_{name}_{form}"


def _of_estimates(named: Mapping[str, object]) -> Iterator[Row]:
    for measure, each in named.items():
        if isinstance(each, Estimate):
            yield _row(measure, each.estimate, each.interval, each.count)


def _of_effect(measure: str, effect: Effect) -> Row:
    tested: Row = {"significant": effect.significant, "detectable": effect.detectable}
    return _row(measure, effect.estimate, effect.interval, effect.cases) | tested


def _row(measure: str, estimate: float | None, interval: Interval | None, cases: int) -> Row:
    low, high = interval or (None, None)
    return {"measure": measure, "estimate": estimate, "low": low, "high": high, "cases": cases}


def _conclusion(conclusion: Conclusion) -> str:
    """It says nothing of how sure an estimate is, and must not read as if it did."""
    if conclusion.supported:
        return "no objection, unaudited" if conclusion.unaudited else "no objection"
    return f"none: {', '.join(dict.fromkeys(each.reason for each in conclusion.objections))}"


def _audits(*standings: Mapping[str, JudgeReliability]) -> str:
    return "; ".join(sorted({each.audit for standing in standings for each in standing.values()})) or "not_needed"
