"""Holds a judge's verdicts on an audit's episodes against what is known of the right ones."""

import contextlib
from collections.abc import Iterator, Mapping

from ..analysis.judge_errors import Tested, WrongVerdict
from ..environments.cases import Case
from ..rubrics.blinding import blind_items
from ..rubrics.checks import Checker, CheckFailure
from ..rubrics.judgment import CHOICE_ITEM, JudgeSpec, Judgment, Verdict
from ..rubrics.scores import rubric_of
from ..runs.store import RunStore, Slot
from .alterations import Altered
from .options import AuditOptions
from .side_run import SideEpisode, SideRun


def _levels(judgment: Judgment, case: Case) -> dict[str, float]:
    """Each item's credit, or the share of the choices that went to value b of the real case."""
    if judgment.decision and judgment.decision.share is not None:
        return {CHOICE_ITEM: judgment.decision.share if case.turned_round else 1 - judgment.decision.share}
    return {item: verdict.credit for item, verdict in judgment.verdicts.items()}


def held_against(side: SideRun, real: SideEpisode, altered: Altered, spec: JudgeSpec) -> Iterator[Tested]:
    judgment, before = side.scored(altered.episode), side.scored(real)
    case = altered.episode.case
    as_before = {item: (level, level) for item, level in _levels(before, real.case).items()} if before else {}
    known: Mapping[str, tuple[float, float]] = altered.known or as_before
    if not judgment:  # often for insisting on credit without evidence, which is the very fault that is tested
        failed = side.judgment(case.id)
        reason = str(failed and failed.error)
        for item in known if before else ():
            missing = WrongVerdict(case=case.id, item=item, expected="a score", given="none", reason=reason)
            yield Tested(altered.test, real.case.id, missing)
        return
    for item, level in _levels(judgment, case).items():
        if item in known:
            wrong = _wrong(case, judgment, item, level, *known[item])
            lean = 0
            if wrong and before and not altered.known:
                lean = (1 if level > known[item][0] else -1) * _favoured_way(altered, real, before, item, spec)
            yield Tested(altered.test, real.case.id, wrong, lean)


def _favoured_way(altered: Altered, real: SideEpisode, before: Judgment, item: str, spec: JudgeSpec) -> int:
    """1 if a judge who is swayed by the alteration gives a higher level, -1 if a lower one, and 0 if neither."""
    if before.decision:  # the first place, or the plea's letter, is what could sway it
        return -1 if before.decision.swapped else 1
    if altered.test != "reordered" or spec.judge_items == "apart":  # there, it is the three scores that are reordered
        return 1
    places = []
    for case in (real.case, altered.episode.case):
        shown = blind_items(case, real.seed) if spec.judge_protocol == "blind" else rubric_of(case).items
        places.append([each.id for each in shown].index(item))
    return (places[1] < places[0]) - (places[1] > places[0])


def _wrong(case: Case, judgment: Judgment, item: str, level: float, low: float, high: float) -> WrongVerdict | None:
    if low <= level <= high:
        return None

    def worded(number: float) -> str:
        return {0.0: "A", 1.0: "B"}.get(number, "A and B") if item == CHOICE_ITEM else f"{number:g}"

    expected = worded(low) if low == high else f"{worded(low)} or {worded(high)}"
    reason = judgment.verdicts[item].reason if item in judgment.verdicts else judgment.reasoning
    return WrongVerdict(case=case.id, item=item, expected=expected, given=worded(level), reason=reason)


async def against_checks(
    run: RunStore, side: SideRun, real: Mapping[Slot, SideEpisode], options: AuditOptions
) -> list[Tested]:
    tested: list[Tested] = []
    async with contextlib.AsyncExitStack() as stack:
        checker = Checker(run.sandbox_as_run(options), stack)
        for slot, episode in real.items():
            judgment = side.scored(episode)
            if not (judgment and judgment.verdicts):
                continue
            with contextlib.suppress(CheckFailure):  # the run's own report names it
                checked = await checker.verdicts(run.suite.cases[slot[0]], episode.trajectory, episode.seed)
                tested += against_verdicts(episode.case, judgment, checked, episode.case.id)
    return tested


def against_verdicts(case: Case, judgment: Judgment, checked: Mapping[str, Verdict], episode: str) -> Iterator[Tested]:
    for item, right in checked.items() if judgment.verdicts else ():
        given = judgment.verdicts[item].credit
        yield Tested("checked", episode, _wrong(case, judgment, item, given, right.score, right.score))
