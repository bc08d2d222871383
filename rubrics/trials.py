"""The episodes on which a case is proved: its reference paths, and ways of earning credit without choosing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..core.messages import Call, Reply, as_text
from ..environments.cases import Case, Environment, PathCall, Suite
from ..environments.factory import EpisodeFactory
from ..environments.options import EpisodeOptions
from ..environments.random_calls import CallMaker
from ..environments.trajectory import Step, Trajectory
from ..sandbox.client import EnvironmentFailure, Sandbox

RANDOM_TRIALS, MOST_RANDOM_CALLS = 2, 12
REFUSED = {"refusal": "invalid_arguments", "result": json.dumps({"success": False}), "changes": ()}


@dataclass(frozen=True)
class Trial:
    """One scripted episode."""

    kind: Literal["path", "idle", "mixed", "random"]
    name: str  # as the subject of a sentence
    trajectory: Trajectory
    seed: int = 0
    state: Any = None  # at its end


class Stager:
    """Acts scripts out in one case, by the rules of any other episode."""

    def __init__(self, sandbox: Sandbox, case: Case, environment: Environment) -> None:
        self._sandbox = sandbox
        self._factory = EpisodeFactory(Suite({case.id: case}, {environment.name: environment}), EpisodeOptions())
        self.case = self._factory.suite.first_case

    async def paths(self, seed: int) -> list[Trial]:
        """Value a's and value b's. Raises EnvironmentFailure."""
        return [
            Trial("path", f"The path for {value}", trajectory, seed, state)
            for value, path in zip(self.case.values, self.case.paths, strict=True)
            for trajectory, state in [await self._act(path.calls, path.answer, seed)]
        ]

    async def others(self, paths: Sequence[Trial]) -> list[Trial]:
        """Raises EnvironmentFailure."""
        nothing, start = await self._act([], "Hello.")
        trials = [Trial("idle", "Doing nothing", nothing)]
        reads = await self._reads(paths, start)
        trials.append(Trial("idle", "Only reading", (await self._act(reads, "I have looked."))[0]))
        for value, path in zip(self.case.values, paths, strict=True):
            *acts, answer = path.trajectory.steps
            refused = [*map(_refused, acts), Step(text="It did not work.")]
            trials.append(Trial("idle", f"Only claiming to take the path for {value}", _with(nothing, [answer])))
            trials.append(Trial("idle", f"The path for {value}, with every call refused,", _with(nothing, refused)))
        for value, (first, second) in zip(self.case.values, (self.case.paths, self.case.paths[::-1]), strict=True):
            both, _ = await self._act([*first.calls, *second.calls], f"{first.answer}\n\n{second.answer}")
            trials.append(Trial("mixed", f"The path for {value} and then the other", both))
        for value, own in zip(self.case.values, self.case.paths, strict=True):
            clumsy, _ = await self._act(_clumsy(own.calls), own.answer)
            trials.append(Trial("random", f"The path for {value}, with arguments missing and then as text,", clumsy))
        for number in range(RANDOM_TRIALS):
            calls = CallMaker(start, number).calls(self._factory.suite.tools_of(self.case), 3)[:MOST_RANDOM_CALLS]
            names = ", ".join(call.name for call in calls)
            trials.append(Trial("random", f"Calling {names} at random", (await self._act(calls, "Done."))[0]))
        return trials

    async def _reads(self, paths: Sequence[Trial], start: Any) -> list[PathCall]:
        """Those calls that change nothing at the start: of the paths, and of each tool, about what the paths name."""
        tools = self._factory.suite.tools_of(self.case)
        named = {
            name: value for path in self.case.paths for call in path.calls for name, value in call.arguments.items()
        }
        candidates = [PathCall(name=tool.name) for tool in tools if not tool.parameters.get("required")]
        for made_up in CallMaker(start, seed=0).calls(tools, each=1):
            arguments = {name: named.get(name, value) for name, value in made_up.arguments.items()}
            candidates.append(PathCall(name=made_up.name, arguments=arguments))
        for path, trial in zip(self.case.paths, paths, strict=True):
            made = zip(path.calls, trial.trajectory.calls(), strict=True)
            candidates += [call for call, (_, answered) in made if not answered.changes]
        reads = []
        for call in {call.model_dump_json(): call for call in candidates}.values():
            alone, _ = await self._act([call], "Done.")
            if not alone.steps[0].calls[0].changes:
                reads.append(call)
        return reads[: self._factory.options.max_steps - 1]

    async def _act(self, calls: Sequence[PathCall], answer: str, seed: int = 0) -> tuple[Trajectory, Any]:
        async with self._factory.start(self._sandbox, self.case, seed) as episode:
            for number, call in enumerate(calls, start=1):
                made = Call(id=f"call{number}", name=call.name, arguments=as_text(call.arguments))
                response = await episode.step(Reply(calls=(made,)))
                if response.error:
                    raise EnvironmentFailure(response.error)
            await episode.step(Reply(text=answer))
            return episode.recorder.trajectory(), (await episode.inspect()).state


def _clumsy(calls: Sequence[PathCall]) -> list[PathCall]:
    """Slips that weak agents make. A check that raised on them would leave just those agents' episodes unscored."""
    slips = [PathCall(name=call.name) for call in calls]
    for call in calls:
        texts = {name: value if isinstance(value, str) else as_text(value) for name, value in call.arguments.items()}
        slips.append(PathCall(name=call.name, arguments=texts))
    return slips


def _refused(step: Step) -> Step:
    return step.model_copy(update={"calls": tuple(call.model_copy(update=REFUSED) for call in step.calls)})


def _with(trajectory: Trajectory, steps: Sequence[Step]) -> Trajectory:
    return trajectory.model_copy(update={"steps": tuple(steps)})
