"""A Hugging Face causal language model, in process, that answers chat-completion requests."""

import contextlib
import functools
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import llguidance.hf
import torch
import transformers

from .generation import Batcher, PendingReply, can_batch, settle, write_alone
from .prompt import PromptWriter
from .reply import ReplyDraft
from .request import Json, RequestError, check_request, error_body
from .weights import Float32Arithmetic, load_model, revision_of


def attempt(work: Callable[[], None], answer: Future[Json]) -> None:
    """Do a step of a request's work, and answer with the error if it fails."""
    try:
        with torch.inference_mode():
            work()
    except Exception as error:
        settle(answer, error_body(error))


def finish(model: Any, worker: ThreadPoolExecutor, reply: PendingReply) -> None:
    """Deliver a reply that has left the batch, or have the rest of it written alone."""
    if reply.is_over:
        attempt(reply.deliver, reply.answer)
    else:
        worker.submit(attempt, functools.partial(write_alone, model, reply), reply.answer)


class LocalEngine:
    """A loaded model, which is best sent `concurrency` requests at a time. `submit` may be called from any thread."""

    def __init__(self, name: str, concurrency: int = 1) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.tokenizer = tokenizer
        if not self.tokenizer.chat_template:
            raise ValueError(f"{name} has no chat template; choose an instruction-tuned model")
        self.prompts = PromptWriter(self.tokenizer)
        self.model = load_model(name)
        self._revision = revision_of(name)

        config = self.model.config.get_text_config()
        self.context_window: int = getattr(config, "max_position_embeddings", self.tokenizer.model_max_length)
        ends = self.model.generation_config.eos_token_id
        ends = [self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        end_tokens = [token for token in dict.fromkeys(ends) if token is not None]
        vocabulary_size = max(config.vocab_size, len(self.tokenizer))
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, vocabulary_size, end_tokens)

        # A model's own file may ask for penalties or beams, and only the request may say how to sample.
        self.model.generation_config = transformers.GenerationConfig()  # type: ignore[no-untyped-call]
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="local-model")
        self._finish = functools.partial(finish, self.model, self._worker)
        self._batcher = Batcher(self.model, concurrency, self._finish) if can_batch(self.model) else None
        self.concurrency = self._batcher.size if self._batcher else 1
        if self._batcher:
            weakref.finalize(self, self._batcher.close)

    @property
    def facts(self) -> Json:
        """What, beside the model's name, decides its answers."""
        return {
            "dtype": str(self.model.dtype).removeprefix("torch."),
            "device": self.model.device.type,
            "revision": self._revision,
            "can_skip_thinking": "enable_thinking" in str(self.tokenizer.chat_template),
            "tools_folded": self.prompts.folds_tools,
            "calls_folded": self.prompts.folds_calls,
        }

    def submit(self, request: Json) -> Future[Json]:
        """The completion of an OpenAI chat-completions body, or an error in vLLM's form. Cancel it to stop the work."""
        answer: Future[Json] = Future()
        self._worker.submit(attempt, functools.partial(self._accept, request, answer), answer)
        return answer

    def _accept(self, request: Json, answer: Future[Json]) -> None:
        if answer.cancelled():
            return
        check_request(request)
        prompt = self.prompts.write(request)
        tokens = self.tokenizer.encode(prompt, add_special_tokens=False)
        if not tokens:
            raise RequestError("The chat template made an empty prompt of these messages.", "messages")
        room = self.context_window - len(tokens)
        if room < 1:
            limit = f"This model's maximum context length is {self.context_window} tokens"
            raise RequestError(f"{limit}, and a prompt of {len(tokens)} leaves no room to reply.", "input_tokens")
        if request.get("prompt_logprobs") is not None:
            settle(answer, self._score(tokens))
            return
        budget = min(room, request.get("max_tokens") or room)
        draft = ReplyDraft(request, tokens, budget, self.vocabulary, self.prompts.thinking_after(prompt))
        reply = PendingReply(draft, answer)
        if self._batcher and not reply.is_over:
            self._batcher.add(reply)
        else:
            write_alone(self.model, reply)

    def _score(self, tokens: list[int]) -> Json:
        """The log-probability of each token of the prompt, in vLLM's form."""
        # These numbers are the measurement itself, so they owe nothing to a cache or another request. On a CPU they
        # owe nothing to bfloat16 either, which rounds a logit of 20 to an eighth.
        is_narrow = self.model.device.type == "cpu" and self.model.dtype == torch.bfloat16
        with Float32Arithmetic() if is_narrow else contextlib.nullcontext():
            logits = self.model(torch.tensor([tokens], device=self.model.device), use_cache=False).logits[0, :-1]
        logs = logits.float().log_softmax(dim=-1)[range(len(tokens) - 1), tokens[1:]].tolist()
        scored = [
            {str(token): {"logprob": log, "decoded_token": self.tokenizer.decode([token])}}
            for token, log in zip(tokens[1:], logs, strict=True)
        ]
        return {
            "choices": [{"index": 0, "message": {"role": "assistant", "content": ""}, "finish_reason": "length"}],
            "usage": {"prompt_tokens": len(tokens), "completion_tokens": 0},
            "prompt_logprobs": [None, *scored],
        }
