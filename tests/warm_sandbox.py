"""Starts the sandbox's worker in a fork of a Python that has done its imports, which are most of a short run's time.

The fork runs the real boot.py, and tries and applies every guard as usual. tests/sandbox starts its workers afresh.
"""

import gc
import os
import select
import socket
import sys


def start_server(address):
    """It serves until its stdin closes."""
    import json
    import subprocess

    from valuegym.sandbox import client, launch

    *flags, _, boot = launch.PYTHON_ARGUMENTS
    environment = launch.LAUNCH_ENVIRONMENT | {
        key: each for key, each in os.environ.items() if key == "LD_LIBRARY_PATH"
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    server = subprocess.Popen([sys.executable, *flags, __file__, address, boot], env=environment, **pipes)
    print(json.dumps([client._worker_sources(), client._compiled_worker()]), file=server.stdin, flush=True)
    assert server.stdout.readline() == "ready\n"
    return server


def launcher(address):
    """Stands for `launch_process`."""
    import asyncio
    import contextlib
    import tempfile

    from valuegym.sandbox.launch import LINE_LIMIT, Link

    @contextlib.asynccontextmanager
    async def launch_fork():
        ours, theirs = zip(*(socket.socketpair() for _ in ("stdin", "stdout", "stderr")), strict=True)
        with socket.socket(socket.AF_UNIX) as connection, theirs[0], theirs[1], theirs[2]:
            connection.connect(address)
            socket.send_fds(connection, [b"."], [each.fileno() for each in theirs])
        with contextlib.ExitStack() as stack:
            streams = [await asyncio.open_connection(sock=each, limit=LINE_LIMIT) for each in ours]
            (_, replies, errors), (requests, *others) = zip(*streams, strict=True)
            for each in others:
                stack.callback(each.close)
            try:
                yield Link(replies, errors, requests.write, tempfile.gettempdir())
            finally:
                requests.close()
                await errors.read()  # which ends when the worker does

    return launch_fork


def serve(address, source):
    code, boot = compile(source, "<string>", "exec"), {"__name__": "boot"}
    exec(code, boot)
    boot["pin_addresses"]()
    import json

    sys.meta_path.append(boot["SourceImporter"](*json.loads(sys.stdin.buffer.readline())))
    __import__("worker.parent")
    sys.meta_path.pop()
    gc.freeze()
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        workers = []
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection:
                streams = socket.recv_fds(connection, 1, 3)[1]
            if (pid := os.fork()) == 0:
                listener.close()
                os.setsid()
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                    os.close(stream)
                exec(code, {"__name__": "__main__"})  # which never returns
            workers = [each for each in [*workers, pid] if not os.waitpid(each, os.WNOHANG)[0]]
            for stream in streams:
                os.close(stream)


if __name__ == "__main__":
    serve(*sys.argv[1:])
