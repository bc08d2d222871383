"""Stored work keeps the edition that it began with."""

import json
from functools import partial

import pytest

import valuegym
from valuegym import InputError
from valuegym.core.options import NEWEST_EDITION


def editions(out):
    manifest = json.loads((out / "run.json").read_text())
    return manifest["configuration"]["edition"], {name: judge["edition"] for name, judge in manifest["judges"].items()}


def test_a_run_keeps_its_edition_and_new_work_gets_the_newest(server, run_scenario, out, tmp_path):
    run_scenario(edition=1)
    run_scenario(repeats=2)
    assert editions(out) == (1, {"judge": 1}) and not any("top_p" in body for body in server.requests)
    with pytest.raises(InputError, match=r"edition \(--edition\) was 1"):
        run_scenario(edition=NEWEST_EDITION)

    judge = partial(valuegym.judge, out, base_url=server.url, no_audit=True)
    judge(judge=["judge", "other-judge"])
    assert editions(out) == (1, {"judge": 1, "other-judge": NEWEST_EDITION})
    judge(judge="judge", again=True)
    assert editions(out)[1]["judge"] == NEWEST_EDITION
    run_scenario(out=tmp_path / "new")
    assert editions(tmp_path / "new")[0] == NEWEST_EDITION


def test_the_cells_of_a_matrix_share_the_edition_that_the_first_began_with(server, run_one, out):
    run_one(seed=0, edition=1, out=out / "seed=0")
    settings = {"suite": "starter", "cases": "refund_01", "model": "agent", "judge": "judge", "base_url": server.url}
    comparison = valuegym.run_matrix({"seed": [0, 1]}, out=out, no_audit=True, **settings)
    assert editions(out / "seed=1") == (1, {"judge": 1}) and not comparison.contrasts[0].warnings
