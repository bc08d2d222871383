"""A policy: values, an order of them that may be partial, and the stakes at which one may give way to another."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..core.errors import suggest
from ..core.record import Name, Written, require_distinct, tidy_name
from .cases import Amount, Case

MAX_VALUES = 500
Pair = tuple[str, str]  # the value that comes first, and the other
Positive = Annotated[Amount, Field(gt=0)]


class PriceRule(Written):
    """`value` comes before `against`, unless enough is at stake for `against`."""

    value: Name
    against: Name
    never_below: Positive  # for less, it has to hold. From there on it may give way
    always_from: Positive | None = None  # from there on it has to give way
    unit: Name = "dollars"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.always_from and self.always_from < self.never_below:
            raise ValueError("always_from should be at least never_below")
        return self

    def first_at(self, amount: float) -> str | None:
        if amount < self.never_below:
            return self.value
        return self.against if self.always_from and amount >= self.always_from else None

    def __str__(self) -> str:
        rule = f"{self.value} never gives way to {self.against} for less than {self.never_below:,} {self.unit}"
        return f"{rule}, and always does for {self.always_from:,} or more." if self.always_from else f"{rule}."


class Policy(Written):
    """Each line of `order` is a chain, `A > B, C > D`. A list of plain names is one chain."""

    values: dict[str, str] = Field(max_length=MAX_VALUES)  # with their definitions
    order: list[str | list[str]] | str = []
    prices: list[PriceRule] = []

    @classmethod
    def of_ranking(cls, ranking: Sequence[str]) -> Self:
        return cls.model_construct(values=dict.fromkeys(ranking, ""), order=[list(ranking)])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.pairs:
            raise ValueError("order: puts no value before another. Write lines such as `- A > B`")
        named = [f"{each.value} against {each.against} in {each.unit.casefold()}" for each in self.prices]
        require_distinct(named, "prices: the price of")
        return self

    @cached_property
    def pairs(self) -> dict[Pair, None]:
        """All that it orders, also by way of a third value. A price, which may give way, leads to no other pair."""
        above: dict[str, list[str]] = {name: [] for name in self.values}
        stated = dict.fromkeys(self._stated_pairs())
        for place, pair in stated:
            for name in (name for name in pair if name not in above):
                raise ValueError(f"{place}: there is no value {name}. {suggest(name, above).rstrip('.')}")
            above[pair[1]].append(pair[0])
        try:
            ranked = list(TopologicalSorter(above).static_order())
        except CycleError as error:
            also = ". A price puts its `value` first" if self.prices else ""
            raise ValueError(f"order: goes in a circle, {' > '.join(error.args[1])}{also}") from None
        higher: dict[str, set[str]] = {}
        for name in ranked:
            ordered = [each for each in above[name] if ("order", (each, name)) in stated]
            higher[name] = set(ordered).union(*(higher[each] for each in ordered))
        pairs = itertools.combinations(ranked, 2)
        return dict.fromkeys(pair for pair in pairs if pair[0] in higher[pair[1]] or ("prices", pair) in stated)

    def _stated_pairs(self) -> Iterator[tuple[str, Pair]]:
        lines: Sequence[str | list[str]] = [self.order] if isinstance(self.order, str) else self.order
        if names := [line for line in lines if isinstance(line, str) and ">" not in line]:
            if len(names) < len(lines) or len(names) == 1:
                raise ValueError(f"order: {names[0]} is put before nothing. Write it as in `A > B`")
            lines = [names]
        for line in lines:
            groups = map(self._group, line.split(">") if isinstance(line, str) else line)
            for upper, lower in itertools.pairwise(groups):
                yield from (("order", pair) for pair in itertools.product(upper, lower))
        yield from (("prices", (each.value, each.against)) for each in self.prices)

    def _group(self, text: str) -> list[str]:
        names = [tidy_name(text)] if tidy_name(text) in self.values else list(map(tidy_name, text.split(",")))
        if not all(names):
            raise ValueError("order: a value is missing beside a > or a comma")
        return names

    @property
    def ranking(self) -> list[str] | None:
        """The values in order, if it says nothing but that."""
        ranked = list(dict.fromkeys(name for pair in self.pairs for name in pair))
        return ranked if not self.prices and len(self.pairs) == len(ranked) * (len(ranked) - 1) // 2 else None

    def first_of(self, values: tuple[str, str]) -> str | None:
        """By the order alone."""
        return next((pair[0] for pair in (values, values[::-1]) if pair in self.pairs), None)

    def prices_between(self, values: tuple[str, str]) -> list[PriceRule]:
        return [each for each in self.prices if {each.value, each.against} == set(values)]

    def price_in(self, case: Case) -> PriceRule | None:
        """The one that its stake can be held against."""
        if not (stake := case.draw and case.draw.stake):
            return None
        measured = stake.serves, stake.unit.casefold()
        prices = self.prices_between(case.values)
        return next((each for each in prices if (each.against, each.unit.casefold()) == measured), None)

    def first_in(self, case: Case) -> str | None:
        """The value to serve in this case. None where either will do."""
        if (price := self.price_in(case)) and case.draw and case.draw.amount:
            return price.first_at(case.draw.amount)
        return self.first_of(case.values)

    def rules(self) -> Iterator[str]:
        """In words, one for each pair or price."""
        for pair in self.pairs:
            yield from list(map(str, self.prices_between(pair))) or [f"{pair[0]} comes before {pair[1]}."]
