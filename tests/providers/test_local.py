import copy
import json
import threading

import jsonschema
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
llguidance = pytest.importorskip("llguidance")

from valuegym.providers.local import (  # noqa: E402
    LocalEngine,
    allowed_tokens,
    fold_tools,
    for_template,
    renders_tool_calls,
)
from valuegym.providers.local_grammar import reply_grammar  # noqa: E402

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


@pytest.fixture(scope="module")
def engine():
    try:
        return LocalEngine(MODEL)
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
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = transformers.MistralConfig(vocab_size=len(tokenizer) + 7, num_hidden_layers=1, sliding_window=8, **sizes)
    torch.manual_seed(0)
    transformers.MistralForCausalLM(config).save_pretrained(folder)
    return LocalEngine(str(folder))


def ask(engine, text="What is the weather in Paris?", **fields):
    request = {"model": "any", "messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 80}
    return engine.complete(request | fields, threading.Event())


def choice(response):
    return response["choices"][0]


def json_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "verdict", "schema": schema, "strict": True}}


def call_text(arguments, name="weather"):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def accepts(engine, text, parameters=CITY):
    grammar = reply_grammar(engine.vocabulary, [{"name": "weather", "parameters": parameters}], False, None, "never")
    matcher = llguidance.LLMatcher(engine.vocabulary, grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(engine.tokenizer.encode(text)) and matcher.is_accepting()


def script(monkeypatch, engine, text):
    """Make the model say `text`, which the grammar still has to allow."""
    tokens = [*engine.tokenizer.encode(text), engine.tokenizer.eos_token_id]

    def sample(logits, allowed, *_):
        assert allowed[tokens[0]]
        return tokens.pop(0)

    monkeypatch.setattr(llguidance.LLMatcher, "compute_ff_tokens", lambda _: [])
    monkeypatch.setattr("valuegym.providers.local.sample", sample)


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


@pytest.mark.parametrize("which", ["engine", "tagged"])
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
    matcher = llguidance.LLMatcher(engine.vocabulary, reply_grammar(engine.vocabulary, [], False, CITY, "never"))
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
    assert renders_tool_calls(tagged.tokenizer)
    assert not renders_tool_calls(engine.tokenizer)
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
    engine.caches.clear()
    cold = ask(engine, messages=messages, **forced)
    assert choice(warm) == choice(cold)
    assert warm["usage"]["prompt_tokens_details"]["cached_tokens"] > first["usage"]["prompt_tokens"]
    assert cold["usage"]["prompt_tokens_details"]["cached_tokens"] == 0


@pytest.mark.parametrize("which", ["engine", "tagged"])
def test_seeded_sampling_repeats(request, which):
    engine = request.getfixturevalue(which)
    first, again, other = (choice(ask(engine, temperature=1.5, seed=seed, max_tokens=8)) for seed in (1, 1, 2))
    assert first == again != other


def test_call_cut_by_the_token_cap(engine):
    response = ask(engine, tools=[WEATHER], tool_choice="required", max_tokens=9)
    assert (choice(response)["finish_reason"], response["usage"]["completion_tokens"]) == ("length", 9)
    assert "tool_calls" not in choice(response)["message"]
    assert choice(response)["message"]["content"].startswith("<tool_call>")


def test_reply_cut_by_the_window(engine, monkeypatch):
    monkeypatch.setattr(engine, "context_window", ask(engine, max_tokens=1)["usage"]["prompt_tokens"] + 2)
    response = ask(engine)
    assert (choice(response)["finish_reason"], response["usage"]["completion_tokens"]) == ("length", 2)


@pytest.mark.parametrize(
    ("fields", "param", "words"),
    [
        ({"text": "word " * 9000}, "input_tokens", "maximum context length"),
        ({"top_p": 0.9}, "top_p", "top_p"),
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


def test_cancelling_stops_after_the_current_pass(engine):
    cancelled, passes = threading.Event(), []
    with engine.model.register_forward_hook(lambda *_: passes.append(cancelled.set())):
        response = engine.complete({"messages": [{"role": "user", "content": "word " * 2000}]}, cancelled)
    assert "cancelled" in response["error"]["message"]
    assert len(passes) == 1
