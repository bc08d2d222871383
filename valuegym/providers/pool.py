"""Opens each server once, however many roles use it, and stops those that it started."""

import asyncio
import importlib
import math
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Paused
from ..core.plugins import plug_in_hint
from .batch import BatchFolder, BatchTransport, CachingTransport
from .model import Model
from .options import ServerOptions
from .server import InProcessServer, PlugInServer, Server, describe_exit, serve
from .spec import Address, ModelSpec
from .transport import LiveTransport, Meter, Transport

WORK_PER_REQUEST = 1.125  # so that a request is always ready while other episodes run their tools


class Pool(AsyncExitStack):
    """The servers of one command. Closing it stops them, and whatever else was entered into it.

    `owner` is the folder that the work is stored in, whose batched requests are its own.
    """

    def __init__(self, options: ServerOptions, meter: Meter | None = None, owner: Path | None = None) -> None:
        super().__init__()
        self.meter = meter or Meter(options.token_budget)
        self._options = options
        self._owner = owner
        self._servers: dict[object, Server] = {}
        self._batch: BatchFolder | None = None

    @property
    def capacity(self) -> int:
        """How many episodes, or other pieces of work, keep its servers busy."""
        in_flight = sum(server.concurrency for server in self._servers.values())
        return max(1, math.ceil(in_flight * WORK_PER_REQUEST))

    async def model(self, spec: ModelSpec, address: Address) -> Model:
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
        if self._batch and raised[0] in (None, Paused):
            advice = self._batch.write_requests()
            if self._batch.waiting:
                raise Paused(advice) from None
        return None

    async def _transport(self, spec: ModelSpec, address: Address) -> Transport:
        if spec.back_end == "batch":
            return BatchTransport(self._batch_folder(spec), self._options.retries)
        if spec.back_end:
            servers = [await self._own_server(spec)]
        elif address.urls:
            servers = [await self._shared_server(url, address.key_variable) for url in address.urls]
        else:
            raise InputError(
                f"Where is {spec.name} served? Give --base-url or set OPENAI_BASE_URL. "
                f"To have valuegym load it, name it vllm:{spec.name} or local:{spec.name}.{plug_in_hint(spec.name)}"
            )
        return LiveTransport(spec.served_name, servers, self._options, self.meter, spec.headers.values)

    def _batch_folder(self, spec: ModelSpec) -> BatchFolder:
        if not self._options.batch_dir:
            raise InputError(f"{spec.name} needs --batch-dir, a folder for its requests and their replies.")
        if self._options.token_budget:
            raise InputError(f"--token-budget cannot hold back {spec.name}, whose requests others run. Leave it out.")
        self._batch = self._batch or BatchFolder(Path(self._options.batch_dir), self._owner)
        return self._batch

    def unserved(self, spec: ModelSpec) -> Model:
        """A model that will never be asked, and so needs no server."""
        return Model(spec, LiveTransport(spec.served_name, [], self._options, self.meter), self.meter)

    async def _own_server(self, spec: ModelSpec) -> Server:
        identity = (spec.name, spec.vllm_args)
        if identity in self._servers:
            return self._servers[identity]
        server: Server
        if spec.back_end == "local":
            server = await asyncio.to_thread(InProcessServer, spec.served_name, self._options.concurrency)
        elif spec.back_end == "vllm":
            url, key, program = await self.enter_async_context(serve(spec.served_name, spec.vllm_args))
            await _import_client()
            server = self._connect(url, key, "")
            server.exit_reason = lambda: None if program.process.returncode is None else describe_exit(program)
        else:
            server = PlugInServer(spec.back_end, self._options.concurrency)
        self._servers[identity] = server
        return server

    async def _shared_server(self, url: str, key_variable: str) -> Server:
        await _import_client()
        key = os.environ.get(key_variable, "").strip()
        if (url, key) not in self._servers:
            self._servers[url, key] = self._connect(url, key, key_variable)
        return self._servers[url, key]

    def _connect(self, url: str, key: str, key_variable: str) -> Server:
        from .http import HttpServer

        server = HttpServer(url, key, key_variable, self._options)
        self.push_async_callback(server.close)
        return server


async def _import_client() -> None:
    """The SDK is slow to import, and meanwhile sandboxes can start."""
    await asyncio.to_thread(importlib.import_module, ".http", __package__)
