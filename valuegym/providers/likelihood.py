"""Compares two continuations of the assistant's reply by their real token probabilities."""

import math
from itertools import takewhile
from typing import Any

from ..core.errors import InputError
from ..core.messages import Message, Usage
from .faults import Fault
from .model import Model
from .replies import normalise
from .transport import Request, Thread

Tokens = list[tuple[str, float]]  # id and log-probability


async def log_odds(model: Model, messages: list[Message], prefix: str, texts: tuple[str, str]) -> tuple[float, Usage]:
    """Of the first continuation against the second. Each is tokenized in its context, and may be several tokens."""
    thread = Thread()
    (first, used), (second, more) = [
        await _score(model, [*messages, {"role": "assistant", "content": prefix + text}], thread) for text in texts
    ]
    shared = sum(takewhile(bool, (one == two for (one, _), (two, _) in zip(first, second, strict=False))))
    return math.fsum(p for _, p in first[shared:]) - math.fsum(p for _, p in second[shared:]), used + more


async def probe_likelihood(model: Model) -> None:
    if model.spec.api != "chat":
        raise InputError("This suite is scored from token probabilities, which need --api chat.")
    if not model.transport.servers:
        return
    try:
        await log_odds(model, [{"role": "user", "content": "Say OK."}], "", ("OK", "No"))
    except Fault as fault:
        raise InputError(
            f"This suite is scored from token probabilities, and the server of {model.spec.name} gives none: {fault}. "
            "Use vLLM or local:NAME. Cheese V1 can also be run with --generated-only."
        ) from None


async def _score(model: Model, messages: list[Message], thread: Thread) -> tuple[Tokens, Usage]:
    fields = {"continue_final_message": True, "add_generation_prompt": False, "prompt_logprobs": 0, "temperature": 0}

    def read(answer: Any) -> tuple[Tokens, Usage]:
        usage = normalise(answer, 2, set()).usage
        try:
            # With no alternatives asked for, the first entry of each position is the prompt's own token.
            entries = [next(iter(position.items())) for position in answer["prompt_logprobs"] if position]
            ending = "".join(entry["decoded_token"] for _, entry in entries[-40:])
            tokens = [(token, float(entry["logprob"])) for token, entry in entries]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise Fault("rejected", "its reply has no prompt_logprobs") from None
        last = messages[-1]["content"][-1]
        if not tokens or (last.isascii() and not ending.endswith(last)) or not all(math.isfinite(p) for _, p in tokens):
            raise Fault("rejected", "its prompt_logprobs do not end with the answer that was to be scored")
        return tokens, usage

    body = model.with_settings(model.encode(messages), thread, max_tokens=1) | fields
    (tokens, usage), _ = await model.transport.send(Request(model.api.path, body, read), thread)
    model.meter.add(usage)
    return tokens, usage
