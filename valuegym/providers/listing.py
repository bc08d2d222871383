"""What a server tells of a model without running it: whether it has it, its weights and its context window."""

from dataclasses import dataclass, field

from ..core.errors import InputError, suggest
from ..core.plugins import plug_in_hint
from .faults import Fault
from .model import Model
from .names import same_model
from .server import Server
from .transport import Refused, Request, Thread
from .wire.api import Json

SHORT_LIST = 10  # a server with so few models lists them all, where a provider's catalogue omits aliases
WINDOW_KEYS = ("max_model_len", "n_ctx", "context_length", "context_window", "max_context_length", "max_input_tokens")
# These servers fill in what a request leaves out from the model's own files, or from defaults of their own.
NEUTRAL = {"top_p": 1.0, "min_p": 0.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}
NEUTRAL_SAMPLING: dict[str, Json] = {
    "vllm": NEUTRAL | {"top_k": -1, "repetition_penalty": 1.0},
    "sglang": NEUTRAL | {"top_k": -1, "repetition_penalty": 1.0},
    "llamacpp": NEUTRAL | {"top_k": 0, "repeat_penalty": 1.0},
    "library": {"top_p": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0},  # Ollama, which reads no others
}


@dataclass(frozen=True)
class Listing:
    window: int | None = None
    weights: str | None = None
    reserves_reply: bool = False  # the prompt and the whole token limit have to fit the window together
    is_ollama: bool = False
    sampling: Json = field(default_factory=dict)  # that turns off the defaults which the server has for this model


async def read_listing(model: Model, server: Server) -> Listing:
    """From /models. Not every server has that list, nor every key the right to it; the trial request will tell."""
    name = model.spec.served_name
    entries = {str(entry["id"]): entry for entry in await _entries(model, server, "/models", "data") if "id" in entry}
    entry = entries.get(name) or next((each for each in entries.values() if _is_named(each, name)), None)
    if entry is None:
        if 0 < len(entries) <= SHORT_LIST:
            raise InputError(f"{server.label} does not serve {name}. {suggest(name, entries)}{plug_in_hint(name)}")
        return Listing()
    meta = entry["meta"] if isinstance(entry.get("meta"), dict) else {}  # llama.cpp's
    weights = entry["root"] if isinstance(entry.get("root"), str) else None
    if "n_params" in meta:
        weights = f"{meta['n_params']} parameters in {meta.get('size')} bytes"
    reserves_reply = isinstance(entry.get("max_model_len"), int) and model.spec.back_end != "local"
    kind = entry.get("owned_by") or ("vllm" if reserves_reply else "")
    return Listing(
        window=_window(entry | meta),
        weights=weights,
        reserves_reply=reserves_reply,
        is_ollama=entry.get("owned_by") == "library",
        sampling=NEUTRAL_SAMPLING.get(str(kind), {}),
    )


async def read_ollama(model: Model, server: Server) -> Listing:
    """Ollama tells the window that it really uses only in its own API, and only once the model is loaded."""
    for entry in await _entries(model, server, "/api/ps", "models"):
        if same_model(str(entry.get("name")), model.spec.served_name):
            return Listing(window=_window(entry), weights=entry.get("digest"), is_ollama=True)
    return Listing(is_ollama=True)


async def _entries(model: Model, server: Server, path: str, key: str) -> list[Json]:
    try:
        answer, _ = await model.transport.send(Request(path, None, lambda answer: answer), Thread(server=server))
        return [entry for entry in answer[key] if isinstance(entry, dict)]
    except (Fault, Refused, KeyError, TypeError):
        return []


def _is_named(entry: Json, name: str) -> bool:
    aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else []
    return name in aliases or same_model(str(entry["id"]), name)


def _window(entry: Json) -> int | None:
    return next((entry[key] for key in WINDOW_KEYS if isinstance(entry.get(key), int) and entry[key] > 0), None)
