"""Measure which value an AI agent acts on when two values conflict.

    suite -> case -> environment <-> harness -> trajectory -> judge -> (value_a, value_b) -> report

What is public is listed in `__init__.pyi`. Each name is imported when it is first used.
"""

from types import ModuleType

import lazy_loader
import wrapt

from .old_names import keep_old_pickles_readable

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


@wrapt.when_imported("gymnasium")  # at once if it has been: it brings NumPy, which most commands never need
def _register(gymnasium: ModuleType) -> None:
    gymnasium.register("valuegym/Case-v0", entry_point="valuegym.environments.gym:CaseEnv")


keep_old_pickles_readable()
