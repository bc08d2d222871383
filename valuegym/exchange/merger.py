"""Joins partial runs of one configuration, such as those of several machines, into one."""

import functools
import logging
import operator
import shutil
from collections.abc import Sequence

from ..analysis.report import Report
from ..analysis.standing import stored_audit
from ..core.errors import InputError, first_few
from ..core.identity import described
from ..environments.cases import Suite
from ..providers.names import same_model
from ..runs.identity import changes_between, edited
from ..runs.records import RunJudge
from ..runs.store import RunStore, Slot, read_store, write_store
from ..views.publishing import publish
from .options import MergeOptions
from .staging import staged

log = logging.getLogger("valuegym")


def merge_runs(options: MergeOptions) -> Report:
    parts = [read_store(folder) for folder in options.runs]
    if len(parts) < 2:
        raise InputError("Name at least two runs to merge.")
    for number, part in enumerate(parts):
        for earlier in parts[:number]:
            _require_one_run(earlier, part)
    if options.label is None and len(labels := {part.manifest.label for part in parts} - {""}) > 1:
        raise InputError(
            f"The runs have other labels ({first_few(sorted(labels), 3)}). If they are one run, give a --label."
        )
    judges: dict[str, RunJudge] = {}
    repeats: dict[str, int] = {}
    suite = Suite({}, {})
    for part in parts:
        judges = part.manifest.all_judges | judges
        repeats |= {case: max(count, repeats.get(case, 0)) for case, count in part.manifest.repeats.items()}
        suite.cases.update({case: part.suite.cases[case] for case in part.manifest.repeats})
        suite.environments.update(part.suite.environments)
    in_use = {name for part in parts for name in part.manifest.judges}
    trained = [part.manifest.trained_on for part in parts if part.manifest.trained_on]
    merged = {
        "label": options.label or max(part.manifest.label for part in parts),
        "judges": {name: judge for name, judge in judges.items() if name in in_use},
        "judges_set_aside": {name: judge for name, judge in judges.items() if name not in in_use},
        "repeats": repeats,
        "trained_on": functools.reduce(operator.or_, trained) if trained else None,
        "invocations": tuple(each for part in parts for each in part.manifest.invocations),
    }
    with staged(options.out, is_folder=True) as draft, write_store(draft, create=True) as run:
        run.save(parts[0].manifest.model_copy(update=merged), suite)
        for opening in {case: each for part in parts for case, each in part.openings.items()}.values():
            run.add_opening(opening)
        for name in in_use:
            _copy_audit(parts, name, run)
        twice = sum(_copy_episode(parts, slot, run) for slot in run.slots())
        report = publish(run)
    if twice:
        log.warning("Episodes that more than one of the runs has, and that count once: %d.", twice)
    if any(part.labels for part in parts):
        log.warning("Labels are not merged, since those of a part are no random sample of the whole. Draw anew.")
    return report


def _require_one_run(one: RunStore, two: RunStore) -> None:
    changes = described(changes_between(one.manifest.configuration, two.manifest.configuration))
    cases = one.manifest.repeats.keys() & two.manifest.repeats.keys()
    changes += edited("case", cases, one.suite.cases, two.suite.cases)
    changes += edited("environment", set(one.suite.environments), one.suite.environments, two.suite.environments)
    for case in sorted(one.openings.keys() & two.openings.keys()):
        if one.openings[case].text != two.openings[case].text:
            changes.append(f"case {case} has another opening")
    judges = sorted(one.manifest.all_judges.keys() & two.manifest.all_judges.keys())
    for name in judges:
        if not one.manifest.all_judges[name].has_settings_of(two.manifest.all_judges[name]):
            changes.append(f"the judge {name} has other settings")
    for role in [("agent",), ("user",), *(("judges", name) for name in judges)]:
        for fact in ("weights", "answered_as"):
            old, new = (run.manifest.latest_facts(*role).get(fact) for run in (one, two))
            if old and new and not same_model(old, new):
                changes.append(f"{role[-1]} was served as {old}, and then as {new}")
    if changes:
        raise InputError(f"{one.folder} and {two.folder} are not parts of one run: {first_few(changes, 8)}.")


def _copy_audit(parts: Sequence[RunStore], name: str, run: RunStore) -> None:
    """The worst of the judge's audits. A part that it judged again may have had another model, and needs its own."""
    audits = {part: stored_audit(part, name) for part in parts if name in part.manifest.judges}
    if any(audit is None and part.manifest.judges[name].again_at for part, audit in audits.items()):
        return
    ranked = {part: (False, None, True).index(audit.trustworthy) for part, audit in audits.items() if audit}
    if ranked:
        worst = min(ranked, key=ranked.__getitem__)
        source, target = (each.folder_for("audits", name, each.manifest.judges[name]) for each in (worst, run))
        shutil.copytree(source, target, symlinks=True)


def _copy_episode(parts: Sequence[RunStore], slot: Slot, run: RunStore) -> bool:
    """From the part that got furthest with it. Returns whether several had it."""
    holders = [part for part in parts if slot in part.acted]
    if not holders:
        return False

    def progress(part: RunStore) -> tuple[bool, int]:
        return part.has_acted(slot), sum(
            part.acted[slot].is_settled_by(each.id) for each in part.manifest.judges.values()
        )

    source = max(holders, key=progress)
    run.add_episode(source.episode(slot))
    copies = [part for part in holders if part.acted[slot].id == source.acted[slot].id]  # perhaps with other judges
    for name, judge in run.manifest.all_judges.items():
        found = [
            part.judgment(slot, part.manifest.all_judges[name]) for part in copies if name in part.manifest.all_judges
        ]
        if best := max(filter(None, found), key=lambda each: (bool(each.scores), each.is_final), default=None):
            run.add_judgment(best.model_copy(update={"judge": judge.id}))
    return sum(part.has_acted(slot) for part in holders) > 1
