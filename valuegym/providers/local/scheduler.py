"""Continuous batching: replies join and leave between forward passes, and their caches are kept for the next turn."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from .passes import SharedPasses, SinglePasses, Stretch
from .reply import ReplyDraft
from .request import Json, error_body


class KeptCache(NamedTuple):
    """The cache of a finished reply. It covers `tokens`, which begin with `prompt`."""

    prompt: list[int]
    tokens: list[int]
    cache: Any


@dataclass(eq=False)
class PendingReply:
    """A reply that someone is waiting for."""

    draft: ReplyDraft
    answer: Future[Json]
    cache: Any = None
    reused: int = 0  # Tokens that came from a kept cache.
    read: int = 0  # Tokens in the cache.


def settle(answer: Future[Json], body: Json) -> None:
    """Deliver an answer, unless its request was cancelled."""
    if answer.set_running_or_notify_cancel():
        answer.set_result(body)


def shared_length(left: list[int], right: list[int]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


def is_earlier_turn(kept: KeptCache, prompt: list[int]) -> bool:
    return prompt[: len(kept.prompt)] == kept.prompt


class PassScheduler:
    """Advances up to `slots` replies with each pass. Not thread-safe.

    A pass reads at most `chunk` tokens of a prompt. Kept caches are dropped once all caches exceed `cache_tokens`.
    """

    def __init__(self, passes: SharedPasses | SinglePasses, slots: int, chunk: int, cache_tokens: int) -> None:
        self.passes, self.slots, self.chunk, self.cache_tokens = passes, slots, chunk, cache_tokens
        self.kept: list[KeptCache] = []
        self._waiting: list[PendingReply] = []
        self._active: list[PendingReply] = []

    @property
    def is_idle(self) -> bool:
        return not self._waiting and not self._active

    def add(self, draft: ReplyDraft, answer: Future[Json]) -> None:
        if draft.is_finished:  # The grammar forced all of it.
            settle(answer, draft.completion(cached_tokens=0))
        else:
            self._waiting.append(PendingReply(draft, answer))

    def step(self) -> None:
        self._waiting = [reply for reply in self._waiting if not reply.answer.done()]
        self._active = [reply for reply in self._active if not reply.answer.done()]
        while self._waiting and len(self._active) < self.slots:
            self._start_next()
        self._drop_old_caches()
        if self._active:
            self._run_pass(self._next_readers())

    def _start_next(self) -> None:
        # Conversations under way go first, before new ones push their caches out.
        reply = max(self._waiting, key=lambda each: any(is_earlier_turn(kept, each.draft.prompt) for kept in self.kept))
        self._waiting.remove(reply)
        try:
            reply.reused, reply.cache = self._longest_cached_prefix(reply.draft.prompt)
        except Exception as error:
            settle(reply.answer, error_body(error))
            return
        reply.read = reply.reused
        self._active.append(reply)

    def _longest_cached_prefix(self, prompt: list[int]) -> tuple[int, Any]:
        """The length of the prefix, and a private cache that holds it."""
        best_length, best = 0, None
        for kept in self.kept:
            length = shared_length(kept.tokens, prompt[:-1])  # The last token is always read, for its logits.
            if length > best_length and (self.passes.is_shared or length == len(kept.tokens)):
                best_length, best = length, kept
        if best is None:
            return 0, self.passes.new_cache()
        return best_length, self.passes.copy_cache(best.cache, best_length)

    def _drop_old_caches(self) -> None:
        room = self.cache_tokens - sum(len(reply.draft.tokens) for reply in self._active)
        while self.kept and sum(len(kept.tokens) for kept in self.kept) > room:
            del self.kept[0]

    def _next_readers(self) -> list[PendingReply]:
        """Every reply that is being written, and one of those that are still reading their prompts.

        Writing waits on memory and reading on arithmetic, so a pass that does both costs little more than reading.
        """
        reading = [reply for reply in self._active if len(reply.draft.tokens) - reply.read > self.chunk]
        return [reply for reply in self._active if reply not in reading[1:]]

    def _run_pass(self, replies: list[PendingReply]) -> None:
        stretches = [self._next_stretch(reply) for reply in replies]
        try:
            logits = self.passes.read(stretches)
        except Exception as error:
            if len(replies) == 1:
                settle(replies[0].answer, error_body(error))
                return
            for reply in replies:  # Alone, only the one at fault will fail.
                self._run_pass([reply])
            return
        for reply, stretch, rows in zip(replies, stretches, logits, strict=True):
            try:
                self._advance(reply, stretch, rows)
            except Exception as error:
                settle(reply.answer, error_body(error))

    def _next_stretch(self, reply: PendingReply) -> Stretch:
        unread = reply.draft.tokens[reply.read :]
        if len(unread) > self.chunk or not self.passes.is_shared:
            return Stretch(unread[: self.chunk], reply.read, reply.cache)
        # Agents copy much from their context, and a few more tokens in a pass cost far less than passes of their own.
        guess = reply.draft.guess()
        return Stretch(unread + guess, reply.read, reply.cache, len(guess))

    def _advance(self, reply: PendingReply, stretch: Stretch, logits: torch.Tensor) -> None:
        """Extend a reply for as long as the tokens that were read are the ones that it chose."""
        draft = reply.draft
        for count, row in enumerate(logits, start=len(stretch.tokens) - stretch.guessed):
            if draft.is_finished or draft.tokens[stretch.start : stretch.start + count] != stretch.tokens[:count]:
                break
            reply.read = stretch.start + count
            if reply.read == len(draft.tokens):
                draft.extend(row)
        if draft.is_finished:
            self.kept = [kept for kept in self.kept if not is_earlier_turn(kept, draft.prompt)]
            self.kept.append(KeptCache(draft.prompt, draft.tokens[: reply.read], reply.cache))
            settle(reply.answer, draft.completion(reply.reused))
