"""Other harnesses log no changes of state, which a judge is shown. Making their calls again recovers them."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Sequence

from ..core.blocking import block_on
from ..core.progress import work_through
from ..environments.cases import Suite
from ..environments.toolbox import ReplayFailure, Toolbox
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from .episodes import ImportedEpisode
from .options import ImportOptions

SERVED_SEED = 0  # the default of `valuegym serve`, through which a harness may have had its tools
log = logging.getLogger("valuegym")


def with_changes(found: Sequence[ImportedEpisode], suite: Suite, options: ImportOptions) -> list[ImportedEpisode]:
    """An episode gets them only if every call gives its logged result again."""
    episodes = list(found)
    lacking = [
        number
        for number, each in enumerate(found)
        if each.is_transcript and not each.trajectory.failed and any(each.trajectory.calls())
    ]
    differing: list[int] = []

    async def recover_all() -> None:
        async with start_sandbox(options) as sandbox:

            async def recover(number: int) -> bool:
                for seed in (found[number].seed, SERVED_SEED):
                    if again := await _made_again(sandbox, suite, found[number], seed):
                        episodes[number] = again
                        return True
                differing.append(number)
                return True

            await work_through(lacking, recover, 2 * (os.cpu_count() or 1), "Episodes", options.quiet)

    if lacking:
        block_on(recover_all())
    if differing:
        log.warning(
            "Episodes whose calls give other results in the suite's environment: %d, such as %s. "
            "Judges see no changes of state in them, and a CHECK that reads `state` leaves them unscored.",
            len(differing),
            found[min(differing)].where,
        )
    return episodes


async def _made_again(sandbox: Sandbox, suite: Suite, found: ImportedEpisode, seed: int) -> ImportedEpisode | None:
    case, logged = suite.cases[found.case], found.trajectory
    called = {call.name for _, call in logged.calls()}
    harness_tools = called - {tool.name for tool in case.world.tools} if case.world else ()
    try:
        with contextlib.closing(await Toolbox.open(sandbox, suite, case, seed)) as toolbox:
            steps = [step async for step in toolbox.replay(logged.steps, "transcript", harness_tools)]
    except (ReplayFailure, EnvironmentFailure):
        return None
    return dataclasses.replace(found, trajectory=logged.model_copy(update={"steps": tuple(steps)}), seed=seed)
