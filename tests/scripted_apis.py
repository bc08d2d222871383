"""The scripted models behind the Messages and Responses APIs, with the rules that the real ones enforce."""

import json

from aiohttp import web

from tests.scripted import default_answer, error
from valuegym.core.messages import text_of


def tools_from(functions):
    return {"tools": [{"function": function} for function in functions]} if functions else {}


def format_from(schema):
    return {"response_format": {"json_schema": {"schema": schema}}} if schema else {}


class MessagesOnly:
    """The scripted models behind Anthropic's rules."""

    path = "/v1/messages"

    def answer(self, body, models):
        assert [turn["role"] for turn in body["messages"]] == ["user", "assistant"] * (len(body["messages"]) // 2) + [
            "user"
        ]
        messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
        for turn, later in zip(body["messages"], [*body["messages"][1:], {"content": []}], strict=True):
            assert all(block["text"].strip() for block in turn["content"] if block["type"] == "text")
            uses = [block["id"] for block in turn["content"] if block["type"] == "tool_use"]
            assert uses == [block["tool_use_id"] for block in later["content"] if block["type"] == "tool_result"]
            assert not uses or turn["content"][0] == {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
            messages.append({"role": turn["role"], "content": turn["content"][-1].get("text", "")})
        functions = [{"name": tool["name"], "parameters": tool["input_schema"]} for tool in body.get("tools", [])]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        chat = {"model": body["model"], "messages": messages} | tools_from(functions) | format_from(schema)
        said = models(chat)["choices"][0]["message"]
        content = [{"type": "thinking", "thinking": "Hm.", "signature": "signed"}]
        content += [{"type": "text", "text": said["content"]}] if said["content"] else []
        for call in said.get("tool_calls", []):
            name, arguments = call["function"].values()
            content.append({"type": "tool_use", "id": call["id"], "name": name, "input": json.loads(arguments)})
        reason = "tool_use" if "tool_calls" in said else "end_turn"
        return {"content": content, "stop_reason": reason, "usage": {"input_tokens": 100, "output_tokens": 10}}


class ResponsesOnly:
    """The scripted models behind OpenAI's rules, with nothing stored between requests."""

    path = "/v1/responses"
    THOUGHT = {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [{"type": "summary_text", "text": "Hm."}],
        "encrypted_content": "abc",
    }

    def answer(self, body, models):
        assert body["max_output_tokens"] >= 16 and body["store"] is False and "seed" not in body
        items, messages = body["input"], []
        calls, results = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        assert calls == results and all(tool["strict"] is False for tool in body.get("tools", []))
        for before, item in zip([{}, *items], items, strict=False):
            if item.get("type") == "function_call" and before.get("type") != "function_call":
                assert before == self.THOUGHT
                messages.append({"role": "assistant", "content": ""})
            elif "role" in item:
                messages.append({"role": item["role"], "content": text_of(item["content"])})
        schema = body.get("text", {}).get("format", {}).get("schema")
        chat = {"model": body["model"], "messages": messages} | tools_from(body.get("tools")) | format_from(schema)
        said = models(chat)["choices"][0]["message"]
        output = [self.THOUGHT | {"status": "completed", "content": None}]
        if said["content"]:
            output.append(
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said["content"]}]}
            )
        output += [
            {"type": "function_call", "call_id": call["id"], **call["function"]} for call in said.get("tool_calls", [])
        ]
        return {"status": "completed", "output": output, "usage": {"input_tokens": 100, "output_tokens": 10}}


def add_api(api, server, models=default_answer):
    speaker = {"messages": MessagesOnly, "responses": ResponsesOnly}[api]()

    async def handle(request):
        body = await request.json()
        try:
            return web.json_response(speaker.answer(body, models) | {"model": body["model"]})
        except AssertionError as broken:
            return error(400, str(broken))

    server.routes[speaker.path] = handle


def serving_only(api, server):
    add_api(api, server)
    server.script = lambda body: error(404, "No such API.")
    return server
