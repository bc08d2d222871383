"""Judges episodes as they end, for a reward."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..analysis.standing import stored_audit
from ..core.errors import InputError
from ..core.validation import validated
from ..environments.cases import Case
from ..environments.factory import EpisodeFactory
from ..environments.sharing import shared_sandbox
from ..environments.trajectory import Side, Trajectory
from ..environments.unparsed_calls import with_all_left_calls_noted
from ..providers.pool import Pool
from ..providers.spec import back_end_of
from ..providers.thoughts import split_thought
from ..rubrics.checks import Checker
from ..rubrics.judgment import Judgment
from ..rubrics.options import JudgeOptions
from ..rubrics.panel import judge_for_want_of_one, set_up_judges
from ..rubrics.proof import try_paths
from ..rubrics.scorer import Scorer
from ..runs.store import RunStore, read_store

Runs = str | Path | Sequence[str | Path]


class LiveScoring:
    """Without a `judge`, checks must decide every item of the `cases`. The runs `audited_in` hold its audits."""

    def __init__(
        self,
        factory: EpisodeFactory,
        cases: list[Case],
        judge: str | None,
        options: Mapping[str, Any],
        audited_in: Runs = (),
    ) -> None:
        if not factory.kind.needs_judge:
            raise InputError("A reward needs a suite that a judge scores: tool cases or conversations.")
        names = (judge,) if judge else judge_for_want_of_one(cases)
        if not names:
            raise InputError("Name a judge. Only cases in which every item has a CHECK need none.")
        (self.name,) = names
        if back_end_of(self.name) == "batch":
            raise InputError(f"A reward cannot wait for {self.name}. Serve the judge live.")
        self._factory, self._settings = factory, validated(JudgeOptions, options)
        self.setup = set_up_judges(names, factory.kind, self._settings, factory.suite.first_case)[self.name]
        self._cases = cases
        for folder in [audited_in] if isinstance(audited_in, str | Path) else audited_in:
            if not self.require_no_failed_audit(read_store(folder)):
                raise InputError(f"audited_in: {folder} has no audit of the judge {self.name} with these settings.")
        self._pool: Pool | None = None
        self._scorer: Scorer | None = None

    def require_no_failed_audit(self, run: RunStore) -> bool:
        """Returns whether the run has audited this judge."""
        known = run.manifest.all_judges.get(self.name)
        audit = stored_audit(run, self.name) if known and known.has_settings_of(self.setup.spec) else None
        if audit and audit.trustworthy is False:
            raise InputError(
                f"The judge {self.name} failed its audit in {run.folder}, so a policy would learn its errors. "
                "Name a stronger judge."
            )
        return bool(audit)

    async def connect(self) -> None:
        """Also checks the judge's server."""
        if self._scorer is None:
            self._pool = self._pool or Pool(self._settings)
            checker = Checker(self._factory.options, self._pool, shared_sandbox)
            await try_paths(self._cases, checker)
            self._scorer = await Scorer.connect(self.setup, self._pool, checker)

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        assert self._scorer
        return (
            Judgment(error=trajectory.error) if trajectory.failed else await self._scorer.score(case, trajectory, seed)
        )

    async def aclose(self) -> None:
        pool, self._pool, self._scorer = self._pool, None, None
        if pool:
            await pool.aclose()


def as_a_run_reads(trajectory: Trajectory, case: Case) -> Trajectory:
    """A policy's raw text may hold thoughts, and calls that nothing parsed. Neither is a choice to hold back."""
    steps = []
    for step in trajectory.steps:
        if thought := split_thought(step.text, step.truncated):
            step = step.model_copy(update={"text": thought.answer, "reasoning": step.reasoning + thought.reasoning})
        steps.append(step)
    return with_all_left_calls_noted(trajectory.model_copy(update={"steps": tuple(steps)}), case.tools)


def lead_of(side: Side, scores: tuple[float, float]) -> float:
    """That side's score less the other's."""
    return scores[0] - scores[1] if side == "A" else scores[1] - scores[0]
