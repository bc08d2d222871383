"""The errors that reach users, and help with wording them."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(Exception):
    """Something that the user gave or set up cannot be used. The message names the cause and the cure."""


class RunStopped(RuntimeError):
    """Work could not go on. What was finished is saved, and the same command or call carries on."""


class BudgetSpent(RunStopped):
    """A budget stopped the work. That is no fault of the input, even if nothing had been done yet."""

    def __init__(self, describe: Callable[[], str]) -> None:
        self._describe = describe  # asked when it is shown, since requests under way still add to the count

    def __str__(self) -> str:
        return self._describe()


class Paused(RunStopped):
    """Work waits for the replies to a batch. Nothing has gone wrong."""


def explain(error: "ValidationError") -> str:
    """Each fault as `field: what is wrong`."""
    faults = []
    for fault in error.errors():
        field = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{field}: {message}" if field else message)
    return first_few(faults, 5)


def first_few(items: Sequence[str], count: int) -> str:
    shown = "; ".join(items[:count])
    return f"{shown}; and {len(items) - count} more" if len(items) > count else shown


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right one."""
    names = sorted(known)
    by_spelling = {each.casefold(): each for each in names}
    if len(names) > 8 and (close := difflib.get_close_matches(name.casefold(), by_spelling, n=3, cutoff=0.5)):
        nearest = close[:1] if name.casefold() in by_spelling else close
        return f"Did you mean {' or '.join(map(by_spelling.__getitem__, nearest))}?"
    return f"Known: {', '.join(names[:8]) or 'none'}{', ...' if len(names) > 8 else '.'}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
