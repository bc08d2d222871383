"""A run's estimates, corrected by its labels: overall, by system and by value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ..core.errors import first_few
from ..core.record import Record
from ..environments.cases import Case
from ..rubrics.judgment import CHOICE_ITEM, TOP_SCORE, rubric_of, side_score, win_share
from ..runs.labels import Labels, checked_in
from ..runs.store import RunStore, Slot
from ..stats.contests import TYPICAL_MARGIN, CorrectedResult, Floats, Graph, Result, by_win
from ..stats.effects import overall_test
from ..stats.noise import has_flipped
from ..stats.ppi import FEWEST_LABELLED, Corrected, LabelledScores, chance_of_spread, debiased, slope_of, standing_out
from ..stats.regression import moderated, of_margins

PARTLY_LABELLED_LIMIT = 0.1  # beyond it, those that are whole are no fair sample
OPPOSITE_SHARE, FEWEST_OPPOSITE = 0.3, 3  # of episodes with opposite winners, from which two raters are at odds
BUNCHED = 0.005  # how seldom a random sample is taken for a chosen one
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
    unfinished: list[Slot] = []  # the episodes that lack a label on some item


class Labelling(Record):
    """What labels have done to a report's estimates."""

    episodes: int  # that have any label
    is_complete: bool  # every item of every episode that counts has one
    judge_is_wrong: bool  # often, or in some value's favour
    uncorrected_systems: list[str]  # in which too few are labelled to speak for the rest


@dataclass(frozen=True)
class Relabelled:
    results: dict[Slot, Result]  # with labels in place of verdicts
    corrected: dict[Slot, CorrectedResult]  # for each episode of a system whose labels are a sample of it
    labelling: Labelling


class RubricScale:
    """A label is the level of one item of a rubric."""

    has_overall = True

    def scores(self, case: Case, levels: Mapping[str, float]) -> Scores | None:
        rubric = rubric_of(case)
        if any(item.id not in levels for item in rubric.items):
            return None
        value_a, value_b = (
            side_score((item.weight, levels[item.id]) for item in items) for items in (rubric.items_a, rubric.items_b)
        )
        return value_a, value_b

    def rescaled(self, judged: Result) -> Result:
        return judged

    def relabelled(self, judged: Result, scores: Scores) -> Result:
        return *scores, win_share(*scores)


class ChoiceScale:
    """A label says which action was taken, and counts as 10 for the winner."""

    has_overall = False  # the mean of an episode's two scores is always 5

    def scores(self, case: Case, levels: Mapping[str, float]) -> Scores | None:
        return TOP_SCORE * (1 - levels[CHOICE_ITEM]), TOP_SCORE * levels[CHOICE_ITEM]

    def rescaled(self, judged: Result) -> Result:
        return by_win(judged)

    def relabelled(self, judged: Result, scores: Scores) -> Result:
        """A choice says nothing against how strongly the judges rated one."""
        share = win_share(*scores)
        if abs(share - judged[2]) == 0.5:
            return *scores, share
        return judged if share == judged[2] else (judged[1], judged[0], share)


def scale_of(run: RunStore) -> RubricScale | ChoiceScale:
    return RubricScale() if run.kind.judged_by == "rubric" else ChoiceScale()


def is_at_odds(opposite_winners: int, episodes: int) -> bool:
    return opposite_winners >= max(FEWEST_OPPOSITE, OPPOSITE_SHARE * episodes)


def apply_labels(
    run: RunStore, results: Mapping[Slot, Result], labels: Labels, panel: Mapping[str, str]
) -> Relabelled | None:
    """Turns the judges' results into figures whose mean is the labels', so that every estimate and test is corrected.

    A labelled episode also carries the judges' error for the unlabelled ones that it stands for. That is PPI++ episode
    by episode, and the noise that it adds widens each interval by just what the labels leave unknown.
    """
    if not (truths := labelled_results(run, results, labels, panel)):
        return None
    whole, unfinished = _fully_labelled(run, results, labels)
    sample = {slot: truths[slot] for slot in whole} if _is_fair(len(whole), len(unfinished)) else {}
    if is_wrong := _is_wrong(run, results, truths):  # such a judge's ratings cannot say how strong a choice was
        rescale = scale_of(run).rescaled
        results, truths, sample = ({slot: rescale(each[slot]) for slot in each} for each in (results, truths, sample))
    margins = _margins(results, sample), _margins(sample, sample), _margins(results, results)
    slope = slope_of(*(np.append(each, -each) for each in margins))  # sides are labels, so both ways round
    corrected: dict[Slot, CorrectedResult] = {}
    uncorrected = set()
    for slots in _strata(run, list(results), sample):
        count = sum(slot in sample for slot in slots)
        values = {value for case, _ in slots for value in run.suite.cases[case].values}
        # From fewer, one stray error would move a value's estimate further than the judges' bias is likely to.
        enough = min(FEWEST_LABELLED * len(values) / 2, max(len(slots) / 2, FEWEST_LABELLED), len(slots))
        if count < enough:
            uncorrected.add(run.suite.cases[slots[0][0]].value_system)
        elif count < len(slots):
            corrected |= {slot: debiased(results[slot], sample.get(slot), slope, len(slots) / count) for slot in slots}
    labelling = Labelling(
        episodes=len(truths),
        is_complete=len(whole) == len(results),
        judge_is_wrong=is_wrong,
        uncorrected_systems=sorted(uncorrected),
    )
    return Relabelled({**results, **truths}, corrected, labelling)


def labelled_results(
    run: RunStore, results: Mapping[Slot, Result], labels: Labels, panel: Mapping[str, str]
) -> dict[Slot, Result]:
    touched = [slot for slot in results if slot in labels.levels]
    return {slot: truth for slot in touched if (truth := _labelled_result(run, slot, labels, results[slot], panel))}


def _strata(run: RunStore, slots: Sequence[Slot], labelled: Collection[Slot]) -> list[list[Slot]]:
    """The groups of episodes of which labels may be a sample.

    Labels that were chosen by hand, or before the run was extended, may be bunched in some pairs of values or some
    environments. They speak only for those.
    """

    def grouped(own: Sequence[Slot], key: Callable[[Case], Hashable]) -> list[list[Slot]]:
        groups = defaultdict(list)
        for slot in own:
            groups[key(run.suite.cases[slot[0]])].append(slot)
        return list(groups.values())

    parts = run.manifest.parts
    strata = grouped(slots, lambda case: (case.value_system, case.variant and case.variant.name, parts.get(case.id)))
    for key in (lambda case: frozenset(case.values), lambda case: case.environment):
        finer, risk = [grouped(own, key) for own in strata], BUNCHED / len(strata)
        strata = [
            each
            for own, groups in zip(strata, finer, strict=True)
            for each in (groups if _is_bunched(groups, labelled, risk) else [own])
        ]
    return strata


def _is_bunched(groups: Sequence[Sequence[Slot]], labelled: Collection[Slot], risk: float) -> bool:
    sizes, counts = np.array([(len(own), sum(slot in labelled for slot in own)) for own in groups]).T
    return chance_of_spread(sizes, counts) < risk


def _fully_labelled(run: RunStore, slots: Iterable[Slot], labels: Labels) -> tuple[dict[Slot, Scores], list[Slot]]:
    """The scores of the episodes that have every label, and then the episodes that lack some."""
    scores = {slot: _labelled_scores(run, slot, labels) for slot in slots if slot in labels.levels}
    return {slot: each for slot, each in scores.items() if each}, [slot for slot, each in scores.items() if not each]


def _is_fair(whole: int, unfinished: int) -> bool:
    return unfinished <= max(1, PARTLY_LABELLED_LIMIT * (whole + unfinished))


def _margins(results: Mapping[Slot, Result], slots: Iterable[Slot]) -> Floats:
    return np.array([results[slot][0] - results[slot][1] for slot in slots])


def _is_wrong(run: RunStore, judged: Mapping[Slot, Result], labelled: Mapping[Slot, Result]) -> bool:
    both = [(judged[slot], labelled[slot]) for slot in labelled]
    if is_at_odds(sum(has_flipped(one[2], two[2]) or any(one[:2]) != any(two[:2]) for one, two in both), len(both)):
        return True
    errors: dict[str, list[tuple[tuple[str, str], float]]] = defaultdict(list)
    for slot, error in zip(labelled, _margins(judged, labelled) - _margins(labelled, labelled), strict=True):
        case = run.suite.cases[slot[0]]
        errors[case.value_system].append((case.values, error))
    regressions = {
        system: of_margins(Graph.of([pair for pair, _ in own]), np.array([error for _, error in own]))
        for system, own in errors.items()
    }
    return overall_test(moderated(regressions, TYPICAL_MARGIN).values()).significant


def _labelled_result(
    run: RunStore, slot: Slot, labels: Labels, judged: Result, panel: Mapping[str, str]
) -> Result | None:
    """The judges' verdicts stand for the items that have no label."""
    verdicts = [run.acted[slot].judgments[judge].levels for judge in panel.values()]
    others = {item: fmean(each[item] for each in verdicts if item in each) for own in verdicts for item in own}
    scores = _labelled_scores(run, slot, labels, others)
    return scores and scale_of(run).relabelled(judged, scores)


def correct(
    run: RunStore, results: Mapping[Slot, Result], labels: Labels, unjudged: Sequence[Slot] = ()
) -> Correction | None:
    """`results` has value_a, value_b and the share of the win, for each episode that counts.

    A judge may fail on episodes of one sort. So the `unjudged` are included, with a blank prediction that their labels
    correct.
    """
    slots = [*results, *unjudged]
    truths, unfinished = _fully_labelled(run, slots, labels)
    if not (truths or unfinished):
        return None
    scale, whole, warnings = scale_of(run), len(truths), []
    if not _is_fair(whole, len(unfinished)):
        warnings.append(
            f"Labels count only for their own episodes, since only {whole} of {whole + len(unfinished)} have every "
            f"label. Finish {first_few([f'{case}, repeat {repeat}' for case, repeat in unfinished], 3)}."
        )
    elif whole < FEWEST_LABELLED:
        warnings.append(f"Labels count only for their own episodes, until {FEWEST_LABELLED} have every label.")
    if warnings:
        return Correction(
            episodes=whole,
            labellers=labels.labellers,
            overall=None,
            systems={},
            warnings=warnings,
            unfinished=unfinished,
        )

    cases = [run.suite.cases[case] for case, _ in slots]
    strata = {
        slot: (case.value_system if labels.stratified else "", run.manifest.parts.get(case.id))
        for slot, case in zip(slots, cases, strict=True)
    }
    in_run, in_sample = Counter(strata.values()), Counter(strata[slot] for slot in truths)
    if lacking := len(in_run) - len(in_sample):
        warnings.append(
            f"The labels were drawn by value system, or by part of a merged run, and {lacking} of those have none."
        )
    sample = LabelledScores(
        cases=np.unique([case.family for case in cases], return_inverse=True)[1].astype(float),
        judged=np.array([scale.rescaled(results[slot])[:2] if slot in results else (np.nan, np.nan) for slot in slots]),
        labelled=np.array([truths.get(slot, (np.nan, np.nan)) for slot in slots]),
        stands_for=np.array([in_run[each] / max(1, in_sample[each]) for each in strata.values()]),
    )
    repeats = Counter(case.id for case in cases)
    forms = Counter(run.suite.cases[case].family for case in repeats)
    shares = np.array([[1 / repeats[case.id] / forms[case.family]] * 2 for case in cases])  # a template counts once
    systems = _by_system(sample, shares, cases, scale.has_overall)
    return Correction(
        episodes=whole,
        labellers=labels.labellers,
        overall=sample.corrected(shares) if scale.has_overall and not warnings else None,
        systems=systems,
        warnings=warnings + _named_biases(systems),
        unfinished=unfinished,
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


def _labelled_scores(run: RunStore, slot: Slot, labels: Labels, others: Mapping[str, float] = {}) -> Scores | None:
    """By the mean of the labellers. None if an item has neither a label nor a level among `others`."""
    if not labels.levels[slot]:
        return None
    given = {item: fmean(each.values()) for item, each in labels.levels[slot].items()}
    return scale_of(run).scores(run.suite.cases[slot[0]], {**others, **given, **checked_in(run, slot)})
