"""Each guard stops a careless environment, which succeeds with the guards off. Targets are made by the tests."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.sandboxes import attempt, go, in_sandbox, open_probe
from tests.support import background, command, descendants, is_alive, wait_until
from valuegym import InputError, RunStopped
from valuegym.sandbox.client import GUARDS, EnvironmentFailure, start_sandbox
from valuegym.sandbox.options import SandboxOptions

FILES, CALLS = ["namespaces", "landlock"], ["seccomp"]
CARELESS = {
    "read a file": ("open(x['file']).read()", FILES),
    "list a folder": ("os.listdir(x['folder'])", FILES),
    "write a file": ("open(x['folder'] + '/new', 'w').write('x')", FILES),
    "climb out": ("open('../' * 12 + x['file']).read()", FILES),
    "delete a file": ("os.remove(x['file'])", FILES),
    "read another process": ("open(f\"/proc/{x['pid']}/environ\").read()", FILES),
    "truncate a file": ("os.truncate(x['file'], 0)", [*FILES, "seccomp"]),
    "ask whether a file exists": ("os.stat(x['file'])", ["namespaces"]),
    "change a file's mode": ("os.chmod(x['file'], 0o600)", ["namespaces", "seccomp"]),
    "connect by TCP": ("socket.create_connection(tuple(x['tcp']), 2)", ["namespaces", "seccomp"]),
    "send by UDP": ("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', tuple(x['udp']))", ["namespaces", "seccomp"]),
    "connect by Unix socket": ("socket.socket(socket.AF_UNIX).connect(x['unix'])", ["namespaces", "seccomp"]),
    "fork": ("os.fork() or os._exit(0)", CALLS),
    "run a program": ("subprocess.run([sys.executable, '-Sc', ''], check=True)", CALLS),
    "signal a process": ("os.kill(x['pid'], signal.SIGCONT)", CALLS),
    "have a signal sent": ("fcntl.fcntl(os.open('.', 0), fcntl.F_SETOWN, x['pid'])", CALLS),
    "change a process's limits": ("resource.prlimit(x['pid'], resource.RLIMIT_CORE, (0, 0))", CALLS),
    "take too much memory": ("bytearray(400 << 20)", ["rlimits"]),
    "write too large a file": ("open('big', 'wb').write(bytes(8 << 20)); os.remove('big')", ["namespaces", "rlimits"]),
}
IMPORTS = "import fcntl, os, resource, signal, socket, subprocess, sys"


@pytest.fixture(scope="module")
def available():
    return in_sandbox(lambda sandbox: asyncio.sleep(0, sandbox.facts["guards"]), allow_unconfined=True)


@pytest.fixture
def targets():
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{folder}/socket", family=socket.AF_UNIX) as unix,
        subprocess.Popen(["sleep", "600"], env={"MADE_UP_KEY": "1"}) as process,
    ):
        udp.bind(("127.0.0.1", 0))
        Path(folder, "file").write_text("private")
        addresses = {"tcp": tcp.getsockname(), "udp": udp.getsockname(), "unix": unix.getsockname()}
        yield {"folder": folder, "file": f"{folder}/file", "pid": process.pid, **addresses}
        process.kill()


@pytest.fixture(scope="module")
def succeeds():
    """Each attempt has a process of its own, so one worker serves all those with the same guards."""
    options = SandboxOptions(memory_mb=256, folder_mb=4, allow_unconfined=True)
    stack, started = contextlib.AsyncExitStack(), {}

    async def succeeds(code, guards, targets, at_import=False):
        body, preamble = ("pass", f"{IMPORTS}\nx = {targets!r}\n{code}") if at_import else (code, IMPORTS)
        if (key := tuple(guards)) not in started:
            started[key] = await stack.enter_async_context(start_sandbox(options, guards))
        try:
            return (await attempt(started[key], body, preamble, x=targets))["success"]
        except EnvironmentFailure:
            return False

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        yield lambda *arguments, **options: runner.run(succeeds(*arguments, **options))
        runner.run(stack.aclose())


@pytest.mark.parametrize("name", CARELESS)
def test_a_guard_stops_what_works_without_it(name, targets, available, succeeds):
    code, guards = CARELESS[name]
    if not (usable := [guard for guard in guards if guard in available]):
        pytest.skip(f"this machine has no {' or '.join(guards)}")
    for active in [GUARDS, *([guard] for guard in usable)]:
        assert not succeeds(code, active, targets), f"not stopped by {active}"
    assert not succeeds(code, GUARDS, targets, at_import=True)
    assert Path(targets["file"]).read_text() == "private"
    assert succeeds(code, [], targets)


@pytest.mark.parametrize("guard", FILES)
def test_the_runtime_is_read_only_and_installed_packages_are_hidden(guard, available, succeeds):
    if guard not in available:
        pytest.skip(f"this machine has no {guard}")
    assert succeeds("open(os.__file__).read()", [guard], {})
    assert not succeeds("open(os.__file__, 'r+').close()", [guard], {})
    inside_the_runtime = Path(sysconfig.get_path("stdlib")).glob("site-packages/*.*")
    for file in [pytest.__file__, *[str(path) for path in inside_the_runtime if path.is_file()][:1]]:
        assert not succeeds("open(x, 'rb').read()", [guard], file)
        assert succeeds("open(x, 'rb').read()", [], file)


@pytest.mark.parametrize(("guards", "seen"), [(["namespaces"], False), (["landlock"], False), ([], True)])
def test_an_episode_cannot_read_anothers_folder(guards, seen, available):
    if not set(guards) <= set(available):
        pytest.skip(f"this machine has no {guards[0]}")

    async def work(sandbox):
        await go(await open_probe(sandbox, "open('diary', 'w').write('x')"))
        return await attempt(sandbox, "import glob; return bool(glob.glob('../*/diary'))")

    assert in_sandbox(work, guards, allow_unconfined=True)["data"] is seen


def test_an_episode_holds_no_channel_but_its_own():
    async def work(sandbox):
        for _ in range(3):
            await open_probe(sandbox, "pass")
        body = "return [fd for fd in range(256) if os.path.exists(fd) and not stat.S_ISCHR(os.fstat(fd).st_mode)]"
        return await attempt(sandbox, body, "import os, stat")

    assert in_sandbox(work)["data"] == [3]


def test_a_set_that_holds_none_has_one_order():
    body = "return list({None, (None, 1), (None, 2), *'abcdefgh'})"
    assert len({str(in_sandbox(lambda sandbox: attempt(sandbox, body))) for _ in range(4)}) == 1


@pytest.mark.parametrize(
    ("guards", "named"),
    [(["namespaces", "landlock", "rlimits"], "seccomp"), (["seccomp", "rlimits"], "namespaces or Landlock")],
)
def test_missing_guards_are_refused_unless_the_user_opts_out(guards, named):
    with pytest.raises(InputError, match=f"{named}.*--sandbox docker.*--allow-unconfined"):
        in_sandbox(lambda sandbox: attempt(sandbox, "return 1"), guards)
    assert in_sandbox(lambda sandbox: attempt(sandbox, "return 1"), guards, allow_unconfined=True)["data"] == 1


def test_the_death_of_the_worker_stops_the_run_and_takes_its_episodes_along():
    async def work(sandbox):
        before = set(descendants(os.getpid()))
        session = await open_probe(sandbox, "while True: pass")
        children = set(descendants(os.getpid())) - before  # the episode and the spares
        call = asyncio.ensure_future(go(session))
        await asyncio.sleep(0.1)
        os.kill(next(pid for pid in before if children & set(descendants(pid))), signal.SIGKILL)
        with pytest.raises(RunStopped, match="worker has died"):
            await call
        return children

    children = in_sandbox(work)
    wait_until(lambda: not any(map(is_alive, children)))


WITHOUT_NAMESPACES = """
import asyncio
from tests.sandboxes import go, in_sandbox, open_probe
async def work(sandbox):
    session = await open_probe(sandbox, "open('made', 'w').close()\\nwhile True: pass")
    await go(session)
in_sandbox(work, ["landlock", "seccomp", "rlimits"], allow_unconfined=True)
"""


@pytest.mark.parametrize("in_memory", [True, False])
def test_nothing_outlives_kill_9(in_memory, server, out, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    server.on("agent", lambda body: asyncio.sleep(600))
    whole_run = command("run", "starter", "--model", "agent", "--base-url", server.url, "--out", out)
    with background(
        whole_run if in_memory else [sys.executable, "-c", WITHOUT_NAMESPACES],
        env=os.environ | {"TMPDIR": str(scratch)},
        cwd=Path(__file__).parents[2],
        start_new_session=True,
    ) as runner:
        wait_until(lambda: len(server.of("agent")) == 12 if in_memory else list(scratch.rglob("made")))
        started = descendants(runner.pid)
        os.killpg(runner.pid, signal.SIGKILL)
    assert len(started) == 2 + (15 if in_memory else 1)  # the parent, its compiler, and children forked 1, 2, 4, 4, 4
    wait_until(lambda: not any(map(is_alive, started)))
    assert list(scratch.iterdir()) == []
