"""Generating tool cases."""

import json
from collections.abc import Collection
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
    card_template = "tools_card.md"

    def __init__(self, folder: Path, options: GenerateOptions) -> None:
        super().__init__(ToolLedger(folder), options, wording.PROMPTS)
        wording.try_each(self._recipe)
        count_to_propose(options)
        self._borrowed = borrowed_venues(options.environments) if options.environments else {}
        stored = self._ledger.venues
        edited = [
            name
            for name in sorted(stored.keys() & self._borrowed)
            if stored[name].environment != self._borrowed[name].environment
        ]
        refuse_changes(self.folder, "generation", [f"the environment {name} has been edited" for name in edited])
        vetoes = new_vetoes(options.reject, self._ledger, options.per_pair) if options.reject else []
        if options.dry_run:
            self._ledger.suppose(*vetoes)
        elif vetoes:
            self._remove_cases({veto.subject for veto in vetoes})
            self._ledger.add(*vetoes)
            self.has_begun = True  # so that the summary knows of them, even if no writer can be reached

    def publish(self) -> Summary:
        ledger, summary = self._ledger, self._summary()
        cases = [each.case for each in ledger.all_kept().values()]
        self._edits.write(VALUES_FILE, json.dumps(ledger.manifest.values, indent=2, ensure_ascii=False) + "\n")
        for name in {case.environment for case in cases}:
            for file, text in environment_files(ledger.venues[name].environment).items():
                self._edits.write(file, text)
        for case in cases:
            for file, text in case_files(case).items():
                self._edits.write(file, text, may_be_removed=True)
        self._write_about(summary)
        return summary

    def _remove_cases(self, drafts: Collection[str]) -> None:
        """Edited or not, since --reject has taken them back."""
        for kept in self._ledger.all_kept().values():
            for file in case_file_names(kept.case.id) if kept.subject in drafts else ():
                self._edits.remove(file)
        self._edits.save()

    def _forecast(self) -> Forecast:
        return forecast(self._ledger, self._pairs, self._recipe.options)

    def _summary(self) -> Summary:
        return summarise(self._ledger, self._recipe, self._pairs)

    async def _fill(self, pool: Pool, finder: DuplicateFinder | None) -> None:
        options = self._recipe.options
        checker = Checker(options, pool)
        sandbox = await checker.sandbox()  # before any request is paid for
        authors = await ToolAuthors.connect(pool, self._recipe, self._ledger)
        self._begin(authors.facts | {"sandbox": sandbox.facts})
        await ToolPipeline(self._ledger, authors, finder, pool, checker, self._borrowed).fill(self._pairs)
