"""How a request gets its answer from live servers: the budget, replicas, retries, waiting, and when to give up."""

import asyncio
import logging
import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Generic, Protocol, TypeVar

from ..core.errors import RunStopped
from ..core.progress import Used
from .cuts import CountedPrompt
from .faults import Fault
from .meter import Meter
from .options import ServerOptions
from .server import Server
from .streaming import Streaming, Tries

T = TypeVar("T")
FIRST_DELAY, LONGEST_DELAY = 0.25, 15.0
NOTICE_SECONDS = 30
CHECK_ATTEMPTS = 3  # of the request that tells whether the server still works
FAILURES_IN_A_ROW = 20
REFUSALS_IN_A_ROW = 100  # more, since they come at once, while successes take their time
CURES = {
    "bad_key": "Set {key} to a key that it accepts.",
    "forbidden": "Set {key} to a key that it accepts.",
    "no_quota": "Its quota or credit is spent.",
    "unknown_model": "Check the model's name.",
    "no_tool_parser": "Start vLLM with --enable-auto-tool-choice --tool-call-parser PARSER, or use --harness text.",
}
log = logging.getLogger("valuegym")


class Refused(RunStopped):
    """The server refuses the key, the account or the model, and so would refuse every other request."""


@dataclass
class Conversation:
    """One conversation. It stays on one replica, whose cache holds its prefix."""

    seed: int = 0
    server: Server | None = None
    call_ids: set[str] = field(default_factory=set)
    last_prompt: CountedPrompt | None = None
    is_measured: bool = False  # it is an episode of the agent's, none of whose replies may be sampled twice
    ignores_budget: bool = False  # it checks a reply that is paid for, and that would otherwise be lost
    streams: bool | None = None  # fixes whether its replies are streamed
    is_probe: bool = False  # which has to see each refusal, and so is never made plainer
    is_tried_once: bool = False  # since any fault answers what it was sent to find out
    was_refused: bool = False  # already, so that its plainer requests do not count as further refusals


@dataclass(frozen=True)
class Request(Generic[T]):
    """`read` is part of each attempt, since a 200 can hold an error. A request with no body is a GET."""

    path: str
    body: dict[str, Any] | None
    read: Callable[[Any], T]


class Transport(Protocol):
    servers: Sequence[Server]  # those that can be probed
    streaming: Streaming

    async def send(self, request: Request[T], thread: Conversation) -> tuple[T, float]:
        """The answer and its seconds. Raises Fault if this request failed, and RunStopped if all others would."""


class LiveTransport:
    def __init__(
        self,
        name: str,
        servers: Sequence[Server],
        options: ServerOptions,
        meter: Meter,
        headers: Mapping[str, str] = {},
        counts_failures: bool = True,
    ) -> None:
        self.servers = servers
        self.streaming = Streaming(name, options.stream)
        self._headers = headers
        self._counts_failures = counts_failures
        self._name = name
        self._options = options
        self._meter = meter
        self._known_good: Request[Any] | None = None  # the first that worked, which is the probe's smallest
        self._worked_at = -math.inf
        self._noticed_at = -math.inf
        self._given_up: Counter[str] = Counter()  # since a request last worked
        self._checking = asyncio.Lock()

    async def send(self, request: Request[T], thread: Conversation) -> tuple[T, float]:
        try:
            result = await self._send_until_answered(request, thread)
        except Fault as fault:
            if not (thread.was_refused and fault.kind == "rejected"):
                self._count_failure(fault)
            thread.was_refused = fault.kind == "rejected"
            raise
        thread.was_refused = False
        if request.body:
            self._known_good = self._known_good or request
            self._worked_at = monotonic()
            self._given_up.clear()
        return result

    async def _send_until_answered(self, request: Request[T], thread: Conversation) -> tuple[T, float]:
        failures = 0
        delay = FIRST_DELAY
        troubled_since: float | None = None
        failed_at = math.inf
        tries = Tries(thread.streams)
        while True:
            if thread.server is None or (troubled_since and thread.server.is_down):
                thread.server = min(self.servers, key=lambda server: (server.is_down, server.load))
            server = thread.server
            try:
                return await self._try(server, request, tries, None if thread.ignores_budget else self._meter)
            except Fault as fault:
                await self._raise_if_final(server, fault, thread)
                troubled_since = troubled_since or monotonic()
                working_at = max(other.succeeded_at for other in self.servers)
                # A server that has answered others since our last try is not down, whatever it tells us.
                is_down = fault.kind == "unavailable" and working_at < failed_at
                failed_at = monotonic()
                is_waited_for = is_down or fault.kind == "throttled"
                if is_waited_for or fault.retry_after:
                    self._keep_waiting(server, fault, waited=monotonic() - max(troubled_since, working_at))
                if not is_waited_for:
                    failures += 1
                is_given_up = failures > self._options.retries
                if is_given_up or fault.kind == "timeout":
                    await self._require_working(fault)
                if is_given_up or (is_waited_for and monotonic() - troubled_since > self._options.wait_seconds):
                    raise
                await asyncio.sleep(delay * random.uniform(0.5, 1))
                self._meter.count(Used(retries=1))
                delay = min(2 * delay, LONGEST_DELAY)

    async def _try(self, server: Server, request: Request[T], tries: Tries, meter: Meter | None) -> tuple[T, float]:
        """One try, and another at once if its fault shows that it has to be streamed, or streamed differently."""
        if request.body is None or not server.can_stream:
            return await server.send(request.path, request.body, request.read, self._headers, meter)
        while True:
            sent = self.streaming.body_for(request.path, request.body, tries)
            try:
                result, seconds = await server.send(request.path, sent, request.read, self._headers, meter)
            except Fault as fault:
                if await self.streaming.tries_another_way(fault, sent, tries):
                    continue
                raise
            self.streaming.note_success(sent, tries, seconds)
            return result, seconds

    async def _raise_if_final(self, server: Server, fault: Fault, thread: Conversation) -> None:
        if fault.is_final(thread.is_measured) or thread.is_tried_once:
            raise fault
        if fault.kind == "forbidden" and self._known_good and await self._still_works():
            raise Fault("blocked", str(fault))  # the key is good, so it is this request's content
        if fault.kind in CURES:
            cure = CURES[fault.kind].format(key=server.key_variable)
            raise Refused(f"{server.label} refused {self._name}. {fault} {cure}") from None

    async def _require_working(self, fault: Fault) -> None:
        if self._known_good and not await self._still_works():
            raise RunStopped(f"{self._name} now fails even a trial request that it answered before: {fault}")

    async def _still_works(self) -> bool:
        """Whether any request works now. Failures that come together share one check."""
        assert self._known_good
        asked_at, request = monotonic(), self._known_good
        async with self._checking:
            for attempt in range(CHECK_ATTEMPTS):
                if self._worked_at > asked_at:
                    break
                server = min(self.servers, key=lambda server: (server.is_down, server.load))
                try:
                    await self._try(server, request, Tries(), self._meter)
                    self._worked_at = monotonic()
                except Fault as fault:
                    if fault.kind in ("throttled", "unavailable"):  # those are waited for, by the rules for waiting
                        return True
                    await asyncio.sleep(FIRST_DELAY * 2**attempt)
        return self._worked_at > asked_at

    def _count_failure(self, fault: Fault) -> None:
        if fault.kind == "overflow" or not (self._known_good and self._counts_failures):
            return
        if fault.kind in ("rejected", "blocked"):
            kind, limit = "refusals", max(REFUSALS_IN_A_ROW, 2 * self._options.concurrency)
        else:
            kind, limit = "failures", FAILURES_IN_A_ROW
        self._given_up[kind] += 1
        if self._given_up[kind] >= limit:
            raise RunStopped(f"{limit} requests to {self._name} have failed, with no success between them: {fault}")

    def _keep_waiting(self, server: Server, fault: Fault, waited: float) -> None:
        exit_reason = server.exit_reason()
        if exit_reason:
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
