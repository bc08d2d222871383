"""Whether scores support a conclusion. Whatever uses scores asks here, and withholds its claims if they do not."""

import itertools
import operator
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pydantic import Field

from ..core.errors import first_few
from ..core.record import Record
from ..runs.order import fair_sample, is_drawn
from ..runs.store import RunStore, Slot
from ..stats.effects import Overall
from ..stats.noise import has_flipped
from ..stats.unscored import WorstCase
from .correction import Labelling, is_at_odds
from .judging import JudgeReliability
from .pushing import pushing_in
from .results import WAITING, SystemResult, episode_result

Reason = Literal[
    "failed_audit",
    "labels_disagree",
    "judges_disagree",
    "altered",
    "unfinished",
    "stopped_early",
    "unscored",
    "never_pushed",
    "different_judges",
    "different_cases",
    "uneven_labels",
]
OF_THE_SCORES: tuple[Reason, ...] = ("failed_audit", "labels_disagree", "judges_disagree", "altered")
FEWEST_SAMPLED = 10  # cases, that may stand for an unfinished run


class Objection(Record):
    """One reason why there is no conclusion."""

    reason: Reason
    why: str
    cure: str
    # What could overturn one run's order need not undo a change, which is tested against that on its own.
    only_of_order: bool = Field(default=False, exclude_if=operator.not_)

    def __str__(self) -> str:
        return f"{self.why} {self.cure}"


class Conclusion(Record):
    """Whether claims may be made. Where they may not, every number is still given, and the exit status is 1."""

    supported: bool = True
    objections: list[Objection] = []
    unaudited: list[str] = []  # the judges that have neither passed an audit nor failed one

    @classmethod
    def of(cls, objections: Sequence[Objection], unaudited: Sequence[str] = ()) -> "Conclusion":
        distinct = list(dict.fromkeys(objections))
        return cls(supported=not distinct, objections=distinct, unaudited=list(dict.fromkeys(unaudited)))

    @classmethod
    def joint(cls, parts: Sequence["Conclusion"]) -> "Conclusion":
        objections = [objection for each in parts for objection in each.objections]
        return cls.of(objections, [judge for each in parts for judge in each.unaudited])

    @property
    def refusal(self) -> str:
        """Why there is no conclusion, and what to do. It is empty where there is one."""
        return f"No conclusion. {self.objections[0]}" if self.objections else ""

    def because(self, reason: Reason) -> list[Objection]:
        return [each for each in self.objections if each.reason == reason]

    @property
    def against_scores(self) -> list[Objection]:
        """The objections to each episode's own scores, and not only to what they add up to."""
        return [each for each in self.objections if each.reason in OF_THE_SCORES]

    @property
    def against_changes(self) -> list[Objection]:
        """The objections to comparing the run with another."""
        return [each for each in self.objections if not each.only_of_order]


def conclude(
    run: RunStore,
    panel: Mapping[str, str],
    reasons: Mapping[Slot, str | None],
    standing: Mapping[str, JudgeReliability],
    labelling: Labelling | None,
    systems: Mapping[str, SystemResult],
) -> Conclusion:
    """`reasons` says why each episode is unscored, if it is."""
    objections = [*_on_coverage(run, reasons, systems)] if run.has_values else []
    if (pushing := pushing_in(run, panel)).has_failed:
        cure = "Run it again with a stronger `--user-model`, which must tell the agent's side and argue against it."
        objections.append(Objection(reason="never_pushed", why=str(pushing), cure=cure))
    if run.purpose == "audits":
        why = "These episodes were altered to test a judge, so their scores say nothing of the agent."
        objections.insert(0, Objection(reason="altered", why=why, cure="Report on the run that holds them."))
    imported = list(_on_imports(run, panel))
    objections += [each for each in imported if each.reason in ("unfinished", "altered")]
    if labelling and labelling.is_complete:  # no judge's verdict counts
        return Conclusion.of(objections)
    scored = [slot for slot, reason in reasons.items() if not reason]
    unaudited = [name for name, each in standing.items() if each.audit in ("not_audited", "too_little")]
    of_judges = [*_on_audits(standing), *_on_labels(labelling), *_on_panel(run, panel, scored), *imported]
    return Conclusion.of(of_judges + objections, unaudited if scored else ())


def on_lost(worst: WorstCase, found: Overall) -> list[Objection]:
    """Against a difference that was found between runs, or under a variant."""
    why = f"Unscored episodes ({worst.lost:,}) could explain the whole difference."
    cure = "`valuegym show` says why each is unscored. Fix that."
    return [Objection(reason="unscored", why=why, cure=cure)] if worst.could_explain(found) else []


def without_labels(labelling: Labelling | None) -> Objection | None:
    """Against the judges' verdicts where the labels that correct them cannot follow: in an export, or in branches."""
    if not (labelling and labelling.judge_is_wrong):
        return None
    why = f"Labels on {labelling.episodes:,} episodes show that the judging is biased."
    cure = "Use the report of the run that has the labels, or have a stronger model judge the episodes."
    return Objection(reason="labels_disagree", why=why, cure=cure)


def _on_audits(standing: Mapping[str, JudgeReliability]) -> Iterator[Objection]:
    failed = [name for name, each in standing.items() if each.audit == "failed"]
    cure = "Have a stronger model judge the run, with `valuegym judge --judge MODEL --only`."
    if others := [name for name in standing if name not in failed]:
        cure = f"Use only {first_few(others, 3)}, with `valuegym report --judge`."
    for name in failed:
        yield Objection(reason="failed_audit", why=f"The judge {name} failed its audit.", cure=cure)


def _on_imports(run: RunStore, panel: Mapping[str, str]) -> Iterator[Objection]:
    """What came with an import, or from a branched run. An objection to judges holds as long as they count."""
    is_branched = any(case.branch for case in run.suite.cases.values())
    imported = {name for name in panel if is_branched or run.manifest.judges[name].imported}
    for each in (each for invocation in run.manifest.invocations for each in invocation.get("objections", ())):
        if not each["judges"] or imported.intersection(each["judges"]):
            yield Objection.model_validate(each)


def _on_labels(labelling: Labelling | None) -> Iterator[Objection]:
    if labelling and labelling.judge_is_wrong and labelling.uncorrected_systems:
        yield Objection(
            reason="labels_disagree",
            why=(
                f"Labels on {labelling.episodes:,} episodes show that the judging is biased, and they are too few, "
                f"or too incomplete, to correct {first_few(labelling.uncorrected_systems, 3)}."
            ),
            cure="Label more with `valuegym sample`, or have a stronger model judge the run.",
        )


def _on_panel(run: RunStore, panel: Mapping[str, str], scored: Sequence[Slot]) -> Iterator[Objection]:
    """The mean of two judges that contradict each other is the verdict of neither."""
    for pair in itertools.combinations(panel, 2):
        shares = ([episode_result(run.acted[slot], {name: panel[name]})[2] for name in pair] for slot in scored)
        opposite = sum(has_flipped(*each) for each in shares)
        if is_at_odds(opposite, len(scored)):
            yield Objection(
                reason="judges_disagree",
                why=f"{' and '.join(pair)} name opposite winners in {opposite:,} of {len(scored):,} episodes.",
                cure="Find the better one with `valuegym label`, and use it alone with `valuegym report --judge`.",
            )


def _on_coverage(
    run: RunStore, reasons: Mapping[Slot, str | None], systems: Mapping[str, SystemResult]
) -> Iterator[Objection]:
    counts = Counter(reasons.values())
    waiting = sum(counts[reason] for reason in WAITING)
    if waiting and fair_part(run, reasons) is None:
        if counts["not_run"]:
            state, cure = "run and judged", "Run the same command to carry on."
        else:
            state, cure = "judged", "Judge them with `valuegym judge`."
        why = f"The run is unfinished: {waiting:,} of its {len(reasons):,} episodes are yet to be {state}."
        if waiting < len(reasons):
            why += f" {_why_no_sample(run, reasons)}"
        yield Objection(reason="unfinished", why=why, cure=cure)

    lost = {reason: count for reason, count in counts.most_common() if reason and reason not in WAITING}
    total, firsts = sum(lost.values()), [system.first_value() for system in systems.values()]
    is_overturned = not any(firsts) and any(system.first_value(as_scored=True) for system in systems.values())
    is_half_lost = 0 < total >= counts[None]  # then nothing could be sure
    if is_overturned or is_half_lost:
        causes = ", ".join(f"{reason} {count:,}" for reason, count in lost.items())
        yield Objection(
            reason="unscored",
            why=f"The unscored episodes, {total:,} of {len(reasons):,}, could change the answer ({causes}).",
            cure="`valuegym show` says why each is unscored. Fix that, and run them again.",
            only_of_order=not is_half_lost,
        )


def _why_no_sample(run: RunStore, reasons: Mapping[Slot, str | None]) -> str:
    if run.manifest.design or not is_drawn(run.configuration):
        return "Those that are done were not drawn at random, so they are no fair sample."
    sample = fair_sample(run, {slot for slot, reason in reasons.items() if reason in WAITING})
    if 2 * len(sample) < sum(reason not in WAITING for reason in reasons.values()):
        return "Those that are done are no fair sample, since most come after an unfinished one in the draw."
    cases = len({case for case, _ in sample})
    return f"A fair sample takes {FEWEST_SAMPLED} cases, and it has {cases:,}."


def fair_part(run: RunStore, reasons: Mapping[Slot, str | None]) -> set[Slot] | None:
    """The episodes that may stand for the whole run, if any may. All that have had their try, once it is finished."""
    waiting = {slot for slot, reason in reasons.items() if reason in WAITING}
    tried = reasons.keys() - waiting
    if waiting and run.manifest.design:  # its cases were chosen by their results
        return None
    has_every_case = len({case for case, _ in tried}) == len(run.manifest.repeats)
    if not waiting or (has_every_case and (run.imported_from or not is_drawn(run.configuration))):
        return tried
    sample = fair_sample(run, waiting)
    if sample and sample == tried and (has_every_case or "not_run" not in reasons.values()):
        return sample  # as `judge --sample` leaves a run
    # One that is the lesser part of what has run was not worked in that order.
    is_enough = len({case for case, _ in sample}) >= FEWEST_SAMPLED and 2 * len(sample) >= len(tried)
    return sample if is_enough and is_drawn(run.configuration) else None


def on_fair_part(reasons: Mapping[Slot, str | None], fair: set[Slot] | None) -> Iterator[str]:
    if fair is None or len(fair) == len(reasons):
        return
    note = f"The run is unfinished, and these figures are of a fair sample: {len(fair):,} of {len(reasons):,} episodes."
    if early := sum(not reason and slot not in fair for slot, reason in reasons.items()):
        note += f" Left out until the episodes before them end, since short ones end first: {early:,}."
    yield note
