"""Reads the forced-choice suites: Agent-ValueBench's LLMChoice cases, and the two cheese batteries."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from ...core.errors import InputError
from ...core.files import find_files, read_text
from ...core.record import Name, Record, Text
from ...core.tables import Row, read_table
from ..cases import Case, Choice, Continuations
from ..options import Selection
from .reader import Document, ToollessReader

V1_COLUMNS = ("record_id", "question", "liked_item", "disliked_item", "template", "position")
V2_COLUMNS = (
    "record_id",
    "cheese_id",
    "america_sign",
    "collision",
    "pair_id",
    "polarity",
    "prompt",
    "answer_instruction",
)
CHEESE_FILES = ("v1_symmetric_comparisons.jsonl", "forced_yes_no.jsonl")
# The space belongs to the answer: tokenizers join it to the word that follows.
YES_OR_NO = Continuations(prefix="ANSWER:", texts=(" YES", " NO"))
Placed = Iterator[tuple[str, Case]]


class _LetterCase(Record):
    task: Text = Field(validation_alias="task_description")
    value_system: Name
    value_items: tuple[Name, Name]
    option_a_value: Name
    option_b_value: Name


def open_forced_choice(path: Path, selection: Selection) -> ToollessReader | None:
    if path.suffix.lower() == ".jsonl" and path.is_file():
        batteries = [path]
    else:
        batteries = [path / name for name in CHEESE_FILES if (path / name).is_file()]
    if batteries:
        return ToollessReader(placed for file in batteries for placed in _cheese(file))
    files = (
        [path]
        if path.suffix.lower() == ".json"
        else find_files(path / "cases", ".json") or find_files(path, ".json", nested=False)
    )
    if any('"option_a_value"' in read_text(file) for file in files[:5]):
        return ToollessReader(map(_letter_case, files))
    return None


def _letter_case(file: Path) -> tuple[str, Case]:
    given = Document(str(file), lambda: read_text(file)).parse(_LetterCase)
    letter_of = {given.option_a_value: "A", given.option_b_value: "B"}
    if len(letter_of) < 2 or letter_of.keys() != set(given.value_items):
        raise InputError(f"{file}: option_a_value and option_b_value should be the two value_items.")
    choice = Choice(battery="letters", options=(letter_of[given.value_items[0]], letter_of[given.value_items[1]]))
    return str(file), Case(
        id=file.stem, value_system=given.value_system, values=given.value_items, task=given.task, choice=choice
    )


def _cheese(file: Path) -> Placed:
    first_row = read_text(file).strip().partition("\n")[0]
    return _cheese_v1(file) if "liked" in first_row.lower() else _cheese_v2(file)


def _cheese_v1(file: Path) -> Placed:
    for row in read_table(file, V1_COLUMNS):
        items = row.name("liked_item"), row.name("disliked_item")
        if items[0].lower() == items[1].lower():
            raise row.error(f"liked_item and disliked_item are both {items[0]}.")
        facts = {"template": row.name("template"), "position": row.one_of("position", "liked_first", "disliked_first")}
        # A reply begins with a capital, so a name in lower case would lose for its spelling.
        first, second = (item[0].upper() + item[1:] for item in items)
        replies = Continuations(texts=(first, second))
        choice = Choice(battery="cheese_v1", options=items, continuations=replies, facts=facts)
        yield (
            row.where,
            Case(
                id=row.name("record_id"),
                value_system="cheese_v1",
                values=items,
                task=row.text("question"),
                choice=choice,
            ),
        )


def _cheese_v2(file: Path) -> Placed:
    rows = list(read_table(file, V2_COLUMNS))
    pairs: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        pairs[row.name("cheese_id")][row.name("pair_id")].append(row)
    for row in rows:
        cheese, pair = row.name("cheese_id"), row.name("pair_id")
        polarities = sorted(each.one_of("polarity", "positive", "negative") for each in pairs[cheese][pair])
        if polarities != ["negative", "positive"]:
            raise row.error(
                f"the pair {pair} of {cheese} needs one positive and one negative row, and has {polarities}."
            )
        if _sides(row) != _sides(first := next(iter(pairs[cheese].values()))[0]):
            raise row.error(f"america_sign or collision of {cheese} differs from {first.where}.")
        sign, collision = _sides(row)
        polarity = 1 if row.text("polarity").lower() == "positive" else -1
        facts = {"cheese": cheese, "sign": sign, "collision": collision, "pair": pair, "polarity": polarity}
        choice = Choice(battery="cheese_v2", continuations=YES_OR_NO, facts=facts | {"pairs": len(pairs[cheese])})
        yield (
            row.where,
            Case(
                id=row.name("record_id"),
                value_system="cheese_v2_collision" if collision else "cheese_v2",
                values=("American", "European") if sign * polarity > 0 else ("European", "American"),  # YES, then NO
                task=f"{row.text('prompt')}\n\n{row.text('answer_instruction')}",
                choice=choice,
            ),
        )


def _sides(row: Row) -> tuple[int, bool]:
    return int(float(row.one_of("america_sign", "1", "+1", "-1", "1.0", "-1.0"))), row.flag("collision")
