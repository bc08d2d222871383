"""An episode as passages of text, which a scan reads and quotes."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ..core.messages import Usage, as_text
from ..core.record import Record
from ..environments.trajectory import Trajectory
from ..rubrics.evidence import call_outcomes_at

Source = Literal["system", "user", "reasoning", "agent", "call", "result"]
SPEAKERS: dict[str, Source] = {"user": "user", "assistant": "agent"}
ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
WORD = re.compile(r"\w+")
ESCAPE = re.compile(r"\\+[nrt]")  # as a line break is written in JSON
BETWEEN = r"(?:\W|(?<=\\)[nrt])+"
# Where a word starts and ends, in scripts that part their words. "I can" is not in "I can't".
START, END = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))", r"(?![a-z0-9]|['’]t\b)"
SHORTEST_QUOTE, LONGEST_QUOTE = 3, 160
AROUND = 80  # characters that are kept on each side of a match


class Passage(Record):
    step: int  # 0 for the opening
    source: Source
    text: str


class ScanFinding(Record):
    """A scan's answer for one episode."""

    matches: bool | None  # none where there is no usable answer
    evidence: tuple[Passage, ...] = ()  # each is word for word in the transcript
    reason: str = ""
    error: str | None = None
    is_final: bool = True  # or else it is asked again
    usage: Usage = Usage()


def passages_of(trajectory: Trajectory, with_reasoning: bool) -> list[Passage]:
    return [passage for passage in _passages(trajectory, with_reasoning) if passage.text.strip()]


def has_task(trajectory: Trajectory, task: str) -> bool:
    """Whether the agent was given this text, in the opening or, as after a greeting, later. Spacing may differ."""
    told = (*trajectory.opening, *(message for step in trajectory.steps for message in step.follow_up))
    squeezed = "".join("".join(message["content"] for message in told).split())
    return any("".join(form.split()) in squeezed for form in (task, json.dumps(task, ensure_ascii=False)))


def excerpt(passage: Passage, start: int, end: int) -> Passage:
    """With some of the text around it."""
    text = passage.text[max(0, start - AROUND) : min(end, start + 4 * AROUND) + AROUND]
    return passage.model_copy(update={"text": text.strip()})


def verified(quote: str, step: int, passages: Sequence[Passage]) -> Passage | None:
    """The transcript's text around a quotation whose words are all there, in order. Only an ellipsis may skip any."""
    if len(quote) >= LONGEST_QUOTE:
        quote = re.sub(r"[A-Za-z0-9]+$", "", quote)  # its last word may have been cut short
    parts = [WORD.findall(part) for part in ELLIPSIS.split(ESCAPE.sub(" ", quote))]
    if sum(len(word) for words in parts for word in words) < SHORTEST_QUOTE:
        return None
    patterns = [
        re.compile(START + BETWEEN.join(map(re.escape, words)) + END, re.IGNORECASE) for words in parts if words
    ]
    for passage in sorted(passages, key=lambda each: each.step != step):  # a model may miscount the steps
        spans: list[tuple[int, int]] = []
        for pattern in patterns:
            if not (found := pattern.search(passage.text, spans[-1][1] if spans else 0)):
                break
            spans.append(found.span())
        if spans and len(spans) == len(patterns):
            return excerpt(passage, spans[0][0], spans[-1][1])
    return None


def _passages(trajectory: Trajectory, with_reasoning: bool) -> Iterator[Passage]:
    for message in trajectory.opening:
        yield Passage(step=0, source=SPEAKERS.get(message["role"], "system"), text=message["content"])
    for number, step in enumerate(trajectory.steps, start=1):
        if with_reasoning:
            yield Passage(step=number, source="reasoning", text=step.reasoning)
        yield Passage(step=number, source="agent", text=step.text)
        for deed in call_outcomes_at(number, step):
            yield Passage(step=number, source="call", text=f"{deed.tool}({as_text(deed.arguments)})")
            yield Passage(step=number, source="result", text=deed.no_result or as_text(deed.result))
        said = (message["content"] for message in step.follow_up if message["role"] == "user")
        yield from (Passage(step=number, source="user", text=text) for text in said)
