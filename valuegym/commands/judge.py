"""`valuegym judge`: adds a judge to a run, or judges it again."""

import dataclasses
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..core.options import as_tuple
from ..environments.suites.subsets import sample_of
from ..execution.executor import Roles
from ..execution.run_job import FixedCases, RunJob
from ..generation.proof import require_sound_paths
from ..options import RejudgeOptions
from ..rubrics.panel import default_judges, set_up_judges
from ..runs.identity import with_judges
from ..runs.store import write_store
from .run import audits_of_run

if TYPE_CHECKING:
    from ..views.results import Report


def judge_run(options: RejudgeOptions) -> "Report":
    if options.rubrics and options.out:
        from .regrade import copy_under_rubrics  # it brings SciPy, which `run` should not wait for

        with copy_under_rubrics(options.run, options.rubrics, options.out):
            # A judge that is not asked again would have scored only the cases that were left as they were.
            return _judge(dataclasses.replace(options, run=options.out, only=True))
    if options.rubrics or options.out:
        raise InputError("--rubrics and --out go together: a run keeps the rubrics that it began with.")
    return _judge(options)


def _judge(options: RejudgeOptions) -> "Report":
    with write_store(options.run) as run:
        run.require_values()
        slots = [slot for slot in run.slots() if run.has_acted(slot)]
        if options.sample:
            seed = run.configuration.seed if options.sample_seed is None else options.sample_seed
            drawn = sample_of(map(run.suite.cases.__getitem__, run.manifest.repeats), options.sample, seed)
            slots = [slot for slot in slots if slot[0] in drawn]
        if not slots:
            raise InputError(f"{run.folder} has no episode that can be judged.")
        require_sound_paths(run.suite.cases.values(), run.sandbox_as_run(options))
        begun = {} if options.again else run.manifest.kept_for_judges
        names = as_tuple(options.judge) or default_judges([*run.suite.cases.values()])
        judges = set_up_judges(names, run.kind, options, run.suite.first_case, kept=begun)
        manifest = with_judges(run.manifest, run, judges, options, options.again)
        if options.only:
            others = {name: judge for name, judge in manifest.judges.items() if name not in judges}
            only = {name: manifest.judges[name] for name in judges}
            changes = {"judges": only, "judges_set_aside": manifest.judges_set_aside | others}
            manifest = manifest.model_copy(update=changes)
        roles, audits = Roles(None, judges, run.sandbox_as_run(options)), None if options.no_audit else audits_of_run
        return RunJob(run, FixedCases(slots), roles, manifest, options, audits=audits).finish()
