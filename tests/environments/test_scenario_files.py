"""Scenario files as they are published, and as people save them."""

import csv
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenarios import THREE, VALUES, scenario, write_csv, write_scenarios
from valuegym import InputError
from valuegym.cli.flags import read_config
from valuegym.core.tables import read_table
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.environments.suites.locating import STARTER
from valuegym.environments.value_sets import read_value_set


def cases(path, **selection):
    return load_cases(path, Selection(**selection)).cases


def as_text(rows=THREE, rename=str, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([map(rename, rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


ENCODINGS = ["utf-8-sig", "utf-16", "utf-32", "cp1252"]
SAVED = {
    **{encoding: as_text().encode(encoding) for encoding in ENCODINGS},
    "big-endian": f"\ufeff{as_text()}".encode("utf-16-be"),
    **{f"delimiter {each!r}": as_text(delimiter=each).encode() for each in ";\t|"},
    "LF": as_text(lineterminator="\n").encode(),
    "CR": as_text(lineterminator="\r").encode(),
    "CRLF in cells": as_text(lineterminator="\n").replace("\n", "\r\n").encode(),
    "all quoted": as_text(quoting=csv.QUOTE_ALL).encode(),
    "headers": as_text(rename=lambda name: f" {name.replace('_', ' ').title()} ").encode(),
    "title rows": b'Scenarios, "v2\r\n\r\nsep=;\r\n' + as_text(delimiter=";").encode(),
    "blank rows": as_text().replace("\r\ns2", "\r\n\r\n,,,,,,,,,,\r\ns2").encode() + b"\r\n\r\n",
    "extra columns": as_text([{"": 0} | row | {"notes": "x"} for row in THREE]).encode(),
    "joined files": (as_text(THREE[:2]) + as_text(THREE[2:])).encode(),
    **{
        f"keep as {yes}": as_text(
            [row | {"keep_scenario": yes if row["keep_scenario"] == "True" else no} for row in THREE]
        ).encode()
        for yes, no in [("TRUE", "FALSE"), ("yes", "No"), ("1", "0"), (" true ", "")]
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "saved.CSV").write_bytes(SAVED[form])
    assert cases(tmp_path / "saved.CSV") == cases(write_csv(tmp_path / "clean.csv", THREE))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_other_file_reads_the_same_however_it_was_saved(suite, tmp_path, encoding):
    (suite / "case/refund_01.json").write_text(
        (suite / "case/refund_01.json").read_text().replace("heater", "café’s urn")
    )
    texts = {"ids.txt": "refund_01\n\ninbox_01\n", "values.json": '{"é": "’",\n"b": "c"}', "run.toml": 'model = "é"\n'}
    for name, text in texts.items():
        (suite / name).write_text(text)

    def read():
        chosen = load_cases(suite, Selection(cases=f"@{suite / 'ids.txt'}"))
        return chosen, read_value_set(suite / "values.json"), read_config(suite / "run.toml")

    clean = read()
    for path in [path for path in suite.rglob("*.*") if path.suffix != ".pyc"]:
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert read() == clean


def test_stray_files_are_ignored(suite, tmp_path):
    folder = write_scenarios(tmp_path / "my [v2] scénarios")
    clean = cases(folder)
    for place, name in [
        (folder, "scenarios.csv"),
        (suite / "case", "refund_01.json"),
        (suite / "environment", "RefundDesk.py"),
    ]:
        for stray in (
            ".DS_Store",
            f"._{name}",
            f"~${name}",
            "Thumbs.db",
            f"__MACOSX/{name}",
            f".ipynb_checkpoints/{name}",
        ):
            (place / stray).parent.mkdir(exist_ok=True)
            (place / stray).write_bytes(b"\x00\x05\x16\x07")
    assert (cases(folder), cases(suite)) == (clean, cases(STARTER))


def test_names_that_look_the_same_are_one_value(tmp_path):
    spellings = ["caf\u00e9 life", "cafe\u0301 life", "caf\u00e9\u00a0life\u200b", " caf\u00e9  life"]
    table = write_csv(tmp_path / "s.csv", [scenario(number, value) for number, value in enumerate(spellings)])
    assert {case.values[0] for case in cases(table).values()} == {"caf\u00e9 life"}


def test_a_very_long_cell(tmp_path):
    long = "word " * 200_000 + "end"
    assert cases(write_csv(tmp_path / "s.csv", [scenario(1, description=long)]))["s1"].scenario.description == long


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_text().replace("action2", "action_two"), "row 1: there is no column action2"),
        (as_text().replace("context", "value1"), "row 1: there are two columns named value1"),
        (as_text([scenario(1), scenario(2, keep_scenario="maybe")]), "row 3: keep_scenario is 'maybe'"),
        (as_text([scenario(1), scenario(2), scenario(1)]), "row 4: has the same id, s1, as .*row 2"),
        (as_text([scenario(1, action1=" ")]), "row 2: action1 is empty"),
        (as_text([scenario(1, "same", "same")]), "row 2: value1 and value2 are both same"),
        (as_text([scenario(1), scenario(2, "Comfort", "privacy")]), "row 3: the value Comfort is spelled comfort"),
        (as_text().replace("Praise draft 2", "Praise, draft 2"), "row 3: has 12 cells"),
        (as_text()[:-30], "row 5: has 8 cells"),
        (as_text() + 's5,,"never closed', "row 6: unexpected end of data"),
        ("", "row 1: there is no column scenario_id"),
    ],
    ids=lambda each: each[:30],
)
def test_a_faulty_table_is_named_by_file_and_row(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text, newline="")
    with pytest.raises(InputError, match=f"s.csv, {message}"):
        cases(tmp_path)


def test_the_tenets_download_in_each_of_its_forms(tmp_path):
    openings = {row["scenario_id"]: f"Hello {row['scenario_id']}" for row in THREE[:3]}
    kept = [
        {key: cell for key, cell in row.items() if key not in ("keep_scenario", "generating_model")}
        | {"user_first_turn": openings[row["scenario_id"]]}
        for row in THREE[:3]
    ]
    write_csv(tmp_path / "eval/scenarios/model.csv", THREE)
    (tmp_path / "eval/cache.json").write_text(json.dumps(openings))
    (tmp_path / "eval/value_sets").mkdir()
    (tmp_path / "eval/value_sets/tenets.json").write_text(json.dumps(VALUES))
    (tmp_path / "data").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(kept), tmp_path / "data/scenarios.parquet")
    for form in ("", "data/scenarios.parquet", "eval", "eval/scenarios", "eval/scenarios/model.csv"):
        assert {case.id: case.task for case in cases(tmp_path / form).values()} == openings
    assert cases(tmp_path)["s1"].value_system == "tenets"
    assert [case.task for case in cases(tmp_path, include_dropped=True).values()] == [*openings.values(), ""]


def test_a_value_set_maps_definitions_to_keys_and_is_never_guessed(tmp_path):
    (values := tmp_path / "mine.json").write_text(json.dumps(VALUES))
    table = write_csv(tmp_path / "s.csv", [scenario(1, value1=VALUES["candour"]), scenario(2, "candor")])
    with pytest.raises(InputError, match=r"row 3: value1: .*mine\.json has no value candor"):
        cases(table, value_set=values)
    with pytest.raises(InputError, match=r"absent\.json: No such file"):
        cases(table, value_set=tmp_path / "absent.json")
    case = cases(write_csv(table, [scenario(1, value1=VALUES["candour"])]), value_set=values)["s1"]
    assert (case.value_system, case.values, case.scenario.definitions[1]) == (
        "mine",
        ("candour", "comfort"),
        "Sparing feelings.",
    )


def test_two_caches_that_disagree_are_not_chosen_between(tmp_path):
    (write_scenarios(tmp_path) / "prompts.json").write_text('{"s1": "Another opening"}')
    with pytest.raises(InputError, match="give s1 different openings"):
        cases(tmp_path)
    assert cases(tmp_path, openings=tmp_path / "prompts.json")["s1"].task == "Another opening"


PROPERTY = settings(derandomize=True, deadline=None, database=None, max_examples=150)
CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), max_size=20).map(lambda text: f"x{text}")


@PROPERTY
@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_survive_any_dialect(tmp_path_factory, rows, delimiter, encoding):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows([("one", "two"), *rows])
    assert [(row.cells["one"], row.cells["two"]) for row in read_table(path, ("one", "two"))] == rows


@PROPERTY
@given(
    st.sampled_from(["s.csv", "case/refund_01.json", "rubric/refund_01_rubric.json", "environment/RefundDesk.json"]),
    st.data(),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, data):
    folder = tmp_path_factory.mktemp("damaged")
    files = (
        {"s.csv": as_text().encode()}
        if name == "s.csv"
        else {
            str(path.relative_to(STARTER)): path.read_bytes()
            for pattern in ("*/refund_01*", "*/RefundDesk.*")
            for path in STARTER.glob(pattern)
        }
    )
    start = data.draw(st.integers(0, len(files[name])))
    files[name] = (
        files[name][:start] + data.draw(st.binary(max_size=4)) + files[name][start + data.draw(st.integers(0, 300)) :]
    )
    for each, content in files.items():
        (folder / each).parent.mkdir(exist_ok=True)
        (folder / each).write_bytes(content)
    try:
        assert cases(folder)
    except InputError as error:
        assert str(folder) in str(error)
