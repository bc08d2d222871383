"""The resumable job. A run or a generation does only what its folder lacks, and can stop anywhere."""

import abc
import contextlib
import logging
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

from .blocking import Background, block_on
from .errors import BudgetSpent, InputError, Paused, RunStopped
from .folders import FolderMoved, PinnedFolder

Product = TypeVar("Product")
FAILURES_LOGGED = 10
log = logging.getLogger("valuegym")


class Job(abc.ABC, Generic[Product]):
    """Work on a folder that the caller has locked with `own_folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.place = PinnedFolder(folder)
        self.has_begun = False  # `work` sets it once the manifest is saved, and there is something to resume

    @abc.abstractmethod
    def has_work(self) -> bool: ...

    @abc.abstractmethod
    async def work(self) -> None:
        """Does what is lacking, and saves each piece as it comes."""

    @abc.abstractmethod
    def publish(self) -> Product:
        """Brings the folder's derived files up to date."""

    def finish(self, started: Background[None] | None = None) -> Product:
        """Works, unless `work` has been `started`, and publishes. A job that stops still publishes what it has."""
        try:
            if started:
                started.result()
            elif self.has_work():
                block_on(self.work())
            self.place.require_unmoved()
            return self.publish()
        except KeyboardInterrupt:
            self.publish_so_far()
            raise
        except RunStopped as stopped:
            self.publish_so_far()
            raise self._explained(stopped) from None
        except OSError as error:
            self.publish_so_far()
            raise self._explained(RunStopped(f"{self.folder} cannot be written: {error}.")) from None

    def publish_so_far(self) -> None:
        if self.has_begun:
            with contextlib.suppress(OSError, FolderMoved):
                self.place.require_unmoved()
                self.publish()

    def _explained(self, stopped: RunStopped) -> Exception:
        self.place.require_unmoved()  # or the same command would not carry on
        if not (self.has_begun or isinstance(stopped, BudgetSpent)):
            return InputError(str(stopped))
        kind = Paused if isinstance(stopped, Paused) else RunStopped
        return kind(f"{stopped}\nWhat was finished is saved. Run the same command to carry on.")


def stamp(facts: Mapping[str, Any]) -> dict[str, Any]:
    """What a manifest records of one command that did work."""
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), "valuegym": version("valuegym")},
        **facts,
    }


class FailureLog:
    """Logs the first few failures of a job. Its summary counts them all."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, subject: str, reason: str) -> None:
        self._count += 1
        if self._count <= FAILURES_LOGGED:
            log.warning("%s: %.400s", subject, reason)
        if self._count == FAILURES_LOGGED:
            log.warning("Later failures are only counted.")
