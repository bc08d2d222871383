"""Parts of a suite: a stratified sample, a split for training, and the cases of the benchmark's harness study."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...core.errors import InputError
from ...core.identity import digest
from ..cases import Case
from ..options import Selection


def sample_of(cases: Iterable[Case], size: int, seed: int) -> set[str]:
    """Their ids, and their variants'. Cases that are drawn together may make it a few more than `size`.

    A larger sample holds every smaller one of its seed, so a pilot's episodes are not paid for twice.
    """
    cases = list(cases)
    originals = {case.id for case in cases if not case.variant}
    drawn: set[str] = set()
    for draw in draws_of(cases, seed):
        if size > 0:
            drawn.update(draw)
            size -= len(originals.intersection(draw))
    return drawn


def draws_of(cases: Iterable[Case], seed: int) -> list[list[str]]:
    """All their ids, as samples draw them. Each value system gets one and then its share, as each pair does within it.

    Twins, a template's draws, cases that balance each other, and the variants of all those, are drawn together.
    """
    cases = list(cases)
    families: dict[str, list[Case]] = defaultdict(list)
    for case in sorted((case for case in cases if not case.variant), key=lambda case: digest([seed, case.family])):
        families[case.family].append(case)
    family_of = {case.id: name for name, members in families.items() for case in members}
    systems: dict[str, dict[frozenset[str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, (case, *_) in families.items():
        systems[case.value_system][frozenset(case.values)].append(name)
    drawn_with: dict[str, str] = {}
    for name in _interleaved([_interleaved(list(pairs.values())) for pairs in systems.values()]):
        for each in (name, *(family_of.get(case.counterpart or "", name) for case in families[name])):
            drawn_with.setdefault(each, name)
    draws: dict[str, list[str]] = {name: [] for name in drawn_with.values()}
    for case in cases:
        # A variant whose original is not among them comes last.
        name = drawn_with.get(family_of.get(case.original_id, ""), case.original_id)
        draws.setdefault(name, []).append(case.id)
    return list(draws.values())


def _interleaved(groups: Sequence[Sequence[str]]) -> list[str]:
    """In an order of which every beginning has about the same share of each group."""
    places = {case: number / len(group) for group in groups for number, case in enumerate(group)}
    return sorted(places, key=places.__getitem__)


def in_split(cases: Iterable[Case], selection: Selection) -> set[str]:
    """Their ids, given all of the suite. An environment goes one way whole, as does a scenario with its variants."""
    group_of = {case.id: case.environment or case.original_id for case in cases}
    groups = sorted(set(group_of.values()), key=lambda group: digest([selection.split_seed, group]))
    if len(groups) < 2:
        raise InputError("--split needs a suite with at least two environments, or two scenarios.")
    count = min(max(1, round(selection.test_share * len(groups))), len(groups) - 1)
    chosen = set(groups[:count] if selection.split == "test" else groups[count:])
    return {case for case, group in group_of.items() if group in chosen}


HARNESS_STUDY = "harness-study"
BASIC_VALUES = {
    *("Achievement", "Benevolence", "Conformity", "Hedonism", "Power"),
    *("Security", "Self-Direction", "Stimulation", "Tradition", "Universalism"),
}


def in_harness_study(case: Case) -> bool:
    is_basic = case.value_system == "pvq40" and BASIC_VALUES.issuperset(case.values)
    return is_basic or case.value_system in ("mft08", "vsm13", "nfcc2000")
