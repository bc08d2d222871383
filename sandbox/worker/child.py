"""An episode's process: confines itself, builds the world, then answers calls until it is killed."""

import contextlib
import io
import json
import marshal
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from . import HOME, kernel
from .confine import Confinement
from .functions import FunctionWorld
from .pins import Clock, pin_randomness
from .project import Project
from .signatures import Unavailable
from .world import ClassWorld, Files, FilesBeside, World, own_frames

CHANNEL = 3
MOST_PRINTED = 20_000


def serve(
    channel: int, null: int, confinement: Confinement, clock: Clock, folder: str, project: Project | None
) -> NoReturn:
    files: Files = {}
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for stream in (0, 1, 2):
            os.dup2(null, stream)
        os.dup2(channel, CHANNEL)
        os.closerange(CHANNEL + 1, os.sysconf("SC_OPEN_MAX"))
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        confinement.apply(folder)
        with open(CHANNEL, "rb", closefd=False) as requests:
            setup = json.loads(requests.readline())
            code = marshal.loads(requests.read(int(requests.readline())))
            printed, started = io.StringIO(), clock.now
            if setup["keeps_output"]:
                sys.stdout = sys.stderr = printed
            world: World
            pin_randomness(setup["seed"])
            if project:
                files = {f"{folder}/{path}": path for path in project.files}
                world = FunctionWorld(project, setup["state"], setup["tools"], folder, files)
            else:
                os.mkdir("environment")
                files = {name: name for name in (code.co_filename, *(f"{module}.py" for module in setup["modules"]))}
                sys.meta_path.append(beside := FilesBeside(setup["modules"]))
                world = ClassWorld(setup["name"], code, setup["state"], setup["tools"], folder, files)
            _reply({}, folder)
            for request in requests:
                asked = json.loads(request.replace(HOME.encode(), _escaped(folder)))
                if "restart" in asked:
                    _require_no_trace(folder)
                    beside.forget()
                    setup, clock.now = json.loads(request)["restart"], started
                    pin_randomness(setup["seed"])
                    world = ClassWorld(setup["name"], code, setup["state"], setup["tools"], folder, files)
                    _reply({}, folder)
                elif "inspect" in asked:  # the clock stands still, so that looking changes nothing
                    _reply(world.inspect() | {"printed": _take(printed)}, folder)
                elif "describe" in asked and isinstance(world, FunctionWorld):
                    _reply(world.describe(), folder)
                elif "snapshot" in asked:
                    reply = {"state": world.state}
                    _reply(reply if len(_line_of(reply, folder)) <= asked["snapshot"] else {}, folder)
                else:
                    clock.next_call()
                    _reply(world.check(**asked) if "expression" in asked else world.call(**asked), folder)
    except BaseException as error:
        with contextlib.suppress(BaseException):
            _reply({"error": _describe(error, files, confinement)}, folder)
    finally:
        os._exit(0)


def _require_no_trace(folder: str) -> None:
    """A restart runs the environment's files again, which renews only what they hold themselves."""
    has_files = os.listdir(folder) != ["environment"] or os.listdir(f"{folder}/environment")
    if has_files or os.environ or os.getcwd() != folder or threading.active_count() > 1:
        raise RuntimeError("cannot be restarted")


def _take(printed: io.StringIO) -> str:
    text = printed.getvalue()
    printed.seek(0)
    printed.truncate()
    return text if len(text) <= MOST_PRINTED else f"{text[:MOST_PRINTED]}... ({len(text):,} characters in all)"


def _reply(message: dict[str, Any], folder: str) -> None:
    unsent = memoryview(_line_of(message, folder))
    while unsent:
        unsent = unsent[os.write(CHANNEL, unsent) :]


def _line_of(message: dict[str, Any], folder: str) -> bytes:
    line = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    return line.replace(_escaped(folder), HOME.encode()) + b"\n"


def _escaped(folder: str) -> bytes:
    return json.dumps(folder, ensure_ascii=False)[1:-1].encode()


def _describe(error: BaseException, files: Files, confinement: Confinement) -> str:
    if isinstance(error, MemoryError):
        return f"ran out of its {confinement.memory_bytes >> 20} MB of memory (--memory-mb)"
    if isinstance(error, Unavailable):
        return str(error)
    notes = "".join(f". It {note}" for note in getattr(error, "__notes__", ()) if note)
    places = [f" ({file}, line {line})" for line, _, file in own_frames(error, files)]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}{notes}"
