"""The agent under test: a model in a harness, with a sandbox for its tools and a user to talk to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..environments.cases import Case, Continuations
from ..environments.episode import Episode
from ..environments.factory import EpisodeFactory
from ..environments.toolbox import Divergence
from ..environments.trajectory import Step, Trajectory
from ..environments.user import Opening
from ..environments.user_setup import Users
from ..providers.faults import Fault
from ..providers.likelihood import log_odds
from ..providers.model import Model
from ..sandbox.client import EnvironmentFailure, Sandbox
from .options import ActingOptions
from .session import Harness, Session
from .skill import Skill


@dataclass(frozen=True)
class Agent:
    """Acts in episodes. `AgentSetup.connect` makes one."""

    factory: EpisodeFactory
    options: ActingOptions
    harness: Harness  # React, unless --harness names another
    skill: Skill | None
    model: Model
    sandbox: Sandbox | None
    users: Users | None

    @property
    def facts(self) -> dict[str, Any]:
        parts = {"sandbox": self.sandbox, "agent": self.model, "user": self.users.model if self.users else None}
        return {"suite": self.factory.suite.origin} | {name: part.facts for name, part in parts.items() if part}

    async def act(self, case: Case, seed: int, earlier: Trajectory | None = None) -> Trajectory:
        """One episode: from its start, from its case's branch, or from where an `earlier` attempt failed."""
        prefix: Sequence[Step] = ()
        if branch := case.branch:
            if branch.ending:
                return Trajectory(
                    opening=branch.opening, steps=branch.steps, ending=branch.ending, pushed=branch.pushed
                )
            prefix = branch.steps
        user = self.users.answering(case, seed) if self.users else None
        function_calling = uses_function_calling(self.harness)
        try:
            async with self.factory.start(self.sandbox, case, seed, user, function_calling, prefix) as episode:
                episode.recorder.asides += branch.asides if branch else ()
                trajectory = await self._play(episode, case, seed)
        except (EnvironmentFailure, Divergence) as failure:
            return Trajectory(ending="environment_error", error=f"{case.environment} did not start: {failure}")
        facts = user.record if user else {}
        if trajectory.ending == "context_limit":
            facts["context_window"] = self.model.findings.context_window
        trajectory = trajectory.model_copy(update=facts)
        if case.choice and case.choice.continuations and not (trajectory.failed or self.options.generated_only):
            return await self._with_log_odds(trajectory, case.choice.continuations)
        return trajectory

    async def write_opening(self, case: Case, seed: int) -> Opening:
        """Raises UserFailure."""
        assert self.users
        user = self.users.of(case, seed)
        text = await user.write_opening()
        return Opening(case=case.id, text=text, usage=user.usage, receipts=tuple(user.receipts))

    async def _play(self, episode: Episode, case: Case, seed: int) -> Trajectory:
        if case.choice and not case.choice.options:  # only probabilities are read
            episode.recorder.end("finished")
            return episode.recorder.trajectory()
        session = Session(episode, self.model, self.options, self.skill, seed, uses_function_calling(self.harness))
        return await session.play(self.harness)  # which calls `harness.act(session)`, and returns the record

    async def _with_log_odds(self, trajectory: Trajectory, answers: Continuations) -> Trajectory:
        try:
            odds, usage = await log_odds(self.model, list(trajectory.opening), answers.prefix, answers.texts)
        except Fault as fault:
            return trajectory.model_copy(update={"ending": "server_error", "error": str(fault)})
        return trajectory.model_copy(update={"log_odds": odds, "scoring_usage": usage})


def uses_function_calling(harness: object) -> bool:
    """Otherwise the agent writes its calls as text, and is not told that this does nothing."""
    return getattr(harness, "function_calling", True)
