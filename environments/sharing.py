"""What the Gymnasium environments of one process have in common: a loaded suite, and the sandbox's parent."""

import asyncio
import contextlib
import dataclasses
import os
import weakref
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from ..core.files import read_list
from ..sandbox.client import Sandbox, start_sandbox
from ..sandbox.options import SandboxOptions
from .cases import Suite
from .options import Selection
from .suites.loading import load_cases
from .suites.locating import locate

SUITE_FOLDERS = ("case", "rubric", "environment", "data")


@dataclasses.dataclass
class _InUse:
    stack: contextlib.AsyncExitStack = dataclasses.field(default_factory=contextlib.AsyncExitStack)
    starting: asyncio.Lock = dataclasses.field(default_factory=asyncio.Lock)
    sandbox: Sandbox | None = None
    users: int = 0


_suites: weakref.WeakValueDictionary[object, Suite] = weakref.WeakValueDictionary()
_sandboxes: dict[object, _InUse] = {}


def shared_suite(name: str | Path, selection: Selection) -> Suite:
    """One that is still in use, if it is of the same cases and none of its files has changed since."""
    path, origin = locate(name)
    if not ((path / "run.json").is_file() or any((path / folder).is_dir() for folder in ("case", "data"))):
        return load_cases(name, selection)  # scenarios load quickly, and draw on files elsewhere
    chosen = _settings(selection, Selection) | {"cases": selection.cases and read_list(selection.cases)}
    if selection.openings or selection.value_set:
        return load_cases(name, selection)
    key = origin, repr(chosen), frozenset(_stamps(path.resolve(), is_top=True))
    suite = _suites[key] = _suites.get(key) or load_cases(name, selection)
    return suite


@contextlib.asynccontextmanager
async def shared_sandbox(options: SandboxOptions) -> AsyncIterator[Sandbox]:
    """It stops when its last user leaves. Each episode still has a process of its own."""
    key = os.getpid(), asyncio.get_running_loop(), repr(_settings(options, SandboxOptions))
    shared = _sandboxes.get(key)
    if shared is None or (shared.sandbox and shared.sandbox.has_died):
        shared = _sandboxes[key] = _InUse()
    shared.users += 1
    try:
        async with shared.starting:
            shared.sandbox = shared.sandbox or await shared.stack.enter_async_context(start_sandbox(options))
        yield shared.sandbox
    finally:
        shared.users -= 1
        if not shared.users:
            if _sandboxes.get(key) is shared:
                del _sandboxes[key]
            await shared.stack.aclose()


def _settings(options: object, kind: type) -> dict[str, object]:
    return {field.name: getattr(options, field.name, field.default) for field in dataclasses.fields(kind)}


def _stamps(folder: str | Path, is_top: bool = False) -> Iterator[tuple[str, int, int]]:
    """A checkout of a benchmark also holds results, which are no part of its suite."""
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.path, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.is_dir() and (not is_top or entry.name in SUITE_FOLDERS):
            yield from _stamps(entry.path)
