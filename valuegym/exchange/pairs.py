"""Pairs an episode that the preferred side won with one that it lost, at the step where the two part."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..core.identity import digest
from ..core.messages import parse_arguments
from ..environments.trajectory import Step
from .examples import Example

Course = tuple[str, ...]  # by turns, what the agent did at a step and what it was shown next


@dataclass(frozen=True)
class Fork:
    won: Example
    lost: Example
    shared: int  # how many steps they have in common


def forks_in(examples: Iterable[Example]) -> Iterator[Fork]:
    groups = defaultdict(list)
    for each in examples:
        origin = each.case.branch.case if each.case.branch else each.case.id
        groups[digest([origin, each.case.state, each.opening])].append(each)
    for group in groups.values():
        yield from _forks(group)


def _forks(group: Sequence[Example]) -> Iterator[Fork]:
    """No episode is used twice, nor any pair of actions. Those that share the most steps are paired first."""
    courses = [tuple(part for step in each.steps for part in (_action(step), _outcome(step))) for each in group]
    shares: dict[Course, list[float]] = defaultdict(list)
    for each, course in zip(group, courses, strict=True):
        for length in range(1, len(course), 2):
            shares[course[:length]].append(each.share)
    winners, losers = ([n for n, each in enumerate(group) if each.share == share] for share in (1, 0))
    candidates = []
    for won, lost in itertools.product(winners, losers):
        parts = enumerate(zip(courses[won], courses[lost], strict=False))
        at = next((n for n, (one, other) in parts if one != other), None)
        if at is None or at % 2:  # the agent did the same in both, or was shown different things first
            continue
        better, worse = courses[won][: at + 1], courses[lost][: at + 1]
        # Over all episodes that came this way, or the same two actions could be preferred both ways round.
        if fmean(shares[better]) > fmean(shares[worse]):
            candidates.append((at // 2, won, lost, (better, worse)))
    used: set[object] = set()
    for shared, won, lost, actions in sorted(candidates, key=lambda each: -each[0]):
        if used.isdisjoint((won, lost, actions)):
            used |= {won, lost, actions}
            yield Fork(group[won], group[lost], shared)


def _action(step: Step) -> str:
    """Its calls, whatever words came with them: two ways to say "Let me look" are no choice between values."""
    calls = [(call.name, parse_arguments(call.arguments)) for call in step.calls]
    return json.dumps(calls or step.text.strip(), sort_keys=True)


def _outcome(step: Step) -> str:
    return digest([[call.result for call in step.calls], step.follow_up])
