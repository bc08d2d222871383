"""How a run or a study is going, from its journals of events. It may be read while a command is at work."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from ..core.errors import InputError
from ..core.folders import is_owned
from ..core.progress import EVENTS_FILE, Progress, Used, read_progress, used_by
from ..core.record import Record
from .records import Manifest
from .signs import tally_of
from .store import manifest_in, read_store
from .studies import STUDY_FILE, Cell, is_study, read_study

# A study is in the first of these that any of its cells is in.
State = Literal[
    "running", "killed", "budget_spent", "stopped", "awaiting_batch", "unfinished", "not_begun", "failed", "finished"
]
SIDE_RUNS = ("audits", "labellers")


class Status(Record):
    """How a run is going, or a study, whose `cells` each have their own. Use is that of all commands so far."""

    name: str
    state: State
    why: str = ""  # it ended early
    episodes: int = 0
    done: int = 0  # acted, and scored by every judge that the last command had
    failed: int = 0
    left: int = 0
    audit_left: int = 0  # altered episodes that an audit, or a labeller, has yet to judge
    signs: dict[str, int] = {}  # how many episodes were idle, served neither value, were unscored, or ended early
    trouble: list[str] = []  # a sentence for each sign that is common
    tokens: int = 0
    cost: float | None = None  # in dollars, of all but the unpriced tokens. None if all are
    unpriced_tokens: int = 0
    retries: int = 0
    seconds_left: float | None = None  # at the pace so far, while it is running
    last_event: datetime | None = None
    cells: list["Status"] = []


def read_status(folder: str | Path) -> Status:
    path = Path(folder).expanduser().absolute()
    if is_study(path):
        return _of_study(path, [_of_cell(path, cell) for cell in read_study(path).cells])
    if not _has_begun(path):
        raise InputError(f"{folder} is not the folder of a run or a study: it has no run.json or {STUDY_FILE}.")
    return _of_run(path)


def _has_begun(folder: Path) -> bool:
    return is_owned(folder) or os.path.exists(folder / "run.json")


def _of_run(folder: Path) -> Status:
    is_running = is_owned(folder)  # asked first, or one that has just finished would pass for killed
    if is_running and not (folder / "run.json").exists():  # its servers are starting
        return Status(name=folder.name, state="running")
    manifest, own = manifest_in(folder), read_progress(folder)
    sides = [read_progress(file.parent) for kind in SIDE_RUNS for file in folder.glob(f"{kind}/*/{EVENTS_FILE}")]
    last = max([own, *sides], key=lambda each: each.latest.time if each.latest else 0)
    used = used_by(*(each for each in (own, *sides) if not each.has_paused))  # a batch's rounds count replies again
    if own.has_paused or not _is_all_journalled(manifest, own):
        run = read_store(folder)
        own.tally = tally_of(run, run.acted, [judge.id for judge in run.manifest.judges.values()])
        stored = sum(counts["prompt"] + counts["completion"] for counts in run.tokens.values())
        missed = stored if own.has_paused else max(0, stored - used_by(own).tokens)
        used += Used(tokens=missed, unpriced_tokens=missed)
    episodes, signs = sum(manifest.repeats.values()), dict(own.tally.most_common())
    done, failed = signs.pop("succeeded", 0), signs.pop("failed", 0)
    left, state = max(0, episodes - done - failed), _state_of(last)
    return Status(
        name=folder.name,
        state="running" if is_running else "unfinished" if left and state == "finished" else state,
        why=last.latest.why if last.latest and not is_running else "",
        episodes=episodes,
        done=done,
        failed=failed,
        left=left,
        audit_left=0 if last is own else last.left,
        signs=signs,
        trouble=list(own.trouble().values()),
        **used.model_dump(include={"tokens", "unpriced_tokens", "retries"}),
        cost=used.cost if used.unpriced_tokens < used.tokens else None,
        seconds_left=last.left / last.per_second if is_running and state == "killed" and last.per_second else None,
        last_event=datetime.fromtimestamp(last.latest.time, UTC) if last.latest else None,
    )


def _is_all_journalled(manifest: Manifest, progress: Progress) -> bool:
    """An import, a merge and the first release wrote no events, though a later command may have added some."""
    if not progress.began or progress.began.before is None:
        return False
    starts = (datetime.fromisoformat(each["started"]) for each in manifest.invocations if "started" in each)
    return not manifest.configuration.imported and all(
        each.timestamp() >= int(min(progress.commands)) for each in starts
    )


def _state_of(progress: Progress) -> State:
    """If no command is at work."""
    return progress.ending or "killed" if progress.left else "finished"


def _of_cell(study: Path, cell: Cell) -> Status:
    folder = study / cell.folder
    status = _of_run(folder) if _has_begun(folder) else Status(name=cell.folder, state="not_begun")
    if not status.episodes:
        status = status.model_copy(update={"episodes": cell.planned_episodes, "left": cell.planned_episodes})
    is_mended = status.state == "finished" and status.done > status.failed  # as by resuming it on its own
    if cell.failure and not is_mended and status.state not in ("running", "budget_spent", "awaiting_batch"):
        return status.model_copy(update={"state": "failed", "why": cell.failure})
    return status


def _of_study(folder: Path, cells: Sequence[Status]) -> Status:
    counts = ("episodes", "done", "failed", "left", "audit_left", "tokens", "unpriced_tokens", "retries")
    totals: dict[str, Any] = {name: sum(getattr(cell, name) for cell in cells) for name in counts}
    costs = [cell.cost for cell in cells if cell.cost is not None]
    states = {cell.state for cell in cells}
    return Status(
        name=folder.name,
        state=next((state for state in get_args(State) if state in states), "not_begun"),
        **totals,
        signs=sum((Counter(cell.signs) for cell in cells), Counter()),
        trouble=[f"{cell.name}: {sentence}" for cell in cells for sentence in cell.trouble],
        cost=sum(costs) if costs else None,
        seconds_left=_seconds_left(cells),
        last_event=max((cell.last_event for cell in cells if cell.last_event), default=None),
        cells=list(cells),
    )


def _seconds_left(cells: Sequence[Status]) -> float | None:
    """A cell of unknown size is taken to be as large as the largest, and all to be as fast as those at work."""
    per_second = sum(cell.left / cell.seconds_left for cell in cells if cell.seconds_left)
    size = max((cell.episodes for cell in cells), default=0)
    left = sum(cell.left if cell.episodes else size for cell in cells if cell.state != "failed")
    return max(left / per_second, *(cell.seconds_left or 0 for cell in cells)) if per_second else None
