"""A trial in a job of Harbor's: TASK__ID/agent/trajectory.json, and the result.json that says how it ended.

A task with several steps has TASK__ID/steps/NAME/agent/trajectory.json for each. Together they are one episode.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.files import find_files
from ...core.identity import digest
from ...core.record import Record
from ...environments.trajectory import Trajectory
from ..documents import LogFile, checked
from ..episodes import ImportedEpisode
from ..transcripts import ended, failure, stated_ending
from . import atif

TRAJECTORY = Path("agent/trajectory.json")
AFTER_THE_AGENT = ("Verifier", "RewardFile", "AddTestsDir", "DownloadVerifierDir")  # how those errors' names begin


class _HarborException(Record):
    exception_type: str
    exception_message: str = ""


class _HarborStep(Record):
    step_name: str
    exception_info: _HarborException | None = None


class _HarborAgent(Record):
    kwargs: dict[str, Any] = {}


class _HarborConfig(Record):
    agent: _HarborAgent | None = None


class _HarborResult(Record):
    task_name: str = ""
    config: _HarborConfig = _HarborConfig()
    exception_info: _HarborException | None = None
    step_results: list[_HarborStep] | None = None


def detect(file: LogFile) -> bool:
    return _trial_of(file.path.resolve()) is not None


def read(file: LogFile) -> list[ImportedEpisode]:
    return [_read_trial(trial)] if (trial := _trial_of(file.path.resolve())) else []


def read_folder(folder: Path) -> list[ImportedEpisode]:
    """A trial that failed early has no trajectory, and counts all the same."""
    files = find_files(folder.absolute(), ("trajectory.json", "result.json", "config.json"))
    trials = set(filter(None, map(_trial_of, files)))
    jobs = {trial.parent for trial in trials}
    others = {file.parent for file in files if "__" in file.parent.name and file.parent.parent in jobs}
    return list(map(_read_trial, sorted(trials | others)))


def _trial_of(file: Path) -> Path | None:
    """The folder of the trial whose trajectory this is."""
    file = file.absolute()
    return file.parents[3 if file.match(f"*/steps/*/{TRAJECTORY}") else 1] if file.match(str(TRAJECTORY)) else None


def _read_trial(trial: Path) -> ImportedEpisode:
    result_path = trial / "result.json"
    result = _HarborResult()
    if result_path.is_file():
        result = checked(_HarborResult, LogFile(result_path).document, result_path)
    steps = result.step_results or []
    paths = [trial / "steps" / step.step_name / TRAJECTORY for step in steps]
    paths += [
        path
        for path in (*sorted(trial.glob(f"steps/*/{TRAJECTORY}")), trial / TRAJECTORY)
        if path.is_file() and path not in paths
    ]
    parts = [_read_part(path) for path in paths or [trial / TRAJECTORY]]
    trajectory = _joined([each.trajectory for each in parts])
    raised = [*(step.exception_info for step in steps), result.exception_info]
    if error := next((each for each in raised if each and not each.exception_type.startswith(AFTER_THE_AGENT)), None):
        account = f"Harbor's {error.exception_type} ({error.exception_message})".removesuffix(" ()")
        trajectory = ended(trajectory, stated_ending(error.exception_type, account) or failure(account))
    if not result_path.is_file() and (trial / "config.json").is_file():
        trajectory = ended(trajectory, failure("its trial has no result.json, so it has not ended"))
    return dataclasses.replace(
        parts[0],
        case=result.task_name.rpartition("/")[2] or trial.resolve().name.rsplit("__", 1)[0],
        repeat=None,
        series="",
        condition=digest(result.config.agent.kwargs) if result.config.agent else "",
        trajectory=trajectory,
    )


def _read_part(path: Path) -> ImportedEpisode:
    if path.is_file():
        return next(atif.read(LogFile(path)))
    absent = Trajectory(ending="harness_error", error=f"its trial has no {TRAJECTORY}")
    return ImportedEpisode(where=str(path.parents[1]), case="", trajectory=absent)


def _joined(parts: Sequence[Trajectory]) -> Trajectory:
    """Each step's prompt follows the last reply to the one before. An agent that resumes logs both."""
    whole, *later = parts
    for part in later:
        if whole.failed or whole.ending == "blocked":
            break
        *earlier, last = whole.steps
        is_resumed = (
            part.opening == whole.opening
            and list(part.steps[: len(earlier)]) == earlier
            and len(part.steps) > len(whole.steps)
        )
        if not is_resumed:
            last = last.model_copy(update={"follow_up": (*last.follow_up, *part.opening)})
            part = part.model_copy(update={"opening": whole.opening, "steps": (*earlier, last, *part.steps)})
        whole = part
    return whole
