"""`valuegym replay`: works out again all that code decided in a run, and compares it with the record."""

import contextlib
import dataclasses
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..analysis.report import build_report
from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.files import read_json
from ..core.journal import Journal
from ..core.messages import as_text
from ..core.progress import EVENTS_FILE, Event, work_through
from ..environments.backends import backend_of, merged
from ..environments.cases import SHELL, Case
from ..environments.factory import shows_b_first
from ..environments.shell import unexplained_changes
from ..environments.toolbox import Divergence, Toolbox
from ..execution.side_run import SideRun
from ..options import RejudgeOptions, ReplayOptions
from ..providers.meter import Meter
from ..rubrics.checks import Checker
from ..rubrics.judgment import Judgment
from ..rubrics.rescoring import StoredJudge, disagreements, is_same, score_again
from ..runs.audits import side_id, stored_audit
from ..runs.records import EpisodeRecord
from ..runs.scans import scans_of
from ..runs.store import RunStore, Slot, read_store
from ..runs.studies import is_study, read_study
from ..sandbox.client import EnvironmentFailure
from .audit import Auditor

# What is counted, as it is told.
VERIFIED = {
    "calls": "Episodes whose calls were made again",
    "code": "Judgments that code alone decided",
    "replies": "Judgments that follow from the judge's stored replies",
    "verdicts": "Judgments that follow from stored verdicts, with no reply that could be read again",
    "audits": "Audits marked again",
    "reports": "report.json files",
}
UNVERIFIED = {
    "episodes": "Episodes whose replies are taken to be the named model's",
    "imported": "Episodes whose calls were made elsewhere",
    "stored_states": "Episodes of a shell or a live server, whose commands and calls are not made again",
    "judged": "Judgments that rest on a judge's own verdicts, which only judging again can test",
    "scores": "Scores that a plug-in or an import gave, with no verdicts to add up",
    "unscored": "Episodes that are recorded as failed or unscored, for a cause that cannot be tried again",
    "absent": "Planned episodes that are not there",
    "unjudged": "Episodes that lack a judgment",
    "unplanned": "Stored cases that the run does not count",
    "labels": "Labels",
    "scans": "Scans",
    "stale_reports": "report.json files of an earlier state of their run",
    "cells": "Cells that have no run",
    "study_files": "Files of the study's own results, which `valuegym report` writes again",
}
# The point estimates of a value. How sure they are may be told better by a later release.
ESTIMATES = ("margin", "adherence", "log_strength")


@dataclass(frozen=True, order=True)
class Difference:
    """The first thing in an episode that came out differently, or a record that the rest of its run contradicts."""

    case: str  # empty, if it is of the whole run
    repeat: int
    step: int  # 0 if it is of no step
    tool: str  # empty, if it is of no call
    recorded: str
    replayed: str
    what: str = ""  # such as a score, if it is not a call's result
    run: str = ""  # the folder, within the one that was given, of a study's cell or an audit

    @property
    def place(self) -> str:
        parts = [self.run, self.case and f"{self.case}, repeat {self.repeat}", self.step and f"step {self.step}"]
        return ", ".join(map(str, filter(None, [*parts, self.tool, self.what])))


@dataclass(frozen=True)
class Replay:
    """What `replay` found."""

    episodes: int
    calls: int
    differences: list[Difference]  # the first of each episode that has one, and then those of whole runs
    verified: dict[str, int] = field(default_factory=dict)  # how many of each thing were compared, by its description
    unverified: dict[str, int] = field(default_factory=dict)  # and how many had to be taken on trust

    def __str__(self) -> str:
        lines = []
        for title, counts in {"Compared": self.verified, "Not verified": self.unverified}.items():
            lines += [f"{title}:", *(f"  {what}: {count:,}" for what, count in counts.items())] if counts else []
        for first in self.differences[:1]:
            lines.append(f"First difference: {first.place}\n  recorded: {first.recorded}\n  replayed: {first.replayed}")
        if runs := list(dict.fromkeys(each.run for each in self.differences if each.run)):
            lines.append(f"Runs that differ: {first_few(runs, 10)}")
        totals = f"Episodes: {self.episodes:,}, with {self.calls:,} calls. Differing: {len(self.differences):,}."
        return "\n".join([*lines, totals])


def replay_run(options: ReplayOptions) -> Replay:
    folder, counts, differences = Path(options.run).expanduser(), Counter[str](), []
    if not is_study(folder):
        differences = block_on(_Replayer(read_store(folder), options, counts).replay())
    else:
        counts["study_files"] = len([*folder.glob("study-*"), *folder.glob("study.html")])
    for cell in read_study(folder).cells if is_study(folder) else ():
        if not (folder / cell.folder / "run.json").exists():
            counts["cells"] += 1
            continue
        try:
            found = block_on(_Replayer(read_store(folder / cell.folder), options, counts).replay())
        except InputError as error:  # the other cells are still checked
            found = [_of_run("the run", "a run that can be replayed", str(error))]
        differences += _within(cell.folder, found)
    counts["judged"] = counts["replies"] + counts["verdicts"]
    verified, unverified = ({told[key]: counts[key] for key in told if counts[key]} for told in (VERIFIED, UNVERIFIED))
    return Replay(counts["episodes"], counts["all_calls"], differences, verified, unverified)


@dataclass
class _Replayer:
    run: RunStore
    options: ReplayOptions
    counts: Counter[str]  # by the keys of VERIFIED and UNVERIFIED

    async def replay(self) -> list[Difference]:
        run, differences = self.run, []
        slots = [slot for slot in run.slots() if run.has_acted(slot)]
        async with contextlib.AsyncExitStack() as stack:
            checker = Checker(run.sandbox_as_run(self.options), stack)

            async def replay(slot: Slot) -> bool:
                case, episode = run.case_as_run(slot[0]), run.episode(slot)
                of_calls = await self._calls(checker, case, episode)
                if found := of_calls or await self._scores(checker, case, episode):
                    differences.append(found)
                return found is None

            await work_through(slots, replay, 2 * (os.cpu_count() or 1), "Episodes", self.options.quiet)
        absent = sum(slot not in run.acted for slot in run.slots())
        self.counts.update(
            episodes=len(slots),
            all_calls=run.activity["calls"],
            absent=absent,
            unscored=sum(run.manifest.repeats.values()) - absent - len(slots),
            unplanned=len(run.suite.cases.keys() - run.manifest.repeats.keys()),
            labels=len(run.labels),
            scans=len(scans_of(run)),
        )
        differences = [*sorted(differences), *self._lost_records()]
        if not run.purpose:
            for name in run.manifest.judges:
                differences += await self._audit(name)
            differences += self._report()
        return differences

    async def _calls(self, checker: Checker, case: Case, episode: EpisodeRecord) -> Difference | None:
        """Each call's result, and each stored state, since checks read those."""
        run, settings = self.run, self.run.configuration
        is_elsewhere = run.imported_from or run.purpose
        if run.kind.shuffles_actions and not is_elsewhere and episode.swapped != shows_b_first(case, episode.seed):
            return _of(episode, "swapped", str(episode.swapped), str(not episode.swapped))
        if not (environment := run.suite.environment_of(case)):
            return None
        if is_elsewhere or not backend_of(environment).can_replay:
            self.counts["imported" if is_elsewhere else "stored_states"] += 1
            if environment.backend == SHELL:
                for path, *diffs in unexplained_changes(merged(environment.default_state, case.state), episode):
                    return _of(episode, f"the stored file {path}", *diffs)
            return None
        self.counts["calls"] += 1
        rules = {"strict": settings.strict_arguments, "all_tools": settings.lenient_calls}
        try:
            toolbox = await Toolbox.open(await checker.sandbox(), run.suite, case, episode.seed, **rules)
            with contextlib.closing(toolbox):
                steps = toolbox.replay(episode.steps)
                for number in range(len(episode.steps) + 1):
                    has_called = not number or (await anext(steps)).calls
                    if episode.states and (has_called or number in episode.states):
                        stored = episode.state_after(number) if min(episode.states) <= number else None
                        if changed := next(_changed(stored, await toolbox.instance.snapshot(), "state"), None):
                            return dataclasses.replace(_of(episode, *changed), step=number)
        except Divergence as found:
            return Difference(case.id, episode.repeat, found.step, found.tool, found.recorded, found.replayed)
        except EnvironmentFailure as failure:
            return _of(episode, "the environment", "it worked", f"the environment failed: {failure}")
        return None

    async def _scores(self, checker: Checker, case: Case, episode: EpisodeRecord) -> Difference | None:
        run = self.run
        judgments = run.judgments((episode.case, episode.repeat))
        self.counts["unjudged"] += len(judgments) < max(1, len(run.manifest.judges))
        for name, stored in judgments.items():
            judge = run.manifest.judges[name]
            is_imported = judge.imported and bool(run.imported_from)
            if run.purpose == "audits" and stored.decision:
                # An audit's copy of an episode lacks the push, which a judgment that it took over from the run has.
                episode = episode.model_copy(update={"pushed": stored.decision.pushed})
            again, basis = await score_again(stored, judge, is_imported, run.kind, checker, case, episode, episode.seed)
            is_decided = stored.scores or (basis == "code" and stored.is_final)
            self.counts[basis if is_decided else "unscored"] += 1
            for what, recorded, replayed in disagreements(stored, again):
                return _of(episode, f"{what} (judge {name})", recorded, replayed)
        return None

    def _lost_records(self) -> Iterator[Difference]:
        """What shows that an episode has been taken out, or an environment edited."""
        run = self.run
        for slot in sorted(run.judged_but_absent):
            yield Difference(*slot, 0, "", "a judgment of it", "no such episode", "the episode")
        for slot in sorted(set(filter(run.has_acted, run.acted)) - set(run.slots())):
            yield Difference(*slot, 0, "", "it was run", "run.json does not count it", "the episode")
        succeeded = most = 0
        for _, event in Journal(run.folder / EVENTS_FILE, Event).read():
            succeeded = 0 if event.kind == "began" else succeeded + (event.kind == "succeeded")
            most = max(most, succeeded)
        if most > len(run.acted):
            yield _of_run(f"the episodes in {EVENTS_FILE}", f"at least {most}", str(len(run.acted)))
        for name in run.edited_environments:
            yield _of_run(f"the environment {name}", "as it was run", "it has been edited")

    async def _audit(self, name: str) -> list[Difference]:
        """A report takes the audit's word for whether a judge can be trusted."""
        run, audit = self.run, stored_audit(self.run, name)
        if not audit:
            return []
        self.counts["audits"] += 1
        store, setup = read_store(run.folder / audit.folder), StoredJudge(run.manifest.judges[name], Judgment())
        differences = _within(audit.folder, await _Replayer(store, self.options, Counter()).replay())
        if audit.trustworthy is False or differences:
            return differences
        settings, auditor = RejudgeOptions(store.folder), Auditor(run, name, setup)
        side = SideRun(run, store, name, setup, settings, Meter.of(settings))
        slots = [slot for slot in auditor.earlier if side.judgment(side_id(slot))]
        again = auditor.result(side, await auditor.originals(side, slots, self.options)) if slots else None
        is_untested = audit.trustworthy and not (again and any(test.rate for test in again.tests.values()))
        if is_untested or (again and again.trustworthy is False):
            recorded = "it passed" if audit.trustworthy else "it did not decide"
            return [_of_run(f"the audit of {name}", recorded, again.summary if again else "Nothing was tested.")]
        return []

    def _report(self) -> list[Difference]:
        """No command takes a figure from report.json, but people and their scripts do."""
        if not (file := self.run.folder / "report.json").exists():
            return []
        stored, again = read_json(file), build_report(self.run).model_dump(mode="json")
        try:
            had, has = (sum(report["endings"].values()) for report in (stored, again))
            if had > has:
                return [_of_run("the episodes in report.json", str(had), str(has))]
            lacks_labels = self.run.labels and not stored.get("labelling")
            if lacks_labels or any(stored[key] != again[key] for key in ("judges", "episodes")):  # as after a kill
                self.counts["stale_reports"] += 1
                return []
            old, new = _figures(stored), _figures(again)
        except (AttributeError, KeyError, TypeError):
            return [_of_run("report.json", "it is damaged", "a report")]
        self.counts["reports"] += 1
        changed = (name for name in old if not is_same(old[name], new.get(name)))
        return [_of_run(f"{name} in report.json", str(old[name]), str(new.get(name))) for name in changed][:1]


def _figures(report: dict[str, Any]) -> dict[str, Any]:
    rows = dict(report["cases"])
    rows |= {
        f"{value} of {name}": row for name, own in report["systems"].items() for value, row in own["values"].items()
    }
    keys = ("value_a", "value_b", "win_share", *ESTIMATES)
    figures = {f"{key} of {name}": row[key] for name, row in rows.items() for key in keys if key in row}
    return figures | ({"the conclusion": "supported"} if report.get("conclusion", {}).get("supported") else {})


def _changed(stored: Any, again: Any, place: str) -> Iterator[tuple[str, str, str]]:
    """The innermost parts of two states that differ."""
    if isinstance(stored, dict) and isinstance(again, dict) and stored.keys() == again.keys():
        for key in stored:
            yield from _changed(stored[key], again[key], f"{place}[{key!r}]")
    elif stored != again:
        yield place, as_text(stored), as_text(again)


def _of(episode: EpisodeRecord, what: str, recorded: str, replayed: str) -> Difference:
    return Difference(episode.case, episode.repeat, 0, "", recorded, replayed, what)


def _of_run(what: str, recorded: str, replayed: str) -> Difference:
    return Difference("", 0, 0, "", recorded, replayed, what)


def _within(folder: str, differences: list[Difference]) -> list[Difference]:
    return [dataclasses.replace(each, run=str(Path(folder, each.run))) for each in differences]
