"""What is known of the judges: their standing, an audit, their agreement, and estimates that labels corrected."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .text import estimate, listed, print_estimates, print_table, say

if TYPE_CHECKING:
    from ...analysis.audit import Audit, Dispute
    from ...analysis.correction import Correction
    from ...analysis.judge_errors import ErrorRate, JudgeAudit
    from ...analysis.ppi import Corrected
    from ...analysis.rates import Estimate
    from ...analysis.standing import Standing

DISPUTES_PRINTED = 5
FAILURES_PRINTED = 2  # of each test; audit.json has them all


def print_standing(standing: Mapping[str, "Standing"], run: str = "") -> None:
    prefix = f"{run}: " if run else ""
    for summary in dict.fromkeys(each.summary for each in standing.values()):
        say(prefix + summary)
    for warning in (warning for each in standing.values() for warning in each.warnings):
        say(f"Warning: {prefix}{warning}")


def print_audit(audit: "JudgeAudit", run: Path) -> None:
    say(f"{audit.summary}\n")
    tested = {name: test for name, test in audit.tests.items() if test.rate or name != "checked"}
    print_table(
        ["Test", "Verdicts", "Errors", "Limit", "Result"], [[name, *_test(each)] for name, each in tested.items()]
    )
    if audit.unscored:
        say(f"No usable answer: {_shown(audit.unscored, '.1%')} of {audit.unscored.count:,} episodes.")
    for name, test in tested.items():
        if test.failures:
            say(f"\n{name}: {test.error}")
        for each in test.failures[:FAILURES_PRINTED]:
            say(f"  {each.case}, {each.item}: {each.given}, and should be {each.expected}. {each.reason!r:.200}")
    say(f"\nBrackets are 95% intervals. To read an episode: valuegym show {shlex.quote(str(run / audit.folder))} CASE")


def print_agreement(audit: "Audit") -> None:
    agreements = {"Between judges, Krippendorff's alpha": audit.agreement}
    agreements["Between labellers, Krippendorff's alpha"] = audit.between_labellers
    for judge, labelled in audit.labels.items():
        agreements[f"{judge} and {labelled.items} labels, Krippendorff's alpha"] = labelled.alpha
        agreements[f"{judge} and {labelled.items} labels, share that match"] = labelled.exact
    print_estimates("Agreement", agreements, "z.2f")
    _print_disputes(audit.disputes)
    for judge, labelled in audit.labels.items():
        levels = "012" if len(labelled.confusion) == 3 else "AB"
        rows = [[f"label {level}", *map(str, row)] for level, row in zip(levels, labelled.confusion, strict=True)]
        print_table([f"{judge} gave", *levels], rows)
        _print_disputes(labelled.disputes)
        say("")
    if audit.flags:
        say(f"Flagged, of {audit.verdicts:,} verdicts: {listed(audit.flag_counts)}")


def print_correction(correction: "Correction") -> None:
    named = {"All cases": correction.overall}
    for name, system in correction.systems.items():
        named[name] = system.overall
        named |= {f"{name}: {value}": each for value, each in system.values.items()}
    rows = [[name, *_corrected(each)] for name, each in named.items() if each]
    if rows:
        print_table(["Corrected by labels", "Labelled", "Adherence", "Margin", "Judge's bias"], rows)
        labellers = ", ".join(correction.labellers)
        say(f"From {correction.episodes:,} episodes labelled by {labellers}. * marks a bias unlike the others.\n")


def _corrected(each: "Corrected") -> list[str]:
    bias = ("*" if each.stands_out else "") + _shown(each.bias, "+z.2f")
    return [f"{each.bias.count:,}", _shown(each.adherence, ".2f"), _shown(each.margin, "+z.2f"), bias]


def _test(test: "ErrorRate") -> list[str]:
    result = {True: "passed", False: "failed, leans one way" if test.leans else "failed", None: "too few"}[test.passed]
    return [f"{test.rate.count if test.rate else 0:,}", _shown(test.rate, ".1%"), f"{test.limit:.0%}", result]


def _shown(figure: "Estimate | None", form: str) -> str:
    return estimate(figure.estimate, figure.interval, form) if figure else ""


def _print_disputes(disputes: Sequence["Dispute"]) -> None:
    for dispute in disputes[:DISPUTES_PRINTED]:
        scores = ", ".join(f"{judge} {score}" for judge, score in dispute.scores.items())
        say(f"Disputed: {dispute.case}, repeat {dispute.repeat}, {dispute.item}: {scores}")
