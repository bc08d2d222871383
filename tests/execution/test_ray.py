"""A real two-node Ray cluster. Ray contacts outside addresses, so it runs only where there is nothing but loopback."""

import os
import secrets
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

import valuegym
from tests.harnesses import sealed
from tests.priced import with_prices, write_templates
from tests.support import episodes, rows
from valuegym import InputError, RunStopped


def test_models_that_we_would_start_are_refused(run):
    with pytest.raises(InputError, match="With --ray, serve each model at a URL"):
        run(model="vllm:m", ray="auto")


@pytest.mark.skipif(not find_spec("ray"), reason="install the ray extra")
@sealed
def test_a_cluster_that_loses_a_node_gives_the_local_scores(server, run, out, tmp_path):
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    (Path.home() / "ray_bootstrap_config.yaml").write_text("{}")
    from ray.cluster_utils import Cluster

    chosen = {"suite": os.environ["AVB_ROOT"], "limit": 500} if os.environ.get("AVB_ROOT") else {"repeats": 8}
    local = run(out=tmp_path / "local", **chosen)
    halfway, acted_locally = server.count * 3 // 2, len(server.of("agent"))

    cluster = Cluster()
    try:
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8, "include_dashboard": False}
        _, *doomed = cluster.add_node(**node), cluster.add_node(**node)
        server.script = lambda body: (
            cluster.remove_node(doomed.pop(), allow_graceful=False) if doomed and server.count >= halfway else None
        )
        report = run(ray=cluster.address, **chosen)
        acted_on_the_cluster = len(server.of("agent")) - acted_locally
        with pytest.raises(RunStopped, match="--token-budget"):
            run(ray=cluster.address, out=tmp_path / "thrifty", token_budget=1000, repeats=8)
        with pytest.raises(InputError, match="does not serve absent"):
            run(ray=cluster.address, out=tmp_path / "wrong", model="absent")
        server.on("agent", with_prices([900, 20_000]))
        price = partial(
            valuegym.price, write_templates(tmp_path / "desk", range(2)), model="agent", base_url=server.url
        )
        assert price(ray=cluster.address, out=tmp_path / "there").prices == price(out=tmp_path / "here").prices
    finally:
        cluster.shutdown()
    assert (report.cases, report.systems, report.episodes) == (local.cases, local.systems, local.episodes)
    assert len(episodes(out)) == len(rows(out / "judgments.jsonl")) == local.episodes.total
    assert acted_on_the_cluster > acted_locally, "no episode was under way on the node that was killed"
