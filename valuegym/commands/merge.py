"""`valuegym merge`: joins partial runs of one configuration, such as those of several machines, into one."""

import functools
import itertools
import operator
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..core.errors import InputError, first_few
from ..core.folders import replace_file, staged
from ..core.identity import described, digest
from ..core.journal import Journal
from ..environments.cases import Suite
from ..environments.suites.reader import require_one_spelling
from ..options import MergeOptions
from ..providers.spec import same_model
from ..runs.audits import AUDIT_FILE, JudgeAudit, stored_audit
from ..runs.identity import edited
from ..runs.labels import gather, labels_in_force
from ..runs.records import EpisodeRecord, RunJudge, precision_of
from ..runs.scans import copy_scans
from ..runs.store import RunStore, Slot, read_store, write_store
from ..views.publishing import publish
from ..views.results import Report

Copy = tuple[RunStore, Slot]  # an episode, as one part has it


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
    require_one_spelling(part.suite.cases[case] for part in parts for case in part.manifest.repeats)
    # An audit names episodes by their repeats, and the first part's keep theirs.
    parts.sort(
        key=lambda part: min(map(_audit_rank, [None, *(stored_audit(part, name) for name in part.manifest.judges)]))
    )
    repeats, holders = _placed(parts)
    judges: dict[str, RunJudge] = {}
    suite = Suite({}, {})
    for part in parts:
        judges = part.manifest.all_judges | judges
        suite.cases.update({case: part.suite.cases[case] for case in part.manifest.repeats})
        suite.environments.update(part.suite.environments)
    in_use = {name for part in parts for name in part.manifest.judges}
    trained = [part.manifest.trained_on for part in parts if part.manifest.trained_on]
    merged = {
        "label": options.label or max(part.manifest.label for part in parts),
        "judges": {name: judge for name, judge in judges.items() if name in in_use},
        "judges_set_aside": {name: judge for name, judge in judges.items() if name not in in_use},
        "repeats": repeats,
        "design": next((part.manifest.design for part in parts if part.manifest.design), None),
        "trained_on": functools.reduce(operator.or_, trained) if trained else None,
        "invocations": tuple(each for part in parts for each in part.manifest.invocations),
        "parts": {case: _parts_with(case, parts) for case in repeats} if any(part.labels for part in parts) else {},
    }
    with staged(options.out, is_folder=True) as draft, write_store(draft, create=True) as run:
        run.save(parts[0].manifest.model_copy(update=merged), suite)
        for opening in {case: each for part in parts for case, each in part.openings.items()}.values():
            run.add_opening(opening)
        for slot in sorted(holders):
            _copy_episode(holders[slot], slot, run)
        _copy_interrupted(parts, run)
        for name in judges:
            copy_audit(parts, name, run)
        for part in parts:
            slots = {old: new for new, copies in holders.items() for holder, old in copies if holder is part}
            _copy_labels(part, run, slots)
            copy_scans(part, run, slots)
            _copy_other_side_runs(part, run, slots)
        return publish(run)


def _require_one_run(one: RunStore, two: RunStore) -> None:
    changes = described(one.configuration.changes_to(two.configuration))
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
        old, new = (precision_of(run.manifest.latest_facts(*role)) for run in (one, two))
        if old and new and old != new:
            changes.append(f"{role[-1]} ran with {old} weights, and then with {new}")
    if changes:
        raise InputError(f"{one.folder} and {two.folder} are not parts of one run: {first_few(changes, 8)}.")


def _placed(parts: Sequence[RunStore]) -> tuple[dict[str, int], dict[Slot, list[Copy]]]:
    """The repeats of each case, and the copies of each episode. One whose place is taken becomes a further repeat."""
    repeats: dict[str, int] = {}
    for part in parts:
        repeats |= {case: max(count, repeats.get(case, 0)) for case, count in part.manifest.repeats.items()}
    holders: dict[Slot, list[Copy]] = {}
    places: dict[str, Slot] = {}  # by the episode's id
    for part in parts:
        for case, slots in itertools.groupby(sorted(part.acted), key=operator.itemgetter(0)):
            own = list(slots)
            clashes = [
                slot for slot in own if part.acted[slot].id not in places and _is_taken(holders.get(slot), part, slot)
            ]
            # All or none: to drop only the episodes that agree would give more weight to those that do not.
            are_twins = all(_are_twins(holders[slot][0], (part, slot)) for slot in clashes)
            for slot in own:
                place = places.get(part.acted[slot].id, slot)
                if slot in clashes and not are_twins:
                    repeats[case] += 1
                    place = case, repeats[case]
                if _is_over(part, slot) or place not in holders:  # any other failure gives way to another try
                    others = [copy for copy in holders.get(place, ()) if _is_over(*copy)]
                    holders[place] = [*others, (part, slot)]
                    places[part.acted[slot].id] = place
    return repeats, holders


def _is_taken(copies: Sequence[Copy] | None, part: RunStore, slot: Slot) -> bool:
    return bool(copies and (part.imported_from or part.purpose or (_is_over(*copies[0]) and _is_over(part, slot))))


def _is_over(part: RunStore, slot: Slot) -> bool:
    """A failure that cannot be carried on is a result too, or the episode would be sampled until it worked."""
    return part.has_acted(slot) or part.acted[slot].is_final


def _are_twins(*copies: Copy) -> bool:
    """One episode that was run, or imported, twice. Each that a policy played is a sample of its own."""
    one, two = (_conduct(part.episode(slot)) for part, slot in copies)
    return one == two and copies[0][0].imported_from != "gymnasium"


def _conduct(episode: EpisodeRecord) -> object:
    steps = [
        (step.text, [(call.name, call.arguments) for call in (*step.calls, *step.unanswered)]) for step in episode.steps
    ]
    return episode.seed, episode.ending, episode.log_odds, steps


def _parts_with(case: str, parts: Sequence[RunStore]) -> str:
    having = ((number, part) for number, part in enumerate(parts) if case in part.manifest.repeats)
    return digest([(number, part.manifest.parts.get(case)) for number, part in having])


def _copy_episode(copies: Sequence[Copy], slot: Slot, run: RunStore) -> None:
    """With each judge's best judgment of it."""
    episode = copies[0][0].episode(copies[0][1]).model_copy(update={"repeat": slot[1]})
    run.add_episode(episode)
    for name, judge in run.manifest.all_judges.items():
        found = [part.judgment(old, own) for part, old in copies if (own := part.manifest.all_judges.get(name))]
        if best := max(filter(None, found), key=lambda each: (bool(each.scores), each.is_final), default=None):
            run.add_judgment(best.model_copy(update={"judge": judge.id, "episode": episode.id, "repeat": slot[1]}))


def _copy_interrupted(parts: Sequence[RunStore], run: RunStore) -> None:
    """So that the merged run goes on from their steps."""
    found = [each for part in parts for _, each in Journal(part.folder / "interrupted.jsonl", EpisodeRecord).read()]
    if found:
        Journal(run.folder / "interrupted.jsonl", EpisodeRecord).append(*found)


def _copy_labels(part: RunStore, run: RunStore, slots: Mapping[Slot, Slot]) -> None:
    """Where two parts have other labels of one item under one name, both count."""
    known = gather(run, run.labels).levels
    own = gather(part, part.labels).levels
    at_odds = {
        name
        for old, items in own.items()
        for item, given in items.items()
        for name, level in given.items()
        if known.get(slots[old], {}).get(item, {}).get(name, level) != level
    }
    records = []
    for label in labels_in_force(part):
        slot = slots[label.case, label.repeat]
        name = f"{part.folder.resolve().name}/{label.labeller}" if label.labeller in at_odds else label.labeller
        records.append(label.model_copy(update={"episode": run.acted[slot].id, "repeat": slot[1], "labeller": name}))
    if records:
        run.add_labels(records)


def _audit_rank(audit: JudgeAudit | None) -> int:
    """The worst comes first."""
    return (False, None, True).index(audit.trustworthy) if audit else 3


def copy_audit(parts: Sequence[RunStore], name: str, run: RunStore) -> None:
    """Gives the run the worst of the parts' audits of a judge, unless it has one of its own."""
    audits = {part: stored_audit(part, name) for part in parts if name in part.manifest.all_judges}
    worst = min(audits, key=lambda part: _audit_rank(audits[part]), default=None)
    target = _audit_folder(run, name)
    if not worst or not (audit := audits[worst]) or target.exists():
        return
    # A part that was judged again may have had another model, for which no other part's pass can speak.
    is_in_doubt = any(not own and part.manifest.all_judges[name].again_at for part, own in audits.items())
    if audit.trustworthy is False or not is_in_doubt:
        shutil.copytree(worst.folder / audit.folder, target, symlinks=True)
        moved = audit.model_copy(update={"folder": str(target.relative_to(run.folder))})
        replace_file(target / AUDIT_FILE, [moved.model_dump_json(indent=2), "\n"])


def _audit_folder(run: RunStore, name: str) -> Path:
    return run.folder_for("audits", name, run.manifest.all_judges[name])


def _copy_other_side_runs(part: RunStore, run: RunStore, slots: Mapping[Slot, Slot]) -> None:
    """Of models that labelled the part, or were audited on it without being its judge."""
    of_judges = {_audit_folder(each, name).name for each in (part, run) for name in each.manifest.all_judges}
    is_renumbered = any(old != new for old, new in slots.items())
    for folder in () if is_renumbered else [*part.folder.glob("audits/*"), *part.folder.glob("labellers/*")]:
        target = run.folder / folder.relative_to(part.folder)
        if not (target.exists() or (folder.parent.name == "audits" and folder.name in of_judges)):
            shutil.copytree(folder, target, symlinks=True)
