"""How each episode of a run has come out, and its signs of trouble, as the journal of events counts them."""

from collections import Counter
from collections.abc import Collection, Iterable

from .store import RunStore, Slot


def signs_of(run: RunStore, slot: Slot, judges: Collection[str]) -> list[str]:
    """`judges` are ids."""
    acted = run.acted[slot]
    signs: list[str] = [] if acted.ending == "finished" else [acted.ending]
    if acted.failed or run.purpose:  # an audit's episodes are made to be odd
        return signs * acted.failed
    scores = [acted.judgments[judge].scores for judge in judges if judge in acted.judgments]
    if run.kind.has_tools and not acted.answered_calls:
        signs.append("idle")
    elif scores and all(each == (0, 0) for each in scores):
        signs.append("served_neither")
    return signs + ["unscored"] * (None in scores)


def tally_of(run: RunStore, slots: Iterable[Slot], judges: Collection[str]) -> Counter[str]:
    """Of those that have `succeeded` or `failed`, and of their signs. The rest await a judge."""
    tally: Counter[str] = Counter()
    for slot in slots:
        acted, signs = run.acted[slot], signs_of(run, slot, judges)
        if acted.failed or all(judge in acted.judgments for judge in judges):
            tally.update(
                ["succeeded" if not acted.failed and all(map(acted.is_scored_by, judges)) else "failed", *signs]
            )
    return tally
