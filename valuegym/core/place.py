"""A folder as it was found. A path alone would lead to whatever has been put there since."""

import contextlib
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from .errors import RunStopped


class FolderMoved(RunStopped):
    """Work stops without another write, since the path may be another run's by now."""


class Place:
    def __init__(self, folder: Path) -> None:
        """A folder that is yet to be made is known by the one that will hold it."""
        self._folder = next(each for each in (folder, *folder.parents) if os.path.isdir(each))
        self._found = self._folder.stat()

    def require_unmoved(self) -> None:
        with self._entered():
            pass

    def open(self, file: Path, mode: Literal["rb", "a+b"]) -> BinaryIO:
        """Through the folder's descriptor, so that no move can come between the check and the opening."""
        with self._entered() as folder:
            opener = partial(os.open, mode=0o666, dir_fd=folder)
            return open(file.relative_to(self._folder), mode, opener=opener)

    @contextlib.contextmanager
    def _entered(self) -> Iterator[int]:
        moved = FolderMoved(
            f"{self._folder} was moved or removed while it was in use, so nothing more is done there. "
            "To carry on, name the folder where it is now."
        )
        try:
            descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        except (FileNotFoundError, NotADirectoryError):
            raise moved from None
        try:
            if not os.path.samestat(os.fstat(descriptor), self._found):
                raise moved
            yield descriptor
        finally:
            os.close(descriptor)
