"""`read_run`: a stored run as users' own code reads it. Its frames and its conclusion need the report."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.conclusion import Conclusion
from ..analysis.report import panel_of
from ..environments.cases import Suite
from ..exchange.episodes import ExportSelection
from ..exchange.formats.tidy import CALL_COLUMNS, COLUMNS, VERDICT_COLUMNS, call_rows, episode_row, verdict_rows
from ..runs.store import StoredEpisode, read_episode, read_store
from ..views.results import Report
from ..views.rows import REPORT_COLUMNS, report_rows

if TYPE_CHECKING:
    import pandas


class Run:
    """A run's folder, read-only. Iterate over it for its episodes, failed ones included.

    Episodes are read from disk one at a time, so a run of any size fits in memory. Each data frame also has the
    run's label and settings as columns, so that those of several runs can be concatenated.
    """

    def __init__(self, folder: str | Path) -> None:
        self._store = read_store(folder)
        self._whole = ExportSelection(self._store, list(self._store.slots()), panel_of(self._store))

    @property
    def label(self) -> str:
        """The one that it was given, or else its folder's name."""
        return self._store.manifest.label or self._store.folder.resolve().name

    @property
    def configuration(self) -> dict[str, Any]:
        """The settings that the run was made with."""
        return self._store.configuration.by_flag()

    @property
    def suite(self) -> Suite:
        """The run's own copy of its cases and environments."""
        return self._store.suite

    @property
    def judges(self) -> list[str]:
        """The names of its judges."""
        return list(self._store.manifest.judges)

    @property
    def conclusion(self) -> Conclusion:
        """Whether its scores support a conclusion, and if not, why."""
        return self._whole.report.conclusion

    def __len__(self) -> int:
        return len(self._acted())

    def __iter__(self) -> Iterator[StoredEpisode]:
        return self.episodes()

    def episodes(self) -> Iterator[StoredEpisode]:
        """Every episode that was run, case by case."""
        return (self.episode(*slot) for slot in self._acted())

    def episode(self, case: str, repeat: int = 1) -> StoredEpisode:
        """One episode, by its case's id. Repeats count from 1."""
        return read_episode(self._store, case, repeat)

    def episodes_frame(self) -> "pandas.DataFrame":
        """A row for each episode, scored or not, with the columns of `export --format csv`."""
        frame = self._frame((episode_row(self._whole, slot) for slot in self._whole.slots), COLUMNS)
        return frame.astype({name: "float64" for name, kind in COLUMNS.items() if kind == "float64"})

    def verdicts_frame(self) -> "pandas.DataFrame":
        """A row for each judge's verdict on each item. In a conversation, one row names the value chosen."""
        return self._frame((row for slot in self._acted() for row in verdict_rows(self._whole, slot)), VERDICT_COLUMNS)

    def calls_frame(self) -> "pandas.DataFrame":
        """A row for each tool call, with its arguments and its result as text."""
        return self._frame((row for slot in self._acted() for row in call_rows(self._whole, slot)), CALL_COLUMNS)

    def estimates_frame(self) -> "pandas.DataFrame":
        """A row for each estimate of the run's report, with its count and interval."""
        return self._frame(report_rows(self._whole.report), REPORT_COLUMNS)

    def _repr_html_(self) -> str:
        return Report.of(self._whole.report)._repr_html_()

    def _acted(self) -> list[tuple[str, int]]:
        return [slot for slot in self._whole.slots if slot in self._store.acted]

    def _frame(self, rows: Iterable[Mapping[str, object]], columns: Iterable[str]) -> "pandas.DataFrame":
        import pandas

        frame = pandas.DataFrame(list(rows), columns=list(columns))
        settings = {
            name: json.dumps(value) if isinstance(value, dict | list) else value
            for name, value in self.configuration.items()
            if name not in frame.columns
        }
        return frame.assign(label=self.label, **settings)
