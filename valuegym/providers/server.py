"""Something that answers requests, and how hard it may be pressed."""

import abc
import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Callable
from time import monotonic
from typing import Any, TypeVar

from ..core.secrets import scrubbed
from .faults import Fault

T = TypeVar("T")
SET_ASIDE_SECONDS = 5  # how long a replica that has failed is passed over
RECOVERY = 0.1  # requests in flight regained with each success, after throttling


class Server(abc.ABC):
    """One replica of a back end. A subclass says how a request is exchanged for an answer."""

    def __init__(self, label: str, concurrency: int, key_variable: str = "") -> None:
        self.label, self.concurrency, self.key_variable = label, concurrency, key_variable
        self.load = 0  # requests in flight or queued
        self.has_answered = False
        self.exit_reason: Callable[[], str | None] = lambda: None  # why a server that we started has gone for good
        self.succeeded_at = self._resume_at = self._slowed_at = self._down_until = -float("inf")
        self._slots = asyncio.Semaphore(concurrency)
        self._allowed, self._withheld = float(concurrency), 0

    @abc.abstractmethod
    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        """One attempt: the decoded answer, or Fault."""

    @property
    def facts(self) -> dict[str, Any]:
        """What a server of our own knows of the model that it runs."""
        return {}

    @property
    def is_down(self) -> bool:
        return monotonic() < self._down_until

    async def send(self, path: str, body: dict[str, Any] | None, read: Callable[[Any], T]) -> tuple[T, float]:
        """One attempt, in its turn: what `read` makes of the answer, and the seconds that it took."""
        async with self._slot():
            sent_at = monotonic()
            try:
                result = read(await self.exchange(path, body))
            except Fault as fault:
                self._back_off(fault, sent_at)
                message = self.safe(scrubbed(str(fault), body))
                raise Fault(fault.kind, message, fault.retry_after, fault.partial) from None
            self.succeeded_at = monotonic()
            self._allowed = min(self.concurrency, self._allowed + RECOVERY)
            return result, self.succeeded_at - sent_at

    def safe(self, message: str) -> str:
        """An error's message, fit to be logged and stored."""
        return message

    def _back_off(self, fault: Fault, sent_at: float) -> None:
        now = monotonic()
        self._resume_at = max(self._resume_at, now + fault.retry_after)
        if fault.kind in ("unavailable", "transient", "timeout"):
            self._down_until = now + SET_ASIDE_SECONDS
        if fault.kind == "throttled" and sent_at > self._slowed_at:  # one burst of refusals slows us once
            self._allowed, self._slowed_at = max(1.0, self._allowed / 2), now

    @contextlib.asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        self.load += 1
        try:
            await self._slots.acquire()
            try:
                while (pause := self._resume_at - monotonic()) > 0:
                    await asyncio.sleep(pause * random.uniform(1, 1.1))
                yield
            finally:
                # After throttling, some slots are kept back until successes have earned them again.
                self._withheld += 1
                while self._withheld > self.concurrency - int(self._allowed):
                    self._withheld -= 1
                    self._slots.release()
        finally:
            self.load -= 1
