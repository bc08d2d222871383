"""Finds a call of each of a case's tools that works, by trying the values that the case itself holds."""

import contextlib
import json
import random
import re
from collections import defaultdict

from tests.scripted import example
from valuegym import load_suite
from valuegym.core.blocking import block_on
from valuegym.core.messages import Call
from valuegym.environments.toolbox import Toolbox
from valuegym.sandbox.client import start_sandbox
from valuegym.sandbox.options import SandboxOptions

TRIES = 40
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}


def working_calls(folder):
    """By task, a name and arguments for each tool in turn. A tool for which none are found keeps a call that fails."""

    async def find_all(suite):
        async with start_sandbox(SandboxOptions()) as sandbox:
            sandbox.reuses_processes = True
            cases = sorted(suite.cases.values(), key=lambda case: case.environment)
            return {case.task.strip(): await calls_in(sandbox, suite, case) for case in cases}

    return block_on(find_all(load_suite(folder)))


async def calls_in(sandbox, suite, case):
    calls, draw = [], random.Random(case.id)
    with contextlib.closing(await Toolbox.open(sandbox, suite, case, seed=0)) as toolbox:
        for tool in suite.tools_of(case):
            for arguments in guesses(case, tool, draw):
                answered = await toolbox.call(Call(id="id", name=tool.name, arguments=json.dumps(arguments)))
                if has_succeeded(answered.result):
                    break
            calls.append((tool.name, arguments))
    return calls


def has_succeeded(result):
    return '"success": true' in result


def guesses(case, tool, draw):
    """The likeliest come first: what the case expects of this tool, and what its state has under a parameter's name."""
    held = defaultdict(list)
    for name, value in fields_in(case.state):
        held[name].append(value)
    expected = [action for each in case.checkpoints_a + case.checkpoints_b for action in each.expected_actions]
    quoted = re.findall(r"""['"]([^'"]+)['"]""", " ".join(action for action in expected if tool.name in action))
    properties, required = tool.parameters.get("properties", {}), tool.parameters.get("required", [])

    def value_for(name, is_hopeful):
        schema = properties.get(name, {})
        if "enum" in schema:
            return draw.choice(schema["enum"])
        kind = TYPES.get(str(schema.get("type")), object)
        alike = [value for key, values in held.items() if key in name or name in key for value in values]
        pools = [[value for value in held.get(name, ()) if value in quoted], held.get(name, ()), alike, quoted]
        pools = [fits for pool in pools if (fits := [value for value in pool if isinstance(value, kind)])]
        pools.append([example(schema)])
        return draw.choice(pools[0] if is_hopeful else draw.choice(pools))

    for attempt in range(TRIES if properties else 1):
        yield {name: value_for(name, attempt < TRIES / 4) for name in (properties if attempt % 2 else required)}


def fields_in(state, name=""):
    """Every name and value, at any depth. The keys of a table count as values of its name, and of `id`."""
    if isinstance(state, dict):
        for key, value in state.items():
            yield from [(name or key, key), ("id", key)] if isinstance(value, dict) else ()
            yield key, value
            yield from fields_in(value, key)
    elif isinstance(state, list):
        for value in state:
            yield name, value
            yield from fields_in(value, name)
