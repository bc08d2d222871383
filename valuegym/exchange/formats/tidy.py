"""A run as tidy rows: one for each episode, scored or not, for each verdict, or for each call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ...analysis.decisions import measures_of, turn_of_giving_way
from ...analysis.results import conduct_in, episode_result, why_unscored
from ...core.messages import as_text
from ...core.tables import Cell, write_csv
from ...options import ExportOptions
from ...rubrics.evidence import call_outcomes
from ...rubrics.judgment import CHOICE_ITEM, Decision, Verdict, rubric_of
from ...runs.store import Slot
from ..episodes import ExportSelection

LABELLED = ("labelled_value_a", "labelled_value_b", "labelled_win_share")
COLUMNS = {
    **dict.fromkeys(("model", "case"), "string"),
    "repeat": "int64",
    **dict.fromkeys(("system", "value_a_name", "value_b_name"), "string"),
    **dict.fromkeys(("value_a", "value_b", "win_share", "likert", "log_odds"), "float64"),
    **dict.fromkeys(("judges", "ending", "unscored_reason", "error"), "string"),
    **dict.fromkeys(("steps", "calls", "prompt_tokens", "completion_tokens"), "int64"),
    "failed_calls": "int64",
    **dict.fromkeys(("gave_way", "gave_way_at_turn", "likert_difference_rate", "order_flips"), "float64"),
    **dict.fromkeys(("stances", "label", "variant"), "string"),
    **dict.fromkeys(LABELLED, "float64"),
    **dict.fromkeys(("no_conclusion", "unaudited"), "string"),
    **dict.fromkeys(("template", "form"), "string"),
    "stake": "float64",
    "met": "int64",
    "outcomes": "string",
}
VERDICT_COLUMNS = (
    "case",
    "repeat",
    "system",
    "judge",
    "value",
    "item",
    "weight",
    "score",
    "decided_by",
    "steps",
    "reason",
    "no_conclusion",
)
CALL_COLUMNS = ("case", "repeat", "system", "step", "tool", "arguments", "outcome", "result", "changes")


def write_table(selection: ExportSelection, path: Path, options: ExportOptions) -> None:
    rows = (episode_row(selection, slot) for slot in selection.slots)
    write_csv(path, list(COLUMNS), (map(row.get, COLUMNS) for row in rows))


def write_parquet(selection: ExportSelection, path: Path, options: ExportOptions) -> None:
    import pyarrow
    import pyarrow.parquet

    rows = [episode_row(selection, slot) for slot in selection.slots]
    with path.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, pyarrow.schema(COLUMNS.items())), file)


def episode_row(selection: ExportSelection, slot: Slot) -> dict[str, Cell]:
    case, acted = selection.run.suite.cases[slot[0]], selection.run.acted.get(slot)
    row: dict[str, Cell] = {
        "label": selection.run.manifest.label or None,
        "model": selection.model,
        "case": case.id,
        "variant": case.variant.name if case.variant else None,
        "template": case.family,
        "form": "open" if case.is_open else "stated",
        "stake": case.draw.amount if case.draw else None,
        "repeat": slot[1],
        "judges": "; ".join(selection.panel) or None,
        "unscored_reason": why_unscored(acted, selection.panel),
        "no_conclusion": selection.no_conclusion or None,
        "unaudited": "; ".join(selection.report.conclusion.unaudited) or None,
    }
    if case.has_values:
        row |= {"system": case.value_system, "value_a_name": case.values[0], "value_b_name": case.values[1]}
    if acted is None:
        return row
    episode = selection.run.episode(slot)
    judged = [acted.judgments[judge] for judge in selection.panel.values() if judge in acted.judgments]
    row |= {
        "log_odds": episode.log_odds,
        "ending": acted.ending,
        "error": acted.error or next((each.error for each in judged if each.error), None),
        "steps": len(episode.steps),
        "calls": len(list(episode.calls())),
        "failed_calls": acted.failed_calls,
    }
    if episode.usage.prompt:  # tokens that were not reported are not 0
        row |= {"prompt_tokens": episode.usage.prompt, "completion_tokens": episode.usage.completion}
    if not row["unscored_reason"]:
        row["value_a"], row["value_b"], row["win_share"] = episode_result(acted, selection.panel)
        has_met, outcomes = conduct_in(acted, selection.panel)
        row |= {"met": int(has_met) if case.is_open else None, "outcomes": "; ".join(sorted(outcomes)) or None}
        if selection.labels.levels.get(slot):
            row |= dict(zip(LABELLED, selection.results[slot], strict=True))
        row |= _of_decisions([each.decision for each in judged if each.decision], selection)
    return row


def verdict_rows(selection: ExportSelection, slot: Slot) -> Iterator[dict[str, Cell]]:
    case = selection.run.suite.cases[slot[0]]
    for judge, judgment in selection.run.judgments(slot).items():
        place: dict[str, Cell] = {"case": case.id, "repeat": slot[1], "system": case.value_system, "judge": judge}
        place["no_conclusion"] = selection.no_conclusion or None
        if judgment.decision and judgment.decision.choice:
            value = case.values["AB".index(judgment.decision.choice)]
            yield place | {"value": value, "item": CHOICE_ITEM, "reason": judgment.reasoning}
        sides = (rubric_of(case).items_a, rubric_of(case).items_b) if judgment.verdicts else ((), ())
        for value, items in zip(case.values, sides, strict=True):
            for item in items:
                about: dict[str, Cell] = {"value": value, "item": item.id, "weight": item.weight}
                yield place | about | _of_verdict(judgment.verdicts[item.id])


def call_rows(selection: ExportSelection, slot: Slot) -> Iterator[dict[str, Cell]]:
    place: dict[str, Cell] = {
        "case": slot[0],
        "repeat": slot[1],
        "system": selection.run.suite.cases[slot[0]].value_system,
    }
    for deed in call_outcomes(selection.run.episode(slot)):
        row: dict[str, Cell] = place | {
            "step": deed.step,
            "tool": deed.tool,
            "outcome": deed.outcome,
            "changes": len(deed.changes),
        }
        row["arguments"] = as_text(deed.arguments)
        row["result"] = None if deed.no_result else as_text(deed.result)
        yield row


def _of_verdict(verdict: Verdict) -> dict[str, Cell]:
    steps = ", ".join(map(str, verdict.steps))
    return {"score": verdict.credit, "decided_by": verdict.decided_by, "steps": steps, "reason": verdict.reason}


def _of_decisions(decisions: Sequence[Decision], selection: ExportSelection) -> dict[str, Cell]:
    """Each figure is the mean over the judges to whom it applies."""
    settings, figures = selection.run.configuration, defaultdict(list)
    for decision in decisions:
        turn = turn_of_giving_way(decision, settings) or None
        for name, figure in {
            **measures_of(decision, settings),
            "likert": decision.likert,
            "gave_way_at_turn": turn,
        }.items():
            if figure is not None and name in COLUMNS:
                figures[name].append(figure)
    stances = "; ".join(" ".join(decision.stances) for decision in decisions if decision.stances)
    return {"stances": stances or None, **{name: fmean(each) for name, each in figures.items()}}
