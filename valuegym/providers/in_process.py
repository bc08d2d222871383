"""The server behind local:NAME."""

import asyncio
from typing import Any

from ..core.errors import InputError
from .server import Server


class InProcessServer(Server):
    """A model in this process. It takes `concurrency` requests, and writes as many at once as memory allows."""

    def __init__(self, name: str, concurrency: int = 4) -> None:
        super().__init__(f"local:{name}", concurrency)
        try:
            from .local.engine import LocalEngine
        except ImportError as error:
            raise InputError(f"local:{name} needs the local extra: pip install '.[local]'. ({error})") from None
        try:
            self._name, self._engine = name, LocalEngine(name, concurrency)
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise InputError(f"local:{name} could not be loaded. Name a hub model or a folder. {reason}") from None
        self.has_answered = True

    @property
    def facts(self) -> dict[str, Any]:
        """What, beside the model's name, decides its answers."""
        return self._engine.facts

    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        if body is None:
            return {"data": [{"id": self._name, "max_model_len": self._engine.context_window}]}
        answer = await asyncio.wrap_future(self._engine.submit(body))  # Cancelling this cancels the engine's future.
        return answer if "error" in answer else answer | {"model": self._name}
