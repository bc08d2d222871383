"""Notices a prompt that the server cut without saying so, from the tokens that it counted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..core.messages import Usage, text_of
from .replies import split_thought

# Tokenizers split a text at least where this does, so it has about as many tokens as these pieces, or more.
PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,3}|[^\w\s]?[^\W\d]{1,12}|\d+|[^\w\s]+")
SURE_SHARE = 0.75  # of the pieces, that any tokenizer counts
SMALLEST_WINDOW = 256  # a count below this is of a prompt that nothing would cut
USUAL_BYTES = 5  # for each token. Only a prompt with more is looked at closely, since that takes time.
NEARLY_FULL = 0.85
KEPT_FREE = 4  # tokens of its window that a server may leave for the reply


@dataclass(frozen=True)
class CountedPrompt:
    """A request's texts that every chat template shows, and the server's count for the whole prompt."""

    texts: list[str]
    tokens: int
    size: int  # of the whole request, in characters
    has_reasoning: bool  # of earlier turns, which a template may drop again when the user next speaks

    @classmethod
    def of(cls, body: dict[str, Any], usage: Usage) -> Self:
        given = body.get("messages") or body.get("input") or []
        items = [{"content": given}] if isinstance(given, str) else given
        texts = [text_of(body.get("system") or body.get("instructions"))]
        for tool in body.get("tools", []):
            texts.append(text_of(tool.get("function", tool).get("description")))
        has_reasoning = False
        for item in items:
            if item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call"):
                has_reasoning = has_reasoning or _may_hold_reasoning(item)
            else:
                texts.append(_text_in(item.get("content") or item.get("output")))
        # More cached tokens than prompt tokens means that this server counts the two apart.
        tokens = usage.prompt + usage.cached if usage.cached > usage.prompt else usage.prompt
        return cls(texts, tokens, len(repr(body)) if tokens >= SMALLEST_WINDOW else 0, has_reasoning)


def why_cut(prompt: CountedPrompt, earlier: CountedPrompt | None) -> str | None:
    """What shows that a prompt was cut, if anything does. `earlier` is the last one of its conversation."""
    if prompt.tokens < SMALLEST_WINDOW:
        return None
    if _needs_more_than(prompt.tokens, prompt.texts):
        return f"it counted {prompt.tokens:,} tokens in {sum(map(len, prompt.texts)):,} characters"
    # Ollama first drops whole messages, the task among them, which leaves a count that looks right on its own.
    if earlier and not earlier.has_reasoning and prompt.texts[: len(earlier.texts)] == earlier.texts:
        added, growth = prompt.texts[len(earlier.texts) :], prompt.tokens - earlier.tokens
        # A count that stands still may only be a coarse one, unless much was added.
        if added and _needs_more_than(growth or SMALLEST_WINDOW, added):
            return f"its count went only from {earlier.tokens:,} to {prompt.tokens:,} tokens as the prompt grew"
    return None


class HighestCount:
    """Notices a count that may be the most that a server reads, which only a longer prompt can settle."""

    def __init__(self) -> None:
        self.tokens = SMALLEST_WINDOW
        self._size = 0  # of the prompt that had it

    def is_suspect(self, prompt: CountedPrompt) -> bool:
        """Whether its count is the highest yet, and either round or that of another prompt too."""
        if prompt.tokens < self.tokens or prompt.size < prompt.tokens:
            return False
        is_repeated = prompt.tokens == self.tokens and self._size not in (0, prompt.size)
        self.tokens, self._size = prompt.tokens, prompt.size
        return is_repeated or _is_round(prompt.tokens)


def is_limit(tokens: int, of_longer_prompt: int) -> bool:
    """Whether a suspect count is the most that the server reads. Some cut a prompt to well below their window."""
    return of_longer_prompt == tokens or (of_longer_prompt < tokens and _is_round(tokens))


def _is_round(tokens: int) -> bool:
    return min(-tokens % 512, -tokens % 1000) <= KEPT_FREE


def may_be_cut(usage: Usage, window: int) -> bool:
    """For a server that is known to cut: whether it came so close to its window that it may have."""
    return usage.prompt > NEARLY_FULL * window or usage.prompt + usage.completion > window


def _needs_more_than(tokens: int, texts: Sequence[str]) -> bool:
    if sum(len(text.encode(errors="replace")) for text in texts) <= USUAL_BYTES * tokens:
        return False
    return tokens < SURE_SHARE * sum(len(PIECE.findall(text)) for text in texts)


def _may_hold_reasoning(item: dict[str, Any]) -> bool:
    content = item.get("content")
    if item.get("type") == "reasoning" or any(key.startswith("reasoning") for key in item):
        return True
    if any("extra_content" in part for part in (item, *(item.get("tool_calls") or []))):  # Gemini's signed thoughts
        return True
    if isinstance(content, list):
        return any("thinking" in str(part.get("type")) for part in content if isinstance(part, dict))
    return split_thought(content or "") is not None


def _text_in(content: Any) -> str:
    """Messages nests a tool's result one level deeper than the other APIs."""
    if isinstance(content, list):
        return "\n".join(_text_in(part.get("content") or part) if isinstance(part, dict) else "" for part in content)
    return text_of(content)
