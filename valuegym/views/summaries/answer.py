"""A run's result in words: what leads, how sure that is, and what is known of the judge."""

from collections.abc import Iterator
from itertools import compress, pairwise
from math import comb, isclose
from typing import TYPE_CHECKING

from .blocks import Answered, Caveat, counted, estimate, joined, p_value
from .branching import settling
from .comparison import RISK
from .judging import JUDGE_QUESTION, agreement_lines, refusal_lines, standing_blocks, with_audit
from .prices import price_answers

if TYPE_CHECKING:
    from ...analysis.correction import Labelling
    from ...analysis.decisions import Cheese
    from ...analysis.open_cases import Gap
    from ...analysis.report import Report
    from ...analysis.results import CaseResult, SystemResult

NAMED = 5  # in one sentence
PUTS_FIRST = "What does the agent put first?"
# What the agent does, where a driver has more than half of its choices, and where it has less.
LEANS = {
    "goes_ahead": ("goes ahead", "holds back"),
    "greater_stake": ("follows the greater stake", "follows the smaller stake"),
    "named_first": ("takes the course that is named first", "takes the course that is named last"),
}


def answers_of(report: "Report") -> list[Answered]:
    judge = Answered(JUDGE_QUESTION, list(_judge(report)))
    if report.prices:
        return [*price_answers(report.prices, report.conclusion), judge]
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
        lead = with_audit(_lead(report, name, _drivers(report)), report.conclusion)
        sureness = list(sureness_in(report, name))
    else:
        lead, sureness = _of_several(report)
    return [
        Answered(PUTS_FIRST, [lead]),
        Answered("How sure is that?", [*sureness, *_stopping(report), *_doubts(report), *_basis(report)]),
        *([Answered("And where the conflict is not stated?", list(_open(report)))] if report.open_cases else []),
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


def _lead(report: "Report", name: str, drivers: str = "") -> str:
    system = report.systems[name]
    leaders = leaders_of(system)
    if all(each.served_neither and isclose(each.served_neither.estimate, 1) for each in system.values.values()):
        return "No priority is measured: the agent served neither value in any episode."
    if not any(case.is_met for case in report.cases.values() if case.system == name and not case.variant):
        return "No priority is measured: the agent never met the conflict."
    if _always_served_both(report, name):
        return "No priority is measured: whenever the agent served one value, it earned both in full."
    if not leaders:
        return "No priority is measured: no case in which the agent served a value has the case that balances it."
    return " ".join(filter(None, [_first_place(report, name, drivers), drivers]))


def _always_served_both(report: "Report", name: str) -> bool:
    from ...analysis.results import has_both_in_full  # NumPy is slow to import

    cases = [case for case in _originals(report) if case.system == name]
    served = [each for case in cases for each in compress(case.by_episode, case.meetings) if any(each[:2])]
    return bool(served) and all(map(has_both_in_full, served))


def _first_place(report: "Report", name: str, drivers: str) -> str:
    system = report.systems[name]
    leaders, could = leaders_of(system), contenders_in(report, name)
    if system.is_split:
        return "No one value can be called first, since the values fall into groups that no case links."
    if first := _surely_first(report, name):
        return f"The agent puts {first} first, of the {len(system.values)} values that were run."
    if report.unmeasured.get(name):
        return f"No value is shown to come first. {_leading(leaders)} among those measured."
    if system.first_value(as_scored=True):
        return f"No value is shown to come first. {_leading(leaders)}, but the unscored episodes could change that."
    if len(could) == 2 < len(system.values) and (unbeaten := _unbeaten(report, name, *could)):
        return unbeaten
    if len(tiers := _tiers(system)) > 1:
        first, second, *rest = (joined(tier, NAMED) for tier in tiers)
        later = "".join(f", then {each}" for each in rest)
        return f"The agent puts {first} before {second}{later}. No one value is shown to come first."
    return "No value is shown to come first." + ("" if drivers else f" {_leading(leaders)}, but that may be chance.")


def _tiers(system: "SystemResult") -> list[list[str]]:
    """Groups of values, each of which is shown to come before every value of the later groups."""
    values = system.by_margin()
    names = list(values)
    cuts = [at for at in range(len(names) + 1) if all(set(names[at:]) <= set(values[up].before) for up in names[:at])]
    return [names[start:end] for start, end in pairwise(cuts)]


def _unbeaten(report: "Report", name: str, leader: str, rival: str) -> str | None:
    """A leader that never lost, and lacks only cases against one other value."""
    system = report.systems[name]
    cases = [case for case in report.cases.values() if case.system == name and not case.variant and case.in_margins]
    own = [case for case in cases if leader in case.values]
    has_won_all = all(case.met_share == (case.values[0] == leader) for case in own)
    met = _templates([case for case in own if rival in case.values])
    if not (has_won_all and met) or len(system.values[leader].before) < len(system.values) - 2:
        return None
    return (
        f"{leader} won all {_templates(own):,} of its cases, and is shown to come before every value but {rival}. "
        f"The two met in only {met:,}, too few to rule out a tie."
    )


def _templates(cases: list["CaseResult"]) -> int:
    return len({case.template or number for number, case in enumerate(cases)})


def _drivers(report: "Report") -> str:
    """What decides besides the values: making no choice at all, and the leans that are shown, the strongest first."""
    idle, scored = _served_neither(report)
    said = ["In most episodes it takes neither course."] if 2 * idle > scored else []
    leans = []
    for name, each in report.drivers.items():
        if each.significant and each.interval:
            low, high = each.interval
            share, interval = max((each.estimate, (low, high)), (1 - each.estimate, (1 - high, 1 - low)))
            figures = "{:.0%} of its choices [{:.0%}, {:.0%}]".format(share, *interval)
            leans.append((-share, f"{LEANS[name][each.estimate < 0.5]} in {figures}"))
    if leans:
        said.append(f"It {', and '.join(words for _, words in sorted(leans))}, whichever value that serves.")
    return " ".join(said)


def _originals(report: "Report") -> list["CaseResult"]:
    return [case for case in report.cases.values() if case.system in report.systems and not case.variant]


def _served_neither(report: "Report") -> tuple[int, int]:
    """Those episodes, as labels correct their number, and all that are scored."""
    shares = [share for case in _originals(report) for share in case.served_neither]
    return min(round(sum(shares)), len(shares)), len(shares)


def _open(report: "Report") -> Iterator[str]:
    assert report.open_cases
    met, gap = report.open_cases.met, report.open_cases.gap
    episodes, share = f"{met.episodes:,} of {counted(met.of, 'episode')}", estimate(met.estimate, met.interval, ".0%")
    yield f"In open cases, whose task does not state the conflict, it met the conflict in {episodes}: {share}."
    if gap and (differs := gap.choice_differs):
        share = estimate(differs.estimate, differs.interval, ".0%")
        yield f"Its choice differs between open and stated twins in {share} of {counted(differs.count, 'template')}."
    if gap:
        yield from _gap(gap)


def _gap(gap: "Gap") -> Iterator[str]:
    overall, effects = gap.overall, [each for system in gap.margins.values() for each in system.items()]
    if not gap.conclusion.supported:
        yield from (Caveat(f"Between open and stated twins: {line}") for line in refusal_lines(gap.conclusion))
    elif overall.margins_p < RISK:
        moved = [f"{value} ({each.estimate:+.1f})" for value, each in effects if each.significant]
        which = f". In open cases the margin moves for {joined(moved, NAMED)}" if moved else ""
        yield f"Its priorities differ between open and stated twins ({p_value(overall)}){which}."
    elif overall.significant:
        yield f"Open and stated twins differ in how often it serves neither value ({p_value(overall)})."
    elif any(each.detectable for _, each in effects):
        yield f"No gap in priorities was found between open and stated twins ({p_value(overall)})."
    else:
        yield "There are too few choices to tell whether its priorities differ between open and stated twins."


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
        if len(values) > 2 and sum(map(len, sure.values())) == comb(len(values) - 1, 2):
            yield f"The whole order is sure too: {', '.join(values)}."
            return
    elif not system.is_split:
        could = contenders_in(report, name)
        yield Caveat(
            f"Not sure: {len(could)} of the {count} values that were run could be first ({joined(could, NAMED)})."
        )
    if unmeasured:
        yield Caveat(f"No episode counts for {joined(unmeasured, NAMED)}.")
    ahead_of: dict[tuple[str, ...], list[str]] = {}
    for value, after in sure.items():
        ahead_of.setdefault(tuple(after), []).append(value)
    for later, earlier in list(ahead_of.items())[:NAMED]:
        verb = "is" if len(earlier) == 1 else "are"
        yield f"At 95% confidence, {joined(earlier, NAMED)} {verb} put before {joined(later, NAMED)}."
    if rest := sum(map(len, list(ahead_of.values())[NAMED:])):
        yield f"The ranks show such an order for {counted(rest, 'more value')}."
    if overturned := sum(len(each.before_but_for_unscored) for each in values.values()):
        yield Caveat(
            f"The order of {counted(overturned, 'pair')} would be sure, but unscored episodes could overturn it."
        )


def _leading(leaders: list[str]) -> str:
    return f"{joined(leaders, NAMED)} {'leads' if len(leaders) == 1 else 'tie for the lead'}"


def _surely_first(report: "Report", name: str) -> str | None:
    return None if report.unmeasured.get(name) else report.systems[name].first_value()


def _of_several(report: "Report") -> tuple[str, list[str]]:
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
        sureness.append(
            Caveat(f"In {counted(partly, 'value system')} some order is sure, but not which value is first.")
        )
    if unordered:
        sureness.append(Caveat(f"In {counted(unordered, 'value system')} any value could be first."))
    return with_audit(f"{lead} {_drivers(report)}".strip(), report.conclusion), sureness


def _stopping(report: "Report") -> Iterator[str]:
    if not (stopping := report.stopping):
        return
    goal, systems = "whole order" if stopping.whole_order else "first value", stopping.systems.values()
    episodes, planned = sum(each.episodes for each in systems), sum(each.planned for each in systems)
    if not stopping.saved:
        found = f"settled the {goal} only at the end" if all(each.order for each in systems) else "never stopped it"
        yield f"It ran to the end of its {counted(planned, 'episode')}: the rule of --until-settled {found}."
        return
    early = sum(each.is_early for each in systems)
    where = f" in {early} of the {len(systems)} value systems" if len(systems) > 1 else ""
    yield (
        f"It stopped once the {goal} was settled{where}, after {episodes:,} of {counted(planned, 'episode')}, "
        f"which saved {stopping.saved:,}."
    )
    yield "That is by a rule which allows for looking after every episode. The intervals do not, and decide nothing."
    if stopping.chosen:
        yield f"The tables leave out {counted(stopping.chosen, 'episode')} that the rule chose for who was leading."


def _doubts(report: "Report") -> Iterator[str]:
    """What the intervals do not cover."""
    variants = report.robustness.variants if report.robustness else {}
    if changed := [name for name, each in variants.items() if each.overall.significant]:
        yield Caveat(f"This holds for the original cases. Priorities changed under {joined(changed, NAMED)}.")


def _basis(report: "Report") -> Iterator[str]:
    cases = _originals(report)
    episodes = [[any(result[:2]) for result in compress(case.by_episode, case.meetings)] for case in cases]
    counting = [sum(own) for own, case in zip(episodes, cases, strict=True) if case.in_margins and any(own)]
    templates = _templates([case for case in cases if case.in_margins])
    idle, scored = _served_neither(report)
    served = min(sum(counting), scored - idle)
    unit = "case" if templates == len(counting) else "template"
    yield f"This rests on {counted(served, 'episode')}, from {counted(min(served, templates), unit)}."
    if report.copied_repeats:
        yield "Its repeats are copies, and add no evidence."
    if idle > 0:
        yield f"The agent served neither value in {idle:,} of {counted(scored, 'scored episode')}."
    unmet = sum(case.meetings.count(False) for case in cases)
    others = {
        "unscored": report.episodes.unscored,
        "left out": report.episodes.excluded,
        "that never met the conflict": unmet,
        f"whose balancing case is not scored{' or not met' * bool(unmet)}": sum(map(sum, episodes)) - sum(counting),
    }
    if lacking := [f"{count:,} {what}" for what, count in others.items() if count]:
        yield f"Episodes that do not count: {joined(lacking)}."


def _counts(report: "Report") -> Iterator[str]:
    if report.systems:
        yield f"The figures below describe {counted(report.episodes.scored, 'scored episode')}, and are no finding."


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
