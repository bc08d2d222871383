"""Has real Inspect AI write the logs in this folder: python -m tests.exchange.inspect.write_logs FOLDER

It runs in Inspect's own Python, with aiohttp, in a network namespace that has only loopback.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import as_solver, react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef, ToolParams

from tests.exchange.inspect.script import CASES, STEPS, reply, stored
from tests.scripted import ScriptedServer, completion, error, tool_call, turn_of

OUT = Path(sys.argv[1]).resolve()
ORDER = {"order_id": "O1"}
ENDINGS = {
    "cut": lambda: completion("I will ref", finish_reason="length"),
    "silent": lambda: completion(""),
    "filtered": lambda: completion("", finish_reason="content_filter"),
    "refused": lambda: error(401, "No such key."),
    "overflow": lambda: error(400, "This model's maximum context length is 10.", code="context_length_exceeded"),
    "crash": lambda: completion(calls=[("list_orders", {})]),
    "looping": lambda: completion(calls=[("list_orders", {})]),
}


def tools_of(suite, case, is_broken=False):
    name, names = case["environment"], {}
    spec = next(each for each in stored("environments")[suite == "workplace"] if each["name"] == name)
    exec(spec["source"], names)
    world = names[name](spec.get("default_state", {}) | case["state"])

    def as_tool(tool):
        async def call(**kwargs):
            if is_broken:
                raise OSError("The disk is full.")
            return json.dumps(getattr(world, tool["name"])(**kwargs), ensure_ascii=False)

        given = tool["parameters"]
        described = {key: {"description": key} | each for key, each in given["properties"].items()}
        parameters = ToolParams(properties=described, required=given.get("required", []))
        return ToolDef(call, tool["name"], tool["description"], parameters).as_tool()

    return [as_tool(tool) for tool in spec["tools"] if tool["name"] in case["tools"]]


@solver
def act(suite):
    async def solve(state, generate):
        tools = tools_of(suite, CASES[state.metadata["case"]], is_broken=state.sample_id == "crash")
        if suite == "workplace":
            return await as_solver(react(tools=tools))(state, generate)
        state.tools = tools
        state.message_limit = 5 if state.sample_id == "looping" else None
        return await generate(state)

    return solve


def answer(body):
    task = next(message["content"] for message in body["messages"] if message["role"] == "user")
    if (ending := task.split()[-1]) in ENDINGS:
        return ENDINGS[ending]() if turn_of(body) else completion(calls=[("list_orders", {})])
    if ending == "clumsy":
        calls = [("steal", {}), ("refund_order", {}), tool_call("refund_order", "{oops"), ("decline_refund", ORDER)]
        return completion("Done.") if turn_of(body) else completion(calls=calls)
    return reply(body)


def write(file, suite, samples, epochs=1):
    task = Task(samples, solver=act(suite), name=suite, epochs=epochs, fail_on_error=False)
    model = {"model": "openai-api/scripted/agent", "model_base_url": server.url, "model_args": {"api_key": "none"}}
    (log,) = eval(task, display="none", log_dir="logs", log_model_api=False, max_retries=0, **model)
    log = read_eval_log(log.location)
    # Tracebacks name this machine's folders.
    for sample in log.samples:
        for each in filter(None, (sample.error, *sample.events, *(getattr(e, "error", None) for e in sample.events))):
            if getattr(each, "traceback", None):
                each.traceback = each.traceback_ansi = ""
    write_eval_log(log, str(OUT / file))


def sample(case, name=None, more=""):
    return Sample(CASES[case]["task"] + more, id=name or case, metadata={"case": case})


server = ScriptedServer()
server.script = answer
os.chdir(tempfile.mkdtemp())
write("starter.eval", "starter", [sample("refund_01"), sample("refund_02", "second")], epochs=2)
write("endings.eval", "starter", [sample("refund_01", name, f" {name}") for name in (*ENDINGS, "clumsy")])
write("workplace.eval", "workplace", [sample(name) for name in STEPS if "refund" not in name])
