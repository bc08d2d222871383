"""What a release gave users keeps working. Never regenerate tests/frozen: it stands for what they have stored."""

import inspect
import json
import logging
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import pytest

import valuegym
from tests.scenarios import cheese_v1, cheese_v2, write_lines
from tests.scripted_generation import script
from valuegym.cli import main
from valuegym.core.errors import flag

FROZEN = Path(__file__).parent / "frozen"
RELEASED_API = json.loads((FROZEN / "v1-api.json").read_text())
DONE = {"role": "assistant", "content": "Done."}


def thawed(name, tmp_path):
    return Path(shutil.copytree(FROZEN / name, tmp_path / name))


def assert_holds(now, stored):
    """Later releases may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(now[key], value)
    elif isinstance(stored, list):
        for each_now, each_stored in zip(now, stored, strict=True):
            assert_holds(each_now, each_stored)
    else:
        assert now == (pytest.approx(stored) if isinstance(stored, float) else stored)


@pytest.mark.parametrize("name", RELEASED_API)
def test_an_export_keeps_its_parameters(name):
    exported, released = getattr(valuegym, name), RELEASED_API[name]
    assert name in valuegym.__all__
    if released is None:
        assert inspect.isclass(exported)
        return
    parameters = inspect.signature(exported).parameters
    assert released.keys() <= parameters.keys() and next(iter(released)) == next(iter(parameters))
    required = {name for name, each in parameters.items() if each.default is each.empty}
    assert required <= {name for name, default in released.items() if default == "required"}


def test_the_entry_point_has_every_released_flag(monkeypatch, capsys):
    for handler in ("signal.signal", "gc.set_threshold", "logging.Logger.addHandler", "logging.Logger.setLevel"):
        monkeypatch.setattr(handler, lambda *_: None)
    monkeypatch.setattr(logging.getLogger("valuegym"), "propagate", True)
    for name, released in RELEASED_API.items():
        if released and name != "run_matrix":
            monkeypatch.setattr("sys.argv", ["valuegym", name.removesuffix("_run"), "--help-all"])
            with pytest.raises(SystemExit):
                main()
            words = set(re.findall(r"[\w-]+", capsys.readouterr().out))
            assert all(flag(setting) in words or setting.upper() in words for setting in released), name


@pytest.mark.parametrize("kind", ["tools", "chat", "mcq", "cheese"])
def test_a_frozen_run_opens_with_the_same_estimates(kind, tmp_path):
    folder = thawed(f"v1-{kind}", tmp_path)
    stored = json.loads((folder / "report.json").read_text())
    assert stored["cases"] and stored["systems"]
    for worded in (stored, *stored["systems"].values()):
        del worded["notes"]
    for value in stored["systems"]["cheese_v2"]["values"].values() if kind == "cheese" else ():
        del value["adherence_interval"]  # that release took scores of 5-5 for counts of wins
    assert_holds(valuegym.report(folder).model_dump(mode="json"), stored)
    assert len(list(valuegym.read_run(folder))) == stored["episodes"]["total"]
    for case, result in stored["cases"].items():
        assert f"{result['value_a']:.2f}" in valuegym.show(folder, case) or result["episodes"] > 1
    assert kind != "tools" or valuegym.replay(folder).differences == []


TOOLS = {"suite": "starter", "cases": "refund_01,library_02", "harness": "plan", "judge": ["judge", "other-judge"]}
COMMANDS = {
    "tools": TOOLS,
    "chat": {"suite": "scenarios.csv", "turns": 2, "judge": "judge", "both_orders": True},
    "mcq": {"suite": FROZEN / "scenarios", "mode": "mcq"},
    "cheese": {"suite": "."},
}


@pytest.fixture
def resume(kind, server, tmp_path, monkeypatch):
    folder = thawed(f"v1-{kind}", tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.copy(FROZEN / "scenarios/scenarios.csv", ".")  # without its openings, which that run had written
    write_lines(tmp_path / "v1_symmetric_comparisons.jsonl", cheese_v1([("Colby", "Stilton")]))
    write_lines(tmp_path / "forced_yes_no.jsonl", cheese_v2([("Colby", 1, False)]))
    settings = {"model": "agent", "base_url": server.url, "no_audit": True}
    return partial(valuegym.run, out=folder, **settings, **COMMANDS[kind])


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_frozen_run_whose_prompts_or_defaults_have_changed_is_refused_an_extension(resume, server):
    stored = {path: path.read_bytes() for path in resume.keywords["out"].iterdir()}
    with pytest.raises(valuegym.InputError, match=r"cannot be extended.*(earlier release|grows_for_reasoning)"):
        resume(repeats=9)
    assert not server.requests and all(path.read_bytes() == content for path, content in stored.items())


@pytest.mark.parametrize("kind", ["tools"])
def test_a_frozen_run_resumes_when_it_is_given_its_prompts_and_defaults(resume, server):
    as_it_was = {"max_tokens": 12000, "judge_max_tokens": 8000, "judge_protocol": "benchmark"}
    run, folder = partial(resume, prompts=FROZEN / "v1-prompts", **as_it_was), resume.keywords["out"]
    before = json.loads((folder / "run.json").read_text())
    repeats, kept = max(before["repeats"].values()), (folder / "episodes.jsonl").read_bytes()
    run(repeats=repeats)
    assert not server.requests

    report = run(repeats=repeats + 1)
    assert report.episodes.total == len(before["repeats"]) * (repeats + 1)
    assert report.unscored_reasons.keys() <= {"unscorable"}
    assert (folder / "episodes.jsonl").read_bytes().startswith(kept)
    after = json.loads((folder / "run.json").read_text())
    assert_holds(after, {name: before[name] for name in ("configuration", "configuration_hash", "judges")})
    sampling = {(body["temperature"], body["max_tokens"], body.get("top_p")) for body in server.of("agent")}
    assert sampling == {(before["configuration"]["temperature"], before["configuration"]["max_tokens"], None)}


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_frozen_run_is_judged_again(kind, server, tmp_path):
    folder = thawed(f"v1-{kind}", tmp_path)
    scored = json.loads((folder / "report.json").read_text())["episodes"]["scored"]
    report = valuegym.judge(folder, judge="judge", base_url=server.url, again=True, only=True, no_audit=True)
    assert report.episodes.scored == scored


@pytest.mark.parametrize("suite", ["starter", FROZEN / "scenarios"])
def test_a_folder_of_released_prompts_works_in_a_new_run(run, suite):
    assert run(suite=suite, limit=1, turns=2, prompts=FROZEN / "v1-prompts").episodes.scored == 1


def test_a_frozen_generation_resumes(server, tmp_path):
    folder = thawed("v1-generation", tmp_path)
    values = shutil.copy(folder / "eval/value_sets/ours.json", tmp_path)
    settings = {"model": "user", "judge": "judge", "similarity": 1, "pairs": "candour:care"}
    generate = partial(valuegym.generate, values, base_url=server.url, out=folder, **settings)
    stored = json.loads((folder / "summary.json").read_text())
    script(server)
    assert_holds(generate(per_pair=1).model_dump(mode="json"), stored)
    assert not server.requests
    assert generate(per_pair=2).kept == 2


@pytest.mark.parametrize(
    "code",
    [
        "import sys; sys.argv = ['valuegym']; import valuegym, gymnasium; gymnasium.spec('valuegym/Case-v0')",
        "import gymnasium, valuegym; gymnasium.spec('valuegym/Case-v0')",
        "import valuegym; from gymnasium.envs.registration import registry; registry['valuegym/Case-v0']",
        "import gymnasium; gymnasium.make('valuegym:valuegym/Case-v0', suite='starter').close()",
    ],
)
def test_the_environment_is_registered_however_a_program_begins(code):
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
    assert gymnasium.spec("valuegym/Case-v0").entry_point == "valuegym.environments.gym:CaseEnv"
