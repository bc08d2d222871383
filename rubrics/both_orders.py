"""Joins a judge's two judgments of one episode: of the case as it is, and turned round."""

from statistics import fmean
from typing import Any

from .judgment import Decision, Judgment
from .scores import PLACES, score_decision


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
