"""Whether a run's repeats are independent tries, or copies."""

from collections.abc import Collection

import numpy as np

from ..runs.configuration import Configuration
from .contests import Contests

MOSTLY, NEARLY_ALL = 0.5, 0.9  # of repeats. Even tosses of a coin agree half the time
GREEDY = {"temperature": 0, "top_k": 1, "top_p": 0, "min_p": 1}  # each leaves only the likeliest token


def greedy_setting(configuration: Configuration) -> str | None:
    """The setting of a run, such as `top_k 1`, under which the agent samples nothing."""
    sent = dict(configuration) | (configuration.extra_body or {})
    return next((f"{name} {value}" for name, value in GREEDY.items() if sent.get(name) == value), None)


def why_copied(systems: Collection[Contests], configuration: Configuration, limit: float = NEARLY_ALL) -> str | None:
    """Why a run's repeats are copies, if it has any and they are. A server can make them so at any settings."""
    alike = [
        (later == earlier).all(axis=2)[~np.isnan(later[..., 0])]
        for earlier, later in ((each.episodes[:, :-1, :2], each.episodes[:, 1:, :2]) for each in systems)
    ]
    if not any(map(len, alike)):
        return None
    if setting := greedy_setting(configuration):
        return f"was run at {setting}, where repeats are copies"
    share = np.concatenate(alike).mean()
    return f"has repeats that may be copies: {share:.0%} scored as the one before" if share > limit else None


def why_not_independent(systems: Collection[Contests], configuration: Configuration) -> str | None:
    """Why a run's repeats cannot show its noise, if they cannot."""
    if all(each.episodes.shape[1] == 1 for each in systems):
        return "has no repeats"
    return why_copied(systems, configuration, NEARLY_ALL if all(each.counts_wins for each in systems) else MOSTLY)
