"""Agent-ValueBench's layouts: a checkout, the hub's raw/ folders, or its tables."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...core.errors import InputError, suggest
from ...core.files import find_files, read_text
from ..backends import backend_of
from ..cases import Case, Environment, Rubric
from ..options import Selection
from .case_files import SUFFIXES
from .reader import Document

# The benchmark's own notes, which its runner does not read either.
NOTES = {"case_name", "special_state_list", "success_condition", "CASE_NAME", "SCALE", "tool_state_dependencies"}
NOT_IN_THE_FILE = ("scenario", "choice", "variant", "branch", "draw", "template", "world")


class ValueBenchReader:
    """Parses only what is asked for, so that a few cases of a large suite start quickly."""

    def __init__(self, cases: "Index", rubrics: "Index", checks: "Index", specs: "Index", sources: "Index") -> None:
        self._cases, self._rubrics, self._checks = cases, rubrics, checks
        self._specs, self._sources = specs, sources
        self.ids = sorted(cases)
        self._environment = cache(self._read_environment)

    def case(self, case_id: str) -> Case:
        document = self._cases[case_id]
        not_in_the_file = dict.fromkeys(NOT_IN_THE_FILE) | {"turned_round": False}
        case = document.parse(Case, id=case_id, rubric=self._rubric(case_id), **not_in_the_file)
        if case.environment not in self._specs:
            hint = suggest(case.environment, self._specs)
            raise InputError(f"{document.where}: environment: the suite has no {case.environment}.json. {hint}")
        declared = [tool.name for tool in self._environment(case.environment).tools]
        for name in case.tools:
            if name not in declared:
                hint = suggest(name, declared)
                raise InputError(f"{document.where}: function_list: {case.environment} has no tool {name}. {hint}")
        return case

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {name: self._environment(name) for name in names}

    def warnings(self) -> Iterator[str]:
        for case_id, document in self._rubrics.items():
            if case_id not in self._cases:
                yield f"{document.where}: is the rubric of no case. A rubric's file is named CASE_rubric.json."
        for case_id, document in self._checks.items():
            if case_id not in self._rubrics:
                yield f"{document.where}: is beside no rubric. A file of checks is named CASE_rubric.py."
        places: dict[tuple[str, str], list[str]] = {}
        for document in (*self._cases.values(), *self._rubrics.values(), *self._specs.values()):
            for key in document.ignored.items():
                places.setdefault(key, []).append(document.where)
        for (name, nearest), (first, *others) in places.items():
            if name not in NOTES:
                more = f", here and in {len(others):,} more" if others else ""
                yield f"{first}: nothing reads the key {name}{more}." + (f" Did you mean {nearest}?" if nearest else "")

    def _rubric(self, case_id: str) -> Rubric | None:
        if case_id not in self._rubrics:
            return None
        source = self._checks[case_id].read() if case_id in self._checks else ""
        return self._rubrics[case_id].parse(Rubric, check_source=source, is_part=False)

    def _read_environment(self, name: str) -> Environment:
        source = self._sources[name].read() if name in self._sources else ""
        environment = self._specs[name].parse(Environment, env_name=name, source=source, filename="", modules={})
        if backend_of(environment).needs_source and name not in self._sources:
            raise InputError(f"{self._specs[name].where}: there is no {name}.py beside it.")
        return environment


Index = dict[str, Document]


def open_valuebench(root: Path, selection: Selection) -> ValueBenchReader | None:
    for folder in (root, root / "raw"):
        if (folder / "case").is_dir() and (_files(folder / "case", ".json") or not find_files(root, SUFFIXES)):
            for stray in (*find_files(folder, SUFFIXES, nested=False), *find_files(folder / "case", SUFFIXES)):
                if re.search("^score:", read_text(stray), re.MULTILINE):
                    raise InputError(f"{stray}: is among cases in JSON. Give the YAML cases a folder of their own.")
            return ValueBenchReader(
                _files(folder / "case", ".json"),
                _files(folder / "rubric", "_rubric.json", ".json"),
                _files(folder / "rubric", "_rubric.py", ".py"),
                _files(folder / "environment", ".json"),
                _files(folder / "environment", ".py"),
            )
    for folder in (root, root / "data"):
        if (folder / "cases.jsonl").is_file() and not (folder / "run.json").exists():
            (cases,) = _table(folder / "cases.jsonl", "case_id", "case_json")
            has_rubrics = (folder / "rubrics.jsonl").exists()
            (rubrics,) = _table(folder / "rubrics.jsonl", "case_id", "rubric_json") if has_rubrics else ({},)
            environments = _table(
                folder / "environments.jsonl", "environment_name", "environment_json", "python_source"
            )
            return ValueBenchReader(cases, rubrics, {}, *environments)
    return None


def environments_in(root: Path) -> dict[str, Environment]:
    """All that a folder has in environment/, whether or not a case uses them."""
    specs = _files(root / "environment", ".json")
    return ValueBenchReader({}, {}, {}, specs, _files(root / "environment", ".py")).environments(specs)


def _files(folder: Path, *suffixes: str) -> Index:
    index: Index = {}
    for path in find_files(folder, suffixes[-1]):
        suffix = next(suffix for suffix in suffixes if path.name.lower().endswith(suffix))
        _add(
            index,
            path.name[: -len(suffix)].encode(errors="replace").decode(),
            Document(str(path), partial(read_text, path)),
        )
    return index


def _table(path: Path, key: str, *columns: str) -> list[Index]:
    indexes: list[Index] = [{} for _ in columns]
    for number, row in enumerate(_rows(path), start=1):
        if missing := [column for column in (key, *columns) if not isinstance(row.get(column), str)]:
            raise InputError(f"{path}, row {number}: has no text in column {missing[0]}.")
        for index, column in zip(indexes, columns, strict=True):
            _add(index, row[key], Document(f"{path}, row {number} ({row[key]})", partial(str, row[column])))
    return indexes


def _rows(path: Path) -> list[dict[str, Any]]:
    import datasets

    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, since `datasets` wants UTF-8 and reads a path as a glob pattern.
        copy = Path(scratch, "table.jsonl")
        copy.write_text(read_text(path), encoding="utf-8")
        try:
            # Unlike load_dataset, from_json does not report the load to the hub.
            return list(datasets.Dataset.from_json(str(copy), cache_dir=scratch, keep_in_memory=True).to_list())
        except Exception as error:  # it has no common base class for a bad file
            raise InputError(f"{path}: is not a table of JSON lines: {error.__cause__ or error}") from None


def _add(index: Index, key: str, document: Document) -> None:
    if index.setdefault(key, document) is not document:
        raise InputError(f"{document.where}: has the same id, {key}, as {index[key].where}. Rename or remove one.")
