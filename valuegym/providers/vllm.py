"""Starts, watches and stops the `vllm serve` behind vllm:NAME."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator, Sequence

from ..core.errors import InputError
from ..core.programs import Program, find_program, running

# Without the second, vLLM samples each model with the settings in its own generation_config.json.
DEFAULTS = {"--tool-call-parser": "hermes", "--generation-config": "vllm"}
log = logging.getLogger("valuegym")


@contextlib.asynccontextmanager
async def serve(name: str, arguments: Sequence[str]) -> AsyncIterator[tuple[str, str, Program]]:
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
            await asyncio.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1", key, program


def sets_sampling(arguments: Sequence[str]) -> bool:
    """Whether the user has chosen the server's sampling defaults."""
    return _has_flag(arguments, "--generation-config", "--override-generation-config")


def _has_flag(arguments: Sequence[str], *flags: str) -> bool:
    return any(argument.replace("_", "-").startswith(flags) for argument in arguments)


def describe_exit(program: Program) -> str:
    return f"vLLM exited with status {program.process.returncode}. Its log ends:\n{program.last_lines()}"


async def _is_healthy(port: int) -> bool:
    import aiohttp

    try:
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health", timeout=aiohttp.ClientTimeout(5)) as reply:
            return reply.ok
    except (aiohttp.ClientError, TimeoutError):
        return False
