"""A model, with its sampling settings, on one or more servers. Retries live here."""

import asyncio
import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

from ..core.errors import BudgetSpent, RunStopped
from ..core.messages import Message, Reply, Usage
from .faults import Fault
from .options import ServerOptions
from .replies import normalise
from .server import Server
from .spec import ModelSpec

T = TypeVar("T")
FIRST_DELAY, LONGEST_DELAY = 0.25, 15.0
NOTICE_SECONDS = 30
CURES = {
    "bad_key": "Set {key} to a key that it accepts.",
    "no_quota": "Its quota or credit is spent.",
    "unknown_model": "Check the model's name.",
    "no_tool_parser": "Start vLLM with --enable-auto-tool-choice --tool-call-parser PARSER.",
}
log = logging.getLogger("valuegym")


@dataclass
class Meter:
    """Tokens used by this command, all roles together."""

    budget: int | None = None
    tokens: int = 0

    def add(self, usage: Usage) -> None:
        if self.budget and not usage.prompt + usage.completion:
            raise RunStopped("The server does not count tokens, so --token-budget cannot be kept. Leave it out.")
        self.tokens += usage.prompt + usage.completion

    @property
    def is_spent(self) -> bool:
        return self.budget is not None and self.tokens >= self.budget

    def describe(self) -> str:
        return f", {self.tokens:,} tokens,"

    def check(self) -> None:
        if self.is_spent:
            raise BudgetSpent(f"The --token-budget of {self.budget:,} is spent. What was in flight is lost.")


@dataclass
class Thread:
    """One conversation. It stays on one replica, whose cache holds its prefix."""

    seed: int = 0
    server: Server | None = None
    call_ids: set[str] = field(default_factory=set)


class Model:
    def __init__(self, spec: ModelSpec, servers: Sequence[Server], options: ServerOptions, meter: Meter) -> None:
        self.spec, self.servers, self._options, self.meter = spec, servers, options, meter
        # What the probe finds out.
        self.token_limit_name = "max_tokens"
        self.context_window: int | None = None
        self._noticed_at = -float("inf")

    @property
    def facts(self) -> dict[str, Any]:
        return {"context_window": self.context_window, "token_limit_name": self.token_limit_name}

    def fills_window(self, usage: Usage) -> bool:
        return self.context_window is not None and usage.prompt + usage.completion >= self.context_window

    async def complete(self, messages: list[Message], thread: Thread, **fields: Any) -> Reply:
        """Raises Fault if this request failed, and RunStopped if no other would fare better."""
        body = self.body(messages, thread, **fields)
        cap = body.get(self.token_limit_name) or self.spec.max_tokens
        reply = await self.request(
            "/chat/completions", body, thread, lambda answer: normalise(answer, cap, thread.call_ids)
        )
        self.meter.add(reply.usage)
        return reply

    def body(
        self, messages: list[Message], thread: Thread, max_tokens: int | None = None, **fields: Any
    ) -> dict[str, Any]:
        spec = self.spec
        body = {"model": spec.served_name, "messages": messages, "temperature": spec.temperature}
        body |= {self.token_limit_name: max_tokens or spec.max_tokens}
        if spec.temperature > 0:
            body["seed"] = (thread.seed + len(messages)) % 2**31
        return {name: value for name, value in (body | fields | spec.extra_body).items() if value is not None}

    async def request(self, path: str, body: dict[str, Any] | None, thread: Thread, read: Callable[[Any], T]) -> T:
        """`read` runs inside the retry loop, since a 200 can hold an error."""
        failures, delay, troubled_since, failed_at = 0, FIRST_DELAY, None, math.inf
        while True:
            self.meter.check()
            if thread.server is None or (troubled_since and thread.server.is_down):
                thread.server = min(self.servers, key=lambda server: (server.is_down, server.load))
            server = thread.server
            try:
                return await server.send(path, body, read)
            except Fault as fault:
                troubled_since = troubled_since or monotonic()
                if fault.kind in CURES:
                    cure = CURES[fault.kind].format(key=server.key_variable)
                    raise RunStopped(f"{server.label} refused {self.spec.served_name}. {fault} {cure}") from None
                if fault.kind in ("overflow", "rejected"):
                    raise
                working_at = max(other.succeeded_at for other in self.servers)
                # A server that has answered others since our last try is not down, whatever it tells us.
                is_down, failed_at = fault.kind == "unavailable" and working_at < failed_at, monotonic()
                is_patient = is_down or fault.kind == "throttled"
                if is_patient or fault.retry_after:
                    self._keep_waiting(server, fault, waited=monotonic() - max(troubled_since, working_at))
                if is_patient:
                    if monotonic() - troubled_since > self._options.wait_seconds:
                        raise
                elif (failures := failures + 1) > self._options.retries:
                    raise
                await asyncio.sleep(delay * random.uniform(0.5, 1))
                delay = min(2 * delay, LONGEST_DELAY)

    def _keep_waiting(self, server: Server, fault: Fault, waited: float) -> None:
        if exit_reason := server.exit_reason():
            raise RunStopped(exit_reason)
        if not server.has_answered:
            raise RunStopped(f"No server answers at {server.label}: {fault}. Start it, or check the URL.")
        state = "throttled" if fault.kind == "throttled" else "unavailable"
        if waited + fault.retry_after > self._options.wait_seconds:
            limit = f"--wait-seconds {self._options.wait_seconds:g}"
            raise RunStopped(f"{server.label} is {state} for longer than {limit}: {fault}")
        if waited + fault.retry_after > 2 and monotonic() - self._noticed_at > NOTICE_SECONDS:
            self._noticed_at = monotonic()
            log.warning("Waiting for %s, which is %s: %s", server.label, state, fault)
