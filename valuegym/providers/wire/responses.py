"""OpenAI's Responses API."""

from collections.abc import Sequence

from ...core.messages import Message, text_of
from ..faults import classify
from .api import Api, Json, chat_completion, with_calls_replaced

FINISH_REASONS = {"completed": "stop", "max_output_tokens": "length", "incomplete": "length"}
OWN_ITEMS = "output_items"  # among a reply's extras: its output as it came, if it holds more than text and calls


class ResponsesApi(Api):
    name = "responses"
    title = "Responses"
    path = "/responses"
    format_field = "text"
    fewest_tokens = 16

    def encode(
        self,
        messages: list[Message],
        tools: Sequence[Message] = (),
        tool_choice: str | None = None,
        response_format: Json | None = None,
    ) -> Json:
        # The server keeps nothing, so its reasoning has to come to us, and go back with the next request.
        body: Json = {"store": False, "include": ["reasoning.encrypted_content"]}
        body["input"] = [item for message in messages for item in _items(message)]
        if tools:  # unless it is told otherwise, this API holds calls to their schemas
            body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in tools]
            body["tool_choice"] = tool_choice
        if response_format:
            body["text"] = {"format": {"type": "json_schema", **response_format["json_schema"]}}
        return body

    def token_limit(self, tokens: int, chat_name: str) -> Json:
        return {"max_output_tokens": tokens}

    def as_chat(self, answer: Json) -> Json:
        if answer.get("error"):
            raise classify(200, answer)
        status = answer.get("status") or "completed"
        if status == "completed" and any(item.get("status") == "incomplete" for item in answer["output"]):
            status = "incomplete"
        reason = (answer.get("incomplete_details") or {}).get("reason") or status
        said, thoughts = items_of(answer, "message"), items_of(answer, "reasoning")
        message = {
            "content": text_of([part.get("text") or part.get("refusal") for item in said for part in item["content"]]),
            "reasoning": text_of([item.get("content") or item.get("summary") for item in thoughts]) or None,
            "tool_calls": [{"id": item.get("call_id"), "function": item} for item in items_of(answer, "function_call")],
        }
        if thoughts or any(item.get("phase") for item in said):
            message[OWN_ITEMS] = answer["output"]
        usage = answer.get("usage")
        if usage:
            usage = usage | {"prompt_tokens_details": usage.get("input_tokens_details")}
        return chat_completion(answer, message, FINISH_REASONS.get(reason, reason), usage)


def items_of(answer: Json, kind: str) -> list[Json]:
    return [item for item in answer["output"] if item["type"] == kind]


def _items(message: Message) -> list[Json]:
    text = text_of(message.get("content"))
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}]
    if message["role"] != "assistant":
        return [{"role": message["role"], "content": text}]
    said = [{"type": "message", "role": "assistant", "content": text}] if text else []
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls") or []
    ]
    own = [_as_input(item) for item in message.get(OWN_ITEMS, said)]
    return with_calls_replaced(own, "function_call", calls)


def _as_input(item: Json) -> Json:
    """OpenAI refuses a reasoning item's `status`, and nulls."""
    refused = ("status",) if item["type"] == "reasoning" else ()
    return {key: value for key, value in item.items() if value is not None and key not in refused}
