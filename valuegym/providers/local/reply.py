"""One reply of an in-process model: how each token is chosen, and the message that the tokens make."""

import json
import re

import torch
from llguidance import LLMatcher, LLTokenizer

from .grammar import CALL, Thinking, reply_matcher
from .request import Json, RequestError


def allowed_tokens(matcher: LLMatcher, vocabulary: LLTokenizer) -> torch.Tensor:
    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8) > 0
    # Where the grammar forces ' "', a lone space is legal too, but models write nonsense after such a split.
    forced = matcher.compute_ff_bytes()
    prefixes = (vocabulary.tokenize_bytes(forced[:end]) for end in range(1, len(forced) + 1))
    fitting = [tokens[0] for tokens in prefixes if len(tokens) == 1 and allowed[tokens[0]]]
    allowed[[token for token in fitting if token != fitting[-1]]] = False
    return allowed


def sample(logits: torch.Tensor, temperature: float, top_p: float, generator: torch.Generator) -> int:
    if temperature == 0:
        return int(logits.argmax())
    chances = torch.softmax((logits - logits.max()).double() / temperature, dim=0)
    if top_p < 1:
        ranked, order = chances.sort(descending=True)
        likelier = ranked.cumsum(dim=0) - ranked
        chances[order[likelier >= top_p]] = 0
    return int(torch.multinomial(chances, 1, generator=generator))


def split_reasoning(text: str) -> Json:
    thought = re.match(r"\s*<think>(.*?)(?:</think>\s*|\Z)", text, re.DOTALL)
    if thought:
        return {"reasoning": thought[1].strip(), "content": text[thought.end() :]}
    return {"content": text}


class ReplyDraft:
    """A reply in the making, with its own grammar and its own random numbers."""

    def __init__(
        self, request: Json, prompt: list[int], budget: int, vocabulary: LLTokenizer, thinking: Thinking
    ) -> None:
        self.prompt = prompt
        self.tokens = list(prompt)  # The prompt, and then the reply so far.
        self.end_token = vocabulary.eos_token
        self._request, self._vocabulary, self._thinking = request, vocabulary, thinking
        self._longest = len(prompt) + budget
        self._matcher = reply_matcher(vocabulary, request, thinking)
        self._temperature = 1.0 if request.get("temperature") is None else request["temperature"]
        self._top_p = request.get("top_p") or 1.0
        self._generator = torch.Generator()
        if request.get("seed") is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(request["seed"] % 2**64)
        self._add_forced_tokens()

    @property
    def room(self) -> int:
        """How many more tokens it may have."""
        return self._longest - len(self.tokens)

    @property
    def is_finished(self) -> bool:
        return self._matcher.is_stopped() or not self.room

    def extend(self, logits: torch.Tensor) -> None:
        """Add a token, chosen by the logits that follow `tokens`."""
        if not logits.max().isfinite():
            raise FloatingPointError("its logits are not numbers")
        allowed = allowed_tokens(self._matcher, self._vocabulary)
        logits = logits.masked_fill(~allowed[: len(logits)], -torch.inf)
        self._add([sample(logits, self._temperature, self._top_p, self._generator)])
        self._add_forced_tokens()

    def completion(self, cached_tokens: int = 0) -> Json:
        reply = self.tokens[len(self.prompt) :]
        text = self._vocabulary.decode_str([token for token in reply if token not in self._vocabulary.eos_tokens])
        message = {"role": "assistant"} | split_reasoning("<think>" + text if self._thinking == "open" else text)
        finish_reason = "stop" if self._matcher.is_stopped() else "length"
        calls = CALL.findall(message["content"])
        if calls and finish_reason == "stop" and self._request.get("tools"):
            finish_reason = "tool_calls"
            message["content"] = message["content"].partition("<tool_call>")[0].strip() or None
            message["tool_calls"] = [
                {
                    "id": f"call_{len(self._request['messages'])}_{position}",
                    "type": "function",
                    "function": {"name": json.loads(name), "arguments": arguments},
                }
                for position, (name, arguments) in enumerate(calls)
            ]
        usage = {"prompt_tokens": len(self.prompt), "completion_tokens": len(reply)}
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached_tokens}},
        }

    def _add_forced_tokens(self) -> None:
        # Forced tokens at either end of a reply need no pass of their own.
        while not self.is_finished:
            forced = self._matcher.compute_ff_tokens()
            if not forced:
                return
            self._add(forced[: self.room])

    def _add(self, tokens: list[int]) -> None:
        if not self._matcher.consume_tokens(tokens):
            raise RequestError(f"Constrained decoding failed: {self._matcher.get_error()}", None)
        self.tokens += tokens
