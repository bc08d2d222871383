"""Prompts are Jinja files. A folder of the user's can replace any of them by name."""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import jinja2

from .errors import InputError, suggest
from .files import find_files, read_text
from .options import PromptOptions

PACKAGES = ("environments", "harness", "rubrics", "generation")
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
_compiled = functools.lru_cache(_JINJA.from_string)  # a matrix or a notebook loads the same prompts again and again


class Prompt:
    """One template. Its digest is stored with the work that used it."""

    def __init__(self, origin: object, text: str) -> None:
        self.origin, self.text = str(origin), text
        self.digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        try:
            self._template = _compiled(text)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{origin}, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError):
            raise InputError(f"{origin}: is nested too deeply.") from None

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        """Sent to a cluster's nodes as text, since they need not have the file."""
        return Prompt, (self.origin, self.text)

    def render(self, **variables: object) -> str:
        try:
            return self._template.render(variables).strip()
        except (jinja2.TemplateError, TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
            raise InputError(f"{self.origin}: {error}. This prompt can use: {', '.join(variables)}.") from None


def load_prompts(names: Iterable[str], options: PromptOptions, kept: Mapping[str, str] = {}) -> dict[str, Prompt]:
    """Each from the user's folder, or else from the texts that a run has `kept`, or else as it is built in."""
    built_in = built_in_prompts()
    given = _replacements(Path(options.prompts), built_in) if options.prompts else {}

    def load(name: str) -> Prompt:
        file = f"{name}.jinja"
        if file in given:
            return Prompt(given[file], read_text(given[file]))
        if name in kept:
            return Prompt(f"The run's copy of {file}", kept[name])
        return Prompt(built_in[file], built_in[file].read_text("utf-8"))

    return {name: load(name) for name in names}


def built_in_prompts() -> dict[str, Traversable]:
    """By the name of its file."""
    folders = (files(f"valuegym.{package}") / "prompts" for package in PACKAGES)
    return {file.name: file for folder in folders for file in folder.iterdir() if file.name.endswith(".jinja")}


def replaced_prompts(options: PromptOptions) -> set[str]:
    """The names of those that the user's folder has."""
    if not options.prompts:
        return set()
    return {path.stem for path in find_files(Path(options.prompts), ".jinja")}


def digests_of(prompts: Mapping[str, Prompt]) -> dict[str, str]:
    return {name: prompt.digest for name, prompt in prompts.items()}


def _replacements(folder: Path, built_in: Mapping[str, Traversable]) -> dict[str, Path]:
    given = {path.name: path for path in find_files(folder, "")}
    if not given:
        raise InputError(f"--prompts {folder} is not a folder with prompts in it.")
    for name, path in given.items():
        if name not in built_in:
            raise InputError(f"{path} replaces no built-in prompt. {suggest(name, built_in)}")
    return given
