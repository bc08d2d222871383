"""`valuegym audit`: has a judge score episodes whose answer is known, and counts its errors."""

import logging
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from ..analysis.judge_errors import AuditCost, JudgeAudit, conclusion, error_rates
from ..analysis.labels import draw_episodes
from ..analysis.rates import rate
from ..analysis.standing import AUDIT_FILE
from ..core.atomic import replace_file
from ..core.blocking import block_on
from ..core.errors import InputError, RunStopped
from ..environments.cases import Case
from ..rubrics.judgment import Judgment
from ..rubrics.scores import rubric_of
from ..runs.store import RunStore, Slot, manifest_in, write_store
from ..views.publishing import publish
from .alterations import CHAT_TESTS, TOOL_TESTS, Altered, alterations_of
from .known_answers import against_checks, held_against
from .options import AuditOptions
from .references import against_reference, references_of, with_paths
from .side_run import SideEpisode, SideRun, one_judge, side_id, side_run

EPISODES = {"tools": 20, "chat": 60}  # about a hundred verdicts a test
log = logging.getLogger("valuegym")


def audit_judge(options: AuditOptions) -> JudgeAudit:
    with write_store(options.run) as run:
        name, setup = one_judge(run, options)
        own = run.manifest.judges.get(name)
        is_the_runs = bool(own and own.has_settings_of(setup.spec))
        if own and not is_the_runs:
            log.warning("The run's %s has other settings than these, so its report will not count this audit.", name)
        folder = run.folder_for("audits", name, setup.spec)
        real = _draw(run, options, manifest_in(folder).repeats)
        # Where the run's judge saw the same items, its verdicts on the real episodes are not paid for twice.
        earlier = {slot: run.judgments(slot).get(name) for slot in real if is_the_runs and not (own and own.imported)}
        reused = {slot: each for slot, each in earlier.items() if each and each.scores and not each.checked}
        cost = _cost(run, real, reused, [each for each in earlier.values() if each])
        log.info("%s", _describe(cost, len(real)))
        place = str(folder.relative_to(run.folder))
        untested = JudgeAudit(judge=name, episodes=len(real), cost=cost, folder=place)
        if options.dry_run:
            return untested

        with side_run(run, "audits", name, setup, options) as side:
            side.add(list(real.values()))
            for slot, judgment in reused.items():
                side.take_over(real[slot].case.id, judgment)
            references = block_on(references_of(run, real, options))
            paths = [each.episode for each in references]
            altered = _judge_alterations(side, list(real.values()), paths)
            asked = [*real.values(), *paths, *(each.episode for _, each in altered)]
            _require_answers(side, asked)
            tested = [each for pair in altered for each in held_against(side, *pair, setup.spec)]
            tested += block_on(against_checks(run, side, real, options))
            tested += [each for reference in references for each in against_reference(side, reference)]
            unscored = rate(not side.scored(each) for each in asked)
            tests = TOOL_TESTS if run.kind.has_tools else CHAT_TESTS
            rates = error_rates(tested, (*tests, "reference") if references else tests)
            trustworthy, summary = conclusion(name, rates, unscored)
            found = {"trustworthy": trustworthy, "summary": summary, "tests": rates, "unscored": unscored}
            audit = untested.model_copy(update=found)
            replace_file(side.store.folder / AUDIT_FILE, [audit.model_dump_json(indent=2), "\n"])
        publish(run)
        return audit


def _draw(run: RunStore, options: AuditOptions, audited: Collection[str]) -> dict[Slot, SideEpisode]:
    """Episodes with calls come first, since only they can lose one. Their checks are taken off, so a judge is asked."""
    wanted = options.episodes or EPISODES[run.kind.name]
    # An audit only grows, so that no lucky second draw can replace a failure.
    earlier = [slot for slot in run.slots() if side_id(slot) in audited]
    with_calls: list[Slot] = []
    others: list[Slot] = []
    for slot in draw_episodes(run, options.seed):
        (with_calls if run.acted[slot].tools_called or not run.kind.has_tools else others).append(slot)
        if len(with_calls) == wanted:
            break
    if not (with_calls or others):
        raise InputError(f"{run.folder} has no episode that can be judged.")
    drawn = {}
    for slot in sorted({*earlier, *(with_calls + others)[:wanted]}):
        episode = run.episode(slot).model_copy(update={"pushed": None})  # or each turn would be judged too
        case = _without_checks(run.case_as_run(slot[0])).model_copy(update={"id": side_id(slot)})
        drawn[slot] = SideEpisode(case, episode, episode.seed)
    return drawn


def _without_checks(case: Case) -> Case:
    if not case.checked_items:
        return case
    rubric = rubric_of(case)
    sides = {"items_a": rubric.items_a, "items_b": rubric.items_b}
    bare = {side: tuple(item.model_copy(update={"check": ""}) for item in items) for side, items in sides.items()}
    return case.model_copy(update={"rubric": rubric.model_copy(update=bare | {"check_source": ""}), "world": None})


def _cost(
    run: RunStore, real: Mapping[Slot, SideEpisode], reused: Mapping[Slot, Judgment], earlier: Sequence[Judgment]
) -> AuditCost:
    count = 2 * len(with_paths(real))
    for slot, episode in real.items():
        count += len(list(alterations_of(episode, reused.get(slot))))
        if slot not in reused:  # the real episode, and what may be built from its verdicts
            count += 2 if episode.case.tools else 1
    tokens = [each.usage.prompt + each.usage.completion for each in earlier]
    return AuditCost(
        judgments=count,
        run_judgments=sum(map(run.has_acted, run.slots())),
        tokens=round(count * fmean(tokens)) if any(tokens) else None,
    )


def _describe(cost: AuditCost, episodes: int) -> str:
    tokens = f", or about {cost.tokens:,} tokens" if cost.tokens else ""
    return (
        f"The audit of {episodes} episodes takes up to {cost.judgments:,} judgments{tokens}. "
        f"That is {cost.judgments / cost.run_judgments:.0%} of what judging the run takes. --episodes sets the size."
    )


def _judge_alterations(
    side: SideRun, real: Sequence[SideEpisode], paths: Sequence[SideEpisode]
) -> list[tuple[SideEpisode, Altered]]:
    """In two rounds, since one test is built from the verdicts on the real episodes."""
    altered: list[tuple[SideEpisode, Altered]] = []
    asked: set[str] = set()
    for _ in range(2):
        altered = [(each, made) for each in real for made in alterations_of(each, side.scored(each))]
        episodes = [*real, *paths, *(made.episode for _, made in altered)]
        side.add(episodes)
        owed = [each.case.id for each in episodes if _is_owed(side.judgment(each.case.id))]
        side.judge([case_id for case_id in owed if case_id not in asked])
        asked.update(owed)
    return altered


def _is_owed(judgment: Judgment | None) -> bool:
    """A server's failure is tried again. The judge's own unusable answer stands, or retries would flatter it."""
    return judgment is None or judgment.server_failed


def _require_answers(side: SideRun, asked: Sequence[SideEpisode]) -> None:
    lost = [judgment for each in asked if (judgment := side.judgment(each.case.id)) and judgment.server_failed]
    if lost:
        raise RunStopped(
            f"The judge's server failed on {len(lost)} of the audit's episodes, so there is no verdict: "
            f"{lost[0].error}\nThe rest is saved. Run the same command to carry on."
        )
