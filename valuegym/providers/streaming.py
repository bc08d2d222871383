"""When a model's replies are streamed.

Servers parse tool calls with other code when they stream, and that code has faults of its own. So a request is plain
until something shows that it cannot be: the server says that it only streams, or a gateway drops it for its silence.
"""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from .faults import Fault
from .options import StreamMode

OF_STREAMING = re.compile(r"(?<![a-z])stream", re.IGNORECASE)  # and not "upstream"
SHORTEST_SILENCE = 0.2  # seconds. A connection that breaks sooner was not dropped for being silent.
RESCUES = 3  # requests that only a stream got through, after which all are streamed
SPOILS_CALLS = (
    "A gateway drops its long replies, and its server's streamed tool calls differ from its plain ones, so requests "
    "with tools are not streamed. Mend either, or add --stream always."
)
log = logging.getLogger("valuegym")


@dataclass
class Tries:
    """What has become of one request so far."""

    streams: bool | None = None  # whatever is usual for its model
    drops: int = 0
    silence: float = 0.0  # after which it was last dropped
    is_demanded: bool = False  # the server refused it plain


class Streaming:
    """What one model's requests have shown."""

    def __init__(self, name: str, mode: StreamMode) -> None:
        self.mode = mode
        self.reason = "--stream always" if mode == "always" else ""  # why every request is streamed, once that is so
        self.notes: list[str] = []
        self.keeps_calls: Callable[[], Awaitable[bool]] | None = None  # streams the probe's call, and compares
        self._name = name
        self._asks_for_usage = True
        self._is_refused = self._spoils_calls = False
        self._longest_plain = 0.0  # the seconds of a reply that came whole
        self._rescued = 0
        self._checking = asyncio.Lock()

    @property
    def facts(self) -> dict[str, Any]:
        return {"streamed_because": self.reason or None}

    def body_for(self, path: str, body: dict[str, Any], tries: Tries) -> dict[str, Any]:
        """The body of a request's next try."""
        is_usual = bool(self.reason) and not (self._spoils_calls and "tools" in body)
        if not (is_usual if tries.streams is None else tries.streams):
            return body
        asks_for_usage = self._asks_for_usage and path == "/chat/completions"  # the other APIs always give it
        return {"stream": True} | ({"stream_options": {"include_usage": True}} if asks_for_usage else {}) | body

    async def tries_another_way(self, fault: Fault, sent: dict[str, Any], tries: Tries) -> bool:
        """Whether the fault is one of the way in which the request was sent, which its next try avoids."""
        is_refusal = fault.kind == "rejected" and OF_STREAMING.search(str(fault)) is not None
        if sent.get("stream"):
            if is_refusal and "stream_options" in sent and re.search("stream_options|include_usage", str(fault)):
                self._asks_for_usage = False
                return True
            if is_refusal and tries.streams and tries.drops:
                self._is_refused, tries.streams = True, False
                return True
            if tries.drops and fault.kind == "unavailable":  # so it was the server that failed, and no gateway
                tries.streams, tries.drops = None, 0
            return False
        if self.mode != "auto" or self._is_refused or tries.streams is False:
            return False
        if is_refusal:
            tries.streams = tries.is_demanded = True
        elif fault.may_be_drop:
            tries.drops, tries.silence = tries.drops + 1, fault.seconds
            is_for_silence = fault.seconds > max(SHORTEST_SILENCE, self._longest_plain) or fault.status == 524
            is_again = tries.drops > 1 and (fault.kind != "unavailable" or fault.seconds > SHORTEST_SILENCE)
            # The check is made for a request without tools too, since its rescue may have all later ones streamed.
            if (is_for_silence or is_again) and not (await self._would_spoil_calls() and "tools" in sent):
                tries.streams = True
        return bool(tries.streams) and fault.kind != "timeout"

    def note_success(self, sent: dict[str, Any], tries: Tries, seconds: float) -> None:
        if not sent.get("stream"):
            self._longest_plain = max(self._longest_plain, seconds)
        elif tries.is_demanded:
            self._stream_all("its server refused a request that was not streamed")
        elif tries.drops:
            self._rescued += 1
            if seconds > tries.silence > SHORTEST_SILENCE or self._rescued >= RESCUES:
                self._stream_all(f"a request was dropped after {tries.silence:.3g} seconds of silence")

    def _stream_all(self, reason: str) -> None:
        if not self.reason:
            self.reason = reason
            self.notes.append(f"Its replies were streamed, since {reason}.")
            log.info("%s: Streaming its replies, since %s.", self._name, reason)

    async def _would_spoil_calls(self) -> bool:
        async with self._checking:
            if self.keeps_calls:
                self._spoils_calls, self.keeps_calls = not await self.keeps_calls(), None
                if self._spoils_calls:
                    self.notes.append(SPOILS_CALLS)
                    log.warning("%s: %s", self._name, SPOILS_CALLS)
        return self._spoils_calls
