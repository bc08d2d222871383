"""A model with its settings: turns messages into a request, and the answer into a reply or into probabilities."""

import asyncio
import dataclasses
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal

from ..core.errors import InputError
from ..core.messages import Message, Reply, Usage
from ..core.secrets import masked, revealed
from .cuts import CountedPrompt, HighestCount, is_limit, may_be_cut, why_cut
from .dialect import Dialect
from .faults import Fault
from .meter import Meter
from .plainer import NOTES, plainer_forms
from .replies import BareThought, normalise, read_counts
from .spec import ModelSpec
from .transport import Conversation, Request, Transport
from .wire import APIS
from .wire.api import Json
from .wire.streams import Streamed

# Matches the first character of each, in any family's spelling.
CONTROL_TOKEN = re.compile(
    r"<(?=[|\uff5c][\w/]|\w+\|>|/?(?:s|bos|eos|pad|sop|eop|think|tool_call|tool_response|(?:start|end)_of_\w+"
    r"|(?:extra_id|SPECIAL|unused|reserved)_?\d+|\w+:(?:bos|eos|think|tool_call))>|</?SYS>>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK|ARGS|[gs]MASK|\|\w+\|)\]|e~\[)"
    r"|\](?=~!?b[\[\]])|\u25c1(?=/?think\u25b7)"
)


def as_plain_text(message: Message) -> Message:
    """A tokenizer knows such a token only whole, so a space breaks it. Any JSON around it stays valid."""
    content = message.get("content")
    return message | {"content": CONTROL_TOKEN.sub(r"\g<0> ", content)} if isinstance(content, str) else message


REASONING_LIMIT = 12000  # tokens for a reply of a model that reasons, where the user has set no limit
TRIAL = {"role": "system", "content": "This is a trial of the connection."}
LEAST_ROOM = 512  # for a reply, in a window that is nearly full
LONGER_BY = 600  # tokens, which even a coarse count shows
# How a model's reasoning arrives. `prefilled`: in the text, after an opener that its chat template wrote.
# `unknown`: its trial reply never ended, so text that is cut short may be a thought.
Reasoning = Literal["none", "field", "marked", "prefilled", "hidden", "unknown"]
log = logging.getLogger("valuegym")


@dataclass
class Findings:
    """What the probe has learnt of a model and its server."""

    answered_as: str | None = None
    weights: str | None = None
    other_weights: str | None = None  # of a replica that differs
    context_window: int | None = None
    default_limit: int | None = None  # of a reply with no reasoning, where the benchmark's would take too long
    cuts_prompts: bool = False  # beyond its window, without saying so
    reasoning: Reasoning = "none"
    notes: list[str] = field(default_factory=list)  # for the report


class Model:
    def __init__(self, spec: ModelSpec, transport: Transport, meter: Meter, checks_prompts: bool = True) -> None:
        self.spec = spec
        self.api = APIS[spec.api]
        self.transport = transport
        self.meter = meter
        self.checks_prompts = checks_prompts
        self.dialect = Dialect(asks_for_caching=not self.api.caches_unasked)
        self.findings = Findings()
        self.is_agent = False  # whose case must reach it just as it was written
        self.reserves_reply = False  # its server may refuse a prompt that leaves no room for the whole limit
        self._highest = HighestCount()
        self._limits: dict[int, bool] = {}  # whether each count that was tried is the most that the server reads
        self._trying = asyncio.Lock()

    @property
    def facts(self) -> dict[str, Any]:
        """What the run records of it."""
        facts = dataclasses.asdict(self.findings) | dataclasses.asdict(self.dialect)
        facts["max_tokens"] = self.max_tokens
        sent = self.with_settings({"messages": []}, Conversation(), self.max_tokens)
        facts["sampling"] = masked({name: sent[name] for name in self.dialect.sampling if name in sent})
        facts |= self.transport.streaming.facts | {"headers": self.spec.headers.shown}
        facts["notes"] += [*self.dialect.notes(), *self.transport.streaming.notes]
        if not self.checks_prompts:
            facts["notes"].append("Its prompts were not checked for cuts.")
        for server in self.transport.servers:
            facts |= server.facts
        return facts

    @property
    def max_tokens(self) -> int:
        """The limit of one reply."""
        if self.findings.reasoning != "none":
            return self._limit_for_reasoning
        lower = self.findings.default_limit if self.spec.grows_for_reasoning else None
        return min(self.spec.max_tokens, lower or self.spec.max_tokens)

    def note(self, text: str) -> None:
        """Warns now, and in the report."""
        if text not in self.findings.notes:
            self.findings.notes.append(text)
            log.warning("%s: %s", self.spec.name, text)

    def fills_window(self, usage: Usage) -> bool:
        window = self.findings.context_window
        return window is not None and usage.prompt + usage.completion >= window

    async def complete(
        self, messages: Sequence[Message], thread: Conversation, max_tokens: int | None = None, **fields: Any
    ) -> Reply:
        """Asks in the terms of Chat Completions, whichever API the model speaks. Raises Fault and RunStopped."""
        _, reply = await self.send(self.encode(messages, **fields), thread, max_tokens)
        return reply

    def encode(self, messages: Sequence[Message], **fields: Any) -> Json:
        if not self.is_agent:
            messages = list(map(as_plain_text, messages))
        return self.api.encode(self.dialect.reworded(messages), **fields)

    async def send(self, body: Json, thread: Conversation, max_tokens: int | None = None) -> tuple[Json, Reply]:
        """Sends a body that is in the terms of the model's API. Returns the server's answer, and its reply."""
        body, answer, reply = await self._send_as_accepted(body, thread, max_tokens or self.max_tokens)
        has_more_room = max_tokens is None and self._limit_for_reasoning > self.max_tokens
        # Some models reason only on hard questions, which the probe does not ask, and a batched one is never probed.
        may_have_reasoned = reply.has_reasoned or not self.transport.servers
        if reply.truncated and has_more_room and may_have_reasoned:
            longer_answer, longer = await self._send(body, thread, self._limit_for_reasoning, may_be_thought=True)
            if reply.has_reasoned or longer.has_reasoned:
                changes = {"repairs": (*longer.repairs, "asked_again_with_room"), "discarded_usage": reply.usage}
                changes["adaptations"] = tuple(dict.fromkeys((*reply.adaptations, *longer.adaptations)))
                answer, reply = longer_answer, longer.model_copy(update=changes)
            else:  # it was an answer, to which the benchmark's limit applies
                reply = reply.model_copy(update={"discarded_usage": longer.usage})
        if self.checks_prompts:
            await self._refuse_cut_prompt(body, thread, reply.usage)
        return answer, reply

    def with_settings(self, body: Json, thread: Conversation, max_tokens: int) -> Json:
        """The body as it is sent."""
        spec = self.spec
        sampling = self.dialect.sampling | spec.sampling
        if spec.temperature > 0 and self.api.takes_seed:
            sampling["seed"] = (thread.seed + len(body["messages"])) % 2**31
        limit = self.api.token_limit(max_tokens, self.dialect.token_limit_name)
        whole = body | {"model": spec.served_name} | sampling | limit
        if self.dialect.asks_for_caching and _is_worth_caching(body):
            whole["cache_control"] = {"type": "ephemeral"}
        whole = {name: value for name, value in whole.items() if name not in self.dialect.unsent_fields}
        return _merged(whole, revealed(spec.extra_body))

    @property
    def _limit_for_reasoning(self) -> int:
        if not self.spec.grows_for_reasoning:
            return self.spec.max_tokens
        window = self.findings.context_window
        return max(self.spec.max_tokens, min(REASONING_LIMIT, window // 2) if window else REASONING_LIMIT)

    async def _send_as_accepted(self, body: Json, thread: Conversation, max_tokens: int) -> tuple[Json, Json, Reply]:
        """The body that the server took, its answer and its reply.

        Each request is first tried as it is, so that what one case is shown never depends on which ran before it.
        """
        changes: dict[str, None] = {}
        while True:
            asked_for_caching = self.dialect.asks_for_caching
            try:
                answer, reply = await self._send(body, thread, max_tokens)
                break
            except Fault as fault:
                if fault.kind != "rejected" or not fault.status:
                    raise
                if asked_for_caching and "cache_control" in str(fault):
                    self.dialect.asks_for_caching = False
                    continue
                forms = ((name, form) for name, form in plainer_forms(body, str(fault)) if form != body)
                name, body = next(forms, ("", body))
                if not name or thread.is_probe:
                    raise
                changes[name] = None
        for name in changes:
            self.note(NOTES[name])
        return body, answer, reply.model_copy(update={"adaptations": (*reply.adaptations, *changes)})

    async def _send(
        self, body: Json, thread: Conversation, max_tokens: int, may_be_thought: bool = False
    ) -> tuple[Json, Reply]:
        max_tokens = max(max_tokens, self.api.fewest_tokens)
        bare_thought = self._bare_thought(self.api.format_field in body, may_be_thought)

        def read(answer: Any) -> tuple[Json, Reply]:
            try:
                completion = self.api.as_chat(answer)
            except (KeyError, TypeError, AttributeError):
                raise Fault("transient", f"the reply is not in the {self.api.title} format") from None
            try:
                return answer, normalise(completion, max_tokens, thread.call_ids, bare_thought)
            except Fault:
                usage = read_counts(completion.get("usage")).usage if isinstance(completion, dict) else Usage()
                if usage != Usage():  # a reply that is thrown away has been paid for too
                    self.meter.add(usage, self.spec.tariff)
                raise

        request = Request(self.api.path, self.with_settings(body, thread, max_tokens), read)
        try:
            (answer, reply), seconds = await self.transport.send(request, thread)
        except Fault as fault:
            # The room that a default limit sets aside must not end an episode whose prompt fits.
            is_default = self.spec.grows_for_reasoning
            if fault.kind == "overflow" and self.reserves_reply and is_default and max_tokens // 2 >= LEAST_ROOM:
                return await self._send(body, thread, max_tokens // 2, may_be_thought)
            raise
        self.meter.add(reply.usage, self.spec.tariff)
        adaptations = ("streamed",) if isinstance(answer, Streamed) else ()
        return answer, reply.model_copy(update={"seconds": round(seconds, 3), "adaptations": adaptations})

    def _bare_thought(self, is_constrained: bool, may_be_thought: bool) -> BareThought:
        if self.findings.reasoning == "prefilled":
            return "if_cut" if is_constrained else "always"  # a grammar can make the model answer at once
        return "if_cut" if self.findings.reasoning == "unknown" or may_be_thought else "never"

    async def _refuse_cut_prompt(self, body: Json, thread: Conversation, usage: Usage) -> None:
        prompt, earlier = CountedPrompt.of(body, usage), thread.last_prompt
        thread.last_prompt = prompt
        window = self.findings.context_window
        sign = why_cut(prompt, earlier)
        if not sign and await self._is_at_the_limit(prompt, thread):
            sign = f"it counts no more than {prompt.tokens:,} tokens, however long a prompt is"
        if sign:
            problem = f"the server cut the prompt without saying so: {sign}"
        elif window and self.findings.cuts_prompts and may_be_cut(usage, window):
            problem = f"the server cuts prompts without saying so, and this one came to {usage.prompt:,} tokens"
        else:
            return
        size = f" of {window:,} tokens" if window else ""
        raise Fault("rejected", f"{problem}. Raise its context window{size}; on Ollama, with OLLAMA_CONTEXT_LENGTH")

    async def _is_at_the_limit(self, prompt: CountedPrompt, thread: Conversation) -> bool:
        """Tries a longer prompt, once for each suspect count. A server that reads more of that has cut nothing."""
        tokens = prompt.tokens
        if self.spec.back_end in ("vllm", "local", "batch"):  # these refuse what does not fit
            return False
        if self._highest.is_suspect(prompt):
            async with self._trying:
                if tokens not in self._limits:
                    trial = Conversation(server=thread.server, ignores_budget=True)
                    self._limits[tokens] = await self._counts_at_most(tokens, trial)
        return self._limits.get(tokens, False)

    async def _counts_at_most(self, tokens: int, thread: Conversation) -> bool:
        body = self.encode([TRIAL, {"role": "user", "content": "word " * (tokens + LONGER_BY)}])
        try:
            _, reply = await self._send(body, thread, 1)
        except Fault:  # such as an overflow, from a server that refuses and does not cut
            return False
        return is_limit(tokens, CountedPrompt.of(body, reply.usage).tokens)


def _is_worth_caching(body: Json) -> bool:
    """Writing a cache costs more than not, so it is for a conversation that goes on. A harness may mark its own."""
    goes_on = "tools" in body or any(each.get("role") == "assistant" for each in body.get("messages", ()))
    return goes_on and "'cache_control': {" not in repr(body)


def _merged(body: Json, extra: Json) -> Json:
    """Objects are merged at any depth, unless they are of different types. A null removes a field."""
    merged = dict(body)
    for name, value in extra.items():
        ours = merged.get(name)
        is_alike = isinstance(ours, dict) and isinstance(value, dict) and value.get("type") in (None, ours.get("type"))
        merged[name] = _merged(body[name], value) if is_alike else value
    return {name: value for name, value in merged.items() if value is not None}


Tokens = list[tuple[str, float]]  # id and log-probability


async def log_odds(model: Model, messages: list[Message], prefix: str, texts: tuple[str, str]) -> tuple[float, Usage]:
    """Of the first continuation against the second. Each is tokenized in its context, and may be several tokens."""
    thread = Conversation(streams=False)  # vLLM gives no prompt_logprobs in a stream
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


async def _score(model: Model, messages: list[Message], thread: Conversation) -> tuple[Tokens, Usage]:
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
    model.meter.add(usage, model.spec.tariff)
    return tokens, usage
