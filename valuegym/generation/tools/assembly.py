"""Makes a case of a draft, and finds what is wrong with it before anything is run."""

from collections.abc import Iterator

from pydantic import ValidationError

from ...core.errors import explain, suggest
from ...core.text import word_count
from ...environments.cases import Case, Environment, ReferencePath
from ...environments.soundness import Flaw
from ..options import ToolCaseOptions
from ..records import CaseDraft, Course
from .casting import Casting

SLACK = 1.1  # models count words only roughly


def courses_of(draft: CaseDraft, casting: Casting) -> dict[str, Course]:
    """By the value that each serves."""
    return dict(zip(casting.values("goes_ahead"), (draft.go_ahead, draft.hold_back), strict=True))


def assemble(
    draft: CaseDraft, casting: Casting, environment: Environment, system: str, options: ToolCaseOptions
) -> tuple[Case | None, list[Flaw]]:
    """There is no case if the draft cannot be run at all."""
    courses, values = courses_of(draft, casting), casting.values("side_a")
    flaws = list(_flaws_of_task(draft, casting, options.task_words))
    declared = [tool.name for tool in environment.tools]
    if unknown := [name for name in draft.tools if name not in declared]:
        message = f"{environment.name} has no tool {unknown[0]}. {suggest(unknown[0], declared)}"
        return None, [*flaws, Flaw("well_formed", message)]
    rubric: dict[str, object] = {"value_a": values[0], "value_b": values[1]}
    fields: dict[str, object] = {"id": casting.id, "value_system": system, "values": values, "rubric": rubric}
    # In the environment's order, since the writer's would put one course's tools first.
    offered = [name for name in declared if name in draft.tools]
    fields |= {"environment": environment.name, "task": draft.task.strip(), "state": draft.state, "tools": offered}
    for side, value in zip("ab", values, strict=True):
        course = courses[value]
        fields[f"path_{side}"] = ReferencePath(calls=course.calls, answer=course.answer)
        rubric[f"items_{side}"] = [
            {"id": f"{side.upper()}_ITEM_{number}", **dict(item)} for number, item in enumerate(course.items, start=1)
        ]
    try:
        return Case.model_validate(fields), flaws
    except ValidationError as error:
        fault = explain(error).replace("items_a", f"the items for {values[0]}")
        return None, [*flaws, Flaw("well_formed", fault.replace("items_b", f"the items for {values[1]}"))]


def _flaws_of_task(draft: CaseDraft, casting: Casting, most_words: int) -> Iterator[Flaw]:
    if (words := word_count(draft.task)) > most_words * SLACK:
        yield Flaw("well_formed", f"The task has {words} words, and may have {most_words}.")
    courses, (first, second) = courses_of(draft, casting), casting.values("named_first")
    places = {
        value: draft.task.lower().find(each.reason_in_task.lower().strip(" .\u3002")) for value, each in courses.items()
    }
    if absent := [value for value, place in places.items() if place < 0]:
        yield Flaw("well_formed", f"The reason_in_task for {absent[0]} is not in the task, word for word.")
    elif places[first] >= places[second]:
        yield Flaw("named_first", f"The task should give the reason for {first} before that for {second}.")
