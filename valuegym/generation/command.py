"""`valuegym generate`, from its settings to its summary."""

import asyncio
import dataclasses
from pathlib import Path

from ..core.folders import own_folder
from ..core.identity import edition_of
from ..core.job import Job, stamp
from ..core.options import NEWEST_EDITION
from ..providers.pool import Pool
from .authors import Authors
from .duplicates import DuplicateFinder
from .forecast import forecast
from .ledger import MANIFEST, Ledger
from .options import GenerateOptions
from .output import write_suite
from .pipeline import Pipeline
from .plan import choose_pairs
from .recipe import Recipe
from .records import GenerationManifest
from .summary import Summary, summarise


def generate_suite(options: GenerateOptions) -> Summary:
    folder = Path(options.out).expanduser()
    if options.dry_run:
        return GenerationJob(folder, options).dry_run()
    with own_folder(folder, MANIFEST, "a generation"):
        return GenerationJob(folder, options).finish()


class GenerationJob(Job[Summary]):
    """Writes the scenarios that a generation's folder still lacks."""

    def __init__(self, folder: Path, options: GenerateOptions) -> None:
        super().__init__(folder)
        self._ledger = Ledger(folder)
        edition = options.edition or edition_of(self._ledger.manifest.configuration) or NEWEST_EDITION
        self._recipe = Recipe(dataclasses.replace(options, edition=edition))
        self._pairs = choose_pairs(self._recipe.values, options.pairs)
        self._recipe.require_same_as(self._ledger)
        self._forecast = forecast(self._ledger, self._pairs, options)

    def dry_run(self) -> Summary:
        return summarise(self._ledger, self._recipe, self._pairs).model_copy(update={"forecast": self._forecast})

    def has_work(self) -> bool:
        return self._forecast.if_all_pass > 0

    async def work(self) -> None:
        ledger, recipe, options = self._ledger, self._recipe, self._recipe.options
        finder = None
        if options.similarity < 1:
            finder = await asyncio.to_thread(
                DuplicateFinder, options.embedding_model, options.similarity, options.quiet
            )
        async with Pool(options) as pool:
            authors = await Authors.connect(pool, recipe, ledger)
            manifest = GenerationManifest(
                name=ledger.manifest.name or recipe.name,  # a second name would leave two value sets in the folder
                values=recipe.values,
                configuration=recipe.configuration,
                invocations=(*ledger.manifest.invocations, stamp(authors.facts)),
            )
            ledger.save(manifest)
            self.has_begun = True
            await Pipeline(ledger, authors, finder, pool).fill(self._pairs)

    def publish(self) -> Summary:
        summary = summarise(self._ledger, self._recipe, self._pairs)
        write_suite(self._ledger, summary)
        return summary
