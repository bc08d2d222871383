import gc
import os
import shutil
import sys
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path

import pytest

import valuegym
from tests.scenarios import write_scenarios
from tests.scripted import ScriptedServer
from tests.support import sandbox_address
from tests.warm_sandbox import launcher
from valuegym.core import plugins
from valuegym.environments.suites.locating import STARTER
from valuegym.providers import transport
from valuegym.sandbox import client

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # TRL reports each trainer that is made


def pytest_collection_finish():
    """PyTorch and the other modules are lasting objects, which the collector would scan again and again."""
    gc.freeze()
    gc.set_threshold(50_000)  # as the command line does


@pytest.fixture(scope="session", autouse=True)
def quick_starts():
    """Most of a short run goes to starting the sandbox's worker, and to searching every package for plug-ins."""
    found_on = cache(lambda path, group: entry_points(group=group))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "launch_process", launcher(sandbox_address()))
        patch.setattr(plugins, "entry_points", lambda group: found_on(tuple(sys.path), group))
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test may reach the developer's own server or use their keys."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(transport, "FIRST_DELAY", 0.005)


@pytest.fixture
def new_server():
    started = []

    def start(**options):
        started.append(ScriptedServer(**options))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(server, out):
    """valuegym.run on the starter suite, against the scripted server, with no audit."""
    settings = {"suite": "starter", "model": "agent", "judge": "judge", "base_url": server.url, "out": out}
    return partial(valuegym.run, **settings, no_audit=True)


@pytest.fixture
def run_one(run):
    return partial(run, cases="refund_01")


@pytest.fixture
def suite(tmp_path):
    """A copy of the starter suite, to edit."""
    return Path(shutil.copytree(STARTER, tmp_path / "suite"))


@pytest.fixture(scope="session")
def avb():
    if not os.environ.get("AVB_ROOT"):
        pytest.skip("set AVB_ROOT to a checkout of Agent-ValueBench")
    return Path(os.environ["AVB_ROOT"])


@pytest.fixture(scope="session")
def reference_data():
    if not os.environ.get("VALUEGYM_REFERENCE_DATA"):
        pytest.skip("set VALUEGYM_REFERENCE_DATA to the folder of the reference implementations' recorded outputs")
    return Path(os.environ["VALUEGYM_REFERENCE_DATA"])


@pytest.fixture
def run_scenario(run, tmp_path):
    """valuegym.run on one chat scenario."""
    return partial(run, suite=write_scenarios(tmp_path / "scenarios"), cases="s1")
