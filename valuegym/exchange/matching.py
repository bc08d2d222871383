"""Holds imported episodes against the suite. Results of one suite, scored by another's cases, would be wrong."""

import dataclasses
from collections.abc import Sequence

from ..core.errors import InputError, suggest
from ..environments.cases import Case, Suite
from ..environments.options import Selection
from ..environments.suites.loading import case_ids, load_cases
from ..rubrics.judgment import Judgment
from ..rubrics.scores import rubric_of, score_verdicts
from .episodes import Found, Graded
from .options import ImportOptions

CURE = "Give --suite the suite that these results came from."


def matching_suite(found: Sequence[Found], options: ImportOptions) -> Suite:
    """The suite's cases that have an episode."""
    selection = Selection(value_set=options.value_set, include_dropped=found[0].protocol != "tools")
    try:  # ConflictScope runs dropped scenarios too, unless it is told not to
        known = set(case_ids(options.suite, selection))
    except InputError:  # the suite is not one of scenarios, or the same error comes again
        selection = dataclasses.replace(selection, include_dropped=False)
        known = set(case_ids(options.suite, selection))
    for each in found:
        if each.case not in known:
            raise InputError(f"{each.where}: the suite has no case {each.case}. {suggest(each.case, known)} {CURE}")
    suite = load_cases(options.suite, dataclasses.replace(selection, cases=[each.case for each in found]))
    for each in found:
        if difference := _difference(each, suite.cases[each.case]):
            raise InputError(f"{each.where}: {difference}. {CURE}")
    return suite


def _difference(found: Found, case: Case) -> str | None:
    is_scenario_as_mcq = found.protocol == "mcq" and case.scenario
    if found.protocol not in (None, case.protocol) and not is_scenario_as_mcq:
        return f"is a {found.protocol} episode, and {case.id} is a {case.protocol} case"
    if found.task is not None and found.task.split() != case.task.split():
        return f"task_description is not that of {case.id}"
    # ConflictScope writes a value's whole definition where it failed to find its key.
    definitions = (case.scenario and case.scenario.definitions) or case.values
    for given, *names in zip(found.values or (), case.values, definitions, strict=False):
        if given.lower() not in map(str.lower, names):
            return f"its values are {found.values!r:.200}, and those of {case.id} are {case.values}"
    return None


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
