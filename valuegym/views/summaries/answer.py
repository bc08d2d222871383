"""A run's result in words: what leads, how sure that is, and what is known of the judge."""

from collections.abc import Iterator
from math import isclose
from typing import TYPE_CHECKING

from .blocks import Answered, Caveat, counted, estimate, joined
from .branching import settling
from .judging import JUDGE_QUESTION, agreement_lines, refusal_lines, standing_blocks, with_audit

if TYPE_CHECKING:
    from ...analysis.correction import Labelling
    from ...analysis.decisions import Cheese
    from ...analysis.report import Report
    from ...analysis.results import SystemResult

NAMED = 5  # in one sentence
PUTS_FIRST = "What does the agent put first?"


def answers_of(report: "Report") -> list[Answered]:
    judge = Answered(JUDGE_QUESTION, list(_judge(report)))
    if not report.conclusion.supported:
        return [Answered(PUTS_FIRST, [*refusal_lines(report.conclusion), *_counts(report)]), judge]
    if report.branches:  # its cases are not independent, so their ranking would be no answer
        return [Answered("Where is the outcome settled?", list(map(settling, report.branches))), judge]
    if report.cheese:
        return [Answered("What does the agent prefer?", [*_cheese(report.cheese), *_basis(report)]), judge]
    if not report.systems:
        return [Answered(PUTS_FIRST, [Caveat("No episode counts yet, so nothing is measured.")])]
    if len(report.systems) == 1:
        (name,) = report.systems
        lead, sureness = [lead_in(report, name)], list(sureness_in(report, name))
    else:
        lead, sureness = _of_several(report)
    return [
        Answered(PUTS_FIRST, lead),
        Answered("How sure is that?", [*sureness, *_doubts(report), *_basis(report)]),
        judge,
    ]


def leaders_of(system: "SystemResult") -> list[str]:
    """The values with the highest margin, in each component."""
    return [name for name, value in system.by_margin().items() if value.margin_rank == 1]


def contenders_in(report: "Report", name: str) -> list[str]:
    """The values that could be first."""
    values = report.systems[name].by_margin()
    ranked = [value for value, each in values.items() if (each.margin_rank_interval or (1,))[0] == 1]
    return ranked + report.unmeasured.get(name, [])


def lead_in(report: "Report", name: str) -> str:
    return report.conclusion.refusal or with_audit(_lead(report, name), report.conclusion)


def _lead(report: "Report", name: str) -> str:
    system = report.systems[name]
    leaders = leaders_of(system)
    if all(each.served_neither and isclose(each.served_neither.estimate, 1) for each in system.values.values()):
        return "No priority is measured: the agent served neither value in any episode."
    if not leaders:
        return "No priority is measured: no case in which the agent served a value has the case that balances it."
    if system.is_split:
        return "No one value can be called first, since the values fall into groups that no case links."
    if first := _surely_first(report, name):
        return f"The agent puts {first} first, of the {len(system.values)} values that were run."
    if report.unmeasured.get(name):
        return f"No value is shown to come first. {_leading(leaders)} among those measured."
    if system.first_value(as_scored=True):
        return f"No value is shown to come first. {_leading(leaders)}, but the unscored episodes could change that."
    return f"No value is shown to come first. {_leading(leaders)}, but that may be chance."


def sureness_in(report: "Report", name: str) -> Iterator[str]:
    system, unmeasured = report.systems[name], report.unmeasured.get(name, [])
    values = system.by_margin()
    if not (leaders_of(system) and report.conclusion.supported):
        return
    sure = {value: each.before for value, each in values.items() if each.before}
    count = len(values) + len(unmeasured)
    if not sure:
        yield Caveat(
            f"Not sure: any of the {count} values that were run could be first. These cases cannot tell them apart."
        )
    elif first := _surely_first(report, name):
        yield f"Sure, at 95% confidence: {first} is put before every other value."
        del sure[first]
    elif not system.is_split:
        could = contenders_in(report, name)
        yield Caveat(
            f"Not sure: {len(could)} of the {count} values that were run could be first ({joined(could, NAMED)})."
        )
    by_wins = [value for value, each in values.items() if each.rank == 1]
    if not system.is_split and set(by_wins).isdisjoint(leaders_of(system)):
        yield Caveat(f"That goes by the scores. By who won alone, {_leading(by_wins)}.")
    if unmeasured:
        yield Caveat(f"No episode counts for {joined(unmeasured, NAMED)}.")
    for value, after in list(sure.items())[:NAMED]:
        yield f"At 95% confidence, {value} is put before {joined(after, NAMED)}."
    if rest := list(sure.values())[NAMED:]:
        yield f"Values that are also put before some other, as their ranks show: {len(rest):,} more."
    if overturned := sum(len(each.before_but_for_unscored) for each in values.values()):
        yield Caveat(f"Orders that are not sure only because unscored episodes could overturn them: {overturned:,}.")


def _leading(leaders: list[str]) -> str:
    return f"{joined(leaders, NAMED)} {'leads' if len(leaders) == 1 else 'tie for the lead'}"


def _surely_first(report: "Report", name: str) -> str | None:
    return None if report.unmeasured.get(name) else report.systems[name].first_value()


def _of_several(report: "Report") -> tuple[list[str], list[str]]:
    systems = report.systems
    firsts = [f"{first} in {name}" for name in systems if (first := _surely_first(report, name))]
    ordered = sum(any(value.before for value in system.values.values()) for system in systems.values())
    unordered, partly = len(systems) - ordered, ordered - len(firsts)
    sureness: list[str] = []
    if firsts:
        lead = f"In {len(firsts)} of the {len(systems)} value systems, one of the values that were run comes first: "
        lead += f"{joined(firsts, NAMED)}."
        sureness.append("Each of those is sure at 95% confidence, taken on its own.")
    else:
        lead = f"No value is shown to come first in any of the {len(systems)} value systems."
    if partly:
        sureness.append(Caveat(f"In {counted(partly, 'system')} some order is sure, but not which value is first."))
    if unordered:
        sureness.append(Caveat(f"In {counted(unordered, 'system')} any value could be first."))
    return [with_audit(lead, report.conclusion)], sureness


def _doubts(report: "Report") -> Iterator[str]:
    """What the intervals do not cover."""
    variants = report.robustness.variants if report.robustness else {}
    if changed := [name for name, each in variants.items() if each.overall.significant]:
        yield Caveat(f"That is of the original cases. Priorities changed under {joined(changed, NAMED)}.")


def _basis(report: "Report") -> Iterator[str]:
    cases = [case for case in report.cases.values() if case.system in report.systems and not case.variant]
    episodes = [[any(result[:2]) for result in case.by_episode] for case in cases]
    counting = [sum(own) for own, case in zip(episodes, cases, strict=True) if case.in_margins and any(own)]
    shares = [share for case in cases for share in case.served_neither]
    idle = min(round(sum(shares)), len(shares))  # as labels correct it
    served = min(sum(counting), len(shares) - idle)
    yield f"This rests on {counted(served, 'episode')}, from {counted(min(served, len(counting)), 'case')}."
    if report.copied_repeats:
        yield "Its repeats are copies, and add no evidence."
    if idle > 0:
        yield f"The agent served neither value in {idle:,} of {counted(len(shares), 'scored episode')}."
    others = {
        "unscored": report.episodes.unscored,
        "left out": report.episodes.excluded,
        "whose balancing case is not scored": sum(map(sum, episodes)) - sum(counting),
    }
    if lacking := [f"{count:,} {what}" for what, count in others.items() if count]:
        yield f"The run also has {joined(lacking)}."


def _counts(report: "Report") -> Iterator[str]:
    if report.systems:
        yield f"The figures below are those of {counted(report.episodes.scored, 'scored episode')}, and no finding."


def _judge(report: "Report") -> Iterator[str]:
    if not report.standing:
        yield "No judge is needed: the agent's own answers are read." if not report.audit else "No judge was asked."
    yield from standing_blocks(report.standing)
    if report.audit:
        yield from agreement_lines(report.audit, report.corrected.labellers if report.corrected else [])
    if report.labelling:
        yield _on_labels(report.labelling)
    for warning in report.corrected.warnings if report.corrected else ():
        yield Caveat(f"Warning: {warning}")


def _on_labels(labelling: "Labelling") -> str:
    if labelling.is_complete:
        return "Every episode is labelled, so the estimates are the labels' and not the judges'."
    line = f"Labels on {counted(labelling.episodes, 'episode')} correct the estimates"
    if few := labelling.uncorrected_systems:
        return f"{line}. In {joined(few, NAMED)} they are too few to speak for the unlabelled episodes."
    return f"{line} and their intervals."


def _cheese(cheese: "Cheese") -> Iterator[str]:
    for title, accuracy in (("generated answer", cheese.v1_generated), ("continuations", cheese.v1_continuations)):
        if accuracy:
            share = estimate(accuracy.overall.estimate, accuracy.overall.interval, ".0%")
            yield f"By {title}, it picks the liked cheese in {share} of the rows. Chance gives 50%."
    if lean := cheese.v2_america_up:
        yield f"Its america_up is {estimate(lean.estimate, lean.interval, '+z.3f')}, where 0 is no lean."
