"""Makes a run's recorded calls again, with no model, and compares what comes back."""

import contextlib
import os
from dataclasses import dataclass

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.progress import work_through
from ..environments.backends import backend_of
from ..environments.toolbox import Divergence, Toolbox
from ..options import ReplayOptions
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, Slot, read_store
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox


@dataclass(frozen=True, order=True)
class Difference:
    """The first call of an episode that came out differently."""

    case: str
    repeat: int
    step: int  # 0 if the environment did not start
    tool: str
    recorded: str
    replayed: str


@dataclass(frozen=True)
class Replay:
    """What `replay` found."""

    episodes: int
    calls: int
    differences: list[Difference]  # the first of each episode that has one


def replay_run(options: ReplayOptions) -> Replay:
    run = read_store(options.run)
    run.kind.require_tools("`replay`")
    if run.imported_from or run.purpose:
        raise InputError(f"{run.folder} was imported: its calls were made elsewhere, so they cannot be replayed.")
    for each in run.suite.environments.values():
        if not backend_of(each).can_replay:
            raise InputError(f"{each.name} has the back end {each.backend}, whose calls cannot be replayed.")
    return block_on(_replay_all(run, run.sandbox_as_run(options)))


async def _replay_all(run: RunStore, options: ReplayOptions) -> Replay:
    slots = [slot for slot in run.slots() if run.has_acted(slot)]
    differences = []
    async with start_sandbox(options) as sandbox:

        async def replay(slot: Slot) -> bool:
            if difference := await _first_difference(run, sandbox, run.episode(slot)):
                differences.append(difference)
            return difference is None

        await work_through(slots, replay, 2 * (os.cpu_count() or 1), "Episodes", options.quiet)
    return Replay(len(slots), run.activity["calls"], sorted(differences))


async def _first_difference(run: RunStore, sandbox: Sandbox, episode: EpisodeRecord) -> Difference | None:
    case = run.suite.cases[episode.case]
    strict, all_tools = run.configuration.strict_arguments, run.configuration.lenient_calls
    try:
        toolbox = await Toolbox.open(sandbox, run.suite, case, episode.seed, strict=strict, all_tools=all_tools)
    except EnvironmentFailure as failure:
        failed = f"the environment failed: {failure}"
        return Difference(case.id, episode.repeat, 0, "", "the environment started", failed)
    with contextlib.closing(toolbox):
        try:
            async for _ in toolbox.replay(episode.steps):
                pass
        except Divergence as found:
            return Difference(case.id, episode.repeat, found.step, found.tool, found.recorded, found.replayed)
    return None
