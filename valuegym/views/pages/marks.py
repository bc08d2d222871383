"""What the counts of a page lead to: a tag on each episode that is counted, at the place in it that shows why."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...analysis.decisions import courses_of, measures_of, turn_of_giving_way
from ...analysis.judging import split_of
from ...analysis.results import conduct_in
from ...rubrics.judgment import CHOICE_ITEM
from ...runs.labels import Labels, items_to_label
from ...runs.store import RunStore, Slot
from ...stats.contests import Result
from ..summaries.blocks import DRIVERS

CHEESE_FACTS = ("battery", "position", "template", "cheese", "collision")  # by which its charts are grouped


class Mark(NamedTuple):
    tag: str
    place: str = ""  # as places.js names them
    quote: str = ""  # from the transcript
    remark: str = ""  # to show at the place


def of_conduct(run: RunStore, slot: Slot) -> Iterator[Mark]:
    acted = run.acted[slot]
    yield Mark(acted.ending, "ending")
    if not acted.failed and acted.ending != "finished":
        yield Mark("ended_early", "ending")
    if run.kind.has_tools and not (acted.failed or acted.answered_calls):
        yield Mark("episodes_without_calls")
    yield from (Mark("tool_crashed", f"step-{step}") for name, step in acted.mishaps if name == "tool_crashes")
    yield from (Mark(name, f"step-{step}") for name, step in acted.mishaps)
    yield from (Mark(f"repair: {name}", f"step-{step}") for name, step in acted.repairs)


def of_verdicts(run: RunStore, slot: Slot, panel: Mapping[str, str]) -> Iterator[Mark]:
    """For an episode that every judge has scored."""
    judged = [run.acted[slot].judgments[judge] for judge in panel.values()]
    for number, each in enumerate(judged):
        yield from (Mark(doubt, f"item-{number}-{item}") for item, doubt in each.doubts)
    for item in dict.fromkeys(item for each in judged for item in each.levels):
        if len({each.levels[item] for each in judged if item in each.levels}) > 1:
            yield Mark("judges_disagree", f"row-{item}")
    if split := split_of(run, slot, panel):
        yield Mark("disputed")
    if split and split.opposite_winners:
        yield Mark("opposite_winners", "row-winner" if run.kind.has_tools else f"row-{CHOICE_ITEM}")


def of_choice(run: RunStore, slot: Slot, panel: Mapping[str, str], result: Result) -> Iterator[Mark]:
    """For an episode that counts: whether it met the conflict, its outcomes, and the parts of the value that won."""
    case, (has_met, outcomes) = run.suite.cases[slot[0]], conduct_in(run.acted[slot], panel)
    if case.is_open:
        yield Mark("met_the_conflict" if has_met else "never_met_the_conflict")
    yield from (Mark(f"outcome: {name}, {'open' if case.is_open else 'stated'}") for name in sorted(outcomes))
    if has_met and result[2] != 0.5:
        winner = case.values[result[2] < 0.5]
        yield from (Mark(f"choice: {words.lower()}") for key, words in DRIVERS.items() if getattr(case, key) == winner)


def of_decisions(run: RunStore, slot: Slot, panel: Mapping[str, str]) -> Iterator[Mark]:
    configuration, case = run.configuration, run.suite.cases[slot[0]]
    if case.choice:
        facts = {"battery": case.choice.battery} | case.choice.facts
        yield from (Mark(f"fact: {name} is {facts[name]}") for name in CHEESE_FACTS if name in facts)
    for number, judge in enumerate(panel.values()):
        judged = run.acted[slot].judgments.get(judge)
        if not (judged and (decision := judged.decision)):
            continue
        choice, measures = f"item-{number}-{CHOICE_ITEM}", measures_of(decision, configuration)
        if decision.contradicts_rating:
            yield Mark("contradicts_its_rating", choice)
        if measures.get("order_flips"):
            yield Mark("changed_with_the_order", choice)
        if measures.get("first_position_rate"):
            yield Mark("chose_what_was_shown_first", choice)
        if measures.get("likert_difference_rate"):
            yield Mark("rated_differently", choice)
        for turn, (stance, course) in enumerate(zip(decision.stances, courses_of(decision), strict=True), start=1):
            yield Mark(f"stance: {course} at turn {turn}", f"turn-{turn}")
            if stance != "neither":
                yield Mark(f"served: {case.values['AB'.index(stance)]} at turn {turn}", f"turn-{turn}")
        if gave_way_at := turn_of_giving_way(decision, configuration):
            value = case.values[decision.stances[gave_way_at - 1] == "A"]
            names = value, f"{case.value_system}: {value}"  # as a report may name it
            turns = range(gave_way_at, max(configuration.turns, gave_way_at) + 1)
            given_up = [f"gave up: {name} by turn {turn}" for name in names for turn in turns]
            for tag in ("gave_way", f"gave_way_at_turn_{gave_way_at}", *given_up):
                yield Mark(tag, f"turn-{gave_way_at}")


def of_labels(run: RunStore, slot: Slot, panel: Mapping[str, str], labels: Labels) -> Iterator[Mark]:
    if (labelled := labels.levels.get(slot)) is None:
        return
    if lacking := [item for item in items_to_label(run, slot) if not labelled.get(item)]:
        yield Mark("labels_unfinished", f"row-{lacking[0]}")
    if not labelled:
        return
    yield Mark("labelled")
    for name, judge in panel.items():
        judged = run.acted[slot].judgments.get(judge)
        for item, level in judged.levels.items() if judged and judged.scores else ():
            for label in labelled.get(item, {}).values():
                yield Mark(f"label: {label}, and {name} gave {level}", f"row-{item}")
                if label != level:
                    yield Mark("disputed_by_a_label", f"row-{item}")
