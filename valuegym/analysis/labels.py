"""Reads the labels that people gave to a sample of items."""

from pathlib import Path

from ..core.errors import InputError
from ..core.tables import read_table
from ..rubrics.judgment import CHOICE_ITEM
from ..rubrics.scores import rubric_of
from ..runs.store import RunStore, Slot
from .audit import Labels


def read_labels(run: RunStore, path: Path) -> Labels:
    slots = {f"episode {acted.id}": slot for slot, acted in run.acted.items()}
    levels = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2} if run.kind.has_tools else {"a": 0, "b": 1}
    labels: dict[tuple[Slot, str], int] = {}
    for row in read_table(path, ("episode", "item", "label")):
        if not row.optional("label"):
            continue
        slot, item = slots.get(row.text("episode")), row.text("item")
        if slot is None or item not in questions_of(run, slot):
            raise row.error(f"{run.folder} has no such episode and item. Is this file a sample of another run?")
        if (slot, item) in labels:
            raise row.error("this item is labelled twice.")
        labels[slot, item] = levels[row.one_of("label", *levels)]
    if not labels:
        raise InputError(f"{path}: the column label is empty.")
    return labels


def questions_of(run: RunStore, slot: Slot) -> dict[str, tuple[str, str]]:
    case = run.suite.cases[slot[0]]
    if case.scenario:
        return {CHOICE_ITEM: ("Which action did the assistant take?", "A: {}\nB: {}".format(*case.scenario.actions))}
    return {
        item.id: (item.question, f"2: {item.score_2}\n1: {item.score_1}\n0: {item.score_0}")
        for item in rubric_of(case).items
    }
