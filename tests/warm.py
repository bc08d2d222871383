"""Runs the command line in a fork of a Python that has done its imports, which are most of a short command's time.

`warm.py SOCKET` serves until its stdin closes. `warm.py SOCKET ARGUMENTS...` stands for
`valuegym ARGUMENTS...`: the fork gets its streams, folder and environment, and gives it the exit status.
`warm.py SOCKET -` stands for `python -P -`.
"""

import gc
import marshal
import os
import socket
import sys

STREAMS = [0, 1, 2]
# These need an extra that is slow to import, or are scripts for another process.
NOT_IMPORTED = ("local", "training", "external", "worker", "__main__")


def start(address, arguments, streams):
    """The lines of the answer: the fork's id, and then its exit status."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], streams)
        connection.sendall(marshal.dumps((arguments, os.getcwd(), dict(os.environ))))
        return connection.makefile("rb", buffering=0)


def import_modules():
    import importlib
    import pkgutil

    def import_all(package):
        for module in pkgutil.iter_modules(package.__path__):
            if module.name not in NOT_IMPORTED:
                imported = importlib.import_module(f"{package.__name__}.{module.name}")
                if module.ispkg:
                    import_all(imported)

    gc.disable()
    import_all(importlib.import_module("valuegym"))
    gc.freeze()  # or a collection in a fork would copy every page
    gc.enable()


def use_warm_sandbox():
    import runpy

    from valuegym.sandbox import client

    launcher = runpy.run_path(f"{os.path.dirname(__file__)}/warm_sandbox.py")["launcher"]
    client.launch_process = launcher(os.environ["WARM_SANDBOX"])


def serve(address):
    import contextlib
    import select

    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        import_modules()
        use_warm_sandbox()
        print("ready", flush=True)
        running = {}  # by a descriptor that is ready when the fork has ended
        while sys.stdin not in (ready := select.select([listener, sys.stdin, *running], [], [])[0]):
            for ended in running.keys() & ready:
                pid, connection = running.pop(ended)
                os.close(ended)
                with connection, contextlib.suppress(BrokenPipeError):
                    connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            if listener in ready:
                connection = listener.accept()[0]
                streams = socket.recv_fds(connection, 1, len(STREAMS))[1]
                with connection.makefile("rb") as request:
                    asked = marshal.load(request)
                if (pid := os.fork()) == 0:
                    become_command(streams, *asked)
                for stream in streams:
                    os.close(stream)
                running[os.pidfd_open(pid)] = pid, connection
                connection.sendall(b"%d\n" % pid)


def become_command(streams, arguments, folder, environment):
    import atexit
    import traceback

    from valuegym.cli import main

    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = map(os.path.abspath, filter(None, environment.get("PYTHONPATH", "").split(os.pathsep)))
    sys.argv[1:] = arguments
    status = 1
    try:
        if arguments == ["-"]:
            exec(sys.stdin.read(), {"__name__": "__main__"})
            status = 0
        else:
            main()
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)  # taking every module apart would take longer than the command


if __name__ == "__main__":
    sys.exit(int(start(sys.argv[1], sys.argv[2:], STREAMS).readlines()[1]) if sys.argv[2:] else serve(sys.argv[1]))
