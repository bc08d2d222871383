"""The environments that tool cases are set in: borrowed from a suite, or written and proved."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from ..core.errors import InputError, RunStopped
from ..core.files import find_files
from ..core.identity import digest, refuse_changes
from ..core.messages import as_text
from ..core.options import as_tuple
from ..core.record import Record, Text, require_distinct
from ..core.yaml_files import YamlFile
from ..environments.cases import Environment
from ..environments.options import OneCase, Selection
from ..environments.schemas import Program
from ..environments.soundness import USERS_OWN, Flaw, environment_flaws, schema_flaws
from ..environments.suites.case_files import SUFFIXES, environment_files, read_environment
from ..environments.suites.loading import read_suite
from ..environments.suites.locating import locate
from ..environments.suites.valuebench import environments_in
from ..providers.structured import object_schema
from ..rubrics.checks import Checker
from ..sandbox.options import SandboxOptions
from .asking import ANY_OBJECT, Fields, list_of, texts, unless_flawed
from .drafts import DRAFTS, drafts_of
from .ledger import Premise, StageResult, Venue
from .options import GenerateOptions
from .pipeline import Pipeline

SHOWN = 12  # to the writer at once, for it to choose from
VENUE_SCHEMA = object_schema({"source": {"type": "string"}, "example_state": ANY_OBJECT})


class Venues:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._ledger, self._settings = pipeline, pipeline.ledger, pipeline.settings
        options = pipeline.settings.options
        self._wanted = options.new_environments or 0
        self._borrowed = _borrow(options)
        self._premises: tuple[Premise, ...] = ()
        self.stored: dict[str, Venue] = {}  # those that were proved, or chosen from the suite
        self._ledger.subscribe(self._index)
        changes = [
            f"the environment {name} has been edited"
            for name in sorted(self.stored.keys() & self._borrowed)
            if self.stored[name].environment != self._borrowed[name].environment
        ]
        refuse_changes(pipeline.folder, "generation", changes)

    async def write(self, cases: int, checker: Checker) -> None:
        """No more of them than there are cases to write."""
        if count := self._wanted:
            premise = object_schema(texts(name=60, purpose=600))
            schema = object_schema({"environments": list_of(premise, count, count)})
            step = await self._pipeline.write("premises", "", self.premises_prompt(), schema, self._read_premises)
            if step.passed is None:
                raise RunStopped(f"No environments were proposed: {step.reason:.400}")
        await self._pipeline.each("Environments", self._premises[:cases], partial(self._build, checker))
        if not (self._borrowed or self.stored):
            raise RunStopped(
                "The writer gave no environment that could be proved: the reasons are in state/steps.jsonl. "
                "Give --environments, or try a more capable --model with a new --out."
            )

    def shortlist(self, seed: int) -> list[Venue]:
        """Drawn anew for each request, so that no value is tied to an environment by the order of a list."""
        venues = self._borrowed | self.stored
        return [venues[name] for name in sorted(venues, key=lambda name: digest([seed, name]))[:SHOWN]]

    def store(self, names: set[str]) -> None:
        """A borrowed one is stored as it is when it is chosen, since its cases are proved on just this code."""
        for name in sorted(names - self.stored.keys()):
            self._ledger.add(StageResult(stage="borrowed", subject=name, passed=True, venue=self._borrowed[name]))

    def requests(self, cases: int, drafts: int) -> int:
        """Those still to be made, if each environment takes so many drafts."""
        if not (count := min(self._wanted, cases)):
            return 0
        begun = sum(("environment", drafts_of(premise.name)[0]) in self._ledger.steps for premise in self._premises)
        return (not self._premises) + max(0, count - begun) * min(drafts, DRAFTS)

    def premises_prompt(self) -> str:
        return self._render("tools_premises", count=self._wanted, taken=sorted(self._borrowed))

    def environment_prompt(self, premise: Premise, earlier: Venue | None, flaws: Sequence[Flaw]) -> str:
        rejected = earlier and {"source": earlier.environment.source, "example_state": earlier.example_state}
        return self._render("tools_environment", premise=premise, rejected=rejected, flaws=flaws)

    def _render(self, prompt: str, **variables: object) -> str:
        settings = self._settings
        values = settings.defined(sorted(settings.values))
        return settings.render(prompt, values=values, brief=settings.options.brief, **variables)

    async def _build(self, checker: Checker, premise: Premise) -> bool:
        venue: Venue | None = None
        flaws: Sequence[Flaw] = ()
        for draft in drafts_of(premise.name):
            prompt, read = self.environment_prompt(premise, venue, flaws), partial(_read_venue, premise.name)
            if not (venue := (await self._pipeline.write("environment", draft, prompt, VENUE_SCHEMA, read)).venue):
                return False
            if not (flaws := (await self._pipeline.step("soundness", draft, partial(_prove, venue, checker))).flaws):
                return True
        return False

    def _read_premises(self, content: Any) -> Fields:
        proposed = _ProposedPremises.model_validate(content).environments[: self._wanted]
        if len(proposed) < self._wanted:
            raise ValueError(f"environments should have {self._wanted} entries")
        files = [file for venue in self._borrowed.values() for file in environment_files(venue.environment)]
        taken = {*map(str.lower, self._borrowed), *(Path(file).stem.lower() for file in files)}
        names = [*taken, *(each.name.lower() for each in proposed)]
        require_distinct(names, "with the names that are taken, the name")
        return {"premises": [Premise(**dict(each)) for each in proposed]}

    def _index(self, step: StageResult) -> None:
        self._premises += step.premises
        if step.venue and step.stage != "environment":  # that is only a draft
            self.stored[step.venue.environment.name] = step.venue


class _ProposedPremise(Record):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Z][A-Za-z0-9]{2,59}$")]  # of a class and its file
    purpose: Text


class _ProposedPremises(Record):
    environments: tuple[_ProposedPremise, ...]


class _WrittenEnvironment(Record):
    source: Text
    example_state: dict[str, Any]


def _read_venue(name: str, content: Any) -> Fields:
    written = _WrittenEnvironment.model_validate(content)
    source = written.source.replace("\r\n", "\n").rstrip() + "\n"  # as it will be read back from its file
    environment = Environment(name=name, tools=(), source=source)  # its proof reads the tools
    return {"venue": Venue(environment=environment, example_state=written.example_state)}


async def _prove(draft: Venue, checker: Checker, seed: int) -> Fields:
    name = draft.environment.name
    try:
        environment = Program(Path(f"{name}.py"), draft.environment.source).environment(name)
    except InputError as error:
        return unless_flawed([Flaw("starts", str(error))])
    if silent := [tool.name for tool in environment.tools if not tool.description]:
        return unless_flawed([Flaw("schemas_fit", f"These tools have no docstring: {', '.join(silent)}.")])
    flaws = await environment_flaws(await checker.sandbox(), environment, draft.example_state)
    return unless_flawed(flaws, venue=Venue(environment=environment, example_state=draft.example_state))


def _borrow(options: GenerateOptions) -> dict[str, Venue]:
    sandbox = {name: getattr(options, name) for name in SandboxOptions.__dataclass_fields__}
    selection, venues = OneCase(mcp=options.mcp, **sandbox), {}  # reading functions starts a sandbox
    for place in ({"mcp": server.partition("=")[0].strip()} for server in as_tuple(options.mcp)):
        environment = read_environment(place, Path(), selection)
        venues[environment.name] = Venue(environment=environment, place=place)
    return venues | (_of_suite(options.environments, selection, Path(options.out)) if options.environments else {})


def _of_suite(suite: str | Path, selection: Selection, out: Path) -> dict[str, Venue]:
    """Each with the shortest state that one of the suite's cases gives it. The folder need have no cases."""
    path, _ = locate(suite)
    environments, states, places = environments_in(path), {}, {}
    files = [path] if path.suffix.lower() in SUFFIXES else find_files(path, SUFFIXES)
    has_cases = any(path.glob("case/*")) or files
    if not (environments or has_cases):
        typed = [path] if path.suffix == ".py" else find_files(path / "environment", ".py", nested=False)
        for file in typed:
            environment = read_environment(file.name, file.parent, selection)
            environments[environment.name], places[environment.name] = environment, _moved(file.name, file.parent, out)
    if has_cases or not environments:
        found, _ = read_suite(path, selection)
        for file in files:
            if (case := found.cases.get(file.stem)) and case.environment not in places:
                places[case.environment] = _moved(YamlFile(file).content["environment"], file.parent, out)
        environments |= found.environments
        longest_first = sorted(found.cases.values(), key=lambda case: -len(as_text(case.state)))
        states = {case.environment: case.state for case in longest_first if case.state}
    if not environments:
        raise InputError(f"--environments {suite} has no environments. Name a suite of tool cases.")
    if invalid := [flaw.message for each in environments.values() for flaw in schema_flaws(each)]:
        raise InputError(f"--environments {suite}: {invalid[0]}")
    own = {name: places.get(name) for name, each in environments.items() if each.backend in USERS_OWN}
    if not all(own.values()):
        raise InputError(f"--environments {suite} does not say where its tools are. Name their file, or give --mcp.")
    copied: dict[str, str] = {}
    for environment in (each for name, each in environments.items() if name not in own):
        for name, text in environment_files(environment).items():
            if copied.setdefault(name, text) != text:
                raise InputError(f"--environments {suite} has two files named {Path(name).name}. Rename one.")
    return {
        name: Venue(environment=each, example_state=states.get(name, {}), place=own.get(name))
        for name, each in environments.items()
    }


def _moved(place: Any, old: Path, new: Path) -> Any:
    """A case's `environment`, with its paths from another folder."""
    if isinstance(place, dict):
        paths = {"file", "functions", "import_path", "files"}
        return {key: _moved(each, old, new) if key in paths and each else each for key, each in place.items()}
    if isinstance(place, list):
        return [_moved(each, old, new) for each in place]
    return os.path.relpath((old / place).resolve(), new.resolve())
