"""The agent under test: a model in a harness, with a sandbox for its tools."""

from typing import Any

from ..environments.episode import Stage
from ..environments.models import Case
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from .model import Model
from .options import AgentOptions, ServerOptions
from .pool import Pool
from .probe import probe_model, probe_tools
from .react import COMBINATORS, react
from .spec import Address, ModelSpec
from .trajectory import Trajectory


class Agent:
    _model: Model
    _sandbox: Sandbox

    def __init__(self, stage: Stage, options: AgentOptions, servers: ServerOptions) -> None:
        self._stage, self._options, self._address = stage, options, Address.main(servers.base_url)
        self.spec = ModelSpec.parse(
            options.model, options.temperature, options.max_tokens, options.extra_body, options.vllm_args
        )
        self.is_slow_to_start = bool(self.spec.engine)
        stage.opening(next(iter(stage.suite.cases.values())))  # a faulty prompt shows now

    @property
    def resolved_settings(self) -> dict[str, Any]:
        prompts = {name: prompt.digest for name, prompt in self._stage.prompts.items()}
        return {"extra_body": self.spec.extra_body or None, "prompts": prompts}

    @property
    def facts(self) -> dict[str, Any]:
        return {"suite": self._stage.suite.origin, "sandbox": self._sandbox.facts, "agent": self._model.facts}

    async def connect(self, pool: Pool) -> None:
        self._sandbox = await pool.enter_async_context(start_sandbox(self._stage.options))
        self._model = await pool.model(self.spec, self._address)
        await probe_model(self._model, "--max-tokens")
        suite = self._stage.suite
        keywords = {key for case in suite.cases.values() for tool in suite.tools_of(case) for key in tool.parameters}
        await probe_tools(self._model, self._options.tool_schemas != "portable" and bool(keywords & COMBINATORS))

    async def act(self, case: Case, seed: int) -> Trajectory:
        try:
            async with self._stage.start(self._sandbox, case, seed) as episode:
                return await react(episode, self._model, self._options, seed)
        except EnvironmentFailure as failure:
            return Trajectory(ending="environment_error", error=f"{case.environment} did not start: {failure}")
