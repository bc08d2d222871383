"""How a run or a study is going, in words."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ...core.progress import Used, dollars, duration
from .blocks import Blocks, Table

if TYPE_CHECKING:
    from ...runs.status import Status

CARRY_ON = "Run the same command to carry on."
STATES = {
    "running": "is running.",
    "killed": f"was killed. {CARRY_ON}",
    "budget_spent": f"spent its budget. {CARRY_ON}",
    "stopped": f"was stopped. {CARRY_ON}",
    "awaiting_batch": "awaits replies to a batch.",
    "unfinished": "is unfinished.",
    "not_begun": "has cells that have not begun.",
    "failed": "has ended, and some of its cells failed.",
    "finished": "is finished.",
}


def status_blocks(status: "Status") -> Blocks:
    yield f"{status.name} {STATES[status.state]}"
    if status.why:
        yield status.why
    if status.cells:
        yield f"Cells: {_listed(Counter(cell.state for cell in status.cells))}."
    if status.episodes:
        counts = _listed({"failed": status.failed, "left": status.left, **status.signs})
        yield f"Episodes: {status.done:,} of {status.episodes:,} done" + f"; {counts}" * bool(counts) + "."
    if status.audit_left:
        yield f"Left for the audit or the labeller to judge: {status.audit_left:,}."
    used = Used(
        tokens=status.tokens, cost=status.cost or 0, unpriced_tokens=status.unpriced_tokens, retries=status.retries
    )
    if words := ", ".join(used.in_words()):
        unpriced = (
            f" No price is known for {status.unpriced_tokens:,} tokens." if used.cost and used.unpriced_tokens else ""
        )
        yield f"Used by all commands so far: {words}.{unpriced}"
    if status.seconds_left is not None:
        yield f"Time left at this pace: {duration(status.seconds_left)}."
    if status.last_event and status.state != "finished":
        yield f"Last event: {duration(max(0, time.time() - status.last_event.timestamp()))} ago."
    if status.cells:
        yield ""
        yield Table(["Cell", "State", "Done", "Failed", "Cost", "Retries", "Time left"], list(map(_row, status.cells)))
    failures = [f"{cell.name}: {cell.why.splitlines()[0]}" for cell in status.cells if cell.state == "failed"]
    if trouble := failures + status.trouble:
        yield from ("", "Trouble:", *(f"- {each}" for each in trouble))


def _listed(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)


def _row(cell: "Status") -> list[str]:
    return [
        cell.name,
        cell.state.replace("_", " "),
        f"{cell.done:,} of {cell.episodes:,}" if cell.episodes else "",
        f"{cell.failed:,}" if cell.failed else "",
        "" if cell.cost is None else dollars(cell.cost),
        f"{cell.retries:,}" if cell.retries else "",
        "" if cell.seconds_left is None else duration(cell.seconds_left),
    ]
