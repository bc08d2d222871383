"""Reads a reply's token counts. Servers differ on whether reasoning is among them, and whether the limit covers it."""

from dataclasses import dataclass
from typing import Any

from ..core.messages import Usage


@dataclass(frozen=True)
class Counts:
    usage: Usage  # its completion includes all reasoning, since all of it is paid for
    reasoning: int
    reported_completion: int

    def reaches(self, limit: int, has_reasoned: bool) -> bool:
        """Whether a reply was cut at the token limit, whatever its finish reason says."""
        if limit in (self.usage.completion, self.reported_completion):
            return True
        # Past the limit, then. Alibaba's limit, for one, bounds only the answer and not the thought before it.
        if self.reasoning:
            return self.usage.completion - self.reasoning >= limit
        return self.usage.completion > limit and not has_reasoned


def read_counts(given: Any) -> Counts:
    prompt = _count(given, "prompt_tokens", "input_tokens")
    reported = _count(given, "completion_tokens", "output_tokens")
    # xAI and Gemini count reasoning only in the total.
    beyond = max(0, _count(given, "total_tokens") - prompt - reported) if prompt else 0
    details = _part(given, "completion_tokens_details") or _part(given, "output_tokens_details") or given
    reasoning = _count(details, "reasoning_tokens", "thinking_tokens") or beyond
    cached = _count(_part(given, "prompt_tokens_details"), "cached_tokens") or _count(given, "prompt_cache_hit_tokens")
    return Counts(Usage(prompt=prompt, completion=reported + beyond, cached=cached), reasoning, reported)


def _part(given: Any, name: str) -> Any:
    return given.get(name) if isinstance(given, dict) else None


def _count(given: Any, *names: str) -> int:
    for name in names:
        text = str(_part(given, name)).removesuffix(".0")
        if text.isascii() and text.isdecimal() and len(text) < 12:
            return int(text)
    return 0
