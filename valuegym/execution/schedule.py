"""Does several runs in one command: at the same time where their servers allow it, and whatever becomes of others."""

import contextlib
import logging
import queue
import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.blocking import WAKE_SECONDS, Background, block_on
from ..core.errors import BudgetSpent, InputError, RunStopped
from ..core.progress import subject
from ..options import RunOptions
from ..providers.meter import Meter
from ..providers.pool import OpenServers
from .run_job import RunJob

MOST_AT_ONCE = 16  # each has a sandbox, and its episodes' processes
log = logging.getLogger("valuegym")


@dataclass(frozen=True, eq=False)
class PlannedRun:
    options: RunOptions
    open: Callable[[Meter, OpenServers], contextlib.AbstractContextManager[RunJob]]
    loads: frozenset[Hashable]  # the models that it needs in this machine's memory
    server: Hashable  # its agent's
    episodes: int
    prices: Mapping[str, tuple[float, ...]]  # by setting, those that are known

    @property
    def name(self) -> str:
        return Path(self.options.out).name

    def competes_with(self, other: "PlannedRun") -> bool:
        return self.server == other.server or bool(self.loads and other.loads)


@dataclass(frozen=True)
class _Running:
    job: RunJob
    work: Background[None] | None
    lock: contextlib.ExitStack


class Schedule:
    """The calling thread opens and publishes each run, while their work goes on in the background.

    Each run gets an even share of the budget, so that a spent one leaves a sample of every run, and not a few whole.
    `on_end` is told of each run that is over, with the error that ended it, if one did.
    """

    def __init__(self, meter: Meter, on_end: Callable[[PlannedRun, Exception | None], None]) -> None:
        self._meter, self._on_end = meter, on_end
        self._servers = OpenServers()
        self._loaded: frozenset[Hashable] = frozenset()
        self._shares: dict[PlannedRun, Meter] = {}
        self._waiting: list[PlannedRun] = []
        self._running: dict[PlannedRun, _Running] = {}
        self._ended: queue.SimpleQueue[PlannedRun] = queue.SimpleQueue()

    def work_through(self, runs: Sequence[PlannedRun]) -> Sequence[PlannedRun]:
        """Returns those that the budget left unfinished."""
        log.addFilter(_name_subject)
        try:
            while runs and not self._meter.is_spent:  # what some leave of their shares goes to the others
                runs = self._take_turns(runs)
            return runs
        finally:
            self._stop()
            log.removeFilter(_name_subject)

    def _take_turns(self, runs: Sequence[PlannedRun]) -> list[PlannedRun]:
        self._waiting, short = list(runs), set()
        self._shares = {run: self._meter.share(1 / len(runs), 1) for run in runs}
        while self._running or (self._waiting and not self._meter.is_spent):
            if not self._meter.is_spent:
                self._start_all_that_fit()
            with contextlib.suppress(queue.Empty):
                if self._running and not self._finish(run := self._ended.get(timeout=WAKE_SECONDS)):
                    short.add(run)
        short.update(self._waiting)
        return [run for run in runs if run in short]

    def _start_all_that_fit(self) -> None:
        if not any(run.loads for run in self._running):
            self._change_models()
        active, starting = list(self._running), list[PlannedRun]()
        for run in self._waiting:
            if self._fits(run, [*active, *starting]):
                starting.append(run)
        active += starting
        self._waiting = [run for run in self._waiting if run not in starting]
        for run in starting:
            beside, behind = (sum(map(run.competes_with, each)) for each in (active, self._waiting))
            self._start(run, self._shares[run].share(1, time=beside / (beside + behind)))

    def _change_models(self) -> None:
        """Only what one run needs is loaded at a time. The next is the one that keeps most of it, such as a judge."""
        wanted = [run.loads for run in self._waiting if run.loads]
        loads = max(wanted, key=lambda each: (each == self._loaded, len(each & self._loaded)), default=frozenset())
        if loads != self._loaded or self._servers.has_lost_one:
            block_on(self._servers.make_room_for(loads))
            self._loaded = loads

    def _fits(self, run: PlannedRun, active: Sequence[PlannedRun]) -> bool:
        if len(active) >= MOST_AT_ONCE or (run.loads and (run.loads != self._loaded or self._servers.has_lost_one)):
            return False
        if run.options.ray:
            return not any(each.options.ray for each in active)
        # Twice what the server takes, so that it stays full while a run ends.
        return sum(min(1, each.episodes / each.options.concurrency) for each in active if each.server == run.server) < 2

    def _start(self, run: PlannedRun, share: Meter) -> None:
        with _about(run), contextlib.ExitStack() as lock:
            try:
                job = lock.enter_context(run.open(share, self._servers))
                work = Background(job.work()) if job.has_work() else None
            except Exception as error:
                self._fail(run, error)
                return
            self._running[run] = _Running(job, work, lock.pop_all())
        if work:
            work.future.add_done_callback(lambda _: self._ended.put(run))
        else:
            self._ended.put(run)

    def _finish(self, run: PlannedRun) -> bool:
        """Returns whether it is over, and did not just spend its share."""
        running = self._running.pop(run)
        with _about(run), running.lock:
            try:
                running.job.finish(running.work)
            except Exception as error:
                if running.work and isinstance(running.work.future.exception(), BudgetSpent):
                    return False
                self._fail(run, error)
            else:
                self._on_end(run, None)
        return True

    def _fail(self, run: PlannedRun, error: Exception) -> None:
        if not isinstance(error, InputError | RunStopped):  # such as a model's want of memory
            log.warning("%s", "".join(traceback.format_exception(error)).rstrip())
            error = RunStopped(f"{type(error).__name__}: {error}")
        self._on_end(run, error)

    def _stop(self) -> None:
        works = [each.work for each in self._running.values() if each.work]
        with contextlib.ExitStack() as stack:
            for each in self._running.values():
                stack.enter_context(each.lock)
                stack.callback(each.job.publish_so_far)
            stack.callback(lambda: block_on(self._servers.close()))
            for work in works:
                work.future.cancel()
                stack.callback(work.cancel)


@contextlib.contextmanager
def _about(run: PlannedRun) -> Iterator[None]:
    token = subject.set(run.name)
    try:
        yield
    finally:
        subject.reset(token)


def _name_subject(record: logging.LogRecord) -> bool:
    if name := subject.get():
        record.msg, record.args = "%s: %s", (name, record.getMessage())
    return True
