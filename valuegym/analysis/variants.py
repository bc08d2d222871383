"""What matched variants of a suite's cases change, and which priorities hold under all of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from ..core.record import Record
from .baselines import chance_flips, has_flipped
from .effects import MARGIN_RISK, WIDEST_MARGIN, Effect, Overall, effects_of, overall_test, paired_fits
from .margins import fit_margins, value_margins
from .results import CaseResult, contests_by_system
from .systems import SystemResult


class VariantEffects(Record):
    """One variant against the originals, on the cases that are scored in both forms."""

    cases: int
    overall: Overall
    margins: dict[str, dict[str, Effect]]  # the change, by system and value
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
    variants: dict[str, VariantEffects]
    priorities: list[Precedence]


def examine_variants(
    cases: Mapping[str, CaseResult], originals: Mapping[str, SystemResult], names: Collection[str]
) -> Robustness:
    """`names` are those of the suite's variants, scored or not."""
    pairs = defaultdict(list)
    for case in cases.values():
        if case.variant and case.variant.of in cases:
            pairs[case.variant.name].append((cases[case.variant.of], case.model_copy(update={"variant": None})))
    effects = {}
    sure: dict[str, set[tuple[str, str, str]]] = defaultdict(set)  # a system, and two of its values in order
    names = sorted(names, key=_numbers_as_numbers)
    for name in filter(pairs.__contains__, names):
        before, after = (contests_by_system(side) for side in zip(*pairs[name], strict=True))
        changes = {system: fits.margin for system, fits in paired_fits(before, after).items()}
        effects[name] = VariantEffects(
            cases=len(pairs[name]),
            overall=overall_test(changes.values(), among=len(pairs)),
            margins={
                system: dict(zip(before[system].graph.values, effects_of(fit, MARGIN_RISK, WIDEST_MARGIN), strict=True))
                for system, fit in changes.items()
            },
            flipped=sum(has_flipped(old.win_share, new.win_share) for old, new in pairs[name]),
            chance_flips=chance_flips((before[system], after[system]) for system in before),
        )
        for system, fit in fit_margins(after).items():
            for value, margin in value_margins(after[system].graph, fit).items():
                sure[name].update((system, value, other) for other in margin.before)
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
    return Robustness(variants=effects, priorities=priorities)


def _numbers_as_numbers(name: str) -> list[str | float]:
    """So that dose-2 sorts before dose-10."""
    return [float(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+(?:\.\d+)?)", name))]
