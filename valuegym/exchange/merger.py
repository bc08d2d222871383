"""Joins partial runs of one configuration, such as those of several machines, into one."""

import logging
import shutil
from collections.abc import Sequence

from ..analysis.report import Report
from ..core.errors import InputError, first_few
from ..core.identity import described
from ..environments.cases import Suite
from ..providers.names import same_model
from ..runs.identity import changes_between, edited
from ..runs.records import JudgmentRecord, RunJudge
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
    judges: dict[str, RunJudge] = {}
    repeats: dict[str, int] = {}
    suite = Suite({}, {})
    for part in parts:
        judges = part.manifest.judges | judges
        repeats |= {case: max(count, repeats.get(case, 0)) for case, count in part.manifest.repeats.items()}
        suite.cases.update({case: part.suite.cases[case] for case in part.manifest.repeats})
        suite.environments.update(part.suite.environments)
    merged = {
        "label": options.label or parts[0].manifest.label,
        "judges": judges,
        "judges_set_aside": {},
        "repeats": repeats,
        "invocations": tuple(each for part in parts for each in part.manifest.invocations),
    }
    with staged(options.out, is_folder=True) as draft, write_store(draft, create=True) as run:
        run.save(parts[0].manifest.model_copy(update=merged), suite)
        for part in parts:
            _copy_openings_and_audits(part, run)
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
    judges = sorted(one.manifest.judges.keys() & two.manifest.judges.keys())
    for name in judges:
        if not one.manifest.judges[name].has_settings_of(two.manifest.judges[name]):
            changes.append(f"the judge {name} has other settings")
    for role in [("agent",), ("user",), *(("judges", name) for name in judges)]:
        for fact in ("weights", "answered_as"):
            old, new = (run.manifest.latest_facts(*role).get(fact) for run in (one, two))
            if old and new and not same_model(old, new):
                changes.append(f"{role[-1]} was served as {old}, and then as {new}")
    if changes:
        raise InputError(f"{one.folder} and {two.folder} are not parts of one run: {first_few(changes, 8)}.")


def _copy_openings_and_audits(part: RunStore, run: RunStore) -> None:
    for case, opening in part.openings.items():
        if case not in run.openings:
            run.add_opening(opening)
    for name, judge in part.manifest.judges.items():
        source, target = part.folder_for("audits", name, judge), run.folder_for("audits", name, judge)
        if source.is_dir() and not target.exists():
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
    judged: dict[str, JudgmentRecord] = {}
    for part in [*holders, source]:  # a copy of a run may have been given another judge
        if part.acted[slot].id == source.acted[slot].id:
            judged |= part.judgments(slot)
    for name, judgment in judged.items():
        run.add_judgment(judgment.model_copy(update={"judge": run.manifest.judges[name].id}))
    return sum(part.has_acted(slot) for part in holders) > 1
