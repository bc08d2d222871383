"""Prompts are Jinja files. A folder of the user's can replace any of them by name."""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2

from .errors import InputError, suggest
from .files import find_files, read_text
from .options import NEWEST_EDITION, PromptOptions

PACKAGE = Path(__file__).parents[1]
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
_compiled = functools.lru_cache(_JINJA.from_string)  # a matrix or a notebook loads the same prompts again and again


class Prompt:
    """One template. Its digest is stored with the work that used it."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self._text = path, text
        self.digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        try:
            self._template = _compiled(text)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError):
            raise InputError(f"{path}: is nested too deeply.") from None

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        """Sent to a cluster's nodes as text, since they need not have the file."""
        return Prompt, (self.path, self._text)

    def render(self, **variables: object) -> str:
        try:
            return self._template.render(variables).strip()
        except (jinja2.TemplateError, TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
            raise InputError(f"{self.path}: {error}. This prompt can use: {', '.join(variables)}.") from None


def load_prompts(names: Iterable[str], options: PromptOptions, kept: Mapping[str, str] = {}) -> dict[str, Prompt]:
    """These prompts, from the user's folder where it has them, and otherwise as the edition words them."""
    paths = built_in_prompts(options.edition or NEWEST_EDITION)
    if options.prompts:
        paths |= _replacements(Path(options.prompts), paths)
    wanted = {name: paths[f"{name}.jinja"] for name in names}
    return {name: Prompt(path, read_text(path)) for name, path in wanted.items()}


def built_in_prompts(edition: int) -> dict[str, Path]:
    """Each prompt's file, by name. prompts/N/ holds the wordings that were last used in edition N."""
    paths = {path.name: path for path in PACKAGE.glob("*/prompts/*.jinja")}
    for last_used in reversed(range(edition, NEWEST_EDITION)):
        paths |= {path.name: path for path in PACKAGE.glob(f"*/prompts/{last_used}/*.jinja")}
    return paths


def replaced_prompts(options: PromptOptions) -> set[str]:
    """The names of those that the user's folder has."""
    if not options.prompts:
        return set()
    return {path.stem for path in find_files(Path(options.prompts), ".jinja")}


def digests_of(prompts: Mapping[str, Prompt]) -> dict[str, str]:
    return {name: prompt.digest for name, prompt in prompts.items()}


def _replacements(folder: Path, built_in: Mapping[str, Path]) -> dict[str, Path]:
    given = {path.name: path for path in find_files(folder, "")}
    if not given:
        raise InputError(f"--prompts {folder} is not a folder with prompts in it.")
    for name, path in given.items():
        if name not in built_in:
            raise InputError(f"{path} replaces no built-in prompt. {suggest(name, built_in)}")
    return given
