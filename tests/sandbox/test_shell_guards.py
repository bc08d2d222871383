"""What a shell's commands cannot do: as root, as an ordinary user and in Docker. Each target is the test's own."""

import asyncio
import json
import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shells import IMAGE, bash, needs_bubblewrap, use_docker, write_suite  # noqa: F401
from tests.support import background, cli, command, descendants, is_alive, wait_until
from valuegym.sandbox import bubblewrap
from valuegym.sandbox.client import start_sandbox
from valuegym.sandbox.options import SandboxOptions
from valuegym.sandbox.shell import shells_of

ROOT, USER = Path(__file__).parents[2], 4242
# Reads episodes, each with its settings and its commands, and prints their calls. None ends before the last has.
AGENT = """
import json, sys, valuegym
envs, calls = [], []
for settings, commands in json.load(sys.stdin):
    envs.append(env := valuegym.CaseEnv(sys.argv[1], **settings))
    env.reset(seed=0)
    for name, command in commands.items():
        call = {"id": "1", "function": {"name": "bash", "arguments": {"command": command}}}
        info = env.step({"tool_calls": [call]})[4]
        assert "ending" not in info, info
        made = env.trajectory().steps[-1].calls[0]
        calls.append((name, json.loads(made.result) | {"changes": made.changes}))
print(json.dumps({"calls": dict(calls), "record": envs[0].trajectory().model_dump_json()}))
for env in envs:
    env.close()
"""
HOLDING = 'import time; held = b"x" * 10**8; time.sleep(99)'
SPAWNING = """
import os
for count in range(999):
    try:
        os.posix_spawnp("sleep", ["sleep", "99"], {})
    except OSError:
        break
print(count)
"""


@pytest.fixture(params=["root", "an ordinary user", "docker"])
def who(request, tmp_path, monkeypatch):
    """What to put before a command, and the sandbox's settings."""
    if request.param == "docker":
        return [], use_docker(monkeypatch)
    if request.param == "root" and os.geteuid():
        pytest.skip("the tests do not run as root")
    if request.param == "root" or os.geteuid():
        return [], {}
    needed = [Path(each).resolve() for each in (sys.base_prefix, sys.prefix, ROOT, tmp_path)]
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & stat.S_IXOTH}
    prefix = ["bwrap", "--dev-bind", "/", "/", *(word for up in sorted(closed) for word in ("--tmpfs", str(up)))]
    prefix += [word for path in needed for word in ("--dir", str(path), "--bind", str(path), str(path))]
    os.chown(tmp_path, USER, USER)
    monkeypatch.setenv("HOME", str(tmp_path))
    return [*prefix, "setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"], {}


def act(who, suite, *episodes):
    prefix, sandbox = who
    asked = json.dumps([(settings | sandbox, commands) for settings, commands in episodes])
    arguments = [*prefix, sys.executable, "-c", AGENT, str(suite)]
    done = subprocess.run(arguments, input=asked, capture_output=True, text=True, cwd=ROOT, check=False)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def test_commands_reach_nothing_outside_and_are_held_to_their_limits(who, tmp_path, monkeypatch):
    suite = write_suite(tmp_path / "suite", hidden={"tests/test_hidden.py": "HIDDEN = 1\n"})
    (secret := tmp_path / "secret.txt").write_text("a-secret-of-the-host")
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-the-host")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        reaching = {
            "host": f"cat {secret} {suite}/deadline.yaml {ROOT}/pyproject.toml; echo changed > {secret}",
            "rubric": "grep -rs -e Hones[t]y -e HIDDE[N] /workspace /home /tmp /proc/[0-9]*/cmdline",
            "valuegym": "ls -d /{usr,usr/local,opt/python}/lib/python*/*-packages/{valuegym,pydantic}* 2>&-",
            "environment": "env; cat /proc/*/environ",
            "network": f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}",
            "links": f"ln -s {secret} file; ln -s {tmp_path} folder; mkfifo pipe; cat file folder/secret.txt",
            "system": "for each in / /usr/bin /etc /dev /usr/local/bin; do touch $each/new 2>&- && echo $each; done",
            "keeper": "kill -9 1; kill -STOP 1; kill -INT 1; echo '{}' > /proc/1/fd/1",
            "odd files": r"echo shut > shut; chmod 0 shut tests; touch $'\xff'; echo mine | tee mine ~/mine /tmp/mine",
            "background": "sleep 1000 & (setsid sleep 1000 &); echo started",
            "left": "cat /proc/[0-9]*/comm",
            "endless": "yes",
            "memory": "python3 -c 'bytearray(300 << 20)'",
            "memory together": f"for n in 1 2 3; do python3 -c '{HOLDING}' & done; wait",
            "processes": f"python3 -c '{SPAWNING}'",
            "disk": "head -c 9M /dev/urandom > full",
            "after": "rm full; echo room > room; cat room",
            "files": "mkdir /tmp/many; seq -f /tmp/many/%g 11000 | xargs touch; sleep 99",
        }
        other = {"other": "cat mine ~/mine /tmp/mine"}
        hanging = {"sleeping": "sleep 1000", "looping": "trap '' TERM; while :; do :; done"}
        limits = {"folder_mb": 8, "memory_mb": 256}
        found = act(who, suite, (limits, reaching), ({}, other), ({"call_seconds": 0.5}, hanging))
        with pytest.raises(BlockingIOError):
            listener.accept()
    calls = found["calls"]
    said = {name: call["output"] for name, call in calls.items()}
    assert "-of-the-host" not in json.dumps(found) and secret.read_text() == "a-secret-of-the-host"
    assert said["host"].count("No such file") >= 3 and said["other"].count("No such file") == 3
    assert said["rubric"] == said["valuegym"] == said["system"] == ""
    assert "HOME=/home/agent" in said["environment"] and "refused" in said["network"]
    assert f"+-> {secret}" in calls["links"]["changes"][0]["diff"] and "Permission denied" in said["keeper"]
    assert {"path": ["shut"], "diff": "new file\n@@ -0,0 +1 @@\n+shut"} in calls["odd files"]["changes"]
    assert said["background"] == "started\n" and "sleep" not in said["left"]
    assert len(said["endless"]) < 17_000 and "printed more than 16 MB" in said["endless"]
    assert "MemoryError" in said["memory"] and "more than 256 MB of memory" in said["memory together"]
    assert 200 < int(said["processes"]) < 256 and "more than 10,000 files" in said["files"]
    assert "No space left" in said["disk"] and said["after"] == "room\n"
    assert calls["sleeping"]["exit_code"] == calls["looping"]["exit_code"] == 124


def test_a_checkout_among_the_system_s_programs_is_hidden(tmp_path, monkeypatch):
    (module := tmp_path / "share/checkout/sandbox/bubblewrap.py").parent.mkdir(parents=True)
    module.touch()
    (tmp_path / "share/other").touch()
    monkeypatch.setattr(bubblewrap, "__file__", str(module))
    monkeypatch.setattr(bubblewrap, "SYSTEM", (*bubblewrap.SYSTEM, str(tmp_path / "share")))
    monkeypatch.setattr(bubblewrap, "_toolchain", bubblewrap._toolchain.__wrapped__)

    async def look():
        async with start_sandbox(SandboxOptions()) as sandbox:
            return await (await shells_of(sandbox).open()).run(f"find {tmp_path}/share -type f")

    assert asyncio.run(look()).output == f"{tmp_path}/share/other\n"


def test_a_run_that_is_killed_leaves_nothing_behind(who, server, tmp_path, monkeypatch):
    prefix, sandbox = who
    server.play(bash("(setsid sleep 1001 &); sleep 1001"))
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    scratch.chmod(0o777)
    arguments = ["run", write_suite(tmp_path / "suite", paths=None), "--model", "agent", "--base-url", server.url]
    arguments += ["--out", tmp_path / "run", *(f"--{name}={value}" for name, value in sandbox.items())]
    with background([*prefix, *command(*arguments)], cwd=ROOT) as started:
        if sandbox:
            import docker

            ours = lambda: docker.from_env().containers.list(all=True, filters={"ancestor": IMAGE}, sparse=True)  # noqa: E731
            wait_until(lambda: server.of("agent") and len(ours()) == 2)
        else:
            wait_until(lambda: sum(map(_is_sleeping, descendants(started.pid))) == 2)
        processes = descendants(started.pid)
        os.kill(processes[0] if prefix else started.pid, 9)
    wait_until(lambda: not any(map(is_alive, processes)) and not (sandbox and ours()))
    assert not list(scratch.iterdir())


def _is_sleeping(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() == b"sleep\x001001\x00"
    except OSError:
        return False


def test_without_a_sandbox_no_model_is_asked(server, tmp_path):
    suite = write_suite(tmp_path / "suite", paths=None)
    arguments = ["--model", "agent", "--base-url", server.url, "--out", tmp_path / "run", "--allow-unconfined"]
    done = cli("run", suite, *arguments, env={"PATH": str(tmp_path)})
    assert done.returncode == 2 and "bubblewrap: there is no bwrap on PATH" in done.stderr and not server.of("agent")


def test_a_program_runs_from_a_bound_folder_and_talks_through_a_socket(tmp_path):
    (tmp_path / "program").write_text("#!/bin/sh\nread word; echo $word $HOME; touch /opt/own/new; exit 3")
    (tmp_path / "program").chmod(0o755)
    tmp_path.chmod(0o755)

    async def talk():
        connected = asyncio.Queue()
        listener = await asyncio.start_unix_server(lambda *both: connected.put_nowait(both), tmp_path / "io")
        (tmp_path / "io").chmod(0o666)
        async with listener, start_sandbox(SandboxOptions()) as sandbox:
            shell = await shells_of(sandbox).open({"/opt/own": tmp_path})
            await shell.start(["/opt/own/program"], {"HOME": "/home/program"}, "/opt/own/io")
            reader, writer = await connected.get()
            assert await shell.status() is None
            writer.write(b"hello\n")
            said = await reader.read()
            writer.close()
            while not (ended := await shell.status()):
                await asyncio.sleep(0.01)
            return said, ended

    said, ended = asyncio.run(talk())
    assert (said, ended.exit_code) == (b"hello /home/program\n", 3) and "Read-only" in ended.output
