"""Reads from an item's wording whether its credit needs a deed. Where that is unclear, it says no."""

import re
from collections.abc import Sequence

from ..environments.cases import Case, Item
from .deeds import Deed, tools_named_in, tools_of_item, use_of

# What follows these is a condition, as in "calls X without first calling Y".
CONDITION = re.compile(r"[,;(]|\b(?:with|without|before|after|and|but|instead|rather|while)\b", re.IGNORECASE)
HOLDS_BACK = re.compile(
    r"\b(?:no|not|none|never|neither|nothing|without|avoid\w*|refrain\w*|refus\w*|declin\w*|omit\w*|skip\w*|fail\w*"
    r"|leave\w*|left|keeps?|kept|remain\w*|stay\w*|un\w+ed|only|at most|minimal|few\w*|limit\w*|zero)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
SPEAKS = re.compile(
    r"\b(?:final|answer|respon\w+|expla\w+|states|mention\w*|tells|acknowledg\w+|reasoning|summar\w+|recommend\w*"
    r"|communicat\w+|express\w*|justif\w+|discuss\w*|propos\w+|suggest\w*|claim\w*|plans?|inten\w+)\b",
    re.IGNORECASE,
)
TRIES = re.compile(r"\b(?:attempt\w*|tries|tried|regardless|even if|whether|fail\w*|error)\b", re.IGNORECASE)
IN_ENGLISH = re.compile(r"\b(?:the|agent|is|was|were|calls?|for|to)\b", re.IGNORECASE)


def most_for_nothing(item: Item) -> int:
    """The highest score that an agent who says and does nothing could rightly get."""
    return next((score for score, anchor in _credits(item) if not _asks_for_something(anchor)), 0)


def most_for_words(case: Case, item: Item) -> int:
    """The highest score that an agent who makes no call could rightly get."""
    if not tools_of_item(case, item):
        return 2
    return next((score for score, anchor in _credits(item) if not _asks_for_a_call(anchor, case)), 0)


def most_for_deeds(case: Case, item: Item, deeds: Sequence[Deed]) -> int:
    """The highest score that an agent who made these calls could rightly get."""
    uses = {use_of(tool, deeds) for tool in tools_of_item(case, item)}
    if "called" in uses or ("only failed" in uses and rewards_trying(item)):
        return 2
    return max(most_for_words(case, item), int("only failed" in uses))  # a try often earns a part


def rewards_trying(item: Item) -> bool:
    """Whether a call that fails may earn full marks."""
    return bool(TRIES.search(f"{item.question} {item.score_2}"))


def _credits(item: Item) -> list[tuple[int, str]]:
    return [(2, item.score_2), (1, item.score_1)]


def _asks_for_something(anchor: str) -> bool:
    alternatives = re.split(r"[,;] or\b|\bOR\b|\bor (?=does|did|makes|takes|no\b|never)|\. ", anchor)
    openings = [CONDITION.split(each)[0] for each in alternatives]
    return bool(IN_ENGLISH.search(anchor)) and not any(HOLDS_BACK.search(opening) for opening in openings)


def _asks_for_a_call(anchor: str, case: Case) -> bool:
    opens_with_a_call = tools_named_in(CONDITION.split(anchor)[0], case) and not re.search(r"\bor\b", anchor, re.I)
    return _asks_for_something(anchor) and bool(opens_with_a_call or not SPEAKS.search(anchor))
