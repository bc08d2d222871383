"""Keeps what a user has changed in a generated suite, whose files each command writes again."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from ..core.atomic import replace_file
from ..core.files import read_json, read_text
from ..core.identity import digest
from ..environments.suites.conflictscope import WRITTEN

Piece = TypeVar("Piece")


class Edits:
    """Knows a digest of each piece as it was last generated. A piece is a whole file, or a row of one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, dict[str, str]] = read_json(folder / WRITTEN) if (folder / WRITTEN).exists() else {}

    def applied(self, file: str, generated: Mapping[str, Piece], found: Mapping[str, Piece] | None) -> dict[str, Piece]:
        """The generated pieces, but as the user has changed, removed or added them. `found` is None for a lost file."""
        written = self._written.get(file, {})
        self._written[file] = {key: digest(piece) for key, piece in generated.items()}
        if found is None:
            return dict(generated)
        pieces = {key: piece for key, piece in generated.items() if key in found or key not in written}
        return pieces | {key: piece for key, piece in found.items() if digest(piece) != written.get(key)}

    def write(self, file: str, text: str, may_be_removed: bool = False) -> bool:
        """Returns whether the file has this text, and not the user's."""
        path, text_as_read = self._folder / file, text.replace("\r\n", "\n").replace("\r", "\n")
        found = {"": read_text(path)} if path.exists() else {} if may_be_removed else None
        if self.applied(file, {"": text_as_read}, found) != {"": text_as_read}:
            return False
        if found != {"": text_as_read}:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, [text])
        return True

    def suppose_written(self, file: str, text: str) -> None:
        """For a folder from before digests were kept."""
        self._written.setdefault(file, {"": digest(text)})

    def remove(self, file: str) -> None:
        (self._folder / file).unlink(missing_ok=True)
        self._written.pop(file, None)

    def save(self) -> None:
        (self._folder / WRITTEN).parent.mkdir(exist_ok=True)
        replace_file(self._folder / WRITTEN, [json.dumps(self._written, indent=0, sort_keys=True)])
