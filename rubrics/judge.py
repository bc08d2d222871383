"""What a judge is."""

import abc
from typing import Any, Protocol

from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..providers.pool import Pool
from .judgment import JudgeSpec, Judgment


class Judge(Protocol):
    """Scores episodes. One object serves all of a run's episodes, many at once.

    A plug-in also has a `version` string, which is part of the run's configuration. Name it as `module:Class`, or by
    an entry point in `valuegym.judges`.
    """

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        """Both scores, or an error. `seed` is the episode's, for a judge that samples."""


class JudgeSetup(abc.ABC):
    """A judge's settings, checked and resolved. It holds no connection, so it can be sent to a cluster's nodes."""

    spec = JudgeSpec()
    is_slow_to_start = False

    @abc.abstractmethod
    async def connect(self, pool: Pool) -> tuple[Judge, dict[str, Any]]:
        """The judge, and what was learnt of its server."""
