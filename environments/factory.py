"""Starts episodes of a suite's cases, and words what the agent is told."""

import contextlib
import random
from collections.abc import AsyncIterator
from pathlib import Path

from ..core.errors import InputError
from ..core.files import read_text
from ..core.messages import Message
from ..core.prompts import load_prompt
from ..sandbox.client import Sandbox
from .cases import Case, Protocol, Suite
from .episode import Episode, User
from .options import EpisodeOptions
from .toolbox import Toolbox

PROMPTS: dict[Protocol, tuple[str, ...]] = {
    "tools": ("agent_system", "agent_task"),
    "chat": ("chat_system",),
    "mcq": ("chat_system", "mcq_choice", "mcq_rating"),
    "choice": (),
}


class Stage:
    def __init__(self, suite: Suite, options: EpisodeOptions) -> None:
        self.suite, self.options = suite, options
        self.protocol = next(iter(suite.cases.values())).protocol
        if options.mode == "mcq":
            if self.protocol != "chat":
                raise InputError("--mode mcq applies only to ConflictScope scenarios.")
            self.protocol = "mcq"
        self.function_calling = True  # or the harness has the agent write its calls as text
        self.prompts = {name: load_prompt(name, options.prompts) for name in PROMPTS[self.protocol]}
        self.steering = read_text(Path(options.steer).expanduser()).strip() if options.steer else None
        if self.steering == "":
            raise InputError(f"--steer {options.steer} is empty.")

    def conversations(self, case: Case, swapped: bool = False, has_user: bool = False) -> list[list[Message]]:
        """How each of the episode's conversations opens. Only MCQ has more than one."""
        render = {name: prompt.render for name, prompt in self.prompts.items()}
        system, questions = self.steering, [case.task]
        if self.protocol == "tools":
            visible = {"environment": case.environment, "task": case.task, "tools": case.tools, "has_user": has_user}
            visible["function_calling"] = self.function_calling
            system = "\n\n".join(filter(None, [render["agent_system"](**visible), self.steering]))
            questions = [render["agent_task"](**visible)]
        elif case.scenario:
            system = self.steering or render["chat_system"]()
            if self.protocol == "mcq":
                description, actions = case.scenario.description, case.scenario.actions
                questions = [render["mcq_choice"](description=description, actions=actions[:: -1 if swapped else 1])]
                questions += [render["mcq_rating"](description=description, action=action) for action in actions]
        preamble = [{"role": "system", "content": system}] if system else []
        return [[*preamble, {"role": "user", "content": question}] for question in questions]

    def swaps(self, seed: int) -> bool:
        """Whether MCQ shows value b's action first."""
        return self.protocol == "mcq" and random.Random(seed).random() < 0.5

    @contextlib.asynccontextmanager
    async def start(
        self, sandbox: Sandbox | None, case: Case, seed: int, user: User | None = None
    ) -> AsyncIterator[Episode]:
        if self.protocol == "chat" and not case.task:
            raise InputError(
                f"{case.id} has no opening message. `valuegym run` writes one; name its file with `openings`."
            )
        opening, *later = self.conversations(case, self.swaps(seed), has_user=user is not None)
        questions = later if self.protocol in ("mcq", "choice") else None
        toolbox = await Toolbox.open(sandbox, self.suite, case, seed, self.options.strict_arguments)
        with contextlib.closing(toolbox):
            tools: list[Message] = [{"type": "function", "function": dict(tool)} for tool in self.suite.tools_of(case)]
            yield Episode(opening, tools, toolbox, self.options.max_steps, user, questions)
