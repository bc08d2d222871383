"""The folder of a run or a generation: it has one writer, and a manifest with a format version."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from .atomic import remove_abandoned_drafts
from .errors import InputError, explain
from .files import read_json, read_text
from .place import FolderMoved, Place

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
            stack.enter_context(FileLock(path / ".lock", blocking=False, thread_local=False))
            # While it is open, no folder that is made in its place can get its inode, and so pass for it.
            stack.callback(os.close, os.open(path, os.O_RDONLY))
            if not (path / marker).exists():
                (path / ID_FILE).write_text(uuid.uuid4().hex, "ascii")
        except Timeout:
            raise InputError(f"Another valuegym is writing to {path}. Wait for it, or choose another folder.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        place = Place(path)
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
