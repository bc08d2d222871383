"""A Hugging Face causal language model, in process, that answers chat-completion requests."""

import queue
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import llguidance.hf
import torch
import transformers

from .passes import choose_passes
from .prompt import PromptWriter
from .reply import ReplyDraft
from .request import Json, RequestError, check_request, error_body
from .scheduler import PassScheduler, settle
from .weights import cache_capacity, int8_layers, load_model, revision_of, unquantised

SLOT_TOKENS = 4096  # Room in the cache for each reply that is written at the same time.
# Tokens of a prompt read in one pass. With fewer, a CPU that has VNNI waits on memory.
CPU_CHUNK, GPU_CHUNK = 160, 1024


class LocalEngine:
    """A loaded model, and the one thread that runs it. `submit` may be called from any thread."""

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

        cache_tokens = cache_capacity(self.model)
        passes = choose_passes(self.model)
        slots = max(1, min(concurrency, cache_tokens // SLOT_TOKENS)) if passes.is_shared else 1
        chunk = CPU_CHUNK if self.model.device.type == "cpu" else GPU_CHUNK
        self.scheduler = PassScheduler(passes, slots, chunk, cache_tokens)
        self._arrivals: queue.SimpleQueue[tuple[Json, Future[Json]]] = queue.SimpleQueue()
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="local-model")

    @property
    def facts(self) -> Json:
        """What, beside the model's name, decides its answers."""
        return {
            "dtype": str(self.model.dtype).removeprefix("torch."),
            "quantisation": "int8" if int8_layers(self.model) else None,
            "device": self.model.device.type,
            "revision": self._revision,
            "tools_folded": self.prompts.folds_tools,
            "calls_folded": self.prompts.folds_calls,
        }

    def submit(self, request: Json) -> Future[Json]:
        """The completion of an OpenAI chat-completions body, or an error in vLLM's form. Cancel it to stop the work."""
        answer: Future[Json] = Future()
        self._arrivals.put((request, answer))
        self._worker.submit(self._work_until_idle)
        return answer

    @torch.inference_mode()
    def _work_until_idle(self) -> None:
        while not (self._arrivals.empty() and self.scheduler.is_idle):
            while not self._arrivals.empty():
                request, answer = self._arrivals.get()
                try:
                    self._accept(request, answer)
                except Exception as error:
                    settle(answer, error_body(error))
            self.scheduler.step()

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
        self.scheduler.add(draft, answer)

    def _score(self, tokens: list[int]) -> Json:
        """The log-probability of each token of the prompt, in vLLM's form."""
        # These numbers are the measurement itself, so they owe nothing to int8, a cache or another request.
        with unquantised(self.model):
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
