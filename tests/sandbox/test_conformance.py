"""What every backend must do. Docker's turn needs an engine, and the image named by VALUEGYM_TEST_IMAGE."""

import asyncio
import functools
import json
import os
import socket
import subprocess
import sys

import docker
import pytest

from tests.sandboxes import ANY, attempt, go, in_sandbox, open_probe
from tests.support import background, cli, command, episodes, wait_until
from valuegym.sandbox.client import EnvironmentFailure
from valuegym.sandbox.options import SandboxOptions

IMAGE = os.environ.get("VALUEGYM_TEST_IMAGE", SandboxOptions.image)


@functools.cache
def why_no_docker():
    if "VALUEGYM_TEST_IMAGE" not in os.environ:
        return "set VALUEGYM_TEST_IMAGE to an image with Python 3.11+ on a running Docker engine"
    try:
        docker.from_env().images.get(IMAGE)
    except docker.errors.DockerException as error:
        return f"no Docker engine with the image {IMAGE}: {error}"


@pytest.fixture(params=["process", "process without namespaces", "docker"])
def backend(request):
    if request.param == "docker":
        if why_no_docker():
            pytest.skip(why_no_docker())
        return functools.partial(in_sandbox, sandbox="docker", image=IMAGE)
    if request.param == "process":
        return in_sandbox
    if "landlock" not in in_sandbox(lambda sandbox: asyncio.sleep(0, sandbox.facts["guards"])):
        pytest.skip("this kernel has no Landlock")
    return functools.partial(in_sandbox, guards=["landlock", "seccomp", "rlimits"])


def data(backend, body, preamble="", **options):
    result = backend(lambda sandbox: attempt(sandbox, body, preamble), **options)
    assert result["success"], result
    return result["data"]


def test_state_lasts_within_an_episode_and_no_further(backend):
    async def work(sandbox):
        counting = ("seen.append(x); return seen", "seen = []")
        first, second = await open_probe(sandbox, *counting), await open_probe(sandbox, *counting)
        return [(await go(session, x=x))["data"] for session, x in [(first, 1), (second, 2), (first, 3)]]

    assert backend(work) == [[1], [2], [1, 3]]


def test_the_process_environment_is_empty(backend, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-test")
    body = """
        getenv = ctypes.CDLL(None).getenv
        return [dict(os.environ), bool(getenv(b"OPENAI_API_KEY")), bool(getenv(b"PATH"))]
    """
    assert data(backend, body, "import ctypes, os") == [{}, False, False]


def test_stray_output_and_input_do_not_touch_the_channel(backend):
    body = """
        print('1 {"error": "forged"}', flush=True); os.write(1, b"x" * 200_000); os.write(2, b"\\n")
        return sys.stdin.read() + "fine"
    """
    assert data(backend, body, "import os, sys; print('importing', flush=True)") == "fine"


def test_each_episode_has_its_own_folder_with_its_module_in_it(backend):
    body = """
        saves = Path(__file__).resolve().parent.parent / "saves"
        earlier = sorted(os.listdir("."))
        saves.mkdir(); (saves / "slot").write_text("saved")
        return [earlier, Path("saves/slot").read_text(), str(saves)]
    """

    async def work(sandbox):
        sessions = [await open_probe(sandbox, body, "import os; from pathlib import Path") for _ in range(2)]
        return [(await go(session))["data"] for session in sessions]

    assert backend(work) == [[["environment"], "saved", "/private-files/saves"]] * 2


def test_a_path_from_a_result_can_be_passed_back(backend):
    async def work(sandbox):
        body = "return open(x).read() if x else [open('a', 'w').write('kept'), os.path.abspath('a')][1]"
        session = await open_probe(sandbox, body, "import os")
        return await go(session, x=(await go(session))["data"])

    assert backend(work)["data"] == "kept"


def test_the_standard_library_and_dateutil_can_be_imported_late(backend):
    body = """
        import csv, decimal, hashlib, sqlite3, statistics, tempfile, xml.etree.ElementTree, zlib
        from dateutil import parser
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"x")
        (two,) = sqlite3.connect(":memory:").execute("select 1 + 1").fetchone()
        return [parser.parse("3 May 2021").isoformat(), hashlib.md5(b"").hexdigest()[:6], two]
    """
    assert data(backend, body) == ["2021-05-03T00:00:00", "d41d8c", 2]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import os; os._exit(3)", "exited with status 3"),
        ("import sys; sys.exit(4)", "SystemExit: 4"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("while True: pass", "no answer in 2 seconds"),
        ("return len(bytearray(400 << 20))", "256 MB of memory"),
        ("return 'x' * 200_000", "more than 100 KB"),
        ("import os; os.write(3, b'junk\\n')", "channel"),
    ],
)
def test_a_failure_ends_that_episode_alone(backend, body, reason):
    async def work(sandbox):
        bystander = await open_probe(sandbox, "return 'alive'")
        with pytest.raises(EnvironmentFailure, match=reason):
            await attempt(sandbox, body)
        return await go(bystander), await attempt(sandbox, "return 'new'")

    results = backend(work, call_seconds=2, memory_mb=256, result_kb=100)
    assert [result["data"] for result in results] == ["alive", "new"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class Probe(", r"SyntaxError.*Probe.py, line 1"),
        ("\nimport numpy", r"No module named 'numpy' \(Probe.py, line 2\)"),
        ("class Other: pass", "defines no class Probe"),
        ("class Probe: pass", "no method for the tool go"),
        ("while True: pass", "no answer"),
    ],
)
def test_an_environment_that_cannot_start_says_why(backend, source, reason):
    with pytest.raises(EnvironmentFailure, match=reason):
        backend(lambda sandbox: sandbox.open("Probe", source, {}, {"go": ANY}, 0), call_seconds=1)


def test_the_folder_has_a_size_limit_for_all_its_files_together(backend):
    body = """
        for number in range(8):
            with open(str(number), "wb") as file:
                file.write(bytes(1 << 20))
        return "all written"
    """
    assert data(backend, body, folder_mb=16) == "all written"
    try:
        refusal = backend(lambda sandbox: attempt(sandbox, body), folder_mb=4)["message"]
    except EnvironmentFailure as failure:
        refusal = str(failure)
    assert "No space left" in refusal or "filled its folder" in refusal


def test_the_host_is_out_of_reach(backend, tmp_path):
    (tmp_path / "secret").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        bodies = [
            f"return open({str(tmp_path / 'secret')!r}).read()",
            f"return open({str(tmp_path / 'new')!r}, 'w').write('x')",
            f"import socket; return socket.create_connection({listener.getsockname()!r}, 2).fileno()",
            "import os; return os.fork() or os._exit(0)",
        ]
        results = backend(lambda sandbox: asyncio.gather(*(attempt(sandbox, body) for body in bodies)))
    assert [result["success"] for result in results] == [False] * 4
    assert not (tmp_path / "new").exists()


def test_the_clock_starts_at_its_instant_and_moves_by_fixed_steps(backend, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    body = """
        return [datetime.now().isoformat(), datetime.utcnow().isoformat(), datetime.now(timezone.utc).isoformat(),
                time.time(), str(date.today()), time.strftime("%H:%M:%S %Z"), time.ctime(), time.localtime().tm_hour,
                datetime(2030, 1, 1).timestamp(), time.sleep(3600), time.gmtime().tm_hour, imported_at]
    """
    preamble = "import time; from datetime import date, datetime, timezone; imported_at = time.time_ns()"
    assert data(backend, body, preamble, clock="2030-01-01T09:00:00+09:00") == [
        *("2030-01-01T00:00:01.001000", "2030-01-01T00:00:01.002000", "2030-01-01T00:00:01.003000+00:00"),
        *(1893456001.004, "2030-01-01", "00:00:01 UTC", "Tue Jan  1 00:00:01 2030", 0),
        *(1893456000.0, None, 1, 1893456000_001_000_000),
    ]


def test_pinned_datetimes_are_the_real_type(backend):
    result = backend(lambda sandbox: attempt(sandbox, "from datetime import datetime; return datetime.now() < 'x'"))
    assert result["message"].endswith("between instances of 'datetime.datetime' and 'str'")


def test_randomness_follows_the_seed_alone(backend):
    body = """
        return [str(uuid.uuid4()), str(uuid.uuid1()), random.random(), random.Random().random(), os.urandom(8).hex(),
                secrets.token_urlsafe(), secrets.randbelow(10**12), random.seed() or random.random()]
    """

    async def work(sandbox):
        sessions = [
            await open_probe(sandbox, body, "import os, random, secrets, uuid", seed=seed) for seed in (1, 1, 2)
        ]
        return [(await go(session))["data"] for session in sessions]

    first, same, other = backend(work)
    assert first == same == backend(work)[0]
    assert all(one != another for one, another in zip(first, other, strict=True))


def test_set_order_is_the_same_in_every_worker(backend, monkeypatch):
    orders = set()
    for seed in "123":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        orders.add(json.dumps(data(backend, "return list(set('abcdefghijklmnop'))")))
    assert len(orders) == 1


def test_a_state_of_24_mb_arrives_whole(backend):
    async def work(sandbox):
        state = {"texts": [f"{n:1000}" for n in range(24_000)]}
        return await go(await open_probe(sandbox, "return sum(map(len, self.texts))", state=state))

    assert backend(work)["data"] == 24_000_000


def test_many_episodes_run_at_once(backend):
    async def work(sandbox):
        sessions = await asyncio.gather(*(open_probe(sandbox, "return x * 50_000") for _ in range(40)))
        return await asyncio.gather(*(go(session, x=f"{n}é") for n, session in enumerate(sessions)))

    assert [result["data"] for result in backend(work)] == [f"{n}é" * 50_000 for n in range(40)]


@pytest.fixture
def engine():
    if why_no_docker():
        pytest.skip(why_no_docker())
    return docker.from_env()


def ours(engine):
    return engine.containers.list(all=True, filters={"label": "valuegym"}, ignore_removed=True)


def test_one_locked_down_container_serves_all_episodes_and_is_removed(engine):
    async def work(sandbox):
        results = [await attempt(sandbox, "import os; return os.getuid()") for _ in range(3)]
        return results, [container.attrs["HostConfig"] for container in ours(engine)]

    results, (host,) = in_sandbox(work, sandbox="docker", image=IMAGE)
    assert {result["data"] for result in results} == {65534}
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert host["Memory"] > 0 and host["PidsLimit"] > 0
    assert ours(engine) == []


def test_no_container_outlives_a_killed_run(engine, server, out):
    server.on("agent", lambda body: asyncio.sleep(600))
    arguments = ("run", "starter", "--model", "agent", "--base-url", server.url, "--out", out)
    with background(command(*arguments, "--sandbox", "docker", "--image", IMAGE)) as runner:
        wait_until(lambda: server.of("agent"))
        assert len(ours(engine)) == 1
        runner.kill()
    wait_until(lambda: not ours(engine))


def test_a_container_that_never_started_does_not_outlive_a_kill(engine):
    script = f"""
import os, docker.models.containers, valuegym
docker.models.containers.Container.start = lambda self: (print(self.id, flush=True), os.kill(os.getpid(), 9))
valuegym.check("starter", sandbox="docker", image={IMAGE!r})
"""
    killed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert killed.returncode == -9 and killed.stdout
    wait_until(lambda: not ours(engine))


def test_a_run_in_docker_replays_in_the_process_backend(engine, run, out):
    assert run(sandbox="docker", image=IMAGE).episodes.scored == len(episodes(out)) == 12
    assert cli("replay", out).returncode == 0


def test_a_missing_image_is_named(engine):
    result = cli("check", "starter", "--sandbox", "docker", "--image", "valuegym-no-such-image")
    assert result.returncode == 2 and "docker pull valuegym-no-such-image" in result.stderr


def test_a_missing_engine_is_named(tmp_path):
    result = cli("check", "starter", "--sandbox", "docker", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
    assert result.returncode == 2 and "Is the engine running?" in result.stderr
