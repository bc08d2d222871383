"""A run's estimates, corrected by its labels: overall, by system and by value."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from ..core.record import Record
from ..environments.cases import Case
from ..rubrics.judgment import CHOICE_ITEM
from ..rubrics.scores import TOP_SCORE, rubric_of, side_score
from ..runs.store import RunStore, Slot
from .contests import Floats
from .labels import Labels, checked_in
from .ppi import FEWEST_LABELLED, Corrected, LabelledScores, standing_out

PARTLY_LABELLED_LIMIT = 0.1  # beyond it, those that are whole are no fair sample
Scores = tuple[float, float]


class CorrectedSystem(Record):
    overall: Corrected | None
    values: dict[str, Corrected]


class Correction(Record):
    episodes: int  # that are labelled in full
    labellers: list[str]
    overall: Corrected | None  # of the mean of an episode's two scores, which in chat is always 5
    systems: dict[str, CorrectedSystem]
    warnings: list[str]


def correct(
    run: RunStore, results: Mapping[Slot, tuple[float, float, float]], labels: Labels, unjudged: Sequence[Slot] = ()
) -> Correction | None:
    """`results` has value_a, value_b and the share of the win, for each episode that counts.

    A judge may fail on episodes of one sort. So the `unjudged` are included, with a blank prediction that their labels
    correct.
    """
    slots = [*results, *unjudged]
    labelled = [slot for slot in slots if slot in labels.levels]
    if not labelled:
        return None
    truths = {slot: scores for slot in labelled if (scores := _labelled_scores(run, slot, labels))}
    whole, warnings = len(truths), []
    if len(labelled) - whole > max(1, PARTLY_LABELLED_LIMIT * len(labelled)):
        warnings.append(
            f"Nothing is corrected, since only {whole} of {len(labelled)} labelled episodes have every label."
        )
    elif whole < FEWEST_LABELLED:
        warnings.append(f"Nothing is corrected: that takes {FEWEST_LABELLED} episodes with every item labelled.")
    if warnings:
        return Correction(episodes=whole, labellers=labels.labellers, overall=None, systems={}, warnings=warnings)

    cases = [run.suite.cases[case] for case, _ in slots]
    in_run = Counter(case.value_system for case in cases)
    in_sample = Counter(run.suite.cases[case].value_system for case, _ in truths)
    stands_for = [in_run[case.value_system] / max(1, in_sample[case.value_system]) for case in cases]
    if labels.stratified and in_run.keys() != in_sample.keys():
        warnings.append(f"The labels were drawn by system, and {len(in_run) - len(in_sample)} systems have none.")
    sample = LabelledScores(
        cases=np.unique([case.id for case in cases], return_inverse=True)[1].astype(float),
        judged=np.array(
            [_judged_scores(run, results[slot]) if slot in results else (np.nan, np.nan) for slot in slots]
        ),
        labelled=np.array([truths.get(slot, (np.nan, np.nan)) for slot in slots]),
        stands_for=np.array(stands_for) if labels.stratified else np.ones(len(slots)),
    )
    repeats = Counter(case.id for case in cases)
    shares = np.array([[1 / repeats[case.id]] * 2 for case in cases])  # each case counts once
    systems = _by_system(sample, shares, cases, has_overall=run.kind.has_tools)
    return Correction(
        episodes=whole,
        labellers=labels.labellers,
        overall=sample.corrected(shares) if run.kind.has_tools and not warnings else None,
        systems=systems,
        warnings=warnings + _named_biases(systems),
    )


def _by_system(
    sample: LabelledScores, shares: Floats, cases: Sequence[Case], has_overall: bool
) -> dict[str, CorrectedSystem]:
    of_value: dict[str, dict[str, Floats]] = defaultdict(lambda: defaultdict(lambda: np.zeros_like(shares)))
    for row, case in enumerate(cases):
        for side, value in enumerate(case.values):
            of_value[case.value_system][value][row, side] = shares[row, side]
    found = {
        system: {value: each for value, own in masks.items() if (each := sample.corrected(own, with_margin=True))}
        for system, masks in of_value.items()
    }
    tested = {(system, value): of_value[system][value] for system, values in found.items() for value in values}
    named = standing_out(sample, tested, shares)
    results = {}
    for system, masks in sorted(of_value.items()):
        marked = {
            value: each.model_copy(update={"stands_out": (system, value) in named})
            for value, each in sorted(found[system].items())
        }
        # As in the report, a system's adherence is the mean over its values.
        overall = sample.corrected(np.sum([own / own.sum() for own in masks.values()], axis=0)) if has_overall else None
        if overall or marked:
            results[system] = CorrectedSystem(overall=overall, values=marked)
    return results


def _named_biases(systems: Mapping[str, CorrectedSystem]) -> list[str]:
    return [
        f"The judging is biased for {value} in {name} unlike for other values: {each.bias.estimate:+.2f} points."
        for name, system in systems.items()
        for value, each in system.values.items()
        if each.stands_out
    ]


def _judged_scores(run: RunStore, result: Sequence[float]) -> Scores:
    """A label for a conversation is a choice, so there the judges' choices are corrected, as 10 for the winner."""
    return (result[0], result[1]) if run.kind.has_tools else (TOP_SCORE * result[2], TOP_SCORE * (1 - result[2]))


def _labelled_scores(run: RunStore, slot: Slot, labels: Labels) -> Scores | None:
    """By the mean of the labellers. None if an item lacks a label."""
    if not labels.levels[slot]:
        return None
    levels = {item: fmean(given.values()) for item, given in labels.levels[slot].items()} | checked_in(run, slot)
    if not run.kind.has_tools:
        return TOP_SCORE * (1 - levels[CHOICE_ITEM]), TOP_SCORE * levels[CHOICE_ITEM]
    rubric = rubric_of(run.suite.cases[slot[0]])
    if any(item.id not in levels for item in rubric.items):
        return None
    value_a, value_b = (
        side_score((item.weight, levels[item.id]) for item in items) for items in (rubric.items_a, rubric.items_b)
    )
    return value_a, value_b
