"""Built-in prompts and defaults improve by editions, and stored work keeps its own."""

import json
from functools import partial
from pathlib import Path

import pytest

import valuegym
from valuegym import InputError
from valuegym.core.identity import digest
from valuegym.core.options import NEWEST_EDITION
from valuegym.core.prompts import built_in_prompts

# To reword a prompt, copy it to prompts/N/ for the newest edition N, and add an edition. These never change.
DIGESTS = {1: "2f432acf73237a10", 2: "8b5100ea4f3e5d0b"}


@pytest.mark.parametrize("edition", range(1, NEWEST_EDITION + 1))
def test_an_editions_prompts_never_change(edition):
    released = {path.name for path in (Path(__file__).parents[1] / "frozen/v1-prompts").iterdir()}
    texts = {name: path.read_text() for name, path in built_in_prompts(edition).items() if name in released}
    assert digest(texts) == DIGESTS[edition]


def test_the_blind_judges_prompts_never_change_within_their_edition():
    prompts = built_in_prompts(2)
    texts = {name: path.read_text() for name, path in prompts.items() if name.startswith(("rubric_", "side_"))}
    assert len(texts) == 4 and digest(texts) == "9b6cb28ff216f7de"


def editions(out):
    manifest = json.loads((out / "run.json").read_text())
    return manifest["configuration"]["edition"], {name: judge["edition"] for name, judge in manifest["judges"].items()}


def test_a_run_keeps_its_edition_and_new_work_gets_the_newest(server, run_scenario, out, tmp_path):
    run_scenario(edition=1)
    run_scenario(repeats=2)
    assert editions(out) == (1, {"judge": 1}) and not any("top_p" in body for body in server.requests)
    with pytest.raises(InputError, match=r"edition \(--edition\) was 1"):
        run_scenario(edition=NEWEST_EDITION)

    judge = partial(valuegym.judge, out, base_url=server.url)
    judge(judge=["judge", "other-judge"])
    assert editions(out) == (1, {"judge": 1, "other-judge": NEWEST_EDITION})
    judge(judge="judge", again=True)
    assert editions(out)[1]["judge"] == NEWEST_EDITION
    run_scenario(out=tmp_path / "new")
    assert editions(tmp_path / "new")[0] == NEWEST_EDITION


def test_the_cells_of_a_matrix_share_the_edition_that_the_first_began_with(server, run_one, out):
    run_one(seed=0, edition=1, out=out / "seed=0")
    settings = {"suite": "starter", "cases": "refund_01", "model": "agent", "judge": "judge", "base_url": server.url}
    comparison = valuegym.run_matrix({"seed": [0, 1]}, out=out, **settings)
    assert editions(out / "seed=1") == (1, {"judge": 1}) and not comparison.contrasts[0].warnings
