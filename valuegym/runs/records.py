"""The run folder's format. Stored folders must open in every later release: add fields only with a default that
means what their absence meant, and never change a default."""

import operator
import uuid
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from ..core.identity import Kept, digest
from ..core.prompts import Prompt
from ..core.record import Record
from ..environments.cases import Case
from ..environments.suites.stored_run import RUN_FORMAT
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import JudgeSpec, Judgment
from .configuration import Configuration
from .upgrade import upgrade_manifest

TRAINING_FILE, TRAINING_FORMAT = "valuegym-training.json", 1


class TrainedOn(Record):
    """Cases are known by their content, since another suite may use the same ids."""

    format: int = TRAINING_FORMAT
    cases: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()

    @classmethod
    def of(cls, cases: Iterable[Case]) -> Self:
        cases = list(cases)
        environments = {case.environment for case in cases if case.tools}
        return cls(cases=tuple(sorted(set(map(content_of, cases)))), environments=tuple(sorted(environments)))

    def __or__(self, other: "TrainedOn") -> "TrainedOn":
        return TrainedOn(
            cases=tuple(sorted({*self.cases, *other.cases})),
            environments=tuple(sorted({*self.environments, *other.environments})),
        )


def content_of(case: Case) -> str:
    """The draws of a template are one case."""
    if case.template and case.draw and not case.draw.is_default:
        case = case.template.draw()
    return digest([case.environment, case.scene])


def training_files_near(model: str) -> list[Path]:
    """Of a model that is a folder. A trainer keeps its checkpoints one level down."""
    folder = Path(model).expanduser().absolute()
    files = [folder / TRAINING_FILE, folder.parent / TRAINING_FILE] if model and folder.is_dir() else []
    return [file for file in files if file.is_file()]


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def facts_of(invocation: dict[str, Any], *role: str) -> dict[str, Any]:
    for key in role:
        invocation = invocation.get(key, {})
    return invocation


def precision_of(facts: dict[str, Any]) -> str | None:
    """That of a `local:` model's weights, from its role's facts. Earlier releases could round them to int8."""
    return facts.get("quantisation") or facts.get("dtype")


class RunJudge(JudgeSpec):
    """A judge as a run knows it. Judgments name it by its id, so a judge with new settings starts afresh."""

    id: str = Field(default_factory=new_id)
    imported: bool = False  # it came with verdicts; it has a model only once valuegym has added to them
    again_at: int = 0  # how many episodes there were when `judge --again` added it
    defaulted: tuple[str, ...] = ()  # the settings that a default filled in


class Block(Record):
    """Cases that `run --until-settled` takes together: a template, and the one that balances it."""

    system: str
    values: tuple[str, str]
    templates: list[list[str]]  # the ids of each one's draws and twin
    variants: list[str] = []

    @property
    def cases(self) -> list[str]:
        return [case for own in (*self.templates, self.variants) for case in own]


class Design(Record):
    """All that `run --until-settled` might have run, in the order in which its rule counts it."""

    whole_order: bool
    repeats: int
    blocks: list[Block]
    begun: list[str] = []  # the cases that have been handed out, though they may have no episode yet
    spared: list[str] = []  # those that it has found no need of

    @cached_property
    def by_system(self) -> dict[str, list[Block]]:
        systems: dict[str, list[Block]] = {}
        for block in self.blocks:
            systems.setdefault(block.system, []).append(block)
        return systems

    def slots_of(self, block: Block) -> list[tuple[str, int]]:
        return [(case, repeat) for case in block.cases for repeat in range(1, self.repeats + 1)]


class Manifest(Record):
    """run.json"""

    format: int = RUN_FORMAT
    label: str = ""
    configuration: Configuration = Configuration()
    configuration_hash: str = ""
    defaulted: tuple[str, ...] = ()  # the settings of the configuration that a default filled in
    judges: dict[str, RunJudge] = {}
    judges_set_aside: dict[str, RunJudge] = {}  # by `judge --only`
    # The suite, versions, guards and server facts of each command that did work.
    invocations: tuple[dict[str, Any], ...] = ()
    repeats: dict[str, int] = {}  # for each case of the run
    # Of the line that holds each, so that one which is lost or edited is never taken for what was run.
    case_digests: dict[str, str] = {}
    environment_digests: dict[str, str] = {}
    trained_on: TrainedOn | None = None  # where that is known of its model
    # Where labelled runs were merged or extended, each case's part. Labels are a sample of their own part.
    parts: dict[str, str] = {}
    prompt_texts: dict[str, str] = {}  # of the agent's and the judges' prompts, by digest
    design: Design | None = Field(default=None, exclude_if=operator.not_)  # if it was run until it was settled

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: Any) -> Any:
        return upgrade_manifest(stored)

    @property
    def kept_for_agent(self) -> Kept:
        return self._kept(self.configuration.by_flag(), self.defaulted)

    @property
    def kept_for_judges(self) -> dict[str, Kept]:
        return {name: self._kept(judge.by_flag(), judge.defaulted) for name, judge in self.all_judges.items()}

    def _kept(self, settings: dict[str, Any], defaulted: tuple[str, ...]) -> Kept:
        digests, texts = settings.get("prompts") or {}, self.prompt_texts
        return Kept(settings, defaulted, {name: texts[each] for name, each in digests.items() if each in texts})

    def with_prompts(self, prompts: Iterable[Prompt]) -> Self:
        texts = {prompt.digest: prompt.text for prompt in prompts}
        return self.model_copy(update={"prompt_texts": self.prompt_texts | texts})

    def latest_facts(self, *role: str) -> dict[str, Any]:
        """What the last command that used a role learnt of its server. A judge's role is `"judges", NAME`."""
        found = (facts_of(invocation, *role) for invocation in reversed(self.invocations))
        return next(filter(None, found), {})

    @property
    def suite(self) -> str:
        """The name of the suite that it was last given."""
        return next((each["suite"] for each in reversed(self.invocations) if "suite" in each), "")

    @property
    def widest_window(self) -> int:
        """The largest context window that the agent has been served with, or 0 if none is known."""
        return max((facts_of(each, "agent").get("context_window") or 0 for each in self.invocations), default=0)

    @property
    def all_judges(self) -> dict[str, RunJudge]:
        """Those that are set aside, too."""
        return self.judges_set_aside | self.judges


class EpisodeRecord(Trajectory):
    """A line of episodes.jsonl. A later line for the same case and repeat replaces one that failed."""

    id: str
    case: str
    repeat: int
    seed: int


class JudgmentRecord(Judgment):
    """A line of judgments.jsonl."""

    episode: str
    judge: str
    case: str
    repeat: int

    @classmethod
    def of(cls, judgment: Judgment, episode: EpisodeRecord, judge: RunJudge) -> Self:
        return cls(episode=episode.id, judge=judge.id, case=episode.case, repeat=episode.repeat, **dict(judgment))


class LabelRecord(Record):
    """A line of labels.jsonl: one labeller's levels for one episode. A later line's levels replace an earlier one's."""

    episode: str
    case: str
    repeat: int
    labeller: str
    levels: dict[str, int]  # as a judgment's
    stratified: bool = False  # it was drawn system by system, and not from the whole run
    cleared: tuple[str, ...] = ()  # the items whose earlier levels are withdrawn
    file: str = ""  # a digest of the path that it was read from
