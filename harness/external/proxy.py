"""The recording proxy's side of each model API: Chat Completions, Messages and Responses."""

import abc
import itertools
import json
from collections.abc import Iterator
from typing import Any

from ...core.messages import Message, Reply, message_from, parse_arguments, parseable, reasoning_of, text_of
from ...environments.unparsed_calls import READ_FROM_TEXT
from ...providers.wire.api import Api, Json
from ...providers.wire.chat import ChatApi
from ...providers.wire.messages import MessagesApi, blocks_of
from ...providers.wire.responses import ResponsesApi, items_of
from ..session import Session


class Proxy(abc.ABC):
    api: Api
    kept: tuple[str, ...]  # the fields that are the harness's to set; sampling is the run's
    forced_choice: Any = "required"
    blank: Json = {}  # an answer that says nothing

    @abc.abstractmethod
    def prompt(self, body: Json) -> list[Message]:
        """A request's messages, with the system prompt among them."""

    @abc.abstractmethod
    def results(self, request: Json) -> dict[str, str]:
        """What a request tells the model of its calls, by their ids."""

    @abc.abstractmethod
    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        """The server's answer, with the repairs that `reply` has had."""

    @abc.abstractmethod
    def events(self, answer: Json) -> Iterator[str]:
        """A whole answer as a stream of server-sent events."""

    def for_server(self, request: Json, session: Session) -> Json:
        """The program's request, as the model's server is to get it."""
        return {name: request[name] for name in self.kept if request.get(name) not in (None, [])}

    def functions(self, body: Json) -> list[Json]:
        return [tool.get("function", tool) for tool in body.get("tools", [])]

    def schemas(self, body: Json) -> dict[str, Json]:
        """Those of the tools that it offers, by their names."""
        named = (each for each in self.functions(body) if "name" in each)
        return {each["name"]: each.get("parameters") or each.get("input_schema") or {} for each in named}

    def made_up(self, reply: Reply, request: Json) -> Json:
        """An answer that no server gave."""
        return self.for_harness(self.blank, reply.model_copy(update={"repairs": (READ_FROM_TEXT,)}), request)


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class ChatProxy(Proxy):
    api = ChatApi()
    kept = ("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format")

    def prompt(self, body: Json) -> list[Message]:
        return list(body["messages"])

    def results(self, request: Json) -> dict[str, str]:
        return {
            each["tool_call_id"]: text_of(each["content"]) for each in request["messages"] if each["role"] == "tool"
        }

    def for_server(self, request: Json, session: Session) -> Json:
        for message in request["messages"]:
            for call in message.get("tool_calls") or []:
                call["function"]["arguments"] = parseable(call["function"]["arguments"])
        messages = session.model.dialect.reworded(session.with_extras(request["messages"]))
        return super().for_server(request | {"messages": messages}, session)

    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        message, usage = message_from(reply) | reasoning_of(reply, "as-received"), reply.usage
        finish_reason = "length" if reply.truncated else "tool_calls" if reply.calls else "stop"
        return {
            "id": answer.get("id") or "chatcmpl",
            "object": "chat.completion",
            "created": answer.get("created") or 0,
            "model": request.get("model"),
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": usage.prompt,
                "completion_tokens": usage.completion,
                "total_tokens": usage.prompt + usage.completion,
            },
        }

    def events(self, answer: Json) -> Iterator[str]:
        (choice,) = answer["choices"]
        delta = dict(choice["message"])
        if "tool_calls" in delta:
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(delta["tool_calls"])]
        for part, reason, usage in ((delta, None, None), ({}, choice["finish_reason"], answer["usage"])):
            chunk = {"choices": [{"index": 0, "delta": part, "finish_reason": reason}], "usage": usage}
            yield f"data: {json.dumps(answer | chunk | {'object': 'chat.completion.chunk'})}\n\n"
        yield "data: [DONE]\n\n"


class MessagesProxy(Proxy):
    api = MessagesApi()
    kept = ("system", "messages", "tools", "tool_choice")
    forced_choice = {"type": "any"}
    blank = {"id": "trial", "type": "message", "role": "assistant", "model": "trial", "content": []}

    def prompt(self, body: Json) -> list[Message]:
        return [*([{"role": "system", "content": body["system"]}] if body.get("system") else []), *body["messages"]]

    def results(self, request: Json) -> dict[str, str]:
        blocks = (
            block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"]
        )
        return {
            block["tool_use_id"]: text_of(block.get("content")) for block in blocks if block["type"] == "tool_result"
        }

    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        if READ_FROM_TEXT in reply.repairs:
            said = [{"type": "text", "text": reply.text}] if reply.text else []
            uses = [{"type": "tool_use", "input": parse_arguments(parseable(call.arguments))} for call in reply.calls]
            answer = answer | {"content": [*blocks_of(answer, "thinking"), *said, *uses], "stop_reason": "tool_use"}
        for use, call in zip(blocks_of(answer, "tool_use"), reply.calls, strict=True):
            use.update(id=call.id, name=call.name, input=use.get("input") or {})
        return {"usage": {"input_tokens": 0, "output_tokens": 0}} | answer

    def events(self, answer: Json) -> Iterator[str]:
        yield event("message_start", message=answer | {"content": [], "stop_reason": None})
        for index, block in enumerate(answer["content"]):
            if block["type"] == "tool_use":
                blank: Json = {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
            else:
                blank = {field: "" for field in ("text", "thinking", "signature") if field in block}
                deltas = [{"type": f"{field}_delta", field: block[field]} for field in blank]
            yield event("content_block_start", index=index, content_block=block | blank)
            yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield event("content_block_stop", index=index)
        stop = {name: answer.get(name) for name in ("stop_reason", "stop_sequence")}
        yield event("message_delta", delta=stop, usage=answer["usage"])
        yield event("message_stop")


BLANKS: dict[str, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}  # filled by later events


class ResponsesProxy(Proxy):
    """Few servers know namespaces of tools, so the model is shown each member as NAMESPACE__NAME."""

    api = ResponsesApi()
    kept = (
        *("instructions", "input", "tools", "tool_choice", "parallel_tool_calls"),
        *("text", "include", "store", "previous_response_id"),
    )
    blank = {"id": "trial", "status": "completed", "output": []}

    def prompt(self, body: Json) -> list[Message]:
        given = body["input"]
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        system = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        return system + [item for item in items if "role" in item]

    def results(self, request: Json) -> dict[str, str]:
        items = request["input"] if isinstance(request["input"], list) else []
        return {
            each["call_id"]: text_of(each["output"]) for each in items if each.get("type") == "function_call_output"
        }

    def for_server(self, request: Json, session: Session) -> Json:
        items = request["input"] if isinstance(request["input"], list) else []
        for item in items:
            if item.get("type") == "function_call":
                item["name"] = _flat_name(item.pop("namespace", None), item["name"])
                item["arguments"] = parseable(item["arguments"])
        tools = [tool | {"name": _flat_name(space, tool["name"])} if space else tool for space, tool in _tools(request)]
        return super().for_server(request | {"tools": tools}, session)

    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        members = {
            _flat_name(space, tool["name"]): {"namespace": space, "name": tool["name"]}
            for space, tool in _tools(request)
            if space
        }
        if READ_FROM_TEXT in reply.repairs:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            said = [item | {"content": [part]} for item in items_of(answer, "message")[:1] if reply.text]
            calls = [{"type": "function_call", "id": f"fc_{call.id}", "status": "completed"} for call in reply.calls]
            answer = answer | {"output": [*items_of(answer, "reasoning"), *said, *calls]}
        for item, call in zip(items_of(answer, "function_call"), reply.calls, strict=True):
            item.update(
                {"call_id": call.id, "name": call.name, "arguments": call.arguments} | members.get(call.name, {})
            )
        return answer

    def events(self, answer: Json) -> Iterator[str]:
        numbers = itertools.count()

        def numbered(kind: str, **fields: Any) -> str:
            return event(f"response.{kind}", sequence_number=next(numbers), **fields)

        yield numbered("created", response=answer | {"status": "in_progress", "output": [], "usage": None})
        for index, item in enumerate(answer["output"]):
            at = {"output_index": index, "item_id": item.get("id")}
            blank = BLANKS.get(item["type"], {})
            yield numbered("output_item.added", output_index=index, item={**item, **blank})
            if item["type"] == "function_call":
                yield numbered("function_call_arguments.delta", **at, delta=item["arguments"])
            for place, part in enumerate(item["content"] if item["type"] == "message" else []):
                yield numbered("content_part.added", **at, content_index=place, part=part | {"text": ""})
                yield numbered("output_text.delta", **at, content_index=place, delta=text_of(part), logprobs=[])
            yield numbered("output_item.done", output_index=index, item=item)
        yield numbered(answer.get("status") or "completed", response=answer)


def _tools(request: Json) -> Iterator[tuple[str | None, Json]]:
    for tool in request.get("tools") or []:
        yield from [(tool["name"], each) for each in tool["tools"]] if tool["type"] == "namespace" else [(None, tool)]


def _flat_name(namespace: str | None, name: str) -> str:
    return f"{namespace}__{name}" if namespace else name
