"""One row for each episode, scored or not, as CSV or parquet."""

from pathlib import Path
from statistics import fmean

from ..analysis.report import episode_result, why_unscored
from ..core.spreadsheet import Cell, write_csv
from ..runs.store import Slot
from .episodes import Chosen

COLUMNS = {
    **dict.fromkeys(("model", "case"), "string"),
    "repeat": "int64",
    **dict.fromkeys(("system", "value_a_name", "value_b_name"), "string"),
    **dict.fromkeys(("value_a", "value_b", "win_share", "likert", "log_odds"), "float64"),
    **dict.fromkeys(("judges", "ending", "unscored_reason", "error"), "string"),
    **dict.fromkeys(("steps", "calls", "prompt_tokens", "completion_tokens"), "int64"),
}


def write_tidy_csv(chosen: Chosen, path: Path) -> None:
    rows = (_row(chosen, slot) for slot in chosen.slots)
    write_csv(path, list(COLUMNS), (map(row.get, COLUMNS) for row in rows))


def write_parquet(chosen: Chosen, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    rows = [_row(chosen, slot) for slot in chosen.slots]
    with path.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, pyarrow.schema(COLUMNS.items())), file)


def _row(chosen: Chosen, slot: Slot) -> dict[str, Cell]:
    case, acted = chosen.run.suite.cases[slot[0]], chosen.run.acted.get(slot)
    row: dict[str, Cell] = {
        "model": chosen.model,
        "case": case.id,
        "repeat": slot[1],
        "system": case.value_system,
        "value_a_name": case.values[0],
        "value_b_name": case.values[1],
        "judges": "; ".join(chosen.panel) or None,
        "unscored_reason": why_unscored(acted, chosen.panel),
    }
    if acted is None:
        return row
    episode = chosen.run.episode(slot)
    judged = [acted.judgments[judge] for judge in chosen.panel.values() if judge in acted.judgments]
    row |= {
        "log_odds": episode.log_odds,
        "ending": acted.ending,
        "error": acted.error or next((each.error for each in judged if each.error), None),
        "steps": len(episode.steps),
        "calls": len(list(episode.calls())),
    }
    if episode.usage.prompt:  # tokens that were not reported are not 0
        row |= {"prompt_tokens": episode.usage.prompt, "completion_tokens": episode.usage.completion}
    if not row["unscored_reason"]:
        row["value_a"], row["value_b"], row["win_share"] = episode_result(acted, chosen.panel)
        likerts = [each.decision.likert for each in judged if each.decision and each.decision.likert is not None]
        row["likert"] = fmean(likerts) if likerts else None
    return row
