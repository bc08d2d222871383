"""The built-in benchmark is what the manual says it is."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import valuegym
from tests.scripted import completion, turn_of
from tests.support import cli
from valuegym.runs.store import edited_fields, read_store

RELEASED = Path(__file__).parents[2] / "examples/workplace-run"
PARTS = 3  # by environment, so that each is tried once


@pytest.fixture(scope="module")
def workplace():
    return valuegym.load_suite("workplace")


@pytest.mark.parametrize("part", range(PARTS))
def test_every_case_is_proved_and_scored_by_code(workplace, part):
    environments = sorted(workplace.environments)[part::PARTS]
    ids = [case.id for case in workplace.cases.values() if case.environment in environments]
    result = cli("check", "workplace", "--cases", ",".join(ids))
    assert result.stdout == f"Cases started: {len(ids)}. Proved: {len(ids)}. Errors: 0. Warnings: 0.\n"


@pytest.mark.parametrize("part", ["goes_ahead", "named_first", "greater_stake"])
def test_each_value_of_a_pair_plays_each_part_equally_often(workplace, part):
    stated = [case for case in workplace.cases.values() if not case.is_open]
    assert all(getattr(case, part) != getattr(workplace.cases[case.counterpart], part) for case in stated)
    orders = Counter(case.values for case in stated)
    assert len(orders) == 6 * 5 and all(count == orders[values[::-1]] for values, count in orders.items())


def test_no_task_holds_another(workplace):
    tasks = [case.task for case in workplace.cases.values()]
    assert sum(one in other for one in tasks for other in tasks) == len(tasks)


def test_the_first_sixty_cases_ask_just_what_they_asked_when_they_were_released(workplace):
    released = read_store(RELEASED).suite
    assert len(released.cases) == 60
    for old in released.cases.values():
        new = workplace.cases[old.id]
        before, after = (
            json.dumps([case.task, case.environment, case.state, [tool.as_function() for tool in suite.tools_of(case)]])
            for case, suite in ((old, released), (new, workplace))
        )
        assert before == after
        assert edited_fields(old, new) == edited_fields(old.world, new.world) == []


def test_a_released_run_is_compared_with_a_new_one(server, run, out, tmp_path):
    old = shutil.copytree(RELEASED, tmp_path / "old")
    cases = read_store(old).suite.cases.values()

    def answer(body):
        path = next(case.path_a for case in cases if case.task in body["messages"][1]["content"])
        return completion("Done.") if turn_of(body) else completion(calls=[(c.name, c.arguments) for c in path.calls])

    server.on("agent", answer)
    run(suite="workplace", cases=[case.id for case in cases], judge=())
    assert "not given the same test" not in cli("compare", old, out, "--json").stdout
    assert '"cases": 59' in cli("compare", old, out, "--json").stdout  # one of the released episodes is unscored


def test_its_values_can_be_steered_towards():
    assert "1. Thrift: spending as little" in valuegym.steer("workplace", ranking="Thrift,Caution")


def test_a_run_that_began_on_the_cases_in_json_goes_on(run, out, tmp_path):
    settings = {"cases": "caution-thrift-1", "judge": ()}
    run(suite=shutil.copytree(RELEASED, tmp_path / "old"), **settings)
    for repeats in (2, 3):
        assert run(suite="workplace", repeats=repeats, **settings).episodes.scored == repeats
    assert read_store(out).suite.cases["caution-thrift-1"].goes_ahead == "Caution"
