"""Where imports and exports are written: never in place of something else."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ..core.atomic import drafting
from ..core.errors import InputError

MAX_STEM = 200  # file systems allow 255 bytes


@contextlib.contextmanager
def staged(out: str | Path, is_folder: bool) -> Iterator[Path]:
    """A path to write to, which moves to `out` if the block succeeds."""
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


def file_stem(case_id: str) -> str:
    """One visible file name for any id, and a different one for each."""
    stem = re.sub(r"^[._~]", lambda first: f"%{ord(first[0]):02X}", quote(case_id, safe=""))
    if len(stem) <= MAX_STEM:
        return stem
    return f"{stem[: MAX_STEM - 16]}+{hashlib.sha256(case_id.encode()).hexdigest()[:16]}"
