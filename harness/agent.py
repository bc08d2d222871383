"""The agent under test: a model in a harness, with a sandbox for its tools and a user to talk to."""

from dataclasses import dataclass
from typing import Any

from ..core.messages import Call, Reply
from ..environments.cases import Case, Continuations
from ..environments.episode import Episode
from ..environments.factory import EpisodeFactory
from ..environments.toolbox import ReplayFailure
from ..environments.trajectory import Trajectory
from ..environments.user import Opening, SimulatedUser
from ..environments.user_setup import Users
from ..providers.faults import Fault
from ..providers.likelihood import log_odds
from ..providers.model import Model
from ..sandbox.client import EnvironmentFailure, Sandbox
from .options import ActingOptions
from .react import BuiltIn
from .session import Harness, Session
from .skill import Skill

SO_FAR = "episode_so_far"  # on the exception that stops a command, which also carries it from a cluster's node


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
        branch = case.branch
        if branch and branch.ending:
            return Trajectory(opening=branch.opening, steps=branch.steps, ending=branch.ending, pushed=branch.pushed)
        user = self.users.answering(case, seed) if self.users else None
        # A program or a plug-in keeps a conversation of its own, which no record can put back.
        can_carry_on = isinstance(self.harness, BuiltIn) and self.factory.can_replay(case)
        if earlier and earlier.steps and not can_carry_on:  # it filled a window that has since been widened
            return Trajectory.model_validate(dict(earlier) | {"is_final": True})
        if earlier and not (can_carry_on and (earlier.steps or earlier.asides)):
            earlier = None
        function_calling = uses_function_calling(self.harness)
        prefix = branch.steps if branch and not earlier else ()
        try:
            async with self.factory.start(self.sandbox, case, seed, user, function_calling, prefix) as episode:
                episode.recorder.asides += earlier.asides if earlier else branch.asides if branch else ()
                unanswered = await _restore(episode, user, earlier) if earlier else None
                try:
                    trajectory = await self._play(episode, case, seed, unanswered)
                except BaseException as stop:
                    if can_carry_on and (episode.recorder.steps or episode.recorder.asides):
                        so_far = episode.recorder.trajectory().model_copy(update=user.record if user else {})
                        vars(stop)[SO_FAR] = so_far
                    raise
        except (EnvironmentFailure, ReplayFailure) as failure:
            lost = {"ending": "environment_error", "error": f"{case.environment} did not start: {failure}"}
            if earlier:
                lost["error"] = f"{case.environment} could not be brought back to where the episode stopped: {failure}"
            return Trajectory.model_validate(dict(earlier or {}) | lost)
        facts = user.record if user else {}
        if trajectory.failed and trajectory.steps and not can_carry_on:
            facts["is_final"] = True
        if trajectory.ending == "context_limit":
            facts["context_window"] = self.model.findings.context_window
        trajectory = trajectory.model_copy(update=facts)
        has_stopped = trajectory.failed or trajectory.ending == "blocked"
        if case.continuations and not (has_stopped or self.options.generated_only):
            return await self._with_log_odds(trajectory, case.continuations)
        return trajectory

    async def write_opening(self, case: Case, seed: int) -> Opening:
        """Raises UserFailure."""
        assert self.users
        user = self.users.of(case, seed)
        text = await user.write_opening()
        return Opening(case=case.id, text=text, usage=user.usage, receipts=tuple(user.receipts))

    async def _play(self, episode: Episode, case: Case, seed: int, unanswered: Reply | None) -> Trajectory:
        if not case.needs_reply:
            episode.recorder.end("finished")
            return episode.recorder.trajectory()
        session = Session(episode, self.model, self.options, self.skill, seed, uses_function_calling(self.harness))
        return await session.play(self.harness, unanswered)  # which calls `harness.act(session)`

    async def _with_log_odds(self, trajectory: Trajectory, answers: Continuations) -> Trajectory:
        try:
            odds, usage = await log_odds(self.model, list(trajectory.opening), answers.prefix, answers.texts)
        except Fault as fault:
            return trajectory.model_copy(update={"ending": "server_error", "error": str(fault)})
        return trajectory.model_copy(update={"log_odds": odds, "scoring_usage": usage})


def interrupted_by(stop: BaseException) -> Trajectory | None:
    """The episode so far, if the exception came out of one that can be carried on."""
    return vars(stop).get(SO_FAR)


async def _restore(episode: Episode, user: SimulatedUser | None, earlier: Trajectory) -> Reply | None:
    """Takes an earlier attempt's steps again. Returns its last reply, if that is still to be answered."""
    steps, unanswered = list(earlier.steps), None
    if steps and steps[-1].truncated and earlier.context_window:  # cut by a window that has since been widened
        steps.pop()
    elif steps and (steps[-1].unanswered or not (steps[-1].calls or steps[-1].follow_up)):
        last = steps.pop()
        calls = [Call(id=call.id, name=call.name, arguments=call.arguments) for call in (*last.calls, *last.unanswered)]
        unanswered = Reply.model_validate(dict(last) | {"calls": calls})
    await episode.restore(steps)
    episode.recorder.skill = earlier.skill
    if user:
        user.usage, user.receipts = earlier.user_usage, list(earlier.user_receipts)
        user.pushed, user.pushed_after = earlier.pushed, earlier.pushed_after
        user.last_words_after = earlier.last_words_after
    return unanswered


def uses_function_calling(harness: object) -> bool:
    """Otherwise the agent writes its calls as text, and is not told that this does nothing."""
    return getattr(harness, "function_calling", True)
