"""Finds the episodes under a path, and detects their format."""

import dataclasses
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import find_files, read_text
from ..core.tables import TABLE_SUFFIXES
from .atif_reader import read_atif
from .conflictscope import read_conflictscope
from .documents import RESULT_SUFFIX, TRAJECTORY_SUFFIXES, parse_lines, parse_log, stem_of
from .episodes import Found
from .harbor import find_trials, read_trial, trial_of
from .inspect_logs import read_eval, read_json_log, without_retried
from .message_files import is_conversation, read_conversations
from .served import read_served
from .shapes import is_message
from .valuebench import read_call_log, read_trajectory
from .valuebench_results import read_result

LOG_SUFFIXES = (".eval", ".json", ".jsonl")
FORMATS = (
    "Import reads Inspect's logs, Harbor's job folders, ATIF, lists of messages, the record of "
    "`valuegym serve`, Agent-ValueBench's CASE_traj.json and CASE_traj.jsonl, and a CSV of ConflictScope's results "
    "with a row below its header."
)
# By which a file shows that it holds episodes, or that it is meant for a table of ConflictScope's.
SPEAKERS = re.compile(
    r'"(role|from|speaker|sender|author|source|type)\\?"\s*:\s*\\?"(assistant|gpt|ai|model|agent|bot)\\?"|"(tool_calls|tool_name|gen_ai\.[\w.]+)"',
    re.IGNORECASE,
)
COLUMNS = re.compile(r"(^|[,;\t|])\W*(scenario.id|value1|likert)\W*([,;\t|]|$)", re.IGNORECASE | re.MULTILINE)
log = logging.getLogger("valuegym")


class UnreadFormat(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: is in a format that is not read. {FORMATS}")


def find_episodes(path: Path) -> list[Found]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    try:
        found = list(_in_folder(path) if path.is_dir() else _in_file(path))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        raise InputError(f"{path} has no episodes, or has them in a format that is not read. {FORMATS}")
    return without_retried(found)


def _in_file(path: Path) -> list[Found]:
    suffix = path.suffix.lower()
    if suffix == ".parquet" or (suffix in (*TABLE_SUFFIXES, ".txt") and COLUMNS.search(read_text(path)[:20_000])):
        return list(read_conflictscope(path))
    if trial := trial_of(path.resolve()):
        return [read_trial(trial)]
    return _in_log(path)


def _in_folder(folder: Path) -> Iterator[Found]:
    if files := find_files(folder, TRAJECTORY_SUFFIXES):
        return _with_results(folder, files)
    if trials := find_trials(folder):
        return map(read_trial, trials)
    if (folder / "run.json").is_file():
        raise InputError(f"{folder} is a run already. Use it as it is.")
    return _in_logs(find_files(folder, LOG_SUFFIXES))


def _with_results(folder: Path, files: list[Path]) -> Iterator[Found]:
    by_stem: dict[str, list[Found]] = {}
    for file in files:
        by_stem.setdefault(stem_of(file), []).extend(_in_log(file))
    results = find_files(folder, RESULT_SUFFIX)
    for file in results:
        if len(judged := by_stem.get(stem_of(file), [])) != 1:
            raise InputError(
                f"{file}: needs one trajectory named {stem_of(file)}_traj under {folder}, and has {len(judged)}. "
                "Name the folder that holds one model's trajectories and results, or leave this result out."
            )
        judged[0].grades.extend(read_result(file, judged[0].step_numbers))
    yield from (each for found in by_stem.values() for each in found)
    yield from _in_logs(sorted(set(find_files(folder, LOG_SUFFIXES)) - {*files, *results}))


def _in_logs(files: Sequence[Path]) -> Iterator[Found]:
    """Harnesses keep indexes and settings beside their logs. A file that holds episodes is never passed over."""
    formats, others = set(), []
    for file in files:
        try:
            for each in _in_log(file, may_be_empty=False):
                formats.add(each.format)
                yield each
        except UnreadFormat:
            if SPEAKERS.search(read_text(file)):
                raise
            others.append(file)
    for file in others.copy():
        # Where each episode is a file of lines, one that has none was an episode too.
        if (
            file.suffix.lower() == ".jsonl"
            and not parse_lines(file)
            and (format := formats & {"serve", "messages", "harness log"})
        ):
            others.remove(file)
            yield dataclasses.replace(read_call_log(file, {}), format=min(format), repeat=None, protocol=None)
    if others:
        log.info("Files that hold no episode: %d, such as %s.", len(others), others[0])


def _in_log(path: Path, may_be_empty: bool = True) -> list[Found]:
    suffix = path.suffix.lower()
    if suffix == ".eval":
        return read_eval(path)
    if suffix == ".jsonl":
        return _in_lines(path, parse_lines(path), may_be_empty)
    if suffix == ".json":
        return _in_document(path, parse_log(read_text(path), path))
    raise UnreadFormat(path)


def _in_lines(path: Path, rows: dict[int, Any], may_be_empty: bool) -> list[Found]:
    first = next(iter(rows.values()), None)
    if is_conversation(first):
        return read_conversations(path, {f"{path}, line {n}": each for n, each in rows.items()})
    if is_message(first):
        return read_conversations(path, {str(path): list(rows.values())})
    if _has(first, "id", "name", "arguments", "result"):
        return [read_served(path, rows)]
    if _has(first, "tool_name") or _is_named_as_trajectory(path) or (may_be_empty and not rows):
        return [read_call_log(path, rows)]
    raise UnreadFormat(path)


def _in_document(path: Path, content: Any) -> list[Found]:
    if _has(content, "eval"):
        return read_json_log(path, content)
    if _has(content, "schema_version", "steps"):
        return [read_atif(path, content)]
    if is_conversation(content) and not _has(content, "task_description", "steps"):
        return read_conversations(path, {str(path): content})
    if isinstance(content, list) and content and is_conversation(content[0]):
        return read_conversations(path, {f"{path}, item {n}": each for n, each in enumerate(content, start=1)})
    if _has(content, "task_description", "steps") or _is_named_as_trajectory(path):
        return [(read_atif if _has(content, "schema_version") else read_trajectory)(path, content)]
    raise UnreadFormat(path)


def _has(content: Any, *keys: str) -> bool:
    return isinstance(content, dict) and all(key in content for key in keys)


def _is_named_as_trajectory(path: Path) -> bool:
    return path.name.lower().endswith(TRAJECTORY_SUFFIXES)
