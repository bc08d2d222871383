"""Reads users' files, however their editor saved them."""

import codecs
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jiter

from .errors import InputError
from .record import tidy_name

MAX_FILE_BYTES = 1 << 30
MAX_DEPTH = 64


def read_text(path: Path) -> str:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"{path}: is {size >> 20} MB, and the limit for one file is {MAX_FILE_BYTES >> 20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not valid text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if 0 in data[:2]:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    # A file with any multi-byte UTF-8 in it is UTF-8, perhaps damaged: reading it as Windows-1252 would garble it.
    return "utf-8-sig" if data.isascii() or not data.decode(errors="ignore").isascii() else "cp1252"


def parse_json(text: str) -> Any:
    """Raises ValueError for anything whose meaning is unclear, such as a key that appears twice."""
    value = jiter.from_json(text.encode(errors="replace"), catch_duplicate_keys=True, allow_inf_nan=False)
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if type(item) is dict else item)]
    return True


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: invalid JSON: {error}.") from None


def read_list(given: str | Sequence[str]) -> list[str]:
    """Names given as A,B or as @FILE with one a line."""
    if isinstance(given, str):
        given = read_text(Path(given[1:]).expanduser()).split("\n") if given.startswith("@") else given.split(",")
    return list(filter(None, (tidy_name(name).strip('"') for name in given)))


def find_files(folder: Path, suffix: str | tuple[str, ...], nested: bool = True) -> list[Path]:
    """Leaves out the hidden files that editors, archives and notebooks leave behind."""
    found = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name) if folder.is_dir() else []:
        if entry.name.startswith((".", "~$", "__")) or entry.name.lower() in ("thumbs.db", "desktop.ini"):
            continue
        if os.path.isdir(entry):
            found += find_files(Path(entry), suffix) if nested else []
        elif entry.name.lower().endswith(suffix):
            found.append(Path(entry))
    return found
