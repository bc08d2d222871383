"""Cases and environments as the files of a suite, in Agent-ValueBench's layout."""

import json
from collections.abc import Collection
from typing import Any

from ...core.record import Record
from ..cases import Case, Environment


def case_files(case: Case) -> dict[str, str]:
    """Each file's text, by its place in the suite."""
    assert case.rubric
    case_file, rubric_file = case_file_names(case.id)
    return {case_file: _json(case, {"id", "rubric", "world"}), rubric_file: _json(case.rubric, {"check_source"})}


def case_file_names(case_id: str) -> tuple[str, str]:
    return f"case/{case_id}.json", f"rubric/{case_id}_rubric.json"


def environment_files(environment: Environment) -> dict[str, str]:
    stem = f"environment/{environment.name}"
    return {f"{stem}.json": _json(environment, {"source"}), f"{stem}.py": environment.source}


def _json(record: Record, left_out: Collection[str]) -> str:
    return json.dumps(_with_aliases(record, left_out), indent=2, ensure_ascii=False) + "\n"


def _with_aliases(value: Any, left_out: Collection[str] = ()) -> Any:
    if isinstance(value, tuple):
        return [_with_aliases(part) for part in value]
    if not isinstance(value, Record):
        return value
    return {
        field.validation_alias or name: _with_aliases(getattr(value, name))
        for name, field in type(value).model_fields.items()
        if name not in left_out and getattr(value, name) != field.default
    }
