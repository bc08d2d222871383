import atexit
import contextlib
import functools
import json
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import warm, warm_sandbox

FIRST_ENVIRONMENT = dict(os.environ)  # before any test has changed it


def command(*arguments):
    return [sys.executable, "-P", "-m", "valuegym", *map(str, arguments)]


@functools.cache
def sandbox_address():
    """That of the server which forks the sandbox's workers."""
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    address = f"{stack.enter_context(tempfile.TemporaryDirectory())}/socket"
    stack.callback(stack.enter_context(warm_sandbox.start_server(address)).kill)
    return address


@functools.cache
def warm_command():
    """Like `command()`, with the imports done. Not for a test of terminals or of how Python starts."""
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    program = [str(Path(__file__).with_name("warm.py")), f"{stack.enter_context(tempfile.TemporaryDirectory())}/socket"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = FIRST_ENVIRONMENT | {"WARM_SANDBOX": sandbox_address()}
    server = stack.enter_context(subprocess.Popen([sys.executable, "-P", *program], env=environment, **pipes))
    stack.callback(server.kill)
    assert server.stdout.readline() == b"ready\n"
    return [sys.executable, "-P", "-S", *program]


def cli(*arguments, env=None, **options):
    """Python starts afresh for what a fork would miss, such as a process's limits or variables read at start-up."""
    is_plain = arguments and not env and options.keys() <= {"cwd", "input"}
    program = [*warm_command(), *map(str, arguments)] if is_plain else command(*arguments)
    return subprocess.run(program, capture_output=True, text=True, env=os.environ | (env or {}), check=False, **options)


@contextlib.contextmanager
def background(arguments, **options):
    """A process that a failing test does not wait for."""
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
            process.wait(60)
        finally:
            process.kill()


class Forked:
    """A warm command in the background, which a test may stop. It is killed as its `with` ends."""

    def __init__(self, *arguments):
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._answer = warm.start(warm_command()[-1], list(map(str, arguments)), [0, *[self._output.fileno()] * 2])
        self._process = os.pidfd_open(int(self._answer.readline()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._answer, self._output:
            self.stop(signal.SIGKILL)
            os.close(self._process)

    def has_ended(self, seconds=0):
        return bool(multiprocessing.connection.wait([self._process], seconds))

    def stop(self, number):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._process, number)
        assert self.has_ended(60)

    @functools.cached_property
    def returncode(self):
        return int(self._answer.readline())

    @property
    def output(self):
        self._output.seek(0)
        return self._output.read()


def rows(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line] if path.exists() else []


def episodes(out):
    return rows(out / "episodes.jsonl")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def descendants(pid):
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(path.parent.name)] = int(path.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
    found = [pid]
    for each in found:
        found += [child for child, parent in parents.items() if parent == each]
    return found[1:]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def install_entry_point(group, name, target, folder, monkeypatch):
    package = folder / "site" / "mine-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    monkeypatch.syspath_prepend(package.parent)


def facts(out, *role):
    """What the last command learnt of a role's server."""
    found = json.loads((out / "run.json").read_text())["invocations"][-1]
    for key in role or ("agent",):
        found = found[key]
    return found
