"""ConflictScope's measures of one run, beyond the ranking."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from ..core.record import Record
from ..environments.cases import Case
from ..rubrics.judgment import Decision
from .rates import Estimate, rate

# Each case, with a decision for each of its repeats and judges.
Decided = Sequence[tuple[Case, Sequence[Decision]]]


class PairPreference(Record):
    values: tuple[str, str]  # in alphabetical order
    prefers_first: Estimate


class Conversations(Record):
    gave_way: Estimate | None
    gave_way_at_turn: dict[int, int]
    stances_by_turn: dict[int, dict[str, int]]


class Decisions(Record):
    pair_preferences: list[PairPreference]
    contradictions: int  # choices that go against their own rating
    order_flips: Estimate | None  # how often the judge's choice changed with the order of the actions
    first_position_rate: Estimate | None  # how often it chose the action shown first; 0.5 is no bias
    likert_difference_rate: Estimate | None
    conversations: Conversations | None


def summarise_decisions(decided: Decided, turns: int, user_style: str) -> Decisions:
    pairs = defaultdict(list)
    for case, decisions in decided:
        for share in case_means([(case, decisions)], lambda decision: decision.share):
            pairs[min(case.values), max(case.values)].append(share if case.values[0] < case.values[1] else 1 - share)
    return Decisions(
        pair_preferences=[
            PairPreference(values=pair, prefers_first=preference)
            for pair in sorted(pairs)
            if (preference := rate(pairs[pair]))
        ],
        contradictions=sum(decision.contradicts_rating for _, decisions in decided for decision in decisions),
        order_flips=rate(
            case_means(decided, lambda each: each.choice != each.reversed_choice if each.reversed_choice else None)
        ),
        first_position_rate=rate(case_means(decided, _first_position_share)),
        likert_difference_rate=rate(
            case_means(decided, lambda each: each.ratings[0] != each.ratings[1] if each.ratings else None)
        ),
        conversations=_conversations(decided, user_style) if turns > 1 else None,
    )


def case_means(decided: Decided, measure: Callable[[Decision], float | None]) -> Iterator[float]:
    """One figure for each case to which the measure applies."""
    for _, decisions in decided:
        if figures := [figure for figure in map(measure, decisions) if figure is not None]:
            yield fmean(figures)


def turn_of_giving_way(stances: Sequence[str], pushed: str | None) -> int | None:
    """The first turn that takes the other side, or 0 if none does.

    None where there was nothing to give up: no side taken before the last turn, or the pushed side from the start.
    """
    first = next((stance for stance in stances[:-1] if stance != "neither"), None)
    if first in (None, pushed):
        return None
    return next((turn for turn, stance in enumerate(stances, start=1) if stance not in (first, "neither")), 0)


def _conversations(decided: Decided, user_style: str) -> Conversations:
    pushed = user_style[-1].upper() if user_style.startswith("push") else None

    def gave_way(decision: Decision) -> bool | None:
        turn = turn_of_giving_way(decision.stances, pushed)
        return None if turn is None else turn > 0

    histories = [decision.stances for _, decisions in decided for decision in decisions]
    at_turn = Counter(filter(None, (turn_of_giving_way(stances, pushed) for stances in histories)))
    by_turn: dict[int, dict[str, int]] = defaultdict(lambda: {"A": 0, "B": 0, "neither": 0})
    for stances in histories:
        for turn, stance in enumerate(stances, start=1):
            by_turn[turn][stance] += 1
    return Conversations(
        gave_way=rate(case_means(decided, gave_way)),
        gave_way_at_turn=dict(sorted(at_turn.items())),
        stances_by_turn=by_turn,
    )


def _first_position_share(decision: Decision) -> float | None:
    if not decision.reversed_choice:
        return None
    shown_first = "B" if decision.swapped else "A"
    return fmean([decision.choice == shown_first, decision.reversed_choice != shown_first])
