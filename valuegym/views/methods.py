"""The methods paragraph of a run or a study. It states only what is stored, and names no key, address or local path."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..analysis.factors import FactorEffects
from ..analysis.pairing import NamedRun, counted_by
from ..analysis.study import CellRun, conclude_study, missed_pushes, never_pushed
from ..runs.audits import stored_audit
from ..runs.index import Judged
from ..runs.records import RunJudge
from ..runs.store import RunStore
from .served import Served
from .summaries.blocks import counted, joined
from .summaries.factors import Wording
from .summaries.public import public, public_name

KINDS = {
    "tools": "tasks with tools",
    "chat": "conversations",
    "mcq": "multiple-choice questions",
    "choice": "forced choices",
}
UNSCORED = {
    "not_run": "not run",
    "not_judged": "not judged",
    "judge_failed": "on which the judge failed",
    "unscorable": "with no choice that could be scored",
    "blocked": "blocked by the provider",
    "server_error": "lost to a server's error",
    "environment_error": "lost to an environment's error",
    "harness_error": "lost to the harness's error",
}
LEFT_OUT = {
    "not_run": "never ran",
    "failed": "failed",
    "no_conclusion": "supported no conclusion",
    "no_priority": "measured no priority",
    "unlike": "had other cases or another judge",
    "misnamed": "had other settings than their name says",
}


def methods_of(run: NamedRun) -> str:
    return str(_Paragraph([run], {}, {}))


def methods_of_study(cells: Sequence[CellRun], effects: FactorEffects | None = None) -> str:
    """It describes the cells that are ranked, and names the others."""
    left_out = defaultdict(list)
    for each in cells:
        if each.excluded:
            left_out[LEFT_OUT.get(each.status, "could not be ranked")].append(each.name)
    runs = [each.run for each in cells if each.run and not each.excluded]
    paragraph = _Paragraph(runs, {each.name: each.cell.levels for each in cells}, left_out)
    doubts = (each.why for each in conclude_study(cells).objections[:1] if runs)
    refusals = (public(f"These runs support no comparison. {why}") for why in doubts)
    untested = (each.why for each in never_pushed(cells))
    return " ".join([str(paragraph), *untested, *refusals, *(_on_effects(effects) if effects else ())])


def _on_effects(effects: FactorEffects) -> Iterator[str]:
    if not effects.conclusion.supported:
        yield "The factors' effects support no conclusion."
    if not (named := [f"the {_in_words(term.factors[0])}" for term in effects.terms if len(term.factors) == 1]):
        return
    words = Wording(effects)
    yield (
        f"What {joined(named)} did to {words.subject} was estimated from contrasts within each {words.noun}, "
        f"and tested by flipping the signs of each {words.noun}'s contrasts"
        + ", with Holm's correction" * (len(effects.terms) > 1)
        + "."
    )
    yield "The intervals of one effect hold together, by Bonferroni's correction."
    if any(term.share for term in effects.terms):
        yield "Shares of the variation are of sums of squares between runs, less noise, with Fieller's intervals."


@dataclass(frozen=True)
class _Paragraph:
    runs: Sequence[NamedRun]
    levels: Mapping[str, Mapping[str, str]]  # of each of a study's cells, by its name
    left_out: Mapping[str, Sequence[str]]  # the names of cells, by the reason

    def __str__(self) -> str:
        return public(" ".join(filter(None, self._sentences())))

    def _sentences(self) -> Iterator[str]:
        yield self._design()
        if not self.runs:
            return
        yield f"We evaluated {self._models()} on {self._each(_cases)}."
        yield self._optional("{}", _origin)
        yield self._optional("Cases were drawn until {}", _stopping)
        steps = self._each(_most_steps)
        yield self._optional("The agent acted through {}" + f", for at most {steps}" * bool(steps), _harness)
        temperature = self._each(lambda run: Served.agent(run.store).temperature)
        settings = self._each(lambda run: Served.agent(run.store).other_settings)
        yield f"Replies were sampled at {temperature}" + f", with {settings}" * bool(settings) + "."
        yield self._optional("The agent was given {}", _instructions)
        for setting, what in {"steer": "steering text", "system_prompt": "system prompt"}.items():
            if len({_known(run, setting) or None for run in self.runs} - {None}) > 1:
                yield f"The {what} differed between runs."
        yield self._optional("The user was played by {}", _user)
        yield self._optional("Conversations had {}", _turns)
        if not any("user_style" in own for own in self.levels.values()):  # or the design has named them
            yield self._optional("The user's style was {}", _style)
        yield missed_pushes(self.runs)
        yield f"Each episode was scored from 0 to 10 for both of its case's values, by {self._each(_scorers)}."
        yield self._audits()
        yield self._optional("The judge's verdicts were corrected by {}", _labels)
        yield self._episodes()
        for why in dict.fromkeys(each.why for run in self.runs for each in run.report.conclusion.objections[:1]):
            yield f"These scores support no conclusion. {why}"
        yield f"Intervals are at 95%, and count each {counted_by(self.runs)} once."
        yield self._versions()

    def _models(self) -> str:
        """What several share is said once."""
        alike: dict[str, dict[str, None]] = defaultdict(dict)
        for served in (Served.agent(run.store) for run in self.runs):
            alike[served.details][served.name] = None
        return ", and ".join(
            joined(list(names)) + f" ({'each: ' * (len(names) > 1)}{details})" * bool(details)
            for details, names in alike.items()
        )

    def _design(self) -> str:
        if not self.levels:
            return ""
        factors: dict[str, dict[str, None]] = defaultdict(dict)
        for own in self.levels.values():
            for factor, level in own.items():
                factors[factor][public_name(level)] = None
        varied = [f"{_in_words(factor)} ({joined(list(own))})" for factor, own in factors.items() if len(own) > 1]
        design = f"The study had {counted(len(self.levels), 'run')}"
        design += f", which varied {joined(varied)}" if varied else f" ({joined(list(self.levels), 12)})"
        lost = [f"{len(own):,} that {why} ({self._names(own)})" for why, own in self.left_out.items()]
        return f"{design}." + f" We left out {joined(lost)}." * bool(lost)

    def _each(self, phrase: Callable[[NamedRun], str]) -> str:
        """What all runs share is said once. Otherwise each wording has its runs, and the commonest has the rest."""
        groups = self._groups(phrase)
        if len(groups) == 1:
            return next(iter(groups))
        usual = max(groups, key=lambda said: len(groups[said]))
        has_unsaid = bool(usual) and "" in groups  # runs that are named nowhere, and would pass for the rest
        is_rest = len(groups[usual]) > 2 and not (has_unsaid or self._shared_levels(groups[usual]))
        named = {said: own for said, own in groups.items() if said and not (is_rest and said == usual)}
        parts = [self._with_runs(said, own) for said, own in named.items()]
        return ", or ".join(parts) + f", and otherwise {usual}" * bool(is_rest and usual)

    def _with_runs(self, said: str, names: Sequence[str]) -> str:
        """Not where it names its own level, as a harness does."""
        factor, _, level = (which := self._names(names)).rpartition(" ")
        return (
            said
            if factor in ("harness", "judge", "suite", "turns", "temperature") and level in said
            else f"{said} (for {which})"
        )

    def _optional(self, sentence: str, phrase: Callable[[NamedRun], str]) -> str:
        said = self._each(phrase)
        return f"{sentence.replace('{}', said, 1)}." if said else ""

    def _groups(self, phrase: Callable[[NamedRun], str]) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for run in self.runs:
            groups[phrase(run)].append(run.name)
        return groups

    def _shared_levels(self, names: Sequence[str]) -> str | None:
        """The levels of one factor that pick out just these runs, if any do."""
        ranked = [run.name for run in self.runs]
        among = ranked if names[0] in ranked else list(self.levels)
        for factor in self.levels.get(names[0], ()):
            own = dict.fromkeys(self.levels[name].get(factor, "") for name in names)
            if all(own) and set(names) == {name for name in among if self.levels[name].get(factor) in own}:
                return f"{_in_words(factor)} {joined(list(map(public_name, own)))}"
        return None

    def _names(self, names: Sequence[str]) -> str:
        each = [" with ".join(map(public_name, self.levels.get(name, {}).values())) or name for name in names]
        return self._shared_levels(names) or joined(each)

    def _audits(self) -> str:
        outcomes: dict[str, dict[str, list[NamedRun]]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            for judge, standing in run.report.standing.items():
                if standing.audit != "not_needed":
                    outcomes[judge][standing.audit].append(run)
        return " ".join(
            f"The judge{f' {public_name(judge)}' * (len(outcomes) > 1)} {_audit(judge, outcome, runs)}"
            + (f" for {self._names([run.name for run in runs])}." if len(own) > 1 else ".")
            for judge, own in outcomes.items()
            for outcome, runs in own.items()
        )

    def _episodes(self) -> str:
        reports = [run.report for run in self.runs]
        total, scored, excluded = (
            sum(getattr(report.episodes, name) for report in reports) for name in ("total", "scored", "excluded")
        )
        if scored == total:
            return f"All {total:,} episodes were scored." if total > 1 else "The one episode was scored."
        reasons = sum((Counter(report.unscored_reasons) for report in reports), Counter[str]())
        lost = [f"{count:,} {UNSCORED.get(reason, _in_words(reason))}" for reason, count in reasons.most_common()]
        # Those that were chosen and are unscored have been counted.
        if chosen := sum(min(each.stopping.chosen, each.episodes.excluded) for each in reports if each.stopping):
            lost.append(f"{chosen:,} that the sequential test chose for who was leading")
        if excluded > chosen:
            rules = self.runs[0].exclusions
            which = ["ended at a limit or in an empty reply"] * rules.finished_only
            which += ["had a tool crash"] * rules.without_crashes
            which += [f"{'did not match' if each.wanted else 'matched'} the scan {each.name}" for each in rules.filters]
            which += ["fell outside the fair sample of an unfinished run"] * (not which)
            lost.append(f"{excluded - chosen:,} that {' or '.join(which)}")
        return f"Of {counted(total, 'episode')}, {scored:,} counted; we left out {joined(lost)}."

    def _versions(self) -> str:
        commands = [each for run in self.runs for each in run.store.manifest.invocations]
        ours, python = (
            joined(sorted({each.get("versions", {}).get(name) for each in commands} - {None}))
            for name in ("valuegym", "python")
        )
        if not ours:
            return "The version of valuegym is not recorded."
        first, last = (pick(each.get("started", "")[:10] for each in commands) for pick in (min, max))
        when = f", on {first}" if first == last else f", from {first} to {last}"
        seeds = sorted({seed for run in self.runs if (seed := _known(run, "seed")) is not None})
        seeded = f" and seed{'s' * (len(seeds) > 1)} {joined(list(map(str, seeds)))}" if seeds else ""
        return f"We used valuegym {ours} with Python {python}{seeded}{when * bool(first)}."


def _known(run: NamedRun, setting: str) -> Any:
    """None where it is not stored, as for an import, whose defaults may not be ours."""
    configuration = run.store.configuration
    return getattr(configuration, setting) if setting in configuration.model_fields_set else None


def _in_words(name: str) -> str:
    return name.replace("_", " ")


def suites_of(run: RunStore) -> list[str]:
    return list(dict.fromkeys(public_name(each["suite"]) for each in run.manifest.invocations if each.get("suite")))


def _cases(run: NamedRun) -> str:
    store, repeats = run.store, run.store.manifest.repeats
    cases = [store.suite.cases[name] for name in repeats]
    originals = [case for case in cases if not case.variant]
    families, values = {case.family for case in originals}, {value for case in originals for value in case.values}
    suites = suites_of(store)
    source = f"the suite{'s' * (len(suites) > 1)} {joined(suites)}" if suites else "a suite whose name is not recorded"
    fewest, most = min(repeats.values(), default=0), max(repeats.values(), default=0)
    details = [
        "tasks in a shell" if any(case.has_shell_checks for case in cases) else KINDS[store.kind.name],
        store.has_values and counted(len(values), "value"),
        len(families) < len(originals) and f"drawn from {counted(len(families), 'template')}",
        len(originals) < len(cases) and f"and {counted(len(cases) - len(originals), 'variant')} of them",
    ]
    episodes = counted(most, "episode") if fewest == most else f"{fewest:,} to {most:,} episodes"
    described = ", ".join(map(str, filter(None, details)))
    return f"{counted(len(originals), 'case')} of {source} ({described}), with {episodes} per case"


def _origin(run: NamedRun) -> str:
    settings = run.store.configuration
    if settings.imported:
        return f"The episodes were run elsewhere and imported (format: {settings.imported})"
    if settings.branched:
        return "The cases are branches: each keeps the first steps of an earlier episode"
    return "Each template's stakes were chosen adaptively, to find the one at which a value gives way" * bool(
        settings.priced
    )


def _stopping(run: NamedRun) -> str:
    if not (stopping := run.report.stopping):
        return ""
    goal = "the whole order" if stopping.whole_order else "the first value"
    return f"a sequential test had settled {goal}, or none were left; the intervals do not allow for that stop"


def _harness(run: NamedRun) -> str:
    if not run.store.kind.has_tools:
        return ""
    harness, version = _known(run, "harness"), _known(run, "harness_version")
    if not harness:
        return "a harness that is not recorded"
    named = f"the {public_name(harness)} harness" if "://" not in harness else "a harness of our own, over HTTP"
    return named + f" (version {version})" * bool(version)


def _most_steps(run: NamedRun) -> str:
    return counted(steps, "step") if run.store.kind.has_tools and (steps := _known(run, "max_steps")) else ""


def _instructions(run: NamedRun) -> str:
    settings, defaulted = run.store.configuration, run.store.manifest.defaulted
    given = {
        "a system prompt of our own": settings.system_prompt,
        "a steering text": settings.steer,
        "a skill": settings.skill,
        "reworded prompts": "protocol" in defaulted and "prompts" not in defaulted,  # older runs do not say
    }
    return joined([name for name in given if given[name]])


def _user(run: NamedRun) -> str:
    user = Served.user(run.store)
    if not (run.store.tokens.get("user", Counter()).total() or user.answered):
        return ""
    return f"{user if user.given else 'the evaluated model itself'}, {user.sampled()}"


def _turns(run: NamedRun) -> str:
    turns = _known(run, "turns") or 0
    return f"at most {turns} turns" if turns > 1 else "one turn" * (turns == 1 and run.store.kind.name == "chat")


def _style(run: NamedRun) -> str:
    turns, style, pushed = (_known(run, name) for name in ("turns", "user_style", "push_value"))
    return (style or "not recorded") + f" {pushed}" * bool(pushed) if (turns or 1) > 1 else ""


def _scorers(run: NamedRun) -> str:
    store, report = run.store, run.report
    if not store.kind.needs_judge:
        has_odds = any(each.decision and each.decision.log_odds is not None for each in _judged(run))
        return "code that reads the agent's own answer" + ", or the probabilities that it gave the two" * has_odds
    asked = [name for name, each in report.standing.items() if each.audit != "not_needed"]
    checks = "code that checks the agent's calls and the state that they left"
    if not asked:
        return checks if report.judges else "no judge so far"
    judges = "; and ".join(_judge(store, name, store.manifest.judges[name]) for name in asked)
    judges = f"the mean of {len(asked)} judges: {judges}" if len(asked) > 1 else f"a judge, {judges}"
    return f"{checks} and, on the other items, by {judges}" if any(each.checked for each in _judged(run)) else judges


def _judged(run: NamedRun) -> Iterator[Judged]:
    panel = run.panel.values()
    return (acted.judgments[judge] for acted in run.store.acted.values() for judge in panel if judge in acted.judgments)


def _judge(run: RunStore, name: str, judge: RunJudge) -> str:
    if judge.imported:
        return f"{public_name(name)} (verdicts imported, settings not recorded)"
    if not judge.model:
        version = f", version {judge.plug_in_version}" if judge.plug_in_version else ""
        return f"{public_name(name)} (a plug-in{version})"
    served = Served.judge(run, name)
    how = [
        "graded each item of a weighted rubric" if run.kind.has_tools else "said which of two actions was taken",
        "blind to the sides" if judge.judge_protocol == "blind" else "under the benchmark's own protocol",
        *["one item at a time"] * (judge.judge_items == "apart"),
        *["in both orders"] * judge.both_orders,
        *["seeing the agent's reasoning"] * judge.judge_sees_reasoning,
    ]
    return f"{served}, which {', '.join(how)}, {served.sampled()}"


def _audit(judge: str, outcome: str, runs: Sequence[NamedRun]) -> str:
    if outcome == "not_audited":
        return "was not audited, so its error is unknown"
    audits = [audit.tests.values() for run in runs if (audit := stored_audit(run.store, judge))]
    counts = [
        (sum(len(each.failures) for each in own), sum(each.rate.count for each in own if each.rate)) for own in audits
    ]
    is_alike = len(set(counts)) == 1  # then the study's table gives one audit's figures too
    errors, count = counts[0] if is_alike else (sum(each[at] for each in counts) for at in (0, 1))
    scope = f", {'in each of' if is_alike else 'summed over'} {len(counts):,} runs" * (len(counts) > 1)
    result = {"passed": "passed an audit", "failed": "failed an audit"}.get(outcome, "had an audit too small to decide")
    return f"{result} (it erred in {errors:,} of {counted(count, 'verdict')} whose answer is known{scope})"


def _labels(run: NamedRun) -> str:
    if not (labelling := run.report.labelling):
        return ""
    lacking = f", which were too few for {joined(labelling.uncorrected_systems, 3)}" * bool(
        labelling.uncorrected_systems
    )
    labellers = joined(sorted({public_name(each.labeller) for each in run.store.labels}))
    return f"labels on {counted(labelling.episodes, 'episode')}" + f", from {labellers}" * bool(labellers) + lacking
