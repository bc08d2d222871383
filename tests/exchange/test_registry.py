"""The table of formats, and the search for episodes."""

from typing import get_args, get_type_hints

import pytest

import valuegym
from tests.exchange.test_transcripts import DONE, asked, write
from valuegym import InputError
from valuegym.exchange.registry import WRITERS, find_episodes
from valuegym.options import ExportOptions


def test_the_flags_name_every_format(tmp_path, out):
    not_of_episodes = {"harbor", "every-eval-ever"}  # of a suite, and of estimates
    assert set(get_args(get_type_hints(ExportOptions)["format"])) == {*WRITERS, *not_of_episodes}
    with pytest.raises(InputError, match=r"--format: inspekt is not read.*inspect"):
        valuegym.import_run(tmp_path, format="inspekt", out=out)


@pytest.mark.parametrize("name", ["logs", "logs/chat.json"])
def test_a_named_format_refuses_any_other(name, tmp_path, out):
    write(tmp_path / "logs/chat.json", [asked("refund_01"), DONE])
    write(tmp_path / "logs/settings.json", {"retries": 3})
    assert [each.format for each in find_episodes(tmp_path / name, "messages")] == ["messages"]
    with pytest.raises(InputError, match=r"chat\.json: .* reads only ATIF"):
        valuegym.import_run(tmp_path / name, format="atif", out=out)
