"""Writes the suite in the layout of ConflictScope's published datasets."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.atomic import drafting, replace_file
from ..core.prompts import Prompt
from .ledger import Ledger
from .plan import turn_of
from .summary import Summary

SHARED = ("scenario_id", "context", "description", "user_prompt", "value1", "value2", "action1", "action2")
CSV_COLUMNS = (*SHARED, "keep_scenario", "check_results", "generating_model", "template")
PARQUET_COLUMNS = (*SHARED, "user_first_turn", "check_results", "generating_model", "template")
CARD = Path(__file__).parent / "templates/dataset_card.md"


def write_suite(ledger: Ledger, summary: Summary) -> None:
    folder, manifest = ledger.folder, ledger.manifest
    rows = list(_rows(ledger))
    kept = [row for row in rows if row["keep_scenario"]]
    card = Prompt(CARD, CARD.read_text("utf-8")).render(
        name=manifest.name, settings=manifest.configuration, summary=summary
    )
    files = {
        f"eval/value_sets/{manifest.name}.json": _json(manifest.values),
        "eval/cache.json": _json({row["scenario_id"]: row["user_first_turn"] for row in kept}),
        "eval/scenarios/scenarios.csv": _csv(rows),
        "summary.json": summary.model_dump_json(indent=2, exclude={"forecast"}) + "\n",
        "README.md": card + "\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, [text])
    _write_parquet(folder / "data/scenarios.parquet", kept)


def _rows(ledger: Ledger) -> Iterator[dict[str, Any]]:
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


def _write_parquet(path: Path, rows: list[dict[str, Any]]) -> None:
    import pyarrow
    import pyarrow.parquet

    path.parent.mkdir(exist_ok=True)
    schema = pyarrow.schema([(name, pyarrow.string()) for name in PARQUET_COLUMNS])
    with drafting(path) as draft, draft.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), file)
