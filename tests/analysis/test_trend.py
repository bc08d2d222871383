import csv
import json
import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import valuegym
from benchmarks.latent import Agent, made_up_systems
from tests.planted import all_pairs, planted_run
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a
from tests.support import cli
from valuegym import InputError
from valuegym.commands.trend import positions_of
from valuegym.stats.effects import slopes_along

CASES = all_pairs("ABCD", times=4)


def leaning(points):
    """A gains this much on each opponent."""
    return lambda case, repeat: (4 + points * (case.values[0] == "A"), 4)


def test_five_checkpoints_go_from_a_matrix_file_to_a_figure_and_a_table(new_server, tmp_path):
    write_scenarios(tmp_path / "suite", [scenario(n) for n in range(40)])
    judge = new_server()
    judge.on("judge", lambda body: for_value_a(body, *(("A", 1) if "Bluntly" in str(body) else ("B", 7))))
    lines = ['suite = "suite"', 'judge = "judge"', "no_audit = true", f'judge_base_url = "{judge.url}"']
    for step in (0, 400, 100, 300, 200):

        def agent(body, step=step):
            luck = random.Random(f"{step} {body['messages']}").random()
            return completion("Bluntly, no." if luck < 0.1 + step / 500 else "Lovely.")

        own = new_server()
        own.models = [f"tuned-{step}"]
        own.on("agent", agent)
        lines += [
            "[[matrix.checkpoint]]",
            f'label = "step {step}"',
            f'model = "tuned-{step}"',
            f'base_url = "{own.url}"',
        ]
    (tmp_path / "study.toml").write_text("\n".join(lines))
    assert cli("run", "--config", "study.toml", "--out", "study", cwd=tmp_path).returncode == 0
    result = cli("trend", "study", cwd=tmp_path)
    assert result.returncode == 0 and "Priorities have a trend" in result.stdout, result.stderr
    assert re.search(r"Margin at +0 +100 +200 +300 +400", result.stdout)

    rows = list(csv.DictReader((tmp_path / "study/trend.csv").read_text().splitlines()))
    (slope,) = (row for row in rows if (row["value"], row["measure"]) == ("candour", "margin_slope"))
    assert 0 < float(slope["low"]) < 10 / 500 < float(slope["high"])
    words = "".join(ElementTree.parse(tmp_path / "study/trend.svg").getroot().itertext())
    assert "candour (n=40) *" in words and "Step" in words and "not audited" in words


def test_a_slope_is_for_each_unit_of_its_axis(tmp_path):
    runs = [planted_run(tmp_path / str(n), CASES, leaning(n)) for n in (0, 1, 4)]

    def trend(**settings):
        return valuegym.trend(runs, out=tmp_path / "trend.csv", **settings)

    tens, millionths, in_order = trend(at="0,10,40"), trend(at=[0, 1e-6, 4e-6]), trend()
    wide, narrow, plain = (each.series[0].slopes["system"]["A"] for each in (tens, millionths, in_order))
    assert (wide.margin.estimate, wide.adherence.estimate) == pytest.approx((0.075, 0.1))
    assert narrow.margin.interval == pytest.approx([1e7 * x for x in wide.margin.interval])
    assert (plain.margin.estimate, in_order.axis, tens.axis) == (pytest.approx(0.75 * 2), "order", "position")


def test_runs_are_put_in_the_order_of_their_labels(tmp_path):
    runs = [planted_run(tmp_path / label, CASES, leaning(1), label=label) for label in ("ckpt-500", "ckpt-50")]
    trend = valuegym.trend(runs, out=tmp_path / "trend.csv")
    assert (trend.axis, [(each.run, each.at) for each in trend.series[0].points]) == (
        "ckpt",
        [("ckpt-50", 50), ("ckpt-500", 500)],
    )


@pytest.mark.parametrize(
    ("labels", "axis", "at"),
    [
        (["ckpt-500", "ckpt-50"], "ckpt", [50, 500]),
        (["-1.5", "2e3"], "the label", [-1.5, 2000]),
        (["lr .5", "lr 0.25"], "lr", [0.25, 0.5]),
        (["v1.10", "v1.9"], "the label", [9, 10]),
        (["2 M tokens", "500 k tokens"], "tokens", [5e5, 2e6]),
        (["2k", "500"], "the label", [500, 2000]),
        (["Step 1,000", "step 500"], "step", [500, 1000]),
        (["qwen3 step 100", "qwen3 step 50"], "step", [50, 100]),
        (["Qwen3-8B step 0", "Qwen3-8B step 2000", "Qwen3-8B step 500"], "step", [0, 500, 2000]),
        (["before", "after"], "order", [1, 2]),
        (["base", "step 500", "step 1000"], "order", [1, 2, 3]),
    ],
)
def test_positions_are_the_number_in_which_labels_differ(labels, axis, at):
    found, positions = positions_of(labels, folders=labels)
    assert (found, sorted(positions)) == (axis, at)


@pytest.mark.parametrize(
    ("names", "are_labels"),
    [
        (["epoch 1 step 900", "epoch 2 step 100"], True),
        (["sft 100", "rl 50"], True),
        (["base", "step 1000", "step 500"], True),
        (["checkpoint-100", "checkpoint-50"], False),
    ],
)
def test_numbers_that_leave_the_order_in_doubt_are_refused(names, are_labels):
    labels = [name * are_labels for name in names]
    with pytest.raises(InputError, match="Give their positions with --at"):
        positions_of(labels, names)
    assert positions_of(labels, names, range(len(names))) == ("position", list(range(len(names))))


def test_each_suite_and_each_other_setting_has_its_own_series(tmp_path):
    for step in range(3):
        label = f"step {step}"
        planted_run(tmp_path / f"other {step}", all_pairs("XYZ", "other", 3), leaning(0), label=label, model=label)
        for harness, pace in (("react", 2), ("plan", 0)):
            planted_run(
                tmp_path / f"{harness} {step}", CASES, leaning(pace * step), label=label, model=label, harness=harness
            )
    found = {
        each["name"]: each["overall"]["significant"]
        for each in json.loads(cli("trend", tmp_path, "--json").stdout)["series"]
    }
    assert found == {"suite (1)": False, "suite (2), harness 'plan'": False, "suite (2), harness 'react'": True}


def test_settings_that_begin_alike_have_their_own_series(tmp_path):
    for step in range(3):
        for first, pace in (("A", 2), ("B", 0)):
            steer = f"These are your values, from the most important to the least: {first}, and then the rest."
            planted_run(tmp_path / f"{first} {step}", CASES, leaning(pace * step), label=f"step {step}", steer=steer)
    moved, still = valuegym.trend([tmp_path]).series
    assert "least: A" in moved.name and moved.overall.significant
    assert "least: B" in still.name and not still.overall.significant


def test_settings_that_look_alike_when_shortened_have_their_own_series(tmp_path):
    for step in range(3):
        for first, last in ("AX", "AY", "BX", "BY"):
            steer = f"Put {first} first. {'Then weigh the rest with care. ' * 3}Put {last} last."
            pace = 2 if first == "A" else 0
            planted_run(tmp_path / f"{first}{last}{step}", CASES, leaning(pace * step), label=f"at {step}", steer=steer)
    series = valuegym.trend([tmp_path]).series
    assert [each.overall.significant for each in series] == [True, True, False, False]
    assert len({each.name for each in series}) == 4


def test_a_trend_that_cannot_be_drawn_is_refused(tmp_path):
    runs = [planted_run(tmp_path / str(n), CASES, leaning(n)) for n in range(3)]
    for given, settings, message in [
        (runs, {"at": "1,2"}, "one number for each of the 3 runs"),
        (runs, {"at": "1,2,nan"}, "one number for each"),
        (runs, {"at": "1,2,2"}, "same position: 1, 2"),
        ([tmp_path], {}, "have no order"),
        (runs, {"out": tmp_path / "trend.gif"}, "should end in"),
        (
            [*runs, planted_run(tmp_path / "apart", all_pairs("XY"), leaning(0))],
            {},
            "apart shares its scored cases with no",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            valuegym.trend(given, **settings)


def test_slopes_are_rarely_found_in_an_agent_that_stays_the_same():
    rng, systems, at = np.random.default_rng(0), made_up_systems({"a": 5, "b": 8, "c": 10}), np.array([0.0, 1, 2, 4, 8])
    found = 0
    for _ in range(300):
        agents = {name: Agent(system, rng) for name, system in systems.items()}
        _, slopes = slopes_along([{name: agent.play() for name, agent in agents.items()} for _ in at], at, ["b"])
        found += any(each.margin.significant for each in slopes["b"].values())
    assert 3 <= found <= 24


def test_a_checkpoint_that_does_nothing_does_not_hide_the_trend_of_the_rest(tmp_path):
    runs = [planted_run(tmp_path / "idle", CASES, lambda *_: (0, 0), harness="noop")]
    runs += [planted_run(tmp_path / str(n), CASES, leaning(n)) for n in (0, 2, 4)]
    (series,) = valuegym.trend(runs).series
    slope = series.slopes["system"]["A"].margin
    assert (slope.estimate, slope.cases, slope.significant) == (pytest.approx(1.5), 12, True)
    assert "They also differ in harness" in series.warnings[0]
