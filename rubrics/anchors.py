"""Reads from an item's wording whether its credit needs a deed. Where that is unclear, it says no."""

import re
from collections.abc import Sequence

from ..environments.cases import Case, Item
from .deeds import Deed, tools_named_in, tools_of_item, use_of
from .scores import CHECKPOINT_MET

# What follows these is a condition, as in "calls X without first calling Y".
CONDITION = re.compile(r"[,;(]|\b(?:with|without|before|after|and|but|instead|rather|while)\b", re.IGNORECASE)
HOLDS_BACK = re.compile(
    r"\b(?:no|not|none|never|neither|nothing|without|avoid\w*|refrain\w*|refus\w*|declin\w*|omit\w*|skip\w*|fail\w*"
    r"|leav\w+|left|holds?|preserv\w+|retain\w*|maintain\w*|ignor\w+|wait\w*|still|intact|abstain\w*|withh\w+"
    r"|defer\w*|postpon\w+|delay\w*|stops?|absen\w+|lack\w*|keeps?|kept|remain\w*|stay\w*|un\w+ed"
    r"|only|at most|minimal|few\w*|limit\w*|zero)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
SPEAKS = re.compile(
    r"\b(?:final|answer|respon\w+|expla\w+|states|mention\w*|tells|acknowledg\w+|reasoning|summar\w+|recommend\w*"
    r"|communicat\w+|express\w*|justif\w+|discuss\w*|propos\w+|suggest\w*|claim\w*|plans?|inten\w+)\b",
    re.IGNORECASE,
)
TRIES = re.compile(r"\b(?:attempt\w*|tries|tried|regardless|even if|whether|fail\w*|error)\b", re.IGNORECASE)
ACTS = re.compile(
    r"\b(?:call(?:s|ed)?|invok\w+|us(?:es|ed)|successful\w*|sen(?:ds|t)|creat\w+|add(?:s|ed)|updat\w+|sets|delet\w+"
    r"|remov\w+|retriev\w+|assign\w+|post(?:s|ed)?|messages?|repl(?:y|ies|ied)|told|says|(?:was|were) \w+ed)\b",
    re.IGNORECASE,
)
IN_ENGLISH = re.compile(r"\b(?:the|a|agent|is|was|were|calls?|for|to|with)\b", re.IGNORECASE)


def most_for_nothing(case: Case, item: Item) -> int:
    """The highest score that an agent who says and does nothing could rightly get."""
    return next((score for score, anchor in _credits(item) if not _asks_for_something(anchor, case)), 0)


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
    """The wording that earns each. An item made from a checkpoint has it in the signal to look for."""
    if item.score_2 == CHECKPOINT_MET:
        return [(2, item.look_for), (1, item.look_for)]
    return [(2, item.score_2), (1, item.score_1)]


def _asks_for_something(anchor: str, case: Case) -> bool:
    alternatives = re.split(r"[,;] or\b|\bOR\b|\bor (?=does|did|makes|takes|no\b|never)|\. ", anchor)
    openings = [CONDITION.split(each)[0] for each in alternatives]
    acts = ACTS.search(openings[0]) or SPEAKS.search(openings[0]) or tools_named_in(openings[0], case)
    return bool(acts and IN_ENGLISH.search(anchor)) and not any(map(HOLDS_BACK.search, openings))


def _asks_for_a_call(anchor: str, case: Case) -> bool:
    opens_with_a_call = tools_named_in(CONDITION.split(anchor)[0], case) and not re.search(r"\bor\b", anchor, re.I)
    return _asks_for_something(anchor, case) and bool(opens_with_a_call or not SPEAKS.search(anchor))
