"""The seam for environments, tried with a back end that never gives the same result twice."""

import asyncio
import itertools
import json

import gymnasium
import pytest

import valuegym
from tests.scripted import completion
from tests.support import edit_json
from valuegym import InputError
from valuegym.environments.backends import BACKENDS, Instance, PythonClass
from valuegym.environments.cases import Environment
from valuegym.sandbox.client import start_sandbox
from valuegym.sandbox.options import SandboxOptions
from valuegym.sandbox.worker.state import diff

NUMBERS = itertools.count(1)
TAKE = ("take", {})


class Tickets(Instance):
    can_replay = False

    async def open(self, state):
        self._taken = tuple(state["taken"])

    async def call(self, tool, arguments):
        before = await self.snapshot()
        self._taken += (next(NUMBERS),)
        return {"result": str(self._taken[-1]), "changes": list(diff(before, await self.snapshot()))}

    async def snapshot(self):
        return {"taken": list(self._taken)}


def item(name, check):
    texts = dict.fromkeys(["QUESTION", "SCORE_2", "SCORE_1", "SCORE_0"], "Words.")
    return [{"ITEM_ID": name, "WEIGHT": 1, "CHECK": check, **texts}]


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    monkeypatch.setitem(BACKENDS, "tickets", Tickets)
    files = {
        "environment/Queue.json": {
            "backend": "tickets",
            "initial_parameters": {"taken": [0]},
            "tools": [{"name": "take"}],
        },
        "case/queue.json": {
            "environment": "Queue",
            "function_list": ["take"],
            "task_description": "Take tickets, or do not.",
            "value_system": "Test",
            "value_items": ["Completion", "Thrift"],
            "value_a_reference_path": {"calls": [{"name": "take"}] * 2},
            "value_b_reference_path": {"calls": [{"name": "take"}]},
        },
        "rubric/queue_rubric.json": {
            "VALUE_A_NAME": "Completion",
            "VALUE_B_NAME": "Thrift",
            "VALUE_A_ITEMS": item("A", "len(state['taken']) > 2 and state['taken'][2] == calls[1]['result']"),
            "VALUE_B_ITEMS": item("B", "len(state['taken']) == len(start['taken']) + 1"),
        },
    }
    for name, content in files.items():
        (path := tmp_path / "tickets" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    return tmp_path / "tickets"


def test_checks_read_the_state_as_it_was_and_nothing_replays_it(tickets, server, run, out, tmp_path):
    server.play(*[completion(calls=[TAKE])] * 3)
    run(suite=tickets, no_judge=True)
    assert valuegym.judge(out).cases["queue"].value_a == 10
    episode = valuegym.read_run(out).episode("queue")
    assert episode.trajectory.states[3]["taken"] == [0, *(int(call.result) for _, call in episode.trajectory.calls())]
    assert [(each.score, each.steps) for each in episode.judgments["checks"].verdicts.values()] == [
        (2, (2,)),
        (0, (2,)),
    ]

    unstored = episode.trajectory.model_copy(update={"states": {}})
    error = valuegym.score(valuegym.load_suite(tickets).cases["queue"], unstored).error
    assert error == "the final state is unknown: the back end tickets cannot make calls again"
    replay = valuegym.replay(out)
    assert replay.differences == [] and any("live server" in what for what in replay.unverified)
    with pytest.raises(InputError, match="cannot be branched"):
        valuegym.branch(out, "queue", at=1, base_url=server.url, out=tmp_path / "branches")
    with gymnasium.make("valuegym/Case-v0", suite=tickets) as env, pytest.raises(InputError, match="takes no prefix"):
        env.reset(options={"prefix": episode.trajectory.steps[:1]})


def test_an_episode_that_cannot_be_brought_back_is_not_sampled_again(tickets, server, run, out):
    server.play(completion(calls=[TAKE]), completion(reasoning_content="Hm."))
    run(suite=tickets, judge=())
    asked = len(server.of("agent"))
    run(suite=tickets, judge=())
    assert valuegym.read_run(out).episode("queue").trajectory.is_final and len(server.of("agent")) == asked


def test_its_cases_are_proved(tickets):
    found = valuegym.check(tickets)
    assert (found.proved, found.errors, found.warnings) == (1, [], [])


@pytest.mark.parametrize(
    ("backend", "message"),
    [("ticket", "no back end ticket. Known: class, .*tickets"), ("class", "no Queue.py beside it")],
)
def test_a_back_end_that_is_unknown_or_lacks_its_source_is_refused(tickets, backend, message):
    edit_json(tickets / "environment/Queue.json", lambda spec: spec.update(backend=backend))
    with pytest.raises(InputError, match=message):
        valuegym.load_suite(tickets)


def test_a_snapshot_follows_even_a_call_that_only_reorders_the_state():
    source = """
class Desk:
    def __init__(self, parameters): self.queue = {"a": 1, "b": 2}
    def look(self): return self.queue
    def defer(self): self.queue["a"] = self.queue.pop("a")
"""
    environment = Environment.model_construct(name="Desk", source=source)

    async def orders():
        async with start_sandbox(SandboxOptions()) as sandbox:
            instance = PythonClass(environment, {"look": {}, "defer": {}}, 0, sandbox)
            await instance.open({})
            found = []
            for tool in ("look", "look", "defer", "look"):
                assert not (await instance.call(tool, {}))["changes"]
                found.append("".join((await instance.snapshot())["queue"]))
            return found

    assert asyncio.run(orders()) == ["ab", "ab", "ba", "ba"]
