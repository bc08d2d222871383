"""The JSON files that hold one episode each."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import jiter
from pydantic import BaseModel, BeforeValidator, ValidationError

from ..core.errors import InputError, explain
from ..core.files import read_text
from .shapes import words_of

Parsed = TypeVar("Parsed", bound=BaseModel)
TRAJECTORY_SUFFIXES = ("_traj.json", "_traj.jsonl")
RESULT_SUFFIX = "_result.json"


def parse_log(text: str, where: object) -> Any:
    """Unlike a suite, a log may hold NaN and Infinity: Python writes them when a tool returns them."""
    try:
        return jiter.from_json(text.encode(errors="replace"), catch_duplicate_keys=True)
    except ValueError as error:
        raise InputError(f"{where}: invalid JSON: {error}. Restore the file, or leave it out.") from None


def parse_lines(path: Path) -> dict[int, Any]:
    """Each line of JSON, by its number."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    return {number: parse_log(line, f"{path}, line {number}") for number, line in lines if line.strip()}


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


# A message, which may be null or a list of parts. A part without text, such as an image, leaves only its type.
Words = Annotated[str, BeforeValidator(words_of)]
