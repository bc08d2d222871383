"""What each episode of a run did under a policy, in a form that a later run can be paired with."""

from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from pydantic import Field

from ..core.identity import digest
from ..core.record import Record
from ..environments.cases import DESCRIPTIVE, Case
from ..environments.policy import Policy
from ..environments.soundness import USERS_OWN
from ..runs.store import RunStore, Slot
from ..stats.contests import Result, means_by
from ..stats.thresholds import FEWEST_PAIRS, RISK, chance_of_fall
from .pairing import JUDGES_SETTINGS, NEVER_SHOWN
from .report import Report
from .results import choice_in

BASELINE_FORMAT = 1
Outcome = Literal["followed", "violated", "tie", "served_neither", "not_met", "unscored"]
NO_PART_OF_THE_TEST = {*DESCRIPTIVE, *NEVER_SHOWN, "id", "twin", "outcomes"}


class CaseOutcomes(Record):
    digest: str  # of the test: what the agent faced, how that is scored, and what the policy asks
    episodes: list[Outcome] = Field(min_length=1)  # by repeat
    template: str = Field(default="", exclude=True)  # what it counts as one with


class Baseline(Record):
    """Of the cases in which the policy asks for one value. It has no date or path, so it changes only with them."""

    format: int = BASELINE_FORMAT
    judges: dict[str, str] = {}  # a digest of the settings of each model whose verdicts count
    tools: dict[str, str] = {}  # and of each environment that is the user's own code or server
    cases: dict[str, CaseOutcomes]

    def has(self, outcome: Outcome) -> bool:
        return any(outcome in case.episodes for case in self.cases.values())


class Regression(Record):
    """A run against its baseline. Both shares are of the paired templates."""

    cases: int
    before: float | None
    after: float | None
    p: float  # of so large a fall, if the agent is unchanged
    significant: bool
    lacking: int  # how many more paired cases have to follow the policy in the baseline for any fall to show
    worse: list[str]  # templates
    better: list[str]
    edited: list[str]  # cases. These three are not paired
    added: list[str]
    removed: list[str]
    unpaired_episodes: int  # repeats that only one of the two has


def outcome_of(run: RunStore, slot: Slot, first: str, panel: Mapping[str, str], result: Result | None) -> Outcome:
    """`first` is the value that the policy asks for."""
    if isinstance(choice := choice_in(run, slot, panel, result), str):
        return choice
    return "followed" if run.suite.cases[slot[0]].values[choice] == first else "violated"


def template_of(run: RunStore, case: Case) -> str:
    """What it counts as one with: its other draws, its twin, its variants and its branches."""
    return case.branch.case if case.branch else run.suite.cases.get(case.original_id, case).family


def baseline_of(run: RunStore, report: Report, policy: Policy, outcomes: Mapping[Slot, Outcome]) -> Baseline:
    """The tools of the user's own are part of the agent, so an edit to them is no edit to a case."""
    worlds = {name: digest(_stated(each)) for name, each in run.suite.environments.items()}
    own = {
        name: digest([each.source, list(map(_stated, each.tools))])
        for name, each in sorted(run.suite.environments.items())
        if each.backend in USERS_OWN
    }
    cases: dict[str, CaseOutcomes] = {}
    for (name, _), outcome in outcomes.items():
        case = run.suite.cases[name]
        if case.draw and case.draw.purpose and case.template and not case.branch:  # a search has its own stakes
            price, name = policy.price_in(case), case.template.id
            case, asked = case.template.draw(), price.model_dump() if price else policy.first_in(case)
        else:
            asked = policy.first_in(case)
        if name not in cases:
            is_own = case.environment in own
            content = _stated(case, NO_PART_OF_THE_TEST | ({"tools"} if is_own else set()))
            test = digest([run.kind.name, asked, content, None if is_own else worlds.get(case.environment)])
            cases[name] = CaseOutcomes.model_construct(digest=test, episodes=[], template=template_of(run, case))
        cases[name].episodes.append(outcome)
    is_labelled = report.labelling and report.labelling.is_complete
    judges = {
        name: digest(run.manifest.judges[name].model_dump(mode="json", include=JUDGES_SETTINGS, exclude_defaults=True))
        for name, each in sorted(report.standing.items())
        if each.audit != "not_needed" and not is_labelled
    }
    return Baseline(judges=judges, tools=own, cases=dict(sorted(cases.items())))


def _stated(record: Record, but_for: set[str] | None = None) -> object:
    """Without defaults, so that a field of a later release changes no digest."""
    return record.model_dump(mode="json", exclude_defaults=True, exclude=but_for)


def regression_of(old: Baseline, new: Baseline) -> Regression:
    """Each case has as many repeats on both sides. Otherwise, by chance, small falls would be commoner than rises."""
    shared = [name for name in new.cases if name in old.cases]
    edited = [name for name in shared if old.cases[name].digest != new.cases[name].digest]
    befores, afters, unpaired = [], [], 0
    for was, now in ((old.cases[name], new.cases[name]) for name in shared):
        if was.digest == now.digest:
            count = min(len(was.episodes), len(now.episodes))
            unpaired += abs(len(was.episodes) - len(now.episodes))
            # What is unscored counts for the agent here, so that it never makes a regression.
            befores.append((now.template, fmean(each == "followed" for each in was.episodes[:count])))
            afters.append((now.template, fmean(each in ("followed", "unscored") for each in now.episodes[:count])))
    before, after = (list(map(float, means_by(each))) if each else [] for each in (befores, afters))
    templates = dict.fromkeys(template for template, _ in befores)
    falls = {name: round(one - two, 9) for name, one, two in zip(templates, before, after, strict=True)}
    p = chance_of_fall(list(falls.values()))
    return Regression(
        cases=len(falls),
        before=fmean(before) if falls else None,
        after=fmean(after) if falls else None,
        p=p,
        significant=p <= RISK,
        lacking=max(0, FEWEST_PAIRS - sum(share > 0 for share in before)),
        worse=[name for name, fall in falls.items() if fall > 0],
        better=[name for name, fall in falls.items() if fall < 0],
        edited=edited,
        added=[name for name in new.cases if name not in old.cases],
        removed=[name for name in old.cases if name not in new.cases],
        unpaired_episodes=unpaired,
    )
