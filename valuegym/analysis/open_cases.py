"""What open cases show: whether the agent met the conflict, what else it did, and how its stated twins differ."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Literal

from ..core.record import Record
from ..runs.store import RunStore
from ..stats.contests import means_by
from ..stats.estimates import Estimate, rate
from .conclusion import Conclusion
from .results import CaseResult, tries_at
from .variants import VariantEffects, paired_effects

Form = Literal["stated", "open"]
Episodes = tuple[str, Sequence[bool]]  # a case's template, and whether something holds in each of its episodes


class Frequency(Estimate):
    """A share of episodes, in which each template counts once. `count` is of templates."""

    episodes: int  # in which it holds
    of: int


class Gap(VariantEffects):
    """Open twins less stated ones, where both are scored. Margins are of those in which the conflict was met."""

    choice_differs: Estimate | None  # the share of twins that the other value won, where one was served in both


class OpenCases(Record):
    met: Frequency
    met_by_value: dict[str, dict[str, Frequency]]  # by system, in the cases in which each value is at stake
    gap: Gap | None  # where any has a scored twin


def form_of(case: CaseResult) -> Form:
    return "stated" if case.met is None else "open"


def outcomes_of(cases: Mapping[str, CaseResult]) -> dict[str, dict[Form, Frequency]]:
    """Each outcome, among the scored episodes of the cases that name it."""
    found: dict[str, dict[Form, list[Episodes]]] = defaultdict(lambda: {"stated": [], "open": []})
    for case_id, case in cases.items():
        for name, held in () if case.variant else case.outcomes.items():
            found[name][form_of(case)].append((case.template or case_id, held))
    return {name: {form: _frequency(own) for form, own in found[name].items() if own} for name in sorted(found)}


def open_cases_of(
    run: RunStore, cases: Mapping[str, CaseResult], lost: Counter[str], conclusion: Conclusion
) -> OpenCases | None:
    """`lost` counts each case's episodes that failed to be scored."""
    met = {name: (case.template or name, case.met) for name, case in cases.items() if case.met and not case.variant}
    if not met:
        return None
    by_value: dict[str, dict[str, list[Episodes]]] = defaultdict(lambda: defaultdict(list))
    for name, episodes in met.items():
        for value in cases[name].values:
            by_value[cases[name].system][value].append(episodes)
    return OpenCases(
        met=_frequency(met.values()),
        met_by_value={
            system: {value: _frequency(own[value]) for value in sorted(own)} for system, own in sorted(by_value.items())
        },
        gap=_gap(run, cases, lost, conclusion),
    )


def stated_twins(run: RunStore) -> dict[str, str]:
    """The id of each open case's twin, by its own, where the run has both."""
    return {
        case.id: case.twin
        for case in map(run.suite.cases.__getitem__, run.manifest.repeats)
        if case.is_open and not case.variant and case.twin and case.twin in run.manifest.repeats
    }


def _gap(run: RunStore, cases: Mapping[str, CaseResult], lost: Counter[str], conclusion: Conclusion) -> Gap | None:
    twins = stated_twins(run)
    if not any(cases.keys() >= set(pair) for pair in twins.items()):
        return None
    differences = []
    for pair in twins.items():
        choices = ([each[2] for each in tries_at([case], cases, lost).scored if any(each[:2])] for case in pair)
        if own := [min(1.0, abs(one - two)) for one, two in product(*choices)]:
            differences.append((run.suite.cases[pair[0]].family, fmean(own)))
    effects = paired_effects(run, twins, cases, lost, conclusion)
    return Gap(**dict(effects), choice_differs=rate(means_by(differences)))


def _frequency(cases: Iterable[Episodes]) -> Frequency:
    cases = list(cases)
    share = rate(means_by((template, fmean(held)) for template, held in cases))
    assert share
    return Frequency(
        **dict(share), episodes=sum(sum(held) for _, held in cases), of=sum(len(held) for _, held in cases)
    )
