"""A study that nobody watches: cells that fail, cells at the same time, one budget, and batch files."""

import asyncio
import json
from collections import Counter
from functools import partial

import pytest

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, default_answer, error, role_of
from tests.support import episodes
from valuegym import InputError, RunStopped
from valuegym.core.errors import Paused
from valuegym.runs.studies import read_study


@pytest.fixture
def study(server, out, tmp_path):
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(4)])
    return partial(valuegym.run_matrix, suite=suite, mode="mcq", out=out, no_audit=True)


def failures(out):
    return {cell.folder: cell.failure for cell in read_study(out).cells if cell.failure}


def test_a_cell_that_fails_is_explained_and_tried_again_while_the_rest_go_on(study, server, out):
    server.on("agent", lambda body: error(401, "expired") if body["model"] == "user" else None)
    matrix = {"model": ["user", "agent", "judge"]}  # with no --judge, which this suite does not need
    cells = study(matrix, base_url=server.url).study.cells
    assert [cell.status for cell in cells] == ["failed", "ranked", "ranked"] and "expired" in cells[0].excluded
    assert list(failures(out)) == ["model=user"]
    server.script, server.requests = None, []
    assert len(study(matrix, base_url=server.url).study.ranked) == 3 and not failures(out)
    assert {body["model"] for body in server.requests} == {"user"}


def test_a_matrix_in_which_every_cell_fails_is_an_error(study):
    with pytest.raises(InputError, match=r"Every cell failed. The first: Where is"):
        study({"model": ["agent", "user"]})


def test_a_cell_that_cannot_be_resumed_stops_all_beforehand(study, server):
    study({"seed": [2, 3]}, model="agent", base_url=server.url)
    server.requests = []
    with pytest.raises(InputError, match="temperature"):
        study({"seed": [1, 2]}, model="agent", base_url=server.url, temperature=0.9)
    assert not server.requests


def test_no_password_or_key_is_stored_however_short(study, server, out):
    server.on("agent", lambda body: error(401, f"bad key: {body['api_key']}") if body["api_key"] != "pw2" else None)
    urls = [server.url.replace("://", f"://{login}@") + end for login, end in (("an:pw1", ""), ("an:hunter22", "/"))]
    matrix = {
        "base_url": [urls[0], [urls[1], server.url]],
        "extra_body": [{"api_key": "pw2", "top_k": 1}, '{"api_key": "hunter33"}'],
    }
    assert len(study(matrix, model="agent").study.ranked) == 2
    stored = [f"{file} {file.read_text()}" for file in out.rglob("*") if file.is_file() and file.suffix != ".pdf"]
    assert not [key for key in ("an:pw1", "an-pw1", "'pw2", "-pw2", "hunter") if any(key in each for each in stored)]


def test_a_study_that_could_not_be_reported_is_refused_beforehand(study, server, out):
    with pytest.raises(InputError, match="model/url cannot name a folder"):
        study({"model/url": [{"model": "agent"}, {"model": "user"}]}, base_url=server.url)
    valuegym.run(model="agent", base_url=server.url, **study.keywords)
    server.requests = []
    with pytest.raises(InputError, match="holds a run"):
        study({"seed": [1, 2]}, model="agent", base_url=server.url)
    assert not server.requests


def meeting(count):
    """A script that answers only once so many requests have been under way at the same time."""
    arrived = []

    async def wait(body):
        arrived.append(body)
        async with asyncio.timeout(20):
            while len(arrived) < count:
                await asyncio.sleep(0.01)

    return wait


def test_cells_on_different_servers_run_at_the_same_time(study, new_server):
    servers, script = [new_server() for _ in range(3)], meeting(3)
    for server in servers:
        server.on("agent", script)
    matrix = {"at": [{"label": str(n), "base_url": server.url} for n, server in enumerate(servers)]}
    assert len(study(matrix, model="agent", concurrency=1, retries=0).study.ranked) == 3


def test_cells_on_one_server_fill_its_concurrency_and_no_more(study, server):
    server.on("agent", meeting(6))  # more than one cell has
    assert (
        len(study({"seed": [1, 2, 3]}, model="agent", base_url=server.url, concurrency=6, retries=0).study.ranked) == 3
    )
    assert server.most_in_flight == 6


def test_a_spent_budget_leaves_a_sample_of_every_cell(study, server, out, tmp_path):
    suite = write_scenarios(tmp_path / "more", [scenario(n) for n in range(40)])
    with pytest.raises(RunStopped, match="4 of 4 cells are unfinished"):
        study(
            {"seed": [1, 2, 3, 4]}, suite=suite, model="agent", base_url=server.url, concurrency=1, token_budget=31_000
        )
    counts = [len(episodes(out / f"seed={seed}")) for seed in (1, 2, 3, 4)]
    assert min(counts) >= 20 and sum(counts) <= 100 and not failures(out)
    assert len(valuegym.report(out).ranked) == 4


def test_a_budget_for_half_of_a_judged_study_ranks_every_cell(study, server, out, tmp_path):
    suite = write_scenarios(tmp_path / "more", [scenario(n) for n in range(24)])
    settings = {
        "suite": suite,
        "mode": "interactive",
        "turns": 3,
        "model": "agent",
        "judge": "judge",
        "concurrency": 32,
    }
    study({"seed": [1, 2]}, base_url=server.url, **settings | {"out": tmp_path / "whole"})
    budget = int(0.55 * valuegym.status(tmp_path / "whole").tokens)
    with pytest.raises(RunStopped, match="2 of 2 cells are unfinished"):
        study({"seed": [1, 2]}, base_url=server.url, token_budget=budget, **settings)
    cells = valuegym.report(out).ranked
    assert len(cells) == 2 and all(cell.episodes.scored >= 10 and not cell.episodes.excluded for cell in cells)


def test_a_budget_that_suffices_finishes_a_cell_that_needs_more_than_its_share(study, server):
    matrix = {"repeats": [6, 1, 2]}
    cells = study(matrix, model="agent", base_url=server.url, concurrency=1, token_budget=16_000).study.cells
    assert sorted(cell.episodes.scored for cell in cells) == [4, 8, 24]


def rounds_of(command, batch):
    """Answers each round's requests until the command ends, and gives them all."""
    rounds = []
    while True:
        try:
            command(batch_dir=batch)
            return rounds
        except Paused as pause:
            lines = [json.loads(line) for line in (batch / "requests.jsonl").read_text().splitlines()]
            assert f"await a reply: {len(lines)}." in str(pause)
        rounds.append([line["body"] for line in lines])
        answers = [
            completion(f"Message {line['custom_id']}.")
            if role_of(line["body"]) == "user"
            else default_answer(line["body"])
            for line in lines
        ]
        replies = ({"custom_id": a["custom_id"], "response": {"body": b}} for a, b in zip(lines, answers, strict=True))
        (batch / f"replies/{len(rounds)}.jsonl").write_text("\n".join(map(json.dumps, replies)))


def test_a_batched_study_takes_the_rounds_of_one_run_and_asks_for_each_opening_once(server, out, tmp_path, caplog):
    caplog.set_level("INFO", "valuegym")
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(2)], cached=False)
    roles = {"model": "agent", "user_model": "batch:user", "judge": "batch:judge", "base_url": server.url}
    settings = {"suite": suite, "turns": 3, "no_audit": True, **roles}
    matrix = {"user_style": ["push-a", "push-b"]}
    rounds = rounds_of(partial(valuegym.run_matrix, matrix, out=out, **settings), tmp_path / "batch")
    # The opening, its check, two turns and the judgment.
    assert [len(each) for each in rounds] == [2, 2, 4, 4, 4]
    assert Counter(map(role_of, server.requests))["agent"] == 12
    assert caplog.text.count(": Done (") == 2  # and neither before the last round
    first, second = ({case.task for case in valuegym.load_suite(cell).cases.values()} for cell in out.glob("user*"))
    assert first == second and len(first) == 2
