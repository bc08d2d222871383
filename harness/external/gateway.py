"""A run's one loopback server. Under each episode's token it serves the tools by MCP, and the model's APIs."""

import asyncio
import contextlib
import functools
import json
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from typing import Self

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..session import EpisodeOver
from ..tool_server import Context, tool_server
from .proxy import Proxy
from .relay import Relay


class Gateway:
    def __init__(self, proxy: Proxy, port: int) -> None:
        self._port = port
        self._relays: dict[str, Relay] = {}
        self._mcp = StreamableHTTPSessionManager(tool_server(self._relay_of), json_response=True, stateless=True)
        self._app = Starlette(
            routes=[
                Route("/{token}/mcp", self, methods=["POST"]),
                Route("/{token}/v1" + proxy.api.path, functools.partial(self._ask, proxy), methods=["POST"]),
            ]
        )

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, proxy: Proxy) -> AsyncIterator[Self]:
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            gateway = cls(proxy, listener.getsockname()[1])
            # Connections outlast a slow reply, so that none is closed just as a program reuses it.
            config = uvicorn.Config(
                gateway._app, lifespan="off", ws="none", log_config=None, access_log=False, timeout_keep_alive=86400
            )
            server = uvicorn.Server(config)
            serving = asyncio.create_task(gateway._serve(server, listener))
            try:
                yield gateway
            finally:
                server.should_exit = True
                await serving

    @contextlib.contextmanager
    def admit(self, relay: Relay) -> Iterator[str]:
        """The episode's URL. Others on this machine can reach the port, but cannot guess the path."""
        token = secrets.token_hex(24)
        self._relays[token] = relay
        try:
            yield f"http://127.0.0.1:{self._port}/{token}"
        finally:
            del self._relays[token]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The MCP endpoint."""
        scope["relay"] = self._relays.get(scope["path_params"]["token"])
        await (self._mcp.handle_request if scope["relay"] else _error(404, "No such episode."))(scope, receive, send)

    async def _serve(self, server: uvicorn.Server, listener: socket.socket) -> None:
        async with self._mcp.run():
            await server.serve([listener])

    def _relay_of(self, context: Context) -> Relay:
        assert context.request
        relay: Relay = context.request.scope["relay"]
        return relay

    async def _ask(self, proxy: Proxy, request: Request) -> Response:
        if not (relay := self._relays.get(request.path_params["token"])):
            return _error(404, "No such episode.")
        try:
            body = await request.json()
            answer = await relay.ask(proxy, body, request.is_disconnected)
        except (ValueError, ClientDisconnect):
            return _error(400, "The request is not JSON.")
        except EpisodeOver:
            return _error(400, "The episode is over.")
        if body.get("stream"):
            return Response("".join(proxy.events(answer)), media_type="text/event-stream")
        return Response(json.dumps(answer), media_type="application/json")


def _error(status: int, message: str) -> Response:
    return JSONResponse({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, status)
