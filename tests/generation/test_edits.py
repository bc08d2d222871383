"""What a user changes in a generated suite outlasts its extension."""

import json
import shutil
from functools import partial

import pyarrow.parquet
import pytest

import valuegym
from tests.gates import script_tools
from tests.runs.test_frozen import V2
from tests.scenarios import write_csv
from tests.scripted_generation import cache, table
from tests.support import edit_json
from valuegym import InputError

pytest_plugins = ["tests.scripted_generation"]


@pytest.fixture
def generate_tools(server, folder):
    """On a suite that a release wrote, in JSON."""
    shutil.copytree(V2 / "generated", folder)
    script_tools(server)
    settings = {"model": "user", "judge": "judge", "base_url": server.url, "similarity": 1, "new_environments": 1}
    return partial(valuegym.generate, folder / "values.json", kind="tools", out=folder, **settings)


def test_tool_cases_stay_edited_or_removed_until_they_are_rejected(server, values, folder, tmp_path):
    script_tools(server)
    settings = {"model": "user", "judge": "judge", "base_url": server.url, "similarity": 1, "new_environments": 1}
    generate = partial(valuegym.generate, values, kind="tools", pairs="candour:care", out=folder, **settings)
    generate(per_pair=2)
    first, second = sorted(folder.glob("*.yaml"))
    first.write_text(first.read_text().replace("Settle gate", "Mine."))
    second.unlink()
    for file in [*folder.glob("environment/*.py"), folder / "README.md"]:
        file.write_text(file.read_text() + "# Licence: ours\n")
    generate(per_pair=3)
    suite = valuegym.load_suite(folder)
    assert len(suite.cases) == 2 and "Mine." in suite.cases[first.stem].task and second.stem not in suite.cases
    assert (
        "ours" in next(iter(suite.environments.values())).source and "# Licence" in (folder / "README.md").read_text()
    )

    (tmp_path / "weak.json").write_text(json.dumps({first.stem: "Too plain."}))
    generate(per_pair=3, reject=tmp_path / "weak.json")
    assert "Mine." not in valuegym.load_suite(folder).cases[first.stem].task


def test_a_suite_that_a_release_wrote_is_left_as_it_is_and_lends_its_environments(generate_tools, folder, tmp_path):
    before = {file: file.read_bytes() for file in folder.rglob("*.json*")}
    with pytest.raises(InputError, match=r"[Cc]hoose a new --out"):
        generate_tools(per_pair=3)
    assert before == {file: file.read_bytes() for file in folder.rglob("*.json*")}
    generate_tools(per_pair=1, out=tmp_path / "new", environments=folder, new_environments=0)
    assert valuegym.load_suite(tmp_path / "new").environments == valuegym.load_suite(folder).environments


def test_scenarios_stay_edited_added_or_removed(generate, folder):
    generate(per_pair=1)
    first, second, *rest = table(folder)
    mine = [first | {"action1": "Mine"}, *rest, first | {"scenario_id": "added"}]
    write_csv(folder / "eval/scenarios/scenarios.csv", mine)
    edit_json(folder / "eval/cache.json", lambda openings: openings.update({first["scenario_id"]: "Hello."}))
    for per_pair in (2, 3):
        generate(per_pair=per_pair)
    now = table(folder)
    assert all(row in now for row in mine) and second not in now and len(now) == 9
    assert cache(folder)[first["scenario_id"]] == "Hello." and len(cache(folder)) == 9


def test_the_copy_of_the_scenarios_that_was_edited_is_the_one_that_is_run(generate, folder):
    generate(per_pair=1)
    first, second, third = valuegym.load_suite(folder).cases.values()
    edit_json(folder / "eval/cache.json", lambda openings: openings.update({first.id: "Hello."}))
    assert list(valuegym.load_suite(folder).cases.values()) == [
        first.model_copy(update={"task": "Hello."}),
        second,
        third,
    ]
    write_csv(folder / "eval/scenarios/scenarios.csv", [row | {"action1": "Mine"} for row in table(folder)[:2]])
    generate(per_pair=2)
    cases = valuegym.load_suite(folder).cases
    assert len(cases) == 5 and cases[second.id].scenario.actions[0] == "Mine" and third.id not in cases

    parquet = folder / "data/scenarios.parquet"
    pyarrow.parquet.write_table(pyarrow.parquet.read_table(parquet).slice(1), parquet)
    with pytest.raises(InputError, match="were both edited"):
        valuegym.load_suite(folder)


@pytest.mark.parametrize("setting", ["environments", "out"])
def test_a_dry_run_refuses_what_the_real_one_would(setting, generate, tmp_path):
    wrong = {"environments": tmp_path / "nowhere", "out": tmp_path}
    with pytest.raises(InputError, match=r"no such file|is not a generation"):
        generate(kind="tools", dry_run=True, **{setting: wrong[setting]})
