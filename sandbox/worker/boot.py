"""Run by `python -c`: reads the worker's modules from stdin, so that any Python 3.11+ can host it."""

import ctypes
import gc
import importlib
import marshal
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class SourceImporter:
    def __init__(self, sources: dict[str, str], compiled: dict[str, str]) -> None:
        self.sources, self.compiled = sources, compiled

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        is_package = any(other.startswith(f"{name}.") for other in self.sources)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in self.compiled:
            exec(marshal.loads(bytes.fromhex(self.compiled[name])), vars(module))
        else:
            exec(compile(self.sources[name], f"<{name}>", "exec"), vars(module))


def pin_addresses() -> None:
    """Python 3.11 hashes None by its address, so a set that holds None changes order unless addresses are fixed."""
    query, no_randomize = -1, 0x40000
    personality = ctypes.CDLL(None).personality
    if not personality(query) & no_randomize and personality(no_randomize) != -1:
        os.execv(sys.executable, sys.orig_argv)


if __name__ == "__main__":
    if sys.platform == "linux":
        pin_addresses()
    import json  # only now, or it would be imported before the restart too

    gc.disable()  # imports make no garbage
    setup = json.loads(sys.stdin.buffer.readline())
    sys.meta_path.append(SourceImporter(setup.pop("sources"), setup.pop("compiled")))
    parent = importlib.import_module("worker.parent")
    gc.enable()
    parent.main(**setup)
    os._exit(0)  # the runner is waiting, and nothing is left to clean up
