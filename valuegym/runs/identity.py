"""A run is its configuration and its judges: what may differ when it is resumed, and what may not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.errors import InputError, first_few
from ..core.identity import described, differences, digest, left_to_default, refuse_changes
from ..core.record import Record
from ..environments.cases import Case, Suite
from ..environments.options import Selection
from ..options import RunOptions
from ..rubrics.judge import JudgeSetup, ModelJudgeSetup
from ..rubrics.options import JudgeOptions
from .configuration import Configuration
from .index import Acted
from .records import Manifest, RunJudge
from .store import RunStore, edited_fields

# Every setting is part of the configuration unless it is listed here.
EXCLUDED = {
    *("out", "label", "quiet", "no_judge", "no_audit", "user_base_url", "ray", "allow_model_change", "trained_on"),
    *("suite", "repeats", *Selection.__dataclass_fields__.keys() - {"call_mcp"}),  # each case's content is compared
    *JudgeOptions.__dataclass_fields__,  # URLs and patience; each judge's own settings are compared
    *("call_seconds", "memory_mb", "result_kb", "allow_unconfined"),  # these decide only whether an episode fails
    *("until_settled", "whole_order"),  # these decide only how many episodes there are
    *("harness_seconds", "harness_processes", "user_headers", "user_price"),
}
FLAGLESS = {"top_p", "grows_for_reasoning"}  # only defaults set these


def configuration_of(options: RunOptions, **resolved: Any) -> Configuration:
    """`resolved` stands in for settings that name or spell their content, such as a folder of prompts."""
    given = {name: getattr(options, name) for name in RunOptions.__dataclass_fields__ if name not in EXCLUDED}
    return Configuration.model_validate(given | resolved)


def episode_seed(run_seed: int, case: Case, repeat: int) -> int:
    """A variant has its original's, so that the two are in one world."""
    return int(digest([run_seed, case.original_id, repeat]), 16) % 2**31


def require_same_run(run: RunStore, configuration: Configuration, suite: Suite) -> None:
    """Refuses changes to what has results. The rest may change, so that the cause of a failure can be mended."""
    if run.purpose:
        raise InputError(f"{run.folder} holds episodes that another run's judge was tried on, so it cannot be resumed.")
    if run.imported_from:
        raise InputError(f"{run.folder} was imported, so it cannot be resumed or extended. Choose a new --out.")
    if not run.acted_cases:
        return
    acted = run.acted_cases & run.suite.cases.keys()
    used = {run.suite.cases[case].environment for case in acted}
    changed = run.configuration.changes_to(configuration)
    changes = described(changed)
    if changed and not run.manifest.prompt_texts and ("prompts" in changed or changed.keys() <= FLAGLESS):
        raise InputError(
            f"{run.folder} cannot be extended, since it has no copy of the prompts and defaults that it began with: "
            f"{first_few(changes, 8)}. It can still be shown, compared, exported and judged again. Choose a new --out."
        )
    changes += edited("case", acted, run.suite.cases, suite.cases)
    changes += edited("environment", used, run.suite.environments, suite.environments)
    refuse_changes(run.folder, "run", changes)


def edited(what: str, names: set[str], stored: Mapping[str, Record], current: Mapping[str, Record]) -> Iterator[str]:
    for name in sorted(names & current.keys() & stored.keys()):
        fields = [PLAINER.get(each, each) for each in edited_fields(stored[name], current[name])]
        if fields:
            yield f"{what} {name} differs in {', '.join(fields)}"


PLAINER = {"project": "its code, `files` or `variables`", "installed": "the libraries that it imports"}
DERIVED = ("judge_api", "judge_vllm_args")  # these follow other settings, and not a default


def with_judges(
    manifest: Manifest, run: RunStore, setups: Mapping[str, JudgeSetup], options: JudgeOptions, again: bool = False
) -> Manifest:
    """With these among the run's judges, and copies of their prompts. `again` sets their earlier verdicts aside."""
    episodes = [acted for acted in run.acted.values() if not acted.failed]
    judges = dict(run.manifest.judges)
    for name, setup in setups.items():
        defaulted = []
        if isinstance(setup, ModelJudgeSetup):
            defaulted = [each for each in left_to_default(options, setup.spec.by_flag()) if each not in DERIVED]
            manifest = manifest.with_prompts(setup.prompts.values())
        fresh = RunJudge(**dict(setup.spec), defaulted=tuple(defaulted), again_at=len(episodes) if again else 0)
        judges[name] = _judge_for(run, name, fresh, episodes, again)
    return manifest.model_copy(update={"judges": judges})


def _judge_for(run: RunStore, name: str, fresh: RunJudge, episodes: Sequence[Acted], again: bool) -> RunJudge:
    """The stored judge, whose verdicts are kept, if its settings are the same. Otherwise the fresh one."""
    stored = run.manifest.all_judges.get(name)
    if stored is None:
        return fresh

    if stored.imported and not (stored.can_be_asked or again or fresh.both_orders):
        if all(episode.is_settled_by(stored.id) for episode in episodes):
            return stored
        return fresh.model_copy(update={"id": stored.id, "imported": True})  # it judges what the import left unjudged

    changes = differences(stored.by_flag(), fresh.by_flag())
    if again:
        was_interrupted = stored.again_at == len(episodes) and any(stored.id not in each.judgments for each in episodes)
        return stored if was_interrupted and not changes else fresh
    if not changes:
        return stored
    if any(episode.is_scored_by(stored.id) for episode in episodes):
        raise InputError(
            f"The judge {name} has scored {run.folder} with other settings: {'; '.join(described(changes))}. "
            "Undo that, or replace its verdicts with `valuegym judge --again`."
        )
    return fresh
