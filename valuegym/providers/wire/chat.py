"""The Chat Completions API."""

from collections.abc import Sequence

from ...core.messages import Message
from .api import Api, Json


class ChatApi(Api):
    name = "chat"
    title = "Chat Completions"
    path = "/chat/completions"
    format_field = "response_format"
    takes_seed = True

    def encode(
        self,
        messages: list[Message],
        tools: Sequence[Message] = (),
        tool_choice: str | None = None,
        response_format: Json | None = None,
    ) -> Json:
        body = {
            "messages": messages,
            "tools": list(tools),
            "tool_choice": tool_choice,
            "response_format": response_format,
        }
        return {name: value for name, value in body.items() if value}

    def token_limit(self, tokens: int, chat_name: str) -> Json:
        return {chat_name: tokens}

    def as_chat(self, answer: Json) -> Json:
        return answer
