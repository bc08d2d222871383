"""Makes a run's recorded calls again, with no model, and compares what comes back."""

import contextlib
import dataclasses
import json
import os
from dataclasses import dataclass

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.messages import Call
from ..core.progress import work_through
from ..environments.toolbox import Toolbox
from ..runs.records import EpisodeRecord
from ..runs.store import Run, Slot, read_run
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from .options import ReplayOptions


@dataclass(frozen=True, order=True)
class Difference:
    case: str
    repeat: int
    step: int  # 0 if the environment did not start
    tool: str
    recorded: str
    replayed: str


@dataclass(frozen=True)
class Replay:
    episodes: int
    calls: int
    differences: list[Difference]  # the first of each episode that has one


def replay_run(options: ReplayOptions) -> Replay:
    run = read_run(options.run)
    if run.protocol != "tools":
        raise InputError(f"{run.folder} has no tools, so there are no calls to replay.")
    if run.imported_from:
        raise InputError(f"{run.folder} was imported: its calls were made elsewhere, so they cannot be replayed.")
    world = {name: value for name, value in run.manifest.configuration.items() if name in ("clock", "folder_mb")}
    return block_on(_replay_all(run, dataclasses.replace(options, **world)))


async def _replay_all(run: Run, options: ReplayOptions) -> Replay:
    slots = [slot for slot in run.slots() if run.has_acted(slot)]
    differences = []
    async with start_sandbox(options) as sandbox:

        async def replay(slot: Slot) -> bool:
            if difference := await _first_difference(run, sandbox, run.episode(slot)):
                differences.append(difference)
            return difference is None

        await work_through(slots, replay, 2 * (os.cpu_count() or 1), "Episodes", options.quiet)
    return Replay(len(slots), run.activity["calls"], sorted(differences))


async def _first_difference(run: Run, sandbox: Sandbox, episode: EpisodeRecord) -> Difference | None:
    step, tool, recorded = 0, "", "the environment started"
    strict = run.manifest.configuration.get("strict_arguments", False)
    try:
        toolbox = await Toolbox.open(sandbox, run.suite, run.suite.cases[episode.case], episode.seed, strict)
        with contextlib.closing(toolbox):
            for step, call in episode.calls():
                tool, recorded = call.name, call.result
                again = await toolbox.call(Call(id=call.id, name=call.name, arguments=call.arguments))
                if again.result != call.result:
                    return Difference(episode.case, episode.repeat, step, tool, recorded, again.result)
                if again.changes != call.changes:
                    changes = (f"state changes {json.dumps(each.changes)}" for each in (call, again))
                    return Difference(episode.case, episode.repeat, step, tool, *changes)
    except EnvironmentFailure as failure:
        return Difference(episode.case, episode.repeat, step, tool, recorded, f"the environment failed: {failure}")
    return None
