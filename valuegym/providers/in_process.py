"""The server behind local:NAME."""

import asyncio
import threading
from typing import Any

from ..core.errors import InputError
from .server import Server


class InProcessServer(Server):
    def __init__(self, name: str) -> None:
        super().__init__(f"local:{name}", concurrency=1)
        try:
            from .local import LocalEngine
        except ImportError as error:
            raise InputError(f"local:{name} needs the local extra: pip install '.[local]'. ({error})") from None
        try:
            self._name, self._engine = name, LocalEngine(name)
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise InputError(f"local:{name} could not be loaded. Name a hub model or a folder. {reason}") from None
        self.has_answered = True

    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        if body is None:
            return {"data": [{"id": self._name, "max_model_len": self._engine.context_window}]}
        cancelled = threading.Event()
        try:
            return await asyncio.to_thread(self._engine.complete, body, cancelled)
        finally:
            cancelled.set()
