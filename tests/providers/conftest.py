from functools import partial

import pytest

from tests.scenarios import scenario, write_scenarios


@pytest.fixture
def run_chats(run, tmp_path):
    """Like `run`, on twelve chat scenarios, which start no sandbox."""
    return partial(run, suite=write_scenarios(tmp_path / "chats", [scenario(number) for number in range(12)]))
