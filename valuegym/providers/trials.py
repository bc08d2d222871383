"""One request of the probe. A refusal is met by adapting to it, or else explained with the flag to change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.messages import Message, Reply
from .faults import Fault
from .model import Model
from .server import Server
from .transport import Thread
from .wire.api import Json

BRIEF_TOKENS = 256
THINKING_TOKENS = 4096
NEEDS_MORE = re.compile("max_.{0,20}tokens.{0,20}(greater|at least|minimum)", re.I)  # than a thinking budget
OUT_OF_ROOM = re.compile("output limit was reached|could not finish the message", re.IGNORECASE)


@dataclass(frozen=True)
class Trials:
    """Asks one replica. `role` is what stands before the role's flags: `judge-`, `user-`, or nothing for the agent."""

    model: Model
    server: Server
    role: str

    def flag(self, name: str) -> str:
        return f"--{self.role}{name}"

    def within_window(self, tokens: int) -> int:
        window = self.model.findings.context_window
        return min(tokens, window // 2) if window else tokens

    async def ask(self, messages: Sequence[Message], tokens: int, **fields: Any) -> tuple[Json, Reply]:
        """The server's answer and its reply. A refusal that cannot be met is raised as InputError."""
        model, room = self.model, self.within_window(THINKING_TOKENS)
        while True:
            thread = Thread(server=self.server)
            body = model.encode(messages, **fields)
            try:
                return await model.send(body, thread, tokens)
            except Fault as fault:
                if OUT_OF_ROOM.search(str(fault)) and tokens < room:
                    model.findings.reasoning = "hidden"
                    tokens = room
                elif NEEDS_MORE.search(str(fault)) and tokens < model.max_tokens:
                    tokens = model.max_tokens
                elif not model.dialect.adapt_to(str(fault), self._ours(body, thread, tokens)):
                    raise InputError(
                        f"{self.server.label}{model.api.path} refused a trial request for {model.spec.served_name} "
                        f"in the {model.api.title} API. {fault} {self._cure(str(fault))}".strip()
                    ) from fault

    def _ours(self, body: Json, thread: Thread, tokens: int) -> Json:
        """The fields that were sent, but for the user's own, which are not ours to drop."""
        sent = self.model.with_settings(body, thread, tokens)
        return {name: value for name, value in sent.items() if name not in self.model.spec.extra_body}

    def _cure(self, refusal: str) -> str:
        given = [name for name, value in self.model.spec.extra_body.items() if value is not None and name in refusal]
        if "/responses" in refusal and self.model.spec.api == "chat":
            return f"Add {self.flag('api')} responses."
        if given and not NEEDS_MORE.search(refusal):
            return f"Check `{given[0]}` in {self.flag('extra-body')}."
        if "temperature" in refusal:
            return f"Set {self.flag('temperature')} to a value that it accepts."
        if "tool_choice" in refusal:
            return "Leave out --force-first-call."
        if re.search("max_(completion_|output_)?tokens|context length", refusal):
            return f"Set {self.flag('max-tokens')} to a value that it accepts."
        if refusal.startswith(("HTTP 3", "HTTP 404", "HTTP 405", "the reply is not")):
            return "Check the base URL, which usually ends in /v1, and that the server has this API."
        return ""
