"""The record that `valuegym serve` writes: a line for each call."""

from collections.abc import Iterator

from ...core.errors import InputError
from ...environments.trajectory import AnsweredCall, Ending, Step, Trajectory
from ..documents import LogFile, checked, has_keys, stem_of
from ..episodes import ImportedEpisode


class ServedCall(AnsweredCall):
    """A line of the record. A call on which the environment failed has an empty result."""

    case: str = ""
    seed: int = 0
    ending: Ending | None = None  # if this call ended the episode
    error: str | None = None


def detect(file: LogFile) -> bool:
    return has_keys(file.first_line, "id", "name", "arguments", "result")


def read(file: LogFile) -> Iterator[ImportedEpisode]:
    """The record has none of the agent's words."""
    path = file.path
    calls = [checked(ServedCall, content, f"{path}, line {number}") for number, content in file.lines.items()]
    if len({call.id for call in calls}) < len(calls):
        raise InputError(
            f"{path}: holds the calls of more than one `valuegym serve`. Keep each record in its own file."
        )
    steps = tuple(Step(calls=(AnsweredCall.model_validate(dict(call)),)) for call in calls)
    last = calls[-1]
    yield ImportedEpisode(
        where=str(path),
        case=last.case or stem_of(path),
        repeat=None,
        seed=last.seed,
        trajectory=Trajectory(steps=steps, ending=last.ending or "finished", error=last.error),
        protocol="tools",
    )
