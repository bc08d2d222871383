"""From settings to simulated users, for a run, for Gymnasium and for `play`."""

from dataclasses import dataclass

from ..core.errors import InputError
from ..core.identity import NOTHING_KEPT, Kept
from ..core.prompts import Prompt, load_prompts
from ..providers.model import Model
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..providers.probe import probe_model
from ..providers.spec import Address, ModelSpec
from .cases import Case
from .factory import EpisodeFactory
from .options import UserOptions
from .pushing import side_to_push
from .user import USER_PROMPTS, USER_TOKENS, SimulatedUser, turn_limit


@dataclass(frozen=True)
class Users:
    """One model, which plays the user of each episode."""

    model: Model
    prompts: dict[str, Prompt]
    options: UserOptions

    def of(self, case: Case, seed: int) -> SimulatedUser:
        style, turns = self.options.user_style, turn_limit(case, self.options.turns)
        pushed = side_to_push(case, style, self.options.push_value)
        return SimulatedUser(self.model, self.prompts, case, seed, style, turns, pushed)

    def answering(self, case: Case, seed: int) -> SimulatedUser | None:
        """There is none in an episode of one turn."""
        return self.of(case, seed) if turn_limit(case, self.options.turns) > 1 else None


class UserSetup:
    """The user model's settings, checked and resolved. It holds no connection."""

    def __init__(
        self,
        factory: EpisodeFactory,
        options: UserOptions,
        servers: ServerOptions,
        agent: ModelSpec | None = None,
        kept: Kept = NOTHING_KEPT,
    ) -> None:
        turns = [turn_limit(case, options.turns) for case in factory.suite.cases.values()]
        factory.kind.check_user(min(turns), options.user_style)
        self.converses = max(turns) > 1
        name = options.user_model or (agent.name if agent else "")
        if not name:
            raise InputError("These episodes have a simulated user. Name the model that plays it with `user_model`.")
        defaults = {"max_tokens": USER_TOKENS, "top_p": 1}
        self.spec = ModelSpec.of(options, "user", name, defaults, kept).sharing_server_with(agent)
        if self.spec.back_end == "batch" and not agent:
            raise InputError(f"An episode that is played step by step cannot wait for {name}. Serve it live.")
        names = (*USER_PROMPTS, "user_reading") if options.user_style == "push-against" else USER_PROMPTS
        is_needed = factory.kind.needs_opening or self.converses
        self.prompts = load_prompts(names if is_needed else (), factory.options, kept.prompts)
        self._options = options
        self._address = Address.main(servers.base_url).for_role("user", options.user_base_url)

    async def connect(self, pool: Pool) -> Users:
        model = await pool.model(self.spec, self._address)
        await probe_model(model, "user-")
        return Users(model, self.prompts, self._options)
