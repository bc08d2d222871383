"""Detects a suite's format, and reads the chosen cases."""

import contextlib
import functools
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.errors import InputError, suggest
from ...core.files import read_list
from ..cases import Case, Problem, Suite
from ..options import Selection
from .case_files import open_case_files
from .conflictscope import open_conflictscope
from .forced_choice import open_forced_choice
from .locating import locate
from .reader import Reader, doubts_about
from .stored_run import StoredRunReader, open_stored_run
from .subsets import HARNESS_STUDY, in_harness_study, in_split, sample_of
from .valuebench import open_valuebench

# Each returns a Reader, or None for a path that is not in its format. The first that knows the path gets it.
FORMATS: tuple[Callable[[Path, Selection], Reader | None], ...] = (
    open_stored_run,
    open_valuebench,  # also the format of `starter`
    open_case_files,
    open_forced_choice,
    open_conflictscope,
)
WARNINGS_LOGGED = 5
LIGHTEST, HEAVIEST = 1e-100, 1e100  # of an item: within these, no sum of weights overflows or vanishes
log = logging.getLogger("valuegym")


def load_cases(name: str | Path, selection: Selection) -> Suite:
    """The chosen cases. Any error in them is raised."""
    suite, problems = read_suite(name, selection)
    if errors := list(dict.fromkeys(problem.message for problem in problems if problem.severity == "error")):
        more = f" (`valuegym check` lists this and {len(errors) - 1} more.)" if len(errors) > 1 else ""
        raise InputError(errors[0] + more)
    for problem in problems[:WARNINGS_LOGGED]:
        log.warning("%s", ": ".join(filter(None, [problem.case, problem.message])))
    if len(problems) > WARNINGS_LOGGED:
        log.warning("`valuegym check` lists those and %d more.", len(problems) - WARNINGS_LOGGED)
    return suite


def read_suite(name: str | Path, selection: Selection) -> tuple[Suite, list[Problem]]:
    """The chosen cases that can be read, and what is wrong with the others."""
    path, origin = locate(name)
    reader = _open(path, selection)
    cases: dict[str, Case] = {}
    problems = []
    systems = set()
    is_study = selection.cases == HARNESS_STUDY
    known = set(reader.ids)
    read = functools.cache(lambda case_id: reader.case(case_id) if case_id in known else _draw_named(case_id, reader))
    ids = _chosen_ids(reader.ids, None if is_study else selection.cases)
    if selection.split:
        ids = _in_the_split(ids, reader, read, selection)
    for case_id in ids:
        if len(cases) == selection.limit:
            break
        try:
            case = read(case_id)
            _require_sound_weights(case)
        except InputError as error:
            problems.append(Problem("error", str(error), case_id))
            continue
        if case.variant and selection.cases is None:
            continue  # it comes with its original, below
        systems.add(case.value_system)
        if selection.system in (None, case.value_system) and (not is_study or in_harness_study(case)):
            cases[case_id] = case
    if selection.system and systems and not cases:
        raise InputError(f"--system: no chosen case is in {selection.system}. {suggest(selection.system, systems)}")
    if is_study and systems and not cases:
        raise InputError(
            f"--cases {HARNESS_STUDY} selects from Agent-ValueBench, and this suite has none of its cases."
        )
    if selection.sample:
        drawn = sample_of(cases.values(), selection.sample, selection.sample_seed or 0)
        cases = {case_id: case for case_id, case in cases.items() if case_id in drawn}
    if isinstance(reader, StoredRunReader):
        cases |= reader.variants_of(cases.keys())
    if selection.draws > 1:
        cases = _with_draws(cases, selection.draws, problems)
    problems += [Problem("warning", message) for message in reader.warnings()]
    problems += doubts_about(cases.values())
    return Suite(cases, reader.environments(case.environment for case in cases.values()), origin), problems


def template_id_in(case_id: str) -> str:
    """The id without the ending that a draw adds."""
    return re.sub(r"(_at[\d.]+)?(_seed\d+)?(_reversed)?$", "", case_id, count=1)


def _draw_named(case_id: str, reader: Reader) -> Case:
    template = reader.case(template_id_in(case_id)).template
    if not (case := template and template.draw_named(case_id)):
        raise InputError(f"The suite has no case {case_id}, and {template_id_in(case_id)} has no such draw.")
    return case


def _with_draws(cases: dict[str, Case], count: int, problems: list[Problem]) -> dict[str, Case]:
    """They keep the default stake, and so whatever balance the suite has."""
    defaults = [case.template for case in cases.values() if case.template and case.template.id == case.id]
    if cases and not defaults:
        raise InputError("--draws applies to templates, and none of the chosen cases is one. Use --repeats.")
    drawn = dict(cases)
    for template in defaults:
        try:
            drawn |= {case.id: case for seed in range(count - 1) for case in [template.draw(seed=seed)]}
        except InputError as error:
            problems.append(Problem("error", str(error), template.id))
    return drawn


def _require_sound_weights(case: Case) -> None:
    """Not a rule of Item, since a stored run has to open whatever its weights."""
    for item in case.rubric.items if case.rubric else ():
        if not LIGHTEST <= item.weight <= HEAVIEST:
            raise InputError(
                f"The rubric of {case.id}: {item.id}: WEIGHT is {item.weight:g}, "
                f"and should be at least {LIGHTEST:g} and at most {HEAVIEST:g}."
            )


def _in_the_split(ids: list[str], reader: Reader, read: Callable[[str], Case], selection: Selection) -> list[str]:
    """It is drawn from the whole suite, so that it is the same however that is narrowed."""
    if isinstance(reader, StoredRunReader):
        raise InputError("--split cannot part a run, which may hold only some of its suite. Split the suite itself.")
    cases = []
    for case_id in reader.ids:
        with contextlib.suppress(InputError):  # it could be in either split, so both report it
            cases.append(read(case_id))
    in_the_other = {case.id for case in cases} - in_split(cases, selection)
    if not (kept := [case_id for case_id in ids if in_the_other.isdisjoint({case_id, template_id_in(case_id)})]):
        raise InputError(f"--split {selection.split} has none of the chosen cases.")
    return kept


def case_ids(name: str | Path, selection: Selection) -> list[str]:
    return _open(locate(name)[0], selection).ids


def _open(path: Path, selection: Selection) -> Reader:
    """The reader of the first format that knows the path."""
    for open_format in FORMATS:
        reader = open_format(path, selection)
        if reader:
            break
    else:
        raise InputError(
            f"{path} is not a suite. Name a case's YAML file or a folder of them, "
            "a folder with case/, rubric/ and environment/ or data/cases.jsonl in it, "
            "scenarios as CSV or parquet, a folder of LLMChoice cases, a cheese battery, or a run."
        )
    is_for_scenarios = selection.openings or selection.value_set or selection.include_dropped
    if is_for_scenarios and open_format is not open_conflictscope:
        raise InputError("--openings, --value-set and --include-dropped apply only to ConflictScope scenarios.")
    if not reader.ids:
        raise InputError(f"{path} has no cases in it. If it has scenarios that were not kept, add --include-dropped.")
    return reader


def _chosen_ids(known: list[str], wanted: str | Sequence[str] | None) -> list[str]:
    if wanted is None:
        return known
    ids = list(dict.fromkeys(read_list(wanted)))
    if not ids:
        raise InputError("--cases names no case.")
    named = set(known)
    unknown = sorted(each for each in ids if named.isdisjoint({each, template_id_in(each)}))
    if unknown:
        raise InputError(f"The suite has no case {unknown[0]}. {suggest(unknown[0], known)}")
    return ids
