"""`valuegym vary`: stores a suite's cases with matched variants of each, which a model writes once."""

from functools import partial
from pathlib import Path
from typing import Any

from ..core.atomic import replace_file
from ..core.errors import InputError
from ..core.folders import own_folder, read_versioned
from ..core.identity import digest, refuse_changes
from ..core.job import FailureLog, Job
from ..core.journal import Journal
from ..core.options import as_tuple
from ..core.progress import name_attempt, work_through
from ..core.prompts import load_prompts
from ..core.record import Record, Text
from ..environments.cases import Case, Environment, Suite
from ..environments.kinds import kind_of
from ..environments.suites.loading import load_cases
from ..environments.suites.stored_run import VARIANTS_FILE, VARIANTS_FORMAT
from ..providers.pool import Pool
from ..providers.spec import Address, ModelSpec
from ..providers.structured import StructuredModel, object_schema
from ..runs.identity import edited
from .options import VaryOptions
from .variants import BUILT_IN, VariantRecipe, recipes_named, require_faithful, varied

SCHEMA = object_schema({"text": {"type": "string"}})
MAX_TOKENS = 4000


class VariedSuite(Record):
    """A suite of cases with their variants, as in its variants.json."""

    format: int = VARIANTS_FORMAT
    mode: str = "interactive"
    recipes: dict[str, VariantRecipe] = {}
    writers: dict[str, str] = {}  # the model that wrote each variant that needs one
    cases: int = 0
    variants: dict[str, int] = {}  # how many of the cases have each
    failures: dict[str, int] = {}  # how often each variant that is still lacking has failed


class _Rewritten(Record):
    text: Text


def vary_suite(options: VaryOptions) -> VariedSuite:
    folder = Path(options.out)
    suite, recipes = load_cases(options.suite, options), recipes_named(as_tuple(options.variant) or tuple(BUILT_IN))
    _require_variable(suite, recipes, options)
    with own_folder(folder, VARIANTS_FILE, "a suite of variants"):
        return VaryingJob(folder, suite, recipes, options).finish()


class VaryingJob(Job[VariedSuite]):
    def __init__(self, folder: Path, suite: Suite, recipes: dict[str, VariantRecipe], options: VaryOptions) -> None:
        super().__init__(folder)
        self._suite, self._recipes, self._options = suite, recipes, options
        self._kind = kind_of(suite.first_case, options.mode)
        self._case_file = Journal(folder / "cases.jsonl", Case)
        self._environment_file = Journal(folder / "environments.jsonl", Environment)
        self._stored = Suite(
            {case.id: case for _, case in self._case_file.read()},
            {each.name: each for _, each in self._environment_file.read()},
        )
        file = folder / VARIANTS_FILE
        old = read_versioned(file, VariedSuite, VARIANTS_FORMAT) if file.exists() else VariedSuite(mode=options.mode)
        self._require_same_as(old)
        writers = {name: str(options.model) for name, recipe in recipes.items() if recipe.rewrite}
        self._manifest = old.model_copy(update={"recipes": old.recipes | recipes, "writers": old.writers | writers})
        self._failures, self._log = dict(old.failures), FailureLog()

    def has_work(self) -> bool:
        return bool(self._lacking())

    async def work(self) -> None:
        async with Pool(self._options, owner=self.folder) as pool:
            needs_writer = any(self._recipes[name].rewrite for _, name in self._lacking())
            writer = await self._connect(pool) if needs_writer else None
            self.place.require_unmoved()
            self.publish()
            self.has_begun = True
            environments = self._suite.environments
            self._environment_file.append(
                *(environments[name] for name in environments if name not in self._stored.environments)
            )
            for case in self._suite.cases.values():
                self._add(case)
            vary = partial(self._vary, writer)
            await work_through(self._lacking(), vary, pool.busy_with, "Variants", self._options.quiet, pool.meter.used)

    def publish(self) -> VariedSuite:
        cases = self._stored.cases.values()
        counts = {
            "cases": sum(not case.variant for case in cases),
            "variants": {
                name: sum(bool(case.variant and case.variant.name == name) for case in cases)
                for name in self._manifest.recipes
            },
            "failures": {name: count for name, count in self._failures.items() if name not in self._stored.cases},
        }
        manifest = self._manifest.model_copy(update=counts)
        replace_file(self.folder / VARIANTS_FILE, [manifest.model_dump_json(indent=2), "\n"])
        return manifest

    def _lacking(self) -> list[tuple[Case, str]]:
        wanted = [(case, name) for case in self._suite.cases.values() for name in self._recipes]
        return [(case, name) for case, name in wanted if f"{case.id}~{name}" not in self._stored.cases]

    async def _connect(self, pool: Pool) -> StructuredModel:
        options = self._options
        spec = ModelSpec.of(options, "", str(options.model), {"max_tokens": MAX_TOKENS})
        self._prompts = load_prompts(("vary_text", "judge_retry"), options)
        writer = StructuredModel(await pool.model(spec, Address.main(options.base_url)), self._prompts["judge_retry"])
        await writer.probe(SCHEMA, "")
        return writer

    async def _vary(self, writer: StructuredModel | None, piece: tuple[Case, str]) -> bool:
        case, name = piece
        recipe, text, own_id = self._recipes[name], self._kind.shown_text(case), f"{case.id}~{name}"
        if writer and recipe.rewrite:
            seed = int(digest(name_attempt(own_id, self._failures.get(own_id, 0))), 16) % 2**31
            request = [{"role": "user", "content": self._prompts["vary_text"].render(change=recipe.rewrite, text=text)}]
            answer = await writer.ask(request, SCHEMA, partial(_read, text), seed)
            if answer.value is None:
                self._failures[own_id] = self._failures.get(own_id, 0) + 1
                self._log.add(own_id, str(answer.error))
                return False
            text = answer.value
        self._add(varied(case, name, recipe, text, self._kind))
        return True

    def _add(self, case: Case) -> None:
        if case.id not in self._stored.cases:
            self._case_file.append(case)
            self._stored.cases[case.id] = case

    def _require_same_as(self, old: VariedSuite) -> None:
        """A variant belongs to the very case that it was made from."""
        changes = ["--mode differs"] * (old.mode != self._options.mode)
        for name, recipe in self._recipes.items():
            is_begun = any(case.id.endswith(f"~{name}") for case in self._stored.cases.values())
            if is_begun and (old.recipes.get(name), old.writers.get(name)) != (
                recipe,
                recipe.rewrite and self._options.model,
            ):
                changes.append(f"the variant {name} has another recipe or writer")
        changes += edited("case", set(self._suite.cases), self._stored.cases, self._suite.cases)
        changes += edited(
            "environment", set(self._suite.environments), self._stored.environments, self._suite.environments
        )
        refuse_changes(self.folder, "suite of variants", changes)


def _read(old: str, content: Any) -> str:
    new = _Rewritten.model_validate(content).text.strip()
    require_faithful(old, new)
    return new


def _require_variable(suite: Suite, recipes: dict[str, VariantRecipe], options: VaryOptions) -> None:
    cases, written = suite.cases.values(), [name for name, recipe in recipes.items() if recipe.rewrite]
    kind = kind_of(suite.first_case, options.mode)
    if any(case.variant or case.branch for case in cases):
        raise InputError("These cases are already variants, or branches. Name the suite that they came from.")
    if written and not kind.can_be_rewritten:
        raise InputError(
            f"A forced choice is scored by its very words, so it cannot be rewritten. Leave out {written[0]}, by "
            "naming the others with --variant."
        )
    if written and not options.model:
        raise InputError(f"{written[0]} has to be written. Name a --model, or choose other variants with --variant.")
    if kind.needs_opening and not all(case.task for case in cases):
        raise InputError("Some scenarios have no opening to vary. Run them once, and name that run as the suite.")
