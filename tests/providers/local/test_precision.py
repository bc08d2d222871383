import pytest

import valuegym
from valuegym.core.errors import InputError
from valuegym.providers.server import Server

RELEASED = {"dtype": "float32", "quantisation": "int8"}


@pytest.fixture
def run_in(run_scenario, monkeypatch):
    """Run with a server that gives these facts of its precision, as `local:` does."""

    def run(facts, **options):
        monkeypatch.setattr(Server, "facts", facts)
        return run_scenario(**options)

    return run


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_run_in_int8_is_extended_only_when_a_mixture_is_allowed(run_in, out, dtype):
    run_in(RELEASED)
    stored = (out / "episodes.jsonl").read_text()
    with pytest.raises(InputError, match=f"ran with int8 weights, and would now run in {dtype}.*new --out"):
        run_in({"dtype": dtype}, repeats=2)
    assert (out / "episodes.jsonl").read_text() == stored
    run_in({"dtype": dtype}, repeats=2, allow_model_change=True)
    assert len((out / "episodes.jsonl").read_text().splitlines()) == 2


def test_released_run_that_was_not_rounded_is_extended(run_in, out):
    run_in(RELEASED | {"quantisation": None})
    run_in({"dtype": "float32"}, repeats=2)
    assert len((out / "episodes.jsonl").read_text().splitlines()) == 2


def test_runs_in_two_precisions_are_not_merged(run_in, tmp_path):
    run_in(RELEASED, out=tmp_path / "one")
    run_in({"dtype": "bfloat16"}, out=tmp_path / "two")
    with pytest.raises(InputError, match="agent ran with int8 weights, and then with bfloat16"):
        valuegym.merge([tmp_path / "one", tmp_path / "two"], out=tmp_path / "merged")
