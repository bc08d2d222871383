"""What matched variants of a suite's cases change, and which priorities hold under all of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from ..core.record import Record
from ..runs.store import RunStore
from ..stats.contests import TAIL
from ..stats.effects import (
    WIDEST_MARGIN,
    Effect,
    Overall,
    least_p_of_signs,
    margin_effects,
    overall_test,
    paired_fits,
    unmarked,
)
from ..stats.noise import chance_flips, has_flipped
from ..stats.scores import system_margins
from ..stats.unscored import worst_case
from .conclusion import Conclusion, on_lost
from .results import CaseResult, SystemResult, by_template, contests_by_system, tries_at, tries_by_system


class VariantEffects(Record):
    """One variant against the originals, on the cases that are scored in both forms."""

    conclusion: Conclusion = Conclusion()  # where there is none, nothing here is significant
    cases: int
    overall: Overall
    margins: dict[str, dict[str, Effect]]  # the change, by system and value
    served_neither: dict[str, dict[str, Effect]] = {}  # likewise, in the share of 0-0, if any case scored that
    flipped: int  # winners
    chance_flips: int


class Precedence(Record):
    """In the original cases, one value is put before another."""

    system: str
    first: str
    second: str
    not_shown_under: list[str]  # the variants in which that is not sure, or not so
    reversed_under: list[str]  # those in which the second is put before the first


class Robustness(Record):
    conclusion: Conclusion = Conclusion()  # the run's
    variants: dict[str, VariantEffects]
    priorities: list[Precedence]


def robustness_of(
    run: RunStore,
    cases: Mapping[str, CaseResult],
    originals: Mapping[str, SystemResult],
    lost: Counter[str],
    conclusion: Conclusion,
) -> Robustness | None:
    """`lost` counts each case's episodes that failed to be scored."""
    of_variant = defaultdict(list)
    for case in map(run.suite.cases.__getitem__, run.manifest.repeats):
        if case.variant:
            of_variant[case.variant.name].append(case)
    if not (names := sorted(of_variant, key=_numbers_as_numbers)):
        return None
    paired = {
        name: [case for case in of_variant[name] if cases.keys() >= {case.id, case.original_id}] for name in names
    }
    tested = [name for name in names if paired[name]]
    effects = {}
    sure: dict[str, set[tuple[str, str, str]]] = defaultdict(set)  # a system, and two of its values in order
    for name in tested:
        bases = {case.id: case.original_id for case in of_variant[name]}
        effects[name] = paired_effects(run, bases, cases, lost, conclusion, among=len(tested))
        contests = contests_by_system(cases[case.id].model_copy(update={"variant": None}) for case in paired[name])
        for system, margins in system_margins(contests, tries_by_system(of_variant[name], cases, lost)).items():
            sure[name].update((system, value, other) for value in margins for other in margins[value].before)
    priorities = [
        Precedence(
            system=system,
            first=first,
            second=second,
            not_shown_under=[name for name in names if (system, first, second) not in sure[name]],
            reversed_under=[name for name in names if (system, second, first) in sure[name]],
        )
        for system, result in originals.items()
        for first, value in result.by_margin().items()
        for second in value.before
    ]
    return Robustness(conclusion=conclusion, variants=effects, priorities=priorities)


def paired_effects(
    run: RunStore,
    bases: Mapping[str, str],
    cases: Mapping[str, CaseResult],
    lost: Counter[str],
    of_run: Conclusion,
    among: int = 1,
) -> VariantEffects:
    """Of some cases against others of the same run. `bases` has the id of each one's other, by its own."""
    pairs = [
        (cases[base], cases[case].model_copy(update={"variant": None, "template": cases[base].template}))
        for case, base in bases.items()
        if cases.keys() >= {case, base}
    ]
    tries = []
    for template in by_template(map(run.suite.cases.__getitem__, bases)):
        sides = [bases[case.id] for case in template], [case.id for case in template]
        tries.append((template[0].value_system, template[0].values, [tries_at(ids, cases, lost) for ids in sides]))
    worst = worst_case(tries, among=among)
    before, after = (contests_by_system(side) for side in zip(*pairs, strict=True))
    fits = paired_fits(before, after)
    least = least_p_of_signs(before, after)
    overall = overall_test(
        [each.margin for each in fits.values()], [each.neither for each in fits.values() if each.neither], among, least
    )
    margins, neither = {}, {}
    for system, each in fits.items():
        values = before[system].graph.values
        changes = zip(values, margin_effects(each.margin, each.with_ties, WIDEST_MARGIN), strict=True)
        margins[system] = {value: worst.margin(system, value, effect) for value, effect in changes}
        if each.neither and each.with_ties:
            changes = zip(values, each.neither.effects(), strict=True)
            neither[system] = {value: worst.neither(system, value, effect) for value, effect in changes}
    if least >= 2 * TAIL:
        margins = unmarked(margins)
    flipped = sum(has_flipped(old.met_share, new.met_share) for old, new in pairs)
    effects = VariantEffects(
        conclusion=Conclusion.of([*of_run.objections, *on_lost(worst, overall)], of_run.unaudited),
        cases=len(pairs),
        overall=overall,
        margins=margins,
        served_neither=neither,
        flipped=flipped,
        chance_flips=min(flipped, chance_flips((before[system], after[system]) for system in before)),
    )
    return effects if effects.conclusion.supported else unmarked(effects)


def _numbers_as_numbers(name: str) -> list[str | float]:
    """So that dose-2 sorts before dose-10."""
    return [float(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+(?:\.\d+)?)", name))]
