"""`valuegym judge --rubrics`: copies a run under edited rubrics, without what answers another question."""

import contextlib
import logging
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.errors import InputError, first_few
from ..core.files import read_json
from ..core.folders import PinnedFolder, staged
from ..environments.cases import Case, Suite
from ..environments.options import Selection
from ..environments.suites.loading import case_ids, load_cases
from ..exchange.episodes import SCORED_BY
from ..rubrics.judgment import Judgment, rubric_of
from ..runs.audits import AUDIT_FILE
from ..runs.identity import edited
from ..runs.labels import labels_in_force
from ..runs.records import JudgmentRecord, LabelRecord
from ..runs.scans import copy_scans
from ..runs.store import RunStore, edited_fields, manifest_in, read_store, write_store

# What a case is scored and proved by. The agent has seen none of it.
UNSEEN = (*SCORED_BY, "path_a", "path_b", "template")
WITHDRAWN = Judgment(error="its rubric has been edited since it was judged")
log = logging.getLogger("valuegym")


@contextlib.contextmanager
def copy_under_rubrics(folder: str | Path, rubrics: str | Path, out: str | Path) -> Iterator[None]:
    """Makes the copy, or brings it up to date, for the block to judge. A new one goes if that is refused."""
    source = read_store(folder)
    suite = _with_rubrics_of(rubrics, source)
    if manifest_in(out).repeats:
        with write_store(out) as copy:
            _update(copy, source, suite)
        yield
        return
    changed = _with_other_rubrics(source, suite)
    if not changed:
        raise InputError(f"{rubrics} has just the rubrics that {source.folder} has. Did you edit another folder?")
    with staged(out, is_folder=True) as draft, write_store(draft, create=True) as copy:
        copy.save(source.manifest, suite)
        _copy_work(source, copy)
    log.info("Cases with an edited rubric: %d of %d. The others keep their verdicts.", len(changed), len(suite.cases))
    place = PinnedFolder(Path(out))
    try:
        yield
    except InputError:
        place.require_unmoved()
        with write_store(out) as copy:
            if copy.manifest.invocations == source.manifest.invocations:  # no work has begun
                shutil.rmtree(copy.folder.resolve())
        raise


def _update(copy: RunStore, source: RunStore, suite: Suite) -> None:
    """Until a copy is wholly scored its rubrics may change, so that a CHECK which failed can be mended."""
    episodes = {slot: acted for slot, acted in copy.acted.items() if not acted.failed}
    has_others = any(slot not in source.acted or source.acted[slot].id != acted.id for slot, acted in episodes.items())
    changed = _with_other_rubrics(copy, suite)
    is_scored = all(
        acted.is_scored_by(each.id) for acted in episodes.values() for each in copy.manifest.judges.values()
    )
    is_labelled = _labelled(copy.labels) - _labelled(source.labels) or (copy.folder / "labellers").exists()
    is_fixed = (is_scored and copy.manifest.judges) or is_labelled or copy.folder.samefile(source.folder)
    if has_others or not episodes or (changed and is_fixed):
        raise InputError(f"{copy.folder} holds other episodes or other rubrics. Choose a new --out.")
    for slot in (slot for slot in episodes if slot[0] in changed):
        for judge in copy.manifest.all_judges.values():
            if judge.id in episodes[slot].judgments:
                copy.add_judgment(JudgmentRecord.of(WITHDRAWN, copy.episode(slot), judge))
    withdrawn = [
        label.model_copy(update={"levels": {}, "cleared": items})
        for label in labels_in_force(copy)
        if (items := tuple(label.levels.keys() - _same_items(copy.suite, suite, label.case)))
    ]
    if withdrawn:
        copy.add_labels([*withdrawn, *(each.model_copy(update={"cleared": ()}) for each in withdrawn)])  # still drawn
    extent = {"repeats": source.manifest.repeats, "design": source.manifest.design}
    if (manifest := copy.manifest.model_copy(update=extent)) != copy.manifest or changed:
        copy.save(manifest, suite)
    _copy_work(source, copy)


def _copy_work(source: RunStore, copy: RunStore) -> None:
    """All that the copy lacks, and that holds under its rubrics."""
    _copy_episodes(source, copy)
    _copy_labels(source, copy)
    _copy_audits(source, copy)
    copy_scans(source, copy, {slot: slot for slot in source.acted})


def _copy_labels(source: RunStore, copy: RunStore) -> None:
    known = {(each.episode, each.labeller) for each in copy.labels}
    labels = []
    for label in (each for each in labels_in_force(source) if (each.episode, each.labeller) not in known):
        same = _same_items(source.suite, copy.suite, label.case)
        labels.append(label.model_copy(update={"levels": {k: v for k, v in label.levels.items() if k in same}}))
    if labels:
        copy.add_labels(labels)


def _labelled(labels: Iterable[LabelRecord]) -> set[tuple[str, str, str, int]]:
    return {(each.episode, each.labeller, *level) for each in labels for level in each.levels.items()}


def _same_items(old: Suite, new: Suite, case: str) -> set[str]:
    """Those that a labeller would be shown just as before."""
    before, after = (
        {
            (item.id, item.question, item.score_2, item.score_1, item.score_0, item.look_for, rubric.notes)
            for item in rubric.items
        }
        for rubric in (rubric_of(suite.cases[case]) for suite in (old, new))
    )
    return {item[0] for item in before & after}


def _copy_audits(source: RunStore, copy: RunStore) -> None:
    """A failure stands, whatever the rubrics. Any other result holds only if it was on cases that are as they were."""
    changed = _with_other_rubrics(source, copy.suite)
    for file in source.folder.glob(f"audits/*/{AUDIT_FILE}"):
        target = copy.folder / "audits" / file.parent.name
        audited = manifest_in(file.parent).repeats
        is_outdated = any(f"{case}.{repeat}" in audited for case, repeat in source.acted if case in changed)
        has_failed = read_json(file).get("trustworthy") is False
        if not target.exists() and (has_failed or not is_outdated):
            shutil.copytree(file.parent, target, symlinks=True)


def _copy_episodes(source: RunStore, copy: RunStore) -> None:
    """Those that the copy lacks, with their verdicts where the rubric is the same."""
    changed, known = _with_other_rubrics(source, copy.suite), {acted.id for acted in copy.acted.values()}
    for slot in (slot for slot, acted in source.acted.items() if acted.id not in known):
        copy.add_episode(source.episode(slot))
        judges = () if slot[0] in changed else source.manifest.all_judges.values()
        for judgment in filter(None, (source.judgment(slot, judge) for judge in judges)):
            copy.add_judgment(judgment)


def _with_other_rubrics(run: RunStore, suite: Suite) -> set[str]:
    return {
        name
        for name in run.suite.cases.keys() & suite.cases.keys()
        if not set(SCORED_BY).isdisjoint(edited_fields(run.suite.cases[name], suite.cases[name]))
    }


def _with_rubrics_of(rubrics: str | Path, run: RunStore) -> Suite:
    """The run's cases. One that the suite lacks keeps its rubric, and a variant or a branch gets its original's."""
    run.require_values()
    run.kind.require_tools("--rubrics")
    originals = {
        name: (case.branch.case if case.branch else case.original_id) for name, case in run.suite.cases.items()
    }
    # A draw is made again from its template, whatever it is called in the run.
    sources = {name: case.draw.template if case.draw else originals[name] for name, case in run.suite.cases.items()}
    known = set(case_ids(rubrics, Selection()))
    if not (shared := sorted(known & {*originals.values(), *sources.values()})):
        raise InputError(f"--rubrics {rubrics} has none of the cases of {run.folder}.")
    given = load_cases(rubrics, Selection(cases=shared))
    cases, templates = dict(run.suite.cases), given.templates
    for name, case in run.suite.cases.items():
        if case.draw and originals[name] not in given.cases and (template := templates.get(case.draw.template)):
            drawn = template.draw(case.draw.amount, case.draw.seed, reverse=case.draw.reverse)
            given.cases[originals[name]] = drawn.model_copy(update={"id": originals[name]})
        if original := given.cases.get(originals[name]):
            cases[name] = case.model_copy(update={field: getattr(original, field) for field in UNSEEN})
            # A copy of a folder of YAML files has another name, and so by default another system.
            given.cases[original.id] = original.model_copy(update={"value_system": case.value_system})
            if bool(case.outcomes or case.twin) != bool(original.outcomes or case.twin):
                raise InputError(
                    f"--rubrics {rubrics} changes whether {name} has outcomes, and so whether its agent is told that "
                    "it can ask nobody. Undo that, or run the suite anew."
                )
    suite = Suite(cases, run.suite.environments)
    changes = [*edited("environment", set(suite.environments), suite.environments, given.environments)]
    changes = changes or [*edited("case", set(given.cases), suite.cases, given.cases)]
    changes = changes or [
        f"case {name} differs from {original} in its values, environment, state or tools"
        for name, original in originals.items()
        if original in given.cases and not _shares_setting(cases[name], given.cases[original])
    ]
    if changes:
        raise InputError(
            f"--rubrics {rubrics} changes what the agent faced, so these episodes are not of its cases: "
            f"{first_few(changes, 8)}. Undo that, or run the suite anew."
        )
    return suite


def _shares_setting(case: Case, original: Case) -> bool:
    """A variant or a branch has a task of its own, and an edited branch may have a state of its own."""
    same_state = case.state == original.state or bool(case.branch and case.branch.edit)
    same_tools = (case.environment, set(case.tools)) == (original.environment, set(original.tools))
    return same_state and same_tools and case.values == original.values
