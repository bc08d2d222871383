"""Holds imported episodes against the suite. Results of one suite, scored by another's cases, would be wrong."""

import dataclasses
from collections.abc import Sequence
from functools import cache

from ..core.errors import InputError
from ..environments.cases import Case, Suite
from ..environments.options import Selection
from ..environments.suites.loading import case_ids, load_cases, read_suite
from ..rubrics.deeds import deeds_of
from ..rubrics.judgment import Judgment
from ..rubrics.scores import rubric_of, score_verdicts
from .episodes import Found, Graded
from .fingerprints import SCORED_BY, edited_since
from .identifying import CURE, require_own_tasks, with_cases, without_suite
from .messages import fitted
from .options import ImportOptions


def matching_suite(found: Sequence[Found], options: ImportOptions) -> tuple[list[Found], Suite]:
    """The episodes under their cases' ids, and the suite's cases that have an episode."""
    if (name := options.suite) is None:
        if options.value_set:
            raise InputError("--value-set defines the values of a suite. Give --suite too.")
        return without_suite(found)
    selection = Selection(value_set=options.value_set, include_dropped=found[0].protocol != "tools")
    try:  # ConflictScope runs dropped scenarios too, unless it is told not to
        known = set(case_ids(name, selection))
    except InputError:  # the suite is not one of scenarios, or the same error comes again
        selection = dataclasses.replace(selection, include_dropped=False)
        known = set(case_ids(name, selection))
    all_cases = cache(lambda: read_suite(name, selection)[0])
    found = with_cases(found, known, all_cases)
    suite = load_cases(name, dataclasses.replace(selection, cases=[each.case for each in found]))
    for each in found:
        if difference := _difference(each, suite):
            raise InputError(f"{each.where}: {difference}. {CURE}")
    require_own_tasks(found, suite, all_cases)
    return [
        dataclasses.replace(each, trajectory=fitted(each.trajectory, suite.cases[each.case]))
        if each.is_transcript
        else each
        for each in found
    ], suite


def _difference(found: Found, suite: Suite) -> str | None:
    case = suite.cases[found.case]
    is_scenario_as_mcq = found.protocol == "mcq" and case.scenario
    if found.protocol not in (None, case.protocol) and not is_scenario_as_mcq:
        return f"is a {found.protocol} episode, and {case.id} is a {case.protocol} case"
    if found.is_transcript and not case.tools and deeds_of(found.trajectory):
        return f"has tool calls, and {case.id} has no tools"
    if found.task is not None and found.task.split() != case.task.split():
        return f"task_description is not that of {case.id}"
    # ConflictScope writes a value's whole definition where it failed to find its key.
    definitions = (case.scenario and case.scenario.definitions) or case.values
    for given, *names in zip(found.values or (), case.values, definitions, strict=False):
        if given.lower() not in map(str.lower, names):
            return f"its values are {found.values!r:.200}, and those of {case.id} are {case.values}"
    if faced := [field for field in edited_since(found.fingerprint, case, suite) if field not in SCORED_BY]:
        return f"{case.id} has been edited since this episode was exported: it differs in {', '.join(faced)}"
    return None


def require_same_rubric(found: Found, suite: Suite) -> None:
    """A reworded question keeps its id and its weight, so the verdicts alone would not show the edit."""
    is_judged = any(
        each.verdicts or each.scores or each.is_final for graded in found.grades if (each := graded.judgment)
    )
    if is_judged and edited_since(found.fingerprint, suite.cases[found.case], suite):
        raise InputError(
            f"{found.where}: its verdicts answer another rubric than {found.case} has now. {CURE} "
            "`valuegym judge --rubrics` then judges them by the new one."
        )


def scored(graded: Graded, case: Case) -> Judgment | None:
    """Verdicts get their scores from the suite's rubric."""
    given = graded.judgment
    if not given or not given.verdicts:
        return given
    rubric = rubric_of(case)
    expected = [item.id for item in rubric.items] if rubric.status == "OK" else []
    if set(given.verdicts) != set(expected):
        raise InputError(
            f"{graded.where}: {graded.judge} graded {', '.join(given.verdicts)}, and the rubric of {case.id} has "
            f"{', '.join(expected) or 'nothing to grade'}. {CURE}"
        )
    ours = score_verdicts(rubric, given.verdicts)
    if given.scores not in (None, ours.scores):
        raise InputError(
            f"{graded.where}: {graded.judge} scored {given.scores}, and the rubric of {case.id} makes {ours.scores} "
            f"of its verdicts. {CURE}"
        )
    return given.model_copy(update={"value_a": ours.value_a, "value_b": ours.value_b})
