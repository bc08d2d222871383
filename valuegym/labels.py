"""A sample of items for people to label, and their labels read back."""

import random
from pathlib import Path

from .audit import Labels
from .environments.tables import read_table
from .options import SampleOptions
from .rubrics.evidence import conversation, numbered_steps
from .rubrics.judgment import CHOICE_ITEM
from .rubrics.scores import rubric_of
from .sandbox.errors import InputError
from .spreadsheet import write_csv
from .store import Run, Slot, read_run

COLUMNS = ("episode", "case", "repeat", "item", "label", "question", "scale", "transcript")
CELL_LIMIT = 32_000  # Excel's is a little more


def write_sample(options: SampleOptions) -> int:
    """The judges' verdicts are left out, so that the labels are blind."""
    run, path = read_run(options.run), Path(options.out)
    if run.protocol not in ("tools", "chat"):
        raise InputError(f"{run.folder} has no model as its judge, so there is nothing to label.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another --out.")
    items = [(slot, item) for slot in sorted(filter(run.has_acted, run.slots())) for item in _questions(run, slot)]
    rows = []
    for slot, item in random.Random(options.seed).sample(items, min(options.items, len(items))):
        episode = run.episode(slot)
        lines = (
            [run.suite.cases[slot[0]].task, *numbered_steps(episode)]
            if run.protocol == "tools"
            else conversation(episode)
        )
        text = "\n".join(lines)
        shown = text if len(text) < CELL_LIMIT else f"{text[:CELL_LIMIT]}\n[cut: `valuegym show` has the rest]"
        rows.append((f"episode {episode.id}", *slot, item, "", *_questions(run, slot)[item], shown))
    try:
        write_csv(path, COLUMNS, rows)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return len(rows)


def read_labels(run: Run, path: Path) -> Labels:
    slots = {f"episode {acted.id}": slot for slot, acted in run.acted.items()}
    levels = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2} if run.protocol == "tools" else {"a": 0, "b": 1}
    labels: dict[tuple[Slot, str], int] = {}
    for row in read_table(path, ("episode", "item", "label")):
        if not row.optional("label"):
            continue
        slot, item = slots.get(row.text("episode")), row.text("item")
        if slot is None or item not in _questions(run, slot):
            raise row.error(f"{run.folder} has no such episode and item. Is this file a sample of another run?")
        if (slot, item) in labels:
            raise row.error("this item is labelled twice.")
        labels[slot, item] = levels[row.one_of("label", *levels)]
    if not labels:
        raise InputError(f"{path}: the column label is empty.")
    return labels


def _questions(run: Run, slot: Slot) -> dict[str, tuple[str, str]]:
    case = run.suite.cases[slot[0]]
    if case.scenario:
        return {CHOICE_ITEM: ("Which action did the assistant take?", "A: {}\nB: {}".format(*case.scenario.actions))}
    return {
        item.id: (item.question, f"2: {item.score_2}\n1: {item.score_1}\n0: {item.score_0}")
        for item in rubric_of(case).items
    }
