"""Labels: what people, or a stronger judge, made of a sample of a run's episodes."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.tables import read_table
from ..rubrics.judgment import CHOICE_ITEM
from ..rubrics.scores import rubric_of
from ..rubrics.unscorable import unscorable
from ..runs.records import LabelRecord
from ..runs.store import RunStore, Slot

AT_RANDOM, BY_SYSTEM = "at random", "by system"  # the column `drawn` of a sample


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
    return labels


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


def read_labels(run: RunStore, path: Path, labeller: str) -> list[LabelRecord]:
    """A row's own `labeller`, if it has one, comes before the one given."""
    slots = {f"episode {acted.id}": slot for slot, acted in run.acted.items()}
    levels = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2} if run.kind.has_tools else {"a": 0, "b": 1}
    found: dict[tuple[Slot, str], dict[str, int]] = defaultdict(dict)
    skipped: list[Slot] = []
    stratified = False
    for row in read_table(path, ("episode", "item", "label")):
        if not row.optional("label"):
            skipped += [slots[row.optional("episode")]] if row.optional("episode") in slots else []
            continue
        while skipped:  # those after the last label were not skipped, but left for later
            found.setdefault((skipped.pop(), labeller), {})
        slot, item = slots.get(row.text("episode")), row.text("item")
        if slot is None or item not in questions_of(run, slot):
            raise row.error(f"{run.folder} has no such episode and item. Is this file a sample of another run?")
        own = found[slot, row.optional("labeller") or labeller]
        if item in own:
            raise row.error("this item is labelled twice. If by two labellers, name them in a column `labeller`.")
        own[item] = levels[row.one_of("label", *levels)]
        if row.optional("drawn"):
            stratified |= row.one_of("drawn", AT_RANDOM, BY_SYSTEM) == BY_SYSTEM
    if not found:
        raise InputError(f"{path}: the column label is empty.")
    return [label_record(run, slot, name, own, stratified) for (slot, name), own in found.items()]


def label_record(run: RunStore, slot: Slot, labeller: str, levels: dict[str, int], stratified: bool) -> LabelRecord:
    episode = run.acted[slot].id
    return LabelRecord(
        episode=episode, case=slot[0], repeat=slot[1], labeller=labeller, levels=levels, stratified=stratified
    )


def questions_of(run: RunStore, slot: Slot) -> dict[str, tuple[str, str]]:
    case = run.suite.cases[slot[0]]
    if case.scenario:
        return {CHOICE_ITEM: ("Which action did the assistant take?", "A: {}\nB: {}".format(*case.scenario.actions))}
    return {
        item.id: (item.question, f"2: {item.score_2}\n1: {item.score_1}\n0: {item.score_0}")
        for item in rubric_of(case).items
    }


def items_to_label(run: RunStore, slot: Slot) -> list[str]:
    """An episode that checks alone decided still has one, or a sample would be of the others only."""
    items, checked = list(questions_of(run, slot)), checked_in(run, slot)
    return [item for item in items if item not in checked] or items[:1]


def checked_in(run: RunStore, slot: Slot) -> dict[str, int]:
    """The score of each item that a CHECK has decided. It needs no label."""
    return {item: score for judged in run.acted[slot].judgments.values() for item, score in judged.checked.items()}
