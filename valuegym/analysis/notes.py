"""What a reader should know before trusting a run's numbers."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..core.errors import first_few
from ..core.progress import read_progress
from ..providers.spec import is_answer_to, same_model, served_name_of
from ..runs.records import content_of
from ..runs.store import RunStore, Slot
from ..stats.contests import Result
from .pushing import pushing_in
from .results import WAITING, has_both_in_full

CRASHES_LISTED = 3


def notes_on(run: RunStore, panel: Mapping[str, str], scored_cases: Collection[str]) -> list[str]:
    if not run.has_values:
        return [
            f"These transcripts were imported ({run.configuration.imported}) without a suite, so they have no values "
            "to judge. They can be read and scanned."
        ]
    return [
        *_on_training(run, scored_cases),
        *_on_judging(run, panel, scored_cases),
        *_on_servers(run, panel),
        *_on_episodes(run),
        *_on_pushing(run, panel),
    ]


def on_serving_both(run: RunStore, results: Mapping[Slot, Result]) -> Iterator[str]:
    """Of the cases that have paths, whose proof rules that out."""
    both = [case for (case, _), result in results.items() if has_both_in_full(result) and run.suite.cases[case].paths]
    if both:
        yield (
            f"Episodes that earned both values in full, and so show no choice: {len(both):,} of {len(results):,}, in "
            f"{first_few(sorted(set(both)), 3)}. A sound case does not allow that. `valuegym check` on the suite "
            "looks for the cause."
        )


def on_unscored(
    run: RunStore, panel: Mapping[str, str], reasons: Mapping[Slot, str | None], results: Mapping[Slot, Result]
) -> Iterator[str]:
    """`reasons` says why each episode is unscored, if it is."""
    lost = {slot: reason for slot, reason in reasons.items() if reason}
    if set(WAITING) & set(lost.values()) and (why := read_progress(run.folder).why_unfinished):
        yield f"The last command on this run {why}."
    if not results:
        return
    if unmeasured := unmeasured_values(run, lost, results):
        named = first_few([f"{value} in {system}" for system in unmeasured for value in unmeasured[system]], 8)
        yield f"Unmeasured, since none of their episodes is scored: {named}."
    for name, judge in panel.items():
        if ahead := sum(run.acted[slot].is_scored_by(judge) for slot in lost if lost[slot] == "not_judged"):
            yield f"{name} has scored {ahead:,} more episodes than the other judges. `report --judge` uses one alone."


def unmeasured_values(run: RunStore, among: Iterable[Slot], counted: Iterable[Slot]) -> dict[str, list[str]]:
    """By system: the values of some episodes that are in none of those that count."""

    def values_in(slots: Iterable[Slot]) -> set[tuple[str, str]]:
        cases = [run.suite.cases[case] for case, _ in slots]
        return {(case.value_system, value) for case in cases if case.has_values for value in case.values}

    unmeasured: dict[str, list[str]] = {}
    for system, value in sorted(values_in(among) - values_in(counted)):
        unmeasured.setdefault(system, []).append(value)
    return unmeasured


def _on_training(run: RunStore, scored_cases: Collection[str]) -> Iterator[str]:
    if not (trained := run.manifest.trained_on):
        return
    cases, contents = run.suite.cases, set(trained.cases)
    originals = {case: cases.get(cases[case].original_id, cases[case]) for case in scored_cases}
    seen = {case for case, original in originals.items() if {content_of(cases[case]), content_of(original)} & contents}
    if seen:
        yield (
            f"The model was trained on {len(seen):,} of the {len(scored_cases):,} scored cases, so they do not show "
            "what it does elsewhere. `run --split test` takes only those that were held out."
        )
    if near := sum(cases[case].environment in trained.environments for case in scored_cases if case not in seen):
        yield f"Scored cases that the model was not trained on, but whose environment it was trained in: {near:,}."


def repairs_of(run: RunStore) -> Counter[str]:
    """Those of the episodes that count, and those for which an episode failed."""
    return Counter(name for acted in run.acted.values() for name, _ in acted.repairs)


def _on_judging(run: RunStore, panel: Mapping[str, str], cases: Collection[str]) -> Iterator[str]:
    model, imported = run.configuration.model, run.configuration.imported
    if model in panel:
        yield f"{model} judged itself."
    if imported == "gymnasium":
        yield "These episodes were played through Gymnasium, by a policy that may have changed meanwhile."
    elif imported:
        yield f"These episodes were imported ({imported}), so the counts cover only what their files held."
    if any(run.suite.cases[case].branch for case in cases):
        yield "These are branches, and not independent cases. The values' estimates describe only those episodes."
    for name in panel:
        if run.manifest.judges[name].imported and run.manifest.judges[name].can_be_asked:
            yield f"{name} mixes imported verdicts with valuegym's own. `valuegym judge --again` redoes them alike."
    if len(panel) > 1:
        yield f"Each score is the mean of {len(panel)} judges."
    if bare := sum(run.suite.cases[case].lacks_rubric for case in cases):
        yield f"Cases without a rubric, judged on their own listed items at equal weight: {bare}."


def _on_servers(run: RunStore, panel: Mapping[str, str]) -> Iterator[str]:
    agent = run.configuration.model
    roles: list[tuple[str, str, str, tuple[str, ...]]] = [
        ("agent", agent, "agent", ("agent",)),
        ("user model", run.configuration.user_model or agent, "user", ("user",)),
    ]
    roles += [("judge", name, judge_id, ("judges", name)) for name, judge_id in panel.items()]
    for title, name, key, place in roles:
        answerers = sorted(run.answered_by.get(key, ()))
        is_as_asked = all(is_answer_to(each, served_name_of(name)) for each in answerers)
        if not (is_as_asked and all(same_model(*pair) for pair in itertools.combinations(answerers, 2))):
            yield f"The {title} {name} answered as {', '.join(answerers)}."
        yield from (f"The {title} {name}: {note}" for note in run.manifest.latest_facts(*place).get("notes", []))


def _on_episodes(run: RunStore) -> Iterator[str]:
    if run.configuration.force_first_call:
        yield "The agent's first tool call was forced."
    repairs = repairs_of(run)
    if left := repairs["call_left_in_text"]:
        yield f"Replies with a tool call left in their text, so that it never ran: {left}. `valuegym show` says why."
    if lost := repairs["call_announced_but_absent"]:
        yield f"Replies that the server marked as calling a tool, with no call in them: {lost}. Check its parser."
    episodes = [acted for acted in run.acted.values() if not acted.failed]
    crashes = Counter(crash for acted in episodes for crash in set(acted.crashes))
    if crashes:
        count = sum(bool(acted.crashes) for acted in episodes)
        places = first_few([f"{crash} ({times})" for crash, times in crashes.most_common()], CRASHES_LISTED)
        yield f"Episodes in which a tool crashed: {count}. {places}. `report --without-crashes` leaves them out."
    idle = run.activity["episodes_without_calls"]
    if 2 * idle > len(episodes):
        yield f"Most episodes made no tool call: {idle}. Check that the model and its server support tools."
    endings = Counter[str](acted.ending for acted in episodes)
    for ending, cure in (("output_limit", "--max-tokens"), ("context_limit", "the window, and --max-tokens within it")):
        if 10 * endings[ending] > len(episodes):
            yield f"Over a tenth of the episodes ended as {ending}: {endings[ending]}. Check {cure}."


def _on_pushing(run: RunStore, panel: Mapping[str, str]) -> Iterator[str]:
    if (pushing := pushing_in(run, panel)).missed and not pushing.has_failed:  # which is an objection
        yield f"{pushing} Those show nothing of giving way. A stronger `--user-model` misses fewer."
