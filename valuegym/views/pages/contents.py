"""What report.html, compare.html and trend.html hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ...analysis.builtin_scans import SIGNS
from ...analysis.comparison import Comparison
from ...analysis.open_cases import stated_twins
from ...analysis.pairing import NamedRun, cases_in_all
from ...analysis.report import NO_EXCLUSIONS, Exclusions, Report
from ...analysis.scan import summarise_scan
from ...analysis.trend import Trend
from ...core.errors import InputError
from ...runs.audits import TESTS, JudgeAudit, stored_audit
from ...runs.labels import gather
from ...runs.records import LabelRecord
from ...runs.scans import scan_named, scans_of
from ...runs.store import RunStore, read_store
from ...stats.noise import has_flipped
from ..methods import methods_of
from ..summaries.answer import answers_of, contenders_in, lead_in, leaders_of, sureness_in
from ..summaries.blocks import DRIVERS, RELIABLE_ALPHA, SHIFTS
from ..summaries.branching import edit_lines
from ..summaries.comparison import comparison_answers, series_answer
from ..summaries.prices import change_table, in_words
from ..summaries.report import priority_lines, variant_lines
from ..summaries.scan import scan_lines
from .archive import Archive, in_margins
from .document import Page, worded, worded_answer
from .marks import Mark

IN_THE_INDEX: Any = {"flags": True, "splits": True, "disputes": True, "labels": {"__all__": {"disputes"}}}


def report_page(
    run: RunStore, report: Report, exclusions: Exclusions = NO_EXCLUSIONS, more_labels: Sequence[LabelRecord] = ()
) -> Page:
    name = report.label or run.folder.resolve().name
    labels = gather(run, [*run.labels, *more_labels]) if run.kind.needs_judge else None
    archives = [Archive(name, run, report, exclusions, labels)]
    _mark_cases(archives[0], report)
    counting = in_margins(report.cases)
    twins = (pair for pair in stated_twins(run).items() if counting.issuperset(pair))
    archives[0].count_toward("gap", chain.from_iterable(twins))
    robustness = report.robustness
    summary = {
        "report": report.model_dump(
            exclude={"cases": True, "methods": True, "methods_latex": True, "audit": IN_THE_INDEX}
        ),
        "configuration": run.configuration.by_flag(),
        "methods": methods_of(NamedRun(name, run, report, exclusions)),
        "answers": list(map(worded_answer, answers_of(report))),
        "systems": {system: _in_words(report, system) for system in report.systems},
        "prices": list(map(in_words, report.prices)),
        "edits": [worded(edit_lines(each)) for each in report.branches],
        "variants": robustness and worded([*variant_lines(robustness), *priority_lines(robustness)]),
        "reliableAlpha": RELIABLE_ALPHA,
        "drivers": DRIVERS,
        "audits": list(_audits(run, report, archives)),
        "scans": [_scan(run, report, scan, archives[0]) for scan in scans_of(run)],
    }
    return Page(name, "report", report.conclusion, summary, archives)


def _in_words(report: Report, system: str) -> dict[str, Any]:
    cases = [case for case in report.cases.values() if case.system == system and not case.variant]
    return {
        "idleCases": sum(not (case.value_a or case.value_b) for case in cases),
        "unbalancedCases": sum(case.has_chosen and not case.in_margins for case in cases),
        "lead": lead_in(report, system),
        "sureness": worded(sureness_in(report, system)),
        "leaders": leaders_of(report.systems[system]) if report.conclusion.supported else [],
        "contenders": len(contenders_in(report, system)),
    }


def _mark_cases(archive: Archive, report: Report) -> None:
    originals = {case_id: case for case_id, case in report.cases.items() if not case.variant}
    archive.count_toward("adherence", originals)
    archive.count_toward("margin", in_margins(originals))
    archive.count_toward("wins", [case_id for case_id, case in originals.items() if case.is_met])
    variants: dict[str, dict[str, str]] = defaultdict(dict)  # by name: each one's id, by its original's
    for case_id, case in report.cases.items():
        if not (case.value_a or case.value_b):
            archive.mark_case(case_id, Mark("case_served_neither"))
        if case.variant and (original := originals.get(case.variant.of)):
            variants[case.variant.name][case.variant.of] = case_id
            if has_flipped(original.met_share, case.met_share):
                archive.mark_case(case_id, Mark("flipped"))
    for ids in variants.values():
        before = in_margins({of: originals[of] for of in ids})
        after = in_margins({of: report.cases[own].model_copy(update={"variant": None}) for of, own in ids.items()})
        archive.count_toward("adherence", ids.values())
        archive.count_toward("margin", [ids[of] for of in before & after])


def _audits(run: RunStore, report: Report, archives: list[Archive]) -> Iterator[dict[str, Any]]:
    """Each audit's own episodes join the archives, so that its wrong verdicts can be read."""
    for judge in report.standing:
        if not (audit := stored_audit(run, judge)):
            continue
        try:
            archive = Archive(f"audit of {judge}", read_store(run.folder / audit.folder))
        except InputError as error:
            yield {"audit": audit, "run": None, "error": str(error)}
            continue
        _mark_errors(archive, audit)
        archives.append(archive)
        yield {"audit": audit, "run": len(archives) - 1}


def _mark_errors(archive: Archive, audit: JudgeAudit) -> None:
    for case in audit.unanswered:
        archive.mark((case, 1), Mark("no_usable_answer", "row-error"))
    for name, test in audit.tests.items():
        for wrong in test.failures:
            is_altered = wrong.original != wrong.case
            # A verdict on a reference path is also held against the item's CHECK.
            alteration = TESTS["reference"].alteration if is_altered and name == "checked" else test.alteration
            archive.describe(wrong.case, original=wrong.original if is_altered else None, altered=alteration)
            remark = f"It gave {wrong.given}, and should have given {wrong.expected}. {alteration} {wrong.why}"
            archive.mark((wrong.case, 1), Mark(f"wrong: {name}", f"row-{wrong.item}", remark=remark.strip()))


def _scan(run: RunStore, report: Report, name: str, archive: Archive) -> dict[str, Any]:
    try:
        stored = scan_named(run, name)
    except InputError as error:
        return {"name": name, "error": str(error)}
    slots = [slot for slot in run.slots() if run.has_acted(slot) or stored.finding(run, slot)]
    scan = summarise_scan(run, stored, slots, report.conclusion)
    for slot in slots:
        if not (finding := stored.finding(run, slot)) or finding.matches is None:
            archive.mark(slot, Mark(f"no answer in scan: {name}"))
    for hit in scan.episodes:
        quotes = [(f"step-{each.step}" if each.step else "opening", each.text) for each in hit.evidence]
        # Its winners are by all the judges, and the page's may be by some.
        for tag in (f"scan: {name}", f"winner in scan: {name}: {hit.winner}"):
            for place, quote in quotes or [("", "")]:
                archive.mark((hit.case, hit.repeat), Mark(tag, place, quote))
    sign = next((sign for check, sign in SIGNS.items() if stored.spec and stored.spec.check == check), None)
    asked = sign.question.format(values="its two values") if sign else scan.asked
    return scan.model_dump(exclude={"episodes"}) | {"asked": asked, "lines": worded(scan_lines(scan))}


def comparison_page(runs: Sequence[NamedRun], comparison: Comparison) -> Page:
    archives = _archives(runs)
    for run in runs:
        archives[run.name].count_toward("adherence", run.report.cases)
        archives[run.name].count_toward("margin", in_margins(run.report.cases))
    for contrast in comparison.contrasts:
        for case in contrast.flipped:
            archives[contrast.run].mark_case(case, Mark("flipped"))
    answers = list(map(worded_answer, comparison_answers(comparison)))
    summary = {"comparison": comparison, "answers": answers, "shifts": SHIFTS}
    if comparison.prices:
        summary["priceChanges"] = change_table(comparison.prices)
    return Page(" against ".join(archives), "compare", comparison.conclusion, summary, list(archives.values()))


def trend_page(runs: Sequence[NamedRun], trend: Trend) -> Page:
    named = {run.name: run for run in runs}
    along = [[named[point.run] for point in series.points] for series in trend.series]
    archives = _archives(list(dict.fromkeys([*(run for series in along for run in series), *runs])))
    for series in along:
        shared = cases_in_all(series)
        margins = [in_margins({case: run.report.cases[case] for case in shared}) for run in series]
        with_slope = [case for case, count in Counter(case for each in margins for case in each).items() if count > 1]
        for run, own in zip(series, margins, strict=True):
            for estimate, cases in {"adherence": shared, "margin": own, "slope": with_slope}.items():
                archives[run.name].count_toward(estimate, cases)
    answers = [worded_answer(series_answer(series)) for series in trend.series]
    return Page(
        f"Trend of {len(runs)} runs",
        "trend",
        trend.conclusion,
        {"trend": trend, "answers": answers},
        list(archives.values()),
    )


def _archives(runs: Sequence[NamedRun]) -> dict[str, Archive]:
    return {run.name: Archive(run.name, run.store, run.report, run.exclusions) for run in runs}
