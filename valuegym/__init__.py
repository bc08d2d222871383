"""Measure which value an AI agent acts on when two values conflict.

    suite -> case -> environment <-> harness -> trajectory -> judge -> (value_a, value_b) -> report

What is public is listed in `__init__.pyi`. Each name is imported when it is first used.
"""

import gymnasium
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register("valuegym/Case-v0", entry_point="valuegym.environments.gym:CaseEnv")
