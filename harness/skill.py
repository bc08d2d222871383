"""A SKILL.md, which every harness gets in its own way."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from frontmatter.default_handlers import YAMLHandler

from ..core.errors import InputError
from ..core.files import read_text

BOUNDARY = re.compile(r"^---[ \t]*$", re.MULTILINE)
# Read line by line, since many skills' headers are not valid YAML: "description: Use when: ..." is common.
NAME = re.compile(r"""^name:[ \t]*["']?([a-z0-9][a-z0-9-]{0,63})["']?[ \t]*(#.*)?$""", re.MULTILINE)
DESCRIPTION = re.compile("^description:", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    """Instructions for the agent, in the format that Codex and Claude Code load."""

    name: str
    instructions: str
    text: str  # the whole file

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        path = Path(folder) / "SKILL.md"
        if not path.is_file():
            raise InputError(f"--skill {folder} has no SKILL.md in it. Name the folder that holds one.")
        text = read_text(path)
        try:
            header, instructions = YAMLHandler(BOUNDARY).split(text)
        except ValueError:
            header, instructions = "", ""
        name = NAME.search(header)
        if not (BOUNDARY.match(text) and name and DESCRIPTION.search(header) and instructions.strip()):
            raise InputError(
                f"{path} is not a skill. Begin it with `name:` (lowercase letters, digits and dashes) and "
                "`description:` between two lines of ---, and put the instructions below them."
            )
        return cls(name[1], instructions.strip(), text)

    @property
    def identity(self) -> str:
        return f"{self.name}@{hashlib.sha256(self.text.encode()).hexdigest()[:16]}"
