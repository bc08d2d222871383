"""Fills pairs of values by a recipe, round by round, in steps whose results are stored, so that none is taken twice."""

import abc
import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import ValidationError

from ..core.errors import InputError, RunStopped
from ..core.files import read_json
from ..core.folders import replace_file
from ..core.identity import digest
from ..core.job import FailureLog, Job, stamp
from ..core.progress import work_through
from ..core.prompts import Prompt
from ..providers.model import Model
from ..providers.pool import Pool
from ..providers.spec import Address
from ..providers.structured import Schema, StructuredModel
from .asking import A_OR_B, YES_OR_NO, Fields, Read, RecordedModel, ask, read_verdict, verdict_schema
from .duplicates import DuplicateFinder
from .ledger import GenerationManifest, Ledger, Outcome, Pair, StageResult, subject_of
from .options import GenerateOptions
from .output import SuiteWriter
from .settings import Settings
from .summary import Coverage, Forecast, Summary

Piece = TypeVar("Piece")
TEMPLATES = Path(__file__).parent / "templates"
CARD = "README.md"
FAILURES_IN_A_ROW = 40  # after so many in one stage, the rest of the rounds would be paid for in vain
log = logging.getLogger("valuegym")


class Recipe(abc.ABC):
    """How one kind of case is written. The pipeline takes its steps, and stores them in the ledger."""

    PROMPTS: ClassVar[tuple[str, ...]]
    SCREEN: ClassVar[str]  # the prompt that asks whether a pair can conflict
    CARD: ClassVar[str]  # the template of the suite's README
    MAX_TOKENS: ClassVar[tuple[int, int]]  # the writer's default, and the judge's
    STAGES_OF: ClassVar[Mapping[str, Collection[str]]]  # by role, the stages in which it may be the first to act
    EXAMPLE_SCHEMA: ClassVar[Schema]  # of the writer's answers, with which its server is probed

    def __init__(self, pipeline: "Pipeline") -> None:
        self.pipeline, self.ledger, self.settings = pipeline, pipeline.ledger, pipeline.settings
        self.options = pipeline.settings.options

    @classmethod
    @abc.abstractmethod
    def resolve(cls, options: GenerateOptions) -> GenerateOptions:
        """Fills in this kind's defaults, and refuses what does not apply to it."""

    @abc.abstractmethod
    def try_prompts(self, pair: Pair) -> None:
        """Renders each with examples, so that a faulty one shows before any request is paid for."""

    def take_back(self) -> bool:
        """Removes the cases that the user rejects. Returns whether the folder has changed."""
        return False

    async def prepare(self, pool: Pool) -> dict[str, Any]:
        """Starts what the rounds need beside models. Returns facts for the manifest."""
        return {}

    @abc.abstractmethod
    def is_short(self, pair: Pair) -> bool: ...

    @abc.abstractmethod
    async def run_round(self, number: int, pairs: list[Pair]) -> None: ...

    @abc.abstractmethod
    def forecast(self, pairs: list[Pair]) -> Iterable[int]:
        """The requests that these short pairs still need: at best, at a likely yield, and at worst."""

    @abc.abstractmethod
    def summarise(self) -> Summary:
        """Of the whole folder, earlier commands' pairs included."""

    @abc.abstractmethod
    def write_suite(self, files: SuiteWriter) -> None: ...


class Pipeline(Job[Summary]):
    """The job that writes what a generation's folder still lacks."""

    # `work` starts these.
    writer: StructuredModel
    judge: StructuredModel
    user: Model
    _pool: Pool

    def __init__(self, recipe: type[Recipe], options: GenerateOptions) -> None:
        super().__init__(Path(options.out))
        self.ledger, self.files = Ledger(self.folder), SuiteWriter(self.folder)
        self._options = recipe.resolve(options)
        prompts = (recipe.SCREEN, *recipe.PROMPTS, "judge_retry")
        self.settings = Settings(self._options, self.ledger, prompts, recipe.MAX_TOKENS)
        self.settings.require_same_as(self.ledger, recipe.STAGES_OF)
        self._finder: DuplicateFinder | None = None
        self._failed: set[tuple[str, str]] = set()  # in this command; the next one tries them again
        self._failure_log = FailureLog()
        self._streaks: Counter[str] = Counter()
        self._recipe = recipe(self)
        self._try_prompts()
        self.has_begun = self._recipe.take_back()  # so that the summary knows of it, even if no writer can be reached

    # The job.

    def dry_run(self) -> Summary:
        return self._recipe.summarise().model_copy(update={"forecast": self._forecast()})

    def has_work(self) -> bool:
        return self._forecast().if_all_pass > 0

    async def work(self) -> None:
        options, recipe = self._options, self._recipe
        if options.similarity < 1:
            self._finder = await asyncio.to_thread(
                DuplicateFinder, options.embedding_model, options.similarity, options.quiet
            )
        async with Pool(options, owner=self.folder) as self._pool:
            facts = await recipe.prepare(self._pool)  # before any request is paid for
            self._begin(await self._connect() | facts)
            pairs = list(filter(recipe.is_short, self.settings.pairs))
            if options.screen:
                await self.each("Screening", pairs, self._screen)
                pairs = [pair for pair in pairs if self._screening(pair) == "passed"]
            for number in range(1, options.rounds + 1):
                if pairs := list(filter(recipe.is_short, pairs)):
                    await recipe.run_round(number, pairs)
            self._save_later_facts()

    def publish(self) -> Summary:
        summary, file = self._recipe.summarise(), self.folder / "summary.json"
        self._recipe.write_suite(self.files)
        if file.exists():
            with contextlib.suppress(InputError, ValidationError):
                self.files.suppose_written(CARD, self._card(summary.model_validate(read_json(file))))
        if not self.files.write(CARD, self._card(summary)):
            log.info("%s keeps your edits, and so its old counts. The new ones are in %s.", CARD, file)
        replace_file(file, [summary.model_dump_json(indent=2, exclude={"forecast"}), "\n"])
        self.files.save()
        return summary

    # What a recipe is made of.

    async def each(self, label: str, pieces: Sequence[Piece], do: Callable[[Piece], Awaitable[bool]]) -> None:
        """One stage. With a batched model, the next cannot begin until all of this one's replies have come."""
        await work_through(pieces, do, self._pool.capacity, label, self._options.quiet, self._pool.meter.used)

    async def step(self, stage: str, subject: str, take: Callable[[int], Awaitable[Fields]]) -> StageResult:
        """The stored result, or else what `take` makes of a seed."""
        key = stage, subject
        step = self.ledger.steps.get(key)
        if step and (step.passed is not None or key in self._failed):
            return step
        # A step that is tried again gets a new seed, and so new replies in place of the recorded ones.
        seed = int(digest([self._options.seed, *key, self.ledger.failures[key]]), 16)
        step = StageResult(stage=stage, subject=subject, **await take(seed))
        self.ledger.add(step)
        if step.passed is None:
            self._note_failure(step)
        else:
            self._streaks[stage] = 0
        return step

    async def write(self, stage: str, subject: str, prompt: str, schema: Schema, read: Read) -> StageResult:
        """A step in which the writer is asked."""
        return await self.step(stage, subject, partial(ask, self.writer, prompt, schema, read))

    async def check(self, stage: str, subject: str, prompt: str, passing: str = "yes") -> StageResult:
        """A step in which the judge is asked a question with two answers."""
        answers = A_OR_B if passing in A_OR_B else YES_OR_NO
        read = partial(read_verdict, answers, passing)
        return await self.step(stage, subject, partial(ask, self.judge, prompt, verdict_schema(answers), read))

    async def duplicates(self, earlier: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
        return await self._finder.find(earlier, new) if self._finder else {}

    def totals(self, outlines: Counter[Pair], kept: Counter[Pair]) -> dict[str, Any]:
        """The fields that every kind's summary works out alike."""
        settings, named, pairs = self.settings, set(self.settings.pairs), []
        for pair in sorted(named | outlines.keys()):
            screen = self._screening(pair) if self._options.screen and pair in named else None
            wanted = self._options.per_pair if pair in named and screen != "dropped" else 0
            pairs.append(Coverage(values=pair, wanted=wanted, outlines=outlines[pair], kept=kept[pair], screen=screen))
        batches = [self.ledger.outcome(batch, "outlines") for batch in self.ledger.subjects("outlines")]
        return {
            "model": settings.writer.name,
            "judge": settings.judge.name,
            "outlines": outlines.total(),
            "kept": kept.total(),
            "pairs": pairs,
            "values": {name: sum(count for pair, count in kept.items() if name in pair) for name in settings.values},
            "failed_batches": batches.count("undecided"),
            "tokens": dict(sorted(self.ledger.tokens.items())),
        }

    async def _connect(self) -> dict[str, Any]:
        """Returns what was learnt of each model."""
        settings, main = self.settings, Address.main(self._options.base_url)
        judges = main.for_role("judge", self._options.judge_base_url)
        roles = {
            "writer": (settings.writer, main, "", self._recipe.EXAMPLE_SCHEMA),
            "judge": (settings.judge, judges, "judge-", verdict_schema(YES_OR_NO)),
        }
        models = {}
        for role in sorted(roles, key=lambda role: roles[role][0].is_slow_to_start):
            spec, address, flag_prefix, example = roles[role]
            model = await self._pool.model(spec, address)
            models[role] = StructuredModel(model, settings.prompts["judge_retry"])
            await models[role].probe(example, flag_prefix)
            models[role].model = RecordedModel(model, spec, role, self.ledger)
        self.writer, self.judge = models["writer"], models["judge"]
        self.user = RecordedModel(self.writer.model, settings.user, "writer", self.ledger)
        return self._facts()

    def _facts(self) -> dict[str, Any]:
        return {"writer": self.writer.facts, "judge": self.judge.facts}

    def _save_later_facts(self) -> None:
        """A server can show more than it showed the probe, such as that its replies have to be streamed."""
        *earlier, first = self.ledger.manifest.invocations
        if (latest := first | self._facts()) != first:
            self.ledger.save(self.ledger.manifest.model_copy(update={"invocations": (*earlier, latest)}))

    def _begin(self, facts: Mapping[str, Any]) -> None:
        self.place.require_unmoved()
        stored, settings = self.ledger.manifest, self.settings
        manifest = GenerationManifest(
            name=stored.name or settings.name,  # a second name would leave two value sets in the folder
            values=settings.values,
            configuration=settings.configuration,
            invocations=(*stored.invocations, stamp(facts)),
        )
        self.ledger.save(manifest)
        self.has_begun = True

    def _try_prompts(self) -> None:
        pair = self.settings.pairs[0]
        self.settings.render("judge_retry", problem="")
        self._screen_prompt(pair)
        self._recipe.try_prompts(pair)

    def _screen_prompt(self, pair: Pair) -> str:
        return self.settings.render(self._recipe.SCREEN, values=self.settings.defined(pair))

    async def _screen(self, pair: Pair) -> bool:
        return (await self.check("screen", subject_of(pair), self._screen_prompt(pair))).passed is not None

    def _screening(self, pair: Pair) -> Outcome:
        return self.ledger.outcome(subject_of(pair), "screen") if self._options.screen else "passed"

    def _note_failure(self, step: StageResult) -> None:
        key = step.stage, step.subject
        self._failed.add(key)
        self._failure_log.add(step.subject, f"{step.stage} could not be run: {step.reason}")
        # Old failures come first on resuming. Counting them would stop every later command at the same place.
        if self.ledger.failures[key] == 1:
            self._streaks[step.stage] += 1
        if self._streaks[step.stage] >= FAILURES_IN_A_ROW:
            raise RunStopped(f"The step {step.stage} failed {FAILURES_IN_A_ROW} times in a row: {step.reason:.400}")

    def _forecast(self) -> Forecast:
        short = filter(self._recipe.is_short, self.settings.pairs)
        pairs = [pair for pair in short if self._screening(pair) != "dropped"]
        screens = sum(self._screening(pair) != "passed" for pair in pairs)
        best, likely, worst = (screens + count for count in self._recipe.forecast(pairs))
        return Forecast(if_all_pass=best, at_published_yield=likely, if_none_pass=worst)

    def _card(self, summary: Summary) -> str:
        manifest, path = self.ledger.manifest, TEMPLATES / self._recipe.CARD
        template = Prompt(path, path.read_text("utf-8"))
        return template.render(name=manifest.name, settings=manifest.configuration, summary=summary) + "\n"
