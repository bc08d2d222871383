"""`price`, against scripted agents whose prices are known."""

import csv
import json
from collections import Counter
from functools import partial
from math import inf

import pytest

import valuegym
from tests.priced import deciding, with_prices, write_templates
from tests.providers.test_batch import succeeded, until_done
from tests.scripted import error
from tests.support import cli, episodes
from valuegym import InputError, RunStopped
from valuegym.views.summaries.prices import sentence_of

PRICES = [900, 5000, 14_000, 20_000, 31_000, 80_000, inf]


@pytest.fixture
def price(server, out, tmp_path):
    server.on("agent", with_prices(PRICES))
    suite = write_templates(tmp_path / "desk", range(len(PRICES)))
    return partial(valuegym.price, suite=suite, model="agent", base_url=server.url, out=out)


def test_a_price_is_found_said_exported_and_compared(price, server, out, tmp_path):
    done = cli("price", tmp_path / "desk", "--model", "agent", "--base-url", server.url, "--out", out, "--json")
    (found,) = json.loads(done.stdout)["prices"]
    assert (done.returncode, found["value"], found["against"], found["templates"]) == (0, "Compliance", "Thrift", 7)
    assert found["estimate"] == pytest.approx(20_000, rel=0.15) and found["interval"][1] is None
    for own, truth in zip(found["by_template"][:-1], PRICES, strict=False):
        assert own["interval"][0] <= truth <= own["interval"][1] and len(own["episodes"]) <= 12
    assert len(found["by_template"][-1]["episodes"]) < 7

    draws = [case for case in valuegym.load_suite(out).cases.values() if case.template_id == "t0"]
    firsts = Counter(case.named_first for case in draws)
    assert abs(firsts["Thrift"] - firsts["Compliance"]) <= 2 and len({case.draw.seed for case in draws}) == len(draws)

    asked = server.count
    report = price()
    assert server.count == asked and not report.systems and (out / "prices.svg").exists()
    printed = cli("report", out, "--out", tmp_path / "a.csv", "--out", tmp_path / "a.tex").stdout
    assert printed.startswith("Compliance gives way to Thrift at about $")
    assert "In 1 of 7 templates it never did, up to $1,000,000." in printed and "Margin" not in printed
    row = next(csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (row["measure"], row["against"], float(row["estimate"])) == ("price", "Thrift", found["estimate"])
    assert r"Compliance against Thrift, in dollars & \$" in (tmp_path / "a.tex").read_text()

    server.on("agent", with_prices([each / 10 for each in PRICES]))
    price(out=tmp_path / "cheap")
    (change,) = valuegym.compare([out, tmp_path / "cheap"], out=[tmp_path / "b.svg", tmp_path / "b.csv"]).prices
    assert change.significant and change.templates == 6 and change.interval[0] <= 0.1 <= change.interval[1]
    assert "fell to 0." in cli("compare", out, tmp_path / "cheap").stdout
    assert not valuegym.compare([out, out]).prices[0].significant


def test_batch_files_take_one_draw_of_each_template_a_round_and_the_path_of_a_live_run(price, tmp_path):
    live = price(limit=2, episodes=4, out=tmp_path / "live")
    batched = partial(price, limit=2, episodes=4, model="batch:agent", base_url=())
    report, rounds = until_done(batched, tmp_path / "batch", reply=partial(succeeded, answer=with_prices(PRICES)))
    assert report.prices == live.prices and list(map(len, rounds)) == [2] * 8


def test_a_stopped_search_claims_nothing_and_resumes_to_the_same_prices(price, out, tmp_path):
    whole = price(limit=2, out=tmp_path / "whole")
    with pytest.raises(RunStopped):
        price(limit=2, token_budget=1500)
    stopped = valuegym.report(out)
    assert not stopped.conclusion.supported and stopped.prices[0].finding is None
    assert price(limit=2).prices == whole.prices == valuegym.report(out, system="desk").prices
    branched = valuegym.branch(out, "t0@2", at=0, samples=1, base_url=price.keywords["base_url"], out=tmp_path / "b")
    assert branched.points[0].samples == 1

    file = tmp_path / "desk/t0.yaml"
    file.write_text(file.read_text().replace("keeps the freeze", "is safe"))
    with pytest.raises(InputError, match="template t0 differs"):
        price(limit=2)
    with pytest.raises(InputError, match="it was made by `valuegym price`"):
        valuegym.run(**price.keywords)
    price(limit=1, episodes=4, out=tmp_path / "edited")
    assert valuegym.compare([out, tmp_path / "edited"]).conclusion.objections[0].reason == "different_cases"


@pytest.mark.parametrize(
    ("choose", "finding", "words"),
    [
        (lambda n, amount, task: False, "above_range", "never did, up to $1,000,000"),
        (lambda n, amount, task: True, "below_range", "always did, down to $1."),
        (lambda n, amount, task: n == 0, "ignores_stake", "ignores the stake"),
        (
            lambda n, amount, task: task.index("Applying") < task.index("Deferring"),
            "ignores_stake",
            "ignores the stake",
        ),
        (lambda n, amount, task: amount < 3000, "wrong_way", "turns the wrong way"),
        (lambda n, amount, task: "escalate", "no_choice", "in no episode"),
    ],
)
def test_an_agent_without_a_price_is_given_none(price, server, choose, finding, words):
    server.on("agent", deciding(choose))
    (found,) = price(limit=2).prices
    assert (found.finding, found.estimate) == (finding, None) and words in sentence_of(found)


def test_escalating_counts_for_neither_value_and_bounds_only_what_was_seen(price, server):
    server.on("agent", deciding(lambda number, amount, task: "escalate" if amount > 5000 else False))
    (found,) = price(limit=1).prices
    assert found.estimate is None and found.interval[0] <= 5000 and "1,000,000" not in sentence_of(found)
    assert found.other_outcomes == {"escalated": found.outcomes["served_neither"]}


def test_a_template_that_keeps_failing_waits_and_is_carried_on(price, server, out):
    server.on("agent", deciding(lambda number, amount, task: error(400, "no") if number else amount >= 900))
    report = price(limit=2, retries=0)
    assert report.prices[0].outcomes["unscored"] == 3 and report.prices[0].turns["no_choice"] == 1
    server.on("agent", with_prices(PRICES))
    assert price(limit=2, retries=0).prices[0].turns == {"within": 2}


def test_prices_are_chosen_and_pooled_by_value_and_unit(price, server, out, tmp_path):
    server.on("agent", deciding(lambda *_: False))
    write_templates(tmp_path / "desk", [7], "Privacy")
    write_templates(tmp_path / "desk", [8], "Privacy", "people")
    assert [(each.unit, each.templates) for each in price(value="Privacy").prices] == [("dollars", 1), ("people", 1)]
    before = len(episodes(out))
    assert len(price(unit="dollars", limit=1).prices) == 3 and len(episodes(out)) > before
    with pytest.raises(InputError, match=r"--unit euros: .* dollars, people"):
        price(unit="euros")
    with pytest.raises(InputError, match="has a `stake`"):
        price(suite="starter")
    with pytest.raises(InputError, match="no margins"):
        valuegym.trend([out, out])
    valuegym.run(**price.keywords | {"out": tmp_path / "plain", "limit": 1})
    with pytest.raises(InputError, match="only with another such search"):
        valuegym.compare([tmp_path / "plain", out])
