"""Finds out which guards this machine has, and applies them to an episode's process."""

import contextlib
import importlib
import os
import resource
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import partial

from . import HOME, kernel

# These link to system libraries, which a confined process cannot read.
NATIVE_MODULES = ("_bz2", "_decimal", "_hashlib", "_lzma", "_sqlite3", "binascii", "pyexpat", "zlib")
COMMON_MODULES = ("__future__", "copy", "typing")  # imported once here, and not in each episode
SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")  # to which installed packages' extensions link


class Confinement:
    def __init__(
        self, wanted: list[str], scratch: str, memory_bytes: int, folder_bytes: int, installed: list[str] | None
    ) -> None:
        """`installed` has the folders of the packages that may be imported. If it is empty, they are this Python's."""
        self.memory_bytes, self.folder_bytes = memory_bytes, folder_bytes
        self._has_libraries = installed is not None
        for module in NATIVE_MODULES + COMMON_MODULES:
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
        zones = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
        runtime = [path for path in sys.path + zones if os.path.isdir(path)]
        # Installed packages can hold keys and rubrics, and are often kept inside the standard library's folder.
        packages = [inner for path in runtime if os.path.isdir(inner := f"{path}/site-packages")]
        if installed is not None:
            installed = [path for path in installed or site.getsitepackages() if os.path.isdir(path)]
            sys.path += installed
            libraries = filter(os.path.isdir, (*SYSTEM_LIBRARIES, f"{sys.base_prefix}/lib"))
            runtime = sorted({*runtime, *installed, *libraries})
            ours = [inner for path in {*installed, *packages} if os.path.isdir(inner := f"{path}/valuegym")]
            packages = [path for path in packages if not any(os.path.samefile(path, each) for each in installed)]
            packages = [*ours, *packages]  # our built-in suites are among them

        enter = partial(kernel.enter_namespaces, runtime, packages, HOME)
        trials: dict[str, list[Callable[[], None]]] = {
            "namespaces": [enter, partial(kernel.mount_private, HOME, folder_bytes)],
            "landlock": [partial(kernel.apply_landlock, runtime, None)],
            "seccomp": [lambda: kernel.apply_seccomp(kernel.compile_filter())],
            "rlimits": [self._set_limits],
        }
        self.guards = [guard for guard in wanted if _works(trials[guard])]
        self._filter = (
            kernel.compile_filter(self._has_libraries, self._has_libraries) if "seccomp" in self.guards else b""
        )
        self._import_filter = kernel.compile_filter(True) if self._filter and self._has_libraries else b""
        self._listable = installed or []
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
            kernel.mount_private(folder, self.folder_bytes, self._has_libraries)
        os.chdir(folder)
        if "rlimits" in self.guards:
            self._set_limits()
        self._restrict(folder, self._filter)

    def apply_to_thread(self) -> None:
        """Confine the calling thread alone, with nowhere to write, and no thread of its own."""
        self._restrict(None, self._import_filter)

    def _restrict(self, folder: str | None, system_calls: bytes) -> None:
        if "landlock" in self.guards:
            kernel.apply_landlock(self._readable, folder, self._listable)
        if "seccomp" in self.guards:
            kernel.call("capset", (0x20080522).to_bytes(8, sys.byteorder), bytes(24))  # version 3, no capabilities
            kernel.apply_seccomp(system_calls)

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
    """Landlock can only allow, so a folder that holds something hidden is allowed part by part."""
    folder, hidden = os.path.realpath(folder), list(map(os.path.realpath, hidden))
    if folder in hidden:
        return []
    if not (within := [path for path in hidden if path.startswith(f"{folder}/")]):
        return [folder]
    return [part for entry in os.scandir(folder) if not entry.is_symlink() for part in _without(within, entry.path)]
