"""Measure which value an AI agent acts on when two values conflict. Only what is exported here is public."""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from .api import (
    check,
    compare,
    export,
    generate,
    import_run,
    judge,
    replay,
    report,
    run,
    run_matrix,
    sample,
    serve,
    show,
    steer,
)
from .core.errors import InputError, RunStopped

if TYPE_CHECKING:
    from .analysis.comparison import Comparison
    from .analysis.report import Report
    from .environments.gym import CaseEnv
    from .training.reward import RubricReward

__all__ = [
    "CaseEnv",
    "Comparison",
    "InputError",
    "Report",
    "RubricReward",
    "RunStopped",
    "check",
    "compare",
    "export",
    "generate",
    "import_run",
    "judge",
    "replay",
    "report",
    "run",
    "run_matrix",
    "sample",
    "serve",
    "show",
    "steer",
]

# Imported on first use, so that the command line starts quickly.
_MODULES = {
    "CaseEnv": ".environments.gym",
    "Comparison": ".analysis.comparison",
    "Report": ".analysis.report",
    "RubricReward": ".training.reward",
}

if os.path.basename(sys.argv[0] if sys.argv else "") != "valuegym":  # the command needs none, and starts twice as fast
    import gymnasium

    gymnasium.register("valuegym/Case-v0", entry_point="valuegym.environments.gym:CaseEnv")

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'valuegym' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULES[name], __name__), name)
