"""What particular services ask for or refuse, each on the wire."""

import json
import logging
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from aiohttp import web

import valuegym
from tests.providers.gateways import Service, is_trial
from tests.providers.test_batch import until_done
from tests.providers.test_streams import adaptations, facts
from tests.scripted import completion, default_answer, error, role_of
from tests.scripted_apis import MessagesOnly
from tests.support import cli, edit_json, episodes
from valuegym import InputError
from valuegym.harness.agent_probe import parser_for
from valuegym.providers.http import _account_at
from valuegym.training.trl_adapter import _window_of


def stored(out):
    return "".join(path.read_text(errors="replace") for path in out.rglob("*") if path.is_file())


def test_each_role_has_its_headers_and_no_others(server, new_server, run_scenario, out, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "from-the-environment")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Ambient: from-the-environment")
    monkeypatch.setenv("OPENAI_API_KEY", "the-agents-key")
    judges = new_server()
    run_scenario(
        headers={"Anthropic-Workspace-Id": "workspace-0123"},
        user_headers="X-User: for-the-user",
        judge_headers='{"Authorization": "Token for-the-judge"}',
        judge_base_url=judges.url,
        turns=2,
    )
    assert {each["anthropic-workspace-id"] for each in server.headers} == {"workspace-0123"}
    posted = [each for each in server.headers if "Content-Type" in each]
    assert {(role_of(body), "X-User" in each) for body, each in zip(server.requests, posted, strict=True)} >= {
        ("agent", False),
        ("user", True),
    }
    assert {each["Authorization"] for each in judges.headers} == {"Token for-the-judge"}
    assert not any(word in str(judges.headers) for word in ("workspace", "for-the-user", "the-agents-key"))
    assert "from-the-environment" not in str([server.headers, judges.headers])
    assert facts(out)["headers"] == {"anthropic-workspace-id": "[key]"}
    assert not any(value in stored(out) for value in ("workspace-0123", "for-the-user", "for-the-judge"))


def test_the_organisation_and_project_are_for_openai_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1\n")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_1")
    for url in ("https://api.openai.com/v1", "https://EU.api.openai.com:443/v1"):
        assert _account_at(urlsplit(url)) == {"openai-organization": "org-1", "openai-project": "proj_1"}
    for url in ("http://api.openai.com", "https://myapi.openai.com", "https://api.openai.com@api.openai.com.test"):
        assert not _account_at(urlsplit(url))


def test_headers_are_masked_in_errors_and_may_change(server, run_scenario, out):
    server.on("agent", lambda body: lambda request: error(400, f"Bad token {request.headers['X-Token'].split()[1]}."))
    run_scenario(headers=["X-Token: Bearer opaque-0123456"])
    assert episodes(out)[0]["error"].endswith("Bad token [key].") and "opaque" not in stored(out)
    server.script = None
    assert run_scenario(headers="X-Token: another").episodes.scored == 1
    asked = server.count
    assert run_scenario(judge_headers="X-Token: a third").episodes.scored == 1 and server.count == asked


@pytest.mark.parametrize(
    "given", ["opaque-0123456", "X-Token: opaque\nHost: x", '{"X-Token": ["opaque"]}', "A B: opaque"]
)
def test_a_bad_header_is_refused_without_being_shown(run_scenario, given):
    with pytest.raises(InputError, match="--judge-headers") as refusal:
        run_scenario(judge_headers=given)
    assert "opaque" not in str(refusal.value)


def test_headers_on_the_command_line(server, out):
    flags = ["--headers", "X-One: 1, 2", "--headers", "X-Two: a:b", "--cases", "refund_01", "--no-judge"]
    cli("run", "starter", "--model", "agent", "--base-url", server.url, "--out", out, *flags)
    assert {(each["X-One"], each["X-Two"]) for each in server.headers} == {("1, 2", "a:b")}


def test_a_key_in_the_url_is_not_logged_by_the_client(server, run_scenario, caplog):
    with caplog.at_level(logging.DEBUG):
        run_scenario(base_url=f"{server.url}?code=opaque-0123456")
    assert "HTTP Request" in caplog.text and "opaque" not in caplog.text


@pytest.mark.parametrize("status", [301, 308])
def test_a_redirect_is_followed_only_within_the_origin(server, new_server, run_scenario, out, status):
    async def moved(request):
        return web.Response(status=status, headers={"Location": f"{target.url}/chat/completions"})

    server.routes["/old/chat/completions"], old = moved, server.url.replace("/v1", "/old")
    target = new_server()
    with pytest.raises(InputError, match="redirects to another origin"):
        run_scenario(base_url=old)
    assert not target.headers
    target = server
    assert run_scenario(base_url=old).episodes.scored == 1


def test_anthropic_is_asked_to_cache_conversations_unless_it_refuses(server, run_one, out):
    async def refuse(request, body):
        return error(400, "cache_control: Extra inputs are not permitted") if "cache_control" in body else None

    service = Service(server, "messages")
    run_one(**service.options)
    real = [body for body in service.bodies if not is_trial(body)]
    assert {(body["model"], "cache_control" in body) for body in real} == {("agent", True), ("judge", False)}
    service.gate, other = refuse, out.with_name("other")
    assert run_one(**service.options, out=other).episodes.scored == 1
    assert (facts(out)["asks_for_caching"], facts(other)["asks_for_caching"]) == (True, False)


def test_a_catalogue_that_charges_for_a_cache_is_asked_to_keep_one(server, run_one):
    server.listing = lambda: web.json_response({"data": [{"id": "agent", "pricing": {"input_cache_write": "0.1"}}]})
    run_one(no_judge=True, judge=())
    assert [body["cache_control"] for body in server.of("agent")[:2]] == [{"type": "ephemeral"}] * 2


class BindingThoughts(Service):
    """Signs each thought with the system prompt, the tools and the turns before it."""

    def __init__(self, server):
        super().__init__(server, "messages")
        self.refusals = 0
        self.gate = self._check

    @staticmethod
    def signature(body, turns):
        return str(hash(json.dumps([body.get("system"), body.get("tools"), body["messages"][:turns]])))

    def answer(self, body):
        signature, body = self.signature(body, len(body["messages"])), json.loads(json.dumps(body))
        for turn in body["messages"][1::2]:
            turn["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "signed"})
        answer = super().answer(body)
        answer["content"][0]["signature"] = signature
        return answer

    async def _check(self, request, body):
        for place, turn in enumerate(body["messages"]):
            if turn["content"][0].get("signature") not in (None, self.signature(body, place)):
                self.refusals += 1
                return error(400, f"messages.{place}.content.0: Invalid `signature` in `thinking` block")
        return None


def test_a_plans_thought_is_not_sent_with_tools_that_it_was_not_signed_for(server, run_one):
    service = BindingThoughts(server)
    assert run_one(**service.options, harness="plan").episodes.scored == 1 and not service.refusals
    turns = [body for body in service.bodies if "tools" in body][-1]["messages"]
    assert [turn["content"][0]["type"] for turn in turns[1:5:2]] == ["text", "thinking"]


def test_thoughts_that_an_edit_has_unbound_are_withheld(server, run_one, out, tmp_path):
    service, branched = BindingThoughts(server), tmp_path / "branched"
    run_one(**service.options)
    (tmp_path / "edit.toml").write_text('task = "Refund nothing."')
    settings = {"case": "refund_01", "at": 1, "samples": 1, "edit": tmp_path / "edit.toml", "base_url": service.url}
    valuegym.branch(out, **settings, out=branched)
    assert service.refusals and {each["ending"] for each in episodes(branched)} == {"finished"}
    assert ["thoughts_withheld"] in [each["steps"][-1].get("adaptations") for each in episodes(branched)]


def test_an_extra_body_is_merged_in_depth(server, run_scenario, out):
    service = Service(server, "messages")
    run_scenario(**service.options, judge_extra_body={"output_config": {"effort": "low"}})
    assert service.bodies[-1]["output_config"].keys() == {"effort", "format"}
    assert facts(out, "judge")["constraint"] == "schema"


def test_a_schema_that_an_extra_body_replaces_is_not_on_the_record(server, run_scenario, out):
    server.script = lambda body: completion("{}")
    run_scenario(judge_extra_body={"response_format": {"type": "json_object"}})
    assert server.requests[-1]["response_format"] == {"type": "json_object"}
    assert facts(out, "judge")["constraint"] == "none"


@pytest.mark.parametrize(("word", "constraint"), [("maxLength", "plain_schema"), ("json_schema", "none")])
def test_a_real_schema_that_is_refused_gets_a_plainer_form(server, run, out, word, constraint):
    refusal = "Failed to initialize samplers: failed to parse grammar"
    server.on("judge", lambda body: error(400, refusal) if word in json.dumps(body.get("response_format")) else None)
    report = run(limit=2)
    assert report.episodes.scored == 2 and facts(out, "judge")["constraint"] == constraint
    assert any("refused an answer's schema" in note for note in report.notes)


def test_long_descriptions_and_refused_tool_schemas_get_plainer_forms(server, run_one, suite, out):
    def lengthen(environment):
        function = environment["tools"][0]
        function["description"] = "Long. " * 300
        function["parameters"]["properties"]["pattern"] = {"type": "string", "pattern": r"\d+"}

    def azure(body):
        functions = [tool["function"] for tool in body["tools"]]
        if (longest := max(len(function["description"]) for function in functions)) > 1024:
            problem = f"Expected a string with maximum length 1024, but got a string with length {longest} instead."
            return error(400, f"Invalid 'tools[0].function.description': string too long. {problem}")
        return error(500, "JSON schema conversion failed") if "d+" in json.dumps(functions) else None

    edit_json(suite / "environment/RefundDesk.json", lengthen)
    server.on("agent", azure)
    report = run_one(suite=suite)
    assert report.episodes.scored == 1 and adaptations(out)[0] == ["short_descriptions", "plain_tools"]
    (changed,) = (tool["function"] for tool in server.of("agent")[-1]["tools"] if "Long." in json.dumps(tool))
    assert (len(changed["description"]), changed["parameters"]["properties"]["pattern"]) == (1024, {"type": "string"})
    assert any("cut to its limit" in note for note in report.notes)


def test_anthropics_batch_files(run_scenario, tmp_path):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    failures = [{"type": "expired"}, {"type": "errored", "error": overloaded}]

    def reply(request):
        assert request.keys() == {"custom_id", "params"}
        message = MessagesOnly().answer(request["params"], default_answer)
        result = failures.pop() if failures else {"type": "succeeded", "message": message}
        return {"custom_id": request["custom_id"], "result": result}

    def command(batch_dir):
        return run_scenario(judge="batch:judge", judge_api="messages", batch_dir=batch_dir)

    report, rounds = until_done(command, tmp_path / "batch", reply=reply)
    assert (report.episodes.scored, len(rounds)) == (1, 3)


def test_a_name_that_the_list_omits_is_tried(server, run_scenario, out):
    server.script = lambda body: None if body["model"] in ("alias", "judge") else error(400, "Model Not Exist")
    with pytest.raises(InputError, match=r"does not serve agnet. Known: agent.*Model Not Exist"):
        run_scenario(model="agnet")
    assert run_scenario(model="alias").episodes.scored == 1
    server.script = None  # as llama.cpp does
    with pytest.raises(InputError, match=r"does not serve alias.*answers to any name"):
        run_scenario(model="alias", out=out.with_name("other"))


def test_training_takes_its_window_from_whatever_generates():
    engine = SimpleNamespace(llm_engine=SimpleNamespace(model_config=SimpleNamespace(max_model_len=2048)))
    client = SimpleNamespace(get_server_info=lambda: {"model_config": {"max_model_len": 4096}})
    config = SimpleNamespace(get_text_config=lambda: SimpleNamespace(max_position_embeddings=65536))
    parts = {
        "model": SimpleNamespace(config=config),
        "vllm_generation": SimpleNamespace(llm=engine, vllm_client=client),
    }
    modes = [(False, "colocate"), (True, "colocate"), (True, "server")]
    windows = [_window_of(SimpleNamespace(use_vllm=uses, vllm_mode=mode, **parts)) for uses, mode in modes]
    assert windows == [65536, 2048, 4096]


ARGUMENTS = '{"host": "example.test"}'
MARKUP = {
    "hermes": f'<tool_call>\n{{"name": "ping", "arguments": {ARGUMENTS}}}\n</tool_call>',
    "llama3_json": f'{{"name": "ping", "parameters": {ARGUMENTS}}}',
    "openai": f"<|channel|>commentary to=functions.ping <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "qwen3_xml": "<tool_call>\n<function=ping>\n<parameter=host>\nhere\n</parameter>\n</function>\n</tool_call>",
    "mistral": f"[TOOL_CALLS]ping[ARGS]{ARGUMENTS}",
    "glm45": "<tool_call>ping\n<arg_key>host</arg_key>\n<arg_value>example.test</arg_value>\n</tool_call>",
    "glm47": "<tool_call>ping<arg_key>host</arg_key><arg_value>example.test</arg_value></tool_call>",
    "kimi_k2": f"<|tool_call_begin|>functions.ping:0<|tool_call_argument_begin|>{ARGUMENTS}",
    "deepseek_v31": f"<\uff5ctool\u2581call\u2581begin\uff5c>ping<\uff5ctool\u2581sep\uff5c>{ARGUMENTS}",
    "pythonic": '[ping(host="example.test")]',
}


@pytest.mark.parametrize("parser", MARKUP)
def test_the_probe_names_the_parser_that_fits(server, run_one, parser):
    server.on("probe", lambda body: completion(MARKUP[parser]) if "tools" in body else None)
    with pytest.raises(InputError, match=f"read by --tool-call-parser {parser}\\."):
        run_one()


def test_mistrals_markup_is_known_without_its_special_tokens():
    assert parser_for(f"ping{ARGUMENTS}") == parser_for(f'[{{"name": "ping", "arguments": {ARGUMENTS}}}]') == "mistral"


def test_no_parser_is_named_for_markup_that_none_reads():
    assert parser_for("<use>ping</use>") is None
