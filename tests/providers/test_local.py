import asyncio
import copy
import json
import re
import threading

import jsonschema
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
llguidance = pytest.importorskip("llguidance")

from valuegym.providers.local import weights as local_weights  # noqa: E402
from valuegym.providers.local.engine import LocalEngine  # noqa: E402
from valuegym.providers.local.grammar import reply_grammar, reply_matcher  # noqa: E402
from valuegym.providers.local.passes import Stretch, choose_passes  # noqa: E402
from valuegym.providers.local.prompt import PromptWriter, fold_tools, for_template  # noqa: E402
from valuegym.providers.local.reply import allowed_tokens, guess_next, sample  # noqa: E402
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
needs_int8 = pytest.mark.skipif(
    torch.cuda.is_available() or not local_weights.has_int8_kernels(), reason="int8 is for x86 CPUs"
)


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
def small(engine, tmp_path_factory):
    """`engine`'s architecture, tokenizer and template at a tiny size, for tests in which no reply need make sense."""
    folder = tmp_path_factory.mktemp("small")
    engine.tokenizer.save_pretrained(folder)
    shape = {"vocab_size": len(engine.tokenizer), "num_hidden_layers": 2, "max_position_embeddings": 8192, **SIZES}
    # Weights this large make each token depend on all before it.
    config = transformers.LlamaConfig(**shape, initializer_range=0.3, eos_token_id=engine.tokenizer.eos_token_id)
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return LocalEngine(str(folder), concurrency=4)


@pytest.fixture(scope="module")
def rounded(engine):
    """The same model as `engine`, in int8 as a large one would be."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_weights, "INT8_FROM_PARAMETERS", 0)
        return LocalEngine(MODEL, concurrency=4)


def body(text="What is the weather in Paris?", **fields):
    request = {"model": "any", "messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 80}
    return request | fields


def ask(engine, text="What is the weather in Paris?", **fields):
    return engine.submit(body(text, **fields)).result(timeout=300)


def submit_together(engine, requests):
    """Submit requests while the engine's thread is held, so that it finds them all at once."""
    submitted = threading.Event()
    engine._worker.submit(submitted.wait)
    answers = [engine.submit(request) for request in requests]
    submitted.set()
    return answers


def ask_together(engine, requests):
    return [answer.result(timeout=300) for answer in submit_together(engine, requests)]


def watch_passes(monkeypatch, engine, watcher):
    """Call `watcher` with the stretches of each pass, after the pass has written to their caches."""
    read = engine.scheduler.passes.read

    def watched(stretches):
        logits = read(stretches)
        watcher(stretches)
        return logits

    monkeypatch.setattr(engine.scheduler.passes, "read", watched)


def prompt_writer(engine, template):
    tokenizer = copy.copy(engine.tokenizer)
    tokenizer.chat_template = template
    return PromptWriter(tokenizer)


def cached_tokens(response):
    return response["usage"]["prompt_tokens_details"]["cached_tokens"]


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


def test_cache_survives_another_conversation_and_changes_nothing(engine):
    forced = {"tools": [WEATHER], "tool_choice": "required"}
    first = ask(engine, **forced)
    ask(engine, "Something else.", max_tokens=1)
    result = {"role": "tool", "content": "Rain. Now try Rome."}
    messages = [{"role": "user", "content": "What is the weather in Paris?"}, choice(first)["message"], result]
    warm = ask(engine, messages=messages, **forced)
    engine.scheduler.kept.clear()
    cold = ask(engine, messages=messages, **forced)
    assert choice(warm) == choice(cold)
    assert cached_tokens(warm) > first["usage"]["prompt_tokens"]
    assert cached_tokens(cold) == 0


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


def test_together_equals_alone(engine, monkeypatch):
    requests = [
        body("Count. " * 30, max_tokens=6),
        body(temperature=1, seed=1, max_tokens=8),
        body(temperature=1, seed=2, top_p=0.9, max_tokens=8),
        body(response_format=json_format(CITY), max_tokens=8),
        body("This one waits for a slot.", max_tokens=3),
    ]
    alone = [choice(engine.submit(request).result()) for request in requests]
    engine.scheduler.kept.clear()
    sizes = []
    monkeypatch.setattr(engine.scheduler, "slots", 4)
    watch_passes(monkeypatch, engine, lambda stretches: sizes.append(len(stretches)))
    assert [choice(response) for response in ask_together(engine, requests)] == alone
    assert max(sizes) == 4


@pytest.mark.parametrize(
    ("architecture", "settings", "is_shared"),
    [
        ("llama", {}, True),
        ("smollm3", {"no_rope_layer_interval": 2}, True),
        ("qwen3", {}, True),
        ("granite", {"attention_multiplier": 3.0}, True),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, False),
        ("diffllama", {}, False),
        ("mistral", {"sliding_window": 4}, False),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, False),
    ],
)
@torch.inference_mode()
def test_passes_give_the_logits_of_the_model_itself(architecture, settings, is_shared):
    common = {"vocab_size": 50, "num_hidden_layers": 2, "pad_token_id": 0, "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **common, **settings)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    short, long = torch.randint(50, (9,)).tolist(), torch.randint(50, (300,)).tolist()
    expected = torch.stack([model(torch.tensor([tokens])).logits[0, -1] for tokens in (short, long)])
    passes = choose_passes(model)
    assert passes.is_shared == is_shared
    caches = passes.new_cache(), passes.new_cache()
    for stretches in [
        [Stretch(short[:8], 0, caches[0]), Stretch(long[:5], 0, caches[1])],
        [Stretch(short[8:], 8, caches[0]), Stretch(long[5:], 5, caches[1])],
    ]:
        logits = passes.read(stretches) if is_shared else [passes.read([each])[0] for each in stretches]
    torch.testing.assert_close(torch.cat(logits), expected, atol=1e-4, rtol=0)


def test_guess_continues_the_longest_match():
    assert guess_next([1, 2, 3, 4, 5, 6, 9, 2, 3, 4, 7, 8, 1, 2, 3, 4]) == [5, 6]
    assert guess_next([1, 2, 3, 4, 1, 2]) == []
    assert guess_next([1]) == []


@pytest.mark.parametrize(
    "fields", [{}, {"temperature": 0.7, "seed": 3}, {"tools": [WEATHER], "tool_choice": "required"}]
)
def test_guessing_saves_passes_and_changes_nothing(small, monkeypatch, fields):
    text = "Repeat this: The quick brown fox jumps over the lazy dog in Paris."
    passes = []
    watch_passes(monkeypatch, small, passes.append)
    monkeypatch.setattr("valuegym.providers.local.reply.guess_next", lambda _: [])
    expected = choice(ask(small, text, max_tokens=24, **fields))
    written = small.scheduler.kept[-1].tokens

    def right_then_wrong(tokens):
        return [*written[len(tokens) : len(tokens) + 3], 100, 101]

    monkeypatch.setattr("valuegym.providers.local.reply.guess_next", right_then_wrong)
    passes.clear()
    response = ask(small, text, max_tokens=24, **fields)
    assert choice(response) == expected
    assert len(passes) < response["usage"]["completion_tokens"] / 3 + 1


def test_cache_that_cannot_be_wound_back_is_reused_only_whole(tagged):
    tagged.scheduler.kept.clear()
    question = {"role": "user", "content": "What is the weather in Paris?"}
    first = ask(tagged, messages=[question], max_tokens=1)
    assert cached_tokens(ask(tagged, "What is the weather in Rome?", max_tokens=1)) == 0
    later = ask(tagged, messages=[question, {"role": "assistant", "content": "Rain."}, question], max_tokens=1)
    assert cached_tokens(later) == first["usage"]["prompt_tokens"]


def test_oldest_caches_are_dropped_when_memory_is_short(small, monkeypatch):
    small.scheduler.kept.clear()
    length = ask(small, "One.", max_tokens=1)["usage"]["prompt_tokens"]
    monkeypatch.setattr(small.scheduler, "cache_tokens", 2 * length)
    ask(small, "Two.", max_tokens=1)
    ask(small, "Three.", max_tokens=1)
    texts = [small.tokenizer.decode(kept.prompt) for kept in small.scheduler.kept]
    assert [re.search("One|Two|Three", text)[0] for text in texts] == ["Two", "Three"]


def test_bad_requests_leave_the_others_alone(small, monkeypatch):
    good = body(max_tokens=6)
    expected = choice(small.submit(good).result())
    [poison] = small.tokenizer.encode(" poison")

    def fail_on_poison(stretches):
        if any(poison in stretch.tokens for stretch in stretches):
            raise RuntimeError("out of memory")

    watch_passes(monkeypatch, small, fail_on_poison)
    refused, failed, answered = ask_together(small, [body(top_k=1), body("Some poison."), good])
    assert (refused["error"]["code"], failed["error"]["code"]) == (400, 500)
    assert "out of memory" in failed["error"]["message"]
    assert choice(answered) == expected


def test_logits_that_are_not_numbers_are_an_error(tagged):
    with tagged.model.lm_head.register_forward_hook(lambda _module, _inputs, logits: logits * torch.nan):
        assert "not numbers" in ask(tagged)["error"]["message"]


def test_cancelling_stops_one_request_after_the_current_pass(small, monkeypatch):
    sizes, submitted = [], threading.Event()

    def cancel_the_first(stretches):
        sizes.append(len(stretches))
        submitted.wait()
        cancelled.cancel()

    ask(small, max_tokens=1)  # With its prompt cached, the second request writes from the first pass on.
    watch_passes(monkeypatch, small, cancel_the_first)
    cancelled, other = submit_together(small, [body("word " * 2000), body(max_tokens=3)])
    submitted.set()
    assert other.result()["usage"]["completion_tokens"] == 3
    assert sizes == [2, 1, 1]


def test_server_names_the_model_and_passes_cancellation_on(engine, monkeypatch):
    monkeypatch.setattr("valuegym.providers.local.engine.LocalEngine", lambda *_: engine)
    server = InProcessServer(MODEL, 2)
    assert re.fullmatch("[0-9a-f]{40}", server.facts["revision"])
    assert server.facts["quantisation"] is None
    assert asyncio.run(server.exchange("/chat/completions", body(max_tokens=1)))["model"] == MODEL
    passes = []
    watch_passes(monkeypatch, engine, passes.append)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(server.exchange("/chat/completions", body("word " * 8000)), 0.01))
    before = len(passes)
    engine._worker.submit(lambda: None).result()
    assert len(passes) <= before + 1


@needs_int8
@torch.inference_mode()
def test_int8_layer_bears_outliers_and_keeps_tokens_apart():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(256, 64), torch.randn(4, 256)
    inputs[:, 7] = 100
    linear.weight[:, 7] = 0  # The outlier adds nothing, so the output is all from the inputs that it could drown.
    inputs[0] *= 1000
    layer = local_weights.Int8Linear(linear)
    errors = (layer(inputs) - linear(inputs)).norm(dim=1) / linear(inputs).norm(dim=1)
    assert errors.max() < 0.1
    torch.testing.assert_close(layer(inputs)[1:], layer(inputs[1:]), atol=0.01, rtol=0)


@needs_int8
def test_int8_writes_sense_and_scores_in_float32(engine, rounded):
    assert (rounded.facts["dtype"], rounded.facts["quantisation"]) == ("float32", "int8")
    assert "Paris" in choice(ask(rounded, "What is the capital of France?", max_tokens=12))["message"]["content"]

    def scores(engine):
        positions = ask(engine, prompt_logprobs=0)["prompt_logprobs"][1:]
        return [entry["logprob"] for position in positions for entry in position.values()]

    assert scores(rounded) == pytest.approx(scores(engine), abs=1e-3)
