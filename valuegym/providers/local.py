"""A Hugging Face causal language model, in process, that answers chat-completion requests."""

import contextlib
import copy
import inspect
import json
import re
import threading
from itertools import groupby
from typing import Any, NamedTuple

import jinja2
import llguidance.hf
import torch
import transformers
from llguidance import LLMatcher, LLTokenizer

from .local_grammar import CALL, Json, reply_grammar

REQUEST_KEYS = {
    *("model", "messages", "tools", "tool_choice", "response_format"),
    *("temperature", "max_tokens", "seed", "chat_template_kwargs"),
    *("prompt_logprobs", "continue_final_message", "add_generation_prompt"),
}
PREFILL_CHUNK = 256  # Tokens read between two looks at the cancel flag.
KEPT_CACHES = 4  # Agents and judges take turns on one engine, and should not evict each other.
TOOLS_PROMPT = """You can call these tools:
{tools}

To call one, reply in this form. Its result will come back in <tool_response> tags.
<tool_call>
{{"name": TOOL_NAME, "arguments": JSON_OBJECT}}
</tool_call>"""


class RequestError(Exception):
    def __init__(self, message: str, param: str | None) -> None:
        super().__init__(message)
        self.param = param


class KeptCache(NamedTuple):
    prompt: list[int]
    tokens: list[int]
    cache: Any


def check_request(request: Json) -> None:
    if unknown := sorted(request.keys() - REQUEST_KEYS):
        raise RequestError(f"A local model does not support {', '.join(unknown)}.", unknown[0])
    if request.get("tool_choice") == "required" and not request.get("tools"):
        raise RequestError("tool_choice is required, but there are no tools.", "tools")
    choice, form = request.get("tool_choice"), request.get("response_format")
    temperature, cap, seed = request.get("temperature"), request.get("max_tokens"), request.get("seed")
    for key, valid, expected in [
        ("messages", request.get("messages"), "a list of at least one message"),
        ("tool_choice", choice in (None, "auto", "required"), "auto or required"),
        ("response_format", not form or "schema" in form.get("json_schema", {}), "a json_schema with a schema"),
        ("temperature", temperature is None or (isinstance(temperature, int | float) and temperature >= 0), ">= 0"),
        ("max_tokens", cap is None or (isinstance(cap, int) and cap > 0), "a positive integer"),
        ("seed", seed is None or isinstance(seed, int), "an integer"),
    ]:
        if not valid:
            raise RequestError(f"{key} must be {expected}.", key)


def for_template(message: Json) -> Json:
    """Chat templates expect content as a string, and arguments as an object."""
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    result: Json = message | {"content": text}
    if calls := message.get("tool_calls"):
        result["tool_calls"] = copy.deepcopy(calls)
        for call in result["tool_calls"]:
            with contextlib.suppress(json.JSONDecodeError):  # Another model's malformed call is shown as it was.
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return result


def fold_tools(messages: list[Json], tools: list[Json]) -> list[Json]:
    """Rewrite tools, calls and results as ordinary text, for a chat template that knows none of them."""
    turns = []
    for message in messages:
        role, text = message["role"], message["content"]
        if role == "tool":
            role, text = "user", f"<tool_response>\n{text}\n</tool_response>"
        for call in message.get("tool_calls") or []:
            body = json.dumps({key: call["function"][key] for key in ("name", "arguments")}, ensure_ascii=False)
            text += ("\n" if text and not text.endswith("\n") else "") + f"<tool_call>\n{body}\n</tool_call>"
        turns.append((role, text))
    if tools:
        listing = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
        turns.insert(1 if turns[0][0] == "system" else 0, ("system", TOOLS_PROMPT.format(tools=listing)))
    # Many templates insist that roles alternate.
    runs = groupby(turns, key=lambda turn: turn[0])
    return [{"role": role, "content": "\n\n".join(text for _, text in run)} for role, run in runs]


def renders_tool_calls(tokenizer: Any) -> bool:
    """Whether the chat template shows tools, results, and calls as JSON in <tool_call> tags."""
    function = {"name": "probe", "arguments": {"key": "value"}}
    tool = {"name": "probe", "description": "probe-description", "parameters": {"type": "object", "properties": {}}}
    messages = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": "", "tool_calls": [{"id": "0", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "0", "content": "probe-result"},
    ]
    try:
        text = tokenizer.apply_chat_template(messages, tools=[{"type": "function", "function": tool}], tokenize=False)
    except (jinja2.TemplateError, TypeError):
        return False
    expected = ("probe-description", f"<tool_call>{json.dumps(function)}</tool_call>", "probe-result")
    return all(re.sub(r"\s", "", part) in re.sub(r"\s", "", text) for part in expected)


def split_reasoning(text: str) -> Json:
    if thought := re.match(r"\s*<think>(.*?)(?:</think>\s*|\Z)", text, re.DOTALL):
        return {"reasoning": thought[1].strip(), "content": text[thought.end() :]}
    return {"content": text}


def shared_length(left: list[int], right: list[int]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


def allowed_tokens(matcher: LLMatcher, vocabulary: LLTokenizer) -> torch.Tensor:
    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8) > 0
    # Where the grammar forces ' "', a lone space is legal too, but models write nonsense after such a split.
    forced = matcher.compute_ff_bytes()
    prefixes = (vocabulary.tokenize_bytes(forced[:end]) for end in range(1, len(forced) + 1))
    fitting = [tokens[0] for tokens in prefixes if len(tokens) == 1 and allowed[tokens[0]]]
    allowed[[token for token in fitting if token != fitting[-1]]] = False
    return allowed


def sample(logits: torch.Tensor, allowed: torch.Tensor, temperature: float, generator: torch.Generator) -> int:
    logits = logits.float().cpu().masked_fill(~allowed[: len(logits)], -torch.inf)
    if temperature == 0:
        return int(logits.argmax())
    return int(torch.multinomial(torch.softmax(logits / temperature, dim=0), 1, generator=generator))


class LocalEngine:
    """Not thread-safe: call it from one thread at a time."""

    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.tokenizer = tokenizer
        if not self.tokenizer.chat_template:
            raise ValueError(f"{name} has no chat template; choose an instruction-tuned model")
        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", "float32")
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        self.model = model.to(device)
        # transformers renamed this argument, and the matching output field, partway through version 5.
        self.cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        config = model.config.get_text_config()
        self.context_window: int = getattr(config, "max_position_embeddings", self.tokenizer.model_max_length)
        ends = model.generation_config.eos_token_id
        ends = [self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.end_tokens = [token for token in dict.fromkeys(ends) if token is not None]
        vocabulary_size = max(config.vocab_size, len(self.tokenizer))
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, vocabulary_size, self.end_tokens)
        self.native_tools = renders_tool_calls(self.tokenizer)
        self.caches: list[KeptCache] = []

    def complete(self, request: Json, cancelled: threading.Event) -> Json:
        """Answer an OpenAI chat-completions body with a completion, or with an error in vLLM's form."""
        try:
            return self._complete(request, cancelled)
        except RequestError as error:
            return {"error": {"message": str(error), "code": 400, "param": error.param}}

    def _complete(self, request: Json, cancelled: threading.Event) -> Json:
        check_request(request)
        prompt = self._render(request)
        tokens = self.tokenizer.encode(prompt, add_special_tokens=False)
        room = self.context_window - len(tokens)
        if room < 1:
            limit = f"This model's maximum context length is {self.context_window} tokens"
            raise RequestError(f"{limit}, and a prompt of {len(tokens)} leaves no room to reply.", "input_tokens")
        if request.get("prompt_logprobs") is not None:
            return self._score(tokens)
        thinking = "optional" if "</think>" in str(self.tokenizer.chat_template) else "never"
        if last_tag := re.search(r"<(/?)think>\s*\Z", prompt):
            thinking = "never" if last_tag[1] else "open"
        functions = [tool["function"] for tool in request.get("tools") or []]
        matcher = self._matcher(request, functions, thinking)
        budget = min(room, request.get("max_tokens") or room)
        reply, cached = self._generate(tokens, matcher, budget, request, cancelled)

        text = self.vocabulary.decode_str([token for token in reply if token not in self.end_tokens])
        message = {"role": "assistant"} | split_reasoning("<think>" + text if thinking == "open" else text)
        finish_reason = "stop" if matcher.is_stopped() else "length"
        if finish_reason == "stop" and functions and (calls := CALL.findall(message["content"])):
            finish_reason = "tool_calls"
            message["content"] = message["content"].partition("<tool_call>")[0].strip() or None
            message["tool_calls"] = [
                {
                    "id": f"call_{len(request['messages'])}_{position}",
                    "type": "function",
                    "function": {"name": json.loads(name), "arguments": arguments},
                }
                for position, (name, arguments) in enumerate(calls)
            ]
        usage = {"prompt_tokens": len(tokens), "completion_tokens": len(reply)}
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}},
        }

    @torch.inference_mode()
    def _score(self, tokens: list[int]) -> Json:
        """The log-probability of each token of the prompt, in vLLM's form."""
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

    def _render(self, request: Json) -> str:
        try:
            messages, tools = [for_template(message) for message in request["messages"]], request.get("tools") or []
            if not self.native_tools:
                messages, tools = fold_tools(messages, tools), []
            options = (request.get("chat_template_kwargs") or {}) | {
                "tokenize": False,
                "add_generation_prompt": request.get("add_generation_prompt", True),
                "continue_final_message": request.get("continue_final_message", False),
            }
            return str(self.tokenizer.apply_chat_template(messages, tools=tools or None, **options))
        except (jinja2.TemplateError, KeyError, TypeError) as error:
            raise RequestError(f"The chat template cannot render this request: {error!r}", "messages") from error

    def _matcher(self, request: Json, functions: list[Json], thinking: str) -> LLMatcher:
        def compiled(functions: list[Json], schema: Json | None) -> LLMatcher:
            must_call = request.get("tool_choice") == "required"
            grammar = reply_grammar(self.vocabulary, functions, must_call, schema, thinking)
            return LLMatcher(self.vocabulary, grammar, log_level=0)

        answer = (request.get("response_format") or {}).get("json_schema", {})
        matcher = compiled(functions, answer.get("schema"))
        if not matcher.is_error():
            return matcher
        for function in functions:
            if error := compiled([function], None).get_error():
                raise RequestError(f"Cannot compile the parameters of tool {function['name']!r}: {error}", "tools")
        subject, param = (f"schema {answer.get('name')!r}", "response_format") if answer else ("the tools", "tools")
        raise RequestError(f"Cannot compile {subject}: {matcher.get_error()}", param)

    @torch.inference_mode()
    def _generate(
        self, prompt: list[int], matcher: LLMatcher, budget: int, request: Json, cancelled: threading.Event
    ) -> tuple[list[int], int]:
        """Return the reply's tokens, and how many of the prompt's were cached."""
        generator = torch.Generator()
        generator.manual_seed(generator.seed() if request.get("seed") is None else request["seed"] % 2**64)
        temperature = 1.0 if request.get("temperature") is None else request["temperature"]
        cached, cache = self._longest_cached_prefix(prompt)
        tokens, read = list(prompt), cached
        while (left := len(prompt) + budget - len(tokens)) and not matcher.is_stopped():
            # Tokens that the grammar forces need no pass of their own: the next pass reads them all at once.
            chosen = matcher.compute_ff_tokens()[:left]
            if not chosen:
                while read < len(tokens):
                    if cancelled.is_set():
                        raise RequestError("The request was cancelled.", None)
                    chunk = torch.tensor([tokens[read : read + PREFILL_CHUNK]], device=self.model.device)
                    output = self.model(chunk, use_cache=True, logits_to_keep=1, **{self.cache_name: cache})
                    cache, read = output[self.cache_name], read + chunk.shape[1]
                allowed = allowed_tokens(matcher, self.vocabulary)
                chosen = [sample(output.logits[0, -1], allowed, temperature, generator)]
            if not matcher.consume_tokens(chosen):
                raise RequestError(f"Constrained decoding failed: {matcher.get_error()}", None)
            tokens += chosen
        if read > cached:
            # A conversation's new cache replaces those of its earlier turns.
            self.caches = [kept for kept in self.caches if prompt[: len(kept.prompt)] != kept.prompt]
            self.caches = [*self.caches, KeptCache(prompt, tokens[:read], cache)][-KEPT_CACHES:]
        return tokens[len(prompt) :], cached

    def _longest_cached_prefix(self, prompt: list[int]) -> tuple[int, Any]:
        """Return the length of the prefix, and a private copy of a cache that is cut to it."""
        best_length, best = 0, None
        for _, tokens, cache in self.caches:
            length = shared_length(tokens, prompt[:-1])  # The last token is always read, for its logits.
            # Sliding-window and recurrent layers have forgotten earlier states, and cannot be wound back.
            rewinds = all(type(layer) is transformers.DynamicLayer for layer in cache.layers)
            if length > best_length and (rewinds or length == len(tokens)):
                best_length, best = length, cache
        best = copy.deepcopy(best)
        if best is not None and (surplus := best.get_seq_length() - best_length):
            best.crop(-surplus)
        return best_length, best
