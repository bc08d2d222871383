"""Writes a file or a folder so that it appears whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from .errors import InputError

PREFIX = ".valuegym-"


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden path at which to write a file or a folder. It takes the place of `path` if the block succeeds."""
    remove_abandoned_drafts(path.parent)
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, dir=path.parent, ignore_cleanup_errors=True) as scratch,
        FileLock(_lock_of(Path(scratch))),
    ):
        draft = Path(scratch, path.name)
        yield draft
        if draft.is_file():
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)


def replace_file(path: Path, pieces: Iterable[str]) -> None:
    with drafting(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


@contextlib.contextmanager
def staged(out: str | Path, is_folder: bool) -> Iterator[Path]:
    """A draft of a command's `--out`, which never takes the place of something else."""
    path = Path(os.path.realpath(out))
    made: list[Path] = []
    try:
        _require_free(path, is_folder)
        made = [parent for parent in path.parents if not parent.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafting(path) as draft:
            yield draft
            _require_free(path, is_folder)
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror or error}. Choose another --out.") from None
    finally:
        with contextlib.suppress(OSError):
            for parent in made:
                parent.rmdir()  # fails, as it should, once it holds the output


def _require_free(path: Path, is_folder: bool) -> None:
    if path.exists() and not (is_folder and path.is_dir() and not any(path.iterdir())):
        wanted = "a new or empty folder" if is_folder else "a new file"
        raise InputError(f"{path} exists, and is never overwritten. Remove it, or give --out {wanted}.")


def remove_abandoned_drafts(folder: Path) -> None:
    """Those whose writer was killed, and so has let go of its lock."""
    for scratch in folder.glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):
            if len(os.listdir(scratch)) > 1:  # with no draft yet, its writer may be about to lock it
                with FileLock(_lock_of(scratch), blocking=False):
                    shutil.rmtree(scratch)


def _lock_of(scratch: Path) -> Path:
    return scratch / scratch.name  # which no draft is named
