"""What a model was trained on, so that a report can tell cases that it has seen from those that test it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from ..core.identity import digest
from ..core.record import Record
from ..environments.cases import Case

TRAINING_FILE, TRAINING_FORMAT = "valuegym-training.json", 1


class TrainedOn(Record):
    """Cases are known by their content, since another suite may use the same ids."""

    format: int = TRAINING_FORMAT
    cases: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()

    @classmethod
    def of(cls, cases: Iterable[Case]) -> Self:
        cases = list(cases)
        environments = {case.environment for case in cases if case.tools}
        return cls(cases=tuple(sorted(set(map(content_of, cases)))), environments=tuple(sorted(environments)))

    def __or__(self, other: "TrainedOn") -> "TrainedOn":
        return TrainedOn(
            cases=tuple(sorted({*self.cases, *other.cases})),
            environments=tuple(sorted({*self.environments, *other.environments})),
        )


def content_of(case: Case) -> str:
    return digest([case.environment, case.scene])


def training_files_near(model: str) -> list[Path]:
    """Of a model that is a folder. A trainer keeps its checkpoints one level down."""
    folder = Path(model).expanduser().absolute()
    files = [folder / TRAINING_FILE, folder.parent / TRAINING_FILE] if model and folder.is_dir() else []
    return [file for file in files if file.is_file()]
