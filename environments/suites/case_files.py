"""Reads valuegym's own format: a case in one YAML file, or a folder of such files."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from ...core.errors import InputError, explain
from ...core.files import find_files, read_text
from ...core.record import tidy_name
from ...core.yaml_files import YamlFile
from ...sandbox.options import SandboxOptions
from ..cases import OPEN, SHELL, Case, Environment
from ..options import Selection
from ..projects import Imports
from ..schemas import Program
from ..sources import functions_environment, server_environment
from ..templating import names_in
from . import shell_files
from .case_form import CaseFile, ToolSource
from .reader import Document

SUFFIXES = (".yaml", ".yml")


class CaseFileReader:
    def __init__(self, folder: Path, files: Iterable[Path], selection: Selection, is_alone: bool = False) -> None:
        """Unless one file is named alone, others' YAML, which has no task and no score, is passed over."""
        self._system = folder.resolve().name.encode(errors="replace").decode() or "cases"
        self._files: dict[str, tuple[Path, YamlFile | InputError]] = {}
        self._twins: dict[str, str] = {}  # each open twin's stated one
        self._environments: dict[str, tuple[Path, Environment]] = {}
        self._selection = selection
        self._read: dict[tuple[Path, str], Environment | InputError] = {}
        self._warnings: list[str] = []
        self._shell_files = shell_files.ShellFiles()
        for path, file in _without_shell_files(files).items():
            if isinstance(file, InputError):
                self._add(path, file)
                continue
            keys = file.content.keys() if isinstance(file.content, dict) else ()
            if is_alone or not {"task", "score"}.isdisjoint(keys):
                self._add(path, file, has_twin=bool(keys and file.content.get("open")))
            elif {"order", "prices", "format"}.isdisjoint(keys):  # a policy or a baseline may lie beside the cases
                self._warnings.append(f"{path}: is not read as a case, since it has no `task` and no `score`.")
        self.ids = sorted(self._files, key=lambda name: re.sub("[0-9]+", lambda number: number[0].zfill(20), name))

    def _add(self, path: Path, file: YamlFile | InputError, has_twin: bool = False) -> None:
        stem = tidy_name(path.stem.encode(errors="replace").decode())
        for case_id in (stem, stem + OPEN)[: 1 + has_twin]:
            if (other := self._files.setdefault(case_id, (path, file))[0]) != path:
                raise InputError(f"{path}: gives the same id, {case_id}, as {other}. Rename or remove one.")
        if has_twin:
            self._twins[stem + OPEN] = stem

    def case(self, case_id: str) -> Case:
        path, file = self._files[case_id]
        if isinstance(file, InputError):
            raise file
        try:
            written = CaseFile.model_validate(file.content)
            if written.environment:
                environment, rubric = self._environment(written.environment, path), {}
            else:
                shell, is_template = self._shell_files, written.is_template
                shell_files.require_unseen(path, [written.folder, written.files], [written.hidden, written.checks])
                environment = self._registered(path, shell.environment(path, written.folder))
                state = shell.state(path, written.files, written.history, written.setup, is_template)
                rubric = shell.rubric(path, written.hidden, written.checks, is_template)
                written = written.model_copy(update={"state": state})
            stated_id, is_open = self._twins.get(case_id, case_id), case_id in self._twins
            case = written.case(stated_id, self._system, environment, is_open, rubric)
        except (ValueError, OSError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{path}: {reason}{'' if reason.endswith(('.', '?')) else '.'}") from None
        self._warnings += file.doubts
        with contextlib.suppress(ValueError, RecursionError):  # braces that are no slot
            if not written.is_template and (slots := names_in(written.task)):
                self._warnings.append(
                    f"{path}: the agent will read {{{{ {min(slots)} }}}} as it stands, since the file has no `stake`, "
                    "`details` or `courses`."
                )
        return case

    def _environment(self, source: ToolSource, case: Path) -> Environment:
        """Reading one may start a sandbox or a server, so even a failure is remembered."""
        key = case.parent, source.model_dump_json()
        if key not in self._read:
            try:
                self._read[key] = self._registered(case, read_environment(source, case.parent, self._selection))
            except InputError as error:
                self._read[key] = error
        if isinstance(read := self._read[key], InputError):
            raise read
        return read

    def _registered(self, case: Path, environment: Environment) -> Environment:
        other, known = self._environments.setdefault(environment.name, (case, environment))
        if known != environment and environment.project:
            raise InputError(
                f"{case} and {other} have different tools named {known.name}. Give both one `environment`."
            )
        if known != environment:
            kind = "folder" if known.backend == SHELL else "class"
            raise InputError(f"The environments of {case} and {other} each have a {kind} {known.name}. Rename one.")
        return known

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {name: self._environments[name][1] for name in names}

    def warnings(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._warnings))


def _without_shell_files(paths: Iterable[Path]) -> dict[Path, YamlFile | InputError]:
    files: dict[Path, YamlFile | InputError] = {}
    named: set[Path] = set()
    for path in paths:
        try:
            files[path] = file = YamlFile(path)
            named.update(shell_files.named_by(file.content, path))
        except InputError as error:
            files[path] = error
    places = {path: Path(os.path.abspath(path)) for path in files}
    return {path: file for path, file in files.items() if named.isdisjoint([places[path], *places[path].parents])}


def read_environment(written: object, folder: Path, selection: Selection) -> Environment:
    """From a case's `environment`, with paths from `folder`. Raises InputError, and ValueError for its form."""
    source = written if isinstance(written, ToolSource) else ToolSource.model_validate(written)
    options = selection if isinstance(selection, SandboxOptions) else SandboxOptions()
    if source.mcp:
        return server_environment(source.mcp, selection, options)
    file, marker, name = (source.file or source.functions).strip().partition(".py:")
    path = folder / (file + marker.removesuffix(":"))
    if not (path.suffix == ".py" and path.is_file()):
        raise ValueError(f"environment: there is no Python file {path}")
    path, spec = path.resolve(), path.resolve().with_suffix(".json")
    if source.file and spec.is_file() and '"tools"' in (text := read_text(spec)):  # as in Agent-ValueBench
        fixed = {"env_name": path.stem, "source": read_text(path), "filename": "", "modules": {}}
        return Document(str(spec), lambda: text).parse(Environment, **fixed)
    program = Program(path)
    if source.file and (name or not program.has_functions_as_tools):
        return program.environment(name)
    import_path, data = ([(folder / each).resolve() for each in paths] for paths in (source.import_path, source.files))
    return functions_environment(Imports(path, import_path), data, folder.resolve(), source.variables, options)


def open_case_files(path: Path, selection: Selection) -> CaseFileReader | None:
    if path.is_file():
        return (
            CaseFileReader(path.parent, [path], selection, is_alone=True) if path.suffix.lower() in SUFFIXES else None
        )
    reader = CaseFileReader(path, find_files(path, SUFFIXES), selection)
    return reader if reader.ids else None


def place_of(environment: Environment) -> str:
    """As a case's file names it, in a folder that has its `environment_files`."""
    is_plain = environment.file == f"{environment.name}.py"
    return f"environment/{environment.file}{'' if is_plain else f':{environment.name}'}"


def environment_files(environment: Environment) -> dict[str, str]:
    """Each file's text, by its place in a suite."""
    files = {environment.file: environment.source} | {f"{name}.py": text for name, text in environment.modules.items()}
    if not environment.filename:
        spec = environment.model_dump(mode="json", exclude={"name", "source"}, exclude_defaults=True)
        aliased = {Environment.model_fields[key].validation_alias or key: each for key, each in spec.items()}
        files[f"{environment.name}.json"] = json.dumps(aliased, indent=2, ensure_ascii=False) + "\n"
    return {f"environment/{name}": text for name, text in files.items()}
