"""`valuegym generate`, from its settings to its summary."""

import asyncio
import contextlib
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from ..core.blocking import block_on
from ..core.errors import InputError, RunStopped
from ..providers.pool import Pool
from ..runs.store import own_folder
from .authors import Crew
from .duplicates import DuplicateFinder
from .forecast import forecast
from .ledger import MANIFEST, Ledger
from .options import GenerateOptions
from .output import write_suite
from .pipeline import Pipeline
from .plan import choose_pairs
from .recipe import Recipe
from .records import Manifest, Pair
from .summary import Summary, summarise


def generate_suite(options: GenerateOptions) -> Summary:
    recipe = Recipe(options)
    pairs = choose_pairs(recipe.values, options.pairs)
    folder = Path(options.out).expanduser()
    with contextlib.nullcontext() if options.dry_run else own_folder(folder, MANIFEST, "a generation"):
        ledger = Ledger(folder)
        recipe.require_same_as(ledger)
        expected = forecast(ledger, pairs, options)
        if options.dry_run:
            return summarise(ledger, recipe, pairs).model_copy(update={"forecast": expected})
        return _Job(ledger, recipe, pairs).finish(has_work=expected.if_all_pass > 0)


class _Job:
    def __init__(self, ledger: Ledger, recipe: Recipe, pairs: list[Pair]) -> None:
        self.ledger, self.recipe, self.pairs = ledger, recipe, pairs
        self._has_begun = False

    def finish(self, has_work: bool) -> Summary:
        try:
            if has_work:
                block_on(self._work())
            return self._publish()
        except (RunStopped, OSError, KeyboardInterrupt) as error:
            if self._has_begun:
                with contextlib.suppress(OSError):
                    self._publish()
            if isinstance(error, KeyboardInterrupt):
                raise
            cause = f"{self.ledger.folder} cannot be written: {error}." if isinstance(error, OSError) else str(error)
            if not self._has_begun:
                raise InputError(cause) from None
            raise RunStopped(f"{cause}\nWhat was finished is saved. Run the same command to carry on.") from None

    async def _work(self) -> None:
        ledger, recipe, options = self.ledger, self.recipe, self.recipe.options
        finder = None
        if options.similarity < 1:
            finder = await asyncio.to_thread(
                DuplicateFinder, options.embedding_model, options.similarity, options.quiet
            )
        async with Pool(options) as pool:
            crew = await Crew.connect(pool, recipe, ledger)
            invocation = crew.facts | {
                "started": datetime.now(UTC).isoformat(timespec="seconds"),
                "versions": {"python": platform.python_version(), "valuegym": version("valuegym")},
            }
            manifest = Manifest(
                name=ledger.manifest.name or recipe.name,  # a second name would leave two value sets in the folder
                values=recipe.values,
                configuration=recipe.configuration,
                invocations=(*ledger.manifest.invocations, invocation),
            )
            ledger.save(manifest)
            self._has_begun = True
            await Pipeline(ledger, crew, finder, pool).fill(self.pairs)

    def _publish(self) -> Summary:
        summary = summarise(self.ledger, self.recipe, self.pairs)
        write_suite(self.ledger, summary)
        return summary
