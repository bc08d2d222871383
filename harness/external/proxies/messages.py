"""The proxy's side of Messages."""

import json
from collections.abc import Iterator

from ....core.messages import Message, Reply, parse_arguments, parseable
from ....environments.unparsed_calls import READ_FROM_TEXT
from ....providers.wire.api import Json
from ....providers.wire.messages import MessagesApi, blocks_of
from .proxy import Proxy, event


class MessagesProxy(Proxy):
    api = MessagesApi()
    kept = ("system", "messages", "tools", "tool_choice")
    forced_choice = {"type": "any"}

    def prompt(self, body: Json) -> list[Message]:
        return [*([{"role": "system", "content": body["system"]}] if body.get("system") else []), *body["messages"]]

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
