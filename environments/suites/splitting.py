"""Parts a suite into cases to train on and cases to test on."""

from collections.abc import Iterable

from ...core.errors import InputError
from ...core.identity import digest
from ..cases import Case
from ..options import Selection


def in_split(cases: Iterable[Case], selection: Selection) -> set[str]:
    """Their ids, given all of the suite. An environment goes one way whole, as does a scenario with its variants."""
    group_of = {case.id: case.environment or case.original_id for case in cases}
    groups = sorted(set(group_of.values()), key=lambda group: digest([selection.split_seed, group]))
    if len(groups) < 2:
        raise InputError("--split needs a suite with at least two environments, or two scenarios.")
    count = min(max(1, round(selection.test_share * len(groups))), len(groups) - 1)
    chosen = set(groups[:count] if selection.split == "test" else groups[count:])
    return {case for case, group in group_of.items() if group in chosen}
