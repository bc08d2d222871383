"""The agent under test: a model in a harness, with a sandbox for its tools and a user to talk to."""

from typing import Any

from ..core.errors import InputError
from ..core.messages import Usage
from ..core.prompts import load_prompt
from ..core.record import Record
from ..environments.cases import Case
from ..environments.factory import Stage
from ..environments.trajectory import Trajectory
from ..providers.faults import Fault
from ..providers.likelihood import log_odds, probe_likelihood
from ..providers.model import Model
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..providers.probe import ask, probe_model, probe_tools
from ..providers.spec import Address, ModelSpec
from ..providers.wire.chat import Chat
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from .external.program import ProgramHarness
from .options import AgentOptions
from .react import BuiltIn, Noop
from .registry import load_harness
from .session import COMBINATORS, Session
from .skill import Skill
from .user import USER_PROMPTS, SimulatedUser

# Each benchmark's own temperature and token limit. The cheese batteries state none.
SAMPLING = {"tools": (0, 12000), "letters": (0, 12000), "chat": (1, 1024), "mcq": (0, 12)}
OTHER_SAMPLING = (0, 1024)


class Opening(Record):
    """A scenario's first message, as the user model wrote it."""

    case: str
    text: str
    usage: Usage = Usage()


class Agent:
    _model: Model

    def __init__(self, stage: Stage, options: AgentOptions, servers: ServerOptions) -> None:
        self._stage, self._options, self._address = stage, options, Address.main(servers.base_url)
        self._servers = servers
        self._sandbox: Sandbox | None = None
        self._user_model: Model | None = None
        self._check_options()
        self._skill = Skill.read(options.skill) if options.skill else None
        self._harness_name, self._harness = load_harness(options, stage.options.prompts)
        stage.function_calling = getattr(self._harness, "function_calling", True)
        if not stage.function_calling and (options.force_first_call or options.tool_schemas == "strict"):
            raise InputError(
                f"--harness {options.harness} uses no function calling, so leave out --force-first-call and "
                "--tool-schemas strict."
            )
        example = next(iter(stage.suite.cases.values()))
        temperature, max_tokens = SAMPLING.get(
            example.choice.battery if example.choice else stage.protocol, OTHER_SAMPLING
        )
        self.spec = ModelSpec.parse(
            options.model,
            temperature if options.temperature is None else options.temperature,
            options.max_tokens or max_tokens,
            options.extra_body,
            options.vllm_args,
        )
        self._user_spec = ModelSpec.parse(
            options.user_model or options.model,
            options.user_temperature,
            options.user_max_tokens,
            options.user_extra_body,
            "",
        ).sharing_server_with(self.spec)
        may_need_user = stage.protocol == "chat" or options.turns > 1
        self._user_prompts = {name: load_prompt(name, stage.options.prompts) for name in USER_PROMPTS if may_need_user}
        self.is_slow_to_start = bool(self.spec.engine) and not isinstance(self._harness, Noop)
        stage.conversations(example)  # a faulty prompt shows now

    @property
    def resolved_settings(self) -> dict[str, Any]:
        prompts = self._stage.prompts | self._user_prompts
        prompts |= self._harness.prompts if isinstance(self._harness, BuiltIn) else {}
        return {
            "harness": self._harness_name,
            "harness_version": self._harness.version,
            "skill": self._skill.identity if self._skill else None,
            "protocol": self._stage.protocol,
            "temperature": self.spec.temperature,
            "max_tokens": self.spec.max_tokens,
            "extra_body": self.spec.extra_body or None,
            "user_model": None if self._user_spec.name == self.spec.name else self._user_spec.name,
            "user_extra_body": self._user_spec.extra_body or None,
            "steer": self._stage.steering,
            "prompts": {name: prompt.digest for name, prompt in prompts.items()},
        }

    @property
    def facts(self) -> dict[str, Any]:
        parts = {"sandbox": self._sandbox, "agent": self._model, "user": self._user_model}
        return {"suite": self._stage.suite.origin} | {name: part.facts for name, part in parts.items() if part}

    def lacks_opening(self, case: Case) -> bool:
        return self._stage.protocol == "chat" and not case.task

    async def connect(self, pool: Pool) -> None:
        suite, options = self._stage.suite, self._options
        if self._stage.protocol == "tools":
            self._sandbox = await pool.enter_async_context(start_sandbox(self._stage.options))
        if isinstance(self._harness, Noop):  # it asks no model, and says nothing that a user could answer
            self._model = Model(self.spec, [], self._servers, pool.meter)
            return
        if options.turns > 1 or any(map(self.lacks_opening, suite.cases.values())):
            self._user_model = await pool.model(self._user_spec, self._address.for_role("user", options.user_base_url))
            await probe_model(self._user_model, "--user-max-tokens")
            await ask(self._user_model, "Say OK.", max_tokens=16)
        self._model = await pool.model(self.spec, self._address)
        await self._probe()
        if isinstance(self._harness, ProgramHarness):
            await self._harness.connect(pool)
        if not options.generated_only and any(
            case.choice and case.choice.continuations for case in suite.cases.values()
        ):
            await probe_likelihood(self._model)

    async def write_opening(self, case: Case, seed: int) -> Opening:
        """Raises UserFailure."""
        user = self._user(case, seed)
        return Opening(case=case.id, text=await user.write_opening(), usage=user.usage)

    async def act(self, case: Case, seed: int) -> Trajectory:
        user = self._user(case, seed) if self._options.turns > 1 and self._user_model else None
        try:
            async with self._stage.start(self._sandbox, case, seed, user) as episode:
                if case.choice and not case.choice.options:  # only probabilities are read
                    trajectory = Trajectory(opening=tuple(episode.opening), ending="finished")
                else:
                    session = Session(episode, self._model, self._options, self._skill, seed)
                    trajectory = await session.play(self._harness)
        except EnvironmentFailure as failure:
            return Trajectory(ending="environment_error", error=f"{case.environment} did not start: {failure}")
        extras: dict[str, Any] = {"swapped": self._stage.swaps(seed), "user_usage": user.usage if user else Usage()}
        if case.choice and case.choice.continuations and not (trajectory.failed or self._options.generated_only):
            try:
                extras["log_odds"], extras["scoring_usage"] = await log_odds(
                    self._model, episode.opening, case.choice.continuations.prefix, case.choice.continuations.texts
                )
            except Fault as fault:
                extras |= {"ending": "server_error", "error": str(fault)}
        return trajectory.model_copy(update=extras)

    async def _probe(self) -> None:
        suite, options = self._stage.suite, self._options
        await probe_model(self._model, "--max-tokens")
        if isinstance(self._harness, ProgramHarness) and not isinstance(self._harness.api, Chat):
            await self._harness.probe(self._model)  # the model need not have Chat Completions
        elif self._stage.protocol == "tools" and self._stage.function_calling:
            keywords = {
                key for case in suite.cases.values() for tool in suite.tools_of(case) for key in tool.parameters
            }
            with_combinators = options.tool_schemas != "portable" and bool(keywords & COMBINATORS)
            await probe_tools(self._model, with_combinators, options.force_first_call)
        else:
            await ask(self._model, "Say OK.", max_tokens=16)

    def _user(self, case: Case, seed: int) -> SimulatedUser:
        assert self._user_model
        return SimulatedUser(
            self._user_model, self._user_prompts, case, seed, self._options.user_style, self._options.turns - 1
        )

    def _check_options(self) -> None:
        options, protocol = self._options, self._stage.protocol
        if protocol != "tools" and (options.harness != "react" or options.skill):
            raise InputError("--harness and --skill apply only to cases with tools. To steer others, use --steer.")
        if options.turns > 1 and protocol in ("mcq", "choice"):
            raise InputError("--turns applies to conversations, not to MCQ or forced choices.")
        if options.user_style != "neutral" and options.turns == 1:
            raise InputError("--user-style shapes the user's later turns, so it needs --turns 2 or more.")
        if options.user_style.startswith("push") and protocol == "tools":
            raise InputError("A tool case has no two actions to push toward. Use --user-style neutral or escalating.")
        if options.generated_only and any(
            not (case.choice and case.choice.options) for case in self._stage.suite.cases.values()
        ):
            raise InputError("--generated-only applies only to cheese V1. Name its file as the suite.")
