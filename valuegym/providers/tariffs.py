"""What a model's tokens cost: at the user's prices, or at those that genai-prices lists for the service that has it."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ..core.errors import InputError, flag
from ..core.files import read_numbers
from ..core.messages import Usage

MILLION = 1e6
RENTED_MACHINES = ("modal",)  # services at whose addresses users also serve models of their own
PRICED_FIELDS = ("service_tier", "speed")  # of a request


@dataclass(frozen=True)
class Tariff:
    """It changes no result, so models that differ only in it are equal. With neither part, the price is unknown."""

    given: tuple[float, ...] = field(default=(), compare=False)  # IN, OUT, CACHED and WRITTEN, for a million tokens
    listing: Mapping[str, Any] | None = field(default=None, compare=False)  # by which genai-prices finds it

    @classmethod
    def read(cls, given: str | Sequence[float], setting: str) -> Self:
        prices = read_numbers(given)
        if len(prices) not in (2, 3, 4) or min(prices) < 0:
            raise InputError(
                f"{flag(setting)} should be IN,OUT, IN,OUT,CACHED or IN,OUT,CACHED,WRITTEN: "
                "dollars for a million tokens, as in 0.2,0.6."
            )
        return cls((*prices, prices[0], prices[0])[:4])

    @classmethod
    def listed(cls, name: str, urls: Sequence[str], extra_body: Mapping[str, Any]) -> Self:
        """By the service's address first. A name alone says nothing: anyone may serve a model under any."""
        if not (urls and all(url.startswith("https://") for url in urls)):
            return cls()
        import genai_prices  # which is slow to import. It asks no server, unless it is told to update its table

        with contextlib.suppress(LookupError):
            trial = genai_prices.Usage(input_tokens=1, output_tokens=1)
            found = [genai_prices.calc_price(trial, name, provider_api_url=url) for url in urls]
            service, *others = {each.provider.id for each in found}
            if found[0].total_price and not (others or service in RENTED_MACHINES):  # some are listed without a price
                context = {key: extra_body[key] for key in PRICED_FIELDS if key in extra_body}
                return cls(listing={"model_ref": name, "provider_id": service, "price_context": context})
        return cls()

    @property
    def is_known(self) -> bool:
        return bool(self.given or self.listing)

    def rates(self) -> tuple[float, ...]:
        """As --price takes them, if they are known. Of a listing, those for a short request."""
        if self.given or not self.listing:
            return self.given
        tokens = 1000
        kinds = (Usage(prompt=tokens), Usage(completion=tokens), Usage(prompt=tokens, cached=tokens))
        costs = (self.cost_of(each) or 0 for each in (*kinds, Usage(prompt=tokens, cache_written=tokens)))
        return tuple(round(cost * MILLION / tokens, 6) for cost in costs)

    def cost_of(self, usage: Usage) -> float | None:
        """In dollars, for one request. Reasoning is part of its completion, and is priced as that."""
        cached, written = usage.cached, usage.cache_written
        fresh = usage.prompt if cached > usage.prompt else max(0, usage.prompt - cached - written)  # some count apart
        if self.given:
            counts = (fresh, usage.completion, cached, written)
            return sum(price * count for price, count in zip(self.given, counts, strict=True)) / MILLION
        if not self.listing:
            return None
        import genai_prices

        counted = genai_prices.Usage(
            input_tokens=fresh + cached + written,
            output_tokens=usage.completion,
            cache_read_tokens=cached,
            cache_write_tokens=written,
        )
        return float(genai_prices.calc_price(counted, **self.listing).total_price)


FREE = Tariff((0, 0, 0, 0))
