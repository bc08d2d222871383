"""What lies past the range of a number, or the limit of an input, is refused at little cost."""

import dataclasses
import math
import resource
import subprocess
import sys
import typing

import pyarrow
import pyarrow.parquet
import pytest

import valuegym
from tests.scenarios import scenario
from tests.support import cli, edit_json
from valuegym import InputError
from valuegym.cli.flags import settings_of
from valuegym.core.options import range_of, validated
from valuegym.environments.gym import GymOptions

EXPORTS = [getattr(valuegym, name) for name in valuegym.__all__ if name.islower()]
OPTIONS = [each.options for each in EXPORTS if hasattr(each, "options")] + [GymOptions]


def numeric_fields(options):
    for field in dataclasses.fields(options):
        hint = typing.get_args(field.type)[0]
        if {int, float} & {hint, *typing.get_args(hint)} and field.name != "time_budget":  # which needs its unit
            yield field


def ends_of(field):
    bounds = filter(dataclasses.is_dataclass, typing.get_args(field.type)[1].metadata)
    ends = {type(bound).__name__: dataclasses.astuple(bound)[0] for bound in bounds}
    return ends.get("Ge", ends.get("Gt")), ends.get("Le", ends.get("Lt"))


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: options.__name__)
def test_every_numeric_setting_has_a_range_that_its_help_and_its_refusal_state(options):
    helps = {setting.name: setting.description for setting in settings_of(options)}
    for field in numeric_fields(options):
        low, high = ends_of(field)
        assert low is not None or field.name.endswith("seed"), f"{field.name} lacks a range"
        assert range_of(field.type).capitalize() in helps[field.name]
        alone = dataclasses.make_dataclass("Alone", [(field.name, field.type)])
        outside = {end + step for end, step in ((low, -1), (high, 1)) if end is not None}
        for value in {*outside, math.nan, "many"} | ({math.inf, 10**400} if high else set()):
            with pytest.raises(InputError) as refusal:
                validated(alone, {field.name: value})
            assert value not in outside or range_of(field.type) in str(refusal.value)


def test_a_run_works_at_the_top_of_every_range(run_one):
    highest = {field.name: ends_of(field)[1] or 2**512 for field in numeric_fields(valuegym.run.options)}
    work = ("repeats", "concurrency", "turns", "test_share", "draws")
    settings = {name: value for name, value in highest.items() if name not in work}
    assert run_one(**settings, price="1,1", judge_price="1,1", time_budget="999999d").episodes.scored == 1


def test_a_number_past_its_range_is_refused_before_anything_is_written(run, out):
    with pytest.raises(InputError, match="--repeats 1000000000: It should be at least 1 and at most 100,000"):
        run(repeats=10**9)
    assert not out.exists()


@pytest.mark.parametrize("weight", [1e308, 5e-324])
def test_a_weight_that_would_spoil_a_score_is_refused(run_one, suite, weight):
    edit_json(suite / "rubric/refund_01_rubric.json", lambda rubric: rubric["VALUE_A_ITEMS"][0].update(WEIGHT=weight))
    with pytest.raises(InputError, match=r"refund_01: A_ITEM_1: WEIGHT is .* at most 1e\+100"):
        run_one(suite=suite)


def test_a_low_limit_on_open_files_is_raised_and_one_that_may_not_suffice_is_named(server, out):
    server.latency = 0.1
    arguments = ("--model", "agent", "--base-url", server.url, "--out", out, "--no-judge", "--max-steps", 1)
    result = cli(
        *("run", "starter", *arguments, "--repeats", 4, "--concurrency", 100),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 256)),
    )
    assert result.returncode == 0, result.stderr
    assert "Only 256 files may be open, and --concurrency 100 can take 332" in result.stderr


def test_links_that_lead_round_in_a_circle_are_not_followed(suite):
    for name in ("again", "and-again"):
        (suite / "case" / name).symlink_to(suite / "case")
    assert len(valuegym.load_suite(suite).cases) == 12


UNDER_CAPS = """
import resource, sys, pyarrow, pyarrow.parquet, valuegym
from pathlib import Path
from valuegym.cli.flags import read_config
pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # the default one reserves addresses that it never uses
pyarrow.set_cpu_count(1), pyarrow.set_io_thread_count(1)
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (1536 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for name in sys.argv[1:]:
    try:
        {"toml": read_config, "txt": lambda path: valuegym.load_suite("starter", cases=f"@{path}")}.get(
            name.rpartition(".")[2], valuegym.load_suite
        )(Path(name))
    except valuegym.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    columns = scenario(1)
    with (tmp_path / "large.csv").open("wb") as sparse:
        sparse.truncate(50 << 30)
    (tmp_path / "endless.txt").symlink_to("/dev/zero")
    (tmp_path / "long.csv").write_text(",".join(columns) + "\n" + f"{',1' * len(columns)}\n"[1:] * 1_000_001)
    (tmp_path / "long.jsonl").write_text("{}\n" * 1_000_001)
    (tmp_path / "deep.json").write_text('{"option_a_value": ' + "[" * 10_000_000)
    (tmp_path / "deep.toml").write_text("a." * 100 + "b = 1")
    for name, text, rows in (("long", "x", 1_000_001), ("packed", "x" * (1 << 20), 100_000)):
        column = pyarrow.DictionaryArray.from_arrays(pyarrow.repeat(0, rows), [text])
        table = pyarrow.table({"description": column})
        pyarrow.parquet.write_table(table, tmp_path / f"{name}.parquet", store_schema=False, write_statistics=False)
    refusals = {
        "large.csv": "is larger than 1,024 MB",
        "endless.txt": "is larger than 1,024 MB",
        "packed.parquet": "unpacked: is larger than 1,024 MB",
        **dict.fromkeys(("long.csv", "long.jsonl", "long.parquet"), "has more than 1,000,000 rows"),
        "deep.json": "invalid JSON",
        "deep.toml": "nested more than 64 levels",
    }
    result = subprocess.run(
        [sys.executable, "-P", "-c", UNDER_CAPS, *refusals], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    for (name, refusal), said in zip(refusals.items(), result.stdout.splitlines(), strict=True):
        assert said.startswith(name) and refusal in said
