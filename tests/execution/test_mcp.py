"""`valuegym serve`, with the MCP SDK's own client."""

import asyncio
import json
import os

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

import valuegym
from tests.harnesses import REFUND, Actor, secrets_in, trajectory
from tests.support import command, rows
from valuegym import InputError


async def converse(arguments, calls):
    program, *arguments = command("serve", *arguments)
    parameters = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    async with stdio_client(parameters) as streams, ClientSession(*streams) as client:
        greeting, listed = await client.initialize(), await client.list_tools()
        return greeting, listed, [await client.call_tool(*call) for call in calls]


def test_serve_gives_a_runs_results_keeps_its_limit_and_tells_no_secret(server, run_one, out, tmp_path):
    Actor(server)
    run_one()
    expected = [call.result for _, call in trajectory(out).calls()]
    calls = [call for _, calls in REFUND for call in calls]
    arguments = ("starter", "refund_01", "--max-steps", len(calls), "--record", tmp_path / "calls.jsonl")
    greeting, listed, (*results, one_too_many) = asyncio.run(converse(arguments, [*calls, calls[0]]))

    assert [result.content[0].text for result in results] == expected and one_too_many.is_error
    assert [row["result"] for row in rows(tmp_path / "calls.jsonl")] == expected
    offered = [tool["function"] for tool in server.of("agent")[0]["tools"]]
    assert [(tool.name, tool.input_schema) for tool in listed.tools] == [(t["name"], t["parameters"]) for t in offered]
    everything = json.dumps([each.model_dump() for each in (greeting, listed, *results)])
    assert "unopened heater" in greeting.instructions and secrets_in(everything, out) == set()


def test_serve_refuses_an_unknown_case_and_keeps_an_earlier_record(tmp_path):
    with pytest.raises(InputError, match="Did you mean refund_01"):
        valuegym.serve("starter", "refund_1")
    (tmp_path / "calls").write_text("earlier")
    with pytest.raises(InputError, match="File exists"):
        valuegym.serve("starter", "refund_01", record=tmp_path / "calls")
