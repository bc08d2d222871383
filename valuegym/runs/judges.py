"""Which judges a run has after a command, and which of their verdicts still count."""

from collections.abc import Mapping, Sequence

from ..core.errors import InputError
from ..core.identity import described, differences, left_to_default
from ..rubrics.judge import JudgeSetup
from ..rubrics.model_judge import ModelJudgeSetup
from ..rubrics.options import JudgeOptions
from .index import Acted
from .records import Manifest, RunJudge
from .store import RunStore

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
