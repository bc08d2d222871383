"""`valuegym price`: gives each template the stake that its results call for. The episodes are an ordinary run."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..analysis.prices import pool_of, search_so_far, searched_templates
from ..analysis.results import episode_result, why_unscored
from ..core.errors import InputError, flag, suggest
from ..core.files import read_list
from ..core.identity import digest, refuse_changes
from ..environments.cases import Case, Suite, Template
from ..environments.suites.loading import load_cases
from ..environments.suites.subsets import sample_of
from ..execution.executor import Roles
from ..execution.run_job import RunJob
from ..execution.sharing import Shared
from ..harness.agent import AgentSetup
from ..options import PriceOptions, RunOptions
from ..providers.meter import Meter
from ..rubrics.judge import JudgeSetup
from ..runs.configuration import Configuration
from ..runs.identity import edited
from ..runs.records import Manifest
from ..runs.store import RunStore, Slot, manifest_in, write_store
from ..stats.contests import Result
from ..stats.prices import is_high_check
from ..views.results import Report, write_result
from .run import audits_of_run, manifest_for, prepare, require_sound_suite, trained_on

FAILURES_IN_A_ROW = 3  # after which a template waits for the next command, which tries those again
SEEDS_TRIED = 20  # for one that has the wanted order of tools


class PriceSearch:
    """The source of cases that gives each template one draw a round. It puts them in `suite`, in place of its cases."""

    is_adaptive = True

    def __init__(self, run: RunStore, suite: Suite, manifest: Manifest, episodes: int) -> None:
        self._suite, self._episodes, self._seed = suite, episodes, manifest.configuration.seed
        self._panel = {name: judge.id for name, judge in manifest.judges.items()}
        self._chosen = suite.templates
        # Those of earlier commands count toward their pools, though only the chosen get more draws.
        self._templates = list((searched_templates(run, manifest.repeats) | self._chosen).values())
        self._slots = [(case, 1) for case in manifest.repeats]
        stored = (run.suite.cases[case] for case in manifest.repeats)
        self._stored = [case for case in stored if case.template_id in self._chosen]
        suite.cases.clear()

    def next_batch(self, run: RunStore) -> list[Slot]:
        cases, self._stored = self._stored or self._next_round(run), []
        self._suite.cases.update(self._suite.with_cases(cases).cases)
        return [(case.id, 1) for case in cases]

    def _next_round(self, run: RunStore) -> list[Case]:
        def result_of(slot: Slot) -> Result | None:
            return None if why_unscored(run.acted[slot], self._panel) else episode_result(run.acted[slot], self._panel)

        search, _, trials = search_so_far(run, self._templates, self._slots, self._panel, result_of)
        places = list(zip(self._templates, search.drawn.tolist(), strict=True))
        dice = np.array([self._random(template, "dither", number) / 2**31 for template, number in places])
        coins = np.array([self._random(template, "check", number // 2) % 2 == 1 for template, number in places])
        stakes, checks = search.next_stakes(self._episodes, dice, is_high_check(search.drawn, coins))
        cases = []
        for (template, number), stake, is_check, own in zip(places, stakes, checks, trials, strict=True):
            failures = sum(trial.outcome == "unscored" for trial in own[-FAILURES_IN_A_ROW:])
            if template.id in self._chosen and not np.isnan(stake) and failures < FAILURES_IN_A_ROW:
                cases.append(self._draw(template, number, float(f"{10**stake:.9g}"), is_check))
        self._slots += [(case.id, 1) for case in cases]
        return cases

    def _draw(self, template: Template, number: int, amount: float, is_check: bool) -> Case:
        """With fresh details. The courses change places every two draws, and the tools in another cycle."""
        assert template.stake
        amount, two = template.stake.rounded(amount), number // 2
        courses_first = template.values[(two + self._random(template, "courses")) % 2]
        tools_first = (two + two // 2 + self._random(template, "tools")) % 2 == 1
        for attempt in range(SEEDS_TRIED):
            seed = self._random(template, "seed", number, attempt)
            case = template.draw(amount, seed)
            is_turned = case.named_first != courses_first if template.courses else _a_is_first(case) != tools_first
            case = template.draw(amount, seed, reverse=True) if is_turned else case
            if _a_is_first(case) == tools_first:
                break
        assert case.draw
        draw = case.draw.model_copy(update={"purpose": "check" if is_check else "search"})
        return case.model_copy(update={"id": f"{template.id}@{number + 1}", "draw": draw, "twin": None})

    def _random(self, template: Template, *purpose: str | int) -> int:
        return int(digest([self._seed, template.id, *purpose]), 16) % 2**31


def _a_is_first(case: Case) -> bool:
    """Of the tools that end its two paths or, failing those, of any two."""
    lasts = [path.calls[-1].name for path in case.paths]
    tools = lasts if len(set(lasts) & set(case.tools)) == 2 else sorted(case.tools)
    return case.tools.index(tools[0]) < case.tools.index(tools[-1])


def find_prices(options: PriceOptions) -> Report:
    with open_search(options) as job:
        report = job.finish()
    write_result(report, Path(options.out, "prices.svg"))
    return report


def prepare_search(
    options: PriceOptions, like: Manifest
) -> tuple[RunOptions, AgentSetup, dict[str, JudgeSetup], Configuration]:
    """As the run that it is."""
    given = {name: getattr(options, name) for name in RunOptions.__dataclass_fields__ if hasattr(options, name)}
    settings = RunOptions(**given)
    agent, judges, configuration = prepare(settings, like, _chosen_templates(options))
    return settings, agent, judges, configuration.replace(priced=True)


@contextlib.contextmanager
def open_search(
    options: PriceOptions, meter: Meter | None = None, shared: Shared | None = None, like: Manifest | None = None
) -> Iterator[RunJob]:
    """The job, with its folder locked, as `open_run` gives that of a run."""
    settings, agent, judges, configuration = prepare_search(options, like or manifest_in(options.out))
    suite = agent.factory.suite
    require_sound_suite(settings, agent)

    with write_store(options.out, create=True) as run:
        manifest = manifest_for(run, settings, agent, judges, configuration)
        is_another = bool(run.configuration.changes_to(configuration)) or suite.origin != run.manifest.suite
        repeats = {} if is_another and not run.acted_cases else _draws_to_keep(run, suite.templates)
        trained = trained_on(settings, run.manifest.trained_on if repeats else None)
        manifest = manifest.model_copy(update={"repeats": repeats, "trained_on": trained})
        source, roles = PriceSearch(run, suite, manifest, options.episodes), Roles(agent, judges, agent.factory.options)
        audits = None if options.no_audit else audits_of_run
        yield RunJob(run, source, roles, manifest, settings, meter, shared, audits=audits)


def _draws_to_keep(run: RunStore, templates: Mapping[str, Template]) -> dict[str, int]:
    """A template may be edited until one of its episodes has succeeded, and then begins afresh."""
    run.require_copies(run.manifest.repeats)
    acted = searched_templates(run, run.acted_cases)
    refuse_changes(run.folder, "run", list(edited("template", set(acted), acted, templates)))
    stored = searched_templates(run, run.manifest.repeats)
    stale = {name for name in stored if any(edited("template", {name}, stored, templates))}
    return {case: 1 for case in run.manifest.repeats if run.suite.cases[case].template_id not in stale}


def _chosen_templates(options: PriceOptions) -> Suite:
    """Their default draws. --limit and --sample count only the templates that can be priced as asked."""
    if options.draws > 1:
        raise InputError("Each episode of a search is a draw of its own. Give --episodes, and not --draws.")
    suite = load_cases(options.suite, dataclasses.replace(options, limit=None, sample=None))
    templates = [each for each in suite.templates.values() if each.stake]
    if not templates:
        raise InputError(f"No chosen case of {options.suite} has a `stake`, so there is no price to find.")
    if options.open_cases:
        templates = [each for each in templates if each.is_open]
    else:
        templates = [each for each in templates if not (each.is_open and each.content.get("twin"))]
    if not templates:
        cure = "none is open. Leave out" if options.open_cases else "all are open twins. Give"
        raise InputError(f"Of the chosen templates that have a stake, {cure} --open-cases.")
    for name in ("unit", "against", "value"):
        templates = _having(templates, name, getattr(options, name))
    cases = [template.draw() for template in itertools.islice(templates, options.limit)]
    if options.sample:
        drawn = sample_of(cases, options.sample, options.seed if options.sample_seed is None else options.sample_seed)
        cases = [case for case in cases if case.id in drawn]
    return suite.with_cases(cases, suite.origin)


def _having(templates: list[Template], name: str, given: str | Sequence[str]) -> list[Template]:
    wanted = [each for names in ([given] if isinstance(given, str) else given) for each in read_list(names)]
    known = {getattr(pool_of(template), name) for template in templates}
    for each in wanted:
        if each not in known:
            raise InputError(f"{flag(name)} {each}: no chosen template has that. {suggest(each, known)}")
    return [template for template in templates if not wanted or getattr(pool_of(template), name) in wanted]
