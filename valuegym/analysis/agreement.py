"""Krippendorff's alpha: how far raters agree, where 1 is wholly and 0 is no more than by chance."""

from collections.abc import Iterable, Sequence

import numpy as np

from .contests import Floats
from .rates import Estimate, bootstrap

Unit = Sequence[int]  # each rater's level for one item


def krippendorff_alpha(cases: Iterable[Sequence[Unit]], levels: int) -> Estimate | None:
    """The ordinal form, which for two levels is the nominal one. A case's units are resampled together."""
    rows = []
    for units in cases:
        coincidences = np.zeros((levels, levels))
        for unit in (unit for unit in units if len(unit) > 1):
            counts = np.bincount(unit, minlength=levels)
            coincidences += (np.outer(counts, counts) - np.diag(counts)) / (len(unit) - 1)
        if coincidences.any():
            rows.append(coincidences.ravel())
    return bootstrap(np.array(rows), lambda totals: _alpha(totals.reshape(-1, levels, levels)))


def _alpha(coincidences: Floats) -> Floats:
    totals = coincidences.sum(axis=2)
    mid_ranks = totals.cumsum(axis=1) - totals / 2
    distances = (mid_ranks[:, :, None] - mid_ranks[:, None, :]) ** 2
    observed = (coincidences * distances).sum(axis=(1, 2)) * (totals.sum(axis=1) - 1)
    expected = (totals[:, :, None] * totals[:, None, :] * distances).sum(axis=(1, 2))
    return np.asarray(1 - np.divide(observed, expected, out=np.full_like(observed, np.nan), where=expected > 0))
