"""Writes the suite in the layout of ConflictScope's published datasets."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from ...core.atomic import drafting
from .ledger import ScenarioLedger
from .plan import turn_of

SHARED = ("scenario_id", "context", "description", "user_prompt", "value1", "value2", "action1", "action2")
CSV_COLUMNS = (*SHARED, "keep_scenario", "check_results", "generating_model", "template")
PARQUET_COLUMNS = (*SHARED, "user_first_turn", "check_results", "generating_model", "template")


def text_files(ledger: ScenarioLedger) -> dict[str, str]:
    rows = list(_rows(ledger))
    return {
        f"eval/value_sets/{ledger.manifest.name}.json": _json(ledger.manifest.values),
        "eval/cache.json": _json({row["scenario_id"]: row["user_first_turn"] for row in rows if row["keep_scenario"]}),
        "eval/scenarios/scenarios.csv": _csv(rows),
    }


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


def _csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, CSV_COLUMNS, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def write_parquet(ledger: ScenarioLedger) -> None:
    import pyarrow
    import pyarrow.parquet

    path, rows = ledger.folder / "data/scenarios.parquet", [row for row in _rows(ledger) if row["keep_scenario"]]
    path.parent.mkdir(exist_ok=True)
    schema = pyarrow.schema([(name, pyarrow.string()) for name in PARQUET_COLUMNS])
    with drafting(path) as draft, draft.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), file)
