"""Which judges a run has after a command, and which of their verdicts still count."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.identity import described, differences
from ..rubrics.judgment import JudgeSpec
from .index import Acted
from .records import RunJudge
from .store import RunStore


def judges_after(run: RunStore, specs: Mapping[str, JudgeSpec], again: bool = False) -> dict[str, RunJudge]:
    """The run's judges, with these among them. `again` sets their earlier verdicts aside."""
    episodes = [acted for acted in run.acted.values() if not acted.failed]
    judges = dict(run.manifest.judges)
    for name, spec in specs.items():
        judges[name] = _judge_for(run, name, spec, episodes, again)
    return judges


def _judge_for(run: RunStore, name: str, spec: JudgeSpec, episodes: Sequence[Acted], again: bool) -> RunJudge:
    """The stored judge, whose verdicts are kept, if its settings are the same. Otherwise a new one, with none."""
    fresh = RunJudge(**dict(spec), again_at=len(episodes) if again else 0)
    stored = run.manifest.all_judges.get(name)
    if stored is None:
        return fresh

    if stored.imported and not (stored.can_be_asked or again or spec.both_orders):
        if all(episode.is_settled_by(stored.id) for episode in episodes):
            return stored
        return stored.model_copy(update=dict(spec))  # it judges only what the import left unjudged

    changes = differences(_settings_of(stored), _settings_of(spec))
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


def _settings_of(spec: JudgeSpec) -> dict[str, Any]:
    settings = {name: getattr(spec, name) for name in JudgeSpec.model_fields if name != "model"}
    return {f"judge_{name}": value for name, value in spec.model or []} | settings
