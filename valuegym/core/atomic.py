"""Writes a file or a folder so that it appears whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden path at which to write a file or a folder. It takes the place of `path` if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix=".valuegym-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if draft.is_file():
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)


def replace_file(path: Path, pieces: Iterable[str]) -> None:
    with drafting(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
