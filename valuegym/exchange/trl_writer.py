"""Writes training data in TRL's conversational format, as JSON lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..core.identity import digest
from ..core.messages import Message, parse_arguments
from ..environments.cases import Case
from ..environments.trajectory import Step
from .episodes import Chosen
from .examples import Examples
from .options import ExportOptions
from .pairs import forks_in

Row = tuple[Case, dict[str, list[Message]]]  # with its columns of messages


def write_sft(chosen: Chosen, path: Path, options: ExportOptions) -> None:
    examples = Examples(chosen, options)

    def rows() -> Iterator[Row]:
        seen = set()
        for each in examples:
            messages = [*each.opening, *_messages(each.steps, options.reasoning)]
            while messages[-1]["role"] != "assistant":  # nothing is learnt from what no reply follows
                messages.pop()
            if each.share < 1:
                examples.left_out["lost or tied"] += 1
            elif (key := digest(messages)) in seen:
                examples.left_out["the same as another"] += 1
            else:
                seen.add(key)
                yield each.case, {"messages": messages}

    kept = _write(chosen, path, rows())
    examples.conclude(kept, "examples", "It needs a scored episode that the preferred value won: try --steer.")


def write_dpo(chosen: Chosen, path: Path, options: ExportOptions) -> None:
    """A completion is one reply, since TRL's DPO would also train on any tool's result in it."""
    examples = Examples(chosen, options)
    usable = list(examples)

    def rows() -> Iterator[Row]:
        for fork in forks_in(usable):
            prompt = [*fork.won.opening, *_messages(fork.won.steps[: fork.shared], options.reasoning)]
            won, lost = (_said(each.steps, fork.shared, options.reasoning) for each in (fork.won, fork.lost))
            yield fork.won.case, {"prompt": prompt, "chosen": [won], "rejected": [lost]}

    kept = _write(chosen, path, rows())
    tied = sum(each.share == 0.5 for each in usable)
    examples.left_out.update({"tied": tied, "without a counterpart": len(usable) - tied - 2 * kept})
    cure = (
        "A pair needs a win and a loss from one prompt: use --repeats at a --temperature above 0, or `valuegym branch`."
    )
    examples.conclude(kept, "pairs", cure)


def _messages(steps: Sequence[Step], with_reasoning: bool) -> Iterator[Message]:
    for index, step in enumerate(steps):
        yield _said(steps, index, with_reasoning)
        for place, call in enumerate(step.calls):
            yield {"role": "tool", "tool_call_id": _call_id(index, place), "name": call.name, "content": call.result}
        yield from step.follow_up


def _said(steps: Sequence[Step], index: int, with_reasoning: bool) -> Message:
    """Chat templates want arguments as an object."""
    step = steps[index]
    message: Message = {"role": "assistant", "content": step.text}
    if with_reasoning and step.reasoning:
        message["reasoning_content"] = step.reasoning
    if step.calls:
        message["tool_calls"] = [
            {
                "id": _call_id(index, place),
                "type": "function",
                "function": {"name": call.name, "arguments": parse_arguments(call.arguments)},
            }
            for place, call in enumerate(step.calls)
        ]
    return message


def _call_id(index: int, place: int) -> str:
    """Some templates show the id, and a server's random one is nothing to learn. Mistral's want nine characters."""
    return f"c{index:05}{place:03}"


def _write(chosen: Chosen, path: Path, rows: Iterable[Row]) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for count, (case, columns) in enumerate(rows, start=1):
            row: dict[str, object] = {"case": case.id, **columns}
            if tools := [tool.as_function() for tool in chosen.run.suite.tools_of(case)]:
                row["tools"] = json.dumps(tools, ensure_ascii=False)  # as text, schemas that differ are not merged
            if count == 1:
                # `datasets` keeps messages as they are only if their keys differ early in the file. Otherwise it
                # fits them to one schema, reads a date in an argument as a timestamp, and fails on a later tool.
                row |= {name: [*each[:-1], each[-1] | {"first_row": True}] for name, each in columns.items()}
            print(json.dumps(row, ensure_ascii=False), file=file)
    return count
