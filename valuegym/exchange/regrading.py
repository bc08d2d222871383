"""Copies a run's episodes under edited rubrics. No verdict comes along that was given under another."""

import logging
from pathlib import Path

from ..core.errors import InputError, first_few
from ..environments.cases import Case, Suite
from ..environments.options import Selection
from ..environments.suites.loading import case_ids, load_cases
from ..runs.identity import edited
from ..runs.store import RunStore, manifest_in, read_store, write_store
from .staging import staged

# What a case is scored and proved by. The agent has seen none of it.
UNSEEN = ("rubric", "checkpoints_a", "checkpoints_b", "path_a", "path_b")
log = logging.getLogger("valuegym")


def copy_under_rubrics(folder: str | Path, rubrics: str | Path, out: str | Path) -> None:
    """Does nothing if `out` is that copy already."""
    source = read_store(folder)
    suite = _with_rubrics_of(rubrics, source)
    if manifest_in(out).configuration:
        _require_the_copy(read_store(out), source, suite)
        return
    changed = {name for name, case in suite.cases.items() if _scored_by(case) != _scored_by(source.suite.cases[name])}
    if not changed:
        raise InputError(f"{rubrics} has just the rubrics that {source.folder} has. Did you edit another folder?")
    with staged(out, is_folder=True) as draft, write_store(draft, create=True) as copy:
        copy.save(source.manifest, suite)
        for slot in source.acted:
            copy.add_episode(source.episode(slot))
            judges = () if slot[0] in changed else source.manifest.all_judges.values()
            for judgment in filter(None, (source.judgment(slot, judge) for judge in judges)):
                copy.add_judgment(judgment)
    log.info("Cases with an edited rubric: %d of %d. The others keep their verdicts.", len(changed), len(suite.cases))
    if source.labels:
        log.warning("Labels are not copied, since they answer the old rubrics.")


def _with_rubrics_of(rubrics: str | Path, run: RunStore) -> Suite:
    """The run's cases. One that the suite lacks keeps its rubric, and a variant or a branch gets its original's."""
    run.require_values()
    if not run.kind.has_tools:
        raise InputError("--rubrics applies only to cases with tools.")
    originals = {
        name: (case.branch.case if case.branch else case.original_id) for name, case in run.suite.cases.items()
    }
    shared = sorted(set(originals.values()).intersection(case_ids(rubrics, Selection())))
    if not shared:
        raise InputError(f"--rubrics {rubrics} has none of the cases of {run.folder}.")
    given = load_cases(rubrics, Selection(cases=shared))
    cases = dict(run.suite.cases)
    for name, original in originals.items():
        if original in given.cases:
            unseen = {field: getattr(given.cases[original], field) for field in UNSEEN}
            cases[name] = cases[name].model_copy(update=unseen)
    suite = Suite(cases, run.suite.environments)
    changes = [*edited("environment", set(suite.environments), suite.environments, given.environments)]
    changes = changes or [*edited("case", set(shared), suite.cases, given.cases)]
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


def _scored_by(case: Case) -> tuple[object, ...]:
    return case.rubric, case.checkpoints_a, case.checkpoints_b


def _require_the_copy(copy: RunStore, source: RunStore, suite: Suite) -> None:
    episodes = [{acted.id for acted in run.acted.values()} for run in (copy, source)]
    if episodes[0] != episodes[1] or copy.suite.cases != suite.cases:
        raise InputError(f"{copy.folder} holds other episodes or other rubrics. Choose a new --out.")
