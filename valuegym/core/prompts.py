"""Prompts are Jinja files. A folder of the user's can replace any of them by name."""

import hashlib
import json
from pathlib import Path

import jinja2

from .errors import InputError, suggest
from .files import find_files, read_text

_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)


class Prompt:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self._text = path, text
        self.digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        try:
            self._template = _JINJA.from_string(text)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.message}") from None

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        """Sent to a cluster's nodes as text, since they need not have the file."""
        return Prompt, (self.path, self._text)

    def render(self, **variables: object) -> str:
        try:
            return self._template.render(variables).strip()
        except (jinja2.TemplateError, TypeError) as error:
            raise InputError(f"{self.path}: {error}. This prompt can use: {', '.join(variables)}.") from None


def load_prompt(name: str, replacements: str | Path | None) -> Prompt:
    package = Path(__file__).parent.parent
    built_in = {path.name: path for place in ("prompts", "*/prompts") for path in package.glob(f"{place}/*.jinja")}
    given = {path.name: path for path in find_files(Path(replacements), "")} if replacements else {}
    if replacements and not given:
        raise InputError(f"--prompts {replacements} is not a folder with prompts in it.")
    for unknown in given.keys() - built_in.keys():
        raise InputError(f"{given[unknown]} replaces no built-in prompt. {suggest(unknown, built_in)}")
    path = (built_in | given)[f"{name}.jinja"]
    return Prompt(path, read_text(path))
