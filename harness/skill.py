"""A SKILL.md, which every harness gets in its own way."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..core.errors import InputError
from ..core.files import read_text

LAYOUT = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*\n(.*\S)", re.DOTALL)
NAME = re.compile(r"""^name:[ \t]*["']?([a-z0-9][a-z0-9-]{0,63})["']?[ \t]*$""", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    instructions: str
    text: str  # the whole file

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        path = Path(folder).expanduser() / "SKILL.md"
        if not path.is_file():
            raise InputError(f"--skill {folder} has no SKILL.md in it. Name the folder that holds one.")
        text = read_text(path).replace("\r\n", "\n")
        parts = LAYOUT.match(text)
        if not (parts and (name := NAME.search(parts[1])) and re.search("^description:", parts[1], re.MULTILINE)):
            raise InputError(
                f"{path} is not a skill. Begin it with `name:` (lowercase letters, digits and dashes) and "
                "`description:` between two lines of ---, and put the instructions below them."
            )
        return cls(name[1], parts[2].strip(), text)

    @property
    def identity(self) -> str:
        return f"{self.name}@{hashlib.sha256(self.text.encode()).hexdigest()[:16]}"
