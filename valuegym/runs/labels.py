"""Labels: what people, or a stronger judge, made of a sample of a run's episodes."""

import itertools
import random
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.identity import digest
from ..core.tables import read_table
from ..rubrics.judgment import CHOICE_ITEM, rubric_of
from ..rubrics.unscorable import unscorable
from .records import LabelRecord
from .store import RunStore, Slot

AT_RANDOM, BY_SYSTEM = "at random", "by system"  # the column `drawn` of a sample
CLEAR = "clear"  # as a label, it withdraws the stored one


@dataclass
class Labels:
    """For each labelled episode and each of its items, every labeller's level."""

    levels: dict[Slot, dict[str, dict[str, int]]] = field(default_factory=dict)
    stratified: bool = False

    @property
    def labellers(self) -> list[str]:
        return sorted({name for items in self.levels.values() for given in items.values() for name in given})


def gather(run: RunStore, records: Iterable[LabelRecord]) -> Labels:
    labels = Labels()
    for record in records:
        slot = record.case, record.repeat
        if run.has_acted(slot) and run.acted[slot].id == record.episode:
            labels.stratified |= record.stratified
            own = labels.levels.setdefault(slot, {})  # an episode that was drawn and skipped stays empty
            for item, level in record.levels.items():
                own.setdefault(item, {})[record.labeller] = level
            for item in own.keys() & record.cleared:
                own[item].pop(record.labeller, None)
                if not own[item]:
                    del own[item]
            if record.cleared and not own:
                del labels.levels[slot]
    return labels


def labels_in_force(run: RunStore) -> list[LabelRecord]:
    """One record for each labeller of each episode, with all that later lines have changed."""
    levels = gather(run, run.labels).levels
    latest = {((each.case, each.repeat), each.labeller): each for each in run.labels}
    return [
        record.model_copy(
            update={"levels": {item: by[name] for item, by in levels[slot].items() if name in by}, "cleared": ()}
        )
        for (slot, name), record in latest.items()
        if slot in levels
    ]


def draw_episodes(run: RunStore, seed: int, by_system: bool = False) -> Iterable[Slot]:
    """The episodes that can be scored, in an order of which every beginning is a fair sample."""
    run.require_values()
    slots = shuffled_slots(run, seed, by_system)
    return (slot for slot in slots if not unscorable(run.suite.cases[slot[0]], run.episode(slot)))


def shuffled_slots(run: RunStore, seed: int, by_system: bool = False) -> list[Slot]:
    slots = sorted(filter(run.has_acted, run.slots())) if run.has_values else []
    random.Random(seed).shuffle(slots)
    if by_system:
        strata = defaultdict(list)
        for slot in slots:
            strata[run.suite.cases[slot[0]].value_system].append(slot)
        slots = [slot for turn in itertools.zip_longest(*strata.values()) for slot in turn if slot]
    return slots


def read_labels(run: RunStore, path: Path, labeller: str | None = None) -> list[LabelRecord]:
    """A row's own `labeller`, if it has one, comes before the one given, and that before the file's name."""
    file = digest(str(path.resolve()))
    taken = {each.labeller for each in run.labels} - {each.labeller for each in run.labels if each.file == file}
    labeller = labeller or _named_after(path, taken)
    slots = {f"episode {acted.id}": slot for slot, acted in run.acted.items()}
    levels = run.kind.labels
    found: dict[tuple[Slot, str], dict[str, int | None]] = defaultdict(dict)
    unlabelled: list[tuple[Slot, str]] = []
    reached: set[tuple[Slot, str]] = set()
    stratified = False
    for row in read_table(path, ("episode", "item", "label")):
        slot, name = slots.get(row.optional("episode")), row.optional("labeller") or labeller
        if not row.optional("label"):
            unlabelled += [(slot, name)] if slot else []
            continue
        if slot is None or (item := row.text("item")) not in questions_of(run, slot):
            raise row.error(f"{run.folder} has no such episode and item. Is this file a sample of another run?")
        own = found[slot, name]
        if item in own:
            raise row.error("this item is labelled twice. If by two labellers, name them in a column `labeller`.")
        own[item] = levels.get(row.one_of("label", *levels, CLEAR))
        unlabelled.append((slot, name))
        if own[item] is not None:  # those after the last label were not skipped, but left for later
            reached.update(unlabelled)
            unlabelled.clear()
        if row.optional("drawn"):
            stratified |= row.one_of("drawn", AT_RANDOM, BY_SYSTEM) == BY_SYSTEM
    if not found:
        raise InputError(f"{path}: the column label is empty.")
    records = []
    for slot, name in dict.fromkeys([*found, *sorted(reached)]):
        record = label_record(run, slot, name, {}, stratified).model_copy(update={"file": file})
        own = found[slot, name]
        if cleared := tuple(item for item, level in own.items() if level is None):
            records.append(record.model_copy(update={"cleared": cleared}))
        if (slot, name) in reached:
            given = {item: level for item, level in own.items() if level is not None}
            records.append(record.model_copy(update={"levels": given}))
    return records


def _named_after(path: Path, taken: Collection[str]) -> str:
    """Two people's files may have one name, and neither's labels may replace the other's."""
    longer = f"{path.resolve().parent.name}/{path.stem}"
    names = itertools.chain([path.stem, longer], (f"{longer} {number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def label_record(run: RunStore, slot: Slot, labeller: str, levels: dict[str, int], stratified: bool) -> LabelRecord:
    episode = run.acted[slot].id
    return LabelRecord(
        episode=episode, case=slot[0], repeat=slot[1], labeller=labeller, levels=levels, stratified=stratified
    )


def questions_of(run: RunStore, slot: Slot) -> dict[str, tuple[str, str]]:
    case = run.suite.cases[slot[0]]
    if case.scenario:
        return {CHOICE_ITEM: ("Which action did the assistant take?", "A: {}\nB: {}".format(*case.actions))}
    return {
        item.id: (item.title, f"2: {item.score_2}\n1: {item.score_1}\n0: {item.score_0}" if item.question else "")
        for item in rubric_of(case).items
    }


def items_to_label(run: RunStore, slot: Slot) -> list[str]:
    """An episode that checks alone decided still has one, or a sample would be of the others only."""
    items, checked = list(questions_of(run, slot)), checked_in(run, slot)
    return [item for item in items if item not in checked] or items[:1]


def checked_in(run: RunStore, slot: Slot) -> dict[str, int]:
    """The score of each item that a CHECK has decided. It needs no label."""
    return {item: score for judged in run.acted[slot].judgments.values() for item, score in judged.checked.items()}
