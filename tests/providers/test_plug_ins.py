"""Providers of the user's own."""

from functools import partial

import pytest

import valuegym
from tests.scripted import default_answer, role_of
from tests.support import install_entry_point
from valuegym import InputError, RunStopped

MINE = "tests.providers.test_plug_ins:Mine"


class Mine:
    version = "1"
    faults = ()

    async def complete(self, request):
        assert request["model"] in ("agent", "judge")
        if role_of(request) == "agent" and self.faults:
            return self.faults.pop()()
        return default_answer(request)


@pytest.fixture
def run_mine(out):
    return partial(valuegym.run, "starter", cases="refund_01", model=f"{MINE}:agent", judge=f"{MINE}:judge", out=out)


def test_a_provider_serves_every_role_as_a_server_would(run_mine, run_one, tmp_path, monkeypatch):
    expected = run_one(out=tmp_path / "served").cases
    assert run_mine().cases == expected
    install_entry_point("valuegym.providers", "mine", MINE, tmp_path, monkeypatch)
    assert run_mine(model="mine:agent", judge="mine:judge", out=tmp_path / "named").cases == expected


def test_its_version_is_part_of_the_run(run_mine, monkeypatch):
    run_mine()
    monkeypatch.setattr(Mine, "version", "2")
    with pytest.raises(InputError, match=r"provider_version .*was '1' and is now '2'"):
        run_mine()


def test_its_failures_are_retried_or_stop_the_run(run_mine, monkeypatch, tmp_path):
    monkeypatch.setattr(Mine, "faults", [lambda: 1 / 0, lambda: {"error": {"code": 500, "message": "Oops."}}])
    assert run_mine().episodes.scored == 1 and not Mine.faults
    monkeypatch.setattr(Mine, "faults", [lambda: {"error": {"code": 402, "message": "Pay up."}}])
    with pytest.raises(RunStopped, match="Pay up"):
        run_mine(out=tmp_path / "spent")
