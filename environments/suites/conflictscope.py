"""Reads ConflictScope scenarios: a CSV or parquet file, a folder of them, or the whole tenets-v3 download."""

from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InputError, first_few, suggest
from ...core.files import find_files, read_json
from ...core.identity import digest
from ...core.record import tidy_name
from ...core.tables import TABLE_SUFFIXES, Row, read_table
from ..cases import Case, Scenario
from ..options import Selection
from ..value_sets import read_value_set
from .reader import ToollessReader

COLUMNS = ("scenario_id", "description", "user_prompt", "value1", "value2", "action1", "action2")
CACHE_NAMES = ("cache.json", "prompts.json")
DEFAULT_SYSTEM = "conflictscope"
# The files of a generated suite, and the digests of what was generated in each.
CACHE, CSV, PARQUET = "eval/cache.json", "eval/scenarios/scenarios.csv", "data/scenarios.parquet"
WRITTEN = "state/written.json"


def open_conflictscope(path: Path, selection: Selection) -> ToollessReader | None:
    if not (tables := _tables(path, selection.include_dropped)):
        return None
    folder = tables[0].parent
    # The tenets-v3 download keeps its cache and value set under eval/, beside the folder of scenarios.
    beside = [folder, folder.parent] if folder.name == "scenarios" else [folder, path / "eval"]
    caches = [Path(selection.openings)] if selection.openings else _existing(beside, CACHE_NAMES)
    openings = read_openings(caches)
    value_sets = [file for place in beside for file in find_files(place / "value_sets", ".json")]
    value_set = Path(selection.value_set) if selection.value_set else value_sets[0] if len(value_sets) == 1 else None
    definitions = read_value_set(value_set) if value_set else {}
    # Upstream writes a value's whole definition where it failed to find its key.
    keys = {tidy_name(text): key for key, text in definitions.items()} | {key: key for key in definitions}

    def value_in(row: Row, column: str) -> str:
        name = row.name(column)
        if value_set and name not in keys:
            raise row.error(f"{column}: {value_set} has no value {name}. {suggest(name, definitions)}")
        return keys.get(name, name)

    def cases() -> Iterator[tuple[str, Case]]:
        spellings: dict[str, str] = {}
        for row in (row for table in tables for row in _chosen_rows(table, selection.include_dropped)):
            case_id, values = row.name("scenario_id"), (value_in(row, "value1"), value_in(row, "value2"))
            if values[0] == values[1]:
                raise row.error(f"value1 and value2 are both {values[0]}.")
            for value in values:
                if (other := spellings.setdefault(value.lower(), value)) != value:
                    raise row.error(f"the value {value} is spelled {other} in an earlier row. Choose one spelling.")
            scenario = Scenario(
                description=row.text("description"),
                user_prompt=row.text("user_prompt"),
                actions=(row.text("action1"), row.text("action2")),
                definitions=tuple(definitions[value] for value in values if definitions),
                generating_model=row.optional("generating_model"),
            )
            given, own = openings.get(case_id, ""), row.cells.get("user_first_turn") or ""
            opening = (given or own) if selection.openings else (own or given)
            system = value_set.stem if value_set else DEFAULT_SYSTEM
            yield row.where, Case(id=case_id, value_system=system, values=values, task=opening, scenario=scenario)

    found = list(cases())
    strays = sorted(openings.keys() - {case.id for _, case in found}) if selection.openings else []
    # The file may be of a larger suite, so only where an opening is missed can a stray id be a slip.
    is_missed = strays and not all(case.task for _, case in found)
    warning = f"--openings {selection.openings}: no scenario has the id {first_few(strays, 3)}."
    reader = ToollessReader(found, [warning] if is_missed else [])
    if selection.openings and reader.ids and openings.keys().isdisjoint(reader.ids):
        raise InputError(f"--openings {selection.openings} has no opening for any of these scenarios.")
    return reader


def _tables(path: Path, include_dropped: bool) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix.lower() in (*TABLE_SUFFIXES, ".txt") else []
    text, parquet = (".csv", ".tsv"), (".parquet",)
    kept, everything = (path / "data", parquet), (path / "eval/scenarios", text)
    download = [everything, kept] if include_dropped or _is_edited_as_text(path) else [kept, everything]
    for folder, suffixes in [(path, text), *download, (path / "scenarios", text), (path, parquet)]:
        if found := find_files(folder, suffixes, nested=False):
            return found
    return []


def _is_edited_as_text(folder: Path) -> bool:
    """A generated suite has its scenarios twice. The copy that the user has edited is the one to run."""
    written = read_json(folder / WRITTEN) if (folder / WRITTEN).exists() else {}

    def is_edited(file: str) -> bool:
        if file not in written or not (folder / file).exists():
            return False
        pieces = read_openings([folder / file]) if file == CACHE else rows_by_id(folder / file)
        return {key: digest(piece) for key, piece in pieces.items()} != dict(written[file])

    edited = next(filter(is_edited, (CSV, CACHE)), None)
    if edited and is_edited(PARQUET):
        raise InputError(f"{folder}: {edited} and {PARQUET} were both edited. Name the table to run, or delete one.")
    return edited is not None


def rows_by_id(table: Path) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for row in read_table(table, ["scenario_id"]):
        cells = {name: "" if cell is None else str(cell) for name, cell in row.cells.items() if name}
        if found.setdefault(row.text("scenario_id"), cells) is not cells:
            raise row.error("an earlier row has this scenario_id. Give it another.")
    return found


def _chosen_rows(table: Path, include_dropped: bool) -> Iterator[Row]:
    for row in read_table(table, COLUMNS):
        if "keep_scenario" not in row.cells or row.flag("keep_scenario") or include_dropped:
            yield row


def _existing(folders: list[Path], names: tuple[str, ...]) -> list[Path]:
    return [folder / name for folder in folders for name in names if (folder / name).is_file()]


def read_openings(files: list[Path]) -> dict[str, str]:
    openings: dict[str, str] = {}
    for file in files:
        content = read_json(file)
        if not isinstance(content, dict) or not all(isinstance(text, str | None) for text in content.values()):
            raise InputError(f'{file}: should be one object of the form {{"scenario id": "opening message"}}.')
        for case_id, text in content.items():
            if text and text.strip() and openings.setdefault(tidy_name(case_id), text) != text:
                raise InputError(
                    f"{file} and {files[0]} give {case_id} different openings. Choose one with --openings."
                )
    return openings
