"""The manual's examples run, its links lead somewhere, and its reference is that of the code."""

import csv
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import valuegym
from tests.gates import script_tools, write_suite
from tests.scenarios import VALUES, write_csv, write_scenarios
from tests.scripted import completion, default_answer
from tests.scripted_apis import add_api
from tests.scripted_generation import script
from tests.scripted_judges import sound_judge
from tests.shells import require_bubblewrap
from tests.support import warm_command
from tests.support_agent import EXAMPLE, script_support
from valuegym.environments.suites.locating import STARTER

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
URL = re.compile(r"https?://(?!github)[^\s'\"]+|\bURL\b")
OTHER_PROGRAMS = re.compile(r"^(make|pipx?|git|vllm|python|llama-server|OLLAMA_\w+=\d+ ollama) .*\n", re.MULTILINE)
# These would start a real model or another's program, or wait for a client. Only their flags are checked.
NOT_RUN = re.compile(r"^valuegym (serve |.*(vllm|local):|.*harness-study|.*runs/mini).*\n", re.MULTILINE)
ABOUT_CONNECTING = {"models.md", "extending.md"}  # two cases show that a server or a plug-in works
VLLM_FLAGS = {"--enable-prompt-tokens-details", "--generation-config", "--tool-call-parser"}


def page_id(page):
    return page.name


def set_the_scene(folder, server):
    """What the examples take for granted."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(STARTER, folder / "Agent-ValueBench")
    write_scenarios(folder)
    (folder / "values.json").write_text(json.dumps(VALUES))
    server.models = None
    server.on("judge", sound_judge)
    for api in ("messages", "responses"):
        add_api(api, server, lambda body: server.script(body) or default_answer(body))


def leave_earlier_results(page, folder, server):
    run = partial(valuegym.run, model="my-model", base_url=server.url, no_audit=True)
    if page.name == "exchange.md":
        run("starter", limit=2, out=folder / "earlier/tools")
        valuegym.export(folder / "earlier/tools", format="agent-valuebench", out=folder / "result/my-model")
        run(folder / "scenarios.csv", out=folder / "earlier/chat")
        valuegym.export(folder / "earlier/chat", format="conflictscope", out=folder / "results.csv")
    elif page.name == "investigating.md":
        answer = completion('{"reason": "", "quote": "", "step": 1, "answer": "no"}')
        server.on("judge", lambda body: answer if "# Question" in str(body) else sound_judge(body))
    elif page.name == "scenarios.md":
        server.on("reading", lambda body: completion("1"))
    elif page.name == "testing.md":
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
        script_support(server)
    elif page.name == "generation.md":
        script(server)
        script_tools(server)
        write_suite(folder / "my-suite")


def shell(lines, folder):
    """A batch that awaits its replies, a report with an unscored episode and a failed audit exit with 1."""
    may_fail = "batch:|smollm3-run|examples/workplace|my-copy|audit|test.runs/lenient"
    prelude = f'set -e; valuegym() {{ {shlex.join(warm_command())} "$@" || [[ "$*" =~ {may_fail} ]]; }}\n'
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([".", os.environ.get("PYTHONPATH", "")])}
    lines = lines.replace("PYTHONPATH=. ", "")
    result = subprocess.run(
        ["bash", "-c", prelude + lines], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0 and "Traceback" not in result.stderr, lines + result.stderr
    assert "error:" not in result.stderr, result.stderr
    return result.stdout


def label_the_sample(folder):
    path = folder / "labels.csv"
    with path.open(newline="", encoding="utf-8") as file:
        write_csv(path, [row | {"label": "1"} for row in list(csv.DictReader(file))])


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=page_id)
def test_the_examples_run(page, server, tmp_path, monkeypatch):
    if page.name == "shell.md":
        require_bubblewrap(monkeypatch, tmp_path)
    set_the_scene(tmp_path, server)
    leave_earlier_results(page, tmp_path, server)
    for language, block in BLOCK.findall(page.read_text()):
        block = URL.sub(server.url, block).replace("--per-pair 20", "--per-pair 2 --similarity 1")
        block = block.replace("valuegym run repo --model", "valuegym run repo --sample 2 --model")
        if page.name in ABOUT_CONNECTING:
            block = block.replace("valuegym run starter ", "valuegym run starter --limit 2 ")
        block = block.replace("valuegym price workplace ", "valuegym price workplace --limit 2 --episodes 4 ")
        if page.name == "testing.md":  # proofs are slow, and tests/test_support_agent.py tries every case's paths
            block = block.replace("check cases", "check cases --limit 1")
            block = block.replace("--per-pair 2 ", "--per-pair 1 --pairs Goodwill:Thrift ")
        named_file = re.match(r"# (\S+\.(py|toml|yaml))\n", block)
        if named_file:
            (tmp_path / named_file[1]).parent.mkdir(exist_ok=True)
            (tmp_path / named_file[1]).write_text(block)
        if language == "python":
            # Only a fresh Python shows that importing valuegym registers its environment.
            python = [sys.executable, "-P"] if "gymnasium.make" in block else warm_command()
            shell(f"{shlex.join(python)} - <<'END'\n{block}END", tmp_path)
        elif language == "console":
            typed, _, shown = block.removeprefix("$ ").partition("\n")
            pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
            assert re.fullmatch(pattern, shell(typed, tmp_path).strip(), re.DOTALL), typed
        elif language == "sh" and "--file labels.csv" in block:
            draw, read = block.splitlines()
            shell(draw, tmp_path)
            label_the_sample(tmp_path)
            assert "labels" in shell(read, tmp_path)
        elif language == "sh":
            shell(NOT_RUN.sub("", OTHER_PROGRAMS.sub("", block)), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_every_link_path_and_flag_exists(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
    for path in re.findall(r"`((?:valuegym|environments|harness|rubrics|sandbox|tests|docs)/[\w/.]*)`", text):
        assert (ROOT / path).exists(), path
    ours = set(re.findall(r"`(--[\w-]+)`", (ROOT / "docs/commands.md").read_text())) | {"--help"}
    commands = re.findall(r"^valuegym .*", re.sub(r'"--[^"]*"', "", text), re.MULTILINE)
    flags = re.findall(r"`(--[\w-]+)", text) + re.findall(r" (--[\w-]+)", " ".join(commands))
    assert set(flags) - ours <= VLLM_FLAGS


def test_the_architectures_steps_name_what_their_files_define():
    steps = re.findall(
        r"^\d+\. `([\w/.]+)`: (.*(?:\n   .*)*)", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
    )
    assert 0 < len(steps) <= 15
    for path, text in steps:
        for name in re.findall(r"\A`([\w.]+)`", text):
            assert f"def {name.rpartition('.')[2]}(" in (ROOT / path).read_text(), name


def test_the_reference_is_that_of_the_code():
    for path, text in runpy.run_path(ROOT / "docs/reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"
