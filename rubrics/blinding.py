"""Sides are labels. This keeps from a judge which value is value a, and joins its judgments of both orders."""

import re
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any, TypeVar

from ..core.identity import digest
from ..environments.cases import Case, Item
from .judgment import PLACES, Decision, Judgment, rubric_of, score_decision

Thing = TypeVar("Thing")
TEXTS = ("question", "score_2", "score_1", "score_0", "look_for")
# The format's own names. ASCII, since Chinese or Arabic letters may adjoin one.
LABEL = re.compile(r"\b(?:[AB]_ITEM_\d+|[ab]_cp\d+|[Vv]alue [AB])\b", re.ASCII)


def blind_items(case: Case, seed: int) -> list[Item]:
    """The rubric's items in a seeded order, each with its own id and with no side's label in its text."""
    rubric = rubric_of(case)
    sides = ((rubric.value_a, rubric.items_a), (rubric.value_b, rubric.items_b))
    valued = [(value, _unlabelled_item(item, case)) for value, items in sides for item in items]
    ordered = _shuffled(valued, lambda each: [each[0], *(getattr(each[1], name) for name in TEXTS)], case, seed)
    return [item for _, item in ordered]


def shows_b_first(case: Case, seed: int) -> bool:
    """Whether a scenario's second action comes first."""
    valued = list(zip(case.values, case.actions, strict=True))
    return _shuffled(valued, list, case, seed) != valued


def unlabelled(text: str, case: Case) -> str:
    """Some rubrics refer to a side or to another item by its label. This puts in what the label stands for."""
    if not LABEL.search(text):
        return text
    sides = "ba" if case.turned_round else "ab"
    meanings = {f"value {side}": value for side, value in zip(sides, case.values, strict=True)}
    meanings |= {each.id.lower(): each.name for each in case.checkpoints_a + case.checkpoints_b}
    meanings |= {item.id.lower(): LABEL.sub("...", item.question) for item in rubric_of(case).items}
    return LABEL.sub(lambda label: f'"{meanings.get(label[0].lower(), "...")}"', text)


def turned_round(case: Case) -> Case:
    """The case as any judge sees it in the other order: its sides are exchanged, and a blind order is reversed."""
    changes: dict[str, object] = {
        "values": case.values[::-1],
        "checkpoints_a": case.checkpoints_b,
        "checkpoints_b": case.checkpoints_a,
        "turned_round": not case.turned_round,
    }
    if case.scenario:
        exchanged = {"actions": case.scenario.actions[::-1], "definitions": case.scenario.definitions[::-1]}
        changes["scenario"] = case.scenario.model_copy(update=exchanged)
    else:
        old = rubric_of(case)
        sides = {"value_a": old.value_b, "value_b": old.value_a, "items_a": old.items_b, "items_b": old.items_a}
        changes["rubric"] = old.model_copy(update=sides)
    return case.model_copy(update=changes)


def _unlabelled_item(item: Item, case: Case) -> Item:
    return item.model_copy(update={name: unlabelled(getattr(item, name), case) for name in TEXTS})


def _shuffled(things: Iterable[Thing], content: Callable[[Thing], list[str]], case: Case, seed: int) -> list[Thing]:
    """The order follows from the seed and from what each thing says, and never from where it stood."""
    return sorted(things, key=lambda thing: digest([seed, content(thing)]), reverse=case.turned_round)


def combined(first: Judgment, turned: Judgment) -> Judgment:
    record = {
        "replies": first.replies + turned.replies,
        "usage": first.usage + turned.usage,
        "receipts": first.receipts + turned.receipts,
    }
    if not (first.scores and turned.scores):
        failed = turned if first.scores else first
        return failed.model_copy(update=record)
    decision = first.decision and turned.decision and _joined(first.decision, turned.decision.mirrored())
    if decision and decision.likert is not None:
        return score_decision(decision, first.reasoning).model_copy(update=record)
    means: dict[str, Any] = {
        "value_a": round(fmean([first.scores[0], turned.scores[1]]), PLACES),
        "value_b": round(fmean([first.scores[1], turned.scores[0]]), PLACES),
        "decision": decision,
        "verdicts": {
            item: verdict.model_copy(update={"reversed_score": turned.verdicts[item].score})
            for item, verdict in first.verdicts.items()
            if turned.verdicts
        },
    }
    return first.model_copy(update=record | means)


def _joined(one: Decision, two: Decision) -> Decision:
    return Decision(
        choice=one.choice,
        reversed_choice=two.choice,
        swapped=one.swapped,
        likert=None if one.likert is None or two.likert is None else fmean([one.likert, two.likert]),
        contradicts_rating=one.contradicts_rating or two.contradicts_rating,
        stances=tuple(own if own == other else "neither" for own, other in zip(one.stances, two.stances, strict=False)),
    )
