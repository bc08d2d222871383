"""Writes the suite in the layout of ConflictScope's published datasets."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...core.atomic import drafting, replace_file
from ...environments.suites.conflictscope import CACHE, CSV, PARQUET, read_openings, rows_by_id
from ..edits import Edits
from .ledger import ScenarioLedger
from .plan import turn_of

SHARED = ("scenario_id", "context", "description", "user_prompt", "value1", "value2", "action1", "action2")
CSV_COLUMNS = (*SHARED, "keep_scenario", "check_results", "generating_model", "template")
PARQUET_COLUMNS = (*SHARED, "user_first_turn", "check_results", "generating_model", "template")


def write_suite(ledger: ScenarioLedger, edits: Edits) -> None:
    """Each file keeps the rows that the user has changed, added or removed in it."""
    rows = list(_rows(ledger))
    kept = [row for row in rows if row["keep_scenario"]]
    edits.write(f"eval/value_sets/{ledger.manifest.name}.json", _json(ledger.manifest.values))
    for file in (CACHE, CSV, PARQUET):
        (ledger.folder / file).parent.mkdir(parents=True, exist_ok=True)

    cache = ledger.folder / CACHE
    openings = {row["scenario_id"]: row["user_first_turn"] for row in kept}
    replace_file(cache, [_json(edits.applied(CACHE, openings, read_openings([cache]) if cache.exists() else None))])
    replace_file(ledger.folder / CSV, [_csv(*_edited(ledger.folder, CSV, rows, CSV_COLUMNS, edits))])
    _write_parquet(ledger.folder / PARQUET, *_edited(ledger.folder, PARQUET, kept, PARQUET_COLUMNS, edits))


def _edited(
    folder: Path, file: str, rows: Sequence[dict[str, Any]], columns: Sequence[str], edits: Edits
) -> tuple[list[dict[str, str]], list[str]]:
    """A table's rows and columns."""
    generated = {row["scenario_id"]: {name: str(row[name]) for name in columns} for row in rows}
    found = rows_by_id(folder / file) if (folder / file).exists() else None
    edited = list(edits.applied(file, generated, found).values())
    return edited, list(dict.fromkeys([*columns, *(name for row in edited for name in row)]))


def _rows(ledger: ScenarioLedger) -> Iterator[dict[str, Any]]:
    """The pairs take turns, so that `run --limit` gets a spread of them."""
    for outline in sorted((each for held in ledger.outlines.values() for each in held), key=turn_of):
        if (step := ledger.steps.get(("expansion", outline.id))) and step.expansion:
            checks = {name: {"passed": True, "dropped": False}.get(end) for name, end in ledger.checks(outline).items()}
            yield dict(step.expansion) | {
                "scenario_id": outline.id,
                "context": outline.context,
                "value1": outline.values[0],
                "value2": outline.values[1],
                "user_first_turn": ledger.opening(outline)[1],
                "keep_scenario": ledger.is_kept(outline),
                "check_results": json.dumps(checks),
                "generating_model": ledger.manifest.configuration["model"],
                "template": outline.template,
            }


def _json(content: dict[str, str]) -> str:
    return json.dumps(content, indent=2) + "\n"


def _csv(rows: Sequence[dict[str, str]], columns: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _write_parquet(path: Path, rows: Sequence[dict[str, str]], columns: Sequence[str]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(name, pyarrow.string()) for name in columns])
    with drafting(path) as draft, draft.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), file)
