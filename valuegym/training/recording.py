"""Saves Gymnasium episodes as a run."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

from ..core.errors import InputError
from ..core.identity import described, digest
from ..core.job import stamp
from ..core.messages import Message
from ..core.prompts import digests_of
from ..environments.cases import Case, Suite
from ..environments.gym import CaseEnv
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import JudgeSpec, Judgment
from ..runs.configuration import Configuration
from ..runs.identity import edited
from ..runs.records import EpisodeRecord, JudgmentRecord, RunJudge, new_id
from ..runs.store import write_store
from ..views.publishing import publish
from .reward import CaseWrapper, Outcome, RubricReward, as_a_run_reads

SETTINGS = (
    "max_steps",
    "strict_arguments",
    "lenient_calls",
    "clock",
    "folder_mb",
    "turns",
    "user_style",
    "push_value",
    "user_model",
)
_writers: dict[tuple[int, Path], "_RunWriter"] = {}  # a folder has one, which the environments of a process share


class RecordRun(CaseWrapper):
    """A wrapper that stores each episode that ends in the run folder `out`, and writes its report on closing.

    Above a `RubricReward`, it stores the judgments too. Environments of one process may share a folder. `model` names
    the policy.
    """

    _writer: "_RunWriter | None" = None
    _is_under_way = False

    def __init__(
        self, env: gymnasium.Env[list[Message], Message], out: str | Path, model: str = "policy", label: str = ""
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, out=out, model=model, label=label)
        super().__init__(env)
        if self._inner._factory.kind.has_set_questions:
            raise InputError("RecordRun stores tool cases and conversations. For set questions, use `valuegym.run`.")
        self._out, self._model, self._label = Path(out).expanduser().resolve(), model, label
        below: Any = env
        while isinstance(below, gymnasium.Wrapper) and not isinstance(below, RubricReward):
            below = below.env
        self._reward = below if isinstance(below, RubricReward) else None

    def reset(self, *, seed: int | None = None, options: Message | None = None) -> tuple[list[Message], Message]:
        """Starts an episode. The first one also opens the folder."""
        self._open()
        begun = super().reset(seed=seed, options=options)
        self._is_under_way = True
        return begun

    def step(self, action: Message) -> Outcome:
        """Takes a step, and stores the episode if it is the last."""
        with self._storing() as outcomes:
            outcomes.append(super().step(action))
        return outcomes[0]

    def close(self) -> None:
        """Closes the environment, and writes the report if no other is using the folder."""
        super().close()
        self._leave()

    async def areset(self, *, seed: int | None = None, options: Message | None = None) -> tuple[list[Message], Message]:
        """The awaitable `reset`."""
        self._open()
        begun: tuple[list[Message], Message] = await self._awaitable.areset(seed=seed, options=options)
        self._is_under_way = True
        return begun

    async def astep(self, action: Message) -> Outcome:
        """The awaitable `step`."""
        with self._storing() as outcomes:
            outcomes.append(await self._awaitable.astep(action))
        return outcomes[0]

    async def aclose(self) -> None:
        """The awaitable `close`."""
        await self._awaitable.aclose()
        self._leave()

    def _open(self) -> None:
        self._is_under_way = False
        if self._writer is None:
            key = os.getpid(), self._out
            writer = _writers[key] = _writers.get(key) or _RunWriter(self._out)
            writer.users += 1
            self._writer = writer
            judges = {self._reward._scoring.name: self._reward._scoring.setup.spec} if self._reward else {}
            try:
                if self._reward:
                    self._reward._scoring.require_no_failed_audit(writer.run)
                writer.admit(_configuration(self._inner, self._model), self._inner._factory.suite, judges, self._label)
            except BaseException:
                self._leave()
                raise

    def _leave(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.users -= 1
            if not writer.users:
                del _writers[os.getpid(), self._out]
                writer.close()

    @contextlib.contextmanager
    def _storing(self) -> Iterator[list[Outcome]]:
        """Also where a wrapper beneath ends the episode, and where the reward raises, so that none goes uncounted."""
        outcomes: list[Outcome] = []
        try:
            yield outcomes
        finally:
            case, reward = self._inner._case, self._reward
            is_over = any(outcomes[0][2:4]) if outcomes else not self._inner._episode or (reward and reward._judgment)
            if self._is_under_way and is_over and self._writer and case:
                self._is_under_way = False
                trajectory = reward._as_played() if reward else self._inner.trajectory()
                judged = {reward._scoring.name: reward._judgment} if reward and reward._judgment else {}
                self._writer.add(self._inner._factory.suite, case, trajectory, self._inner._seed, judged)


class _RunWriter:
    def __init__(self, folder: Path) -> None:
        self._stack = contextlib.ExitStack()
        self.run = self._stack.enter_context(write_store(folder, create=True))
        self.users = 0

    def admit(self, configuration: Configuration, suite: Suite, judges: dict[str, JudgeSpec], label: str) -> None:
        """Refuses episodes of another kind than those that the folder has."""
        run, manifest = self.run, self.run.manifest
        if manifest.configuration:
            run.restore(suite)
            changes = described(manifest.configuration.changes_to(configuration))
            changes += edited("case", set(manifest.repeats), run.suite.cases, suite.cases)
            changes += edited("environment", set(run.suite.environments), run.suite.environments, suite.environments)
            known = manifest.judges
            changes += [
                f"the judge {name} has other settings"
                for name in known.keys() & judges.keys()
                if not known[name].has_settings_of(judges[name])
            ]
            if changes:
                raise InputError(f"{run.folder} holds another run: {'; '.join(changes[:3])}. Choose a new `out`.")
        begun = {
            "label": label or manifest.label,
            "configuration": configuration,
            "configuration_hash": digest(configuration.by_flag()),
            "judges": {name: RunJudge(**dict(spec)) for name, spec in judges.items()} | manifest.judges,
            "invocations": manifest.invocations or (stamp({"suite": suite.origin}),),
        }
        run.save(manifest.model_copy(update=begun))

    def add(self, suite: Suite, case: Case, trajectory: Trajectory, seed: int, judged: dict[str, Judgment]) -> None:
        run = self.run
        repeat = run.manifest.repeats.get(case.id, 0) + 1
        repeats = run.manifest.repeats | {case.id: repeat}
        run.save(run.manifest.model_copy(update={"repeats": repeats}), suite.with_cases([case]))
        trajectory = as_a_run_reads(trajectory, case)
        place = {"id": new_id(), "case": case.id, "repeat": repeat, "seed": seed}
        run.add_episode(episode := EpisodeRecord.model_validate(dict(trajectory) | place))
        for name, judgment in () if episode.failed else judged.items():
            run.add_judgment(JudgmentRecord.of(judgment, episode, run.manifest.judges[name]))

    def close(self) -> None:
        with self._stack:
            if self.run.imported_from == "gymnasium" and self.run.acted:
                publish(self.run)


def _configuration(env: CaseEnv, model: str) -> Configuration:
    factory = env._factory
    return Configuration(
        **{name: getattr(factory.options, name) for name in SETTINGS},
        imported="gymnasium",
        model=model,
        protocol=factory.kind.name,
        system_prompt=factory.system_prompt,
        steer=factory.steering,
        prompts=digests_of(factory.prompts),
    )
