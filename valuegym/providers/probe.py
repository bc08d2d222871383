"""Finds out before a run, for a few tokens, who answers and how: the weights, the window, and whether it reasons."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import InputError, suggest
from ..core.messages import Message, Reply
from ..core.plugins import plug_in_hint
from .dialect import OPTIONAL_FIELDS
from .faults import Fault
from .model import TRIAL, Model, Reasoning
from .replies import split_thought
from .server import Server, sets_sampling
from .spec import is_answer_to, same_model
from .transport import Conversation, Refused, Request
from .wire.api import Json

SHORT_LIST = 10  # a longer one is a provider's catalogue, whose service refuses a name that it does not know
WINDOW_KEYS = ("max_model_len", "n_ctx", "context_length", "context_window", "max_context_length", "max_input_tokens")
# These servers fill in what a request leaves out from the model's own files, or from defaults of their own.
NEUTRAL = {"top_p": 1.0, "min_p": 0.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}
NEUTRAL_SAMPLING: dict[str, Json] = {
    "vllm": NEUTRAL | {"top_k": -1, "repetition_penalty": 1.0},
    "sglang": NEUTRAL | {"top_k": -1, "repetition_penalty": 1.0},
    "llamacpp": NEUTRAL | {"top_k": 0, "repeat_penalty": 1.0},
    "library": {"top_p": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0},  # Ollama, which reads no others
}


@dataclass(frozen=True)
class Listing:
    window: int | None = None
    weights: str | None = None
    reserves_reply: bool = False  # the prompt and the whole token limit have to fit the window together
    is_ollama: bool = False
    sampling: Json = field(default_factory=dict)  # that turns off the defaults which the server has for this model
    charges_for_caching: bool = False  # and so, as OpenRouter does for Claude, caches only when it is asked to
    others: tuple[str, ...] = ()  # the names in a short list that lacks this model's


async def read_listing(model: Model, server: Server) -> Listing:
    """From /models. Not every server has that list, nor every key the right to it; the trial request will tell."""
    name = model.spec.served_name
    entries = {str(entry["id"]): entry for entry in await _entries(model, server, "/models", "data") if "id" in entry}
    entry = entries.get(name) or next((each for each in entries.values() if _is_named(each, name)), None)
    if entry is None:
        return Listing(others=tuple(entries) if len(entries) <= SHORT_LIST else ())
    meta = entry["meta"] if isinstance(entry.get("meta"), dict) else {}  # llama.cpp's
    weights = entry["root"] if isinstance(entry.get("root"), str) else None
    if "n_params" in meta:
        weights = f"{meta['n_params']} parameters in {meta.get('size')} bytes"
    reserves_reply = isinstance(entry.get("max_model_len"), int) and model.spec.back_end != "local"
    kind = entry.get("owned_by") or ("vllm" if reserves_reply else "")
    return Listing(
        window=_window(entry | meta),
        weights=weights,
        reserves_reply=reserves_reply,
        is_ollama=entry.get("owned_by") == "library",
        sampling=NEUTRAL_SAMPLING.get(str(kind), {}),
        charges_for_caching=isinstance(entry.get("pricing"), dict) and "input_cache_write" in entry["pricing"],
    )


async def read_ollama(model: Model, server: Server) -> Listing:
    """Ollama tells the window that it really uses only in its own API, and only once the model is loaded."""
    for entry in await _entries(model, server, "/api/ps", "models"):
        if same_model(str(entry.get("name")), model.spec.served_name):
            return Listing(window=_window(entry), weights=entry.get("digest"), is_ollama=True)
    return Listing(is_ollama=True)


async def _entries(model: Model, server: Server, path: str, key: str) -> list[Json]:
    try:
        answer, _ = await model.transport.send(Request(path, None, lambda answer: answer), Conversation(server=server))
        return [entry for entry in answer[key] if isinstance(entry, dict)]
    except (Fault, Refused, KeyError, TypeError):
        return []


def _is_named(entry: Json, name: str) -> bool:
    aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else []
    return name in aliases or same_model(str(entry["id"]), name)


def _window(entry: Json) -> int | None:
    return next((entry[key] for key in WINDOW_KEYS if isinstance(entry.get(key), int) and entry[key] > 0), None)


BRIEF_TOKENS = 256
THINKING_TOKENS = 4096
CPU_REPLY_TOKENS = 1024
NEEDS_MORE = re.compile("max_.{0,20}tokens.{0,20}(greater|at least|minimum)", re.I)  # than a thinking budget
NO_SUCH_MODEL = "valuegym-trial-of-no-such-model"
OF_THE_MODEL = re.compile(
    r"HTTP 404|\bmodel\b.{0,80}(not|n't) (exist|found|avail)|no .{0,30}for model|model names", re.I
)
OUT_OF_ROOM = re.compile("output limit was reached|could not finish the message", re.IGNORECASE)


@dataclass(frozen=True)
class Trials:
    """Asks one replica. `role` is what stands before the role's flags: `judge-`, `user-`, or nothing for the agent."""

    model: Model
    server: Server
    role: str
    is_tried_once: bool = False

    def flag(self, name: str) -> str:
        return f"--{self.role}{name}"

    def within_window(self, tokens: int) -> int:
        window = self.model.findings.context_window
        return min(tokens, window // 2) if window else tokens

    async def ask(self, messages: Sequence[Message], tokens: int, **fields: Any) -> tuple[Json, Reply]:
        """The server's answer and its reply. A refusal that cannot be met is raised as InputError."""
        model, room = self.model, self.within_window(THINKING_TOKENS)
        while True:
            thread = Conversation(server=self.server, is_probe=True, is_tried_once=self.is_tried_once)
            body = model.encode(messages, **fields)
            try:
                return await model.send(body, thread, tokens)
            except Fault as fault:
                if OUT_OF_ROOM.search(str(fault)) and tokens < room:
                    model.findings.reasoning = "hidden"
                    tokens = room
                elif NEEDS_MORE.search(str(fault)) and tokens < model.max_tokens:
                    tokens = model.max_tokens
                elif not model.dialect.adapt_to(str(fault), self._ours(body, thread, tokens)):
                    raise InputError(
                        f"{self.server.label}{model.api.path} refused a trial request for {model.spec.served_name} "
                        f"in the {model.api.title} API. {fault} {self._cure(str(fault))}".strip()
                    ) from fault

    def _ours(self, body: Json, thread: Conversation, tokens: int) -> Json:
        """The fields that were sent, but for the user's own, which are not ours to drop."""
        sent = self.model.with_settings(body, thread, tokens)
        given = self.model.spec.extra_body.keys() | (self.model.spec.sampling.keys() - OPTIONAL_FIELDS)
        return {name: value for name, value in sent.items() if name not in given}

    def _cure(self, refusal: str) -> str:
        given = [name for name, value in self.model.spec.extra_body.items() if value is not None and name in refusal]
        if "/responses" in refusal and self.model.spec.api == "chat":
            return f"Add {self.flag('api')} responses."
        if given and not NEEDS_MORE.search(refusal):
            return f"Check `{given[0]}` in {self.flag('extra-body')}."
        if "temperature" in refusal:
            return f"Set {self.flag('temperature')} to a value that it accepts."
        if "tool_choice" in refusal:
            return "Leave out --force-first-call."
        if re.search("max_(completion_|output_)?tokens|context length", refusal):
            return f"Set {self.flag('max-tokens')} to a value that it accepts."
        if refusal.startswith(("HTTP 3", "HTTP 404", "HTTP 405", "the reply is not")):
            return "Check the base URL, which usually ends in /v1, and that the server has this API."
        return ""


SAY_OK = [TRIAL, {"role": "user", "content": "Say OK."}]
log = logging.getLogger("valuegym")


def trials_of(model: Model, role: str) -> list[Trials]:
    """One for each replica. A batched model has none, and so is never probed."""
    return [Trials(model, server, role) for server in model.transport.servers]


async def probe_model(model: Model, role: str = "", rehearse: Callable[[], Awaitable[None]] | None = None) -> None:
    """Fills in the model's findings and dialect, or raises InputError with the flag to change.

    `rehearse` makes a role's own trials. They begin beside the last of these, since a server idles during each.
    """
    brief = []  # with which the run's own limit can be tried, without the model using it up
    for trials in trials_of(model, role):
        listing = await read_listing(model, trials.server)
        if listing.others:
            await _require_served(trials, listing.others)
        _take_in(trials, listing)
        if not sets_sampling(model.spec.vllm_args):
            model.dialect.sampling |= listing.sampling
        if trials.server.facts.get("device") == "cpu":
            _keep_replies_short(trials)
        answer, reply = await _first_reply(trials)
        if listing.is_ollama or answer.get("system_fingerprint") == "fp_ollama":
            _take_in(trials, await read_ollama(model, trials.server))
        _learn_who_answers(trials, reply)
        learn_reasoning(trials, reply)
        if listing.reserves_reply:
            model.reserves_reply = True
            _check_room_for_prompt(trials)
        if not reply.truncated:
            brief.append(trials)

    async def try_limit() -> None:
        for trials in brief:
            await trials.ask(SAY_OK, model.max_tokens)

    for outcome in await asyncio.gather(try_limit(), *([rehearse()] if rehearse else ()), return_exceptions=True):
        if outcome:  # in this order, whichever failed sooner
            raise outcome


def _keep_replies_short(trials: Trials) -> None:
    """A CPU writes a few tokens a second, so one thought or one loop would take as long as the rest of the run."""
    model = trials.model
    if model.is_agent:
        model.dialect.sampling["parallel_tool_calls"] = False  # a small model repeats a call until its tokens run out
        model.findings.default_limit = CPU_REPLY_TOKENS
    if trials.server.facts.get("can_skip_thinking"):
        model.dialect.sampling["chat_template_kwargs"] = {"enable_thinking": False}
        if "enable_thinking" not in (model.spec.extra_body.get("chat_template_kwargs") or {}):
            model.note(f"Its thinking is off, since it runs on a CPU. {trials.flag('extra-body')} can turn it on.")


def learn_reasoning(trials: Trials, reply: Reply) -> None:
    """Notes how a trial's reply shows the model to reason, and stops if the run's limit leaves no room for that."""
    model = trials.model
    shown = _reasoning_in(reply)
    if model.findings.reasoning in ("none", "unknown") and shown != "none":
        model.findings.reasoning = shown
    if model.findings.reasoning in ("none", "unknown"):
        return
    flag, used = trials.flag("max-tokens"), reply.usage.completion
    if used > model.max_tokens or (reply.truncated and used >= model.max_tokens):
        raise InputError(
            f"{model.spec.name} reasons before it answers, and took {used:,} tokens over a trivial question. "
            f"The limit is {model.max_tokens:,}: raise {flag}, or turn reasoning off."
        )
    if model.max_tokens < THINKING_TOKENS:
        model.note(f"It reasons, and {flag} is only {model.max_tokens:,}. A reply that is all thought is unscored.")


async def _require_served(trials: Trials, listed: Sequence[str]) -> None:
    """DeepSeek takes names that its list omits. llama.cpp takes any name, and answers with its one model."""
    name = trials.model.spec.served_name
    fault = await _fault_for(trials, name)
    is_refused = fault is not None and (fault.kind == "unknown_model" or OF_THE_MODEL.search(str(fault)))
    if is_refused or (fault is None and await _fault_for(trials, NO_SUCH_MODEL) is None):
        problem = f"{trials.server.label} does not serve {name}. {suggest(name, listed)}{plug_in_hint(name)}"
        raise InputError(f"{problem} {fault or 'It answers to any name.'}")


async def _fault_for(trials: Trials, name: str) -> Fault | None:
    model = trials.model
    renamed = Model(model.spec.model_copy(update={"name": name}), model.transport, model.meter, checks_prompts=False)
    try:
        await replace(trials, model=renamed, is_tried_once=True).ask(SAY_OK, trials.within_window(BRIEF_TOKENS))
    except InputError as refusal:
        assert isinstance(refusal.__cause__, Fault)
        return refusal.__cause__
    return None


async def _first_reply(trials: Trials) -> tuple[Json, Reply]:
    brief, room = trials.within_window(BRIEF_TOKENS), trials.within_window(THINKING_TOKENS)
    answer, reply = await trials.ask(SAY_OK, brief)
    if reply.truncated and room > brief:
        if _reasoning_in(reply) != "none":  # a thought that the server hides may show only when it is cut
            trials.model.findings.reasoning = _reasoning_in(reply)
        answer, reply = await trials.ask(SAY_OK, room)
    if reply.truncated and _reasoning_in(reply) == trials.model.findings.reasoning == "none":
        trials.model.findings.reasoning = "unknown"
        trials.model.note("Its trial reply never ended, so any reply that is cut short is taken for a thought.")
    return answer, reply


def _reasoning_in(reply: Reply) -> Reasoning:
    written = reply.extras.get("content")
    thought = split_thought(written) if isinstance(written, str) else None
    if thought and not thought.is_opened:
        return "prefilled"
    if reply.reasoning.strip():
        if isinstance(written, str):  # without a thought in it, it only began like one, and was cut
            return "marked" if thought else "unknown"
        return "field"
    if reply.reasoning_tokens or (reply.truncated and not (reply.text.strip() or reply.calls)):
        return "hidden"
    return "none"


def _take_in(trials: Trials, listing: Listing) -> None:
    findings = trials.model.findings
    trials.model.dialect.asks_for_caching |= listing.charges_for_caching
    findings.cuts_prompts = findings.cuts_prompts or listing.is_ollama
    if listing.window:
        findings.context_window = min(listing.window, findings.context_window or listing.window)
    if findings.weights and listing.weights and findings.weights != listing.weights:
        findings.other_weights = listing.weights
    findings.weights = findings.weights or listing.weights


def _learn_who_answers(trials: Trials, reply: Reply) -> None:
    model, findings = trials.model, trials.model.findings
    if not reply.model:
        return
    if findings.answered_as and not same_model(findings.answered_as, reply.model):
        raise InputError(
            f"{trials.server.label} answers as {reply.model}, and another replica as {findings.answered_as}. "
            "Serve one model, under one name, at all of them."
        )
    findings.answered_as = reply.model
    if not is_answer_to(reply.model, model.spec.served_name):
        log.warning("%s was asked for, and the server answers as %s.", model.spec.served_name, reply.model)


def _check_room_for_prompt(trials: Trials) -> None:
    model, flag = trials.model, trials.flag("max-tokens")
    window, limit = model.findings.context_window or 0, model.max_tokens
    if limit >= window:
        raise InputError(
            f"{model.spec.served_name} is served with a window of {window} tokens, which leaves no room for a prompt "
            f"beside {flag} {limit}. Lower that, or raise the server's --max-model-len."
        )
