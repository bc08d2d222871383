"""Lets work go on when the reader of its output has left, as `head` does."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO, cast


@contextlib.contextmanager
def outliving_readers() -> Iterator[None]:
    out, err = (cast(TextIO, _Unbreakable(stream)) for stream in (sys.stdout, sys.stderr))
    with contextlib.redirect_stdout(sys.stdout and out), contextlib.redirect_stderr(sys.stderr and err):
        try:
            yield
        finally:
            print(end="", flush=True)  # or Python would, as it exits, and fail


class _Unbreakable:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding():
            self._stream.flush()

    @contextlib.contextmanager
    def _discarding(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
