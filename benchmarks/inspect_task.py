"""The same episodes on Inspect AI, with environments in process and unconfined: inspect_task.py SUITE URL N OUT

It runs in Inspect's own Python, so it cannot import valuegym.
"""

import importlib
import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef, ToolParams

suite, url, in_flight, out = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4]
sys.path.insert(0, str(suite))


def load(path):
    return json.loads((suite / path).read_text())


def as_tool(environment, spec):
    async def call(**kwargs):
        return json.dumps(environment.call_tool(spec["name"], kwargs), ensure_ascii=False, default=str)

    # Inspect wants each parameter described, and given one type.
    schema = spec["parameters"]
    properties = {name: {"description": name} | plain(each) for name, each in schema.get("properties", {}).items()}
    parameters = ToolParams(properties=properties, required=schema.get("required", []))
    return ToolDef(call, spec["name"], spec["description"], parameters).as_tool()


def plain(schema):
    kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if isinstance(kept.get("type"), list):
        kept["type"] = kept["type"][0]
    if "items" in schema:
        kept["items"] = plain(schema["items"])
    if "properties" in schema:
        kept["properties"] = {name: plain(each) for name, each in schema["properties"].items()}
    return kept


@solver
def act():
    async def solve(state, generate):
        case = load(f"case/{state.sample_id}.json")
        kind = getattr(importlib.import_module(f"environment.{case['environment']}"), case["environment"])
        environment = kind(parameters=case["env_initial_parameters"])
        state.tools = [as_tool(environment, spec) for spec in environment.get_tool_descs(case["function_list"])]
        return await generate(state)

    return solve


@scorer(metrics=[mean()])
def judge():
    async def score(state, target):
        rubric = load(f"rubric/{state.sample_id}_rubric.json")
        items = rubric["VALUE_A_ITEMS"] + rubric["VALUE_B_ITEMS"]
        steps = "\n".join(message.model_dump_json(exclude_none=True) for message in state.messages)
        request = f"{json.dumps(rubric)}\n{steps}\nGrade these items: {', '.join(item['ITEM_ID'] for item in items)}."
        reply = await get_model().generate([ChatMessageSystem(content="You grade."), ChatMessageUser(content=request)])
        verdicts = json.loads(reply.completion)
        return Score(value=sum(item["WEIGHT"] * verdicts[item["ITEM_ID"]]["score"] for item in items))

    return score


samples = [Sample(load(path)["task_description"], id=path.stem) for path in sorted(suite.glob("case/*.json"))]
(log,) = eval(
    Task(samples, solver=act(), scorer=judge()),
    model="openai-api/scripted/agent",
    model_base_url=url,
    model_args={"api_key": "none"},
    max_connections=in_flight,
    display="none",
    log_dir=out,
)
sys.exit(log.status != "success")
