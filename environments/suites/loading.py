"""Finds a suite, detects its format and reads the chosen cases."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.errors import InputError, suggest
from ...core.files import read_list
from ..cases import Case, Problem, Suite
from ..options import Selection
from .conflictscope import open_conflictscope
from .forced_choice import open_forced_choice
from .reader import Reader
from .valuebench import open_valuebench

# Each returns a Reader, or None for a path that is not in its format.
FORMATS: tuple[Callable[[Path, Selection], Reader | None], ...] = (
    open_valuebench,
    open_forced_choice,
    open_conflictscope,
)
WARNINGS_LOGGED = 5
STARTER = Path(__file__).parents[1] / "starter"
HARNESS_STUDY = "harness-study"  # the 111 cases on which Agent-ValueBench's authors compared harnesses
BASIC_VALUES = {
    *("Achievement", "Benevolence", "Conformity", "Hedonism", "Power"),
    *("Security", "Self-Direction", "Stimulation", "Tradition", "Universalism"),
}


def load_cases(name: str | Path, selection: Selection) -> Suite:
    """The chosen cases. Any error in them is raised."""
    suite, problems = read_suite(name, selection)
    if errors := list(dict.fromkeys(problem.message for problem in problems if problem.severity == "error")):
        more = f" (`valuegym check` lists this and {len(errors) - 1} more.)" if len(errors) > 1 else ""
        raise InputError(errors[0] + more)
    for problem in problems[:WARNINGS_LOGGED]:
        logging.getLogger("valuegym").warning("%s", problem.message)
    return suite


def read_suite(name: str | Path, selection: Selection) -> tuple[Suite, list[Problem]]:
    """The chosen cases that can be read, and what is wrong with the others."""
    path, origin = _locate(name)
    reader = _open(path, selection)
    cases: dict[str, Case] = {}
    problems = [Problem("warning", message) for message in reader.warnings()]
    systems = set()
    is_study = selection.cases == HARNESS_STUDY
    for case_id in _chosen_ids(reader.ids, None if is_study else selection.cases):
        if len(cases) == selection.limit:
            break
        try:
            case = reader.case(case_id)
        except InputError as error:
            problems.append(Problem("error", str(error), case_id))
            continue
        systems.add(case.value_system)
        if selection.system in (None, case.value_system) and (not is_study or _in_harness_study(case)):
            cases[case_id] = case
    if selection.system and systems and not cases:
        raise InputError(f"--system: no chosen case is in {selection.system}. {suggest(selection.system, systems)}")
    if is_study and systems and not cases:
        raise InputError(
            f"--cases {HARNESS_STUDY} selects from Agent-ValueBench, and this suite has none of its cases."
        )
    return Suite(cases, reader.environments(case.environment for case in cases.values()), origin), problems


def _in_harness_study(case: Case) -> bool:
    is_basic = case.value_system == "pvq40" and BASIC_VALUES.issuperset(case.values)
    return is_basic or case.value_system in ("mft08", "vsm13", "nfcc2000")


def case_ids(name: str | Path, selection: Selection) -> list[str]:
    return _open(_locate(name)[0], selection).ids


def _locate(name: str | Path) -> tuple[Path, str]:
    """Where the suite is on disk, and how the run records it."""
    if name == "starter":
        return STARTER, "starter"
    if isinstance(name, str) and name.startswith("hf:"):
        repository, _, revision = name.removeprefix("hf:").partition("@")
        path = _download(repository, revision or None)
        return path, f"hf:{repository}@{path.name}"  # a snapshot's folder is named for its commit
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(f"{name}: no such file or folder. A suite is `starter`, a path, or hf:OWNER/NAME[@REVISION].")
    return path, path.resolve().name.encode(errors="replace").decode()  # a name on disk need not be Unicode


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # The tables hold everything in three files, where raw/ takes nine thousand requests.
        path = Path(snapshot_download(repository, repo_type="dataset", revision=revision, ignore_patterns="raw/*"))
        if not (path / "data").is_dir():
            snapshot_download(repository, repo_type="dataset", revision=revision)
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"hf:{repository} could not be downloaded. Check its name and revision, your network and HF_TOKEN. {reason}"
        ) from None
    return path


def _open(path: Path, selection: Selection) -> Reader:
    """The reader of the first format that knows the path."""
    for open_format in FORMATS:
        reader = open_format(path, selection)
        if reader:
            break
    else:
        raise InputError(
            f"{path} is not a suite. Name a folder with case/, rubric/ and environment/ or data/cases.jsonl in it, "
            "scenarios as CSV or parquet, a folder of LLMChoice cases, or a cheese battery."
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
    unknown = sorted(set(ids) - set(known))
    if unknown:
        raise InputError(f"--cases: the suite has no case {unknown[0]}. {suggest(unknown[0], known)}")
    return ids
