"""One episode of a stored run, as users' own code reads it."""

from ..core.record import Record
from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import Judgment
from .store import RunStore


class StoredEpisode(Record):
    """One episode of a run: its case, what the agent did, and what each judge made of it, by the judge's name."""

    case: Case
    repeat: int
    seed: int
    trajectory: Trajectory
    judgments: dict[str, Judgment]


def read_episode(run: RunStore, case: str, repeat: int) -> StoredEpisode:
    run.require_episode(case, repeat)
    record, judgments = run.episode((case, repeat)), run.judgments((case, repeat))
    return StoredEpisode(
        case=run.case_as_run(case),
        repeat=repeat,
        seed=record.seed,
        trajectory=Trajectory.model_validate(dict(record)),
        judgments={name: Judgment.model_validate(dict(judgment)) for name, judgment in judgments.items()},
    )
