"""Runs snippets of environment code in a real sandbox."""

import asyncio
import json
import textwrap

from valuegym.sandbox.client import GUARDS, start_sandbox
from valuegym.sandbox.options import SandboxOptions

ANY = {"type": "object", "properties": {"x": {}}}


def probe_class(body, preamble=""):
    """An environment whose one tool, `go(x=None)`, runs `body`."""
    return (
        f"{textwrap.dedent(preamble)}\n"
        "class Probe:\n"
        "    def __init__(self, parameters):\n"
        "        vars(self).update(parameters)\n"
        "    def go(self, x=None):\n" + textwrap.indent(textwrap.dedent(body), " " * 8)
    )


def in_sandbox(work, guards=GUARDS, **options):
    async def main():
        async with start_sandbox(SandboxOptions(**options), guards) as sandbox:
            return await work(sandbox)

    return asyncio.run(main())


async def open_probe(sandbox, body, preamble="", state=None, schema=ANY, seed=0):
    return await sandbox.open("Probe", probe_class(body, preamble), state or {}, {"go": schema}, seed)


async def go(session, **arguments):
    return json.loads((await session.call("go", arguments))["result"])


async def attempt(sandbox, body, preamble="", **arguments):
    session = await open_probe(sandbox, body, preamble)
    try:
        return await go(session, **arguments)
    finally:
        session.close()
