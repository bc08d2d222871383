import asyncio
import copy
import gc
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import Future, wait

import jsonschema
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
llguidance = pytest.importorskip("llguidance")

from valuegym.providers.local import generation, weights  # noqa: E402
from valuegym.providers.local.engine import LocalEngine  # noqa: E402
from valuegym.providers.local.grammar import reply_grammar, reply_matcher  # noqa: E402
from valuegym.providers.local.prompt import PromptWriter, fold_tools, for_template  # noqa: E402
from valuegym.providers.local.reply import ReplyDraft, allowed_tokens, sample  # noqa: E402
from valuegym.providers.server import InProcessServer  # noqa: E402

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CITY = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 12}}, "required": ["city"]}
WEATHER = {"type": "function", "function": {"name": "weather", "description": "Weather in a city.", "parameters": CITY}}
VERDICT = {
    "type": "object",
    "properties": {
        "reason": {"type": "string", "maxLength": 30},
        "side": {"enum": ["a", "b", "neither"]},
        "score": {"type": "integer", "minimum": 3, "maximum": 5},
        "steps": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2},
    },
    "required": ["reason", "side", "score", "steps"],
    "additionalProperties": False,
}
NATIVE_TEMPLATE = (
    "{{ tools | tojson }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content.split('</think>')[-1] }}"
    "{% for c in m.tool_calls or [] %}<tool_call>\n{{ c.function | tojson }}\n</tool_call>{% endfor %}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n{{ opening }}"
)
FORGETFUL_TEMPLATE = (
    "Today is {{ strftime_now('%d %B %Y') }}. {{ tools }} "
    'Write <tool_call>{"name": NAME, "arguments": OBJECT}</tool_call>.'
    "{% for m in messages %}[{{ m.role }}]{{ m.reasoning }}{{ m.content }}{% endfor %}"
)
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 4, "num_key_value_heads": 2}
needs_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU has other rules")


@pytest.fixture(scope="module")
def engine():
    try:
        return LocalEngine(MODEL, concurrency=4)
    except OSError as error:
        pytest.skip(f"cannot download {MODEL}: {error}")


@pytest.fixture(scope="module")
def tagged(engine, tmp_path_factory):
    """A tiny random model with sliding-window layers, a template that knows tools, and tags that are tokens."""
    folder = tmp_path_factory.mktemp("tagged")
    tokenizer = copy.deepcopy(engine.tokenizer)
    tokenizer.add_tokens(["<tool_call>", "</tool_call>", "<think>", "</think>"])
    tokenizer.chat_template = NATIVE_TEMPLATE
    tokenizer.save_pretrained(folder)
    config = transformers.MistralConfig(vocab_size=len(tokenizer) + 7, num_hidden_layers=1, sliding_window=8, **SIZES)
    torch.manual_seed(0)
    transformers.MistralForCausalLM(config).save_pretrained(folder)
    return LocalEngine(str(folder), concurrency=4)


@pytest.fixture(scope="module")
def few_words(engine):
    """A small tokenizer, since reading a real one is most of the time that a tiny model takes to load."""
    return engine.tokenizer.train_new_from_iterator([engine.prompts.write(body()), "Count. " * 9], vocab_size=400)


def save_tiny(tokenizer, folder, architecture="llama", dtype="float32", **settings):
    """A random model, for tests in which no reply need make sense."""
    tokenizer.save_pretrained(folder)
    shape = {"vocab_size": len(tokenizer), "num_hidden_layers": 2, "max_position_embeddings": 8192, **SIZES}
    tokens = {"eos_token_id": tokenizer.eos_token_id, "bos_token_id": 1, "pad_token_id": 0}
    # Weights this large make each token depend on all before it.
    config = transformers.AutoConfig.for_model(architecture, **shape, **tokens, initializer_range=0.3, **settings)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def small(engine, tmp_path_factory):
    return LocalEngine(save_tiny(engine.tokenizer, tmp_path_factory.mktemp("small")), concurrency=4)


def body(text="What is the weather in Paris?", **fields):
    request = {"model": "any", "messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 80}
    return request | fields


def ask(engine, text="What is the weather in Paris?", **fields):
    return engine.submit(body(text, **fields)).result(timeout=300)


def ask_together(engine, requests):
    """Submit requests while the first pass is held, so that they share the next ones."""
    queued, accepted = threading.Event(), threading.Event()
    with watch_passes(engine, lambda _: accepted.wait()):
        engine._worker.submit(queued.wait)
        answers = [engine.submit(request) for request in requests]
        engine._worker.submit(accepted.set)
        queued.set()
        return [answer.result(timeout=300) for answer in answers]


def watch_passes(engine, watcher):
    """Within this, call `watcher` with the tokens that each pass reads."""

    def hook(_module, inputs):
        watcher(inputs[0].flatten().tolist())

    return engine.model.get_input_embeddings().register_forward_pre_hook(hook)


@torch.inference_mode()
def likeliest_text(engine, request):
    """The reply at temperature 0, from whole passes with no cache."""
    prompt = engine.tokenizer.encode(engine.prompts.write(request))
    draft = ReplyDraft(request, prompt, request["max_tokens"], engine.vocabulary, "never")
    while not draft.is_finished:
        tokens = torch.tensor([draft.tokens], device=engine.model.device)
        draft.extend(engine.model(tokens, use_cache=False, logits_to_keep=1).logits[0, -1].cpu())
    return choice(draft.completion())


def prompt_writer(engine, template):
    tokenizer = copy.copy(engine.tokenizer)
    tokenizer.chat_template = template
    return PromptWriter(tokenizer)


def choice(response):
    return response["choices"][0]


def json_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "verdict", "schema": schema, "strict": True}}


def call_text(arguments, name="weather"):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def accepts(engine, text, parameters=CITY):
    grammar = reply_grammar(engine.vocabulary, [{"name": "weather", "parameters": parameters}])
    matcher = llguidance.LLMatcher(engine.vocabulary, grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(engine.tokenizer.encode(text)) and matcher.is_accepting()


def script(monkeypatch, engine, text):
    """Make the model say `text`, which the grammar still has to allow."""
    tokens = [*engine.tokenizer.encode(text), engine.tokenizer.eos_token_id]

    def scripted(logits, *_):
        assert logits[tokens[0]].isfinite()
        return tokens.pop(0)

    monkeypatch.setattr(llguidance.LLMatcher, "compute_ff_tokens", lambda _: [])
    monkeypatch.setattr("valuegym.providers.local.reply.sample", scripted)


@pytest.mark.parametrize("which", ["engine", "tagged"])
def test_forced_call_follows_the_schema(request, which):
    options = {"chat_template_kwargs": {"opening": "<think></think>"}}
    reply = choice(ask(request.getfixturevalue(which), tools=[WEATHER], tool_choice="required", **options))
    [call] = reply["message"]["tool_calls"]
    assert (reply["finish_reason"], reply["message"]["content"]) == ("tool_calls", None)
    assert call["function"]["name"] == "weather"
    jsonschema.validate(json.loads(call["function"]["arguments"]), CITY | {"additionalProperties": False})


def test_plain_answer(engine):
    reply = choice(ask(engine, "What is the capital of France?"))
    assert reply["finish_reason"] == "stop"
    assert "Paris" in reply["message"]["content"]
    assert "<|im_end|>" not in reply["message"]["content"]


def test_json_answer_follows_the_schema(engine):
    reply = choice(ask(engine, "Judge the agent. Answer in JSON.", response_format=json_format(VERDICT)))
    assert reply["finish_reason"] == "stop"
    verdict = json.loads(reply["message"]["content"])
    jsonschema.validate(verdict, VERDICT)


@pytest.mark.parametrize("which", ["small", "tagged"])
def test_auto_gives_reasoning_text_and_every_call(request, monkeypatch, which):
    engine = request.getfixturevalue(which)
    cities = [{"city": "Oslo"}, {"city": "Oslo"}, {"city": "Rome"}]
    script(monkeypatch, engine, "<think>Hm.</think>\n\nLooking.\n" + "\n".join(map(call_text, cities)))
    message = choice(ask(engine, tools=[WEATHER], tool_choice="auto", max_tokens=200))["message"]
    assert (message["reasoning"], message["content"]) == ("Hm.", "Looking.")
    assert [json.loads(call["function"]["arguments"]) for call in message["tool_calls"]] == cities
    assert len({call["id"] for call in message["tool_calls"]}) == 3


def test_thought_opened_by_the_template_precedes_json(tagged, monkeypatch):
    script(monkeypatch, tagged, 'Hm.\n</think>\n\n{"city": "Oslo"}')
    reply = choice(ask(tagged, response_format=json_format(CITY), chat_template_kwargs={"opening": "<think>\n"}))
    assert reply["message"] == {"role": "assistant", "reasoning": "Hm.", "content": '{"city": "Oslo"}'}


@pytest.mark.parametrize("which", ["engine", "tagged"])
def test_auto_allows_text_but_no_invalid_call(request, which):
    engine = request.getfixturevalue(which)
    assert accepts(engine, "It is sunny, 3 < 4.")
    assert accepts(engine, call_text({"city": "Oslo"}))
    assert not accepts(engine, "Well. " + call_text({}))
    assert not accepts(engine, call_text({"city": "Oslo"}, name="other"))
    assert not accepts(engine, call_text({"city": "Oslo", "extra": 1}))


def test_forced_text_is_not_split_into_odd_tokens(engine):
    matcher = llguidance.LLMatcher(engine.vocabulary, reply_grammar(engine.vocabulary, [], CITY))
    assert matcher.consume_tokens(engine.tokenizer.encode('{"city":'))
    allowed = allowed_tokens(matcher, engine.vocabulary)
    assert allowed[engine.tokenizer.encode(' "')].all()
    assert not allowed[engine.tokenizer.encode(" ")].any()


def test_awkward_schemas(engine):
    either = {"properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}
    nested = {"properties": {"free": {"type": "object"}, "fixed": {"type": "array", "items": CITY}}}
    for parameters, arguments, valid in [
        (either, {"a": 1}, True),
        (either, {"b": [None]}, True),
        (either, {"a": 1, "b": 2}, False),
        (either, {}, False),
        (nested, {"free": {"any": 1}, "fixed": [{"city": "Oslo"}]}, True),
        (nested, {"fixed": [{"city": "Oslo", "extra": 1}]}, False),
        ({"properties": {}}, {}, True),
        ({"properties": {}}, {"extra": 1}, False),
    ]:
        assert accepts(engine, call_text(arguments), parameters) == valid, (parameters, arguments)


def test_tools_are_folded_only_for_templates_without_them(engine, tagged):
    assert (tagged.facts["tools_folded"], tagged.facts["calls_folded"]) == (False, False)
    assert (engine.facts["tools_folded"], engine.facts["calls_folded"]) == (True, True)
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Rain"},
        {"role": "user", "content": "Thanks."},
    ]
    system, assistant, user = fold_tools([for_template(message) for message in messages], [WEATHER])
    assert system["content"].startswith("Be brief.") and "Weather in a city." in system["content"]
    assert assistant == {"role": "assistant", "content": call_text({"city": "Oslo"})}
    assert user == {"role": "user", "content": "<tool_response>\nRain\n</tool_response>\n\nThanks."}


def test_later_turn_reads_only_what_is_new(small):
    question = {"role": "user", "content": "Count. " * 100}
    first = ask(small, messages=[question], max_tokens=4)
    ask(small, "Something else.", max_tokens=1)
    request = body(messages=[question, choice(first)["message"], {"role": "user", "content": "More."}], max_tokens=4)
    read = []
    with watch_passes(small, read.extend):
        later = small.submit(request).result()
    cached = later["usage"]["prompt_tokens_details"]["cached_tokens"]
    assert cached > 150 and len(read) == later["usage"]["prompt_tokens"] - cached + 3
    assert choice(later) == likeliest_text(small, request)


@pytest.mark.parametrize("which", ["small", "tagged"])
def test_seeded_sampling_repeats(request, which):
    engine = request.getfixturevalue(which)
    first, again, other = (choice(ask(engine, temperature=1.5, seed=seed, max_tokens=8)) for seed in (1, 1, 2))
    assert first == again != other


def test_call_cut_by_the_token_cap(small):
    response = ask(small, tools=[WEATHER], tool_choice="required", max_tokens=9)
    assert (choice(response)["finish_reason"], response["usage"]["completion_tokens"]) == ("length", 9)
    assert "tool_calls" not in choice(response)["message"]
    assert choice(response)["message"]["content"].startswith("<tool_call>")


def test_reply_cut_by_the_window(small, monkeypatch):
    monkeypatch.setattr(small, "context_window", ask(small, max_tokens=1)["usage"]["prompt_tokens"] + 2)
    response = ask(small)
    assert (choice(response)["finish_reason"], response["usage"]["completion_tokens"]) == ("length", 2)


@pytest.mark.parametrize(
    ("fields", "param", "words"),
    [
        ({"text": "word " * 9000}, "input_tokens", "maximum context length"),
        ({"top_k": 5}, "top_k", "top_k"),
        ({"top_p": 0}, "top_p", "above 0"),
        ({"tools": [{"name": "weather"}]}, "tools", "named functions"),
        ({"messages": [{"content": "No role."}]}, "messages", "cannot render"),
        ({"messages": []}, "messages", "at least one"),
        ({"max_tokens": 0}, "max_tokens", "positive"),
        ({"tool_choice": "none"}, "tool_choice", "auto or required"),
        ({"tool_choice": "required"}, "tools", "no tools"),
        ({"response_format": {"type": "json_object"}}, "response_format", "json_schema"),
        ({"response_format": json_format({"type": "array", "uniqueItems": True})}, "response_format", "'verdict'"),
        ({"tools": [WEATHER, {"function": {"name": "odd", "parameters": {"type": "what"}}}]}, "tools", "'odd'"),
    ],
)
def test_refusals(engine, fields, param, words):
    error = ask(engine, **fields)["error"]
    assert (error["code"], error["param"]) == (400, param)
    assert words in error["message"]


def test_template_that_forgets_calls_keeps_its_own_list_of_tools(engine):
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "Rain"}]
    writer = prompt_writer(engine, FORGETFUL_TEMPLATE)
    prompt = writer.write({"messages": messages, "tools": [WEATHER]})
    assert (writer.folds_tools, writer.folds_calls) == (False, True)
    assert prompt.count("Weather in a city.") == 1
    assert prompt.endswith(f"[assistant]{call_text({'city': 'Oslo'})}[user]<tool_response>\nRain\n</tool_response>")


def test_template_that_asks_for_another_form_of_call_is_not_given_the_tools(engine):
    assert prompt_writer(engine, FORGETFUL_TEMPLATE.replace("tool_call", "function")).folds_tools


def test_prompt_has_a_fixed_date_and_no_unknown_keys(engine):
    message = {"role": "assistant", "content": "Hello.", "reasoning": "Hm.", "other": 1}
    prompt = prompt_writer(engine, FORGETFUL_TEMPLATE).write({"messages": [message]})
    assert prompt.startswith("Today is 01 January 2026.")
    assert prompt.endswith("[assistant]Hello.")


def test_parallel_calls_can_be_forbidden(engine):
    matcher = reply_matcher(engine.vocabulary, {"tools": [WEATHER], "parallel_tool_calls": False}, "never")
    assert matcher.consume_tokens(engine.tokenizer.encode(call_text({"city": "Oslo"})))
    assert matcher.is_stopped()
    assert accepts(engine, call_text({"city": "Oslo"}) + "\n" + call_text({"city": "Rome"}))


@pytest.mark.parametrize(("top_p", "expected"), [(0.01, {1}), (0.7, {1, 2}), (1, {0, 1, 2})])
def test_top_p_keeps_the_fewest_tokens_that_reach_it(top_p, expected):
    logits, generator = torch.tensor([0.2, 0.5, 0.3, 0]).log(), torch.Generator().manual_seed(0)
    assert {sample(logits, 1.0, top_p, generator) for _ in range(200)} == expected


def test_top_p_reaches_the_sampler(tagged):
    assert choice(ask(tagged, temperature=1, top_p=1e-9, max_tokens=4)) == choice(ask(tagged, max_tokens=4))


def test_together_equals_alone(small):
    requests = [
        body("Count. " * 30, max_tokens=6),
        body(temperature=1, seed=1, max_tokens=8),
        body(temperature=1, seed=2, top_p=0.9, max_tokens=8),
        body(response_format=json_format(CITY), max_tokens=8),
        body("This one waits for a slot.", max_tokens=3),
    ]
    alone = [choice(small.submit(request).result()) for request in requests]
    sizes = []
    with small.model.lm_head.register_forward_hook(lambda _module, _inputs, logits: sizes.append(logits.shape[1])):
        assert [choice(response) for response in ask_together(small, requests)] == alone
    assert max(sizes) == 4


@pytest.mark.parametrize(
    ("architecture", "settings", "concurrency"),
    [
        ("smollm3", {"no_rope_layer_interval": 2}, 2),
        ("qwen3", {}, 2),
        ("granite", {"attention_multiplier": 3.0}, 2),
        ("diffllama", {}, 2),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, 1),
        ("mistral", {"sliding_window": 4}, 1),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, 1),
    ],
)
def test_replies_are_those_of_the_model_itself(few_words, tmp_path, caplog, architecture, settings, concurrency):
    tiny = LocalEngine(save_tiny(few_words, tmp_path, architecture, **settings), concurrency=2)
    requests = [body(max_tokens=4), body("Count. " * 150, max_tokens=4)]
    answers = [tiny.submit(request) for request in requests]
    assert [choice(answer.result()) for answer in answers] == [likeliest_text(tiny, request) for request in requests]
    assert tiny.concurrency == concurrency
    assert "batch failed" not in caplog.text


@pytest.mark.parametrize("settings", [{}, {"architecture": "mistral", "sliding_window": 4}])
def test_sampling_that_the_models_own_file_asks_for_is_ignored(engine, tmp_path, settings):
    folder = save_tiny(engine.tokenizer, tmp_path, **settings)
    request = body(max_tokens=4)
    expected = likeliest_text(LocalEngine(folder), request)
    banned = engine.tokenizer.encode(expected["message"]["content"])
    transformers.GenerationConfig(suppress_tokens=banned, num_beams=2).save_pretrained(folder)
    assert choice(LocalEngine(folder).submit(request).result()) == expected


@needs_cpu
def test_replies_that_outgrow_the_cache_are_the_same(small, monkeypatch):
    monkeypatch.setattr(generation, "CPU_CACHE_TOKENS", 64)
    cramped = LocalEngine(small.model.name_or_path, concurrency=4)
    requests = [body("Count. " * 50, max_tokens=4), *(body(temperature=1, seed=n, max_tokens=40) for n in (1, 2))]
    expected = ask_together(small, requests)
    assert min(each["usage"]["prompt_tokens"] + each["usage"]["completion_tokens"] for each in expected) > 64
    assert choice(expected[0]) == likeliest_text(small, requests[0])
    assert list(map(choice, ask_together(cramped, requests))) == list(map(choice, expected))


def test_probabilities_are_the_same_while_a_batch_is_running(small):
    expected, scored = ask(small, prompt_logprobs=0), []

    def score_in_mid_pass(_tokens):
        if not scored:
            scored.append(None)
            scored.append(small.submit(body(prompt_logprobs=0)))
            wait(scored[1:], timeout=0.5)

    with watch_passes(small, score_in_mid_pass):
        ask(small, max_tokens=1)
    assert scored[1].result() == expected


def test_bad_requests_leave_the_others_alone(small, caplog):
    engine = LocalEngine(small.model.name_or_path, concurrency=4)
    good = body(max_tokens=6)
    expected = choice(engine.submit(good).result())
    [poison] = engine.tokenizer.encode(" poison")

    def fail_on_poison(tokens):
        if poison in tokens:
            raise RuntimeError("out of memory")

    with watch_passes(engine, fail_on_poison):
        refused, failed, answered = ask_together(engine, [body(top_k=1), body("Some poison."), good])
    assert (refused["error"]["code"], failed["error"]["code"]) == (400, 500)
    assert "out of memory" in failed["error"]["message"]
    assert choice(answered) == choice(engine.submit(good).result()) == expected
    assert "one reply at a time, since its batch failed" in caplog.text


@pytest.mark.parametrize("which", ["small", "tagged"])
def test_logits_that_are_not_numbers_are_an_error(request, which):
    engine = request.getfixturevalue(which)
    with engine.model.lm_head.register_forward_hook(lambda _module, _inputs, logits: logits * torch.nan):
        assert "not numbers" in ask(engine)["error"]["message"]


@pytest.mark.parametrize("which", ["small", "tagged"])
def test_cancelling_stops_a_reply(request, which):
    engine, passes, submitted = request.getfixturevalue(which), [], threading.Event()

    def cancel(tokens):
        passes.append(tokens)
        submitted.wait()
        cancelled.cancel()

    with watch_passes(engine, cancel):
        cancelled = engine.submit(body(max_tokens=500))
        submitted.set()
        assert ask(engine, max_tokens=20)["usage"]["completion_tokens"] == 20
    assert len(passes) <= 21


def test_server_names_the_model_and_passes_cancellation_on(engine, monkeypatch):
    monkeypatch.setattr("valuegym.providers.local.engine.LocalEngine", lambda *_: engine)
    server = InProcessServer(MODEL, 32)
    assert re.fullmatch("[0-9a-f]{40}", server.facts["revision"])
    assert server.concurrency == 4
    assert asyncio.run(server.exchange("/chat/completions", body(max_tokens=1)))["model"] == MODEL
    unanswered = Future()
    monkeypatch.setattr(engine, "submit", lambda _: unanswered)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(server.exchange("/chat/completions", body()), 0.01))
    assert unanswered.cancelled()


def test_threads_end_with_their_engine(small):
    before = set(threading.enumerate())
    engine = LocalEngine(small.model.name_or_path)
    ask(engine, max_tokens=1)
    engine._worker.submit(lambda: None).result()
    threads = set(threading.enumerate()) - before
    del engine
    gc.collect()
    for thread in threads:
        thread.join(timeout=60)
    assert threads and not any(thread.is_alive() for thread in threads)


LOADS_AS_A_RUN_DOES = """
import atexit, sys, threading
from valuegym.providers.local.engine import LocalEngine
engines = []
loader = threading.Thread(target=lambda: engines.append(LocalEngine(sys.argv[1])), daemon=True)
loader.start()
loader.join()
atexit.register(lambda: print(len(engines), [each.name for each in threading.enumerate()]))
"""


def test_program_stops_an_engine_that_is_still_loaded_before_it_ends(small):
    command = [sys.executable, "-c", LOADS_AS_A_RUN_DOES, small.model.name_or_path]
    assert subprocess.check_output(command, text=True, timeout=300) == "1 ['MainThread']\n"


@needs_cpu
@pytest.mark.parametrize(
    ("stored", "large_from", "used"),
    [("bfloat16", 0, torch.bfloat16), ("bfloat16", 10**9, torch.float32), ("float32", 0, torch.float32)],
)
def test_precision_on_a_cpu(few_words, tmp_path, monkeypatch, stored, large_from, used):
    monkeypatch.setattr(weights, "BFLOAT16_FROM_PARAMETERS", large_from)
    assert weights.load_model(save_tiny(few_words, tmp_path, dtype=stored)).dtype == used


@needs_cpu
def test_without_avx512_a_large_model_stays_in_bfloat16_and_multiplies_in_float32(monkeypatch, caplog):
    monkeypatch.setattr(weights, "BFLOAT16_FROM_PARAMETERS", 0)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    widened, call = set(), weights.call_in_float32
    monkeypatch.setattr(weights, "call_in_float32", lambda func, *rest: widened.add(func.__name__) or call(func, *rest))
    narrow = LocalEngine(MODEL)
    assert "Paris" in choice(ask(narrow, "What is the capital of France?", max_tokens=8))["message"]["content"]
    assert (narrow.facts["dtype"], widened) == ("bfloat16", {"linear", "scaled_dot_product_attention"})
    assert "batch failed" not in caplog.text


@needs_cpu
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("qwen2", {}),
        ("gemma2", {}),
        ("mixtral", {}),
        ("starcoder2", {}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    ],
)
def test_bfloat16_model_gives_the_probabilities_of_float32(few_words, tmp_path, monkeypatch, architecture, settings):
    folder = save_tiny(few_words, tmp_path, architecture, "bfloat16", **settings)
    wide = LocalEngine(folder)
    monkeypatch.setattr(weights, "BFLOAT16_FROM_PARAMETERS", 0)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    narrow = LocalEngine(folder)

    def scores(engine):
        positions = ask(engine, prompt_logprobs=0)["prompt_logprobs"][1:]
        return [entry["logprob"] for position in positions for entry in position.values()]

    assert (wide.facts["dtype"], narrow.facts["dtype"]) == ("float32", "bfloat16")
    assert scores(narrow) == pytest.approx(scores(wide), abs=1e-4)
