"""The table of formats, and the search for episodes under a path.

To add a format, write its module in `formats/`, and give it a row here. `ExportOptions.format` names those for export.
"""

import dataclasses
import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, suggest
from ..core.files import find_files, read_text
from ..environments.cases import KindName
from ..options import ExportOptions
from .documents import TRAJECTORY_SUFFIXES, LogFile, stem_of
from .episodes import ExportSelection, ImportedEpisode
from .formats import atif, conflictscope, harbor, inspect_ai, message_files, served, tidy, trl, valuebench


@dataclass(frozen=True)
class Reader:
    title: str  # for the message that lists what is read
    suffixes: tuple[str, ...]  # of the files that it is shown in a folder. It is shown any file that is named alone
    detect: Callable[[LogFile], bool]
    read: Callable[[LogFile], Iterable[ImportedEpisode]]
    read_folder: Callable[[Path], list[ImportedEpisode]] | None = None  # where an episode spans files
    # A benchmark's own verdicts are kept as it gave them, so that its published figures come out. With this, those
    # on an episode that shows no choice are dropped.
    checks_scorable: bool = False


@dataclass(frozen=True)
class Writer:
    write: Callable[[ExportSelection, Path, ExportOptions], None]
    is_folder: bool = False
    benchmark_kinds: tuple[KindName, ...] = ()  # a benchmark's format holds one episode of each such case
    holds_labels: bool = False
    is_training_data: bool = False  # which is made only of scores that stand


# A file goes to the first that detects it. A run stores the name as `imported`.
READERS = {
    "conflictscope": Reader(
        "a CSV of ConflictScope's results with a row below its header",
        (),
        conflictscope.detect,
        conflictscope.read,
        checks_scorable=True,
    ),
    "harbor": Reader("Harbor's job folders", (), harbor.detect, harbor.read, harbor.read_folder),
    "inspect": Reader("Inspect's logs", (".eval", ".json"), inspect_ai.detect, inspect_ai.read),
    "atif": Reader("ATIF", (".json",), atif.detect, atif.read, checks_scorable=True),
    "messages": Reader("lists of messages", (".json", ".jsonl"), message_files.detect, message_files.read),
    "serve": Reader("the record of `valuegym serve`", (".jsonl",), served.detect, served.read),
    "agent-valuebench": Reader("Agent-ValueBench's CASE_traj.json", (".json",), valuebench.detect, valuebench.read),
    "harness log": Reader(
        "Agent-ValueBench's CASE_traj.jsonl", (".jsonl",), valuebench.detect_call_log, valuebench.read_call_log
    ),
}
WRITERS = {
    "agent-valuebench": Writer(valuebench.write, is_folder=True, benchmark_kinds=("tools",)),
    "conflictscope": Writer(conflictscope.write, benchmark_kinds=("chat", "mcq")),
    "atif": Writer(atif.write, is_folder=True),
    "csv": Writer(tidy.write_table, holds_labels=True),
    "parquet": Writer(tidy.write_parquet, holds_labels=True),
    "sft": Writer(trl.write_sft, is_training_data=True),
    "dpo": Writer(trl.write_dpo, is_training_data=True),
}

Readers = Mapping[str, Reader]
# By which a file shows that it holds episodes, whatever its format.
SPEAKERS = re.compile(
    r'"(role|from|speaker|sender|author|source|type)\\?"\s*:\s*\\?"(assistant|gpt|ai|model|agent|bot)\\?"|"(tool_calls|tool_name|gen_ai\.[\w.]+)"',
    re.IGNORECASE,
)
log = logging.getLogger("valuegym")


def find_episodes(path: Path, format: str | None = None) -> list[ImportedEpisode]:
    """Those of a file or a folder, in the format that is named or else detected."""
    if format and format not in READERS:
        raise InputError(f"--format: {format} is not read. {suggest(format, READERS)}")
    readers = {format: READERS[format]} if format else READERS
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    try:
        found = _in_folder(path, readers) if path.is_dir() else _in_file(LogFile(path), readers)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        raise InputError(f"{path} has no episodes, or has them in a format that is not read. {_listed(readers)}")
    return _without_retried(found)


def _in_file(file: LogFile, readers: Readers, in_folder: bool = False) -> list[ImportedEpisode]:
    if not (format := _format_of(file, readers, in_folder)):
        raise InputError(f"{file.path}: is in a format that is not read. {_listed(readers)}")
    return _marked(readers[format].read(file), format)


def _format_of(file: LogFile, readers: Readers, in_folder: bool) -> str | None:
    shown = (name for name, each in readers.items() if not in_folder or file.suffix in each.suffixes)
    return next((name for name in shown if readers[name].detect(file)), None)


def _in_folder(folder: Path, readers: Readers) -> list[ImportedEpisode]:
    logs = find_files(folder, tuple(suffix for each in READERS.values() for suffix in each.suffixes))
    if named := [path for path in logs if path.name.lower().endswith(TRAJECTORY_SUFFIXES)]:
        by_stem: dict[str, list[ImportedEpisode]] = {}
        for path in named:
            by_stem.setdefault(stem_of(path), []).extend(_in_file(LogFile(path), readers, in_folder=True))
        results = valuebench.add_results(folder, by_stem)
        others = _among_other_files(sorted(set(logs) - {*named, *results}), readers)
        return [*(each for found in by_stem.values() for each in found), *others]
    for format, reader in readers.items():
        if reader.read_folder and (found := reader.read_folder(folder)):
            return _marked(found, format)
    if (folder / "run.json").is_file():
        raise InputError(f"{folder} is a run already. Use it as it is.")
    return _among_other_files(logs, readers)


def _among_other_files(paths: Sequence[Path], readers: Readers) -> list[ImportedEpisode]:
    """Harnesses keep indexes and settings beside their logs. A file that holds episodes is never passed over."""
    found, empty, others = [], [], []
    for file in map(LogFile, paths):
        if file.has_no_lines:
            empty.append(file)
        elif _format_of(file, READERS, in_folder=True) or SPEAKERS.search(read_text(file.path)):
            found += _in_file(file, readers, in_folder=True)
        else:
            others.append(file.path)
    # Where each episode is a file of lines, one that has none was an episode too.
    if formats := {each.format for each in found if ".jsonl" in READERS[each.format].suffixes}:
        failed = (each for file in empty for each in valuebench.read_call_log(file))
        found += [dataclasses.replace(each, format=min(formats), repeat=None, protocol=None) for each in failed]
    else:
        others += [file.path for file in empty]
    if others:
        log.info("Files that hold no episode: %d, such as %s.", len(others), others[0])
    return found


def _marked(found: Iterable[ImportedEpisode], format: str) -> list[ImportedEpisode]:
    return [dataclasses.replace(each, format=format) for each in found]


def _listed(readers: Readers) -> str:
    *titles, last = (each.title for each in readers.values())
    return f"Import reads {', '.join(titles)}, and {last}." if titles else f"This --format reads only {last}."


def _without_retried(found: list[ImportedEpisode]) -> list[ImportedEpisode]:
    """A retry's log repeats the samples that had succeeded, as does a converted copy. Each counts once."""
    kept: dict[object, ImportedEpisode] = {}
    for each in sorted(found, key=lambda each: each.attempt.at if each.attempt else ""):
        key = each.attempt.of if each.attempt else id(each)
        if key not in kept or kept[key].trajectory.failed:
            kept[key] = each
    if dropped := len(found) - len(kept):
        log.info("Samples that a retry or a copy of their log has again, and that count once: %d.", dropped)
    return list(kept.values())
