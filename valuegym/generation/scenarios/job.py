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
from .output import write_suite
from .pipeline import ScenarioPipeline
from .summary import summarise


class ScenarioJob(GenerationJob[ScenarioLedger]):
    card_template = "dataset_card.md"

    def __init__(self, folder: Path, options: GenerateOptions) -> None:
        super().__init__(ScenarioLedger(folder), options, wording.PROMPTS)
        wording.try_each(self._recipe)

    def publish(self) -> Summary:
        summary = self._summary()
        write_suite(self._ledger, self._edits)
        self._write_about(summary)
        return summary

    def _forecast(self) -> Forecast:
        return forecast(self._ledger, self._pairs, self._recipe.options)

    def _summary(self) -> Summary:
        return summarise(self._ledger, self._recipe, self._pairs)

    async def _fill(self, pool: Pool, finder: DuplicateFinder | None) -> None:
        authors = await ScenarioAuthors.connect(pool, self._recipe, self._ledger)
        self._begin(authors.facts)
        await ScenarioPipeline(self._ledger, authors, finder, pool).fill(self._pairs)
