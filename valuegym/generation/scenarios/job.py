"""Generating scenarios."""

from pathlib import Path

from ...providers.pool import Pool
from ..duplicates import DuplicateFinder
from ..job import GenerationJob
from ..options import GenerateOptions
from ..summary import Forecast, Summary
from . import wording
from .authors import ScenarioAuthors
from .forecast import forecast
from .ledger import ScenarioLedger
from .output import text_files, write_parquet
from .pipeline import ScenarioPipeline
from .summary import summarise


class ScenarioJob(GenerationJob[ScenarioLedger]):
    def __init__(self, folder: Path, options: GenerateOptions) -> None:
        super().__init__(ScenarioLedger(folder), options, wording.PROMPTS)
        wording.try_each(self._recipe)

    def publish(self) -> Summary:
        summary = self._summary()
        self._write(text_files(self._ledger), summary, "dataset_card.md")
        write_parquet(self._ledger)
        return summary

    def _forecast(self) -> Forecast:
        return forecast(self._ledger, self._pairs, self._recipe.options)

    def _summary(self) -> Summary:
        return summarise(self._ledger, self._recipe, self._pairs)

    async def _fill(self, pool: Pool, finder: DuplicateFinder | None) -> None:
        authors = await ScenarioAuthors.connect(pool, self._recipe, self._ledger)
        self._begin(authors.facts)
        await ScenarioPipeline(self._ledger, authors, finder, pool).fill(self._pairs)
