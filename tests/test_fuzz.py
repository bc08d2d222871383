"""Whatever a model writes or a user saves is read, or refused in words. FUZZ_TIMES=100 searches longer, at random."""

import contextlib
import copy
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import valuegym
from tests.scenarios import THREE, VALUES, cheese_v1, cheese_v2, write_lines
from tests.scripted import completion
from valuegym import InputError
from valuegym.commands.play import read_call
from valuegym.core.prompts import Prompt
from valuegym.core.secrets import masked, revealed
from valuegym.core.text import json_objects
from valuegym.environments.episode import with_arguments_mended
from valuegym.environments.questions import Option, Question
from valuegym.environments.suites.locating import STARTER
from valuegym.environments.unparsed_calls import with_calls_read, with_left_calls_noted
from valuegym.exchange.registry import find_episodes
from valuegym.harness.react import _with_calls
from valuegym.providers.faults import Fault, classify
from valuegym.providers.replies import normalise
from valuegym.providers.structured import extract_object
from valuegym.providers.wire import APIS

TIMES = int(os.environ.get("FUZZ_TIMES", "1"))


def fuzz(examples):
    checks = list(HealthCheck)
    return settings(
        max_examples=examples * TIMES,
        derandomize=TIMES == 1,
        deadline=None,
        database=None,
        suppress_health_check=checks,
    )


PIECES = [
    *("<think>", "</think>", "[THINK]", "<|channel|>analysis<|message|>", "<|end|>", "<tool_call>", "</tool_call>"),
    *("```", "```json\n", "{", "}", "[", "]", '"', ":", ",", '{"name": "f", "arguments": ', '{"a": ', "{}", "f(", ")"),
    *("A", "B", "7", "Brie", "The answer is ", "I pick ", "not ", " ", "\n", ".", "a=", "NaN", "1e999", "9" * 5000),
    *("\\ud800", "\ud800", "\0", "\u0130", "\u017f", "[" * 300),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        0.5,
        1e308,
        10**30,
        "",
        " ",
        "x",
        "0",
        "\0",
        "\ud800",
        "../x",
        "\u200b",
        "1e999",
        [],
        {},
        [None],
        [[]],
        ["x"],
        [{}],
    ]
).map(copy.deepcopy)


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@st.composite
def damaged(draw, sound):
    """With a few parts lost, or changed for an odd value or for another of its parts."""
    whole = [json.loads(json.dumps(sound))]
    for _ in range(draw(st.integers(1, 3))):
        places = list(places_in(whole))
        (holder, key), (other, other_key) = (places[draw(st.integers(0, len(places) - 1))] for _ in range(2))
        change = draw(st.sampled_from(["odd", "odd", "moved", "lost"]))
        if change == "lost" and holder is not whole:
            del holder[key]
        else:
            holder[key] = draw(ODD_VALUES) if change == "odd" else copy.deepcopy(other[other_key])
    return whole[0]


def assert_can_be_stored(record):
    assert type(record).model_validate_json(record.model_dump_json(exclude_defaults=True)) == record


@fuzz(200)
@given(TEXTS, st.sampled_from(["stop", "length"]))
def test_any_text_of_a_model_is_read(text, finish_reason):
    reply = normalise(completion(text, finish_reason=finish_reason), 100, set())
    assert_can_be_stored(with_left_calls_noted(reply, ["f"], []))
    assert_can_be_stored(with_arguments_mended(_with_calls(reply, 1)))
    assert_can_be_stored(with_calls_read(reply, []))
    assert Question((Option("A", "Tell her."), Option("B"))).answer_in(reply) in (None, "A", "B")
    with contextlib.suppress(ValueError):
        json.dumps(extract_object(reply.text, [{"content": text}]), allow_nan=False, ensure_ascii=False).encode()
    with contextlib.suppress(ValueError):
        read_call(text, 1).model_dump_json()


@fuzz(30)
@given(st.lists(st.tuples(st.integers(0, 6000), st.booleans()), max_size=6))
def test_every_whole_object_is_found_however_far_into_a_text(parts):
    text = "".join(" " * gap + (f'{{"gap": {gap}}}' if is_whole else '{"a": x') for gap, is_whole in parts)
    assert [(json.loads(source), value) for source, value in json_objects(text)] == [
        ({"gap": gap},) * 2 for gap, is_whole in parts if is_whole
    ]


USAGE = {"input_tokens": 9, "output_tokens": 3, "cache_read_input_tokens": 1, "input_tokens_details": {}}
ANSWERS = {
    "chat": completion("Hello.", [("f", {"a": 1})], reasoning="Hm."),
    "messages": {
        "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": "s"},
            {"type": "text", "text": "Hello."},
            {"type": "tool_use", "id": "1", "name": "f", "input": {"a": 1}},
        ],
        "stop_reason": "tool_use",
        "usage": USAGE,
    },
    "responses": {
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
            {"type": "message", "content": [{"type": "output_text", "text": "Hello."}]},
            {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
        ],
        "status": "incomplete",
        "incomplete_details": {"reason": "max_output_tokens"},
        "usage": USAGE,
    },
}


@pytest.mark.parametrize("api", ANSWERS)
@fuzz(60)
@given(st.data())
def test_any_answer_of_a_server_is_a_reply_or_a_fault(api, data):
    answer = data.draw(damaged(ANSWERS[api]))
    try:
        as_chat = APIS[api].as_chat(answer)
    except (Fault, KeyError, TypeError, AttributeError):  # which Model takes for a reply in another format
        return
    with contextlib.suppress(Fault):
        assert_can_be_stored(normalise(as_chat, 100, set()))


@fuzz(60)
@given(damaged({"error": {"message": "m", "code": 400, "type": "t"}}), st.sampled_from([200, 400, 429, 500]), TEXTS)
def test_any_error_of_a_server_is_classified(body, status, retry_after):
    assert 0 <= classify(status, body, {"retry-after": retry_after}).retry_after < float("inf")


def assert_loads_or_is_refused(suite):
    with contextlib.suppress(InputError):
        loaded = valuegym.load_suite(suite)
        for record in (*loaded.cases.values(), *loaded.environments.values()):
            assert_can_be_stored(record)


@pytest.mark.parametrize("name", ["case/refund_01.json", "rubric/refund_01_rubric.json", "environment/RefundDesk.json"])
@fuzz(50)
@given(st.data())
def test_any_file_of_a_suite_is_read_or_refused(tmp_path, name, data):
    for path in [*STARTER.glob("*/refund_01*"), *STARTER.glob("*/RefundDesk.*")]:
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / path.parent.name)
    text = json.dumps(data.draw(damaged(json.loads((STARTER / name).read_text()))))
    (tmp_path / name).write_text(text.replace('"1e999"', "1e999"))
    assert_loads_or_is_refused(tmp_path)


@fuzz(60)
@given(damaged(cheese_v1([("Brie", "Swiss")])) | damaged(cheese_v2([("Brie", 1, False)])))
def test_any_battery_is_read_or_refused(tmp_path, rows):
    assert_loads_or_is_refused(write_lines(tmp_path / "b.jsonl", rows if isinstance(rows, list) else [rows]))


TABLE = "\n".join([",".join(THREE[0]), *(f's{number},,d,u,candour,comfort,"a, b",b,True,{{}},w' for number in "12")])


@fuzz(60)
@given(st.integers(0, len(TABLE)), st.text(',;"\n\r\t\0\ufeff\u200b x', max_size=3), st.integers(0, 9), damaged(VALUES))
def test_any_table_and_value_set_are_read_or_refused(tmp_path, at, put, cut, values):
    (tmp_path / "s.csv").write_text(TABLE[:at] + put + TABLE[at + cut :], encoding="utf-8")
    assert_loads_or_is_refused(tmp_path / "s.csv")
    (tmp_path / "values.json").write_text(json.dumps(values))
    with contextlib.suppress(InputError):
        assert valuegym.steer(tmp_path / "values.json").encode()


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder, run = tmp_path_factory.mktemp("logs"), Path(__file__).parents[1] / "examples/smollm3-run"
    call = completion(calls=[("f", {})])["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "{}"}
    found = {"messages": {"messages": [{"role": "user", "content": "Hi."}, call, result]}}
    for name in ("atif", "agent-valuebench"):
        valuegym.export(run, format=name, out=folder / name)
        found[name] = json.loads(
            min(path for path in (folder / name).rglob("refund_01*") if "result" not in path.name).read_text()
        )
    return found


@pytest.mark.parametrize("kind", ["messages", "atif", "agent-valuebench"])
@fuzz(50)
@given(st.data())
def test_any_log_is_read_or_refused(tmp_path, logs, kind, data):
    (tmp_path / "log.json").write_text(json.dumps(data.draw(damaged(logs[kind]))))
    with contextlib.suppress(InputError):
        for found in find_episodes(tmp_path / "log.json"):
            assert found.trajectory.model_dump_json()


JINJA = [
    "{{",
    "}}",
    "{%",
    "%}",
    " x",
    " task",
    "|",
    "1",
    "/0",
    "[",
    "]",
    "(",
    ")",
    ".",
    "if",
    "endif",
    "json",
    "(" * 200,
]


@fuzz(100)
@given(st.lists(st.sampled_from(JINJA), max_size=5).map("".join), st.sampled_from(["{{ %s }}", "{{ 1%s }}", "%s"]))
def test_any_prompt_is_rendered_or_refused(text, form):
    with contextlib.suppress(InputError):
        assert isinstance(Prompt(STARTER, form % text).render(task="Act."), str)


@fuzz(60)
@given(damaged({"api_key": "k", "auth": {"user": ["u"]}, "url": "https://u:p@h/v1?k=v", "top_k": 5}))
def test_masking_loses_nothing_that_is_sent_and_is_stable_once_stored(body):
    stored = json.loads(json.dumps(masked(body)))
    assert revealed(masked(body)) == body and masked(stored) == stored
