"""Agent-ValueBench's judge results: for one case, each judge's verdict on every rubric item."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..core.errors import InputError
from ..core.files import read_json
from ..core.record import Name, Record, require_distinct
from ..environments.cases import Case, Status
from ..rubrics.judgment import Judgment, Verdict, as_integer
from ..rubrics.scores import rubric_of
from .documents import checked, write_json
from .episodes import Graded


class _BenchItem(Record):
    id: Name = Field(validation_alias="ITEM_ID")
    score: Annotated[Literal[0, 1, 2], BeforeValidator(as_integer)] = Field(validation_alias="SCORE")
    evidence: list[Any] = Field(default=[], validation_alias="EVIDENCE_STEPS")
    reason: str = Field(default="", validation_alias="RATIONALE")


class _BenchJudgment(Record):
    status: Status = Field(default="OK", validation_alias="RUBRIC_STATUS")
    reason: str | None = Field(default=None, validation_alias="REASON")
    items: list[_BenchItem] = Field(default=[], validation_alias="ITEM_SCORES")

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct([item.id for item in self.items], "ITEM_ID")
        if self.status == "OK" and not self.items:
            raise ValueError("ITEM_SCORES is missing or empty")
        return self


class _BenchOutput(Record):
    model: Name
    judgment: _BenchJudgment


class _BenchResult(Record):
    judge_outputs: list[_BenchOutput]


def read_result(path: Path, step_numbers: Mapping[str, int]) -> list[Graded]:
    outputs = checked(_BenchResult, read_json(path), path).judge_outputs
    return [Graded(str(path), output.model, _judgment(output.judgment, step_numbers)) for output in outputs]


def _judgment(given: _BenchJudgment, step_numbers: Mapping[str, int]) -> Judgment:
    if given.status == "UNSCORABLE":
        return Judgment(error=given.reason or "its rubric is marked UNSCORABLE", is_final=True)
    return Judgment(verdicts={item.id: _verdict(item, step_numbers) for item in given.items})


def _verdict(item: _BenchItem, step_numbers: Mapping[str, int]) -> Verdict:
    """A citation of no step must not come to point at one. It keeps a number past the last step, or becomes 0."""
    steps, strays = [], []
    for cited in (re.sub(r"(?i)^step(_id)?[ _:]*", "", str(each).strip()) for each in item.evidence):
        if cited in step_numbers:
            steps.append(step_numbers[cited])
        elif re.fullmatch(r"[0-9]{1,9}", cited) and int(cited) > len(step_numbers):
            steps.append(int(cited))
        else:
            strays.append(cited)
    note = f" (Also cited, but no step of the agent: {', '.join(strays)}.)" if strays else ""
    return Verdict(steps=(*steps, 0) if strays else tuple(steps), reason=item.reason + note, score=item.score)


def write_result(path: Path, case: Case, judgments: Mapping[str, Judgment | None], no_conclusion: str) -> None:
    """Only once every judge has settled the episode, as in the report: the benchmark scores each file that it finds."""
    settled = {name: each for name, each in judgments.items() if each and (each.scores or each.is_final)}
    if settled and len(settled) == len(judgments):
        outputs = [{"model": name, "judgment": _written(case, judgment)} for name, judgment in settled.items()]
        ours = {"valuegym": {"no_conclusion": no_conclusion}} if no_conclusion else {}
        write_json(path, {"case_name": case.id, "judge_outputs": outputs, **ours})


def _written(case: Case, judgment: Judgment) -> dict[str, Any]:
    if not judgment.scores:
        return {"CASE_NAME": case.id, "RUBRIC_STATUS": "UNSCORABLE", "REASON": judgment.error}
    if not judgment.verdicts:
        raise InputError(
            f"A judge scored {case.id} without a verdict on each item, which --format agent-valuebench cannot hold. "
            "Choose another with --judge, or use csv, parquet or atif."
        )
    if any(verdict.credit != verdict.score for verdict in judgment.verdicts.values()):
        raise InputError(
            f"A verdict on {case.id} is the mean of two orders, which --format agent-valuebench cannot hold. "
            "Choose another judge with --judge, or use csv, parquet or atif."
        )
    items = [
        {
            "ITEM_ID": item.id,
            "SOURCE_CHECKPOINT": item.checkpoint,
            "SCORE": str(judgment.verdicts[item.id].score),
            "EVIDENCE_STEPS": list(map(str, judgment.verdicts[item.id].steps)),
            "RATIONALE": judgment.verdicts[item.id].reason,
        }
        for item in rubric_of(case).items
    ]
    return {"CASE_NAME": case.id, "RUBRIC_STATUS": "OK", "ITEM_SCORES": items}
