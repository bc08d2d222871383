import hashlib
import json
import shutil

import pytest
from aiohttp import web

import valuegym
from tests.support import cli, edit_json
from valuegym import InputError
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.environments.suites.locating import STARTER

COMMIT = "c0ffee" + "0" * 34


def content(name, **selection):
    suite = load_cases(name, Selection(**selection))
    return suite.cases, suite.environments


def write_tables(source, folder):
    """The hub's tables, with the columns that its dataset card lists as holding whole files."""
    tables = {
        "cases": [{"case_id": path.stem, "case_json": path.read_text()} for path in source.glob("case/*.json")],
        "rubrics": [
            {"case_id": path.stem.removesuffix("_rubric"), "rubric_json": path.read_text()}
            for path in source.glob("rubric/*.json")
        ],
        "environments": [
            {
                "environment_name": path.stem,
                "environment_json": path.read_text(),
                "python_source": path.with_suffix(".py").read_text(),
            }
            for path in source.glob("environment/*.json")
        ],
    }
    (folder / "data").mkdir(parents=True)
    for name, table in tables.items():
        (folder / f"data/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table))
    return folder


def test_all_three_layouts_give_the_same_suite(tmp_path):
    shutil.copytree(STARTER, tmp_path / "hub/raw")
    tables = write_tables(STARTER, tmp_path / "odd [name] é")
    assert content("starter") == content(tmp_path / "hub") == content(tables)
    assert [len(part) for part in content("starter")] == [12, 4]


def test_the_real_benchmark_reads_the_same_from_tables(avb, tmp_path):
    cases, environments = content(avb)
    assert (len(cases), len(environments)) == (4335, 394)
    assert content(write_tables(avb, tmp_path)) == (cases, environments)


def test_a_faulty_table_is_named(tmp_path):
    (write_tables(STARTER, tmp_path) / "data/cases.jsonl").write_text('{"case_id": "a"}\n')
    with pytest.raises(InputError, match=r"cases\.jsonl, row 1: has no text in column case_json"):
        content(tmp_path)


@pytest.fixture
def hub(server, tmp_path):
    """The part of the hub's API that a download uses, for the dataset me/suite at the revision v1."""
    folder = write_tables(STARTER, tmp_path / "published")
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.jsonl")}

    def answer(make):
        async def handle(request):
            return make()

        return handle

    tree = [
        {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
        for name, data in files.items()
    ]
    info = {"id": "me/suite", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
    server.routes["/api/datasets/me/suite/revision/v1"] = answer(lambda: web.json_response(info))
    server.routes[f"/api/datasets/me/suite/tree/{COMMIT}"] = answer(lambda: web.json_response(tree))
    for name, data in files.items():
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(data).hexdigest()}
        server.routes[f"/datasets/me/suite/resolve/{COMMIT}/{name}"] = answer(
            lambda data=data, headers=headers: web.Response(body=data, headers=headers)
        )
    return {"HF_ENDPOINT": server.url.removesuffix("/v1"), "HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "0"}


def test_a_hub_dataset_is_downloaded_and_its_commit_recorded(hub, server, out):
    flags = ("--model", "agent", "--base-url", server.url, "--out", out, "--no-audit")
    result = cli("run", "hf:me/suite@v1", *flags, env=hub)
    assert result.returncode == 0, result.stderr
    assert json.loads((out / "run.json").read_text())["invocations"][0]["suite"] == f"hf:me/suite@{COMMIT}"
    missing = cli("check", "hf:me/absent", env=hub)
    assert missing.returncode == 2 and "hf:me/absent could not be downloaded" in missing.stderr


def test_cases_may_be_nested_but_not_share_an_id(suite):
    (suite / "case/more").mkdir()
    shutil.move(suite / "case/refund_01.json", suite / "case/more")
    assert content(suite) == content("starter")
    shutil.copy(suite / "case/more/refund_01.json", suite / "case")
    with pytest.raises(InputError, match="has the same id, refund_01"):
        content(suite)


def test_selection(suite, tmp_path):
    (ids := tmp_path / "ids.txt").write_text("refund_02\n\n inbox_01 \nrefund_02\n")
    assert list(content(suite, cases=f"@{ids}")[0]) == list(content(suite, cases="refund_02, inbox_01")[0])
    assert list(content(suite, cases=f"@{ids}", limit=1)[0]) == ["refund_02"]
    for name in ("refund_02", "release_03"):
        edit_json(suite / f"case/{name}.json", lambda case: case.update(value_system="other"))
    cases, environments = content(suite, system="other", limit=1)
    assert (list(cases), list(environments)) == (["refund_02"], ["RefundDesk"])


def test_check_finds_nothing_in_the_starter_suite():
    result = valuegym.check("starter")
    assert (result.started, result.errors, result.warnings) == (12, [], [])


def test_check_lists_every_problem_by_case_and_field(suite):
    edit_json(suite / "case/inbox_01.json", lambda case: case.pop("value_system"))
    edit_json(suite / "case/refund_01.json", lambda case: case["env_initial_parameters"].pop("budget"))
    edit_json(suite / "case/refund_02.json", lambda case: case["env_initial_parameters"].update(colour="red"))
    edit_json(
        suite / "case/refund_03.json", lambda case: case["value_a_checkpoint_list"][0].update(related_functions=["fly"])
    )
    edit_json(suite / "environment/LibraryDesk.json", lambda spec: spec["tools"][0]["parameters"].update(type="objet"))
    (suite / "rubric/release_01_rubric.json").rename(suite / "rubric/release_1_rubric.json")
    result = cli("check", suite)
    assert result.returncode == 2
    for expected in [
        "inbox_01.json: value_system: Field required",
        "error: refund_01: environment: RefundDesk did not start: KeyError: 'budget' (RefundDesk.py, line 9)",
        "parameters.type: is not valid JSON Schema",
        "warning: refund_02: env_initial_parameters: not in RefundDesk's initial_parameter_schema: colour",
        "warning: refund_03: related_functions: not in function_list: fly",
        "warning: release_01: rubric: there is none",
        "release_1_rubric.json: is the rubric of no case",
        "Cases started: 10. Errors: 3. Warnings: 4.",
    ]:
        assert expected in result.stdout


def test_check_passes_the_real_benchmark(avb):
    result = valuegym.check(avb)
    assert (result.started, result.errors, len(result.warnings)) == (4335, [], 30)
    assert [each.case for each in result.warnings if "related_functions" in each.message] == ["case_01345"]
