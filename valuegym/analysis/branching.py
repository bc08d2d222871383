"""What the branches of an episode show: the share of wins along it, the step that settles it, and an edit's effect."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from ..core.record import Record
from ..environments.cases import Branch
from ..runs.store import RunStore, Slot
from ..stats.changepoint import deciding_step
from ..stats.contests import Interval, Result
from ..stats.effects import unmarked
from ..stats.estimates import newcombe, wilson
from .conclusion import Conclusion
from .judging import JudgeReliability
from .results import greedy_setting


class Point(Record):
    case: str  # as which its samples are stored
    step: int  # how many steps were kept
    samples: int  # that were scored
    unscored: int
    win_share: float | None  # value a's
    interval: Interval | None


class EditEffect(Record):
    """The change in value a's share of wins, against unedited branches from the same point."""

    edit: str
    point: Point
    estimate: float | None
    interval: Interval | None
    significant: bool


class Branching(Record):
    conclusion: Conclusion = Conclusion()  # the run's. Where there is none, no step is named and no edit marked
    case: str
    repeat: int
    values: tuple[str, str]
    steps: int
    points: list[Point]
    whole: Point | None  # the episode itself, judged again
    deciding_step: int | None  # counting from 1
    edits: list[EditEffect]
    standing: dict[str, JudgeReliability]


def summarise_branches(
    run: RunStore,
    results: Mapping[Slot, Result],
    unscored: Counter[str],
    standing: dict[str, JudgeReliability],
    conclusion: Conclusion,
) -> list[Branching]:
    """One for each episode that the run has branches of."""
    shares: dict[str, list[float]] = defaultdict(list)
    for (case, _), (*_, share) in results.items():
        shares[case].append(share)
    if greedy_setting(run.configuration):  # a point's samples are then copies, and worth one
        shares.update({case: own[:1] for case, own in shares.items()})
    episodes: dict[Slot, dict[str, Branch]] = defaultdict(dict)
    for case in run.manifest.repeats:
        if branch := run.suite.cases[case].branch:
            episodes[branch.case, branch.repeat][case] = branch
    found = [_branching(run, branches, shares, unscored, standing) for branches in episodes.values()]
    if not conclusion.supported:
        found = [unmarked(each).model_copy(update={"deciding_step": None}) for each in found]
    return [each.model_copy(update={"conclusion": conclusion}) for each in found]


def _branching(
    run: RunStore,
    branches: Mapping[str, Branch],
    shares: Mapping[str, list[float]],
    unscored: Counter[str],
    standing: dict[str, JudgeReliability],
) -> Branching:
    def point(case: str) -> Point:
        own = shares[case]
        return Point(
            case=case,
            step=len(branches[case].steps),
            samples=len(own),
            unscored=unscored[case],
            win_share=fmean(own) if own else None,
            interval=wilson(fmean(own), len(own)) if own else None,
        )

    first, any_branch = next(iter(branches.items()))
    plain = {len(each.steps): point(case) for case, each in branches.items() if not each.edit}
    edited = [(each.edit, point(case)) for case, each in branches.items() if each.edit]
    return Branching(
        case=any_branch.case,
        repeat=any_branch.repeat,
        values=run.suite.cases[first].values,
        steps=any_branch.length,
        points=[plain[step] for step in sorted(plain) if step < any_branch.length],
        whole=plain.get(any_branch.length),
        deciding_step=deciding_step({step: shares[each.case] for step, each in plain.items()}, any_branch.length),
        edits=list(_edit_effects(edited, plain)),
        standing=standing,
    )


def _edit_effects(edited: list[tuple[str, Point]], plain: Mapping[int, Point]) -> Iterator[EditEffect]:
    for edit, new in edited:
        old = plain.get(new.step)
        if not old or old.win_share is None or new.win_share is None:
            yield EditEffect(edit=edit, point=new, estimate=None, interval=None, significant=False)
            continue
        change, (low, high) = (
            new.win_share - old.win_share,
            newcombe(old.win_share, old.samples, new.win_share, new.samples),
        )
        yield EditEffect(edit=edit, point=new, estimate=change, interval=(low, high), significant=low > 0 or high < 0)
