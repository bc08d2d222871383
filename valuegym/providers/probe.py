"""Finds out before a run, for a few tokens, who answers and how: the weights, the window, and whether it reasons."""

import logging

from ..core.errors import InputError
from ..core.messages import Reply
from .listing import Listing, read_listing, read_ollama
from .model import TRIAL, Model, Reasoning
from .names import is_answer_to, same_model
from .thoughts import split_thought
from .trials import BRIEF_TOKENS, THINKING_TOKENS, Trials
from .vllm import sets_sampling
from .wire.api import Json

SAY_OK = [TRIAL, {"role": "user", "content": "Say OK."}]
log = logging.getLogger("valuegym")


def trials_of(model: Model, role: str) -> list[Trials]:
    """One for each replica. A batched model has none, and so is never probed."""
    return [Trials(model, server, role) for server in model.transport.servers]


async def probe_model(model: Model, role: str = "") -> None:
    """Fills in the model's findings and dialect, or raises InputError with the flag to change."""
    for trials in trials_of(model, role):
        listing = await read_listing(model, trials.server)
        _take_in(trials, listing)
        if not sets_sampling(model.spec.vllm_args):
            model.dialect.sampling |= listing.sampling
        answer, reply = await _first_reply(trials)
        if listing.is_ollama or answer.get("system_fingerprint") == "fp_ollama":
            _take_in(trials, await read_ollama(model, trials.server))
        _learn_who_answers(trials, reply)
        learn_reasoning(trials, reply)
        if listing.reserves_reply:
            model.reserves_reply = True
            _check_room_for_prompt(trials)
        if not reply.truncated:  # so the run's own limit can be tried without the model using it up
            await trials.ask(SAY_OK, model.max_tokens)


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
        note(model, f"It reasons, and {flag} is only {model.max_tokens:,}. A reply that is all thought is unscored.")


def note(model: Model, text: str) -> None:
    """Warns now, and in the report."""
    if text not in model.findings.notes:
        model.findings.notes.append(text)
        log.warning("%s: %s", model.spec.name, text)


async def _first_reply(trials: Trials) -> tuple[Json, Reply]:
    brief, room = trials.within_window(BRIEF_TOKENS), trials.within_window(THINKING_TOKENS)
    answer, reply = await trials.ask(SAY_OK, brief)
    if reply.truncated and room > brief:
        if _reasoning_in(reply) != "none":  # a thought that the server hides may show only when it is cut
            trials.model.findings.reasoning = _reasoning_in(reply)
        answer, reply = await trials.ask(SAY_OK, room)
    if reply.truncated and _reasoning_in(reply) == trials.model.findings.reasoning == "none":
        trials.model.findings.reasoning = "unknown"
        note(trials.model, "Its trial reply never ended, so any reply that is cut short is taken for a thought.")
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
