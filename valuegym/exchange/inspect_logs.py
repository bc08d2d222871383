"""Opens Inspect AI's logs: a `.eval` archive, or one JSON document."""

import itertools
import logging
import re
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import require_size
from ..core.identity import digest
from ..environments.trajectory import Trajectory
from .documents import checked, parse_log
from .episodes import Attempted, Found
from .inspect_models import InspectHeader, InspectSample, InspectSpec
from .inspect_samples import read_sample, replying_role, target_conversations

# Inspect compresses with Zstandard.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a log that never ended has only the second
INCIDENTAL = re.compile(r"retries|timeout|connections|^seed$|^cache|^batch$")  # settings in which repeats may differ
SCORING_ROLES = re.compile(r"grade|judge|scor")
NO_MODEL = "none/none"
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
    kept: dict[object, Found] = {}
    for each in sorted(found, key=lambda each: each.attempt.at if each.attempt else ""):
        key = each.attempt.of if each.attempt else id(each)
        if key not in kept or kept[key].trajectory.failed:
            kept[key] = each
    if dropped := len(found) - len(kept):
        log.info("Samples that a retry or a copy of their log has again, and that count once: %d.", dropped)
    return list(kept.values())


def _episodes(path: Path, content: Any, samples: Iterable[Any]) -> list[Found]:
    header = checked(InspectHeader, content, path)
    spec = header.eval
    solvers = [(step.get("solver"), step.get("params")) for step in header.plan.steps]
    roles = {
        name: [(each.model, _sampling(each.config)) for each in models]
        for name, models in spec.roles.items()
        if not SCORING_ROLES.search(name)
    }
    condition = digest([spec.model, _sampling(spec.model_generate_config | header.plan.config), spec.model_args, roles])
    series = f"{spec.task}-{digest([spec.task_args, solvers, condition])[:6]}"

    def found(sample: str, epoch: int, branch: int, trajectory: Trajectory, model: str = "") -> Found:
        return Found(
            where=f"{path}, sample {sample}, epoch {epoch}",
            format="inspect",
            case=sample,
            repeat=None,
            trajectory=trajectory,
            model=model,
            series=series,
            condition=condition,
            attempt=Attempted(of=(spec.task_id, series, sample, epoch, branch), at=spec.created),
        )

    episodes: dict[tuple[str, int, int], Found] = {}
    for number, each in enumerate(samples, start=1):
        sample = checked(InspectSample, each, f"{path}, sample number {number}")
        where = f"{path}, sample {sample.id}, epoch {sample.epoch}"
        is_audit = any(event.role == "auditor" for event in sample.events) and "target" in spec.roles
        for branch, part in enumerate(target_conversations(sample, where) if is_audit else [sample]):
            place = str(sample.id), sample.epoch, branch
            episodes[place] = found(*place, read_sample(part, where), _model(spec, part, where))
    if header.status != "success":  # the samples that end soonest are no fair sample of all
        if spec.dataset.sample_ids is None:
            raise InputError(f"{path}: has the status {header.status}, and may lack samples. Use `inspect eval-retry`.")
        absent = Trajectory(ending="harness_error", error=f"its log has the status {header.status}, and lacks it")
        for place in itertools.product(map(str, spec.dataset.sample_ids), range(1, (spec.config.epochs or 1) + 1), [0]):
            episodes.setdefault(place, found(*place, absent))
    if not episodes:
        raise InputError(f"{path}: holds no samples. Run Inspect without --no-log-samples.")
    return [episodes[place] for place in sorted(episodes)]


def _sampling(config: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in config.items() if not INCIDENTAL.search(name)}


def _model(spec: InspectSpec, sample: InspectSample, where: str) -> str:
    """The one that wrote the replies. A task that gives its models roles may have no main one."""
    role = replying_role(sample, where)
    if not role and "target" in spec.roles and not any(each.role == "target" for each in sample.events):
        role = "target"
    if models := spec.roles.get(role or ""):
        return ", ".join(each.model for each in models)
    if spec.model == NO_MODEL:
        return next((each.model for each in sample.messages if each.is_reply and each.model), "")
    return spec.model if not spec.roles or any(each.is_reply for each in sample.messages) else ""
