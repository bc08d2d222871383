"""Writing to disk safely: files appear whole or not at all, and a run's folder has one writer and stays in place."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from .errors import InputError, RunStopped, explain
from .files import read_json, read_text

PREFIX = ".valuegym-"
GLANCE_SECONDS = 0.1  # that a writer waits for the lock, which `is_owned` may have for a moment


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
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
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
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
        with atomic_path(path) as draft:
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


class FolderMoved(RunStopped):
    """Work stops without another write, since the path may be another run's by now."""


class PinnedFolder:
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


Stored = TypeVar("Stored", bound=BaseModel)
ID_FILE = ".id"


@contextlib.contextmanager
def own_folder(path: Path, marker: str, kind: str) -> Iterator[None]:
    """Locks a folder that is new, empty or has the file `marker`. One that never gets it is not left behind."""
    with contextlib.ExitStack() as stack:
        try:
            require_ownable(path, marker, kind)
            made = [each for each in (path, *path.parents) if not each.exists()]
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / ".lock", timeout=GLANCE_SECONDS, thread_local=False))
            # While it is open, no folder that is made in its place can get its inode, and so pass for it.
            stack.callback(os.close, os.open(path, os.O_RDONLY))
            if not (path / marker).exists():
                (path / ID_FILE).write_text(uuid.uuid4().hex, "ascii")
        except Timeout:
            raise InputError(f"Another valuegym is writing to {path}. Wait for it, or choose another folder.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        place = PinnedFolder(path)
        remove_abandoned_drafts(path)
        try:
            yield
        finally:
            if not (path / marker).exists():
                with contextlib.suppress(OSError, FolderMoved):
                    place.require_unmoved()
                    (path / ID_FILE).unlink(missing_ok=True)
                    (path / ".lock").unlink()
                    for each in made:
                        each.rmdir()


def is_owned(path: Path) -> bool:
    """Whether a command is at work on the folder. This writes nothing."""
    with contextlib.suppress(OSError), (path / ".lock").open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def require_ownable(path: Path, marker: str, kind: str) -> None:
    is_taken = path.is_file() or (path.is_dir() and any(each.name[0] != "." for each in path.iterdir()))
    if is_taken and not (path / marker).exists():
        raise InputError(f"{path} exists and is not {kind}. Choose a new or empty folder.")


def id_of(folder: Path) -> str:
    """Tells a folder from an earlier one with the same work in it. A copy has its original's, and an old one none."""
    return read_text(folder / ID_FILE).strip() if (folder / ID_FILE).exists() else ""


def read_versioned(file: Path, kind: type[Stored], newest: int) -> Stored:
    """A manifest, unless its format is newer than we can read."""
    path, content = file.parent, read_json(file)
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{file} is not valuegym's: it has no format version.")
    if version > newest:
        raise InputError(f"{path} has format version {version}, and this valuegym reads up to {newest}. Upgrade it.")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{file} is damaged: {explain(error)}.") from None
