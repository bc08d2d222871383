"""Something that answers requests, how hard it may be pressed, and those behind local:, vllm: and a plug-in."""

import abc
import asyncio
import contextlib
import copy
import logging
import os
import random
import re
import secrets
import socket
import textwrap
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from time import monotonic
from typing import Any, Protocol, TypeVar

from ..core.errors import InputError
from ..core.plugins import PlugInGroup
from ..core.programs import Program, find_program, running
from ..core.secrets import MASK, SHORTEST, scrubbed
from .faults import Fault
from .meter import Meter

T = TypeVar("T")
SET_ASIDE_SECONDS = 5  # how long a replica that has failed is passed over
RECOVERY = 0.1  # requests in flight regained with each success, after throttling


class Server(abc.ABC):
    """One replica of a back end. A subclass says how a request is exchanged for an answer."""

    can_stream = False

    def __init__(self, label: str, concurrency: int, key_variable: str = "") -> None:
        self.label, self.concurrency, self.key_variable = label, concurrency, key_variable
        self.load = 0  # requests in flight or queued
        self.has_answered = False
        self.exit_reason: Callable[[], str | None] = lambda: None  # why a server that we started has gone for good
        self.succeeded_at = self._resume_at = self._slowed_at = self._down_until = -float("inf")
        self._slots = asyncio.Semaphore(concurrency)
        self._allowed, self._withheld = float(concurrency), 0

    @abc.abstractmethod
    async def exchange(self, path: str, body: dict[str, Any] | None, headers: Mapping[str, str] = {}) -> Any:
        """One attempt: the decoded answer, or Fault."""

    @property
    def facts(self) -> dict[str, Any]:
        """What a server of our own knows of the model that it runs."""
        return {}

    @property
    def is_down(self) -> bool:
        return monotonic() < self._down_until

    async def send(
        self,
        path: str,
        body: dict[str, Any] | None,
        read: Callable[[Any], T],
        headers: Mapping[str, str] = {},
        meter: Meter | None = None,
    ) -> tuple[T, float]:
        """One attempt, in its turn: what `read` makes of the answer, and the seconds that it took."""
        async with self._slot():
            if meter:  # only now, since a budget can be spent while a request waits for its turn
                meter.check()
            sent_at = monotonic()
            try:
                result = read(await self.exchange(path, body, headers))
            except Fault as fault:
                self._back_off(fault, sent_at)
                fault.args = (self.safe(scrubbed(_without_values(str(fault), headers), body)),)
                fault.seconds = monotonic() - sent_at
                raise fault from None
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


def _without_values(message: str, headers: Mapping[str, str]) -> str:
    """A server may quote a header whole, or only a part of it, such as what follows `Bearer`."""
    parts = {part for value in headers.values() for part in (value, *re.split(r"[\s;,=]+", value))}
    for part in sorted(parts, key=len, reverse=True):
        message = message.replace(part, MASK) if len(part) >= SHORTEST else message
    return message


class InProcessServer(Server):
    """A model in this process. It takes up to `concurrency` requests, but no more than it writes at once."""

    def __init__(self, name: str, concurrency: int = 4) -> None:
        try:
            from .local.engine import LocalEngine
        except ImportError as error:
            raise InputError(f"local:{name} needs the local extra: pip install '.[local]'. ({error})") from None
        try:
            self._name, self._engine = name, LocalEngine(name, concurrency)
        except (OSError, ValueError) as error:
            reason = textwrap.shorten(str(error), 300)
            raise InputError(f"local:{name} could not be loaded. Name a hub model or a folder. {reason}") from None
        super().__init__(f"local:{name}", self._engine.concurrency)
        self.has_answered = True

    @property
    def facts(self) -> dict[str, Any]:
        """What, beside the model's name, decides its answers."""
        return self._engine.facts

    async def exchange(self, path: str, body: dict[str, Any] | None, headers: Mapping[str, str] = {}) -> Any:
        if body is None:
            return {"data": [{"id": self._name, "max_model_len": self._engine.context_window}]}
        answer = await asyncio.wrap_future(self._engine.submit(body))  # Cancelling this cancels the engine's future.
        return answer if "error" in answer else answer | {"model": self._name}


PROVIDERS = PlugInGroup("provider", "valuegym.providers", "complete", "request")


class Provider(Protocol):
    """A way to reach models. One object serves all of a run's requests, many at once.

    Name a model of it as `module:Class:NAME`, or as `ENTRY:NAME` by an entry point in `valuegym.providers`.
    """

    version: str  # part of the run's configuration

    async def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answers a Chat Completions request with a chat completion.

        A failure is either `{"error": {"code": STATUS, "message": TEXT}}`, which is treated as that HTTP status
        would be, or an exception, after which the request is sent again.
        """


class PlugInServer(Server):
    def __init__(self, name: str, concurrency: int) -> None:
        super().__init__(name, concurrency)
        self._provider: Provider = PROVIDERS.load(name)
        self.has_answered = True

    async def exchange(self, path: str, body: dict[str, Any] | None, headers: Mapping[str, str] = {}) -> Any:
        if body is None or path != "/chat/completions":
            raise Fault("rejected", f"the provider {self.label} has only Chat Completions")
        try:
            return await self._provider.complete(copy.deepcopy(body))
        except Exception as error:  # a plug-in can raise anything
            raise Fault("transient", f"{type(error).__name__}: {error}") from None


# Without the second, vLLM samples each model with the settings in its own generation_config.json.
DEFAULTS = {"--tool-call-parser": "hermes", "--generation-config": "vllm"}
SILENT_SECONDS = 3600  # after which a load is taken to hang. A download of weights may write nothing
PYTHON_ERROR = re.compile(r"\b[A-Z]\w*Error: .+")
log = logging.getLogger("valuegym")


@contextlib.asynccontextmanager
async def serve(name: str, arguments: Sequence[str], wait_seconds: float) -> AsyncIterator[tuple[str, str, Program]]:
    """Yields the server's URL and key, once it answers."""
    if not (executable := find_program("vllm")):
        raise InputError(f"vllm:{name} needs the `vllm` command: pip install '.[vllm]', or put it on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [executable, "serve", name, "--host", "127.0.0.1", "--port", str(port), "--enable-auto-tool-choice"]
    command.append("--enable-prompt-tokens-details")
    for flag, default in DEFAULTS.items():
        if not _has_flag(arguments, flag):
            command += [flag, default]
    key = secrets.token_urlsafe()  # other users of this machine can reach the port
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    environment |= {"VLLM_API_KEY": key, "VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}

    log.info("Starting vLLM with %s. This can take minutes.", name)
    async with running([*command, *arguments], environment) as program:
        while not await _is_healthy(port):
            if program.process.returncode is not None:
                raise InputError(describe_exit(program))
            if program.seconds_silent > (limit := max(wait_seconds, SILENT_SECONDS)):
                raise InputError(
                    f"vLLM has not started, and has written nothing for {limit:g} seconds. Raise --wait-seconds.\n"
                    f"Its log ends:\n{program.last_lines()}"
                )
            await asyncio.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1", key, program


def sets_sampling(arguments: Sequence[str]) -> bool:
    """Whether the user has chosen the server's sampling defaults."""
    return _has_flag(arguments, "--generation-config", "--override-generation-config")


def _has_flag(arguments: Sequence[str], *flags: str) -> bool:
    return any(argument.replace("_", "-").startswith(flags) for argument in arguments)


def describe_exit(program: Program) -> str:
    """Its first line can stand alone. The first error is the cause of those that follow."""
    lines = program.last_lines(1000)
    cause = found[0] if (found := PYTHON_ERROR.search(lines)) else lines.strip().rpartition("\n")[2]
    return f"vLLM exited with status {program.process.returncode}: {cause:.300}\nIts log ends:\n{program.last_lines()}"


async def _is_healthy(port: int) -> bool:
    import aiohttp

    try:
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health", timeout=aiohttp.ClientTimeout(5)) as reply:
            return reply.ok
    except (aiohttp.ClientError, TimeoutError):
        return False
