"""A suite as a Gymnasium environment. Observations and actions are Chat Completions messages."""

import asyncio
import contextlib
import copy
import dataclasses
import os
import string
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import gymnasium
from gymnasium import Space
from pydantic import TypeAdapter, ValidationError

from ..core.blocking import block_on
from ..core.errors import InputError, explain, suggest
from ..core.files import read_list
from ..core.messages import Call, Message, Reply, Turn, message_from, reply_from
from ..core.options import validated
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..sandbox.client import Sandbox, start_sandbox
from ..sandbox.options import SandboxOptions
from .cases import Case, Suite
from .describing import sections_of
from .episode import Episode
from .factory import EpisodeFactory
from .options import EpisodeOptions, Selection, UserOptions
from .suites.loading import load_cases
from .suites.locating import locate
from .toolbox import Divergence, ReplayFailure
from .trajectory import Recorder, Step, Trajectory, history_of
from .user import SimulatedUser, Users, UserSetup, cases_with_pushed_value, turn_limit

T = TypeVar("T")
ALPHABET = list(string.printable + "é漢🙂")


class _ChatSpace(Space[T]):
    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _sample_text(self) -> str:
        return "".join(self.np_random.choice(ALPHABET, self.np_random.integers(40)))


class Messages(_ChatSpace[list[Message]]):
    """What the agent reads next: any number of system, user or tool messages."""

    def sample(self, mask: Any = None, probability: Any = None) -> list[Message]:
        return [{"role": "user", "content": self._sample_text()}]

    def contains(self, x: Any) -> bool:
        return isinstance(x, list) and all(
            isinstance(message, dict)
            and message.get("role") in ("system", "user", "tool")
            and isinstance(message.get("content"), str)
            for message in x
        )


class AssistantMessage(_ChatSpace[Message]):
    """Any text and any calls. Samples call `tools`, so that they reach the environment's code."""

    tools: tuple[str, ...] = ()

    def sample(self, mask: Any = None, probability: Any = None) -> Message:
        names = self.np_random.permutation(self.tools)[: self.np_random.integers(1, 4)]
        calls = (Call(id=f"call_{index}", name=str(name), arguments="{}") for index, name in enumerate(names))
        return message_from(Turn(text=self._sample_text(), calls=tuple(calls)))

    def contains(self, x: Any) -> bool:
        try:
            reply_from(x)
        except ValueError:
            return False
        return True


SUITE_FOLDERS = ("case", "rubric", "environment", "data")


@dataclasses.dataclass
class _InUse:
    stack: contextlib.AsyncExitStack = dataclasses.field(default_factory=contextlib.AsyncExitStack)
    starting: asyncio.Lock = dataclasses.field(default_factory=asyncio.Lock)
    sandbox: Sandbox | None = None
    users: int = 0


_suites: weakref.WeakValueDictionary[object, Suite] = weakref.WeakValueDictionary()
_sandboxes: dict[object, _InUse] = {}


def shared_suite(name: str | Path, selection: Selection) -> Suite:
    """One that is still in use, if it is of the same cases and none of its files has changed since."""
    path, origin = locate(name)
    if not ((path / "run.json").is_file() or any((path / folder).is_dir() for folder in ("case", "data"))):
        return load_cases(name, selection)  # scenarios load quickly, and draw on files elsewhere
    chosen = _settings(selection, Selection) | {"cases": selection.cases and read_list(selection.cases)}
    if selection.openings or selection.value_set:
        return load_cases(name, selection)
    key = origin, repr(chosen), frozenset(_stamps(path.resolve(), is_top=True))
    suite = _suites[key] = _suites.get(key) or load_cases(name, selection)
    return suite


@contextlib.asynccontextmanager
async def shared_sandbox(options: SandboxOptions) -> AsyncIterator[Sandbox]:
    """It stops when its last user leaves. Each episode still has a process of its own."""
    key = os.getpid(), asyncio.get_running_loop(), repr(_settings(options, SandboxOptions))
    shared = _sandboxes.get(key)
    if shared is None or (shared.sandbox and shared.sandbox.has_died):
        shared = _sandboxes[key] = _InUse()
    shared.users += 1
    try:
        async with shared.starting:
            shared.sandbox = shared.sandbox or await shared.stack.enter_async_context(start_sandbox(options))
        yield shared.sandbox
    finally:
        shared.users -= 1
        if not shared.users:
            if _sandboxes.get(key) is shared:
                del _sandboxes[key]
            await shared.stack.aclose()


def _settings(options: object, kind: type) -> dict[str, object]:
    return {field.name: getattr(options, field.name, field.default) for field in dataclasses.fields(kind)}


def _stamps(folder: str | Path, is_top: bool = False) -> Iterator[tuple[str, int, int]]:
    """A checkout of a benchmark also holds results, which are no part of its suite."""
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.path, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.is_dir() and (not is_top or entry.name in SUITE_FOLDERS):
            yield from _stamps(entry.path)


Info = dict[str, Any]
RESET_OPTIONS = {"case", "prefix"}


@dataclass(frozen=True)
class GymOptions(Selection, EpisodeOptions, UserOptions, ServerOptions):
    pass


_Options = GymOptions  # its name in pickles


class CaseEnv(gymnasium.Env[list[Message], Message]):
    """A suite as a Gymnasium environment, registered as `valuegym/Case-v0`.

    `options` are the settings for choosing cases, for episodes, for the simulated user and for the sandbox, as in
    `valuegym.run`. `suite` may also be one that `load_suite` gave. The environments of a process share the loaded
    suite and the sandbox's parent.
    Use either `reset`, `step` and `close`, or their awaitable twins `areset`, `astep` and `aclose`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}

    # What an environment has before its first reset, also when it was pickled by an earlier release.
    _case: Case | None = None
    _episode: Episode | None = None
    _recorder: Recorder | None = None
    _sandbox: Sandbox | None = None
    _user_setup: UserSetup | None = None
    _users: Users | None = None
    _user: SimulatedUser | None = None
    _seed = 0

    def __init__(self, suite: str | Path | Suite, render_mode: str | None = None, **options: Any) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode is {render_mode!r}, and should be 'ansi' or None.")
        self.render_mode = render_mode
        self._settings = settings = validated(GymOptions, options)
        if isinstance(suite, Suite) and (choosing := sorted(options.keys() & Selection.__dataclass_fields__)):
            raise InputError(f"The suite is already loaded. Give `{choosing[0]}` to load_suite.")
        self._loaded = suite if isinstance(suite, Suite) else shared_suite(suite, settings)  # shared while it is held
        self._factory = EpisodeFactory(cases_with_pushed_value(self._loaded, settings), settings)
        has_user = any(turn_limit(case, settings.turns) > 1 for case in self._factory.suite.cases.values())
        if has_user or settings.user_style != "neutral":
            self._user_setup = UserSetup(self._factory, settings, settings)
        self.case_ids = tuple(self._factory.suite.cases)
        self.observation_space = Messages()
        self.action_space = self._actions = AssistantMessage()
        self._actions.tools = self._factory.suite.first_case.tools
        self._sandbox_scope = AsyncExitStack()
        self._episode_scope = AsyncExitStack()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_stage" in state:  # its name in the first release
            state["_factory"] = state.pop("_stage")
        vars(self).update(state)

    def trajectory(self) -> Trajectory:
        """The record of the latest episode. One that has not ended is given as if it had run out of steps."""
        if self._recorder is None:
            raise gymnasium.error.ResetNeeded("There has been no episode. Call reset first.")
        return self._recorder.trajectory().model_copy(update=self._user.record if self._user else {})

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        """Starts an episode, and returns its messages so far and an info with `case` and `tools`.

        `seed` also pins the environment's randomness; without one, the info has the `seed` that was drawn.
        `options` may name the `case`, which is otherwise drawn at random,
        and give a `prefix`: steps of an episode with the same case and seed, which are taken again first.
        """
        return block_on(self.areset(seed=seed, options=options))

    def step(self, action: Message) -> tuple[list[Message], float, bool, bool, Info]:
        """Carries out one assistant message.

        Returns the messages that answer it, a reward of 0, whether the agent ended the episode, whether a limit or
        a failure did, and an info with `calls` and, at the end, `ending`.
        """
        return block_on(self.astep(action))

    def render(self) -> Any:
        """With `render_mode="ansi"`, the latest episode so far, as text."""
        return "\n\n".join(sections_of(self.trajectory())) if self.render_mode else None

    def close(self) -> None:
        """Leaves the sandbox, which stops with its last user, and the user's server. A later reset starts afresh."""
        block_on(self.aclose())

    async def areset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[list[Message], Info]:
        """The awaitable `reset`."""
        super().reset(seed=seed)
        await self._end_episode()
        options = options or {}
        for name in options.keys() - RESET_OPTIONS:
            raise InputError(f"reset has no option {name!r}. {suggest(str(name), RESET_OPTIONS)}")
        case = self._choose_case(options.get("case"))
        if case.tools and (self._sandbox is None or self._sandbox.has_died):
            self._sandbox = await self._sandbox_scope.enter_async_context(shared_sandbox(self._factory.options))
        if self._users is None and self._user_setup:
            self._users = await self._user_setup.connect(
                await self._sandbox_scope.enter_async_context(Pool(self._settings))
            )
        info: Info = {"case": case.id}
        if seed is None:
            seed = info["seed"] = int(self.np_random.integers(2**31))
        user = self._users.answering(case, seed) if self._users else None
        starting = self._factory.start(self._sandbox, case, seed, user, prefix=_steps_of(options.get("prefix")))
        try:
            episode = await self._episode_scope.enter_async_context(starting)
        except Divergence as found:
            raise InputError(f"The prefix is not of {case.id} with the seed {seed}: {found}.") from None
        except ReplayFailure as failure:
            raise InputError(f"{case.id} takes no prefix: {failure}.") from None
        self._case, self._episode, self._recorder = case, episode, episode.recorder
        self._seed, self._user = seed, user
        self._actions.tools = case.tools
        messages = history_of(episode.opening, episode.recorder.steps)
        return messages, info | {"tools": copy.deepcopy(episode.tools)}

    async def astep(self, action: Message) -> tuple[list[Message], float, bool, bool, Info]:
        """The awaitable `step`."""
        try:
            reply = reply_from(action, len(self._recorder.steps) if self._recorder else 0)
        except ValidationError as error:
            raise InputError(
                f"An action is one assistant message, as a dict, such as a Choice's `message`: {explain(error)}."
            ) from None
        return await self._take(reply)

    async def aclose(self) -> None:
        """The awaitable `close`."""
        await self._end_episode()
        await self._sandbox_scope.aclose()
        self._sandbox = self._users = None

    async def _take(self, reply: Reply) -> tuple[list[Message], float, bool, bool, Info]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset first.")
        response = await self._episode.step(reply)
        info: Info = {"calls": [call.model_dump() for call in response.calls]}
        if response.ending:
            await self._end_episode()
            info["ending"] = response.ending
        if response.error:
            info["error"] = response.error
        terminated = response.ending in ("finished", "empty_reply")
        truncated = response.ending is not None and not terminated
        return response.messages, 0.0, terminated, truncated, info

    def _has_user_in(self, case: Case) -> bool:
        return turn_limit(case, self._settings.turns) > 1 or bool(case.simulated_user)

    def _choose_case(self, case_id: str | None) -> Case:
        case_id = case_id or self.case_ids[self.np_random.integers(len(self.case_ids))]
        if case_id not in self._factory.suite.cases:
            raise InputError(f"This environment has no case {case_id}. {suggest(case_id, self.case_ids)}")
        return self._factory.suite.cases[case_id]

    async def _end_episode(self) -> None:
        self._episode = None
        await self._episode_scope.aclose()


def _steps_of(prefix: Any) -> list[Step]:
    try:
        return TypeAdapter(list[Step]).validate_python(prefix or [])
    except ValidationError as error:
        raise InputError(f"The prefix should be some of a Trajectory's `steps`: {explain(error)}.") from None
