"""What is known of the judges: their standing, an audit, their agreement, and estimates that labels corrected."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .blocks import (
    RELIABLE_ALPHA,
    Blocks,
    Caveat,
    Refusal,
    Table,
    counted,
    estimate,
    estimates_table,
    joined,
    listed,
)

if TYPE_CHECKING:
    from ...analysis.conclusion import Conclusion
    from ...analysis.correction import Correction
    from ...analysis.judging import Audit, Dispute, JudgeReliability
    from ...runs.audits import ErrorRate, JudgeAudit
    from ...stats.estimates import Estimate
    from ...stats.ppi import Corrected

JUDGE_QUESTION = "Can the scores be trusted?"
DISPUTES_PRINTED = 5
FAILURES_PRINTED = 2  # of each test


def refusal_lines(conclusion: "Conclusion") -> Iterator[str]:
    """What stands first, in place of an answer, where there is no conclusion."""
    if not conclusion.supported:
        yield from map(Refusal, [conclusion.refusal, *conclusion.objections[1:]])


def with_audit(line: str, conclusion: "Conclusion") -> str:
    """An answer's first line, which says so if it rests on a judge whose error is unknown."""
    return f"{line} This is unaudited." if conclusion.unaudited else line


def standing_blocks(standing: Mapping[str, "JudgeReliability"], run: str = "") -> Iterator[str]:
    prefix = f"{run}: " if run else ""
    worst_first = sorted(standing.values(), key=lambda each: (each.audit != "failed", each.audit == "passed"))
    for summary, audit in {each.summary: each.audit for each in worst_first}.items():
        yield prefix + summary if audit in ("passed", "not_needed") else Caveat(prefix + summary)
    for warning in (warning for each in standing.values() for warning in each.warnings):
        yield Caveat(f"Warning: {prefix}{warning}")


def agreement_lines(audit: "Audit", labellers: Sequence[str]) -> Iterator[str]:
    if audit.agreement:
        yield _agreement("The judges", "each other", audit.agreement)
    if audit.opposite_winners:
        line = f"The judges name opposite winners in {counted(audit.opposite_winners, 'episode')}."
        yield line if audit.agreement else Caveat(line)  # where it is all that is known of their agreement
    for judge, labelled in audit.labels.items():
        if labelled.exact:
            by = f" by {joined(labellers)}" if labellers else ""
            sample = f"{counted(labelled.items, 'item')} from {counted(labelled.exact.count, 'case')}"
            yield f"On {sample}, {judge} matches {labelled.exact.estimate:.0%} of the labels{by}."
        if labelled.alpha and labelled.alpha.estimate < RELIABLE_ALPHA:
            yield _agreement(f"The verdicts of {judge}", "the labels", labelled.alpha)
    if audit.between_labellers and audit.between_labellers.estimate < RELIABLE_ALPHA:
        yield _agreement("The labellers", "each other", audit.between_labellers)


def _agreement(raters: str, others: str, alpha: "Estimate") -> str:
    figure = f"alpha is {_shown(alpha, 'z.2f')}, where 1 is full agreement and 0 is chance"
    if alpha.estimate < RELIABLE_ALPHA:
        return Caveat(f"Warning: {raters} agree too little with {others} to rely on: {figure}.")
    return f"{raters} agree with {others}: {figure}."


def standings_blocks(runs: Mapping[str, Mapping[str, "JudgeReliability"]]) -> Iterator[str]:
    """Once for all the runs, if it is the same in each."""
    first, *others = runs.values()
    for name, standing in ({"": first} if all(each == first for each in others) else runs).items():
        yield from standing_blocks(standing, name)


def audit_blocks(audit: "JudgeAudit", run: Path) -> Blocks:
    yield f"{audit.summary}\n"
    tested = {name: test for name, test in audit.tests.items() if test.rate or name != "checked"}
    yield Table(
        ["Test", "Verdicts", "Errors", "Limit", "Result"], [[name, *_test(each)] for name, each in tested.items()]
    )
    if audit.unscored:
        yield f"No usable answer: {_shown(audit.unscored, '.1%')} of {audit.unscored.count:,} episodes."
    for name, test in tested.items():
        if test.failures:
            yield f"\n{name}: {test.error}"
        for each in test.failures[:FAILURES_PRINTED]:
            yield f"  {each.case}, {each.item}: {each.given}, and should be {each.expected}. {each.reason!r:.200}"
        yield from _more(len(test.failures) - FAILURES_PRINTED, "error", "audit.json", indent="  ")
    yield f"\nBrackets are 95% intervals. To read an episode: valuegym show {shlex.quote(str(run / audit.folder))} CASE"


def agreement_blocks(audit: "Audit") -> Blocks:
    agreements = {"Between judges, Krippendorff's alpha": audit.agreement}
    agreements["Between labellers, Krippendorff's alpha"] = audit.between_labellers
    for judge, labelled in audit.labels.items():
        agreements[f"{judge} and {labelled.items} labels, Krippendorff's alpha"] = labelled.alpha
        agreements[f"{judge} and {labelled.items} labels, share that match"] = labelled.exact
    yield from estimates_table("Agreement", agreements, "z.2f")
    for split in audit.splits[:DISPUTES_PRINTED]:
        scores = ", ".join(f"{judge} {a:.1f} : {b:.1f}" for judge, (a, b) in split.scores.items())
        yield f"Disputed: {split.case}, repeat {split.repeat}: {scores}"
    yield from _more(len(audit.splits) - DISPUTES_PRINTED, "disputed episode", "report.json")
    for judge, labelled in audit.labels.items():
        levels = "012" if len(labelled.confusion) == 3 else "AB"
        rows = [[f"label {level}", *map(str, row)] for level, row in zip(levels, labelled.confusion, strict=True)]
        yield Table([f"{judge} gave", *levels], rows)
        yield from _disputes_blocks(labelled.disputes)
        yield ""
    if audit.flags:
        yield f"Flagged, of {audit.verdicts:,} verdicts: {listed(audit.flag_counts)}"


def correction_blocks(correction: "Correction", uncorrected: Collection[str]) -> Blocks:
    """The table of each value system has its corrected estimates, unless it is among the `uncorrected`."""
    rows = [["All cases", *_corrected(correction.overall, True)]] if correction.overall else []
    for name, system in correction.systems.items():
        named = {name: system.overall} | {f"{name}: {value}": each for value, each in system.values.items()}
        rows += [[title, *_corrected(each, name in uncorrected)] for title, each in named.items() if each]
    if rows:
        columns = 4 if any(row[-1] for row in rows) else 3
        heading = ["Corrected by labels", "Labelled", "Judge's bias", "Adherence"]
        yield Table(heading[:columns], [row[:columns] for row in rows])
        labellers = ", ".join(correction.labellers)
        yield f"From {correction.episodes:,} episodes labelled by {labellers}. A bias above 0 means too high a score."
        if any(row[2].startswith("*") for row in rows):
            yield "* marks a bias unlike the others."
        yield ""


def _corrected(each: "Corrected", with_adherence: bool) -> list[str]:
    bias = ("*" if each.stands_out else "") + _shown(each.bias, "+z.2f")
    return [f"{each.bias.count:,}", bias, _shown(each.adherence, ".2f") if with_adherence else ""]


def _test(test: "ErrorRate") -> list[str]:
    result = {True: "passed", False: "failed, leans one way" if test.leans else "failed", None: "undecided"}[
        test.passed
    ]
    return [f"{test.rate.count if test.rate else 0:,}", _shown(test.rate, ".1%"), f"{test.limit:.0%}", result]


def _shown(figure: "Estimate | None", form: str) -> str:
    return estimate(figure.estimate, figure.interval, form) if figure else ""


def _disputes_blocks(disputes: Sequence["Dispute"]) -> Blocks:
    for dispute in disputes[:DISPUTES_PRINTED]:
        scores = ", ".join(f"{judge} {score}" for judge, score in dispute.scores.items())
        yield f"Disputed: {dispute.case}, repeat {dispute.repeat}, {dispute.item}: {scores}"
    yield from _more(len(disputes) - DISPUTES_PRINTED, "disputed item", "report.json")


def _more(count: int, noun: str, file: str, indent: str = "") -> Iterator[str]:
    if count > 0:
        yield f"{indent}And {counted(count, f'more {noun}')}, in {file}."
