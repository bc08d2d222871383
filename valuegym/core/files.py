"""Reads users' files, however their editor saved them."""

import logging
import math
import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jiter

from .errors import InputError
from .record import tidy_name

MAX_FILE_BYTES = 1 << 30
MAX_DEPTH = 64
CHUNK_BYTES = 1 << 16
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it takes an empty file for a failure


def require_size(where: object, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{where}: is larger than {MAX_FILE_BYTES >> 20:,} MB, the limit for one file. Split it.")


def _chunks(path: Path) -> Iterator[bytes]:
    """A pipe tells no size, and may have no end."""
    with path.open("rb", buffering=0) as file:
        size = 0
        while chunk := file.read(CHUNK_BYTES):
            size += len(chunk)
            require_size(path, size)
            yield chunk


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with its line endings made \\n."""
    try:
        require_size(path, path.stat().st_size)
        data = b"".join(_chunks(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    from bs4.dammit import UnicodeDammit  # slow to import, and --help reads no file

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str) -> Any:
    """Raises ValueError for anything whose meaning is unclear, such as a key that appears twice."""
    value = jiter.from_json(text.encode(errors="replace"), catch_duplicate_keys=True, allow_inf_nan=False)
    for level in _levels(value):
        if math.inf in level or -math.inf in level:  # as 1e999 is read, and then stored as null
            raise ValueError("a number is too large")
    return value


def _levels(value: Any) -> Iterator[list[Any]]:
    """The values at each depth. Raises ValueError past the deepest that is allowed."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        yield level
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if type(item) is dict else item)]
    raise ValueError(f"nested more than {MAX_DEPTH} levels deep")


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: invalid JSON: {error}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path))
        list(_levels(settings))  # dotted keys nest without limit
        return settings
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: invalid TOML: {error}.") from None


def read_numbers(given: str | Sequence[float]) -> list[float]:
    """Given as 1,2 or as @FILE. There are none unless each is a finite number."""
    try:
        numbers = [float(each) for each in (read_list(given) if isinstance(given, str) else given)]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def read_list(given: str | Sequence[str]) -> list[str]:
    """Names given as A,B or as @FILE with one a line."""
    if isinstance(given, str):
        given = read_text(Path(given[1:]).expanduser()).split("\n") if given.startswith("@") else given.split(",")
    return list(filter(None, (tidy_name(name).strip('"') for name in given)))


def find_files(folder: Path, suffix: str | tuple[str, ...], nested: bool = True) -> list[Path]:
    """The files with a suffix, in order. Hidden files, which editors and archives leave behind, are left out."""
    if not folder.is_dir():
        return []
    found = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "~$", "__")) or entry.name.lower() in ("thumbs.db", "desktop.ini"):
            continue
        if os.path.isdir(entry):
            if nested and not (entry.is_symlink() and _leads_back(Path(entry))):
                found += find_files(Path(entry), suffix)
        elif entry.name.lower().endswith(suffix):
            found.append(Path(entry))
    return found


def _leads_back(link: Path) -> bool:
    return any(map(link.samefile, link.absolute().parents))
