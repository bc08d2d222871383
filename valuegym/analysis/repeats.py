"""What repeats add to a comparison: the noise of running again, and a test that holds for just these cases."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .contests import Contests, Floats, mean_over_repeats
from .effects import Noise
from .margins import TYPICAL_MARGIN
from .regression import BORROWED_FREEDOM, Fit, of_margins

MOSTLY, NEARLY_ALL = 0.5, 0.9  # of repeats. Even tosses of a coin agree half the time
GREEDY = {"temperature": 0, "top_k": 1, "top_p": 0, "min_p": 1}  # each leaves only the likeliest token


def greedy_setting(configuration: Mapping[str, Any]) -> str | None:
    """The setting of a run, such as `top_k 1`, under which the agent samples nothing."""
    sent = {**configuration, **(configuration.get("extra_body") or {})}
    return next((f"{name} {value}" for name, value in GREEDY.items() if sent.get(name) == value), None)


def why_copied(
    systems: Collection[Contests], configuration: Mapping[str, Any], limit: float = NEARLY_ALL
) -> str | None:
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


def why_not_independent(systems: Collection[Contests], configuration: Mapping[str, Any]) -> str | None:
    """Why a run's repeats cannot show its noise, if they cannot."""
    if all(each.episodes.shape[1] == 1 for each in systems):
        return "has no repeats"
    return why_copied(systems, configuration, NEARLY_ALL if all(each.counts_wins for each in systems) else MOSTLY)


def on_these_cases(before: Contests, after: Contests) -> Fit:
    """The change in margins, where all that is uncertain is how the same cases would come out again."""
    changes = after.margins - before.margins
    known = ~np.isnan(changes)
    regression = of_margins(before.graph, changes)
    pooled, seen, freedoms = np.zeros((3, known.sum()))
    for run in (before, after):
        variances, repeats = _variances(run.episode_margins[known])
        of_system = (np.nansum(variances * (repeats - 1)) + TYPICAL_MARGIN) / (np.sum(repeats - 1) + 1)
        pooled += of_system / repeats
        seen += np.where(repeats > 1, variances, of_system) / repeats
        freedoms += repeats - 1
    # As in any fit, a value whose own cases are noisier gets their variance.
    weights, own_freedom = regression.influence**2, freedoms @ regression.cases_of
    own = np.divide(weights @ seen, weights @ pooled, out=np.ones(len(weights)), where=regression.counts > 0)
    scales = np.sqrt(np.maximum(1, (own_freedom * own + BORROWED_FREEDOM) / (own_freedom + BORROWED_FREEDOM)))
    covariance = (regression.influence * pooled) @ regression.influence.T * np.outer(
        scales, scales
    ) + regression.unknown
    return Fit(regression.estimates, covariance, freedoms.sum() + 1, regression.counts, rank=regression.rank)


def repeat_noise(before: Contests, after: Contests) -> Noise | None:
    if max(before.episodes.shape[1], after.episodes.shape[1]) == 1:
        return None
    graph = before.graph
    changes = after.margins - before.margins
    known, weights = ~np.isnan(changes), of_margins(graph, changes).influence ** 2
    margin = _variance_of_change(before.episode_margins[known], after.episode_margins[known])
    wins = _variance_of_change(before.episode_shares[known], after.episode_shares[known])
    value_a, value_b = (_variance_of_change(before.episodes[..., side], after.episodes[..., side]) for side in (0, 1))
    scores = value_a @ (graph.signs > 0) + value_b @ (graph.signs < 0)
    return Noise(np.sqrt(weights @ margin), np.sqrt(scores) / graph.counts, np.sqrt(weights @ wins))


def _variance_of_change(before: Floats, after: Floats) -> Floats:
    """Where only one of the runs repeated a case, its variance stands for both. Where neither did, the others' does."""
    (old, old_repeats), (new, new_repeats) = _variances(before), _variances(after)
    variances = mean_over_repeats(np.stack([old, new], axis=1))
    usual = np.nanmean(variances) if not np.isnan(variances).all() else 0.0
    return np.asarray(np.where(np.isnan(variances), usual, variances) * (1 / old_repeats + 1 / new_repeats))


def _variances(table: Floats) -> tuple[Floats, Floats]:
    """Among each case's repeats, or NaN if it has one; and how many it has."""
    repeats = (~np.isnan(table)).sum(axis=1).astype(float)
    squares = np.nansum((table - mean_over_repeats(table)[:, None]) ** 2, axis=1)
    return squares / np.where(repeats > 1, repeats - 1, np.nan), repeats
