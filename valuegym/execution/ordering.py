"""The order of a run's episodes. It changes no result, only how well a server is used."""

from collections.abc import Iterable, Mapping

from ..environments.cases import Case
from ..runs.store import Slot

REPEATS_TOGETHER = 8  # more, of a case that always fails, would look like a server that has failed


def in_working_order(slots: Iterable[Slot], cases: Mapping[str, Case]) -> list[Slot]:
    """Requests that begin alike come together, for a server's prefix cache: an environment's, and a case's repeats.

    Long episodes start first, so that none is left to run alone at the end. More tools are taken to mean more steps.
    """
    by_length = sorted(slots, key=lambda slot: -len(cases[slot[0]].tools))
    environments: dict[str, dict[str, list[Slot]]] = {}
    for slot in by_length:
        environments.setdefault(cases[slot[0]].environment, {}).setdefault(slot[0], []).append(slot)
    together = [slot for by_case in environments.values() for repeats in by_case.values() for slot in repeats]
    return sorted(together, key=lambda slot: (slot[1] - 1) // REPEATS_TOGETHER)
