"""The proxy's side of Chat Completions."""

import json
from collections.abc import Iterator

from ....core.messages import Message, Reply, message_from, parseable, reasoning_of
from ....providers.wire.api import Json
from ....providers.wire.chat import ChatApi
from ...session import Session
from .proxy import Proxy


class ChatProxy(Proxy):
    api = ChatApi()
    kept = ("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format")

    def prompt(self, body: Json) -> list[Message]:
        return list(body["messages"])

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
