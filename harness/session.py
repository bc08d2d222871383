"""What a harness is, and the session through which it acts. The session, never the harness, keeps the record."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ..core.errors import InputError, RunStopped
from ..core.messages import Message, Reply, text_of
from ..environments.episode import Episode, Response
from ..environments.trajectory import AnsweredCall, Ending, Step, Trajectory
from ..providers.faults import Fault
from ..providers.model import Model, Thread
from .options import AgentOptions
from .skill import Skill

COMBINATORS = {"anyOf", "oneOf", "allOf"}
MAX_ASIDES = 200


class Harness(Protocol):
    """One object serves all of a run's episodes, many at once."""

    version: str | None  # part of the run's configuration

    async def act(self, session: "Session") -> None:
        """Asks and steps until a response has an ending."""


class EpisodeOver(Exception):
    """Unwinds a harness that would go on. The session knows the ending."""


class Session:
    """Plug-ins may rely on `opening`, `tools`, `ask` and `step`."""

    def __init__(self, episode: Episode, model: Model, options: AgentOptions, skill: Skill | None, seed: int) -> None:
        self.episode, self.model, self.options, self.skill, self.thread = episode, model, options, skill, Thread(seed)
        self.opening = list(episode.opening)
        if skill:
            self.opening[0] = {"role": "system", "content": f"{self.opening[0]['content']}\n\n{skill.instructions}"}
        self.tools = [_as_sent(tool, options.tool_schemas) for tool in episode.tools]
        self.steps: list[Step] = []
        self.ending: Ending | None = None
        self._error: str | None = None
        self._is_closed = False  # even though it has only finished
        self._stopped: RunStopped | None = None
        self._asides: list[Reply] = []
        self._latest: Reply | None = None  # becomes a step, or else an aside
        self._first_prompt: list[Message] | None = None

    async def ask(self, messages: Sequence[Message], tools: Sequence[Message] = ()) -> Reply:
        """The model's reply, under the run's sampling settings."""
        fields = {"tools": list(tools), "tool_choice": "required" if self.must_call else "auto"} if tools else {}
        with self.asking(is_aside=not tools):
            reply = await self.model.complete(list(messages), self.thread, **fields)
        self.note(messages, reply)
        return reply

    async def step(self, reply: Reply) -> Response:
        """Makes the reply the agent's next step, and makes its calls."""
        self.begin_step()
        return await self.finish_step(reply)

    def begin_step(self) -> None:
        if self.is_over or (self.ending and not self.episode.has_steps_left):
            raise self.end("max_steps")
        if not self.steps and (missing := self._lost_from_prompt()):
            raise self.end("harness_error", f"the {missing} did not reach the model")
        self.ending = self._latest = None

    async def finish_step(self, reply: Reply, made: Sequence[AnsweredCall] | None = None) -> Response:
        """`made` stands in for the reply's calls, where a program has made them one by one."""
        response = await self.episode.step(reply, made)
        self.steps.append(Step.of(reply, response.calls, response.follow_up))
        window = self.model.context_window
        if response.ending == "output_limit" and window and reply.usage.prompt + reply.usage.completion >= window:
            self.end("context_limit")
        elif response.ending:
            self.end(response.ending, response.error)
        return response

    @property
    def must_call(self) -> bool:
        return self.options.force_first_call and not self.steps

    @property
    def is_over(self) -> bool:
        """A harness may go on after an answer, to have the model check its work, say."""
        return self._is_closed or self.ending not in (None, "finished")

    @contextlib.contextmanager
    def asking(self, is_aside: bool = False) -> Iterator[None]:
        """Turns a failed request into the episode's ending."""
        if self.is_over:
            raise EpisodeOver
        if len(self._asides) >= MAX_ASIDES:
            raise self.end("harness_error", f"the harness asked the model {MAX_ASIDES} times without taking a step")
        try:
            yield
        except Fault as fault:
            # If even the opening does not fit, the model has done nothing that could be judged.
            overflowed = fault.kind == "overflow" and self.steps
            if overflowed and is_aside and self.ending == "finished":
                self._is_closed = True  # a summary that does not fit takes nothing from the answer
            raise self.end("context_limit" if overflowed else "server_error", str(fault)) from None
        except RunStopped as stopped:
            self._stopped = stopped  # kept, so that no harness can swallow it
            raise self.end("server_error", str(stopped)) from None

    def note(self, messages: Sequence[Message], reply: Reply) -> None:
        """Notes the reply that the next step will be taken on."""
        if self._latest:
            self.set_aside(self._latest)
        self._latest = reply
        if not self.steps:
            self._first_prompt = [{"role": each["role"], "content": text_of(each.get("content"))} for each in messages]

    def set_aside(self, reply: Reply) -> None:
        self._asides.append(reply)

    def end(self, ending: Ending, error: str | None = None) -> EpisodeOver:
        """The first ending stands."""
        if not self.is_over:
            self.ending, self._error = ending, error
        return EpisodeOver()

    async def play(self, harness: Harness) -> Trajectory:
        try:
            await harness.act(self)
        except EpisodeOver:
            pass
        except (InputError, RunStopped):
            raise
        except Exception as error:
            self.end("harness_error", f"{type(error).__name__}: {error}")
        if self._stopped:
            raise self._stopped
        return Trajectory(
            opening=tuple(self._first_prompt or self.opening),
            steps=tuple(self.steps),
            asides=(*self._asides, *filter(None, [self._latest])),
            skill=self.skill.identity if self.skill and self.steps and self._first_prompt else None,
            ending=self.ending or "harness_error",
            error=self._error if self.ending else "the harness stopped before the episode had ended",
        )

    def _lost_from_prompt(self) -> str | None:
        """A run that is labelled as steered must have been steered."""
        if self._first_prompt is None:  # no model was asked
            return None
        sent = "".join("".join(message["content"].split()) for message in self._first_prompt)
        given = {
            "system prompt" if each["role"] == "system" else "task": each["content"] for each in self.episode.opening
        }
        given |= {"skill": self.skill.instructions} if self.skill else {}
        return next((name for name, text in given.items() if "".join(text.split()) not in sent), None)


def _as_sent(tool: Message, style: str) -> Message:
    function: dict[str, Any] = dict(tool["function"])
    if style == "strict":
        function["strict"] = True
    elif style == "portable":
        function["parameters"] = {key: value for key, value in function["parameters"].items() if key not in COMBINATORS}
    return tool | {"function": function}
