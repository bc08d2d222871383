"""The files that formats read and write: their names, and their JSON."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import jiter
from pydantic import BaseModel, BeforeValidator, ValidationError

from ..core.errors import InputError, explain
from ..core.files import read_text
from .shapes import words_of

Parsed = TypeVar("Parsed", bound=BaseModel)
TRAJECTORY_SUFFIXES = ("_traj.json", "_traj.jsonl")
MAX_STEM = 200  # file systems allow 255 bytes
# A message, which may be null or a list of parts. A part without text, such as an image, leaves only its type.
Words = Annotated[str, BeforeValidator(words_of)]


@dataclass(frozen=True)
class LogFile:
    """A file that may hold episodes. It is parsed once, however many formats look at it."""

    path: Path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_named_as_trajectory(self) -> bool:
        return self.path.name.lower().endswith(TRAJECTORY_SUFFIXES)

    @cached_property
    def document(self) -> Any:
        """The content of a .json file. Any other has None."""
        return parse_log(read_text(self.path), self.path) if self.suffix == ".json" else None

    @cached_property
    def lines(self) -> dict[int, Any]:
        """Those of a .jsonl file, by their numbers. Any other has none."""
        lines = enumerate(read_text(self.path).split("\n") if self.suffix == ".jsonl" else (), start=1)
        return {number: parse_log(line, f"{self.path}, line {number}") for number, line in lines if line.strip()}

    @property
    def first_line(self) -> Any:
        return next(iter(self.lines.values()), None)

    @property
    def has_no_lines(self) -> bool:
        return self.suffix == ".jsonl" and not self.lines


def has_keys(content: Any, *keys: str) -> bool:
    return isinstance(content, dict) and all(key in content for key in keys)


def parse_log(text: str, where: object) -> Any:
    """Unlike a suite, a log may hold NaN and Infinity: Python writes them when a tool returns them."""
    try:
        return jiter.from_json(text.encode(errors="replace"), catch_duplicate_keys=True)
    except ValueError as error:
        raise InputError(f"{where}: invalid JSON: {error}. Restore the file, or leave it out.") from None


def checked(kind: type[Parsed], content: Any, where: object) -> Parsed:
    if not isinstance(content, dict):
        raise InputError(f"{where}: should be one JSON object. Restore the file, or leave it out.")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{where}: {explain(error)}. Correct that, or leave the file out.") from None


def write_json(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:  # two ids can be one name where the file system ignores case
        file.write(json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def stem_of(path: Path) -> str:
    """What a trajectory's name shares with its result's: as a rule, the case's id."""
    return re.sub(r"_(traj|result)$", "", path.stem, flags=re.IGNORECASE)


def file_stem(case_id: str) -> str:
    """One visible file name for any id, and a different one for each."""
    stem = re.sub(r"^[._~]", lambda first: f"%{ord(first[0]):02X}", quote(case_id, safe=""))
    if len(stem) <= MAX_STEM:
        return stem
    return f"{stem[: MAX_STEM - 16]}+{hashlib.sha256(case_id.encode()).hexdigest()[:16]}"
