"""A study's folder: one run in each folder within it, and the study.json in which a matrix says what it varies.

Stored studies must open in every later release: add fields only with a default, and never change one.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from ..core.errors import InputError
from ..core.folders import read_versioned, replace_file
from ..core.record import Record
from ..core.text import natural_order, words_and_numbers

STUDY_FILE, STUDY_FORMAT = "study.json", 1
DEFAULT = "default"  # the level that leaves a setting alone
NAMED_BY_LEVELS = re.compile(r"[^=,]+=[^=,]+(,[^=,]+=[^=,]+)*")


class Cell(Record):
    """One run of a study. Its folder may not exist yet."""

    folder: Annotated[str, Field(pattern=r"^[^/.][^/]*$")]  # the name alone, so that a study can be moved
    levels: dict[str, str] = {}  # by factor. A run that joined may have none
    failure: str | None = None  # why it failed or stopped, when it was last tried
    joined: bool = False  # it was found in the folder, and is none of the matrix's
    planned_episodes: int = 0  # if they are known before it begins
    token_prices: dict[str, tuple[float, ...]] = {}  # by setting, such as `judge_price`. A run does not store its own

    @classmethod
    def at(cls, levels: Mapping[str, str]) -> Self:
        """The cell of a matrix that has these levels, which must hold no key."""
        named = {factor: level or DEFAULT for factor, level in levels.items()}
        return cls(folder=",".join(f"{factor}={label_of(level)}" for factor, level in named.items()), levels=named)


class StudyManifest(Record):
    """study.json"""

    format: int = STUDY_FORMAT
    factors: dict[str, list[str]] = {}  # the levels of each
    cells: list[Cell] = []

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Self:
        """Levels stay in the order given, unless they differ only in their numbers."""
        names = dict.fromkeys(factor for cell in cells for factor in cell.levels)
        factors = {name: _in_order(cell.levels[name] for cell in cells if cell.levels) for name in names}
        return cls(factors=factors, cells=list(cells))

    def place_of(self, cell: Cell) -> tuple[bool, list[int]]:
        """A key that sorts cells by their levels, and puts last those that have none."""
        return not cell.levels, [
            levels.index(cell.levels[name]) for name, levels in self.factors.items() if cell.levels
        ]

    def with_failure(self, folder: str, why: str | None) -> Self:
        """None clears it."""
        cells = [cell.model_copy(update={"failure": why}) if cell.folder == folder else cell for cell in self.cells]
        return self.model_copy(update={"cells": cells})


def is_study(folder: str | Path) -> bool:
    """Whether it is a matrix's folder, or any other folder of runs."""
    path = Path(folder).expanduser()
    return not os.path.exists(path / "run.json") and (os.path.exists(path / STUDY_FILE) or bool(_runs_in(path)))


def read_study(folder: str | Path) -> StudyManifest:
    """The matrix's cells, and every other run in the folder. No run is opened."""
    path = Path(folder).expanduser()
    if not is_study(path):
        raise InputError(f"{path} is not a study: it has no {STUDY_FILE}, and no folder in it is a run.")
    found = _runs_in(path)
    if (path / STUDY_FILE).exists():
        planned = read_versioned(path / STUDY_FILE, StudyManifest, STUDY_FORMAT)
    else:
        planned = _as_named(found)
    known = {cell.folder for cell in planned.cells}
    joined = [_joined(name, planned.factors) for name in found if name not in known]
    return StudyManifest.of([*planned.cells, *joined])


def write_study(folder: Path, study: StudyManifest) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / STUDY_FILE, [study.model_dump_json(indent=2), "\n"])
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None


def _runs_in(folder: Path) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    runs = (name for name in names if not name.startswith(".") and os.path.exists(folder / name / "run.json"))
    return sorted(runs, key=lambda name: (natural_order(name), name))


def _as_named(folders: Sequence[str]) -> StudyManifest:
    """The first release wrote no study.json, and a matrix's folders name their levels."""
    cells = [Cell(folder=name, levels=levels) for name in folders if (levels := _levels_in(name))]
    usual = [factors for factors, _ in Counter(tuple(cell.levels) for cell in cells).most_common(1)]
    return StudyManifest.of([cell for cell in cells if tuple(cell.levels) in usual])


def _joined(folder: str, factors: Mapping[str, Sequence[str]]) -> Cell:
    """One that is named as the matrix would name it takes its place in the grid."""
    labels, levels = _levels_in(folder), {}
    if labels.keys() == factors.keys():
        for factor, known in factors.items():
            levels[factor] = next((level for level in known if label_of(level) == labels[factor]), labels[factor])
    return Cell(folder=folder, levels=levels, joined=True)


def _levels_in(folder: str) -> dict[str, str]:
    return dict(part.split("=") for part in folder.split(",")) if NAMED_BY_LEVELS.fullmatch(folder) else {}


def label_of(level: str) -> str:
    return re.sub(r"[^\w.-]+", "-", level).strip("-.")[-60:] or DEFAULT


def _in_order(levels: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(levels))
    wordings = {words_and_numbers(level)[0] for level in distinct if level != DEFAULT}
    return (
        sorted(distinct, key=lambda level: (level != DEFAULT, natural_order(level))) if len(wordings) == 1 else distinct
    )
