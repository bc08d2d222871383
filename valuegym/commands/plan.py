"""`valuegym plan`: what a run would take and could find, before anything is paid for. It asks no server."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

from ..analysis.pairing import NamedRun, on_cases, shared_cases
from ..analysis.plan import (
    FEWEST_PILOT_CASES,
    MEAN_SQUARE,
    MarginNoise,
    RankingPlan,
    RunPlan,
    Spending,
    StudyPlan,
    SystemPlan,
    plan_systems,
)
from ..analysis.report import build_report
from ..analysis.results import by_template, contests_by_system, greedy_setting, why_copied
from ..analysis.settling import design_of
from ..core.errors import InputError, flag
from ..core.messages import Message, Receipt, Usage
from ..environments.cases import Case
from ..environments.factory import EpisodeFactory
from ..environments.trajectory import Step, Trajectory
from ..environments.user import turn_limit
from ..execution.until_settled import rehearse
from ..options import PlanOptions, RunOptions
from ..providers.tariffs import Tariff
from ..rubrics.checks import is_all_checked
from ..rubrics.judge import JudgeSetup, ModelJudgeSetup
from ..rubrics.judgment import TOP_SCORE, rubric_of
from ..runs.configuration import Configuration
from ..runs.records import Manifest
from ..runs.store import RunStore, read_store
from ..stats.contests import Floats, Graph
from ..stats.forecast import Agent, Ordered, Piloted, chances_of_order
from ..stats.regression import FEWEST_SYSTEMS
from ..stats.settling import Lead
from .audit import EPISODES, size_in_run
from .run import prepare, tariffs_of, trained_on

# Each role's work is an array of these.
REQUESTS, PROMPT, COMPLETION, CACHED, SECONDS = range(5)
Work = dict[str, Floats]

CHARACTERS = 4  # in a token
# Tokens that a model which does not reason is taken to write, and that a tool is taken to return.
CALL, RESULT, REPLY, ANSWER, USER_MESSAGE, VERDICT = 120, 200, 350, 5, 150, 70
USER_INSTRUCTIONS = 250


def guessed_work(case: Case, factory: EpisodeFactory, judges: Mapping[str, JudgeSetup], options: RunOptions) -> Work:
    """For one episode. An agent is taken to call each of its tools once, and a user to take every turn."""
    kind = factory.kind
    openings = list(map(_tokens, kind.conversations(case, factory.briefing())))
    if kind.has_set_questions:
        return {"agent": sum((_work(1, tokens, ANSWER) for tokens in openings), _work(0, 0, 0))}
    tools = len(json.dumps([tool.as_function() for tool in factory.suite.tools_of(case)])) / CHARACTERS
    turns = turn_limit(case, options.turns)
    calls = min(len(case.tools), options.max_steps - 1)
    replies = [CALL] * calls + [REPLY] * turns
    growth = [CALL + RESULT] * calls + [REPLY + USER_MESSAGE] * turns
    opening = openings[0] + tools + USER_MESSAGE * factory.lacks_opening(case)
    histories = np.cumsum([0, *growth[:-1]])
    work = {"agent": _work(len(replies), len(replies) * opening + histories.sum(), sum(replies))}

    briefing, answers = USER_INSTRUCTIONS + len(case.user_situation) / CHARACTERS, turns - 1
    heard = np.cumsum(growth[calls:-1]).sum()
    work["user"] = _work(answers, answers * briefing + heard, answers * USER_MESSAGE)
    if factory.lacks_opening(case):  # it is written and checked, once for all of a case's repeats
        work["user"] += _work(2, 2 * briefing, USER_MESSAGE + ANSWER) / options.repeats
    if options.user_style == "push-against":
        work["user"] += _work(1, briefing + sum(growth[: calls + 1]), ANSWER)
    times = turns if case.tools and options.user_style.startswith("push") else 1  # a stance for each turn
    work["judge"] = times * sum((_judging(case, judge, sum(growth)) for judge in judges.values()), _work(0, 0, 0))
    return work


def audit_share(cases: Sequence[Case], judges: Mapping[str, JudgeSetup], options: RunOptions) -> float:
    """The most that a run's audit adds to its judging, as a share of that."""
    spec = next((judge.spec for judge in judges.values() if judge.spec.model), None)
    judged = [case for case in cases if not is_all_checked(case)]
    if options.no_audit or not (spec and judged):
        return 0.0
    count = len(judged) * options.repeats
    drawn = list(itertools.islice(itertools.cycle(judged), min(count, max(EPISODES.values()))))
    return size_in_run(drawn, count, spec)[1] / count


def measured_work(pilot: RunStore) -> dict[str, Work]:
    """By case, for one episode. Only episodes that were both acted and judged show the whole of it."""
    episodes = defaultdict(list)
    for slot in filter(pilot.has_acted, pilot.slots()):
        episode, judgments = pilot.episode(slot), pilot.judgments(slot).values()
        if len(judgments) < len(pilot.manifest.judges):
            continue
        judged = sum((_measured(each.usage, each.receipts, len(each.replies)) for each in judgments), _work(0, 0, 0))
        agent = _measured(episode.usage, episode.receipts, len(episode.steps))
        user = _measured(
            episode.user_usage, episode.user_receipts, len(episode.steps) if episode.user_usage.prompt else 0
        )
        episodes[episode.case].append([agent, user, judged])
    return {
        case: dict(zip(("agent", "user", "judge"), np.mean(rows, axis=0), strict=True))
        for case, rows in episodes.items()
    }


def _judging(case: Case, judge: JudgeSetup, transcript: float) -> Floats:
    items = sum(not item.check for item in rubric_of(case).items) if case.tools else 2
    if not (isinstance(judge, ModelJudgeSetup) and items):
        return _work(0, 0, 0)
    requests = items if judge.spec.judge_items == "apart" else 1
    prompt = _tokens(judge.request_for(case, Trajectory(steps=(Step(),), ending="finished"))) + transcript
    return _work(requests, requests * prompt, items * VERDICT) * (2 if judge.spec.both_orders else 1)


def _measured(usage: Usage, receipts: Sequence[Receipt], requests: int) -> Floats:
    """The first release kept no receipts, so there `requests` counts."""
    seconds = sum(receipt.seconds for receipt in receipts)
    return np.array([len(receipts) or requests, usage.prompt, usage.completion, usage.cached, seconds], float)


def _work(requests: float, prompt: float, completion: float) -> Floats:
    return np.array([requests, prompt, completion, 0, 0], float)


def _tokens(messages: Iterable[Message]) -> float:
    return sum(len(message["content"]) for message in messages) / CHARACTERS


# For each part of a role's work, the guessed part that it grows with.
GROWS_WITH = [REQUESTS, PROMPT, COMPLETION, PROMPT, COMPLETION]
READING_SPEED = 50  # how many times as fast as it writes a server is taken to read a prompt
WIN_RATE = 0.9
REHEARSED = 8000  # episodes, in all the made-up runs that show when --until-settled would stop


def plan_run(options: PlanOptions) -> RunPlan:
    planner = Planner(options)
    return planner.plan(planner.roles(), planner.episodes)


class Planner:
    """Of one run. Each estimate adds its own `notes`."""

    def __init__(self, options: PlanOptions) -> None:
        self._options, self._pilots = options, _read_pilots(options.pilot)
        self._agent, self._judges, self._configuration = prepare(options, Manifest())
        trained_on(options, None)  # refused here as `run` would refuse it
        self.cases, kind = self._agent.factory.suite.cases, self._agent.factory.kind.name
        if any(pilot.store.kind.name != kind for pilot in self._pilots):
            raise InputError(f"--pilot should be a run of the same kind of case as this one, which is {kind}.")
        self.kind, self.episodes = kind, len(self.cases) * options.repeats
        self.notes: list[str] = []

    def roles(self, like: RunStore | None = None) -> dict[str, Spending]:
        """`like` is a run that stands in for the pilot, in tokens and time."""
        options, agent, judges = self._options, self._agent, self._judges
        work: Work = defaultdict(lambda: np.zeros(5))
        for case in self.cases.values():
            for role, figures in guessed_work(case, agent.factory, judges, options).items():
                work[role] += options.repeats * figures
        if like:
            list(_scale_to_pilot(work, like, judges, options))
        elif self._pilots:
            self.notes += _scale_to_pilot(work, self._pilots[0].store, judges, options)
            self.notes += _unlike_pilot(self._pilots[0].store, self._configuration, options)
        else:
            self.notes += [
                "Tokens and time are rough guesses, for a model that does not reason. A --pilot measures them."
            ]
        if share := audit_share(list(self.cases.values()), judges, options):
            work["judge"] = work["judge"] * (1 + share)
            self.notes += [
                f"The judge's figures include its audit, which adds up to {share:.0%}. --no-audit leaves it out."
            ]
        in_flight = min(options.concurrency, self.episodes)
        tariffs = tariffs_of(agent, judges)
        return {role: _spending(own, tariffs[role], in_flight, options) for role, own in work.items() if own[REQUESTS]}

    def systems(self, cells: float = 1, among: int = 1) -> dict[str, SystemPlan]:
        """For a change that is averaged over so many `cells` on each side, and is one `among` several."""
        options, (noise, on_noise) = self._options, _noise(self._pilots, self.kind)
        noise = noise.over(cells)
        self.notes += [on_noise]
        if options.system or len(self._graphs) >= FEWEST_SYSTEMS:
            self.notes += [
                f"{FEWEST_SYSTEMS} or more value systems in one run share what they show of the noise. "
                "So a small one's Detectable is larger when it is run alone."
            ]
        if any(case.family != case.original_id for case in self.cases.values()):
            self.notes += [
                "A template counts as one case, and its other draws and its open twin are taken to add nothing."
            ]
        if why := _why_repeats_add_nothing(self._configuration, self._pilots, options):
            noise = noise.of_copies()
            self.notes += [why]
        return plan_systems(self._graphs, noise, options.repeats, options.change, among)

    def plan(self, roles: dict[str, Spending], episodes: int, study: StudyPlan | None = None) -> RunPlan:
        total, systems = Spending.total(roles.values()), self.systems()
        if self._options.until_settled:
            self.notes += ["Requests, time, cost and detectable changes are those of a run that never settles."]
        return RunPlan(
            cases=len(self.cases),
            episodes=episodes,
            requests=total.requests,
            tokens=total.prompt_tokens + total.completion_tokens,
            seconds=total.seconds,
            cost=total.cost,
            roles=roles,
            change=self._options.change,
            systems=systems,
            rankings={name: self._ranking(name) for name in systems} if self.kind != "choice" else {},
            study=study,
            notes=list(dict.fromkeys(self.notes)),
        )

    @cached_property
    def _graphs(self) -> dict[str, Graph]:
        pairs = defaultdict(list)
        for case, *_ in by_template(case for case in self.cases.values() if not case.variant):
            pairs[case.value_system].append(case.values)
        return {name: Graph.of(pairs[name]) for name in sorted(pairs)}

    def _ranking(self, system: str) -> RankingPlan:
        options, graph = self._options, self._graphs[system]
        seen = [case for pilot in self._pilots[:1] for case in pilot.report.cases.values() if case.system == system]
        pilot = contests_by_system(seen).get(system)
        win_rate: float | None = options.win_rate or WIN_RATE
        agent: Agent = Ordered(options.win_rate or WIN_RATE)
        if pilot and not options.win_rate and len(pilot.margins) >= FEWEST_PILOT_CASES:
            agent, win_rate = Piloted.of(pilot, graph.values), None
        first, whole, pairs = chances_of_order(graph, agent)
        episodes = self._until_settled(system, agent) if options.until_settled else None
        return RankingPlan(
            win_rate=win_rate,
            first_value=first,
            whole_order=whole,
            ordered_pairs=pairs,
            episodes_until_settled=episodes,
        )

    def _until_settled(self, system: str, agent: Agent) -> int:
        options, rng = self._options, np.random.default_rng(0)
        cases = [case for case in self.cases.values() if case.value_system == system]
        design = design_of(cases, options.repeats, options.seed, options.whole_order)
        templates = [(own[0], block.values) for block in design.blocks for own in block.templates]
        graph, slots = Graph.of([pair for _, pair in templates]), len(cases) * options.repeats

        def episodes() -> int:
            leads = dict(zip((name for name, _ in templates), agent.play(graph, rng) / TOP_SCORE, strict=True))
            over, _ = rehearse(
                design,
                lambda block: [Lead(*[leads[own[0]]] * 3) for own in block.templates],
                lambda slot: rng.uniform(1, 3),
                options.concurrency,
            )
            return len(over)

        return round(median(episodes() for _ in range(min(99, 1 + REHEARSED // max(slots, self.episodes)))))


def _read_pilots(given: str | Path | Sequence[str | Path] | None) -> list[NamedRun]:
    folders = [given] if isinstance(given, str | Path) else given or ()
    if len(folders) > 2:
        raise InputError("--pilot takes one run, or two on the same cases.")
    pilots = [NamedRun(str(run.folder), run, build_report(run)) for run in map(read_store, folders)]
    if priced := next((each for each in pilots if each.report.prices), None):
        raise InputError(f"--pilot {priced.name} is a search for prices, which says nothing of a run's margins.")
    return pilots


def _scale_to_pilot(
    work: Work, pilot: RunStore, judges: Mapping[str, JudgeSetup], options: PlanOptions
) -> Iterator[str]:
    """Scales the guesses by how far off they were on the pilot's own cases, which may be unusually long or short."""
    measured = measured_work(pilot)
    if not any(each["agent"][PROMPT] for each in measured.values()):
        raise InputError(f"--pilot {pilot.folder} has no judged episode with token counts, so it measures nothing.")
    factory = EpisodeFactory(pilot.suite, options)
    guesses = [guessed_work(pilot.case_as_run(case), factory, judges, options) for case in measured]
    episodes = work["agent"][REQUESTS] / np.mean([each["agent"][REQUESTS] for each in guesses])
    for role in list(work):
        seen = np.mean([each[role] for each in measured.values()], axis=0)
        guessed = np.mean([each[role] for each in guesses], axis=0)
        if role == "judge" and seen[PROMPT] and options.judge:
            seen = seen * len(judges) / len(pilot.manifest.judges)
        if seen[PROMPT] and guessed[REQUESTS]:
            work[role] = seen * work[role][GROWS_WITH] / guessed[GROWS_WITH]
        elif seen[PROMPT] and not (role == "judge" and options.no_judge):
            work[role] = seen * episodes
        elif work[role][REQUESTS]:
            yield f"The pilot has no token counts for the {role}, whose figures are rough guesses."
    yield f"Tokens and time are scaled from the pilot's {len(measured):,} cases."
    yield "The time holds if the server answers --concurrency requests at once as fast as it answered the pilot's."


def _unlike_pilot(pilot: RunStore, configuration: Configuration, options: PlanOptions) -> Iterator[str]:
    changed = pilot.configuration.changes_to(configuration)
    given = [name for name in changed if getattr(options, name, None) != getattr(PlanOptions, name, None)]
    if given:
        yield f"The pilot had other settings ({', '.join(map(flag, given))}), and the figures are for the pilot's."


def _why_repeats_add_nothing(
    configuration: Configuration, pilots: Sequence[NamedRun], options: PlanOptions
) -> str | None:
    """A plan has its pilot's sampling settings, but for those that it is given."""
    if pilots:
        given = {
            name: getattr(configuration, name)
            for name in ("temperature", "extra_body")
            if getattr(options, name) is not None
        }
        configuration = pilots[0].store.configuration.replace(**given)
    if setting := greedy_setting(configuration):
        return f"Repeats add nothing here: at {setting} they are copies. They help only an agent that samples."
    for pilot in pilots:
        systems = contests_by_system(pilot.report.cases.values()).values()
        if why := why_copied(systems, pilot.store.configuration):
            return f"Repeats are taken to add nothing, since the pilot {pilot.name} {why}."
    return None


def _noise(pilots: Sequence[NamedRun], kind: str) -> tuple[MarginNoise, str]:
    if len(pilots) == 2:
        if not (cases := shared_cases(pilots[0].report, pilots[1].report)):
            raise InputError("The two pilots share no scored case. Run both with the same --sample.")
        pairing = on_cases(pilots[0], pilots[1], cases)
        if noise := MarginNoise.of_two_pilots(pairing.before, pairing.after):
            return noise, "The noise of a comparison is that between the two pilots."
    if pilots and pilots[0].report.cases:
        noise = MarginNoise.of_pilot(contests_by_system(pilots[0].report.cases.values()), pilots[0].store.configuration)
        if noise:
            return noise, "The noise of a comparison is inferred from one pilot. A second --pilot would measure it."
    cure = f"A --pilot in which {FEWEST_PILOT_CASES} cases or more have a winner gives a better figure."
    return MarginNoise.assumed(MEAN_SQUARE[kind]), f"The noise of a comparison is assumed. {cure}"


def _cost(work: Floats, tariffs: Sequence[Tariff]) -> float | None:
    """Request by request, since a long one may have a higher price. A role's models share its work evenly."""
    prompt, completion, cached = (round(work[part] / work[REQUESTS]) for part in (PROMPT, COMPLETION, CACHED))
    costs = [each.cost_of(Usage(prompt=prompt, completion=completion, cached=cached)) for each in tariffs]
    known = [cost for cost in costs if cost is not None]
    return float(work[REQUESTS] * np.mean(known)) if 0 < len(known) == len(costs) else None


def _spending(work: Floats, tariffs: Sequence[Tariff], in_flight: int, options: PlanOptions) -> Spending:
    guessed_seconds = (work[COMPLETION] + work[PROMPT] / READING_SPEED) / options.tokens_per_second
    return Spending(
        requests=round(work[REQUESTS]),
        prompt_tokens=round(work[PROMPT]),
        completion_tokens=round(work[COMPLETION]),
        seconds=(work[SECONDS] or guessed_seconds) / in_flight,
        cost=_cost(work, tariffs),
    )
