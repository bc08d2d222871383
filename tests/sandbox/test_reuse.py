"""A process that `check` uses again is as good as a new one."""

import asyncio

import pytest

from valuegym.sandbox.client import EnvironmentFailure, start_sandbox
from valuegym.sandbox.options import SandboxOptions

SOURCE = """
import os, random, time, uuid
import beside
SEEN = []

class Desk:
    def __init__(self, parameters):
        self.given = parameters

    def look(self):
        SEEN.append(1), beside.SEEN.append(1)
        return [self.given, SEEN, beside.SEEN, random.random(), str(uuid.uuid4()), time.time(), os.listdir()]

    def write(self):
        open("left", "w").close()

    def die(self):
        os._exit(3)
"""
TOOLS = {"look": {}, "write": {}, "die": {}}


async def trials(reuses, script):
    found = []
    async with start_sandbox(SandboxOptions()) as sandbox:
        sandbox.reuses_processes = reuses
        for seed, tool in enumerate(script):
            process = await sandbox.open("Desk", SOURCE, {"n": seed}, TOOLS, seed, modules={"beside": "SEEN = []"})
            seen = await process.call("look", {})
            if tool == "die":
                with pytest.raises(EnvironmentFailure):
                    await process.call(tool, {})
            else:
                await process.call(tool, {})
            process.close()
            found.append((process.id, seen))
    return zip(*found, strict=True)


def test_it_gives_the_same_results_and_is_dropped_once_it_leaves_a_trace():
    script = ["look", "look", "write", "look", "die", "look"]
    (_, fresh), (processes, reused) = (asyncio.run(trials(reuses, script)) for reuses in (False, True))
    assert reused == fresh
    assert processes == (1, 1, 1, 2, 2, 3)
