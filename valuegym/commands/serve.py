"""Serves one case's tools to any MCP client, on stdin and stdout."""

import asyncio
import contextlib
import importlib.util
import json
import logging
from typing import IO, Any

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.messages import Call, Reply
from ..environments.episode import Episode
from ..environments.factory import EpisodeFactory
from ..environments.options import OneCase
from ..environments.suites.loading import load_cases
from ..exchange.formats.served import ServedCall
from ..harness.session import EpisodeOver
from ..options import ServeOptions
from ..sandbox.client import EnvironmentFailure, start_sandbox

log = logging.getLogger("valuegym")


def serve_case(options: ServeOptions) -> None:
    if not importlib.util.find_spec("mcp"):
        raise InputError("`valuegym serve` needs the harnesses extra: pip install '.[harnesses]'.")
    factory = EpisodeFactory(load_cases(options.suite, OneCase.of(options.case, options)), options)
    factory.kind.require_tools("`serve`")
    if factory.suite.first_case.simulated_user:
        raise InputError(f"{options.case} has a simulated_user, whom no MCP client can reach. Use `run` or `play`.")
    with contextlib.ExitStack() as stack:
        try:
            record = stack.enter_context(open(options.record, "x", encoding="utf-8")) if options.record else None
        except OSError as error:
            raise InputError(f"--record {options.record}: {error.strerror}. Name a file that can be created.") from None
        block_on(_serve(factory, options, record))


async def _serve(factory: EpisodeFactory, options: ServeOptions, record: IO[str] | None) -> None:
    from mcp.server.stdio import stdio_server

    from ..harness.tool_server import tool_server

    (case,) = factory.suite.cases.values()
    try:
        async with start_sandbox(options) as sandbox, factory.start(sandbox, case, options.seed) as episode:
            tools = _OneCallAStep(episode, record, {"case": case.id, "seed": options.seed})
            server = tool_server(lambda _: tools, "\n\n".join(message["content"] for message in episode.opening))
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
    except EnvironmentFailure as failure:
        raise InputError(f"{case.environment} did not start: {failure}") from None


class _OneCallAStep:
    def __init__(self, episode: Episode, record: IO[str] | None, facts: dict[str, Any]) -> None:
        self.tools, self._episode, self._record, self._facts = episode.tools, episode, record, facts
        self._lock = asyncio.Lock()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        async with self._lock:
            if self._episode.recorder.ending:
                raise EpisodeOver
            number = len(self._episode.recorder.steps) + 1
            call = Call(id=f"call{number}", name=name, arguments=json.dumps(arguments))
            response = await self._episode.step(Reply(calls=(call,)))
            if response.ending:
                log.warning("The episode is over: %s", response.error or response.ending)
            if self._record:
                made = dict(response.calls[0]) if response.calls else dict(call) | {"result": ""}
                line = ServedCall(**made, **self._facts, ending=response.ending, error=response.error)
                print(line.model_dump_json(), file=self._record, flush=True)
            if not response.calls:
                raise EpisodeOver
            return response.calls[0].result
