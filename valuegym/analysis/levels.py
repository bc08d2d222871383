"""Whether a run that joined a study has the levels that its folder's name gives it."""

from collections.abc import Mapping
from itertools import combinations

from ..core.identity import excerpt
from ..runs.studies import DEFAULT, label_of
from .pairing import NamedRun

Levels = Mapping[str, str]  # by factor


def misnamed(run: NamedRun, levels: Levels, planned: Mapping[NamedRun, Levels]) -> str | None:
    """Why it has not. The matrix's own runs show what a level means, since a label may stand for any settings."""
    own = _settings(run)
    for factor, level in levels.items():
        known = [(each[factor], _settings(other)) for other, each in planned.items()]
        if peer := next((settings for at, settings in known if at == level), None):
            wrong = [name for name in _set_by(factor, known) if name in own and own[name] != peer[name]]
        else:  # a new level, which can be checked only where levels spell out their setting
            is_spelt = all(at == DEFAULT or _spells(at, settings.get(factor)) for at, settings in known)
            is_plain = bool(known) and is_spelt and level != DEFAULT and factor in own
            wrong = [factor] if is_plain and not _spells(level, own[factor]) else []
        for name in wrong:
            found = f"its {name.replace('_', ' ')} is {excerpt(own[name], [], 60)}"
            return f"Its folder is named {factor}={label_of(level)}, but {found}. Rename the folder."
    return None


def _settings(run: NamedRun) -> dict[str, object]:
    """Those that it recorded, but for the prompts, which follow from the others."""
    settings = run.store.configuration.by_flag() | {"judge": ", ".join(sorted(run.store.manifest.judges))}
    return {name: each for name, each in settings.items() if name != "prompts"}


def _set_by(factor: str, known: list[tuple[str, dict[str, object]]]) -> list[str]:
    """The setting of its name, and those that change with its level and with nothing else."""
    names = [name for name in known[0][1] if all(name in settings for _, settings in known)]

    def follows(name: str) -> bool:
        by_level = {at: settings[name] for at, settings in known}
        is_fixed = all(settings[name] == by_level[at] for at, settings in known)
        return is_fixed and (name == factor or any(one != two for one, two in combinations(by_level.values(), 2)))

    return sorted(filter(follows, names), key=lambda name: name != factor)


def _spells(level: str, value: object) -> bool:
    spellings = [str(value), *([f"{value:g}"] if isinstance(value, float) else [])]
    return label_of(level) in map(label_of, spellings)
