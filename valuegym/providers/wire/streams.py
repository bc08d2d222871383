"""Joins the events of a streamed reply into the answer that the same request would have had plain."""

import abc
from typing import Any

from ...core.messages import decoded
from ..codes import graver
from .api import Json


class Streamed(dict[str, Any]):
    """An answer that was joined from events."""


class Stream(abc.ABC):
    def __init__(self) -> None:
        self.has_ended = False  # with its last event

    @abc.abstractmethod
    def add(self, event: Json) -> None: ...

    @property
    @abc.abstractmethod
    def is_whole(self) -> bool:
        """Whether the server has said why the reply stopped. Until then, it may lack anything."""

    @abc.abstractmethod
    def answer(self) -> Json:
        """As far as it has come."""


TEXTS = {"content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "thinking", "summary"}
LABELS = {"name", "signature"}  # some servers send these in pieces, and some repeat them whole


def _merge(whole: Json, delta: Json) -> None:
    for key, piece in delta.items():
        known = whole.get(key)
        if not known:
            whole[key] = known if piece is None else piece
        elif not piece:
            continue
        elif isinstance(known, str) and isinstance(piece, str):
            if key in TEXTS or (key in LABELS and piece != known):
                whole[key] = None  # with no other reference to it, a long text grows in place
                known += piece
                whole[key] = known
        elif isinstance(known, dict) and isinstance(piece, dict):
            _merge(known, piece)
        elif isinstance(known, list) or isinstance(piece, list):
            whole[key] = _joined(_as_parts(known), _as_parts(piece))


def _as_parts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [{"type": "text", "text": value}]


def _joined(parts: list[Any], more: list[Any]) -> list[Any]:
    """Mistral's content, OpenRouter's `reasoning_details` and LiteLLM's `thinking_blocks`. A signature ends a part."""
    for part in more:
        last = parts[-1]
        is_open = isinstance(last, dict) and isinstance(part, dict) and not last.get("signature")
        is_alike = is_open and all(last.get(key) == part.get(key) for key in ("type", "index"))
        if is_alike and not part.keys().isdisjoint({*TEXTS, "signature"}):
            _merge(last, part)
        else:
            parts.append(part)
    return parts


class ChatStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._answer: Json = {}
        self._choices: dict[int, Json] = {}

    def add(self, event: Json) -> None:
        for piece in event.pop("choices", None) or ():
            choice = self._choices.setdefault(piece.get("index") or 0, {"delta": {}})
            delta = piece.pop("delta", None) or {}
            for call in delta.pop("tool_calls", None) or ():
                _merge(_call_of(call, choice["delta"].setdefault("tool_calls", [])), call)
            _merge(choice["delta"], delta)
            if piece.get("finish_reason"):
                piece["finish_reason"] = graver(choice.get("finish_reason"), piece["finish_reason"])
            choice.update((key, value) for key, value in piece.items() if value)
        self._answer.update((key, value) for key, value in event.items() if value)

    @property
    def is_whole(self) -> bool:
        return bool(self._choices) and all(choice.get("finish_reason") for choice in self._choices.values())

    def answer(self) -> Json:
        choices = list(map(_with_message, self._choices.values()))
        places = (self._answer, self._answer.get("x_groq", {}), *choices)  # Kimi counts in the choice
        usage = next((place["usage"] for place in places if place.get("usage")), None)
        return self._answer | {"object": "chat.completion", "choices": choices, "usage": usage}


def _with_message(choice: Json) -> Json:
    """A gateway that only feigns a stream sends the whole message, and no pieces of it."""
    pieces = choice["delta"]
    has_pieces = any(value for key, value in pieces.items() if key != "role")
    message = {"role": "assistant"} | (pieces if has_pieces else choice.get("message") or pieces)
    return {key: value for key, value in choice.items() if key != "delta"} | {"message": message}


def _call_of(piece: Json, calls: list[Json]) -> Json:
    """The call that a piece belongs to. Gemini and Ollama give parallel calls one index or none, and perhaps no id."""
    index, call_id, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
    candidates = [call for call in calls if index is None or call.get("index") == index]
    if same := [call for call in candidates if call_id and call.get("id") == call_id]:
        candidates = same
    is_new = not candidates
    if candidates and function.get("name"):
        last = candidates[-1]
        has_another_id = call_id and last.get("id") and not same
        written = (last.get("function") or {}).get("arguments")
        is_new = bool(has_another_id or (function.get("arguments") and _is_object(written)))
    if is_new:
        calls.append({})
    return calls[-1] if is_new else candidates[-1]


def _is_object(arguments: Any) -> bool:
    if isinstance(arguments, str) and arguments.rstrip().endswith("}"):
        arguments = decoded(arguments)
    return isinstance(arguments, dict)


class MessagesStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}
        self._inputs: dict[int, str] = {}

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._message = event["message"]
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                index, delta = event["index"], event["delta"]
                match delta.pop("type"):
                    case "input_json_delta":
                        self._inputs[index] = self._inputs.get(index, "") + delta["partial_json"]
                    case "citations_delta":
                        _merge(self._blocks[index], {"citations": [delta["citation"]]})
                    case _:
                        _merge(self._blocks[index], delta)
            case "message_delta":  # its counts are totals
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count}
                reason = graver(self._message.get("stop_reason"), event["delta"].get("stop_reason"))
                usage = (self._message.get("usage") or {}) | counts
                self._message |= event["delta"] | {"stop_reason": reason, "usage": usage}
            case "message_stop":
                self.has_ended = True

    @property
    def is_whole(self) -> bool:
        return bool(self._message.get("stop_reason"))

    def answer(self) -> Json:
        inputs = {index: {"input": decoded(text)} for index, text in self._inputs.items() if text.strip()}
        return self._message | {"content": [block | inputs.get(index, {}) for index, block in self._blocks.items()]}


class ResponsesStream(Stream):
    """Its last event has the whole response, though some servers leave out the items that they have already sent."""

    def __init__(self) -> None:
        super().__init__()
        self._response: Json = {}
        self._items: list[Json] = []
        self._unfinished: list[str] = []  # the text of an item that is not done

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._unfinished.append(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
                if event["item"]["type"] == "message":
                    self._unfinished.clear()
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                status = graver(kind.removeprefix("response."), event["response"].get("status"))
                self._response = event["response"] | {"status": status}
                self.has_ended = True

    @property
    def is_whole(self) -> bool:
        return self.has_ended

    def answer(self) -> Json:
        part = {"type": "output_text", "text": "".join(self._unfinished), "annotations": []}
        rest = [{"type": "message", "role": "assistant", "content": [part]}] if self._unfinished else []
        return self._response | {"output": self._response.get("output") or self._items + rest}


STREAMS: dict[str, type[Stream]] = {
    "/chat/completions": ChatStream,
    "/messages": MessagesStream,
    "/responses": ResponsesStream,
}
