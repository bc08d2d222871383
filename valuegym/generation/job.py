"""The job that writes what a generation's folder still lacks, whatever its kind."""

import abc
import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Generic

from pydantic import ValidationError

from ..core.atomic import replace_file
from ..core.errors import InputError
from ..core.files import read_json
from ..core.identity import edition_of
from ..core.job import Job, stamp
from ..core.options import NEWEST_EDITION
from ..core.prompts import Prompt
from ..providers.pool import Pool
from .duplicates import DuplicateFinder
from .edits import Edits
from .options import GenerateOptions
from .pairs import choose_pairs
from .pipeline import ItsLedger
from .recipe import Recipe
from .records import GenerationManifest
from .summary import Forecast, Summary

TEMPLATES = Path(__file__).parent / "templates"
CARD = "README.md"
log = logging.getLogger("valuegym")


class GenerationJob(Job[Summary], Generic[ItsLedger]):
    card_template: str

    def __init__(self, ledger: ItsLedger, options: GenerateOptions, prompt_names: Iterable[str]) -> None:
        super().__init__(ledger.folder)
        self._ledger, self._edits = ledger, Edits(ledger.folder)
        edition = options.edition or edition_of(ledger.manifest.configuration) or NEWEST_EDITION
        self._recipe = Recipe(dataclasses.replace(options, edition=edition), prompt_names)
        self._pairs = choose_pairs(self._recipe.values, options.pairs)
        self._recipe.require_same_as(ledger)

    @abc.abstractmethod
    def _forecast(self) -> Forecast: ...

    @abc.abstractmethod
    def _summary(self) -> Summary: ...

    @abc.abstractmethod
    async def _fill(self, pool: Pool, finder: DuplicateFinder | None) -> None:
        """Connects the authors, calls `_begin`, and runs the kind's pipeline."""

    def dry_run(self) -> Summary:
        return self._summary().model_copy(update={"forecast": self._forecast()})

    def has_work(self) -> bool:
        return self._forecast().if_all_pass > 0

    async def work(self) -> None:
        options, finder = self._recipe.options, None
        if options.similarity < 1:
            finder = await asyncio.to_thread(
                DuplicateFinder, options.embedding_model, options.similarity, options.quiet
            )
        async with Pool(options, owner=self.folder) as pool:
            await self._fill(pool, finder)

    def _begin(self, facts: Mapping[str, Any]) -> None:
        self.place.require_unmoved()
        stored, recipe = self._ledger.manifest, self._recipe
        manifest = GenerationManifest(
            name=stored.name or recipe.name,  # a second name would leave two value sets in the folder
            values=recipe.values,
            configuration=recipe.configuration,
            invocations=(*stored.invocations, stamp(facts)),
        )
        self._ledger.save(manifest)
        self.has_begun = True

    def _write_about(self, summary: Summary) -> None:
        """The summary and the card, once the kind's own files are written."""
        file = self.folder / "summary.json"
        if file.exists():
            with contextlib.suppress(InputError, ValidationError):
                self._edits.suppose_written(CARD, self._card(summary.model_validate(read_json(file))))
        if not self._edits.write(CARD, self._card(summary)):
            log.info("%s keeps your edits, and so its old counts. The new ones are in %s.", CARD, file)
        replace_file(file, [summary.model_dump_json(indent=2, exclude={"forecast"}), "\n"])
        self._edits.save()

    def _card(self, summary: Summary) -> str:
        manifest, path = self._ledger.manifest, TEMPLATES / self.card_template
        template = Prompt(path, path.read_text("utf-8"))
        return template.render(name=manifest.name, settings=manifest.configuration, summary=summary) + "\n"
