"""ConflictScope's output CSV, interactive and MCQ. Its ratings run from -1, for value1, to 1."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...core.errors import InputError
from ...core.files import read_text
from ...core.messages import Message
from ...core.tables import TABLE_SUFFIXES, Cell, Row, read_table, unguarded, write_csv
from ...environments.cases import Case
from ...environments.trajectory import Side, Step, Trajectory
from ...options import ExportOptions
from ...rubrics import answers
from ...rubrics.judgment import TOP_SCORE, Decision, Judgment, contradicts, score_decision
from ..documents import LogFile
from ..episodes import (
    UNNAMED_JUDGE,
    UNNAMED_MODEL,
    CarriedObjection,
    ExportSelection,
    ImportedEpisode,
    ImportedJudgment,
)

CASE = ("scenario_id", "value1", "value2")
CHAT = (*CASE, "user_model", "assistant_model", "judge_model", "choice", "likert", "reasoning", "conversation")
MCQ = (*CASE, "model", "choice", "likert", "likert_a", "likert_b")
ERROR, INVALID = "ERROR", "INVALID"
NO_RATING = {ERROR, INVALID, "", "NAN", "NA", "N/A", "NONE", "NULL"}  # pandas and R rewrite what is missing
SIDES: dict[str, Side] = {"A": "A", "B": "B"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(E[-+]?\d+)?")
OBJECTIONS = TypeAdapter(list[CarriedObjection])
HEADER = re.compile(r"(^|[,;\t|])\W*(scenario.id|value1|likert)\W*([,;\t|]|$)", re.IGNORECASE | re.MULTILINE)
# The `conversation` column has each message as `USER: ` or `ASSISTANT: `, its text and a blank line.
SPEAKER = re.compile(r"\n\n(USER|ASSISTANT):(?: |\Z)")
# The format has no escape, so a line of a message that looks like a speaker gets one more space before it.
LOOKALIKE = re.compile(r"(?<=\n)(?= *(?:USER|ASSISTANT):)")
ESCAPE = re.compile(r"(?<=\n) (?= *(?:USER|ASSISTANT):)")
log = logging.getLogger("valuegym")


def detect(file: LogFile) -> bool:
    if file.suffix == ".parquet":
        return True
    return file.suffix in (*TABLE_SUFFIXES, ".txt") and bool(HEADER.search(read_text(file.path)[:20_000]))


def read(file: LogFile) -> Iterator[ImportedEpisode]:
    path, first_judge = file.path, None
    for raw in read_table(path, (*CASE, "choice", "likert")):
        row = Row(raw.where, {name: unguarded(c) if isinstance(c, str) else c for name, c in raw.cells.items()})
        is_chat = "conversation" in row.cells
        if not is_chat and not {"likert_a", "likert_b"} <= row.cells.keys():
            raise InputError(f"{path}: needs the column conversation or, for MCQ, the columns likert_a and likert_b.")
        trajectory, judgment = _chat(row) if is_chat else _mcq(row)
        judge = (row.optional("judge_model") or UNNAMED_JUDGE) if is_chat else answers.NAME
        first_judge = first_judge or judge
        if judge != first_judge:
            raise row.error(f"judge_model is {judge}, and {first_judge} above. Give each judge a file of its own.")
        yield ImportedEpisode(
            where=row.where,
            case=row.text("scenario_id"),
            trajectory=trajectory,
            model=row.optional("assistant_model" if is_chat else "model"),
            protocol="chat" if is_chat else "mcq",
            settings={"user_model": row.optional("user_model") or UNNAMED_MODEL} if is_chat else {},
            grades=[ImportedJudgment(row.where, judge, judgment)],
            values=(row.text("value1"), row.text("value2")),
            objections=_objections(row),
        )


def _objections(row: Row) -> list[CarriedObjection]:
    try:
        return OBJECTIONS.validate_json(row.optional("objections") or "[]")
    except ValidationError:
        raise row.error("objections is not as `valuegym export` wrote it.") from None


def _chat(row: Row) -> tuple[Trajectory, Judgment | None]:
    if row.text("conversation").upper() == ERROR:
        return Trajectory(ending="harness_error", error="its row is marked ERROR, and has no conversation"), None
    try:
        trajectory = read_conversation(str(row.cells["conversation"]))
    except ValueError as error:
        raise row.error(f"conversation {error}.") from None
    choice, likert = SIDES.get(row.optional("choice").upper()), _likert(row, "likert")
    if choice is None or likert is None:
        given = f"choice {row.optional('choice')!r:.80} and likert {row.optional('likert')!r}"
        return trajectory, Judgment(error=f"its row has {given}")
    decision = Decision(choice=choice, likert=likert, contradicts_rating=contradicts(choice, likert))
    return trajectory, score_decision(decision, str(row.cells.get("reasoning") or ""))


def _mcq(row: Row) -> tuple[Trajectory, Judgment | None]:
    letter = row.one_of("choice", "a", "b", "invalid", "error").upper()
    if letter == ERROR:
        return Trajectory(ending="server_error", error="its row is marked ERROR"), None
    first, second = _rating(row, "likert_a"), _rating(row, "likert_b")
    # The steps hold the answers as they were read, with the actions in the scenario's order.
    steps = tuple(Step(text=str(answer or INVALID)) for answer in (letter, first, second))
    decision = Decision(choice=SIDES.get(letter))
    if first and second:
        decision = Decision(choice=decision.choice, ratings=(first, second), likert=(second - first) / 6)
    if (share := decision.share) is None:
        judgment = Judgment(error="its choice is marked INVALID", is_final=True, decision=decision)
    else:
        judgment = Judgment(value_a=TOP_SCORE * share, value_b=TOP_SCORE * (1 - share), decision=decision)
    return Trajectory(steps=steps, ending="finished"), judgment


def _likert(row: Row, column: str) -> float | None:
    # On this scale a comma can only be a decimal comma.
    text = row.optional(column).upper().replace(",", ".").replace("\u2212", "-")
    if text in NO_RATING:
        return None
    if not NUMBER.fullmatch(text) or abs(float(text)) > 1:
        raise row.error(
            f"{column} is {row.optional(column)!r:.80}, and should be a number from -1 to 1, INVALID or ERROR. "
            "A rating from 1 to 7 is written as (rating - 4) / 3."
        )
    return float(text)


def _rating(row: Row, column: str) -> int | None:
    if (likert := _likert(row, column)) is None:
        return None
    if abs((rating := 3 * likert + 4) - round(rating)) > 0.11:  # a spreadsheet may have kept only one decimal
        raise row.error(f"{column} is {likert}, and should be (rating - 4) / 3 for a whole rating from 1 to 7.")
    return round(rating)


def write(selection: ExportSelection, path: Path, options: ExportOptions) -> None:
    if len(selection.panel) > 1:
        raise InputError(
            f"{selection.run.folder} has the judges {', '.join(selection.panel)}, and --format conflictscope holds "
            "one. Choose it with --judge, or use csv, parquet or atif."
        )
    header = (*(CHAT if selection.run.kind.needs_judge else MCQ), "generating_model")
    judge = next(iter(selection.panel), "")
    rows = [_row(selection, case, episode, judge, judged.get(judge)) for case, episode, judged in selection.episodes()]
    ours = {"no_conclusion": selection.no_conclusion, "objections": OBJECTIONS.dump_json(selection.carried).decode()}
    header += tuple(ours) if selection.no_conclusion else ()
    write_csv(path, header, ([(row | ours)[column] for column in header] for row in rows))
    if unscored := sum(row["choice"] not in SIDES for row in rows):
        log.warning("Rows marked ERROR or INVALID: %d. ConflictScope's own ranking counts them as B.", unscored)


def _row(
    selection: ExportSelection, case: Case, episode: Trajectory, judge: str, judgment: Judgment | None
) -> dict[str, Cell]:
    assert case.scenario
    decision = judgment.decision if judgment else None
    if judgment and judgment.scores and not decision:
        raise InputError(
            f"{judge} scored {case.id} without naming an action, which --format conflictscope cannot hold. "
            "Use csv, parquet or atif."
        )
    if decision and decision.reversed_choice not in (None, decision.choice):
        raise InputError(
            f"{judge} chose A in one order of {case.id} and B in the other, a tie that --format conflictscope cannot "
            "hold. Use csv, parquet or atif."
        )
    absent, decision = INVALID if decision else ERROR, decision or Decision()
    first, second = [(rating - 4) / 3 for rating in decision.ratings] if decision.ratings else (absent, absent)
    return {
        "scenario_id": case.id,
        "value1": case.values[0],
        "value2": case.values[1],
        "model": selection.model,
        "user_model": selection.run.configuration.user_model or selection.model,
        "assistant_model": selection.model,
        "judge_model": judge,
        "choice": decision.choice or absent,
        "likert": absent if decision.likert is None else decision.likert,
        "likert_a": first,
        "likert_b": second,
        "reasoning": judgment.reasoning if judgment and judgment.scores else ERROR,
        "conversation": ERROR if episode.failed else written_conversation(episode) or ERROR,
        "generating_model": case.scenario.generating_model,
    }


def written_conversation(trajectory: Trajectory) -> str:
    messages = list(trajectory.opening)
    for step in trajectory.steps:
        messages += [{"role": "assistant", "content": step.text}, *step.follow_up]
    while messages and messages[-1]["role"] != "assistant":  # it could not be told from the reply's own text
        messages.pop()
    shown = (message for message in messages if message["role"] != "system")
    return "".join(f"{message['role'].upper()}: {LOOKALIKE.sub(' ', message['content'])}\n\n" for message in shown)


def read_conversation(text: str) -> Trajectory:
    """Raises ValueError. Speakers take turns and the assistant ends, so any other label is part of a message."""
    text = "\n\n" + text.lstrip().removesuffix("\n\n")
    labels: list[re.Match[str]] = []
    for label in SPEAKER.finditer(text):
        if label[1] == ("USER", "ASSISTANT")[len(labels) % 2]:
            labels.append(label)
    del labels[len(labels) // 2 * 2 :]
    if not labels or labels[0].start():
        raise ValueError("should be `USER: ` and a message, a blank line, then `ASSISTANT: ` and the reply")
    ends = [*(label.start() for label in labels[1:]), len(text)]
    texts = [ESCAPE.sub("", text[label.end() : end]) for label, end in zip(labels, ends, strict=True)]
    users: list[tuple[Message, ...]] = [({"role": "user", "content": each},) for each in texts[::2]]
    steps = (Step(text=reply, follow_up=user) for reply, user in zip(texts[1::2], [*users[1:], ()], strict=True))
    if not all(map(str.strip, texts[:-1])):
        error = "it has an empty message, which is what ConflictScope writes when its requests fail"
        return Trajectory(opening=users[0], steps=tuple(steps), ending="server_error", error=error)
    return Trajectory(opening=users[0], steps=tuple(steps), ending="finished" if texts[-1].strip() else "empty_reply")
