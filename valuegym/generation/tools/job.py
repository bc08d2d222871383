"""Generating tool cases."""

import asyncio
import json
from pathlib import Path

from ...core.identity import refuse_changes
from ...environments.suites.writing import case_file_names, case_files, environment_files
from ...environments.value_sets import VALUES_FILE
from ...providers.pool import Pool
from ...rubrics.checks import Checker
from ..duplicates import DuplicateFinder
from ..job import GenerationJob
from ..options import GenerateOptions
from ..summary import Forecast, Summary
from . import wording
from .authors import ToolAuthors
from .forecast import forecast
from .ledger import ToolLedger
from .pipeline import ToolPipeline
from .summary import summarise
from .venues import borrowed_venues, count_to_propose
from .vetoes import new_vetoes


class ToolJob(GenerationJob[ToolLedger]):
    def __init__(self, folder: Path, options: GenerateOptions) -> None:
        super().__init__(ToolLedger(folder), options, wording.PROMPTS)
        wording.try_each(self._recipe)
        count_to_propose(options)
        vetoes = new_vetoes(options.reject, self._ledger, options.per_pair) if options.reject else []
        if options.dry_run:
            self._ledger.suppose(*vetoes)
        elif vetoes:
            self._ledger.add(*vetoes)
            self.has_begun = True  # so that they leave the suite, even if no writer can be reached

    def publish(self) -> Summary:
        ledger, summary = self._ledger, self._summary()
        kept = ledger.all_kept()
        files = {VALUES_FILE: json.dumps(ledger.manifest.values, indent=2, ensure_ascii=False) + "\n"}
        for name in {each.case.environment for each in kept.values()}:
            files |= environment_files(ledger.venues[name].environment)
        for each in kept.values():
            files |= case_files(each.case)
        for casting in ledger.sketches.keys() - kept.keys():  # --reject has taken it back
            for name in case_file_names(casting.id):
                (self.folder / name).unlink(missing_ok=True)
        self._write(files, summary, "tools_card.md")
        return summary

    def _forecast(self) -> Forecast:
        return forecast(self._ledger, self._pairs, self._recipe.options)

    def _summary(self) -> Summary:
        return summarise(self._ledger, self._recipe, self._pairs)

    async def _fill(self, pool: Pool, finder: DuplicateFinder | None) -> None:
        options = self._recipe.options
        borrowed = await asyncio.to_thread(borrowed_venues, options.environments) if options.environments else {}
        stored = self._ledger.venues
        edited = [
            name for name in sorted(stored.keys() & borrowed) if stored[name].environment != borrowed[name].environment
        ]
        refuse_changes(self.folder, "generation", [f"the environment {name} has been edited" for name in edited])
        checker = Checker(options, pool)
        sandbox = await checker.sandbox()  # before any request is paid for
        authors = await ToolAuthors.connect(pool, self._recipe, self._ledger)
        self._begin(authors.facts | {"sandbox": sandbox.facts})
        await ToolPipeline(self._ledger, authors, finder, pool, checker, borrowed).fill(self._pairs)
