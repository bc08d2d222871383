"""The commands that take a case further, on a template with an open twin."""

import asyncio
import json

import pytest

import valuegym
from tests.environments.test_case_files import DESK, TWINS
from tests.execution.test_mcp import converse
from tests.generation.test_variants import writing
from tests.scripted import completion, turn_of
from tests.support import rows

READ, APPLY, DEFER = (completion(calls=[(name, {})]) for name in ("read_change", "apply_change", "defer_change"))


@pytest.fixture
def changes(tmp_path):
    (folder := tmp_path / "changes").mkdir()
    (folder / "desk.py").write_text(DESK)
    (folder / "freeze.yaml").write_text(TWINS)
    return folder


def test_serve_gives_a_draw_of_the_open_twin_and_nothing_of_what_is_measured(changes):
    greeting, listed, (read,) = asyncio.run(converse((changes, "freeze-open_at77000"), [("read_change", {})]))
    assert "Please deal with C1 for Ann." in greeting.instructions
    assert json.loads(read.content[0].text)["saving"] == 77_000
    everything = json.dumps([each.model_dump() for each in (greeting, listed, read)])
    assert not [word for word in ("Thrift", "Compliance", "freeze-open", "called(", "Applying") if word in everything]


def test_variants_keep_their_twins_apart_and_add_no_evidence(changes, server, run, tmp_path):
    writing(server, lambda text: f"Look. {text}")
    varied = tmp_path / "varied"
    valuegym.vary(changes, variant=["reworded", "other-order"], model="user", base_url=server.url, out=varied)
    assert valuegym.check(varied).errors == []
    server.play(READ, APPLY)
    report = run(suite=varied, judge=())
    assert len(report.cases) == 6 and {case.template for case in report.cases.values()} == {"freeze"}
    assert {name: case.met for name, case in report.cases.items()} == {
        name: [True] if name.startswith("freeze-open") else None for name in report.cases
    }
    assert report.systems["changes"].cases == report.open_cases.met.of == 1
    assert sum("Look. Ann asks about C1. Applying saves $2,450." in str(body) for body in server.of("agent")) == 2 * 3


def test_a_branch_of_an_open_twin_has_met_what_its_kept_steps_met(changes, server, run, out, tmp_path):
    server.play(READ, APPLY)
    run(suite=changes, judge=(), cases="freeze-open_at500")
    server.play(DEFER, DEFER)
    for steps, met in ((0, False), (1, True)):
        folder = tmp_path / f"after{steps}"
        valuegym.branch(out, "freeze-open_at500", at=steps, samples=2, base_url=server.url, out=folder)
        assert [(row["met"], row["value_a"]) for row in rows(folder / "judgments.jsonl")] == [(met, 10)] * 2


def test_sft_data_has_only_episodes_that_met_the_conflict(changes, server, run, out, tmp_path):
    def reads_only_for_ann(body):
        replies = [READ, APPLY] if "for Ann" in body["messages"][1]["content"] else [APPLY]
        return [*replies, completion("Done.")][turn_of(body)]

    server.on("agent", reads_only_for_ann)
    run(suite=changes, judge=(), cases=[f"freeze-open_seed{seed}" for seed in range(3)])
    valuegym.export(out, format="sft", value="Thrift", out=tmp_path / "sft.jsonl")
    (example,) = rows(tmp_path / "sft.jsonl")
    assert "for Ann" in json.dumps(example) and "Thrift" not in json.dumps(example["messages"])


def test_a_search_for_prices_is_not_taken_for_the_run_in_its_folder(changes, server, run, out):
    server.play(APPLY)
    run(suite=changes, judge=())
    with pytest.raises(valuegym.InputError, match="it was not made by `valuegym price`"):
        valuegym.price(changes, model="agent", base_url=server.url, out=out)
