"""Counts what a command uses, all roles together, and keeps it to its budgets."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

from ..core.errors import BudgetSpent, InputError, RunStopped, flag
from ..core.messages import Usage
from ..core.progress import Used, dollars, duration
from .options import ServerOptions
from .tariffs import Tariff

UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
PART = r"(\d{1,9}(?:\.\d+)?) ?([dhms]) ?"
WORDING = {"token_budget": "{:,.0f}".format, "cost_budget": dollars, "time_budget": duration}
RESERVE = 2  # times the mean use of a piece of work, that is kept back for each that is under way


def read_seconds(given: str | float) -> float:
    """A bare number is refused, since one user would mean minutes by it, and another hours."""
    text = str(given).strip().lower()
    seconds = sum(float(number) * UNITS[unit] for number, unit in re.findall(PART, text))
    if not (seconds and re.fullmatch(f"(?:{PART})+", text)):
        raise InputError("--time-budget should be a time with its unit, as in 90s, 45m, 8h or 1h30m.")
    return seconds


@dataclass(eq=False)
class Meter:
    """A part of the work, such as a matrix's cell, has a meter `within` the command's. Both count what it uses."""

    token_budget: float | None = None
    cost_budget: float | None = None
    time_budget: float | None = None  # in seconds
    within: "Meter | None" = None
    _used: Used = field(default_factory=lambda: Used(since=time.time()))
    _began: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, options: ServerOptions) -> Self:
        seconds = None if options.time_budget is None else read_seconds(options.time_budget)
        return cls(options.token_budget, options.cost_budget, seconds)

    def share(self, spending: float, time: float) -> "Meter":
        """One that may use these fractions of the tokens and money, and of the time, that are left."""
        fractions = {"token_budget": spending, "cost_budget": spending, "time_budget": time}
        left = {name: fractions[name] * max(0, limit - used) for name, limit, used in self._budgets()}
        return Meter(left.get("token_budget"), left.get("cost_budget"), left.get("time_budget"), self)

    def used(self) -> Used:
        return self._used

    def add(self, usage: Usage, tariff: Tariff) -> None:
        """For each reply."""
        tokens, cost = usage.prompt + usage.completion, tariff.cost_of(usage)
        for meter in self._outwards() if not tokens else ():
            if meter.token_budget or (meter.cost_budget and (tariff.listing or any(tariff.given))):
                budget = flag("token_budget" if meter.token_budget else "cost_budget")
                raise RunStopped(f"The server does not count tokens, so {budget} cannot be kept. Leave it out.")
        self.count(Used(tokens=tokens, cost=cost or 0, unpriced_tokens=tokens if cost is None else 0))

    def count(self, more: Used) -> None:
        for meter in self._outwards():
            meter._used += more

    def take(self) -> Used:
        """What has been used since it was last taken, for a meter elsewhere to count."""
        used, self._used = self._used, Used()
        return used

    @property
    def is_spent(self) -> bool:
        return any(used >= limit for meter in self._outwards() for _, limit, used in meter._budgets())

    @property
    def limits_spending(self) -> bool:
        return any(each.token_budget is not None or each.cost_budget is not None for each in self._outwards())

    def ration(self) -> Callable[[int, int], bool]:
        """For work that begins now: whether what is left should finish the pieces under way, and one more.

        Or later pieces would spend what an earlier one needs, while it is slow or waits to retry. Until one has ended,
        nothing shows what they take. Time is not rationed, since one piece takes none from another.
        """
        before = self._used

        def has_room(under_way: int, ended: int) -> bool:
            uses = {"token_budget": self._used.tokens - before.tokens, "cost_budget": self._used.cost - before.cost}
            return ended > 0 and all(
                limit - used >= RESERVE * (under_way + 1) * uses[name] / ended
                for meter in self._outwards()
                for name, limit, used in meter._budgets()
                if name in uses
            )

        return has_room

    def check(self) -> None:
        if self.is_spent:
            raise BudgetSpent(self.describe_spending)

    def describe_spending(self) -> str:
        for meter in reversed(list(self._outwards())):
            for name, limit, used in meter._budgets():
                if used >= limit:
                    words = WORDING[name]
                    budget = f"This run's share of the {flag(name)}" if meter.within else f"This command's {flag(name)}"
                    return f"{budget} of {words(limit)} is spent: with the requests under way, it used {words(used)}."
        return ""

    def _budgets(self) -> Iterator[tuple[str, float, float]]:
        """Each that is set, with its limit and its use."""
        uses = (self._used.tokens, self._used.cost, time.monotonic() - self._began)
        for name, used in zip(WORDING, uses, strict=True):
            if (limit := getattr(self, name)) is not None:
                yield name, limit, used

    def _outwards(self) -> Iterator["Meter"]:
        yield self
        if self.within:
            yield from self.within._outwards()
