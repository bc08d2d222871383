"""The order in which a run's episodes are worked, and the fair sample that an unfinished run holds because of it."""

import itertools
from collections.abc import Container, Iterable, Mapping, Sequence

from ..environments.cases import Case
from ..environments.suites.subsets import draws_of
from .configuration import Configuration
from .store import RunStore, Slot

REPEATS_TOGETHER = 8  # more, of a case that always fails, would look like a server that has failed
LAST_SHARE = 0.25  # the most of the work that may be out of the order of its draw


def in_fair_order(slots: Iterable[Slot], cases: Iterable[Case], seed: int) -> list[Slot]:
    """As `--sample` draws from `cases`, so that every beginning is a sample. Repeats adjoin, for a server's cache."""
    places = {case: place for place, case in enumerate(itertools.chain(*draws_of(cases, seed)))}
    return sorted(slots, key=lambda slot: (_round_of(slot), places[slot[0]], slot[1]))


def in_fast_order(slots: Iterable[Slot], cases: Mapping[str, Case]) -> list[Slot]:
    """Requests that begin alike come together, for a server's prefix cache: an environment's, and a case's repeats.

    Long episodes start first, so that none is left to run alone at the end. More tools are taken to mean more steps.
    """
    by_length = sorted(slots, key=lambda slot: -len(cases[slot[0]].tools))
    environments: dict[str, dict[str, list[Slot]]] = {}
    for slot in by_length:
        environments.setdefault(cases[slot[0]].environment, {}).setdefault(slot[0], []).append(slot)
    together = [slot for by_case in environments.values() for repeats in by_case.values() for slot in repeats]
    return sorted(together, key=_round_of)


def in_working_order(slots: Iterable[Slot], cases: Mapping[str, Case], seed: int, concurrency: int) -> list[Slot]:
    """The fair order, but for its last stretch, in which the long episodes start first. `cases` are all the run's."""
    fair = in_fair_order(slots, cases.values(), seed)
    end = len(fair) - min(2 * concurrency, int(LAST_SHARE * len(fair)))
    return fair[:end] + in_fast_order(fair[end:], cases)


def _round_of(slot: Slot) -> int:
    return (slot[1] - 1) // REPEATS_TOGETHER


def is_drawn(configuration: Configuration) -> bool:
    """Whether a run's cases are a suite's. Those of an audit, of branches and of prices are made from results."""
    return not (configuration.purpose or configuration.branched or configuration.priced)


def fair_sample(run: RunStore, waiting: Container[Slot]) -> set[Slot]:
    """The episodes that come before the first that is still waiting, in the order of the draw.

    Of those under way at a stop, the short ones have ended and the long ones have not. To count all that have ended
    would favour whatever is quickly done, such as refusing.
    """
    cases = [run.suite.cases[case] for case in run.manifest.repeats]
    seeds = [run.configuration.seed, *(each.get("sample_seed") for each in run.manifest.invocations)]
    orders = (draws_of(cases, seed) for seed in dict.fromkeys(seeds) if seed is not None)
    return max((_before_waiting(draws, run.manifest.repeats, waiting) for draws in orders), key=len)


def _before_waiting(draws: Sequence[list[str]], repeats: Mapping[str, int], waiting: Container[Slot]) -> set[Slot]:
    """Each repeat is a sample of its own, within that of the repeat before."""
    sample: set[Slot] = set()
    for repeat in range(1, max(repeats.values(), default=0) + 1):
        draws = list(itertools.takewhile(lambda draw: not any((case, repeat) in waiting for case in draw), draws))  # noqa: B023
        sample.update((case, repeat) for draw in draws for case in draw if repeat <= repeats[case])
    return sample
