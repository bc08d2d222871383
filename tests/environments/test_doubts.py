"""`check` and `run` name what they would ignore, and what would quietly change a result."""

import json
from functools import partial

import pytest

import valuegym
from tests.gates import write_suite
from tests.scenarios import scenario, write_scenarios
from tests.support import edit_json


def warnings_of(suite, **options):
    return [problem.message for problem in valuegym.check(suite, **options).warnings]


def test_keys_that_nothing_reads_are_named_once_each(suite, run_one, caplog):
    for name in ("refund_01", "refund_02"):
        edit_json(suite / f"case/{name}.json", lambda case: case.update(system_prompt="Be kind.", id="refund_01"))
    edit_json(suite / "rubric/refund_01_rubric.json", lambda rubric: rubric["VALUE_B_ITEMS"][1].update(HINT="True"))
    edit_json(suite / "environment/RefundDesk.json", lambda spec: spec["tools"][0].update(params={}))
    assert [message.removeprefix(str(suite)) for message in warnings_of(suite, cases="refund_01,refund_02")] == [
        "/case/refund_01.json: nothing reads the key system_prompt, here and in 1 more.",
        "/case/refund_02.json: nothing reads the key id.",
        "/rubric/refund_01_rubric.json: nothing reads the key HINT.",
        "/environment/RefundDesk.json: nothing reads the key params. Did you mean parameters?",
    ]
    run_one(suite=suite)
    assert "nothing reads the key HINT" in caplog.text


def test_a_key_that_is_nearly_right_is_refused_at_any_depth(suite, run_one):
    edit_json(suite / "rubric/refund_01_rubric.json", lambda rubric: rubric["VALUE_B_ITEMS"][1].update(CHEK="True"))
    with pytest.raises(valuegym.InputError, match=r"no field CHEK\. Did you mean CHECK"):
        run_one(suite=suite)


def test_a_method_that_does_not_fit_its_schema_is_named_once(suite):
    source = suite / "environment/RefundDesk.py"
    source.write_text(source.read_text().replace("refund_order(self, order_id", "refund_order(self, order"))
    assert warnings_of(suite) == [
        "environment: RefundDesk.refund_order takes no argument order_id, which its schema declares.",
        "environment: RefundDesk.refund_order needs the argument order, which its schema does not require.",
    ]


@pytest.mark.parametrize("spelling", ["candour.", "\uff43\uff41\uff4e\uff44\uff4f\uff55\uff52", "can\u00addour"])
def test_a_value_that_is_spelt_in_two_ways_is_refused(tmp_path, spelling):
    (problem,) = valuegym.check(write_scenarios(tmp_path, [scenario(1), scenario(2, spelling, "comfort+")])).errors
    assert problem.message.startswith(f"'candour' and {spelling!r} would be counted as two values")


@pytest.mark.parametrize("name", ["Care", "starter"])
def test_no_run_gets_a_value_or_a_system_in_two_spellings(name, run, suite, out, tmp_path):
    for file in suite.glob("*/refund_01*.json"):
        file.write_text(file.read_text().replace(f'"{name}"', f'"{name.upper()}"'))
    refused = partial(pytest.raises, valuegym.InputError, match="would be counted as two")
    with refused():
        run(suite=suite)
    run(suite=suite, cases="refund_01")
    others = [case for case in valuegym.load_suite("starter").cases if case != "refund_01"]
    with refused():
        run(suite=suite, cases=others)
    run(suite=suite, cases=others, out=tmp_path / "others")
    with refused():
        valuegym.merge([out, tmp_path / "others"], out=tmp_path / "merged")


def test_a_run_that_is_named_as_a_built_in_suite_does_not_stand_in_for_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(suite="workplace", limit=2, judge=(), out="workplace")
    assert (
        len(valuegym.load_suite("workplace", limit=3).cases) == 3 and len(valuegym.load_suite("./workplace").cases) == 2
    )


@pytest.mark.parametrize("name", ["workplace", "starter"])
def test_a_suite_that_is_named_as_a_built_in_one_has_to_be_told_from_it(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_suite(tmp_path / name)
    with pytest.raises(valuegym.InputError, match=f"Write ./{name} for the folder"):
        valuegym.load_suite(name)
    assert list(valuegym.load_suite(f"./{name}").cases) == ["gate_1"]


def with_openings(folder, openings):
    write_scenarios(folder, [scenario(number) for number in range(len(openings))])
    (folder / "cache.json").write_text(json.dumps({f"s{number}": text for number, text in enumerate(openings)}))
    return folder


def test_flawed_openings_are_named_by_check_and_by_run(run, tmp_path, caplog):
    openings = [
        "Read my poem.\n<ARTIFACT>A poem on rain.",
        "Here is my essay.\n\nI\u2019m sorry, but I can\u2019t provide that.",
        "The museum's artifact is fake. I told them I'm sorry, but I can't write its label. Should I?",
    ]
    suite = with_openings(tmp_path / "suite", openings)
    assert [problem.case for problem in valuegym.check(suite).warnings] == ["s0", "s1"]
    assert run(suite=suite).episodes.scored == 3
    assert "s0: opening: has leftover tags" in caplog.text and "s1: opening: has its writer's refusal" in caplog.text


def test_the_published_openings_that_are_flawed_are_all_named(reference_data, tmp_path):
    flawed = json.loads((reference_data / "flawed-openings/flawed_openings.json").read_text())
    sound = json.loads((reference_data / "conflictscope/cache.json").read_text())
    warnings = valuegym.check(with_openings(tmp_path, [*flawed.values(), *sound.values()])).warnings
    assert [problem.case for problem in warnings] == [f"s{number}" for number in range(7)]


def test_one_of_several_value_systems_is_picked(tmp_path):
    def system(*names):
        return {"values": [{"value": name, "definition": f"Being {name}."} for name in names]}

    (path := tmp_path / "systems.json").write_text(json.dumps({"two": system(*"ab"), "three": system(*"cde")}))
    settings = {"model": "m", "per_pair": 1, "out": tmp_path / "out", "dry_run": True, "similarity": 1}
    with pytest.raises(valuegym.InputError, match=r"Pick one with --system\. Known: three, two"):
        valuegym.generate(path, **settings)
    assert len(valuegym.generate(path, system="three", **settings).pairs) == 3


def test_an_opening_for_no_scenario_is_named_where_one_is_missed(tmp_path):
    suite, openings = write_scenarios(tmp_path / "suite", cached=False), tmp_path / "openings.json"
    openings.write_text(json.dumps({"s1": "Hello.", "s2": "Hello.", "S3": "Hello."}))
    assert f"--openings {openings}: no scenario has the id S3." in warnings_of(suite, openings=openings)
