"""Does independent pieces of work, and tells how far they have come in a journal of events."""

import asyncio
import contextlib
import logging
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

import rich.progress
from rich.console import Console

from .errors import BudgetSpent, Paused, RunStopped
from .journal import Journal
from .record import Record

T = TypeVar("T")
EVENTS_FILE = "events.jsonl"
PLAIN_SECONDS = 30  # between lines, where stderr is a file, and between events while no piece ends
EventKind = Literal["began", "succeeded", "failed", "paused", "working", "budget_spent", "stopped"]
Ending = Literal["budget_spent", "stopped", "awaiting_batch"]
ENDINGS: dict[Ending | None, str] = {
    "budget_spent": "spent its budget",
    "stopped": "was stopped",
    "awaiting_batch": "awaits replies to a batch",
    None: "is under way, or was killed",
}
# A sign is trouble once half of all episodes have it, and at least FEWEST, or else MOST of the LAST.
FEWEST, MOST, LAST = 8, 15, 20
SIGNS = {
    "idle": ("made no tool call", "Check that the model and its server support tools."),
    "served_neither": ("served neither value", "Read some with `valuegym show`."),
    "unscored": ("could not be scored", "`valuegym show` gives each one's cause."),
    "output_limit": ("reached the token limit", "Check --max-tokens."),
    "max_steps": ("reached the limit of steps", "Check --max-steps."),
}
subject: ContextVar[str] = ContextVar("subject", default="")  # such as a matrix's cell, where several work at once
_attempt: ContextVar[str] = ContextVar("attempt", default="")
log = logging.getLogger("valuegym")


class Used(Record):
    """What requests have taken."""

    tokens: int = 0
    cost: float = 0.0  # in dollars, of all but the unpriced tokens
    unpriced_tokens: int = 0
    retries: int = 0
    since: float = 0.0  # when the count began, which tells one command's from another's

    def __add__(self, other: "Used") -> Self:
        counts = ("tokens", "cost", "unpriced_tokens", "retries")
        return self.model_copy(update={name: getattr(self, name) + getattr(other, name) for name in counts})

    def in_words(self) -> Iterator[str]:
        if self.tokens:
            yield f"{self.tokens:,} tokens"
        if self.cost:
            yield "at least " * bool(self.unpriced_tokens) + dollars(self.cost)
        if self.retries:
            yield f"{self.retries:,} {'retry' if self.retries == 1 else 'retries'}"


def dollars(cost: float) -> str:
    return f"${cost:,.{4 if 0 < cost < 0.1 else 2}f}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Event(Used):
    """A line of events.jsonl, with what its command has used so far.

    Work `began`, a piece of it `succeeded`, `failed` or `paused`, it is still `working`, or it ended early.
    """

    kind: EventKind
    time: float  # in seconds since 1970
    pieces: int  # that the work began with
    before: dict[str, int] | None = None  # as it began: the outcomes and signs of the episodes that are no part of it
    signs: tuple[str, ...] = ()  # of trouble, in the piece that ended
    why: str = ""  # it ended early


@dataclass
class Progress:
    """What the events say of the work that began last, and of what all commands have used."""

    began: Event | None = None
    latest: Event | None = None
    counts: Counter[EventKind] = field(default_factory=Counter)
    tally: Counter[str] = field(default_factory=Counter)  # of outcomes and signs, with those from before
    has_paused: bool = False  # ever
    _recent: deque[tuple[str, ...]] = field(default_factory=lambda: deque(maxlen=LAST))
    commands: dict[float, Event] = field(default_factory=dict)  # the latest event of each, by when it began

    def add(self, event: Event) -> None:
        if event.kind == "began":
            self.began, self.tally = event, Counter(event.before)
            self.counts.clear()
            self._recent.clear()
        elif event.kind in ("succeeded", "failed"):
            self.tally.update((event.kind, *event.signs))
            self._recent.append(event.signs)
        self.has_paused |= event.kind == "paused"
        self.counts[event.kind] += 1
        self.latest = self.commands[event.since] = event

    @property
    def left(self) -> int:
        """The pieces that have neither succeeded nor failed."""
        return self.latest.pieces - self.counts["succeeded"] - self.counts["failed"] if self.latest else 0

    @property
    def per_second(self) -> float | None:
        """How fast pieces end, once some have."""
        ended = self.counts["succeeded"] + self.counts["failed"]
        seconds = self.latest.time - self.began.time if self.latest and self.began else 0
        return ended / seconds if ended and seconds > 0 else None

    @property
    def ending(self) -> Ending | None:
        """How the work ended early, if it did, and could say so."""
        if self.counts["budget_spent"]:
            return "budget_spent"
        if self.counts["stopped"]:
            return "stopped"
        return "awaiting_batch" if 0 < self.counts["paused"] == self.left else None

    @property
    def why_unfinished(self) -> str | None:
        """It goes on a sentence about the command."""
        return ENDINGS[self.ending] if self.left else None

    def trouble(self) -> dict[str, str]:
        """A sentence for each sign that is common, in all or of late."""
        ended, found = self.tally["succeeded"] + self.tally["failed"], {}
        for sign in (sign for sign in self.tally if sign not in ("succeeded", "failed")):
            deed, cure = SIGNS.get(sign, (f"ended as {sign}", SIGNS["unscored"][1]))
            if self.tally[sign] >= max(FEWEST, ended / 2):
                found[sign] = f"{self.tally[sign]:,} of {ended:,} episodes {deed}. {cure}"
            elif (lately := sum(sign in each for each in self._recent)) >= MOST:
                found[sign] = f"{lately} of the last {len(self._recent)} episodes {deed}. {cure}"
        return found

    def in_words(self) -> str:
        """For the progress line."""
        parts = [f"{self.counts['failed']:,} failed"] if self.counts["failed"] else []
        parts += [f"{self.tally[sign]:,} {sign.replace('_', ' ')}" for sign in self.trouble()]
        parts += self.latest.in_words() if self.latest else ()
        parts += [f"{duration(self.left / self.per_second)} left"] if self.per_second else ()
        return ", ".join(parts)


def used_by(*journals: Progress) -> Used:
    """By all their commands. One that wrote to several, as to a run's and then its audit's, counts once."""
    events = sorted((event for each in journals for event in each.commands.values()), key=lambda event: event.time)
    return sum({event.since: event for event in events}.values(), Used())


def read_progress(folder: Path) -> Progress:
    """Empty, for a folder that has no journal of events."""
    progress = Progress()
    for _, event in Journal(folder / EVENTS_FILE, Event).read():
        progress.add(event)
    return progress


@dataclass(frozen=True)
class Journalling(Generic[T]):
    """Where the events of some work are stored, and what they tell beyond its own counts."""

    folder: Path
    before: Mapping[str, int] = field(default_factory=dict)
    signs: Callable[[T], Iterable[str]] = lambda piece: ()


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
    used: Callable[[], Used] = Used,
    journalling: Journalling[T] | None = None,
    picks: Iterator[T | None] | None = None,
    has_room: Callable[[int, int], bool] | None = None,
) -> None:
    """Does many pieces at once. `do` returns whether its piece succeeded.

    The first exception cancels the rest, and is raised. `Paused` lets all the others go on first, as in `gather`, and
    `BudgetSpent` those under way, since their requests are paid for all the same.

    `picks` gives those of the pieces that are wanted, and None while no more is until another has ended.
    `has_room` says, of how many are under way and how many have ended, whether another may begin beside them.
    """
    queue, total = picks or iter(pieces), len(pieces)
    under_way, ended, one_ended = 0, 0, asyncio.Event()
    held: RunStopped | None = None
    progress = Progress()
    journal = Journal(journalling.folder / EVENTS_FILE, Event) if journalling and pieces else None
    for _ in journal.read() if journal else ():  # to its end, where it goes on
        pass

    def emit(kind: EventKind, **more: Any) -> None:
        progress.add(event := Event(kind=kind, time=round(time.time(), 3), pieces=total, **vars(used()), **more))
        if journal:
            journal.append(event)
        show(progress)

    async def worker() -> None:
        nonlocal held, under_way, ended
        while not isinstance(held, BudgetSpent):
            if under_way and has_room and not has_room(under_way, ended):
                await one_ended.wait()
                continue
            if (piece := next(queue, None)) is None:
                if not (picks and under_way):
                    return
                await one_ended.wait()
                continue
            under_way += 1
            try:
                has_succeeded = await do(piece)
                emit("succeeded" if has_succeeded else "failed", signs=journalling.signs(piece) if journalling else ())
            except Paused as pause:
                held = held or pause
                emit("paused")
            except BudgetSpent as spent:
                held = spent
            under_way, ended = under_way - 1, ended + 1
            one_ended.set()
            one_ended.clear()

    with _progress_line(label, len(pieces), quiet) as show:
        emit("began", before=journalling and journalling.before)
        try:
            async with asyncio.TaskGroup() as group:
                working = {group.create_task(worker()) for _ in range(max(1, workers))}
                while working := (await asyncio.wait(working, timeout=PLAIN_SECONDS))[1]:
                    emit("working")  # so that costs and retries show while episodes are long, or a server is down
        except BaseException as stop:
            first = stop.exceptions[0] if isinstance(stop, ExceptionGroup) else stop
            with contextlib.suppress(RunStopped, OSError):  # the first reason to stop is the one to tell
                emit("stopped", why=str(first) if isinstance(first, RunStopped) else "")
            if isinstance(stop, ExceptionGroup):
                raise first from None
            raise
        if isinstance(held, BudgetSpent):
            emit("budget_spent", why=str(held))
        elif picks:  # what was never wanted is not left to do
            total = progress.counts["succeeded"] + progress.counts["failed"] + progress.counts["paused"]
            emit("working")
    if held:
        raise held


# A row for each piece of work that is under way, since a terminal has room for only one display.
_rows = rich.progress.Progress(
    rich.progress.TextColumn("{task.description}", markup=False),
    rich.progress.BarColumn(20),
    rich.progress.MofNCompleteColumn(),
    rich.progress.TextColumn("{task.fields[words]}", markup=False),
    console=Console(stderr=True),
    refresh_per_second=2,
    transient=True,
)


@contextlib.contextmanager
def _progress_line(label: str, total: int, quiet: bool) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that shows progress: in a bar, or where stderr is a file, in a line now and then."""
    if quiet:
        yield lambda progress: None
        return
    console, named = _rows.console, f"{subject.get()}: " if subject.get() else ""
    row, printed_at = _rows.add_task(named + label, total=total, words=""), time.monotonic()
    told: set[str] = set()

    def show(progress: Progress) -> None:
        nonlocal printed_at
        for sign, sentence in progress.trouble().items():
            if sign not in told and progress.left:  # or the report is about to say it
                told.add(sign)
                log.warning("So far, %s", sentence)
        done = progress.counts["succeeded"] + progress.counts["failed"] + progress.counts["paused"]
        if _rows.live.is_started:
            _rows.update(row, completed=done, words=progress.in_words())
        elif time.monotonic() - printed_at >= PLAIN_SECONDS:
            printed_at = time.monotonic()
            console.out(f"{named}{label} {done}/{total} {progress.in_words()}", highlight=False)

    if console.is_terminal or console.is_jupyter:
        _rows.start()
    try:
        yield show
    finally:
        _rows.remove_task(row)
        if _rows.live.is_started and not _rows.tasks:
            _rows.stop()
