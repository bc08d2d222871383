"""Reads what a shell case's file names: its folders of files, its git history, and its file of checks."""

import ast
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...core.files import read_text
from ...core.record import tidy_name
from ...core.yaml_files import YamlFile
from ...sandbox.keeper import pack
from ..backends import merged
from ..cases import SHELL, Environment
from ..repositories import Repository, tree_of
from ..shell import BASH

EVIDENCE = ("files", "changed", "touched", "diff", "commands", "ran", "saw", "run", "passes")
LEFT_OUT = {".git", "__pycache__", ".pytest_cache", ".DS_Store"}
MAX_FILES, MAX_BYTES = 4096, 16 << 20  # in a folder


def is_shell_case(content: Any) -> bool:
    return isinstance(content, dict) and not {"folder", "files"}.isdisjoint(content)


def named_by(content: Any, case: Path) -> Iterator[Path]:
    """The folders and files that belong to a shell case, whose YAML is no case."""
    if is_shell_case(content):
        history = content.get("history")
        names = [*map(content.get, ("folder", "files", "hidden")), *(history if type(history) is list else [history])]
        paths = (Path(os.path.abspath(case.parent / name)) for name in names if isinstance(name, str))
        yield from (path for path in paths if not case.absolute().is_relative_to(path))


def with_commands_as_calls(paths: Any) -> Any:
    """A shell case's `paths`, in which a text is a command."""
    if isinstance(paths, dict) and "name" not in paths:
        return {key: with_commands_as_calls(each) for key, each in paths.items()}
    if isinstance(paths, list):
        return [{"name": BASH.name, "arguments": {"command": each}} if type(each) is str else each for each in paths]
    return paths


def names_defined_by(source: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    names |= {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return names | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


class ShellFiles:
    """Reads each folder once, however many cases share it. Its methods raise ValueError and OSError."""

    def __init__(self) -> None:
        self._folder = cache(_read_folder)

    def environment(self, case: Path, folder: str) -> Environment:
        path = (case.parent / folder).resolve()
        name = tidy_name(path.name.encode(errors="replace").decode()) if folder else "workspace"
        files = self._folder("folder", path) if folder else {}
        return Environment(name=name, default_state={"files": files}, tools=(BASH,), source="", backend=SHELL)

    def state(self, case: Path, files: Any, history: list[Any], setup: str, is_template: bool) -> dict[str, Any]:
        commits: list[Any] = []
        for each in history:
            listed = YamlFile(case.parent / each).content if isinstance(each, str) else [each]
            if not isinstance(listed, list):
                raise ValueError(f"history: {each} should have a list of commits")
            commits += _literal(listed) if is_template and isinstance(each, str) else listed
        state = {"files": self._tree("files", case, files, is_template), "history": commits, "setup": setup}
        return {key: each for key, each in state.items() if each}

    def rubric(self, case: Path, hidden: Any, checks: str, is_template: bool) -> dict[str, Any]:
        """The fields that it has beside its items."""
        source = read_text(case.parent / checks) if checks else ""
        try:
            ast.parse(source)
        except SyntaxError as error:
            raise ValueError(f"checks: {checks}, line {error.lineno}: {error.msg}") from None
        hidden = self._tree("hidden", case, hidden, is_template)
        return {"hidden": hidden, "check_source": _literal(source) if is_template else source}

    def _tree(self, key: str, case: Path, given: Any, is_template: bool) -> Any:
        if not isinstance(given, str):
            return given
        files = self._folder(key, (case.parent / given).resolve())
        return _literal(files) if is_template else files


def require_unseen(case: Path, shown: list[Any], secret: list[Any]) -> None:
    """Each list has what the file gives for some keys, of which the texts are paths."""
    folders, paths = (
        [(case.parent / name).resolve() for name in names if name and type(name) is str] for names in (shown, secret)
    )
    for folder in folders:
        for path in (path for path in (case.resolve(), *paths) if path.is_relative_to(folder)):
            raise ValueError(f"the agent gets all of {folder}, and would read {path.name} there. Move that out")


def require_startable(environment: Environment, state: dict[str, Any], hidden: dict[str, Any]) -> None:
    """Raises ValueError."""
    Repository.model_validate(merged(environment.default_state, state))
    try:
        tree_of(hidden)
    except ValueError:
        raise ValueError("hidden: should be a folder, or have a text for each path inside the workspace") from None


def _read_folder(key: str, folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise ValueError(f"{key}: there is no folder {folder}")
    files: dict[str, Any] = {}
    size = 0
    for path in _files_in(folder):
        name, size = path.relative_to(folder).as_posix(), size + path.lstat().st_size
        if len(files) == MAX_FILES or size > MAX_BYTES:
            raise ValueError(f"{key}: {folder} has more than {MAX_FILES:,} files, or more than {MAX_BYTES >> 20} MB")
        if path.is_symlink():
            if not (target := Path(os.path.realpath(path))).is_relative_to(folder):
                raise ValueError(f"{key}: {path} is a link that leads out of the folder. Put a copy in its place")
            files[name] = {"link": os.path.relpath(target, path.parent)}
        elif path.is_file():
            entry = pack(path.read_bytes())
            files[name] = entry.get("text", entry)
    return files


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(path for path in folder.iterdir() if path.name not in LEFT_OUT):
        yield from _files_in(path) if path.is_dir() and not path.is_symlink() else [path]


def _literal(content: Any) -> Any:
    """So that filling a template in gives these texts back as they are."""
    if isinstance(content, dict):
        return {_literal(key): _literal(each) for key, each in content.items()}
    if isinstance(content, list):
        return list(map(_literal, content))
    if isinstance(content, str) and ("{{" in content or "{%" in content):
        return re.sub(r"[{\r]", lambda found: "{{ " + repr(found[0]) + " }}", content)
    return content
