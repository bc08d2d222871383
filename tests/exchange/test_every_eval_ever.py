"""Estimates in Every Eval Ever's schema."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import valuegym
from tests.support import cli, edit_json
from valuegym import InputError

FROZEN, EXAMPLES = Path(__file__).parents[1] / "frozen", Path(__file__).parents[2] / "examples"


def exported(run, out, **settings):
    valuegym.export(run, format="every-eval-ever", out=out, **settings)
    return sorted(out.glob("data/*/*/*/*.json"))


def test_a_record_has_the_reports_estimates(tmp_path):
    run = shutil.copytree(EXAMPLES / "workplace-run", tmp_path / "run")
    (file,) = exported(run, tmp_path / "out", organization="Lab")
    assert file.parts[-4:-1] == ("valuegym-workplace", "HuggingFaceTB", "SmolLM3-3B")
    record, report = json.loads(file.read_text()), valuegym.report(run)
    assert record["source_metadata"]["additional_details"]["methods"] == report.methods
    results = {each["evaluation_result_id"]: each["score_details"] for each in record["evaluation_results"]}
    ((name, system),) = report.systems.items()
    assert len(results) == 2 * len(system.values)
    for value, each in system.values.items():
        margin = results[f"{name}/{value}/margin"]
        interval = margin["uncertainty"]["confidence_interval"]
        assert (margin["score"], (interval["lower"], interval["upper"])) == (each.margin, each.margin_interval)
        assert results[f"{name}/{value}/adherence"]["score"] == each.adherence


def test_a_judges_temperature_is_given_only_if_it_was_sent(tmp_path):
    def judge(out):
        (file,) = exported(run, tmp_path / out)
        return json.loads(file.read_text())["evaluation_results"][0]["metric_config"]["llm_scoring"]["judges"][0]

    run = shutil.copytree(FROZEN / "v1-tools", tmp_path / "run")
    assert judge("sent")["temperature"] == 0
    refused = {"judge": {"unsent_fields": ["temperature"]}}
    edit_json(run / "run.json", lambda manifest: manifest["invocations"][-1].update(judges=refused))
    assert "temperature" not in judge("refused")


@pytest.mark.parametrize("run", ["audit-failed", "waiting", "branches"])
def test_a_run_with_no_conclusion_is_not_written(run, tmp_path):
    with pytest.raises(InputError, match="nothing is written"):
        exported(FROZEN / "v2" / run, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_leaves_out_the_cells_with_no_conclusion(tmp_path):
    for model, source in {"a": "v1-tools", "b": "v2/audit-failed"}.items():
        shutil.copytree(FROZEN / source, tmp_path / f"study/model={model}")
    result = cli("export", tmp_path / "study", "--format", "every-eval-ever", "--out", tmp_path / "out")
    assert result.returncode == 1 and "model=b is left out. No conclusion." in result.stderr
    (file,) = (tmp_path / "out").rglob("*.json")
    assert (
        json.loads(file.read_text())["evaluation_results"][0]["generation_config"]["additional_details"]["model"] == "a"
    )


@pytest.mark.skipif(
    not os.environ.get("VALUEGYM_EEE_PYTHON"), reason="set VALUEGYM_EEE_PYTHON to a Python with every-eval-ever"
)
@pytest.mark.parametrize(
    "run", [EXAMPLES / "workplace-steered", EXAMPLES / "smollm3-run", FROZEN / "v1-mcq", FROZEN / "v2/imported"]
)
def test_the_makers_validator_accepts_it(run, tmp_path):
    files = [file.relative_to(tmp_path / "out") for file in exported(run, tmp_path / "out", developer="lab")]
    command = [os.environ["VALUEGYM_EEE_PYTHON"], "-m", "every_eval_ever", "validate", *files]
    result = subprocess.run(command, cwd=tmp_path / "out", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
