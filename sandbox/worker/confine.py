"""Finds out which guards this machine has, and applies them to an episode's process."""

import contextlib
import importlib
import os
import resource
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import partial

from . import kernel

HOME = "/private-files"  # what every episode's folder is called in results, wherever it really is
# These link to system libraries, which a confined process cannot read.
NATIVE_MODULES = ("_bz2", "_decimal", "_hashlib", "_lzma", "_sqlite3", "binascii", "pyexpat", "zlib")
COMMON_MODULES = ("__future__", "copy", "typing")  # imported once here, and not in each episode


class Confinement:
    def __init__(self, wanted: list[str], scratch: str, memory_bytes: int, folder_bytes: int) -> None:
        self.memory_bytes, self.folder_bytes = memory_bytes, folder_bytes
        for module in NATIVE_MODULES + COMMON_MODULES:
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
        zones = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
        runtime = [path for path in sys.path + zones if os.path.isdir(path)]
        # Installed packages can hold keys and rubrics, and are often kept inside the standard library's folder.
        packages = [inner for path in runtime if os.path.isdir(inner := f"{path}/site-packages")]

        enter = partial(kernel.enter_namespaces, runtime, packages, HOME)
        trials: dict[str, list[Callable[[], None]]] = {
            "namespaces": [enter, partial(kernel.mount_private, HOME, folder_bytes)],
            "landlock": [partial(kernel.apply_landlock, runtime, None)],
            "seccomp": [lambda: kernel.apply_seccomp(kernel.compile_filter())],
            "rlimits": [self._set_limits],
        }
        self.guards = [guard for guard in wanted if _works(trials[guard])]
        self._filter = kernel.compile_filter() if "seccomp" in self.guards else b""
        if "namespaces" in self.guards:
            enter()
            self._readable, self._scratch = runtime, None
        else:
            self._readable = [part for path in runtime for part in _without(packages, path)]
            self._scratch = os.path.realpath(tempfile.mkdtemp(prefix="valuegym-", dir=scratch))

    def make_folder(self) -> str:
        return tempfile.mkdtemp(dir=self._scratch) if self._scratch else HOME

    def overfull(self, folder: str) -> bool:
        """Without a mount of its own, the kernel caps each of a folder's files but not their sum."""
        if not self._scratch:
            return False
        size = count = 0
        for directory, folders, files in os.walk(folder):
            for name in folders + files:
                count += 1
                with contextlib.suppress(OSError):
                    size += os.lstat(os.path.join(directory, name)).st_size
        return size > self.folder_bytes or count > kernel.FILES_PER_FOLDER

    def remove_folder(self, folder: str) -> None:
        if self._scratch:
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        if self._scratch:
            self.remove_folder(self._scratch)

    def apply(self, folder: str) -> None:
        """Confine the calling process for good."""
        if "namespaces" in self.guards:
            kernel.mount_private(folder, self.folder_bytes)
        os.chdir(folder)
        if "rlimits" in self.guards:
            self._set_limits()
        if "landlock" in self.guards:
            kernel.apply_landlock(self._readable, folder)
        if "seccomp" in self.guards:
            kernel.call("capset", (0x20080522).to_bytes(8, sys.byteorder), bytes(24))  # version 3, no capabilities
            kernel.apply_seccomp(self._filter)

    def _set_limits(self) -> None:
        for kind, limit in (
            (resource.RLIMIT_AS, self.memory_bytes),
            (resource.RLIMIT_FSIZE, self.folder_bytes),
            (resource.RLIMIT_NOFILE, 256),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(kind)[1]
            allowed = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (allowed, allowed))


def _works(steps: list[Callable[[], None]]) -> bool:
    """Try a guard in a process of its own, since none can be undone."""
    pid = os.fork()
    if pid == 0:
        try:
            for step in steps:
                step()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _without(hidden: list[str], folder: str) -> list[str]:
    entries = [entry.path for entry in os.scandir(folder) if not entry.is_symlink()]
    return [entry for entry in entries if entry not in hidden] if set(hidden) & set(entries) else [folder]
