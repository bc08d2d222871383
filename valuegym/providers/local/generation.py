"""Has transformers write replies: several at once by its continuous batching, or else one at a time by `generate`.

Either way it only runs the model. Each reply's `ReplyDraft` chooses the tokens, by its own grammar and random numbers.
"""

import gc
import logging
import os
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import torch
import transformers
from transformers.generation.continuous_batching.cb_logits_processors import ContinuousBatchingLogitsProcessorList

from .reply import ReplyDraft
from .request import Json, error_body

BATCH_THREAD = "local-batches"
# A CPU's cache is allocated whole at the start, and its attention costs more with each reply in the batch.
CPU_REPLIES, CPU_CACHE_TOKENS = 4, 8192
GPU_MEMORY_SHARE = 0.5  # Of what is free. The rest is for a judge, or for a reply that is written alone.
CPU_CHUNK, GPU_CHUNK = 256, 1024  # Tokens read in one pass.
PAGE_TOKENS = 32  # A cached prefix is reused in whole pages.
POLL_SECONDS = 0.1
log = logging.getLogger("valuegym")


def settle(answer: Future[Json], body: Json) -> None:
    """Deliver an answer, unless its request was cancelled."""
    if answer.set_running_or_notify_cancel():
        answer.set_result(body)


class PendingReply:
    """A reply that someone is waiting for. As a logits processor, it leaves transformers only its draft's choice."""

    def __init__(self, draft: ReplyDraft, answer: Future[Json]) -> None:
        self.draft, self.answer = draft, answer
        self.cached: int | None = None  # Tokens that were found in the cache, once a batch has taken it up.
        self._error: Exception | None = None

    @property
    def is_over(self) -> bool:
        return self.draft.is_finished or self.answer.cancelled() or self._error is not None

    def steer(self, position: int, logits: torch.Tensor) -> None:
        """Overwrite the logits for the token at `position`. The draft may be ahead, where its grammar forced tokens."""
        if position == len(self.draft.tokens) and not self.is_over:
            try:
                self.draft.extend(logits.cpu())
            except Exception as error:  # If it were raised, it would end every reply in the batch.
                self._error = error
        logits.fill_(-torch.inf)[self.draft.end_token if self.is_over else self.draft.tokens[position]] = 0

    def __call__(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        self.steer(tokens.shape[1], logits[0])
        return logits

    def deliver(self) -> None:
        cached = min(self.cached or 0, len(self.draft.prompt))
        settle(self.answer, error_body(self._error) if self._error else self.draft.completion(cached))


def chunk_size(model: Any) -> int:
    return CPU_CHUNK if model.device.type == "cpu" else GPU_CHUNK


def write_alone(model: Any, reply: PendingReply) -> None:
    """Finish a reply from where its draft stands. This suits any architecture, and any length."""
    if not reply.is_over:
        tokens = torch.tensor([reply.draft.tokens], device=model.device)
        # Position encodings that change with the length have to see the whole prompt.
        chunk = None if has_dynamic_positions(model) else chunk_size(model)
        model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            logits_processor=[reply],
            max_new_tokens=reply.draft.room,
            eos_token_id=reply.draft.end_token,
            prefill_chunk_size=chunk,
        )
    reply.deliver()


def has_dynamic_positions(model: Any) -> bool:
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    return rope.get("rope_type") in ("dynamic", "longrope")


def can_batch(model: Any) -> bool:
    """Whether the model declares that its tokens meet only in plain causal attention, so that replies stay apart."""
    # vLLM holds transformers back. In 5.19, a batch gives wrong replies if a layer attends twice, as DiffLlama's do.
    if tuple(map(int, transformers.__version__.split(".")[:2])) < (5, 27):
        return False
    config = model.config.get_text_config()
    # Where transformers does not choose SDPA, attention has something that SDPA lacks, such as sinks.
    if not model.is_backend_compatible() or config._attn_implementation != "sdpa" or has_dynamic_positions(model):
        return False
    return all(type(layer) is transformers.DynamicLayer for layer in transformers.DynamicCache(config=config).layers)


def take_turns(model: Any) -> None:
    """Let one thread at a time make a pass. A batch's pass turns causal masking off in the model's configuration."""
    lock = threading.Lock()

    def wait(*_: Any) -> None:
        lock.acquire()

    model.register_forward_pre_hook(wait)
    model.register_forward_hook(lambda *_: lock.release(), always_call=True)


def release_memory() -> None:
    """Gives back that of the models which are no longer used, so that the next one has room."""
    gc.collect()
    for thread in threading.enumerate():
        if thread.name == BATCH_THREAD:  # it holds its model until it sees that it is closed
            thread.join(timeout=10)
    gc.collect()
    torch.cuda.empty_cache()


class BatchSteering(ContinuousBatchingLogitsProcessorList):
    """Hands each row of a batch's logits to the reply that it belongs to."""

    def __init__(self, replies: dict[str, PendingReply]) -> None:
        super().__init__(transformers.LogitsProcessorList())
        self.do_processing = True
        self._replies = replies
        self._rows: list[tuple[str, int]] = []

    def prepare_tensor_args(self, requests_in_batch: list[Any], arg_storage: torch.Tensor) -> torch.Tensor:
        for request in requests_in_batch:
            reply = self._replies.get(request.state.request_id)
            if reply and reply.cached is None:
                reply.cached = request.state.current_len() - request.query_length
        states = [request.state for request in requests_in_batch if request.has_new_token]
        self._rows = [(state.request_id, len(state.initial_tokens) + len(state.generated_tokens)) for state in states]
        return arg_storage

    def __call__(
        self, input_ids: torch.Tensor, scores: torch.Tensor, logits_processor_args: torch.Tensor
    ) -> torch.Tensor:
        for (key, position), logits in zip(self._rows, scores, strict=False):  # Any further rows are padding.
            if reply := self._replies.get(key):
                reply.steer(position, logits)
        return scores


class Batcher:
    """transformers' continuous batching, on threads that last until `close` or the end of the program.

    Every reply is passed on to `finish`: written, or as far as it got if it outgrew the cache or the batch failed.
    """

    def __init__(self, model: Any, concurrency: int, finish: Callable[[PendingReply], object]) -> None:
        on_cpu = model.device.type == "cpu"
        if on_cpu:  # Heads that share keys then read them in place, which a CPU can do even under a mask.
            os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
        # It would print a traceback for each reply that outgrows the cache, though `finish` sees to those.
        logging.getLogger("ContinuousBatchingLogger").disabled = True
        self.size = min(concurrency, CPU_REPLIES) if on_cpu else concurrency
        settings = transformers.ContinuousBatchingConfig(
            page_size=PAGE_TOKENS,
            num_blocks=CPU_CACHE_TOKENS // PAGE_TOKENS if on_cpu else None,
            max_memory_percent=GPU_MEMORY_SHARE,
            max_batch_tokens=chunk_size(model),
            max_requests_per_batch=self.size,
            safety_margin=0.0,  # A margin is kept by dropping every cached prefix.
            auto_switch_to_flash=False,  # That would download kernels.
            # Drafts choose tokens in Python, between one pass and the next.
            use_cuda_graph=False,
            use_async_batching=False,
        )
        self._finish = finish
        self._replies: dict[str, PendingReply] = {}
        self._closed = threading.Event()
        self._manager = model.init_continuous_batching(continuous_batching_config=settings)
        self._manager.logit_processor = BatchSteering(self._replies)
        take_turns(model)
        self._manager.start()
        # Python has to wait for it to stop the manager, since torch aborts the process if it exits during a pass.
        threading.Thread(target=self._collect, name=BATCH_THREAD, daemon=False).start()

    def add(self, reply: PendingReply) -> None:
        key, draft = uuid.uuid4().hex, reply.draft
        self._replies[key] = reply
        self._manager.add_request(draft.tokens, key, max_new_tokens=draft.room, eos_token_id=draft.end_token)

    def close(self) -> None:
        self._closed.set()

    @property
    def _is_wanted(self) -> bool:
        return not self._closed.is_set() and threading.main_thread().is_alive()

    def _collect(self) -> None:
        try:
            while self._is_wanted and self._manager.is_running():
                self._collect_one()
        finally:
            self._manager.stop(hard_stop=True)
        if error := self._manager.background_thread_status.fatal_error:
            log.warning("The local model will write one reply at a time, since its batch failed: %r", error)
        while self._is_wanted:
            for key in list(self._replies):
                self._finish(self._replies.pop(key))
            self._closed.wait(POLL_SECONDS)

    def _collect_one(self) -> None:
        output = self._manager.get_result(timeout=POLL_SECONDS)
        if output and output.request_id in self._replies:
            self._finish(self._replies.pop(output.request_id))
        for key, reply in list(self._replies.items()):
            if reply.answer.cancelled():
                self._manager.cancel_request(key)
                del self._replies[key]
