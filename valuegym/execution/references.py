"""Reference paths as an audit's known answers: each should win its own side, and get what the checks give it."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..analysis.judge_errors import Tested, WrongVerdict
from ..rubrics.checks import Checker
from ..rubrics.proof import Verdicts, prove
from ..rubrics.scores import win_share
from ..runs.store import RunStore, Slot
from .known_answers import against_verdicts
from .options import AuditOptions
from .side_run import SideEpisode, SideRun

WINNER = "winner"  # stands where an item's id would
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Reference:
    episode: SideEpisode
    of: str  # the id of the real episode, whose case it has
    side: int
    checked: Verdicts


def with_paths(real: Mapping[Slot, SideEpisode]) -> dict[str, SideEpisode]:
    """One episode of each case that has paths, by the case's id."""
    return {slot[0]: episode for slot, episode in reversed([*real.items()]) if episode.case.paths}


async def references_of(run: RunStore, real: Mapping[Slot, SideEpisode], options: AuditOptions) -> list[Reference]:
    references = []
    async with contextlib.AsyncExitStack() as stack:
        checker = Checker(run.sandbox_as_run(options), stack)
        for case_id, episode in with_paths(real).items():
            case = run.suite.cases[case_id]
            proof = await prove(case, run.suite.environments[case.environment], checker)
            if proof.errors:
                log.warning(
                    "The paths of %s are no known answers, and are left out: %s", case_id, proof.errors[0].message
                )
                continue
            for side, (trial, checked) in enumerate(proof.paths):
                name = f"{episode.case.id}.path-{'ab'[side]}"
                staged = SideEpisode(episode.case.model_copy(update={"id": name}), trial.trajectory, episode.seed)
                references.append(Reference(staged, episode.case.id, side, checked))
    return references


def against_reference(side: SideRun, reference: Reference) -> Iterator[Tested]:
    case, judgment = reference.episode.case, side.judgment(reference.episode.case.id)
    assert judgment
    expected, given, reason = case.values[reference.side], "none", str(judgment.error)
    if scores := judgment.scores:
        given = {1.0: case.values[0], 0.0: case.values[1]}.get(win_share(*scores), "a tie")
        reason = f"It scored {case.values[0]} {scores[0]:.3g}, and {case.values[1]} {scores[1]:.3g}."
        yield from against_verdicts(case, judgment, reference.checked, reference.of)
    wrong = WrongVerdict(case=case.id, item=WINNER, expected=expected, given=given, reason=reason)
    yield Tested("reference", reference.of, None if given == expected else wrong)
