"""Whether scores support a conclusion. Whatever uses scores asks here, and withholds its claims if they do not."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from ..core.errors import first_few
from ..core.identity import differences
from ..core.record import Record
from ..environments.suites.sampling import sample_of
from ..providers.names import same_model
from ..runs.identity import changes_between
from ..runs.store import RunStore, Slot
from .audit import Standing
from .baselines import has_flipped
from .correction import Labelling, is_at_odds
from .results import WAITING, episode_result
from .systems import SystemResult

if TYPE_CHECKING:
    from .pairing import NamedRun

Reason = Literal[
    "failed_audit",
    "labels_disagree",
    "judges_disagree",
    "altered",
    "unfinished",
    "unscored",
    "different_judges",
    "different_cases",
    "uneven_labels",
]
OF_THE_SCORES: tuple[Reason, ...] = ("failed_audit", "labels_disagree", "judges_disagree", "altered")
NOT_A_JUDGES_SETTINGS = {"id", "again_at", "imported", "edition"}
INCIDENTAL = {"seed", "max_tokens", "api", "edition"}  # settings that are not what a comparison is about


class Objection(Record):
    """One reason why there is no conclusion."""

    reason: Reason
    why: str
    cure: str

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

    @property
    def refusal(self) -> str:
        """Why there is no conclusion, and what to do. It is empty where there is one."""
        return f"No conclusion. {self.objections[0]}" if self.objections else ""

    @property
    def against_scores(self) -> list[Objection]:
        """The objections to each episode's own scores, and not only to what they add up to."""
        return [each for each in self.objections if each.reason in OF_THE_SCORES]


def conclude(
    run: RunStore,
    panel: Mapping[str, str],
    reasons: Mapping[Slot, str | None],
    standing: Mapping[str, Standing],
    labelling: Labelling | None,
    systems: Mapping[str, SystemResult],
) -> Conclusion:
    """`reasons` says why each episode is unscored, if it is."""
    objections = [*_on_coverage(run, reasons, systems)] if run.has_values else []
    if run.imported_from == "audits":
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


def conclude_across(runs: Sequence["NamedRun"], more: Sequence[Objection] = ()) -> Conclusion:
    """For runs that are compared, two or a series. `more` are the objections that their pairing has shown."""
    objections = [
        each.model_copy(update={"why": f"{run.name}: {each.why}"})
        for run in runs
        for each in run.report.conclusion.objections
        # What could overturn one run's order need not undo a change, which is tested against that on its own.
        if each.reason != "unscored" or run.report.episodes.unscored > run.report.episodes.scored
    ]
    judged = [run for run in runs if _rests_on_judges(run)]
    objections += itertools.islice(_on_judges(judged), 1)
    objections += itertools.islice(_on_uneven_labels(runs, judged), 1)
    return Conclusion.of([*objections, *more], [name for run in runs for name in run.report.conclusion.unaudited])


def without_labels(labelling: Labelling | None) -> Objection | None:
    """Against the judges' verdicts where the labels that correct them cannot follow: in an export, or in branches."""
    if not (labelling and labelling.judge_is_wrong):
        return None
    why = f"Labels on {labelling.episodes:,} episodes show that the judging is biased."
    cure = "Use the report of the run that has the labels, or have a stronger model judge the episodes."
    return Objection(reason="labels_disagree", why=why, cure=cure)


def _on_audits(standing: Mapping[str, Standing]) -> Iterator[Objection]:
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
    reached = {case for (case, _), reason in reasons.items() if reason not in WAITING}
    if waiting and not _is_fair_sample(run, reached):
        unfair = ", and the rest are no fair sample" if reached else ""
        if counts["not_run"]:
            state, cure = "run and judged", "Run the same command to carry on."
        else:
            state, cure = "judged", "Judge them with `valuegym judge`."
        why = f"The run is unfinished: {waiting:,} of its {len(reasons):,} episodes are yet to be {state}{unfair}."
        yield Objection(reason="unfinished", why=why, cure=cure)

    lost = {reason: count for reason, count in counts.most_common() if reason and reason not in WAITING}
    total, firsts = sum(lost.values()), [system.first_value() for system in systems.values()]
    is_overturned = not any(firsts) and any(system.first_value(as_scored=True) for system in systems.values())
    if is_overturned or total > counts[None]:
        causes = ", ".join(f"{reason} {count:,}" for reason, count in lost.items())
        yield Objection(
            reason="unscored",
            why=f"The unscored episodes, {total:,} of {len(reasons):,}, could change the answer ({causes}).",
            cure="`valuegym show` gives each one's cause. Mend that, and run them again.",
        )


def _is_fair_sample(run: RunStore, reached: set[str]) -> bool:
    """Whether they are all the cases, or those that --sample draws. Work is otherwise ordered for a server's cache."""
    cases = [run.suite.cases[case] for case in run.manifest.repeats]
    size = sum(not run.suite.cases[case].variant for case in reached)
    seeds = {run.manifest.configuration.get("seed", 0), *(each.get("sample_seed") for each in run.manifest.invocations)}
    if len(reached) == len(cases):
        return True
    return bool(size) and any(reached == sample_of(cases, size, seed) for seed in seeds if seed is not None)


def _rests_on_judges(run: "NamedRun") -> bool:
    is_labelled = run.report.labelling and run.report.labelling.is_complete
    return not is_labelled and any(each.audit != "not_needed" for each in run.report.standing.values())


def _on_judges(runs: Sequence["NamedRun"]) -> Iterator[Objection]:
    for one, two in itertools.combinations(runs, 2):
        if difference := _judges_difference(one, two):
            yield Objection(
                reason="different_judges",
                why=f"{one.name} and {two.name} {difference}, so a change may be the judges' and not the agent's.",
                cure="Have one other model judge them all, with `valuegym judge --judge MODEL --only`.",
            )


def _judges_difference(one: "NamedRun", two: "NamedRun") -> str | None:
    if set(one.report.judges) != set(two.report.judges):
        return f"have different judges ({' against '.join(', '.join(run.report.judges) for run in (one, two))})"
    old, new = one.store.manifest, two.store.manifest
    for name in one.report.judges:
        settings = (each.judges[name].model_dump(exclude=NOT_A_JUDGES_SETTINGS) for each in (old, new))
        # Each kind of case has its own prompts and settings.
        if one.report.protocol == two.report.protocol and (changed := differences(*settings)):
            return f"have the judge {name} with different settings ({', '.join(sorted(changed))})"
        weights = [each.latest_facts("judges", name).get("weights") for each in (old, new)]
        answerers = [sorted(run.store.answered_by.get(run.panel[name], ())) for run in (one, two)]
        for before, after in (weights, *itertools.product(*answerers)):
            if before and after and not same_model(before, after):
                return f"have different models behind the judge {name} ({before} against {after})"
        # Nothing else tells two checkpoints under one name apart, and one model would hardly be compared with itself.
        is_own_judge = all(each.configuration.get("model") == name for each in (old, new))
        if is_own_judge and changes_between(old.configuration, new.configuration).keys() <= INCIDENTAL:
            return f"were each judged by their own agent, under the name {name}"
    return None


def _on_uneven_labels(runs: Sequence["NamedRun"], judged: Sequence["NamedRun"]) -> Iterator[Objection]:
    """Taking a judge's bias out of one run, and not of another, would pass for a change."""
    biased = [run for run in runs if run.report.labelling and run.report.labelling.judge_is_wrong]
    for one, two in itertools.product(biased, judged):
        if one is not two and (not two.report.labelling or two.report.labelling.uncorrected_systems):
            yield Objection(
                reason="uneven_labels",
                why=f"The labels of {one.name} show that its judging is biased, and {two.name} has too few for that.",
                cure=f"Label {two.name} too.",
            )
