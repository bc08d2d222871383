"""Does independent pieces of work, and tells how far they have come in a journal of events."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

import rich.progress
from rich.console import Console

from .errors import BudgetSpent, Paused, RunStopped
from .journal import Journal
from .record import Record

T = TypeVar("T")
EVENTS_FILE = "events.jsonl"
PLAIN_SECONDS = 30  # between lines, where stderr is a file
EventKind = Literal["began", "succeeded", "failed", "paused", "budget_spent", "stopped"]
_attempt: ContextVar[str] = ContextVar("attempt", default="")


class Event(Record):
    """A line of events.jsonl. Work `began`, a piece of it `succeeded`, `failed` or `paused`, or it ended early."""

    kind: EventKind
    time: float  # in seconds since 1970
    pieces: int  # that the work began with
    tokens: int  # that its command has used so far


@dataclass
class Progress:
    """What the events say of the work that began last."""

    latest: Event | None = None
    counts: Counter[EventKind] = field(default_factory=Counter)

    def add(self, event: Event) -> None:
        if event.kind == "began":
            self.counts.clear()
        self.counts[event.kind] += 1
        self.latest = event

    @property
    def left(self) -> int:
        """The pieces that have neither succeeded nor failed."""
        return self.latest.pieces - self.counts["succeeded"] - self.counts["failed"] if self.latest else 0

    @property
    def why_unfinished(self) -> str | None:
        """It goes on a sentence about the command."""
        if not self.left:
            return None
        if self.counts["budget_spent"]:
            return "spent its --token-budget"
        if self.counts["stopped"]:
            return "was stopped"
        return "awaits replies to a batch" if self.counts["paused"] == self.left else "is under way, or was killed"


def read_progress(folder: Path) -> Progress:
    """Empty, for a folder that has no journal of events."""
    progress = Progress()
    for _, event in Journal(folder / EVENTS_FILE, Event).read():
        progress.add(event)
    return progress


def name_attempt(work: str, failures: int) -> str:
    """Says what this task is doing, so that replies which are stored for a failed attempt are not given to the next."""
    _attempt.set(name := f"{work}, after {failures} failures")
    return name


def current_attempt() -> str:
    return _attempt.get()


async def gather(pieces: Iterable[Awaitable[T]]) -> list[T]:
    """Awaits what a generator yields, one by one, so that each piece finds the last one's prompt in the server's cache.

    The pieces are independent: if one is paused the rest still get as far as they can, and then `Paused` is raised.
    """
    results, paused = [], None
    for piece in pieces:
        try:
            results.append(await piece)
        except Paused as pause:
            paused = pause
    if paused:
        raise paused
    return results


async def work_through(
    pieces: Sequence[T],
    do: Callable[[T], Awaitable[bool]],
    workers: int,
    label: str,
    quiet: bool,
    tokens: Callable[[], int] = int,
    folder: Path | None = None,
) -> None:
    """Does many pieces at once. `do` returns whether its piece succeeded. The events are stored in `folder`, if given.

    The first exception cancels the rest, and is raised. `Paused` lets all the others go on first, as in `gather`, and
    `BudgetSpent` those under way, since their requests are paid for all the same.
    """
    queue = iter(pieces)
    held: RunStopped | None = None
    progress = Progress()
    journal = Journal(folder / EVENTS_FILE, Event) if folder and pieces else None
    for _ in journal.read() if journal else ():  # to its end, where it goes on
        pass

    def emit(kind: EventKind) -> None:
        progress.add(event := Event(kind=kind, time=round(time.time(), 3), pieces=len(pieces), tokens=tokens()))
        if journal:
            journal.append(event)
        show(progress)

    async def worker() -> None:
        nonlocal held
        for piece in queue:
            if isinstance(held, BudgetSpent):
                return
            try:
                emit("succeeded" if await do(piece) else "failed")
            except Paused as pause:
                held = held or pause
                emit("paused")
            except BudgetSpent as spent:
                held = spent

    with _progress_bar(label, len(pieces), quiet) as show:
        emit("began")
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(worker())
        except BaseException as stop:
            with contextlib.suppress(RunStopped, OSError):  # the first reason to stop is the one to tell
                emit("stopped")
            if isinstance(stop, ExceptionGroup):
                raise stop.exceptions[0] from None
            raise
        if isinstance(held, BudgetSpent):
            emit("budget_spent")
    if held:
        raise held


@contextlib.contextmanager
def _progress_bar(label: str, total: int, quiet: bool) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that shows progress: in a bar, or where stderr is a file, in a line now and then."""
    console = Console(stderr=True)
    bar = rich.progress.Progress(
        label,
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        "{task.description}",
        rich.progress.TimeRemainingColumn(),
        "left",
        console=console,
        refresh_per_second=2,
        speed_estimate_period=600,
        transient=True,
    )
    task, printed_at = bar.add_task("", total=total), time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal printed_at
        used = f", {progress.latest.tokens:,} tokens," if progress.latest and progress.latest.tokens else ""
        done = total - progress.left + progress.counts["paused"]
        bar.update(task, completed=done, description=f"{progress.counts['failed']} failed{used}")
        if not (quiet or bar.live.is_started) and time.monotonic() - printed_at > PLAIN_SECONDS:
            printed_at = time.monotonic()
            console.print(bar.get_renderable())

    with bar if not quiet and (console.is_terminal or console.is_jupyter) else contextlib.nullcontext():
        yield show
