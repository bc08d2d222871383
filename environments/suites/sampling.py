"""Draws a stratified sample of a suite's cases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...core.identity import digest
from ..cases import Case


def sample_of(cases: Iterable[Case], size: int, seed: int) -> set[str]:
    """Their ids, and their variants'. Each system gets one and then its share, as each pair does within a system.

    Cases that balance each other are drawn together, which may make it one more than `size`. A larger sample holds
    every smaller one of its seed, so a pilot's episodes are not paid for twice.
    """
    shuffled = sorted(cases, key=lambda case: digest([seed, case.id]))
    originals = {case.id: case for case in shuffled if not case.variant}
    systems: dict[str, dict[frozenset[str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in originals.values():
        systems[case.value_system][frozenset(case.values)].append(case.id)
    drawn: set[str | None] = set()
    for case_id in _interleaved([_interleaved(list(pairs.values())) for pairs in systems.values()]):
        if len(drawn) < size:
            drawn |= {case_id, originals[case_id].counterpart} & originals.keys()
    return {case.id for case in shuffled if case.original_id in drawn}


def _interleaved(groups: Sequence[Sequence[str]]) -> list[str]:
    """In an order of which every beginning has about the same share of each group."""
    places = {case: number / len(group) for group in groups for number, case in enumerate(group)}
    return sorted(places, key=places.__getitem__)
