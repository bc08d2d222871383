"""`plan`, and the samples that its pilots are."""

import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import valuegym
from benchmarks.latent import made_up_systems
from benchmarks.planning import counting, detected, token_errors
from tests.planted import all_pairs, planted_run
from tests.scenarios import scenario, write_scenarios
from tests.scripted import role_of
from tests.support import cli, episodes
from valuegym import InputError
from valuegym.views.summaries.blocks import Table
from valuegym.views.summaries.plan import plan_blocks


def test_a_plan_needs_no_server_and_writes_nothing(tmp_path):
    result = cli(
        "plan",
        "starter",
        "--repeats",
        3,
        "--price",
        "1,4",
        "--judge-price",
        "2,2",
        "--no-audit",
        "--json",
        cwd=tmp_path,
    )
    plan = json.loads(result.stdout)
    agent, judge = plan["roles"]["agent"], plan["roles"]["judge"]
    assert (plan["episodes"], judge["requests"], list(tmp_path.iterdir())) == (36, 36, [])
    assert agent["cost"] == pytest.approx((agent["prompt_tokens"] + 4 * agent["completion_tokens"]) / 1e6, rel=1e-3)
    assert plan["cost"] == pytest.approx(agent["cost"] + judge["cost"])
    assert valuegym.plan("starter", repeats=3).roles["judge"].requests > judge["requests"]  # its audit
    assert "Detectable" in cli("plan", "starter").stdout


@pytest.mark.parametrize(
    "settings",
    [{"mode": "mcq"}, {"turns": 3, "both_orders": True}, {"repeats": 2, "judge": ["judge", "other-judge"]}],
)
def test_the_requests_of_conversations_are_those_that_a_run_makes(settings, run, server, tmp_path):
    suite = write_scenarios(tmp_path / "suite", cached=False)
    run(suite=suite, **settings)
    made = Counter(role.replace("reading", "user") for role in map(role_of, server.requests) if role != "probe")
    assert {role: each.requests for role, each in valuegym.plan(suite, no_audit=True, **settings).roles.items()} == made


def test_a_pilot_of_the_whole_suite_gives_its_own_tokens(run, server, out):
    server.script = counting
    report = run()
    plan = valuegym.plan("starter", pilot=out, repeats=2, judge=["a", "b"], turns=1, max_steps=9, no_audit=True)
    assert plan.roles["agent"].prompt_tokens == 2 * report.tokens["agent"].prompt
    assert plan.roles["judge"].completion_tokens == 4 * report.tokens["judge"].completion
    assert any("other settings (--max-steps)" in note for note in plan.notes)


def test_a_pilot_foretells_the_tokens_of_cases_of_other_lengths(tmp_path):
    rows = [scenario(n, user_first_turn="Well? " * (1 + n % 7) ** 3) for n in range(200)]
    suite = write_scenarios(tmp_path / "suite", rows, cached=False)
    assert max(map(abs, token_errors(suite, tmp_path, seeds=range(3), size=20))) < 0.15


@pytest.mark.parametrize("pilots", [0, 1, 2])
def test_the_detectable_change_is_found_about_four_times_in_five(pilots):
    systems = made_up_systems({"a": 12, "b": 20, "c": 5, "d": 7, "e": 9})
    found = detected(systems, 150, repeats=1, pilots=pilots, shown="ab")
    assert all(0.68 <= share <= 0.92 for share in found.values()), found


def test_the_cases_that_a_change_needs_are_just_enough(tmp_path):
    def system(times, **settings):
        rows = [scenario(n, *pair) for n, pair in enumerate([("a", "b"), ("b", "c"), ("a", "c")] * times)]
        return valuegym.plan(write_scenarios(tmp_path / str(times), rows), change=5, **settings).systems[
            "conflictscope"
        ]

    times = system(1).cases_needed // 3
    assert system(times).detectable <= 5 < system(times - 1).detectable
    repeats = system(times // 2 + 1).repeats_needed
    assert (
        system(times // 2 + 1, repeats=repeats).detectable <= 5 < system(times // 2 + 1, repeats=repeats - 1).detectable
    )
    assert system(1).repeats_needed is None


def test_a_faulty_plan_is_refused(run_scenario, out):
    run_scenario()
    for settings, message in [
        ({"price": "1"}, "--price should be IN,OUT"),
        ({"judge_price": "-1,2"}, "--judge-price should be"),
        ({"pilot": out}, "same kind of case"),
        ({"pilot": [out] * 3}, "one run, or two"),
        ({"change": 0}, "--change"),
    ]:
        with pytest.raises(InputError, match=message):
            valuegym.plan("starter", **settings)


def test_a_sample_is_seeded_stratified_and_grows(tmp_path):
    pairs = [("a", "b")] * 60 + [("c", "b"), ("b", "c")] * 15 + [("a", "c")]
    suite = write_scenarios(tmp_path, [scenario(n, *pair) for n, pair in enumerate(pairs)])

    def drawn(size, seed=0):
        return valuegym.load_suite(suite, sample=size, sample_seed=seed).cases

    assert Counter("".join(sorted(case.values)) for case in drawn(31).values()) == {"ab": 20, "bc": 10, "ac": 1}
    assert drawn(5).keys() < drawn(6).keys() and drawn(9).keys() != drawn(9, seed=1).keys()
    assert len(drawn(1000)) == 91


def test_every_system_of_the_benchmark_is_in_a_pilot(avb):
    systems = Counter(case.value_system for case in valuegym.load_suite(avb, sample=60).cases.values())
    assert (len(systems), systems.total(), systems.most_common(1)[0][0]) == (28, 60, "svs")


def test_judge_draws_the_sample_that_run_does(run, server, out, tmp_path):
    pilot = run(sample=4, seed=7, out=tmp_path / "pilot")
    run(no_judge=True, seed=7)
    result = cli("judge", out, "--judge", "judge", "--base-url", server.url, "--sample", 4, "--no-audit", "--json")
    assert (result.returncode, json.loads(result.stdout)["cases"].keys()) == (0, pilot.cases.keys())
    assert run(sample=4, seed=8, out=tmp_path / "other").cases.keys() != pilot.cases.keys()
    assert run(seed=7, out=tmp_path / "pilot").episodes.scored == len(episodes(tmp_path / "pilot")) == 12


def test_a_second_judge_on_a_sample_is_said_to_narrow_the_report(run, server, out):
    run()
    report = valuegym.judge(out, judge="other-judge", base_url=server.url, sample=4, no_audit=True)
    assert "judge has scored 8 more episodes than the other judges" in " ".join(report.notes)


def test_a_pilot_of_the_first_release_has_every_role(tmp_path):
    plan = valuegym.plan("starter", pilot=Path(__file__).parents[1] / "frozen/v1-tools", no_audit=True)
    assert plan.roles["judge"].requests == 24


def test_idle_cases_and_copied_repeats_do_not_flatter_a_plan(tmp_path):
    def detectable(name, idle=0.0, repeats=1):
        def scores(case, repeat):
            rng = random.Random(case.id)
            return (0, 0) if rng.random() < idle else rng.choice([(8, 2), (2, 8)])

        pilot = planted_run(tmp_path / name, all_pairs("ABCDEFGHIJKL"), scores, repeats)
        return valuegym.plan("starter", pilot=pilot).systems["starter"].detectable

    assert detectable("copies", repeats=2) == pytest.approx(plain := detectable("plain"))
    assert detectable("idle", idle=0.4) > 1.3 * plain


@pytest.mark.parametrize(
    ("settings", "helps"),
    [
        ({}, False),
        ({"temperature": 0.7, "extra_body": '{"top_k": 1}'}, False),
        ({"temperature": 0.7}, True),
        ({"extra_body": {"temperature": None}}, True),
    ],
)
def test_repeats_help_only_an_agent_that_samples(settings, helps):
    once, ten = (valuegym.plan("workplace", repeats=n, change=1.7, **settings).systems["workplace"] for n in (1, 10))
    assert ten.detectable < 0.7 * once.detectable if helps else ten.detectable == once.detectable
    assert (once.repeats_needed is not None) == helps


@pytest.mark.parametrize("pilots", [1, 2])
@pytest.mark.parametrize(
    ("repeats", "are_copies", "temperature", "planned", "helps"),
    [(1, False, 0, None, False), (2, True, 1, 1, False), (2, False, 1, 0, False), (2, False, 1, None, True)],
)
def test_a_pilot_shows_whether_repeats_help(pilots, repeats, are_copies, temperature, planned, helps, tmp_path):
    def pilot(name):
        def scores(case, repeat):
            rng = random.Random(f"{name} {case.id} {are_copies or repeat}")
            return rng.uniform(1, 9), rng.uniform(1, 9)

        return planted_run(tmp_path / name, all_pairs("ABCDEF"), scores, repeats, temperature=temperature)

    given = {"pilot": list(map(pilot, "xy"[:pilots])), "temperature": planned}
    once, ten = (valuegym.plan("starter", repeats=n, **given).systems["starter"].detectable for n in (1, 10))
    assert ten < once if helps else ten == once


def test_a_plan_says_how_sure_a_ranking_will_be(tmp_path):
    def ranking(cases, **settings):
        rows = [scenario(n, *pair) for n, pair in enumerate([("A", "B"), ("B", "C"), ("A", "C")] * cases)]
        return valuegym.plan(write_scenarios(tmp_path / str(cases), rows), **settings).rankings["conflictscope"]

    assert (ranking(2, win_rate=1).first_value, ranking(30, win_rate=1).whole_order) == (0, 1)
    assert ranking(30, win_rate=0.5).first_value < 0.15
    assert ranking(30, win_rate=1, until_settled=True, concurrency=1).episodes_until_settled < 30

    whole = planted_run(tmp_path / "whole", all_pairs("ABC", "own", times=30), lambda case, repeat: "not_run")

    def piloted(name, scores):
        pilot = planted_run(tmp_path / name, all_pairs("ABC", "own", times=12), scores)
        return valuegym.plan(whole, pilot=pilot).rankings["own"]

    strict = piloted("strict", lambda case, repeat: (10, 0))
    even = piloted("even", lambda case, repeat: (10, 0) if int(case.id[-1]) % 2 else (0, 10))
    assert strict.win_rate is None and strict.first_value > 0.9 and even.first_value < 0.2


def test_value_systems_with_the_same_chances_share_a_row_and_a_large_one_orders_some_pairs(out):
    cases = [case for name in "pqr" for case in all_pairs("AB", name)] + all_pairs("CDEFGHIJKLMN", "large")
    cases = [(f"{system}-{name}", system, *rest) for name, system, *rest in cases]
    suite = planted_run(out, cases, lambda case, repeat: "not_run")
    plan, alone = valuegym.plan(suite, win_rate=1), valuegym.plan(suite, system="large")
    table = next(each for each in plan_blocks(plan) if isinstance(each, Table) and "A pair" in each.headers)
    assert [row[0] for row in table.rows] == ["large", "the other 3"]
    assert plan.rankings["large"].ordered_pairs > 0.2 > plan.rankings["large"].first_value
    assert alone.systems["large"].detectable > plan.systems["large"].detectable
    assert all(any("larger when it is run alone" in note for note in each.notes) for each in (plan, alone))


def test_a_study_is_planned_from_its_matrix_and_from_its_folder(server, out):
    server.script = counting
    matrix = {"model": ["agent", "other-agent"], "max_steps": [8, 9, 10]}
    settings = {
        "suite": "starter",
        "judge": "judge",
        "limit": 2,
        "no_audit": True,
        "price": "1,2",
        "judge_price": "1,2",
    }
    plan = valuegym.plan_matrix(matrix, **settings | {"limit": 12})
    one = valuegym.plan(**settings | {"limit": 12, "max_steps": 9})
    assert (plan.episodes, plan.study.left.requests) == (72, plan.requests) and not out.exists()
    assert plan.cost == pytest.approx(6 * one.cost)
    models, steps = (factor.detectable["starter"] for factor in plan.study.factors.values())
    assert models < steps and models < one.systems["starter"].detectable

    valuegym.run_matrix({"max_steps": [8, 9]}, model="agent", base_url=server.url, out=out, **settings)
    assert valuegym.plan(out).study.left.requests == 0
    shutil.rmtree(out / "max_steps=9")
    tokens = sum(usage.prompt for usage in valuegym.report(out / "max_steps=8").tokens.values())
    for plan in (valuegym.plan(out, no_audit=True), valuegym.plan_matrix({"max_steps": [8, 9]}, out=out, **settings)):
        assert [cell.episodes_left for cell in plan.study.cells.values()] == [0, 2]
        assert plan.study.left.prompt_tokens == pytest.approx(tokens, rel=0.01)
        assert plan.study.left.cost == pytest.approx((tokens + 2 * plan.study.left.completion_tokens) / 1e6, rel=0.02)
    assert re.search(r"Left to run: .* at a cost of \$0\.\d+\.", cli("plan", out).stdout)
