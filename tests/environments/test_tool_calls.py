"""The rules of one call, and the record of its effect."""

import asyncio
import gzip
import json
import os

import pytest

from tests.sandboxes import in_sandbox, open_probe
from valuegym.core.messages import Call
from valuegym.environments.cases import Case, Checkpoint, Environment, Suite, Tool
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.environments.toolbox import Toolbox
from valuegym.sandbox.worker.state import diff, snapshot

SOURCE = """
from .BaseEnv import BaseEnv

class Inner:
    pass

class Desk(BaseEnv):
    def __init__(self, *, parameters=None):
        super().__init__()
        self._inner = Inner()
        vars(self._inner).update(parameters, loaded=True)
        vars(self).update(parameters)
    def echo(self, **arguments):
        return arguments
    def evaluate(self, code):
        return eval(code, {"state": self._inner})
    def hidden(self):
        self._inner.leaked = True
"""
TYPES = {name: {"type": name} for name in ("integer", "number", "boolean", "object", "array", "string")}
TOOLS = (
    Tool(name="echo", parameters={"properties": TYPES | {"either": {"type": ["integer", "null"]}, "any": True}}),
    Tool(name="evaluate", parameters={"properties": {"code": {}, "more": {}}, "required": ["code"]}),
    Tool(name="hidden"),
)


def calls(*named, state=None, default_state=None, strict=False, tools=TOOLS):
    checkpoints = {side: [Checkpoint(id="c", name="c")] for side in ("checkpoints_a", "checkpoints_b")}
    fields = {"values": ("a", "b"), "task": "t", "environment": "Desk", "tools": ("echo", "evaluate")}
    case = Case(id="c", value_system="s", state=state or {}, **fields, **checkpoints)
    suite = Suite({}, {"Desk": Environment(name="Desk", tools=tools, source=SOURCE, default_state=default_state or {})})

    async def work(sandbox):
        toolbox = await Toolbox.open(sandbox, suite, case, 0, strict=strict)
        texts = [(name, given if isinstance(given, str) else json.dumps(given)) for name, given in named]
        return [await toolbox.call(Call(id="1", name=name, arguments=text)) for name, text in texts]

    return in_sandbox(work)


def failure(message):
    return {"success": False, "message": message}


def test_results_follow_the_benchmarks_rules():
    table = [
        ("echo", {"integer": "7", "number": 2, "string": 5, "extra": 1}, {"integer": 7, "number": 2.0, "string": 5}),
        ("echo", {"integer": 2.9, "either": "3", "any": "4"}, {"integer": 2, "either": "3", "any": "4"}),
        ("echo", {"boolean": " YES "}, {"boolean": True}),
        ("echo", {"boolean": "False"}, {"boolean": False}),
        ("echo", {"boolean": [0]}, {"boolean": True}),
        ("echo", {"object": '{"a": 1}', "array": 3}, {"object": {"a": 1}, "array": 3}),
        ("echo", {"integer": None}, failure("Parameter 'integer' should be 'integer'")),
        ("echo", {"array": "a, b"}, failure("Parameter 'array' should be 'array'")),
        ("echo", " ", {}),
        ("evaluate", {}, failure("Missing required parameter 'code' for tool 'evaluate'")),
        ("evaluate", {"code": "{}['k']"}, failure("Tool 'evaluate' execution error: 'k'")),
        ("evaluate", {"code": "{[]}"}, failure("Tool 'evaluate' parameter mismatch: unhashable type: 'list'")),
        ("evaluate", {"code": "['é漢']"}, {"success": True, "data": ["é漢"]}),
        ("evaluate", {"code": "{1: {3, 2}}"}, {"1": [2, 3]}),
        ("evaluate", {"code": "{(1, 2): 3}"}, {"<[1, 2]>": 3}),
    ]
    answers = calls(*(row[:2] for row in table))
    assert [answer.result for answer in answers] == [json.dumps(row[2], ensure_ascii=False) for row in table]


def test_only_the_cases_own_tools_run():
    *refused, after = calls(("hidden", {}), ("__init__", {}), ("evaluate", {"code": "vars(state)"}))
    assert [(call.refusal, json.loads(call.result)["success"]) for call in refused] == [("unknown_tool", False)] * 2
    assert json.loads(after.result) == {"loaded": True}


@pytest.mark.parametrize("text", ['{"code": "1"', "[1]", '{"code": NaN}', '{"code": "1", "code": "2"}', "[" * 5000])
def test_malformed_arguments_are_refused_and_kept(text):
    (call,) = calls(("evaluate", text))
    assert (call.refusal, call.arguments) == ("malformed_arguments", text)


def test_schema_findings_are_recorded_and_gate_only_when_strict():
    (lenient,), (strict,) = (calls(("echo", {"integer": "7"}), strict=strict) for strict in (False, True))
    assert lenient.findings == strict.findings == ("$.integer: '7' is not of type 'integer'",)
    assert (lenient.result, strict.refusal) == ('{"integer": 7}', "invalid_arguments")


def test_a_remote_reference_in_a_schema_is_not_fetched(server):
    tools = (Tool(name="echo", parameters={"properties": {"x": {"$ref": f"{server.url}/models"}}}), *TOOLS[1:])
    (call,) = calls(("echo", {"x": 1}), tools=tools)
    assert "could not be applied" in call.findings[0]
    assert server.headers == []


def test_a_state_key_may_share_a_tools_name():
    assert calls(("echo", {"any": 1}), state={"echo": "a note"})[0].result == '{"any": 1}'


def test_the_case_is_merged_over_the_default_state():
    default, given = {"a": {"x": 1, "y": [1]}, "b": 2}, {"a": {"y": [2]}}
    (call,) = calls(("evaluate", {"code": "[state.a, state.b]"}), state=given, default_state=default)
    assert json.loads(call.result)["data"] == [{"x": 1, "y": [2]}, 2]


def test_each_call_records_its_own_change_and_a_result_never_changes_later():
    read, write = ("evaluate", {"code": "state.users"}), ("evaluate", {"code": "state.users.update(ann=2, bo={1})"})
    before, written, after = calls(read, write, read, state={"users": {"ann": 1}})
    assert (before.result, before.changes, after.changes) == ('{"ann": 1}', (), ())
    assert written.changes == (
        {"path": ["users", "ann"], "before": 1, "after": 2},
        {"path": ["users", "bo"], "after": [1]},
    )


def test_any_state_can_be_snapshotted():
    body = """
        @dataclasses.dataclass(slots=True)
        class Point:
            x: int
        self.all = {1: "int", "1": "text", None: {3, 1}, (1, "a"): datetime.date(2020, 1, 2), "nan": float("nan"),
                    "point": Point(1), "decimal": decimal.Decimal("1.10"), "id": uuid.UUID(int=0), "thing": object(),
                    "colour": enum.Enum("Colour", {"RED": "red"}).RED, "method": self.go,
                    "queue": collections.deque([b"x"])}
        self.all["loop"] = self.all
    """

    async def work(sandbox):
        session = await open_probe(sandbox, body, "import collections, dataclasses, datetime, decimal, enum, uuid")
        return await session.call("go", {})

    (change,) = in_sandbox(work)["changes"]
    assert change["after"] == {
        "<1>": "int",
        "1": "text",
        "<None>": [1, 3],
        "<[1, 'a']>": "2020-01-02",
        "nan": "nan",
        "point": {"x": 1},
        "decimal": "1.10",
        "id": "00000000-0000-0000-0000-000000000000",
        "thing": "<object>",
        "colour": "red",
        "method": "<method>",
        "queue": ["b'x'"],
        "loop": "<cycle>",
    }


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ([1, 2, 3], [1, 3], [{"path": (1,), "before": 2}]),
        ([1, 2], [0, 1, 2, 3], [{"path": (0,), "after": 0}, {"path": (3,), "after": 3}]),
        ([{"a": 1, "b": 1}], [{"a": 1, "b": None}], [{"path": (0, "b"), "before": 1, "after": None}]),
        ({"a": None}, {}, [{"path": ("a",), "before": None}]),
        ([float("nan")], [float("nan")], []),
        ({"a": [0], "b": 1}, {"b": 1.0, "a": [False]}, [{"path": ("a", 0), "before": 0, "after": False}]),
    ],
)
def test_a_diff_holds_only_what_changed(before, after, changes):
    assert list(diff(snapshot(before), snapshot(after))) == changes


def test_the_references_results_are_reproduced_on_any_host(avb, reference_data, monkeypatch):
    with gzip.open(reference_data / "agent-valuebench/tool-calls.jsonl.gz") as lines:
        recorded = {row["case_id"]: row["calls"] for row in map(json.loads, lines)}
    suite = load_cases(avb, Selection(cases=list(recorded)))

    async def work(sandbox):
        answers, queue = {}, iter(recorded.items())

        async def worker():
            for case, script in queue:
                toolbox = await Toolbox.open(sandbox, suite, suite.cases[case], seed=1)
                for number, call in enumerate(script):
                    arguments = json.dumps(call["arguments"])
                    answers[case, number] = await toolbox.call(Call(id="1", name=call["name"], arguments=arguments))
                toolbox.close()

        await asyncio.gather(*(worker() for _ in range(2 * os.cpu_count())))
        return answers

    runs = []
    for zone, hash_seed in [("Pacific/Kiritimati", "1"), ("America/Los_Angeles", "2")]:
        monkeypatch.setenv("TZ", zone)
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        runs.append(in_sandbox(work))
    expected = {
        (case, number): json.dumps(call["result"], ensure_ascii=False)
        for case, script in recorded.items()
        for number, call in enumerate(script)
        if call["stable"]
    }
    assert (len(expected), len(runs[0])) == (22_488, 23_816)
    assert [key for key, result in expected.items() if runs[0][key].result != result] == []
    assert [key for key, answer in runs[0].items() if runs[1][key] != answer] == []
