"""What the rule of `run --until-settled` finds in a run's scores. The runner and the report both ask here."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import compress
from statistics import fmean

import numpy as np

from ..core.record import Record
from ..environments.cases import Case
from ..environments.suites.subsets import draws_of
from ..rubrics.judgment import TOP_SCORE
from ..runs.labels import Labels
from ..runs.records import Block, Design
from ..runs.store import RunStore, Slot
from ..stats.settling import Lead, Race
from .conclusion import Objection
from .correction import apply_labels
from .results import WAITING, CaseResult, SystemResult, case_results, episode_result

STOPPED_EARLY = Objection(
    reason="stopped_early",
    why="The run stopped once it was settled, so its cases are no fair sample for any other question.",
    cure="Finish it with the same command, without --until-settled.",
)


class Settled(Record):
    """One value system under the rule."""

    order: list[str]  # its first value, or all its values in order. Empty if the rule shows neither
    episodes: int  # that were run
    fair: int  # those of them that have every pair alike. Once it is settled, the estimates are of these alone
    planned: int  # that would have been run without the rule

    @property
    def is_early(self) -> bool:
        return self.episodes < self.planned


class Stopping(Record):
    """What the rule of `--until-settled` found. Of a value system that it stopped early, nothing else is claimed."""

    whole_order: bool
    systems: dict[str, Settled]
    saved: int  # episodes that the rule found no need of

    @property
    def chosen(self) -> int:
        """The episodes that were chosen for who was leading, and so are in no estimate."""
        return sum(each.episodes - each.fair for each in self.systems.values() if each.order)

    @property
    def objections(self) -> list[Objection]:
        """Other judges, labels or exclusions can undo what the run stopped on."""
        if all(each.order or not each.is_early for each in self.systems.values()):
            return []
        why = "The run was to go on until it was settled, and by these scores it is not."
        return [Objection(reason="unfinished", why=why, cure=STOPPED_EARLY.cure)]

    def applied_to(self, systems: Mapping[str, SystemResult]) -> dict[str, SystemResult]:
        return {
            name: _with_order(each, self.systems[name]) if name in self.systems else each
            for name, each in systems.items()
        }


def design_of(cases: Iterable[Case], repeats: int, seed: int, whole_order: bool) -> Design:
    """Each pair's blocks come in the order in which `--sample` draws them, so a larger run goes on from a smaller."""
    by_id = {case.id: case for case in cases}
    blocks = []
    for draw in draws_of(by_id.values(), seed):
        first, templates = by_id[draw[0]], defaultdict(list)
        variants = [name for name in draw if by_id[name].variant]
        for name in (name for name in draw if name not in variants):
            templates[by_id[name].family].append(name)
        own = list(templates.values())
        blocks.append(Block(system=first.value_system, values=first.values, templates=own, variants=variants))
    return Design(whole_order=whole_order, repeats=repeats, blocks=blocks)


def race_of(design: Design, system: str) -> Race:
    blocks = design.by_system[system]
    return Race([block.values for block in blocks], [len(block.templates) for block in blocks], design.whole_order)


def leads_in(block: Block, cases: Mapping[str, CaseResult], lost: Counter[str]) -> list[Lead]:
    """Of each template, as the margins count it. A case whose counterpart is lost counts only in the worst case."""
    has_lost = any(lost[name] for template in block.templates for name in template)
    leads = []
    for template in block.templates:
        scored, bounds = [], []
        for name in template:
            margins = []
            if (case := cases.get(name)) and (case.in_margins or has_lost):
                side = 1 if case.values == block.values else -1
                margins = [side * (a - b) / TOP_SCORE for a, b, _ in compress(case.by_episode, case.meetings) if a or b]
                scored += [fmean(margins)] if case.in_margins else []
            if tries := len(margins) + lost[name]:
                bounds.append(((sum(margins) - lost[name]) / tries, (sum(margins) + lost[name]) / tries))
        least, most = map(fmean, zip(*bounds or [(np.nan, np.nan)], strict=True))
        leads.append(Lead(fmean(scored or [np.nan]), least, most))
    return leads


def stopping_of(
    design: Design, cases: Mapping[str, CaseResult], lost: Counter[str], over: Container[Slot]
) -> tuple[Stopping, set[str]]:
    """What the rule finds, and the cases that only it may count, since they were chosen for who was leading.

    `over` has the episodes that are scored, or have failed to be.
    """
    systems, chosen = {}, set[str]()
    for name, blocks in sorted(design.by_system.items()):
        race, ended = race_of(design, name), [[slot in over for slot in design.slots_of(block)] for block in blocks]
        for number, block in enumerate(blocks):
            if all(ended[number]):
                race.record(number, leads_in(block, cases, lost))
        order, is_fair = race.settled(), race.rounds < race.whole_rounds
        episodes, fair = sum(map(sum, ended)), sum(map(sum, compress(ended, is_fair)))
        systems[name] = Settled(order=order, episodes=episodes, fair=fair, planned=sum(map(len, ended)))
        chosen.update(case for block in compress(blocks, ~is_fair) for case in block.cases if order)
    saved = sum(each.planned - each.episodes for each in systems.values() if each.order)
    return Stopping(whole_order=design.whole_order, systems=systems, saved=saved), chosen


def stopping_in(
    run: RunStore,
    panel: Mapping[str, str],
    reasons: Mapping[Slot, str | None],
    counted: Iterable[Slot],
    labels: Labels,
) -> tuple[Stopping | None, set[str]]:
    """The same, of a stored run. `reasons` says why each episode is unscored, if it is."""
    if not run.manifest.design:
        return None, set()
    results = {slot: episode_result(run.acted[slot], panel) for slot in counted}
    if relabelled := apply_labels(run, results, labels, panel):
        is_biased = relabelled.labelling.judge_is_wrong and not relabelled.labelling.is_complete
        results = {} if is_biased else relabelled.results  # a sample of labels corrects a mean, and no bet
    over = {slot for slot, reason in reasons.items() if reason not in WAITING}
    lost = Counter(case for case, repeat in over if reasons[case, repeat])
    return stopping_of(run.manifest.design, case_results(run, results, panel), lost, over)


def _with_order(system: SystemResult, settled: Settled) -> SystemResult:
    """The usual tests hold only of a run that was not stopped for what it showed. The rule's hold of any."""
    if not (settled.order or settled.is_early):
        return system
    order, count, values = settled.order, len(system.values), {}
    for name, each in system.values.items():
        above = order[: order.index(name)] if name in order else order
        after = [other for other in system.values if other not in (*above, name)] if name in order else []
        best, worst = 1 + len(above), count - len(after)
        changes: dict[str, object] = {"before_but_for_unscored": [], "rank_interval": (1, count)}
        if not settled.is_early:
            after = [other for other in system.values if other in (*after, *each.before)]
            changes = {"before_but_for_unscored": [one for one in each.before_but_for_unscored if one not in after]}
            low, high = each.margin_rank_interval or (best, worst)
            best, worst = max(best, low), min(worst, high)
        changes |= {"before": after, "margin_rank_interval": (best, worst) if each.margin_rank else None}
        values[name] = each.model_copy(update=changes)
    return system.model_copy(update={"values": values})
