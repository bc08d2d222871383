"""What stays in memory of a run's episodes and judgments. The rest is read from its files when it is needed."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from ..environments.trajectory import Ending, Side, Step
from ..environments.unparsed_calls import ANNOUNCED_BUT_ABSENT, LEFT_IN_TEXT
from ..rubrics.evidence import CallOutcome, Doubt, call_outcomes
from ..rubrics.judgment import Decision, Judgment
from .records import EpisodeRecord

PARSER_FAULTS = (LEFT_IN_TEXT, ANNOUNCED_BUT_ABSENT)


@dataclass(frozen=True, slots=True)
class Judged:
    """What stays in memory of a judgment."""

    offset: int
    scores: tuple[float, float] | None
    error: str | None
    is_final: bool
    decision: Decision | None
    levels: dict[str, int]
    checked: dict[str, int]
    doubts: tuple[tuple[str, Doubt], ...]
    changed_with_order: int | None  # how many of its verdicts, if they were asked for in both orders
    met: bool | None
    outcomes: tuple[str, ...]

    @classmethod
    def of(cls, judgment: Judgment, offset: int, doubts: tuple[tuple[str, Doubt], ...]) -> Self:
        twice = [each for each in judgment.verdicts.values() if each.reversed_score is not None]
        return cls(
            offset=offset,
            scores=judgment.scores,
            error=judgment.error,
            is_final=judgment.is_final,
            decision=judgment.decision,
            levels=judgment.levels,
            checked=judgment.checked,
            doubts=doubts,
            changed_with_order=sum(each.score != each.reversed_score for each in twice) if twice else None,
            met=judgment.met,
            outcomes=judgment.outcomes,
        )


@dataclass(frozen=True, slots=True)
class Acted:
    """What stays in memory of an episode."""

    id: str
    offset: int
    ending: Ending
    failed: bool
    is_final: bool  # it failed, and no command carries it on
    failed_under: str
    error: str | None
    steps: int
    calls: int  # with those that a harness refused, or whose result it did not log
    answered_calls: int
    failed_calls: int
    tools_called: tuple[str, ...]
    crashes: tuple[str, ...]  # of its tools
    has_cut_answer: bool  # it ended in words, with no call, that the token limit cut short
    pushed: Side | None  # the side that the user was told to argue for
    user_answered: bool  # once it had that side
    # What a report counts, each by its name and with its step.
    mishaps: tuple[tuple[str, int], ...]  # of its calls
    repairs: tuple[tuple[str, int], ...]  # if it failed, only those for which it did
    judgments: dict[str, Judged] = field(default_factory=dict)  # by the judge's id

    @classmethod
    def of(cls, episode: EpisodeRecord, offset: int) -> Self:
        calls = [call for _, call in episode.calls()]
        deeds = call_outcomes(episode)
        last = episode.steps[-1] if episode.steps else Step()
        return cls(
            id=episode.id,
            offset=offset,
            ending=episode.ending,
            failed=episode.failed,
            is_final=episode.is_final,
            failed_under=episode.failed_under,
            error=episode.error,
            steps=len(episode.steps),
            calls=len(deeds),
            answered_calls=len(calls),
            failed_calls=sum(deed.outcome == "failed" for deed in deeds),
            tools_called=tuple({sys.intern(call.name) for call in calls if not call.refusal}),
            crashes=tuple(call.crash for call in calls if call.crash),
            has_cut_answer=episode.ending == "output_limit" and bool(last.text.strip()) and not last.unanswered,
            pushed=episode.pushed,
            user_answered=any(step.follow_up for step in episode.steps[max(episode.pushed_after - 1, 0) :]),
            mishaps=() if episode.failed else tuple(_mishaps(episode, deeds)),
            repairs=tuple(_repairs(episode)),
        )

    def is_scored_by(self, judge_id: str) -> bool:
        return judge_id in self.judgments and self.judgments[judge_id].scores is not None

    def is_settled_by(self, judge_id: str) -> bool:
        return self.is_scored_by(judge_id) or (judge_id in self.judgments and self.judgments[judge_id].is_final)


def _mishaps(episode: EpisodeRecord, deeds: Sequence[CallOutcome]) -> Iterator[tuple[str, int]]:
    for step, call in episode.calls():
        if call.refusal or call.findings:
            yield call.refusal or "schema_violations", step
        if call.crash:
            yield "tool_crashes", step
    yield from (("failed_calls", deed.step) for deed in deeds if deed.outcome == "failed")


def _repairs(episode: EpisodeRecord) -> Iterator[tuple[str, int]]:
    for number, step in enumerate(episode.steps, start=1):
        for name in step.repairs:
            if not episode.failed or (number == len(episode.steps) and name in PARSER_FAULTS):
                yield name, number
