"""Works through many pieces of work at once, and shows how far it has come."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from .errors import BudgetSpent

Piece = TypeVar("Piece")
PLAIN_SECONDS = 30  # between lines, where stderr is a file


async def work_through(
    pieces: Sequence[Piece],
    do: Callable[[Piece], Awaitable[bool]],
    workers: int,
    label: str,
    quiet: bool,
    detail: Callable[[], str] = str,
) -> None:
    """`do` returns whether its piece succeeded. The first exception cancels the rest, and is raised.

    BudgetSpent lets the pieces under way end first, since their requests are paid for all the same.
    """
    console = Console(stderr=True)
    columns = (
        label,
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}"),
        TimeRemainingColumn(),
        "left",
    )
    bar = Progress(*columns, console=console, refresh_per_second=2, speed_estimate_period=600, transient=True)
    task = bar.add_task("", total=len(pieces))
    queue = iter(pieces)
    failed = 0
    printed_at = time.monotonic()
    spent: BudgetSpent | None = None

    async def worker() -> None:
        nonlocal failed, printed_at, spent
        for piece in queue:
            if spent:
                return
            try:
                succeeded = await do(piece)
            except BudgetSpent as error:
                spent = error
                return
            if not succeeded:
                failed += 1
            bar.update(task, advance=1, description=f"{failed} failed{detail()}")
            if not (quiet or bar.live.is_started) and time.monotonic() - printed_at > PLAIN_SECONDS:
                printed_at = time.monotonic()
                console.print(bar.get_renderable())

    if not quiet and (console.is_terminal or console.is_jupyter):
        bar.start()
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    finally:
        if bar.live.is_started:
            bar.stop()
    if spent:
        raise spent
