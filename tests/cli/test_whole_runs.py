"""Limits and keys, where they concern a whole run, a matrix or a log."""

import json
import zipfile

import pytest

import valuegym
from tests.cli.test_secrets import BODY, KEY, everything_in
from tests.scenarios import scenario, write_scenarios
from tests.support import edit_json
from valuegym import InputError


def test_too_many_episodes_or_cells_are_refused(run, tmp_path, out):
    with pytest.raises(InputError, match="10,100,000 episodes, and a run may have 10,000,000"):
        run(suite=write_scenarios(tmp_path, list(map(scenario, range(101)))), repeats=100_000)
    with pytest.raises(InputError, match="1,000,000,000 cells, and the limit is 10,000"):
        valuegym.run_matrix({name: list(range(1000)) for name in ("seed", "turns", "limit")}, suite="starter", out=out)


def test_a_log_that_unpacks_past_the_limit_is_not_unpacked(tmp_path, out):
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", "{}")
        archive.getinfo("header.json").file_size = 1 << 40
    with pytest.raises(InputError, match=r"header\.json, unpacked: is larger than 1,024 MB"):
        valuegym.import_run(tmp_path / "log.eval", out=out)


def test_a_matrix_names_no_folder_after_a_key(server, out):
    matrix = {"extra_body": [BODY, json.dumps(BODY | {"top_k": 6})], "base_url": [f"{server.url}?key={KEY}"]}
    valuegym.run_matrix(matrix, suite="starter", cases="refund_01", model="agent", out=out)
    assert KEY not in everything_in(out)


def test_a_key_that_a_run_has_stored_is_in_nothing_that_is_read_from_it(run_one, out, tmp_path):
    run_one()
    edit_json(out / "run.json", lambda manifest: manifest["configuration"].update(extra_body=BODY))
    valuegym.report(out, out=tmp_path / "page.html")
    assert KEY not in (tmp_path / "page.html").read_text() + str(valuegym.read_run(out).configuration)
