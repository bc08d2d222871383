"""The Messages API."""

import json
from collections.abc import Iterator

from ...core.messages import Message, Reply, text_of
from ..model import Model, Thread
from .api import Api, Json, chat_shaped, event

FINISH_REASONS = {"model_context_window_exceeded": "length", "refusal": "content_filter", "tool_use": "tool_calls"}


class MessagesApi(Api):
    title, path = "Messages", "/messages"
    kept = ("system", "messages", "tools", "tool_choice")
    forced_choice = {"type": "any"}

    def trial(self, question: str, function: Json) -> Json:
        tool = {"name": function["name"], "description": function["description"]}
        tools = [tool | {"input_schema": function["parameters"]}]
        return {"messages": [{"role": "user", "content": question}], "tools": tools}

    def sampling(self, model: Model, thread: Thread, body: Json, max_tokens: int) -> Json:
        return {"temperature": model.spec.temperature, "max_tokens": max_tokens}

    def prompt(self, body: Json) -> list[Message]:
        return [*([{"role": "system", "content": body["system"]}] if body.get("system") else []), *body["messages"]]

    def as_chat(self, answer: Json) -> Json:
        if usage := answer.get("usage"):  # its input tokens leave out those of the cache
            cached, stored = (usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
            prompt_tokens = (usage.get("input_tokens") or 0) + cached + stored
            usage = usage | {"prompt_tokens": prompt_tokens, "prompt_tokens_details": {"cached_tokens": cached}}
        calls = [
            {"id": use.get("id"), "function": {"name": use["name"], "arguments": json.dumps(use.get("input") or {})}}
            for use in _blocks(answer, "tool_use")
        ]
        reasoning = text_of([block["thinking"] for block in _blocks(answer, "thinking")])
        reason = answer.get("stop_reason") or ""
        return chat_shaped(
            text_of(_blocks(answer, "text")), reasoning, calls, FINISH_REASONS.get(reason, reason), usage
        )

    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        for use, call in zip(_blocks(answer, "tool_use"), reply.calls, strict=True):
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


def _blocks(answer: Json, kind: str) -> list[Json]:
    return [block for block in answer["content"] if block["type"] == kind]
