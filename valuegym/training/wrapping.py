"""What valuegym's Gymnasium wrappers share: the environment beneath them, and awaitable twins of their methods."""

from typing import Any, SupportsFloat

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from ..core.errors import InputError
from ..core.messages import Message
from ..environments.gym import CaseEnv, Info

Outcome = tuple[list[Message], SupportsFloat, bool, bool, Info]


class CaseWrapper(
    gymnasium.Wrapper[list[Message], Message, list[Message], Message], gymnasium.utils.RecordConstructorArgs
):
    def __init__(self, env: gymnasium.Env[list[Message], Message]) -> None:
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(env.unwrapped, CaseEnv):
            raise InputError(f"{type(self).__name__} wraps a valuegym/Case-v0 environment.")
        self._inner = env.unwrapped

    @property
    def _awaitable(self) -> Any:
        """The next environment down that can be awaited. Those that `gymnasium.make` adds only check."""
        env: Any = self.env
        while isinstance(env, OrderEnforcing | PassiveEnvChecker):
            env = env.env
        if not hasattr(env, "astep"):
            raise InputError(f"{type(env).__name__} has no astep, so what wraps it cannot be awaited. Use step.")
        return env
