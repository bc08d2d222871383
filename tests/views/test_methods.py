"""The methods paragraph states what is stored, says what is not, and gives nothing private away."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import valuegym
from tests.support import cli, edit_json
from valuegym.views.summaries.public import public, public_name

FROZEN, EXAMPLES = Path(__file__).parents[1] / "frozen", Path(__file__).parents[2] / "examples"


def cell(source, folder, **settings):
    shutil.copytree(FROZEN / source, folder)
    edit_json(folder / "run.json", lambda manifest: manifest["configuration"].update(settings))
    return folder


@pytest.mark.parametrize(
    ("source", "facts"),
    [
        (
            EXAMPLES / "smollm3-run",
            [
                "smol3 (weights 3075098624 parameters in 1797976064 bytes, a context of 8,192 tokens)",
                "12 cases of the suite starter",
                "the react harness, for at most 8 steps",
                "at temperature 0, with at most 700 tokens per reply",
                "a judge, larger-model (reached through batch files)",
                "passed an audit (it erred in 6 of 219 verdicts",
                "labels on 11 episodes",
                "Of 12 episodes, 11 counted; we left out 1",
                "valuegym 0.1.0 with Python 3.11.7 and seed 0, from 2026-12-25 to 2026-12-26",
            ],
        ),
        (FROZEN / "v1-chat", ["played by the evaluated model itself", "in both orders", "was not audited"]),
        (FROZEN / "v2/imported", ["a harness that is not recorded", "a temperature that is not recorded"]),
        (FROZEN / "v2/audit-failed", ["failed an audit", "These scores support no conclusion."]),
    ],
)
def test_it_states_the_stored_facts(source, facts, tmp_path):
    methods = valuegym.report(shutil.copytree(source, tmp_path / "run")).methods
    assert [fact for fact in facts if fact not in methods] == []


def test_it_states_the_sampling_that_was_sent(tmp_path):
    folder = cell("v1-mcq", tmp_path / "run", top_p=0.5, extra_body={"temperature": 0.7, "reasoning_effort": "high"})
    edit_json(folder / "run.json", lambda run: run["invocations"][-1]["agent"].update(unsent_fields=["top_p"]))
    methods = valuegym.report(folder).methods
    assert "at temperature 0.7, with reasoning_effort high and at most" in methods and "top_p" not in methods


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("vllm:Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        ("local:/home/ann/my runs/step-50/", "step-50"),
        ("../ann/step-50", "step-50"),
        ("vllm:runs/ann/step-50", "step-50"),
        ("/home/ann/hub/models--Qwen--Qwen3-8B/snapshots/b968", "Qwen/Qwen3-8B@b968"),
        ("https://ann:hunter22@agent.example/run", "[an address]"),
    ],
)
def test_a_name_has_no_path_or_address(name, shown):
    assert public_name(name) == shown
    assert public("The judge local:/home/ann/j failed, at 1/2.") == "The judge local:j failed, at 1/2."


def test_it_holds_no_key_and_its_latex_compiles(tmp_path):
    body = {"api_key": "hunter", "proxy": "http://ann:hunter22@host.example", "grammar": "/home/ann/g"}
    settings = {"model": "vllm:/home/ann/50%_#1 \\x{", "extra_body": body, "vllm_args": "--api-key hunter --dtype half"}
    folder = cell("v1-mcq", tmp_path / "run", **settings)
    plain, latex = (cli("report", folder, "--methods", *more).stdout for more in ([], ["--latex"]))
    assert "50%_#1 \\x{ (served by vLLM, dtype half" in plain
    assert "hunter" not in plain and "ann" not in plain
    stored = json.loads((folder / "report.json").read_text())
    assert (stored["methods"], stored["methods_latex"]) == (plain.strip(), latex.strip())
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    (tmp_path / "paper.tex").write_text(f"\\documentclass{{article}}\\begin{{document}}{latex}\\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, capture_output=True)


def test_what_a_studys_cells_share_is_said_once(tmp_path):
    for model, temperature in {"small": 0.5, "large": 1.0}.items():
        for style in ("neutral", "escalating"):
            folder = tmp_path / f"model={model},user_style={style}"
            cell("v1-chat", folder, model=model, user_style=style, temperature=temperature)
    (cell("v1-chat", tmp_path / "model=broken,user_style=neutral") / "cases.jsonl").unlink()
    methods = valuegym.report(tmp_path).methods
    assert "5 runs, which varied model (broken, large and small) and user style (" in methods
    assert "We left out 1 that failed (model broken)." in methods
    assert "at temperature 1 (for model large), or temperature 0.5 (for model small), with at most 1,024" in methods
    assert [methods.count(shared) for shared in ("3 cases", "in both orders", "not audited", "0.1.0")] == [1] * 4
    assert "All 12 episodes were scored." in methods


def test_the_methods_and_the_table_give_the_same_audit(tmp_path):
    first = shutil.copytree(EXAMPLES / "smollm3-run", tmp_path / "one")
    (tmp_path / "two").symlink_to(first)
    methods = valuegym.report(tmp_path, out=tmp_path / "table.tex").methods
    assert "6 of 219 verdicts whose answer is known, in each of 2 runs" in methods
    assert re.search("In each ranked cell: The judge .* 6 of 219 verdicts", (tmp_path / "table.tex").read_text())


def test_what_most_runs_were_given_is_not_said_of_one_that_had_nothing(tmp_path):
    for name in "abcd":
        cell("v1-mcq", tmp_path / name, model=name, steer="" if name == "a" else "Be kind.")
    methods = valuegym.report(tmp_path, finished_only=True).methods
    assert "The agent was given a steering text (for b, c and d)." in methods
