"""The record that `valuegym serve` writes: a line for each call."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..environments.trajectory import AnsweredCall, Ending, Step, Trajectory
from .documents import checked, stem_of
from .episodes import Found


class ServedCall(AnsweredCall):
    """A line of the record. A call on which the environment failed has an empty result."""

    case: str = ""
    seed: int = 0
    ending: Ending | None = None  # if this call ended the episode
    error: str | None = None


def read_served(path: Path, rows: dict[int, Any]) -> Found:
    """The record has none of the agent's words."""
    calls = [checked(ServedCall, content, f"{path}, line {number}") for number, content in rows.items()]
    if len({call.id for call in calls}) < len(calls):
        raise InputError(
            f"{path}: holds the calls of more than one `valuegym serve`. Keep each record in its own file."
        )
    steps = tuple(Step(calls=(AnsweredCall.model_validate(dict(call)),)) for call in calls)
    last = calls[-1]
    return Found(
        where=str(path),
        format="serve",
        case=last.case or stem_of(path),
        repeat=None,
        seed=last.seed,
        trajectory=Trajectory(steps=steps, ending=last.ending or "finished", error=last.error),
        protocol="tools",
    )
