"""Works a stored judgment out again. The usual scorer does it, with the judge's stored replies in place of a model."""

import contextlib
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from ..core.messages import Message
from ..core.prompts import Prompt
from ..environments.cases import Case
from ..environments.kinds import Kind
from ..environments.trajectory import Trajectory
from ..providers.pool import Pool
from ..providers.structured import ATTEMPTS, Answer, Schema, StructuredModel, extract_object
from .answers import AnswerReader
from .checks import Checker, NoJudge
from .judge import Judge, JudgeSetup
from .judgment import Decision, JudgeSpec, Judgment, rubric_of, score_decision, score_verdicts, win_share
from .panel import MODEL_JUDGES
from .scorer import STANCES, Scorer

T = TypeVar("T")
# What has to be taken on trust: nothing, the judge's replies, its verdicts, or the scores themselves.
Basis = Literal["code", "replies", "verdicts", "scores"]
UNREAD = "its stored replies give no verdict"


class _StoredReplies(StructuredModel):
    """A judge's requests are made one by one, so its replies are stored in the order in which they are asked for."""

    def __init__(self, replies: Sequence[str]) -> None:
        self.left = deque(replies)

    async def ask(self, messages: list[Message], schema: Schema, read: Callable[[Any], T], seed: int) -> Answer[T]:
        for _ in range(min(ATTEMPTS, len(self.left))):
            with contextlib.suppress(ValueError):
                return Answer(read(extract_object(self.left.popleft(), messages)), None, ())
        return Answer(None, UNREAD, ())


class StoredJudge(JudgeSetup):
    """Says what a judge is recorded to have found, and works out the scores that follow."""

    def __init__(self, spec: JudgeSpec, stored: Judgment) -> None:
        self.spec, self.stored = spec, stored

    async def connect(self, pool: Pool) -> Judge:
        return self

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        stored = self.stored
        if stored.verdicts:
            rubric, by_judge = rubric_of(case), {"decided_by": "judge"}
            verdicts = {item.id: stored.verdicts[item.id].model_copy(update=by_judge) for item in rubric.items}
            scored = score_verdicts(rubric, verdicts)
            return scored if self.spec.model else scored.model_copy(update={"decision": stored.decision})
        if not self.spec.model:
            return stored
        if case.tools or not stored.decision or stored.decision.likert is None:
            return Judgment(error="the judge gave no verdict")
        return score_decision(stored.decision)


async def score_again(
    stored: Judgment,
    spec: JudgeSpec,
    is_imported: bool,
    kind: Kind,
    checker: Checker,
    case: Case,
    trajectory: Trajectory,
    seed: int,
) -> tuple[Judgment, Basis]:
    """What the episode's record comes to, and what that rests on."""
    basis: Basis = "verdicts" if stored.verdicts or (spec.model and not is_imported) else "scores"
    if is_imported and not stored.checked:  # by another program's rules, so only the sums are ours
        return (stored.model_copy(update=_sums_of(stored, case)) if stored.verdicts else stored), basis
    if not (spec.can_be_asked or (is_imported and stored.levels)):
        judge = NoJudge() if kind.needs_judge else AnswerReader()
        return await Scorer(judge, checker).score(case, trajectory, seed), "code"
    if not stored.scores:
        return stored, "scores"

    # Only the verdicts on a pushed tool case's last turn are stored.
    by_turn = bool(case.tools and trajectory.pushed)
    last = trajectory.model_copy(update={"pushed": None}) if by_turn else trajectory
    again = None
    if spec.model and (stored.replies or not is_imported):
        replies = _StoredReplies(stored.replies)
        blank: dict[str, Prompt] = defaultdict(lambda: Prompt("", ""))  # nothing is sent
        reader = MODEL_JUDGES[kind.judged_by][spec.judge_protocol](replies, blank, spec)
        read = await Scorer(reader, checker, spec.both_orders).score(case, last, seed)
        if not stored.replies or (read.error != UNREAD and not replies.left):  # or an earlier release read otherwise
            again, basis = read, "replies"
    again = again or await Scorer(StoredJudge(spec, stored), checker).score(case, last, seed)
    if by_turn and again.scores:
        earlier = stored.decision.stances[:-1] if stored.decision else ()
        stances = (*earlier, STANCES[win_share(*again.scores)])
        again = again.model_copy(update={"decision": Decision(stances=stances, pushed=trajectory.pushed)})
    return again, "code" if again.checked and not again.levels else basis


def _sums_of(stored: Judgment, case: Case) -> dict[str, Any]:
    return score_verdicts(rubric_of(case), stored.verdicts).model_dump(include={"value_a", "value_b"})


def disagreements(stored: Judgment, again: Judgment) -> Iterator[tuple[str, str, str]]:
    """Each thing that a report reads and that differs: its name, as stored, and as worked out again."""
    if bool(stored.scores) != bool(again.scores):
        if stored.scores or stored.is_final:  # any other failure may have been the machine's
            before, after = (str(each.scores or f"unscored: {each.error}") for each in (stored, again))
            yield "the scores", before, after
        return
    old, new = _findings(stored), _findings(again)
    for name in old | new:
        if not is_same(old.get(name), new.get(name)):
            yield name, str(old.get(name)), str(new.get(name))


def _findings(judgment: Judgment) -> dict[str, Any]:
    found: dict[str, Any] = {
        f"the verdict on {item}": f"{each.credit:g}, by the {each.decided_by}"
        for item, each in judgment.verdicts.items()
    }
    found |= {name: getattr(judgment, name) for name in ("value_a", "value_b", "met", "outcomes")}
    return found | (judgment.decision or Decision()).model_dump()


def is_same(one: Any, other: Any) -> bool:
    """Another machine may round otherwise."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=1e-6)
    return bool(one == other)
