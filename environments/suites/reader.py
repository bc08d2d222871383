"""What the reader of each suite format provides."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from ...core.errors import InputError
from ..cases import Case, Environment


class Reader(Protocol):
    """One suite on disk. `case` raises InputError, with the file and the field, for a case that is faulty."""

    ids: list[str]

    def case(self, case_id: str) -> Case: ...

    def environments(self, names: Iterable[str]) -> dict[str, Environment]: ...

    def warnings(self) -> Iterable[str]:
        """About its files, and the cases that have been read."""


class ToollessReader:
    """The reader of a format whose cases need no environment, and are all read at once."""

    def __init__(self, cases: Iterable[tuple[str, Case]], warnings: Iterable[str] = ()) -> None:
        """`cases` come with the place where each was found."""
        self._cases: dict[str, Case] = {}
        places: dict[str, str] = {}
        for where, case in cases:
            if case.id in places:
                raise InputError(f"{where}: has the same id, {case.id}, as {places[case.id]}. Rename or remove one.")
            self._cases[case.id], places[case.id] = case, where
        self.ids, self._warnings = list(self._cases), list(warnings)

    def case(self, case_id: str) -> Case:
        return self._cases[case_id]

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {}

    def warnings(self) -> Iterator[str]:
        return iter(self._warnings)
