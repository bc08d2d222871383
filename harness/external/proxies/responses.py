"""The proxy's side of Responses."""

import itertools
from collections.abc import Iterator
from typing import Any

from ....core.messages import Message, Reply, parseable, text_of
from ....environments.unparsed_calls import READ_FROM_TEXT
from ....providers.wire.api import Json
from ....providers.wire.responses import ResponsesApi, items_of
from ...session import Session
from .proxy import Proxy, event

BLANKS: dict[str, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}  # filled by later events


class ResponsesProxy(Proxy):
    """Few servers know namespaces of tools, so the model is shown each member as NAMESPACE__NAME."""

    api = ResponsesApi()
    kept = (
        *("instructions", "input", "tools", "tool_choice", "parallel_tool_calls"),
        *("text", "include", "store", "previous_response_id"),
    )

    def prompt(self, body: Json) -> list[Message]:
        given = body["input"]
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        system = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        return system + [item for item in items if "role" in item]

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
