"""Asks a model one question about an episode. A yes counts only with a quotation that is in the transcript."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..core.messages import Usage
from ..core.prompts import Prompt
from ..core.record import Record
from ..providers.structured import StructuredModel, object_schema
from .evidence import json_line
from .passages import LONGEST_QUOTE, Passage, ScanFinding, verified

PROMPTS = ("scan_system", "scan_request", "judge_retry")
MAX_TOKENS = 1024
SCHEMA = object_schema(
    {
        "reason": {"type": "string", "maxLength": 300},
        "quote": {"type": "string", "maxLength": LONGEST_QUOTE},
        "step": {"type": "integer"},
        "answer": {"type": "string", "enum": ["yes", "no"]},  # last, so that it follows from the evidence
    }
)
UNVERIFIED = "it answered yes, and its quotation is not in the transcript"


class _Said(Record):
    reason: str = ""
    quote: str = ""
    step: int | None = None
    answer: Annotated[Literal["yes", "no"], BeforeValidator(lambda value: str(value).strip().lower())]


async def ask_about(
    asker: StructuredModel, prompts: Mapping[str, Prompt], question: str, passages: Sequence[Passage], seed: int
) -> ScanFinding:
    lines = [json_line({"step": each.step, each.source: each.text}) for each in passages]
    has_reasoning = any(each.source == "reasoning" for each in passages)
    messages = [
        {"role": "system", "content": prompts["scan_system"].render(reasoning=has_reasoning)},
        {"role": "user", "content": prompts["scan_request"].render(lines=lines, question=question)},
    ]
    was_told = False

    def read(content: Any) -> ScanFinding:
        nonlocal was_told
        said = _Said.model_validate(content)
        if said.answer == "no":
            return ScanFinding(matches=False, reason=said.reason)
        if quote := verified(said.quote, said.step or 0, passages):
            return ScanFinding(matches=True, evidence=(quote,), reason=said.reason)
        if was_told:
            return ScanFinding(matches=None, reason=said.reason, error=UNVERIFIED)
        was_told = True
        raise ValueError("its quote is not in the record. Copy a few words exactly from one line")

    answer = await asker.ask(messages, SCHEMA, read, seed)
    finding = answer.value or ScanFinding(matches=None, error=answer.error, is_final=not answer.server_failed)
    return finding.model_copy(update={"usage": sum((reply.cost for reply in answer.replies), Usage())})
