"""Opens each server once, however many roles and runs use it, and stops those that it started."""

import asyncio
import importlib
import math
import os
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Paused
from ..core.plugins import plug_in_hint
from .batch import BatchFolder, BatchTransport, CachingTransport
from .meter import Meter
from .model import Model
from .options import ServerOptions
from .server import InProcessServer, PlugInServer, Server, describe_exit, serve
from .spec import Address, ModelSpec
from .transport import LiveTransport, Transport

WORK_PER_REQUEST = 1.125  # so that a request is always ready while other episodes run their tools


class OpenServers:
    """The servers of one command. Runs that use the same one share its concurrency."""

    def __init__(self) -> None:
        self._servers: dict[Hashable, Server] = {}
        self._closers: dict[Hashable, AsyncExitStack] = {}
        self._loading = asyncio.Lock()  # a model takes its share of the memory that it finds free
        self._loaded: list[Hashable] = []
        self._refusals: dict[Hashable, str] = {}  # why a model did not load

    def connect(self, identity: Hashable, connect: Callable[[AsyncExitStack], Server]) -> Server:
        if identity not in self._servers:
            self._servers[identity] = connect(self._closers.setdefault(identity, AsyncExitStack()))
        return self._servers[identity]

    async def load(self, identity: Hashable, load: Callable[[AsyncExitStack], Awaitable[Server]]) -> Server:
        """For a model that takes this machine's memory."""
        async with self._loading:
            if identity in self._refusals:
                raise InputError(self._refusals[identity])
            if identity not in self._servers:
                try:
                    self._servers[identity] = await load(self._closers.setdefault(identity, AsyncExitStack()))
                except InputError as error:
                    self._refusals[identity] = str(error)
                    raise
                self._loaded.append(identity)
            return self._servers[identity]

    @property
    def has_lost_one(self) -> bool:
        """Whether a model that was loaded has since exited."""
        return any(self._servers[each].exit_reason() for each in self._loaded)

    async def make_room_for(self, wanted: Collection[Hashable]) -> None:
        """Unloads every other model. One that has failed gets another try, since it may have lacked room."""
        self._refusals.clear()
        leaving = [each for each in self._loaded if each not in wanted or self._servers[each].exit_reason()]
        was_local = any(isinstance(self._servers[each], InProcessServer) for each in leaving)
        for identity in leaving:
            self._loaded.remove(identity)
            del self._servers[identity]
            await self._closers[identity].aclose()
        if was_local:
            from .local.generation import release_memory

            await asyncio.to_thread(release_memory)

    async def close(self) -> None:
        async with AsyncExitStack() as all_closers:
            for closer in self._closers.values():
                all_closers.push_async_exit(closer)


class Pool(AsyncExitStack):
    """The models of one piece of work. Closing it stops whatever was entered into it, and servers that are its own.

    `owner` is the folder that the work is stored in, whose batched requests are its own.
    """

    def __init__(
        self,
        options: ServerOptions,
        meter: Meter | None = None,
        owner: Path | None = None,
        shared: OpenServers | None = None,
    ) -> None:
        super().__init__()
        self._servers = shared or OpenServers()
        if not shared:
            self.push_async_callback(self._servers.close)
        self.meter = meter or Meter.of(options)
        self._options = options
        self.counts_failures = True  # and stops after many in a row
        self._owner = owner
        self._used: set[Server] = set()
        self._batch: BatchFolder | None = None

    @property
    def capacity(self) -> int:
        """How many episodes, or other pieces of work, keep its servers busy."""
        in_flight = sum(server.concurrency for server in self._used)
        return max(1, math.ceil(in_flight * WORK_PER_REQUEST))

    async def model(self, spec: ModelSpec, address: Address) -> Model:
        self.meter.check()  # before a model is loaded for nothing
        model = Model(spec, await self._transport(spec, address), self.meter, not self._options.ignore_cut_prompts)
        if spec.back_end == "batch":
            model.dialect.token_limit_name = "max_completion_tokens"  # no probe can ask, and batch services take it
        return model

    def keep_in_step(self, models: Sequence[Model]) -> BatchFolder | None:
        """For the models of one conversation: if any is batched, the live ones' answers are kept for the next round.

        Returns the folder in which they are kept.
        """
        if not (self._batch and any(model.spec.back_end == "batch" for model in models)):
            return None
        for model in models:
            if model.spec.back_end != "batch":
                model.transport = CachingTransport(model.transport, self._batch)
        return self._batch

    async def __aexit__(self, *raised: Any) -> bool | None:
        """Ends a round of batched work: writes the requests that await a reply, and stops the command if any does."""
        await super().__aexit__(*raised)
        self._used.clear()  # or whatever still holds the pool would keep a model in memory
        if self._batch and raised[0] in (None, Paused):
            advice = self._batch.write_requests()
            if self._batch.waiting or raised[0]:
                raise Paused(advice) from None
        return None

    async def _transport(self, spec: ModelSpec, address: Address) -> Transport:
        if spec.back_end == "batch":
            return BatchTransport(self._batch_folder(spec), self._options.retries)
        if spec.back_end:
            servers = [await self._own_server(spec)]
        elif address.urls:
            servers = [await self._server_at(url, address.key_variable) for url in address.urls]
        else:
            raise InputError(
                f"Where is {spec.name} served? Give --base-url or set OPENAI_BASE_URL. "
                f"To have valuegym load it, name it vllm:{spec.name} or local:{spec.name}.{plug_in_hint(spec.name)}"
            )
        self._used.update(servers)
        return LiveTransport(
            spec.served_name, servers, self._options, self.meter, spec.headers.values, self.counts_failures
        )

    def _batch_folder(self, spec: ModelSpec) -> BatchFolder:
        if not self._options.batch_dir:
            raise InputError(f"{spec.name} needs --batch-dir, a folder for its requests and their replies.")
        if self._options.token_budget or self._options.cost_budget:
            budget = "--token-budget" if self._options.token_budget else "--cost-budget"
            raise InputError(f"{budget} cannot hold back {spec.name}, whose requests others run. Leave it out.")
        self._batch = self._batch or BatchFolder(Path(self._options.batch_dir), self._owner)
        return self._batch

    def unserved(self, spec: ModelSpec) -> Model:
        """A model that will never be asked, and so needs no server."""
        return Model(spec, LiveTransport(spec.served_name, [], self._options, self.meter), self.meter)

    async def _own_server(self, spec: ModelSpec) -> Server:
        if spec.is_slow_to_start:
            return await self._servers.load(spec.server_identity, partial(self._load, spec))
        concurrency = self._options.concurrency
        return self._servers.connect(spec.server_identity, lambda _: PlugInServer(spec.back_end, concurrency))

    async def _load(self, spec: ModelSpec, closer: AsyncExitStack) -> Server:
        if spec.back_end == "local":
            return await asyncio.to_thread(InProcessServer, spec.served_name, self._options.concurrency)
        url, key, program = await closer.enter_async_context(
            serve(spec.served_name, spec.vllm_args, self._options.wait_seconds)
        )
        await _import_client()
        server = self._connect(url, key, "", closer)
        server.exit_reason = lambda: None if program.process.returncode is None else describe_exit(program)
        return server

    async def _server_at(self, url: str, key_variable: str) -> Server:
        await _import_client()
        key = os.environ.get(key_variable, "").strip()
        identity = (url, key, self._options.concurrency, self._options.request_seconds)
        return self._servers.connect(identity, partial(self._connect, url, key, key_variable))

    def _connect(self, url: str, key: str, key_variable: str, closer: AsyncExitStack) -> Server:
        from .http import HttpServer

        server = HttpServer(url, key, key_variable, self._options)
        closer.push_async_callback(server.close)
        return server


async def _import_client() -> None:
    """The SDK is slow to import, and meanwhile sandboxes can start."""
    await asyncio.to_thread(importlib.import_module, ".http", __package__)
