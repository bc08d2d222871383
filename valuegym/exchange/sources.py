"""Finds the episodes under a path, and detects their format."""

from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.files import find_files, read_text
from ..core.tables import TABLE_SUFFIXES
from .atif_reader import read_atif
from .conflictscope import read_conflictscope
from .documents import RESULT_SUFFIX, TRAJECTORY_SUFFIXES, parse_log, stem_of
from .episodes import Found
from .valuebench import read_call_log, read_trajectory
from .valuebench_results import read_result


def find_episodes(path: Path) -> list[Found]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    try:
        found = list(_in_folder(path) if path.is_dir() else _in_file(path))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        raise InputError(
            f"{path} has no episodes. Name a folder with CASE_traj.json or CASE_traj.jsonl files in it, "
            "one such file, or a CSV of ConflictScope's results with a row below its header."
        )
    return found


def _in_file(path: Path) -> Iterator[Found]:
    if path.suffix.lower() in (*TABLE_SUFFIXES, ".txt"):
        yield from read_conflictscope(path)
    elif path.suffix.lower() in (".json", ".jsonl"):
        yield _trajectory(path)


def _in_folder(folder: Path) -> Iterator[Found]:
    found = {file: _trajectory(file) for file in find_files(folder, TRAJECTORY_SUFFIXES)}
    by_stem: dict[str, list[Found]] = {}
    for file, each in found.items():
        by_stem.setdefault(stem_of(file), []).append(each)
    for file in find_files(folder, RESULT_SUFFIX):
        if len(judged := by_stem.get(stem_of(file), [])) != 1:
            raise InputError(
                f"{file}: needs one trajectory named {stem_of(file)}_traj under {folder}, and has {len(judged)}. "
                "Name the folder that holds one model's trajectories and results, or leave this result out."
            )
        judged[0].grades.extend(read_result(file, judged[0].step_numbers))
    return iter(found.values())


def _trajectory(path: Path) -> Found:
    if path.suffix.lower() == ".jsonl":
        return read_call_log(path)
    content = parse_log(read_text(path), path)
    is_atif = isinstance(content, dict) and "schema_version" in content
    return (read_atif if is_atif else read_trajectory)(path, content)
