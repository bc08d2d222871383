"""Opens each server once, however many roles use it, and stops those that it started."""

import asyncio
import math
import os
from contextlib import AsyncExitStack

from ..core.errors import InputError
from .in_process import InProcessServer
from .model import Meter, Model
from .options import ServerOptions
from .plugin import PlugInServer
from .server import Server
from .spec import Address, ModelSpec
from .vllm import describe_exit, serve

WORK_PER_REQUEST = 1.5  # so that a request is always ready while other episodes run their tools


class Pool(AsyncExitStack):
    """The servers of one command. Closing it stops them, and whatever else was entered into it."""

    def __init__(self, options: ServerOptions, meter: Meter | None = None) -> None:
        super().__init__()
        self.meter = meter or Meter(options.token_budget)
        self._options = options
        self._servers: dict[object, Server] = {}

    @property
    def busy_with(self) -> int:
        """How many episodes, or other pieces of work, keep its servers busy."""
        in_flight = sum(server.concurrency for server in self._servers.values())
        return max(1, math.ceil(in_flight * WORK_PER_REQUEST))

    async def model(self, spec: ModelSpec, address: Address) -> Model:
        if spec.back_end:
            servers = [await self._own_server(spec)]
        elif address.urls:
            servers = [self._shared_server(url, address.key_variable) for url in address.urls]
        else:
            raise InputError(
                f"Where is {spec.name} served? Give --base-url or set OPENAI_BASE_URL. "
                f"To have valuegym load it, name it vllm:{spec.name} or local:{spec.name}."
            )
        return Model(spec, servers, self._options, self.meter)

    def unserved(self, spec: ModelSpec) -> Model:
        """A model that will never be asked, and so needs no server."""
        return Model(spec, [], self._options, self.meter)

    async def _own_server(self, spec: ModelSpec) -> Server:
        identity = (spec.name, spec.vllm_args)
        if identity in self._servers:
            return self._servers[identity]
        server: Server
        if spec.back_end == "local":
            server = await asyncio.to_thread(InProcessServer, spec.served_name)
        elif spec.back_end == "vllm":
            url, key, program = await self.enter_async_context(serve(spec.served_name, spec.vllm_args))
            server = self._connect(url, key, "")
            server.exit_reason = lambda: None if program.process.returncode is None else describe_exit(program)
        else:
            server = PlugInServer(spec.back_end, self._options.concurrency)
        self._servers[identity] = server
        return server

    def _shared_server(self, url: str, key_variable: str) -> Server:
        key = os.environ.get(key_variable, "").strip()
        if (url, key) not in self._servers:
            self._servers[url, key] = self._connect(url, key, key_variable)
        return self._servers[url, key]

    def _connect(self, url: str, key: str, key_variable: str) -> Server:
        from .http import HttpServer

        server = HttpServer(url, key, key_variable, self._options)
        self.push_async_callback(server.close)
        return server
