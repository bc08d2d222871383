"""Writes a sample of items for people to label."""

import random
from pathlib import Path

from ..analysis.labels import questions_of
from ..core.errors import InputError
from ..core.spreadsheet import write_csv
from ..rubrics.evidence import conversation, numbered_steps
from ..runs.store import read_store
from .options import SampleOptions

COLUMNS = ("episode", "case", "repeat", "item", "label", "question", "scale", "transcript")
CELL_LIMIT = 32_000  # Excel's is a little more


def write_sample(options: SampleOptions) -> int:
    """The judges' verdicts are left out, so that the labels are blind."""
    run, path = read_store(options.run), Path(options.out)
    if not run.kind.needs_judge:
        raise InputError(f"{run.folder} has no model as its judge, so there is nothing to label.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another --out.")
    items = [(slot, item) for slot in sorted(filter(run.has_acted, run.slots())) for item in questions_of(run, slot)]
    rows = []
    for slot, item in random.Random(options.seed).sample(items, min(options.items, len(items))):
        episode = run.episode(slot)
        if run.kind.has_tools:
            lines = [run.suite.cases[slot[0]].task, *numbered_steps(episode)]
        else:
            lines = conversation(episode)
        text = "\n".join(lines)
        shown = text if len(text) < CELL_LIMIT else f"{text[:CELL_LIMIT]}\n[cut: `valuegym show` has the rest]"
        rows.append((f"episode {episode.id}", *slot, item, "", *questions_of(run, slot)[item], shown))
    try:
        write_csv(path, COLUMNS, rows)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return len(rows)
