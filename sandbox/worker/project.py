"""A user's own code. The parent imports its installed libraries once, and each episode a private copy of the rest."""

import base64
import contextlib
import contextvars
import hashlib
import importlib
import importlib.util
import marshal
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from .pins import pin_randomness

IMPORT_SECONDS = 300
UNCHECKED_BYTECODE = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552
# A pool of threads would not survive the fork.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass
class Project:
    module: str
    files: dict[str, str]
    binaries: dict[str, str]
    import_path: list[str]
    libraries: dict[str, list[str]]
    variables: dict[str, str]
    unlisted: list[str]
    _contents: dict[str, bytes] = field(default_factory=dict)

    def prepare(self, confine_thread: Callable[[], None], null: int) -> None:
        """In the parent. It runs nothing of the project's own, and the libraries only in a thread that is confined."""
        self._contents = {path: text.encode() for path, text in self.files.items()}
        for path, source in [each for each in self._contents.items() if each[0].endswith(".py")]:
            with contextlib.suppress(SyntaxError, ValueError, RecursionError):  # its import will tell
                code = marshal.dumps(compile(source.decode(), path, "exec"))
                self._contents[importlib.util.cache_from_source(path)] = UNCHECKED_BYTECODE + code
        self._contents |= {path: base64.b64decode(text) for path, text in self.binaries.items()}
        os.environ.update(ONE_THREAD)
        pin_randomness(0)

        context = contextvars.Context()
        thread = threading.Thread(target=context.run, args=(self._import_libraries, confine_thread), daemon=True)
        streams = [os.dup(stream) for stream in (0, 1, 2)]
        for stream in (0, 1, 2):
            os.dup2(null, stream)
        thread.start()
        thread.join(IMPORT_SECONDS)
        sys.stdout.flush()
        for stream, saved in enumerate(streams):
            os.dup2(saved, stream)
            os.close(saved)
        if thread.is_alive():
            sys.exit(f"Importing {', '.join(self.libraries)} took more than {IMPORT_SECONDS} seconds.")
        for variable, value in context.items():
            variable.set(value)

    def _import_libraries(self, confine_thread: Callable[[], None]) -> None:
        confine_thread()
        for library, names in {"pydantic": ["TypeAdapter"], "asyncio": [], **self.libraries}.items():
            with contextlib.suppress(BaseException):  # the episode imports it, and tells what is wrong
                __import__(library, fromlist=names)

    def load(self, folder: str) -> ModuleType:
        """In an episode's confined process."""
        for path, content in self._contents.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        for path in self.unlisted:  # so that a tool which looks before it reads goes on to read, and is noticed
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).touch(mode=0)
        os.environ.update({"HOME": folder, "TMPDIR": folder} | self.variables)
        sys.path[:0] = [os.path.normpath(os.path.join(folder, path)) for path in self.import_path]
        for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
            del sys.modules[name]  # the project may have a `worker` of its own
        return importlib.import_module(self.module)

    def installed(self) -> dict[str, str]:
        """For each library that it names, a digest of the files that have been imported."""
        digests = {library.partition(".")[0]: hashlib.sha256() for library in self.libraries}
        for name, module in sorted(sys.modules.items()):
            if digest := digests.get(name.partition(".")[0]):
                with contextlib.suppress(OSError, TypeError, KeyError):
                    digest.update(Path(vars(module)["__file__"]).read_bytes())
        return {name: digest.hexdigest()[:16] for name, digest in digests.items()}
