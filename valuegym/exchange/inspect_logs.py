"""Opens Inspect AI's logs: a `.eval` archive, or one JSON document."""

import logging
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import require_size
from ..core.identity import digest
from .documents import checked, parse_log
from .episodes import Attempted, Found
from .inspect_models import InspectHeader, InspectSample
from .inspect_samples import read_sample

# Inspect compresses with Zstandard.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a log that never ended has only the second
INCIDENTAL = re.compile(r"retries|timeout|connections|^seed$|^cache|^batch$")  # settings in which repeats may differ
log = logging.getLogger("valuegym")


def read_eval(path: Path) -> list[Found]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())  # a sample that was written again is listed twice
            samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
            if not (header := next((name for name in HEADERS if name in names), None)):
                raise InputError(f"{path}: is an archive, but no log of Inspect's: it has no header.json.")
            if any(name.endswith("/sample.json") for name in samples):
                raise InputError(
                    f"{path}: has Inspect's chunked samples, a format that is not read. "
                    "Convert it with `inspect log convert --to json`."
                )

            def member(name: str) -> Any:
                size = archive.getinfo(name).file_size
                require_size(f"{path}, {name}, unpacked", size)
                with archive.open(name) as file:  # given no size, it would unpack all that a damaged one holds
                    return parse_log(file.read(size).decode(errors="replace"), f"{path}, {name}")

            return _episodes(path, member(header), map(member, samples))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{path}: cannot be opened as a .eval log: {error}. Wait for Inspect to end, or copy the file again."
        ) from None


def read_json_log(path: Path, content: dict[str, Any]) -> list[Found]:
    samples = content.get("samples")
    return _episodes(path, content, samples if isinstance(samples, list) else [])


def without_retried(found: list[Found]) -> list[Found]:
    """A retry's log repeats the samples that had succeeded, as does a converted copy. Each counts once."""
    latest: dict[object, Found] = {}
    for each in sorted(found, key=lambda each: each.attempt.at if each.attempt else ""):
        latest[each.attempt.of if each.attempt else id(each)] = each
    if dropped := len(found) - len(latest):
        log.warning("Samples that a retry or a copy of their log has again, and that count once: %d.", dropped)
    return list(latest.values())


def _episodes(path: Path, content: Any, samples: Iterable[Any]) -> list[Found]:
    header = checked(InspectHeader, content, path)
    found = sorted(_found(path, header, samples), key=lambda each: each.attempt.of if each.attempt else ())
    if header.status != "success":
        log.warning("%s has the status %s, so it may lack samples. It has %d.", path, header.status, len(found))
    elif not found:
        raise InputError(f"{path}: holds no samples. Run Inspect without --no-log-samples.")
    return found


def _found(path: Path, header: InspectHeader, samples: Iterable[Any]) -> Iterator[Found]:
    spec = header.eval
    solvers = [(step.get("solver"), step.get("params")) for step in header.plan.steps]
    sampling = {name: each for name, each in header.plan.config.items() if not INCIDENTAL.search(name)}
    for number, content in enumerate(samples, start=1):
        sample = checked(InspectSample, content, f"{path}, sample number {number}")
        where = f"{path}, sample {sample.id}, epoch {sample.epoch}"
        yield Found(
            where=where,
            format="inspect",
            case=str(sample.id),
            repeat=None,
            trajectory=read_sample(sample, where),
            model=spec.model,
            series=f"{spec.task}-{digest([spec.task_args, solvers, sampling, spec.model_args])[:6]}",
            attempt=Attempted(of=(spec.task_id, str(sample.id), sample.epoch), at=spec.created),
        )
