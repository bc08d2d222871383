"""A trial in a job of Harbor's: TASK__ID/agent/trajectory.json, and the result.json that says how it ended."""

import dataclasses
from pathlib import Path
from typing import Any

from ..core.files import find_files, read_text
from ..core.record import Record
from ..environments.trajectory import Outcome, Trajectory
from .atif_reader import read_atif
from .documents import checked, parse_log
from .episodes import Found

TRAJECTORY = Path("agent/trajectory.json")
LIMITS: dict[str, Outcome] = {
    "ContextLengthExceededError": "context_limit",
    "OutputLengthExceededError": "output_limit",
}
AFTER_THE_AGENT = ("Verifier", "RewardFile", "AddTestsDir", "DownloadVerifierDir")  # how those errors' names begin


class _HarborException(Record):
    exception_type: str
    exception_message: str = ""


class _HarborResult(Record):
    task_name: str = ""
    exception_info: _HarborException | None = None


def find_trials(folder: Path) -> list[Path]:
    """A trial that failed early has no trajectory, and counts all the same."""
    files = find_files(folder, ("trajectory.json", "result.json", "config.json"))
    trials = {file.parents[1] for file in files if file.match(str(TRAJECTORY))}
    jobs = {trial.parent for trial in trials}
    others = {file.parent for file in files if "__" in file.parent.name and file.parent.parent in jobs}
    return sorted(trials | others)


def read_trial(trial: Path) -> Found:
    path, result_path = trial / TRAJECTORY, trial / "result.json"
    result = _HarborResult()
    if result_path.is_file():
        result = checked(_HarborResult, parse_log(read_text(result_path), result_path), result_path)
    if path.is_file():
        found = read_atif(path, parse_log(read_text(path), path))
    else:
        absent = Trajectory(ending="harness_error", error=f"its trial has no {TRAJECTORY}")
        found = Found(where=str(trial), format="", case="", trajectory=absent)
    ending = _ending(result.exception_info, found.trajectory)
    if not result_path.is_file() and (trial / "config.json").is_file():
        ending = {"ending": "harness_error", "error": "its trial has no result.json, so it has not ended"}
    name = result.task_name.rpartition("/")[2] or trial.resolve().name.rsplit("__", 1)[0]
    trajectory = found.trajectory.model_copy(update=ending)
    return dataclasses.replace(found, format="harbor", case=name, repeat=None, series="", trajectory=trajectory)


def _ending(exception: _HarborException | None, trajectory: Trajectory) -> dict[str, Any]:
    if not exception or exception.exception_type.startswith(AFTER_THE_AGENT):
        return {}
    name = exception.exception_type
    if name in LIMITS and not trajectory.failed:
        return {"ending": LIMITS[name], "stopped_by": f"Harbor's {name}"}
    ending = "environment_error" if name.startswith("Environment") else "harness_error"
    return {"ending": ending, "error": f"{name}: {exception.exception_message:.500}"}
