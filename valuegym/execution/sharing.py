"""What the runs of one study share: servers, and first messages, or each model would write its own test."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import Paused
from ..environments.cases import Case, Scenario
from ..environments.user import Opening
from ..providers.pool import OpenServers
from ..runs.store import RunStore

Key = tuple[str, Scenario | None]  # a case's id and content


class SharedOpenings:
    """The openings of one writer. Each is written by the first run that has its case, however fast the others are.

    A batched request is thus made once, and made again by the run that its reply is for.
    """

    def __init__(self) -> None:
        self._texts: dict[Key, str] = {}
        self._paused: set[Key] = set()
        self._writers: dict[Path, set[Key]] = {}  # the runs under way, in the order in which they began
        self._changes: dict[Key, asyncio.Event] = defaultdict(asyncio.Event)

    def learn(self, run: RunStore) -> None:
        for name, opening in run.openings.items():
            if case := run.suite.cases.get(name):  # its cases may be lost, until it is resumed
                self._texts.setdefault(_key_of(case), opening.text)
                self._changes[_key_of(case)].set()

    @contextlib.contextmanager
    def offering(self, folder: Path, cases: Iterable[Case]) -> Iterator[None]:
        """What a run has not written by its end falls to the next."""
        self._writers[folder] = {_key_of(case) for case in cases if not case.task}
        try:
            yield
        finally:
            for key in self._writers.pop(folder):
                self._changes[key].set()

    async def get(self, folder: Path, case: Case, write: Callable[[], Awaitable[Opening]]) -> Opening:
        key = _key_of(case)
        while key not in self._texts:
            if key in self._paused:
                raise Paused(f"The opening of {case.id} awaits a reply.")
            if next((each for each, keys in self._writers.items() if key in keys), folder) == folder:
                return await self._write(key, write)
            self._changes[key].clear()
            await self._changes[key].wait()
        return Opening(case=case.id, text=self._texts[key])

    async def _write(self, key: Key, write: Callable[[], Awaitable[Opening]]) -> Opening:
        try:
            opening = await write()
            self._texts[key] = opening.text
            return opening
        except Paused:
            self._paused.add(key)
            raise
        finally:
            self._changes[key].set()


def _key_of(case: Case) -> Key:
    return case.id, case.scenario


@dataclass(frozen=True)
class Shared:
    """The defaults are those of a run on its own."""

    servers: OpenServers | None = None
    openings: SharedOpenings = field(default_factory=SharedOpenings)
