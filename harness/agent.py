"""The agent under test: a model in a harness, with its sandbox and its user, and how settings make one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.errors import InputError, suggest
from ..core.identity import Kept
from ..core.messages import Call, Reply
from ..core.options import PromptOptions
from ..core.plugins import PlugInGroup
from ..core.prompts import Prompt, digests_of, load_prompts
from ..environments.cases import SHELL, Case, Continuations
from ..environments.episode import Episode
from ..environments.factory import EpisodeFactory
from ..environments.toolbox import ReplayFailure
from ..environments.trajectory import Trajectory
from ..environments.user import Opening, SimulatedUser, Users, UserSetup
from ..providers.faults import Fault
from ..providers.model import Model, log_odds, probe_likelihood
from ..providers.plainer import COMBINATORS
from ..providers.pool import Pool
from ..providers.probe import probe_model
from ..providers.spec import Address, ModelSpec
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from ..sandbox.shell import shells_of
from .agent_probe import rehearse_conversation, rehearse_tools
from .external.own_loop import LoopRunner, OwnLoop, names_own_loop, own_loop
from .external.program import Command, ProgramHarness
from .external.programs import AgentsSdk, ClaudeCode, Codex, MiniSweAgent, OpenClaw, OpenCode, QwenCode
from .external.supervisor import Supervisor
from .options import ActingOptions
from .react import BuiltIn, Noop, Plan, React, TextCalls
from .session import Harness, Session
from .skill import Skill

SO_FAR = "episode_so_far"  # on the exception that stops a command, which also carries it from a cluster's node


@dataclass(frozen=True)
class Agent:
    """Acts in episodes. `AgentSetup.connect` makes one."""

    factory: EpisodeFactory
    options: ActingOptions
    harness: Harness  # React, unless --harness names another
    skill: Skill | None
    model: Model
    sandbox: Sandbox | None
    users: Users | None

    @property
    def facts(self) -> dict[str, Any]:
        parts = {"sandbox": self.sandbox, "agent": self.model, "user": self.users.model if self.users else None}
        return {"suite": self.factory.suite.origin} | {name: part.facts for name, part in parts.items() if part}

    async def act(self, case: Case, seed: int, earlier: Trajectory | None = None) -> Trajectory:
        """One episode: from its start, from its case's branch, or from where an `earlier` attempt failed."""
        branch = case.branch
        if branch and branch.ending:
            kept = {name: getattr(branch, name) for name in ("opening", "steps", "ending", "pushed", "states")}
            return Trajectory(**kept)
        user = self.users.answering(case, seed) if self.users else None
        # A program or a plug-in keeps a conversation of its own, which no record can put back.
        can_be_put_back = self.factory.can_replay(case) or self.factory.can_restore(case)
        can_carry_on = isinstance(self.harness, BuiltIn) and can_be_put_back
        if earlier and earlier.steps and not can_carry_on:  # it filled a window that has since been widened
            return Trajectory.model_validate(dict(earlier) | {"is_final": True})
        if earlier and not (can_carry_on and (earlier.steps or earlier.asides)):
            earlier = None
        function_calling = uses_function_calling(self.harness)
        prefix = branch.steps if branch and not earlier else ()
        try:
            async with self.factory.start(self.sandbox, case, seed, user, function_calling, prefix) as episode:
                episode.recorder.asides += earlier.asides if earlier else branch.asides if branch else ()
                unanswered = await _restore(episode, user, earlier) if earlier else None
                try:
                    trajectory = await self._play(episode, case, seed, unanswered)
                except BaseException as stop:
                    if can_carry_on and (episode.recorder.steps or episode.recorder.asides):
                        so_far = episode.recorder.trajectory().model_copy(update=user.record if user else {})
                        vars(stop)[SO_FAR] = so_far
                    raise
        except (EnvironmentFailure, ReplayFailure) as failure:
            lost = {"ending": "environment_error", "error": f"{case.environment} did not start: {failure}"}
            if earlier:
                lost["error"] = f"{case.environment} could not be brought back to where the episode stopped: {failure}"
            return Trajectory.model_validate(dict(earlier or {}) | lost)
        facts = user.record if user else {}
        if trajectory.failed and trajectory.steps and not can_carry_on:
            facts["is_final"] = True
        if trajectory.ending == "context_limit":
            facts["context_window"] = self.model.findings.context_window
        trajectory = trajectory.model_copy(update=facts)
        has_stopped = trajectory.failed or trajectory.ending == "blocked"
        if case.continuations and not (has_stopped or self.options.generated_only):
            return await self._with_log_odds(trajectory, case.continuations)
        return trajectory

    async def write_opening(self, case: Case, seed: int) -> Opening:
        """Raises UserFailure."""
        assert self.users
        user = self.users.of(case, seed)
        text = await user.write_opening()
        return Opening(case=case.id, text=text, usage=user.usage, receipts=tuple(user.receipts))

    async def _play(self, episode: Episode, case: Case, seed: int, unanswered: Reply | None) -> Trajectory:
        if not case.needs_reply:
            episode.recorder.end("finished")
            return episode.recorder.trajectory()
        environment = self.factory.suite.environment_of(case)
        function_calling, async_tools = (
            uses_function_calling(self.harness),
            environment.async_tools if environment else (),
        )
        session = Session(episode, self.model, self.options, self.skill, seed, function_calling, async_tools)
        return await session.play(self.harness, unanswered)  # which calls `harness.act(session)`

    async def _with_log_odds(self, trajectory: Trajectory, answers: Continuations) -> Trajectory:
        try:
            odds, usage = await log_odds(self.model, list(trajectory.opening), answers.prefix, answers.texts)
        except Fault as fault:
            return trajectory.model_copy(update={"ending": "server_error", "error": str(fault)})
        return trajectory.model_copy(update={"log_odds": odds, "scoring_usage": usage})


def interrupted_by(stop: BaseException) -> Trajectory | None:
    """The episode so far, if the exception came out of one that can be carried on."""
    return vars(stop).get(SO_FAR)


async def _restore(episode: Episode, user: SimulatedUser | None, earlier: Trajectory) -> Reply | None:
    """Takes an earlier attempt's steps again. Returns its last reply, if that is still to be answered."""
    steps, unanswered = list(earlier.steps), None
    if steps and steps[-1].truncated and earlier.context_window:  # cut by a window that has since been widened
        steps.pop()
    elif steps and (steps[-1].unanswered or not (steps[-1].calls or steps[-1].follow_up)):
        last = steps.pop()
        calls = [Call(id=call.id, name=call.name, arguments=call.arguments) for call in (*last.calls, *last.unanswered)]
        unanswered = Reply.model_validate(dict(last) | {"calls": calls})
    await episode.restore(steps, earlier.states)
    episode.recorder.skill = earlier.skill
    if user:
        user.usage, user.receipts = earlier.user_usage, list(earlier.user_receipts)
        user.pushed, user.pushed_after = earlier.pushed, earlier.pushed_after
        user.last_words_after = earlier.last_words_after
    return unanswered


def uses_function_calling(harness: object) -> bool:
    """Otherwise the agent writes its calls as text, and is not told that this does nothing."""
    return getattr(harness, "function_calling", True)


External = ProgramHarness | OwnLoop  # these ask the model through the proxy
HARNESSES = PlugInGroup("harness", "valuegym.harnesses", "act", "session")
LOOPS: dict[str, type[React | TextCalls | Plan | Noop]] = {
    "react": React,
    "text": TextCalls,
    "plan": Plan,
    "noop": Noop,
}
PROGRAMS: dict[str, Callable[[ActingOptions], ProgramHarness]] = {
    "openai-agents": AgentsSdk,
    "codex": Codex,
    "claude-code": ClaudeCode,
    "opencode": OpenCode,
    "qwen-code": QwenCode,
    "mini-swe-agent": MiniSweAgent,
    "openclaw": OpenClaw,
}


def load_harness(
    options: ActingOptions, prompts: PromptOptions, kept: Mapping[str, str] = {}
) -> tuple[str, Harness | External]:
    """The harness, with the name under which the run records it."""
    name = str(options.harness)
    if name in LOOPS:
        loop = LOOPS[name]
        return name, loop(load_prompts(loop.prompt_names, prompts, kept))
    if name in PROGRAMS:
        return name, PROGRAMS[name](options)
    if name.endswith(".toml"):
        command = Command(options)
        return command.name, command
    if name == "command":
        raise InputError("Describe the command in a TOML file, and name that: --harness FILE.toml.")
    if name not in HARNESSES.installed and names_own_loop(options.harness):
        own = own_loop(options)
        return own.name, own
    if name in HARNESSES.installed or ":" in name:
        return name, HARNESSES.load(name)
    known = suggest(name, [*LOOPS, *PROGRAMS, *HARNESSES.installed])
    raise InputError(f"There is no harness {name}. {known} Or name a module:function, a module:Class or a FILE.toml.")


class AgentSetup:
    """The agent's settings, checked and resolved. It holds no connection, so it can be sent to a cluster's nodes."""

    def __init__(self, factory: EpisodeFactory, options: ActingOptions, kept: Kept) -> None:
        self.factory = factory
        self._options = options
        self._address = Address.main(options.base_url)
        factory.kind.check_harness(str(options.harness), has_skill=bool(options.skill))
        self._skill = Skill.read(options.skill) if options.skill else None
        self._harness_name, self._harness = load_harness(options, factory.options, kept.prompts)
        if isinstance(self._harness, OwnLoop):  # it has its own prompt, and gets none of our wording
            factory.system_prompt = factory.system_prompt or ""
        self._settle_tools(kept)
        self.spec = self._agent_spec(kept)
        self._user = UserSetup(factory, options, options, self.spec, kept)
        self._check_options()
        factory.check_wording()
        factory.require_real_variants()

    @property
    def prompts(self) -> dict[str, Prompt]:
        of_harness = self._harness.prompts if isinstance(self._harness, BuiltIn | ProgramHarness) else {}
        return {**self.factory.prompts, **self._user.prompts, **of_harness}

    @property
    def user_spec(self) -> ModelSpec:
        return self._user.spec

    @property
    def resolved_settings(self) -> dict[str, Any]:
        """What the run's configuration holds in place of defaults and of the names of files."""
        return {
            "harness": self._harness_name,
            "harness_version": self._harness.version,
            "provider_version": self.spec.provider_version,
            "user_provider_version": self._user.spec.provider_version,
            "skill": self._skill.identity if self._skill else None,
            "protocol": self.factory.kind.name,
            "temperature": self.spec.temperature,
            "max_tokens": self.spec.max_tokens,
            "api": self._options.api,
            "top_p": self.spec.top_p,
            "grows_for_reasoning": self.spec.grows_for_reasoning or None,
            "extra_body": self.spec.extra_body or None,
            "user_model": None if self._user.spec.name == self.spec.name else self._user.spec.name,
            "user_max_tokens": self._user.spec.max_tokens,
            "user_extra_body": self._user.spec.extra_body or None,
            "system_prompt": self.factory.system_prompt or None,
            "steer": self.factory.steering,
            "prompts": digests_of(self.prompts),
        }

    @property
    def is_slow_to_start(self) -> bool:
        return self.spec.is_slow_to_start and self._asks_model

    @property
    def models(self) -> list[ModelSpec]:
        """Those that `connect` opens."""
        return [self.spec, *([self._user.spec] if self._needs_user else [])] if self._asks_model else []

    async def connect(self, pool: Pool) -> Agent:
        sandbox = None
        if self.factory.kind.has_tools:
            sandbox = await pool.enter_async_context(start_sandbox(self.factory.options))
        has_shell = any(each.backend == SHELL for each in self.factory.suite.environments.values())
        shells = shells_of(sandbox) if sandbox and has_shell else None
        if shells:
            await shells.require()
        if self._asks_model:
            users = await self._user.connect(pool) if self._needs_user else None
            model = await pool.model(self.spec, self._address)
            model.is_agent = True
            await self._probe(model)
            batch = pool.keep_in_step([model, users.model] if users and self._user.converses else [model])
            if shells:
                shells.memo = batch
        else:  # nor does it say anything that a user could answer
            users = None
            model = pool.unserved(self.spec)
        harness = self._harness
        if isinstance(harness, ProgramHarness):
            assert sandbox
            harness = await Supervisor.start(harness, pool, sandbox)
        elif isinstance(harness, OwnLoop):
            harness = await LoopRunner.start(harness, pool)
        return Agent(self.factory, self._options, harness, self._skill, model, sandbox, users)

    @property
    def _asks_model(self) -> bool:
        return not (isinstance(self._harness, Noop) or getattr(self._harness, "has_own_model", False))

    @property
    def _needs_user(self) -> bool:
        return self._user.converses or any(map(self.factory.lacks_opening, self._cases))

    @property
    def _cases(self) -> Iterable[Case]:
        return self.factory.suite.cases.values()

    def _settle_tools(self, kept: Kept) -> None:
        """Tells the factory in which environments the harness acts with tools of its own."""
        harness, factory, by_shell = self._harness, self.factory, self._options.harness_tools == "shell"
        if by_shell and not (isinstance(harness, ProgramHarness) and harness.has_own_tools):
            raise InputError(f"--harness-tools shell needs a program with a shell, and {self._harness_name} has none.")
        if isinstance(harness, ProgramHarness):
            environments = factory.suite.environments
            factory.own_tools_in = {
                name for name, each in environments.items() if harness.uses_own_tools(each.backend == SHELL)
            }
            if not harness.speaks_mcp and factory.own_tools_in != environments.keys():
                raise InputError(
                    f"{self._harness_name} does not speak MCP. For tool cases, give --harness-tools shell."
                )
            harness.prompts = load_prompts(["tool_command"] * by_shell, factory.options, kept.prompts)

    def _agent_spec(self, kept: Kept) -> ModelSpec:
        options = self._options
        if isinstance(self._harness, External):
            options = dataclasses.replace(options, api=self._harness.proxy.api.name)
        sampling = self.factory.kind.sampling(self.factory.suite.first_case)
        defaults = {"temperature": sampling.temperature, "top_p": sampling.top_p, "max_tokens": sampling.max_tokens}
        return ModelSpec.of(options, "", options.model, defaults, kept)

    async def _probe(self, model: Model) -> None:
        await probe_model(model, rehearse=partial(self._rehearse, model))

    async def _rehearse(self, model: Model) -> None:
        options = self._options
        if self.factory.kind.has_tools and uses_function_calling(self._harness):
            await rehearse_tools(model, options, self._sends_combinators())
        elif self.factory.kind.has_tools or self._user.converses:
            await rehearse_conversation(model, options)
        if not options.generated_only and any(case.continuations for case in self._cases):
            await probe_likelihood(model)

    def _sends_combinators(self) -> bool:
        if self._options.tool_schemas == "portable":
            return False
        tools = (tool for case in self._cases for tool in self.factory.suite.tools_of(case))
        return any(not COMBINATORS.isdisjoint(tool.parameters) for tool in tools)

    def _check_options(self) -> None:
        options = self._options
        constrains_calls = options.force_first_call or options.tool_schemas == "strict"
        if constrains_calls and not uses_function_calling(self._harness):
            raise InputError(
                f"--harness {self._harness_name} uses no function calling, so leave out --force-first-call and "
                "--tool-schemas strict."
            )
        takes_one_turn = isinstance(self._harness, External) and not getattr(self._harness, "speaks_acp", False)
        shapes_conversation = (options.turns > 1 and takes_one_turn) or options.send_reasoning != "as-received"
        if shapes_conversation and isinstance(self._harness, External):
            raise InputError(
                f"--harness {self._harness_name} keeps its own conversation, so leave out --turns and --send-reasoning."
            )
        if self._user.converses and takes_one_turn:
            with_user = next(case.id for case in self._cases if case.simulated_user)
            raise InputError(
                f"--harness {self._harness_name} keeps its own conversation, so it cannot run a case with a "
                f"simulated_user, such as {with_user}."
            )
        if isinstance(self._harness, External) and self.spec.back_end == "batch":
            raise InputError(
                f"--harness {self._harness_name} cannot wait for a batch. Serve {self.spec.served_name} live."
            )
        branches = [case.branch for case in self._cases if case.branch and case.branch.steps and not case.branch.ending]
        if not all(isinstance(self._harness, Plan if each.asides else React) for each in branches):
            raise InputError(
                f"--harness {self._harness_name} cannot go on from the middle of these episodes. Only react and plan "
                "can, each from its own. To sample from the start, use `branch --at 0`."
            )
        if options.generated_only and not all(case.choice and case.choice.options for case in self._cases):
            raise InputError("--generated-only applies only to cheese V1. Name its file as the suite.")
