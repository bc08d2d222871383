"""The scripted models as streams in each API, and a gateway on loopback that gives up on silent requests."""

import asyncio
import json

from aiohttp import web

from tests.scripted import default_answer, role_of
from tests.scripted_apis import MessagesOnly, ResponsesOnly

PATHS = {"chat": "/chat/completions", "messages": "/messages", "responses": "/responses"}


def pieces(text, size=5):
    return [text[start : start + size] for start in range(0, len(text), size)]


def chunk(delta, reason=None):
    return {"model": "agent", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}], "usage": None}


def chat_events(answer, has_usage=True):
    """As vLLM and llama.cpp write them."""
    (choice,) = answer["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{name: piece} for name in ("reasoning", "content") for piece in pieces(message.get(name) or "")]
    for index, call in enumerate(message.get("tool_calls", [])):
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": call["function"]["name"]}}]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    counts = [{"choices": [], "usage": answer["usage"]}] if has_usage else []
    events = [*map(chunk, deltas), chunk({}, choice["finish_reason"]), *counts]
    return [*(event | {"model": answer.get("model")} for event in events), "[DONE]"]


def messages_events(answer):
    opening = {"content": [], "stop_reason": None, "usage": answer["usage"] | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": answer | opening}, {"type": "ping"}]
    for index, block in enumerate(answer["content"]):
        blank = {
            name: {} if name == "input" else "" for name in block.keys() & {"text", "thinking", "signature", "input"}
        }
        deltas = [
            {"type": f"{name}_delta", name: each}
            for name in ("text", "thinking")
            for each in pieces(block.get(name, ""))
        ]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        if block.get("input"):
            deltas += [
                {"type": "input_json_delta", "partial_json": each} for each in pieces(json.dumps(block["input"]))
            ]
        events.append({"type": "content_block_start", "index": index, "content_block": block | blank})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    counts = {"output_tokens": answer["usage"]["output_tokens"], "input_tokens": None}
    events.append({"type": "message_delta", "delta": {"stop_reason": answer["stop_reason"]}, "usage": counts})
    return [*events, {"type": "message_stop"}]


def responses_events(answer):
    events = [{"type": "response.created", "response": {"status": "in_progress", "output": [], "error": None}}]
    events += [{"type": "response.output_item.done", "item": item} for item in answer["output"]]
    return [*events, {"type": "response.completed", "response": answer}]


async def write_stream(request, events, pause=0.0, breaks=False):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    await response.write(b": keep-alive\n\n")
    for event in events:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        await response.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n".encode())
        await asyncio.sleep(pause)
    if breaks:
        request.transport.close()
    return response


class Service:
    """One API at its own URL, plain or streamed. `gate(request, body)` may answer first, as a gateway would."""

    def __init__(self, server, api="chat"):
        self.api, self.url = api, server.url.replace("/v1", f"/{api}/v1")
        self.models, self.gate, self.spoil = default_answer, None, lambda events, body: events
        self.bodies, self.headers = [], []
        server.routes[f"/{api}/v1{PATHS[api]}"] = self._handle

    @property
    def options(self):
        return {"base_url": self.url, "api": self.api}

    def answer(self, body):
        speaker = {"messages": MessagesOnly(), "responses": ResponsesOnly()}.get(self.api)
        return (speaker.answer(body, self.models) if speaker else self.models(body)) | {"model": body["model"]}

    def events(self, body):
        answer = self.answer(body)
        if self.api == "chat":
            return chat_events(answer, has_usage=body.get("stream_options") == {"include_usage": True})
        return {"messages": messages_events, "responses": responses_events}[self.api](answer)

    async def _handle(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(request.headers)
        early = await self.gate(request, body) if self.gate else None
        if early is not None:
            return early
        if body.get("stream"):
            return await write_stream(request, self.spoil(self.events(body), body))
        return web.json_response(self.answer(body))


def is_trial(body):
    return any(words in json.dumps(body) for words in ("This is a trial", "Answer in JSON."))


def is_agents(body):
    return role_of(body) == "agent"


def dropping(how, after=0.0):
    """A gateway that drops every plain request but the probe's short ones."""

    async def gate(request, body):
        if body.get("stream") or is_trial(body):
            return None
        await asyncio.sleep(after)
        if isinstance(how, int):
            return web.Response(status=how, text="<html>A timeout occurred</html>")
        getattr(request.transport, how)()
        return web.Response()

    return gate
