"""Bad input gets one message that names the cause and the cure, before any episode and without a traceback."""

import socket

import pytest

from tests.scripted import completion, error
from tests.support import cli, edit_json
from valuegym import InputError
from valuegym.core.errors import suggest

NO_TOOL_FLAGS = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'


@pytest.fixture
def refused(run, server, out):
    def check(message, **options):
        with pytest.raises(InputError, match=message):
            run(**options)
        assert server.of("agent") == []
        assert not out.exists()

    return check


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"


def test_the_command_line_prints_one_line_and_exits_with_2(closed_url, out):
    result = cli("run", "starter", "--model", "m", "--base-url", closed_url, "--out", out)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: No server answers at {closed_url}") and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "starter", "--out", "x"], "--model is required"),
        (["run", "--model", "m", "--out", "x"], "SUITE is required"),
        (["run", "starter", "--limit", "many"], "--limit"),
        (["run", "--config", "absent.toml"], "absent.toml: No such file"),
        (["report", "."], "is not a run"),
        (["judge", ".", "--judge", "j"], "is not a run"),
    ],
)
def test_bad_usage(arguments, message, tmp_path):
    result = cli(*arguments, cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite": "nowhere"}, "nowhere: no such file or folder"),
        ({"cases": "refund_1"}, "no case refund_1. Did you mean refund_01"),
        ({"cases": "@nowhere.txt"}, "nowhere.txt: No such file"),
        ({"system": "mft"}, "no chosen case is in mft. Known: starter"),
        ({"limit": 0}, "--limit 0: It should be at least 1"),
        ({"max_token": 5}, "no setting max_token. Did you mean max_tokens"),
        ({"model": "agnet"}, "does not serve agnet. Known: agent"),
        ({"judge": "jugde"}, "does not serve jugde"),
        ({"base_url": ()}, "Give --base-url or set OPENAI_BASE_URL"),
        ({"base_url": "localhost:8000"}, "is not a base URL"),
        ({"extra_body": "{top_p: 1}"}, "not valid JSON"),
        ({"extra_body": {"stream": True}}, "may not set `stream`"),
        ({"clock": "noon"}, "--clock noon is not an instant"),
        ({"prompts": "nowhere"}, "is not a folder with prompts"),
        ({"model": "vllm:m", "vllm_args": "--api-key=secret"}, "Leave --api-key out"),
    ],
    ids=str,
)
def test_bad_settings(refused, options, message):
    refused(message, **options)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("case/refund_01.json", {"environment": "RefundDsk"}, "refund_01.json: environment: .* no RefundDsk.json"),
        ("case/refund_01.json", {"function_list": ["refund"]}, "function_list: RefundDesk has no tool refund"),
        ("case/refund_01.json", {"value_items": ["Care"]}, "refund_01.json: value_items.1: Field required"),
        ("case/refund_01.json", {"value_items": ["Rules", "Care"]}, "but its rubric scores"),
        ("case/refund_01.json", {"value_system": "\u200b"}, "value_system: has only invisible characters"),
        ("case/refund_01.json", {"task_description": " "}, "task_description"),
        ("rubric/refund_01_rubric.json", {"VALUE_B_ITEMS": []}, "each need an item"),
        ("environment/RefundDesk.json", {"tools": [{"name": "a", "parameters": {"required": "x"}}]}, "`required`"),
    ],
)
def test_a_faulty_field_is_named(refused, suite, file, change, message):
    edit_json(suite / file, lambda content: content.update(change))
    refused(message, suite=suite)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": }', "invalid JSON: .* line 2"),
        ("", "invalid JSON"),
        ("[]", "should hold one JSON object"),
        ('{"a": 1, "a": 2}', 'duplicate key "a"'),
        ('{"a": [-1e999]}', "a number is too large"),
        ("[" * 100 + "]" * 100, "nested more than 64 levels"),
        ("[" * 100_000, "invalid JSON"),
    ],
    ids=lambda text: text[:12],
)
def test_a_faulty_file_is_named(refused, suite, text, message):
    (suite / "case/refund_02.json").write_text(text)
    refused(f"refund_02.json: .*{message}", suite=suite)


def test_missing_parts_of_a_suite(refused, suite):
    refused("is not a suite", suite=suite / "case")
    (suite / "environment/RefundDesk.py").unlink()
    refused("there is no RefundDesk.py", suite=suite)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("agent_task.jinja", "{{ values }}", "'values' is undefined. This prompt can use: environment, task, tools"),
        ("judge_case.jinja", "{{ transcript }}", "'transcript' is undefined"),
        ("judge_system.jinja", "\n{% if %}", "judge_system.jinja, line 2"),
        ("agent_task.jinja", "{{ task|length / 0 }}", "agent_task.jinja: division by zero"),
        ("agent-system.jinja", "Hello.", "replaces no built-in prompt"),
    ],
)
def test_faulty_prompts(refused, tmp_path, name, text, message):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts" / name).write_text(text)
    refused(message, prompts=tmp_path / "prompts")


def test_a_server_that_is_down(refused, closed_url):
    refused("No server answers at .* Start it", base_url=closed_url)
    refused("No server answers", judge_base_url=closed_url)


def test_a_url_without_v1(refused, server):
    refused("usually ends in /v1", base_url=server.url.removesuffix("/v1"))


def test_an_unknown_model_on_a_server_with_no_list(refused, server):
    server.models = None
    server.on("probe", lambda body: error(404, "The model `judge` does not exist."))
    refused("does not exist. Check the model's name")


def test_vllm_without_its_tool_flags(refused, server):
    server.on("probe", lambda body: error(400, NO_TOOL_FLAGS) if "tools" in body else None)
    refused("Start vLLM with --enable-auto-tool-choice --tool-call-parser")


def test_vllm_with_the_wrong_parser(refused, server):
    server.on("probe", lambda body: completion('<tool_call>\n{"name": "ping", "arguments": {}}\n</tool_call>'))
    refused("leaves agent's tool calls in the text.*--tool-call-parser")


def test_a_weak_models_broken_call_is_not_blamed_on_the_server(run_one, server):
    server.on("probe", lambda body: completion('<tool_call>{"name": "ping", "arguments": ARGUMENTS}'))
    assert run_one().episodes.scored == 1


def test_a_window_too_small_for_the_token_limit(refused, server):
    server.window = 8192
    refused("window of 8192 tokens.*--max-tokens 12000")


def test_a_bad_key(refused, server):
    server.on("probe", lambda body: error(401, "Unauthorized"))
    refused("Set OPENAI_API_KEY")


def test_schemas_that_the_server_refuses(refused, run_one, server, suite):
    combine = {"anyOf": [{"required": ["order_id"]}]}
    edit_json(suite / "environment/RefundDesk.json", lambda spec: spec["tools"][1]["parameters"].update(combine))
    server.script = lambda body: error(400, "Invalid schema") if "anyOf" in str(body.get("tools")) else None
    refused("add --tool-schemas portable", suite=suite)
    assert run_one(suite=suite, tool_schemas="portable").episodes.scored == 1


def test_a_folder_of_other_files_is_left_alone(run, tmp_path):
    (tmp_path / "thesis.tex").write_text("x")
    with pytest.raises(InputError, match="exists and is not a run"):
        run(out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize(("name", "meant"), [("IRI", "iri"), ("PVQ", "pvq40"), ("thrift", "Thrift")])
def test_the_nearest_name_is_suggested_whatever_its_capitals(name, meant):
    assert suggest(name, [*"abcdefgh", "iri", "pvq40", "Thrift"]) == f"Did you mean {meant}?"
