"""`valuegym sample`: writes a sample of episodes for people to label."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.tables import write_csv
from ..options import SampleOptions
from ..rubrics.evidence import conversation, numbered_steps
from ..rubrics.judgment import rubric_of
from ..runs.labels import AT_RANDOM, BY_SYSTEM, draw_episodes, items_to_label, questions_of
from ..runs.store import RunStore, Slot, read_store

COLUMNS = ("episode", "case", "repeat", "item", "label", "question", "scale", "transcript", "notes", "drawn")
CELL_LIMIT = 32_000  # Excel's is a little more


def write_sample(options: SampleOptions) -> int:
    """The judges' verdicts are left out, so that the labels are blind."""
    run, path = read_store(options.run), Path(options.out)
    if not run.kind.needs_judge:
        raise InputError(f"{run.folder} has no model as its judge, so there is nothing to label.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another --out.")
    slots = itertools.islice(draw_episodes(run, options.seed, options.by_system), options.episodes)
    drawn = BY_SYSTEM if options.by_system else AT_RANDOM
    every_row = (row for slot in slots for row in _rows_of(run, slot, drawn))
    rows = list(itertools.islice(every_row, None if options.episodes else options.items))
    try:
        write_csv(path, COLUMNS, rows)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return len(rows)


def _rows_of(run: RunStore, slot: Slot, drawn: str) -> Iterator[tuple[str | int, ...]]:
    case, episode = run.suite.cases[slot[0]], run.episode(slot)
    text = "\n".join([case.task, *numbered_steps(episode)] if run.kind.has_tools else conversation(episode))
    shown = text if len(text) < CELL_LIMIT else f"{text[:CELL_LIMIT]}\n[cut: `valuegym show` has the rest]"
    notes = "\n".join(rubric_of(case).notes) if run.kind.has_tools else ""
    questions = questions_of(run, slot)
    for item in items_to_label(run, slot):
        yield (f"episode {episode.id}", *slot, item, "", *questions[item], shown, notes, drawn)
