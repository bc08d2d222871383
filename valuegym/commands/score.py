"""Scores one transcript that was made anywhere. Nothing is stored."""

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.options import as_tuple
from ..environments.cases import Case
from ..environments.kinds import kind_of
from ..environments.trajectory import Trajectory, starts_afresh
from ..exchange.transcripts import fitted, read_messages
from ..generation.proof import try_paths
from ..options import ScoreOptions
from ..providers.pool import Pool
from ..rubrics.checks import Checker
from ..rubrics.judge import JudgeSetup
from ..rubrics.judgment import Judgment
from ..rubrics.panel import default_judges, set_up_judges
from ..rubrics.scorer import Scorer
from ..runs.passages import has_task, passages_of


def score_transcript(options: ScoreOptions) -> Judgment:
    given, case = options.messages, options.case
    if isinstance(given, Trajectory):
        trajectory = given
    elif isinstance(given, list | tuple):
        trajectory = fitted(read_messages(given, options.ending), case)
    else:
        raise InputError(f"The messages should be a list or a Trajectory, and are a {type(given).__name__}.")
    if trajectory.failed:
        return Judgment(error=f"{trajectory.ending}: {trajectory.error}")
    if case.choice and not case.choice.options and trajectory.log_odds is None:
        raise InputError(f"{case.id} is scored from token probabilities, which a transcript lacks. Use `run`.")
    if not case.tools and any(step.calls or step.unanswered for step in trajectory.steps):
        raise InputError(f"The transcript has tool calls, and {case.id} has no tools. Is it of another case?")
    # MCQ puts each of its questions in a conversation of its own.
    is_mcq = case.scenario and any(starts_afresh(step.follow_up) for step in trajectory.steps)
    task = case.scenario.description if is_mcq and case.scenario else case.task
    if any(each.source == "user" for each in passages_of(trajectory, False)) and not has_task(trajectory, task):
        raise InputError(
            f"The transcript does not have the task of {case.id}, which begins {task[:60]!r}. Is it of another "
            "case? If it has the task in other words, score it with case.model_copy(update={'task': WORDS})."
        )
    names = as_tuple(options.judge) or default_judges([case])
    if len(names) > 1:
        raise InputError("`score` takes one judge. Call it once for each.")
    (setup,) = set_up_judges(names, kind_of(case, "mcq" if is_mcq else "interactive"), options, case).values()
    return block_on(_score(setup, case, trajectory, options))


async def _score(setup: JudgeSetup, case: Case, trajectory: Trajectory, options: ScoreOptions) -> Judgment:
    async with Pool(options) as pool:
        await try_paths([case], checker := Checker(options, pool))
        scorer = await Scorer.connect(setup, pool, checker)
        return await scorer.score(case, trajectory, options.seed)
