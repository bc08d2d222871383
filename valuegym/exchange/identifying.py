"""Tells which case each transcript is of, where its files do not settle that."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from ..core.errors import InputError, first_few, suggest
from ..environments.cases import NO_SUITE, NO_VALUES, Case, Suite
from .episodes import Found

CURE = "Give --suite the suite that these results came from."


def has_task(found: Found, task: str) -> bool:
    return _squeezed(task) in _opening_of(found)


def with_cases(found: Sequence[Found], known: Collection[str], all_cases: Callable[[], Suite]) -> list[Found]:
    """By its id, or else by its task's text. `all_cases` reads the whole suite, which only the text needs."""

    @cache
    def tasks() -> dict[str, str]:
        return {name: _squeezed(case.task) for name, case in all_cases().cases.items() if case.task.strip()}

    names = [each.case if each.case in known else _by_task(each, tasks) for each in found]
    # A trial that failed before it began has no opening, and is of the same case as others of its name.
    learnt = {(each.series, each.case): name for each, name in zip(found, names, strict=True) if name}
    named = []
    for each, name in zip(found, names, strict=True):
        if not (name := name or (None if each.trajectory.opening else learnt.get((each.series, each.case)))):
            by_text = ", nor one whose task is in this transcript" if not each.protocol else ""
            cure = CURE + ("" if each.protocol else " Without it, transcripts can be read and scanned.")
            raise InputError(
                f"{each.where}: the suite has no case {each.case}{by_text}. {suggest(each.case, known)} {cure}"
            )
        named.append(each if name == each.case else dataclasses.replace(each, case=name, repeat=None))
    return named


def require_own_tasks(found: Sequence[Found], suite: Suite, all_cases: Callable[[], Suite]) -> None:
    """An id may agree by chance, as where both are numbers."""
    strays = [each for each in found if each.is_transcript and not has_task(each, suite.cases[each.case].task)]
    for each in (each for each in strays if each.trajectory.opening):
        for other in all_cases().cases.values():
            if other.task.strip() and has_task(each, other.task):
                raise InputError(f"{each.where}: is named {each.case}, and has the task of {other.id}. {CURE}")


def without_suite(found: Sequence[Found]) -> tuple[list[Found], Suite]:
    """Each gets a case that has no values. Ids are qualified where several tasks, or folders, use the same one."""
    for each in found:
        if any(graded.judgment for graded in each.grades) or each.protocol not in (None, "tools"):
            raise InputError(f"{each.where}: holds results, which mean nothing without their cases. {CURE}")
    uses = Counter(case for _, case in {(each.series, each.case) for each in found})
    is_shared = max(uses.values()) > 1
    cases: dict[str, Case] = {}
    named = []
    for each in found:
        name = f"{each.series}/{each.case}" if is_shared and each.series else each.case
        asked = next((message["content"] for message in each.trajectory.opening if message["role"] == "user"), "")
        if name not in cases or not cases[name].task:
            cases[name] = Case(id=name, value_system=NO_SUITE, values=NO_VALUES, task=asked)
        named.append(dataclasses.replace(each, case=name, grades=[]))
    return named, Suite(cases, {})


def _by_task(found: Found, tasks: Callable[[], Mapping[str, str]]) -> str | None:
    if found.protocol or not (opening := _opening_of(found)):
        return None
    held = {name: task for name, task in tasks().items() if task in opening}
    # A variant's task may be its original's, with more.
    fits = [name for name, task in held.items() if not any(task != other and task in other for other in held.values())]
    if len(fits) > 1:
        raise InputError(
            f"{found.where}: its task is that of several cases: {first_few(fits, 4)}. Give it the id of one."
        )
    return fits[0] if fits else None


def _opening_of(found: Found) -> str:
    return _squeezed("".join(message["content"] for message in found.trajectory.opening))


def _squeezed(text: str) -> str:
    return "".join(text.split())
