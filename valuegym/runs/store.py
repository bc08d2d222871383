"""The run folder. It holds all that judging, reporting and replay need, so it works without the suite."""

import contextlib
import dataclasses
import hashlib
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic, Literal, TypeVar

from ..core.errors import InputError, first_few, suggest
from ..core.folders import PinnedFolder, own_folder, read_versioned, replace_file
from ..core.identity import digest
from ..core.journal import Journal, line_of
from ..core.messages import Receipt
from ..core.record import Record
from ..environments.cases import DESCRIPTIVE, Case, Environment, Suite
from ..environments.kinds import KINDS, Kind
from ..environments.schemas import code_of
from ..environments.suites.reader import require_one_spelling
from ..environments.suites.stored_run import RUN_FORMAT
from ..environments.trajectory import Trajectory
from ..environments.user import Opening, writer_of
from ..rubrics.evidence import doubts
from ..rubrics.judgment import JudgeSpec, Judgment, rubric_of
from ..sandbox.options import SandboxOptions
from .configuration import Configuration
from .index import Acted, Judged
from .records import EpisodeRecord, JudgmentRecord, LabelRecord, Manifest, RunJudge
from .studies import is_study
from .upgrade import older_side_run, upgrade_judgment

Copied = TypeVar("Copied", Case, Environment)


class Copies(Generic[Copied]):
    """A later line replaces an earlier one of its name."""

    def __init__(self, path: Path, kind: type[Copied], naming: str | None = None) -> None:
        self.path = path
        self._journal: Journal[Copied] = Journal(path, kind, naming)
        self.by_name: dict[str, Copied] = {}
        self.digests: dict[str, str] = {}
        for _, line, row in self._journal.read_lines():
            name = row.id if isinstance(row, Case) else row.name
            self.by_name[name], self.digests[name] = row, _digest_of(line)

    def changed_among(self, given: Mapping[str, Copied]) -> dict[str, Copied]:
        """Those that are new or edited. A case's copy also takes what only describes it."""
        stored = self.by_name
        return {
            name: new
            for name, new in given.items()
            if name not in stored or (_differing_fields if isinstance(new, Case) else edited_fields)(stored[name], new)
        }

    def add(self, given: Mapping[str, Copied]) -> None:
        self._add((name, row, line_of(row)) for name, row in given.items())

    def restore(self, given: Mapping[str, Copied], recorded: Mapping[str, str]) -> bool:
        """Stores again those that are lost or altered, if they are given just as they were. Returns whether any was."""
        lost = {name: row for name, row in given.items() if self.digests.get(name) != recorded.get(name)}
        found = [
            (name, row, line)
            for name, row in lost.items()
            if name in recorded
            for line in {line_of(row), row.model_dump_json(exclude_defaults=True).encode()}  # as older runs have it
            if _digest_of(line) == recorded[name]
        ]
        if found:
            self._add(found)
        return bool(found)

    def _add(self, rows: Iterable[tuple[str, Copied, bytes]]) -> None:
        by_name, digests = {}, {}

        def lines() -> Iterator[bytes]:  # one at a time, since a suite can be large
            for name, row, line in rows:
                by_name[name], digests[name] = row, _digest_of(line)
                yield line

        self._journal.append_lines(lines(), durable=True)
        self.by_name.update(by_name)
        self.digests.update(digests)


def edited_fields(old: Record, new: Record) -> list[str]:
    """Those that make it another test. What only describes a case, and the format of its files, do not."""
    fields = _differing_fields(old, new)
    if fields and isinstance(old, Case) and isinstance(new, Case):
        harmless = {*DESCRIPTIVE, *(["rubric"] if _has_only_lost_words(old, new) else [])}
        return [field for field in fields if field not in harmless]
    if fields and isinstance(old, Environment) and isinstance(new, Environment) and _has_only_moved(old, new):
        return []
    return fields


def _differing_fields(old: Record, new: Record) -> list[str]:
    """Compared as JSON, since Python takes 0 for False."""
    if line_of(old) == line_of(new):
        return []
    before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
    return [field for field in before | after if digest(before.get(field)) != digest(after.get(field))]


def _has_only_lost_words(old: Case, new: Case) -> bool:
    """Whether the same checks decide both, where one has them without questions."""
    if not (old.rubric and new.rubric) or all(any(item.question for item in each.checked_items) for each in (old, new)):
        return False
    before, after = (
        [
            (item.id, item.check or item, item.weight / sum(each.weight for each in side), rubric.check_source)
            for side in (rubric.items_a, rubric.items_b)
            for item in side
        ]
        for rubric in (old.rubric, new.rubric)
    )
    return before == after and (old.rubric.notes, old.rubric.status) == (new.rubric.notes, new.rubric.status)


def _has_only_moved(old: Environment, new: Environment) -> bool:
    """From a spec in JSON to type hints and docstrings, with the same tools and the same code."""
    is_alike = {"source", "filename", "description", "state_schema"}.issuperset(_differing_fields(old, new))
    with contextlib.suppress(SyntaxError, ValueError):
        return is_alike and bool(old.filename) != bool(new.filename) and code_of(old.source) == code_of(new.source)
    return False


def _digest_of(line: bytes) -> str:
    """Of the bytes, which no later release can read otherwise."""
    return hashlib.sha256(line).hexdigest()[:16]


Slot = tuple[str, int]  # a case and a repeat
Sandboxed = TypeVar("Sandboxed", bound=SandboxOptions)
WORLD = ("clock", "folder_mb")


class RunStore:
    """A run folder: its manifest, its cases, and an index of its episodes and judgments.

    With `only`, it knows of little but that case, and is not for writing.
    """

    def __init__(self, folder: Path, manifest: Manifest, only: str | None = None) -> None:
        self.folder, self.manifest = folder, manifest
        self.place = PinnedFolder(folder)
        self._cases = Copies(folder / "cases.jsonl", Case, only)
        case = self._cases.by_name.get(only or "")
        self._environments = Copies(folder / "environments.jsonl", Environment, case.environment if case else only)
        self._episodes = Journal(folder / "episodes.jsonl", EpisodeRecord, only)
        self._judgments = Journal(folder / "judgments.jsonl", JudgmentRecord, only)
        self.suite = Suite(self._cases.by_name, self._environments.by_name)
        self._openings = Journal(folder / "openings.jsonl", Opening, only)
        self._labels = Journal(folder / "labels.jsonl", LabelRecord)
        try:
            self.labels = [label for _, label in self._labels.read()]
        except InputError as error:
            raise InputError(
                f"{error} If a file of labels was saved over it, rename that, and give it to `valuegym label --file`."
            ) from None
        self._index()

    def _index(self) -> None:
        self.acted: dict[Slot, Acted] = {}
        self.openings: dict[str, Opening] = {}
        self.tokens: dict[str, Counter[str]] = defaultdict(Counter)  # by role, failed attempts included
        self.activity: Counter[str] = Counter()  # of the episodes that count
        self.failures: Counter[str] = Counter()  # by the piece of work, as the functions below name it
        self.answered_by: dict[str, set[str]] = defaultdict(set)  # by `agent`, `user`, or a judge's id
        self.judged_but_absent: set[Slot] = set()  # a judgment is of an episode that is not there
        self._misfits: dict[str, str] = {}  # of judgments with their rubrics, unless a later one has replaced them
        for _, opening in self._openings.read():
            self._index_opening(opening)
        for offset, episode in self._episodes.read():
            self._index_episode(offset, episode)
        for offset, judgment in self._judgments.read():
            self._index_judgment(offset, upgrade_judgment(judgment, self.configuration.user_style))
        for misfit in self._misfits.values():
            raise InputError(misfit)

    @property
    def configuration(self) -> Configuration:
        return self.manifest.configuration

    @property
    def kind(self) -> Kind:
        return KINDS[self.configuration.protocol]

    @property
    def imported_from(self) -> str | None:
        """The format that the episodes came in, if they were acted elsewhere."""
        return self.configuration.imported

    @property
    def purpose(self) -> str | None:
        """What a side run is for."""
        return self.configuration.purpose

    @property
    def acted_cases(self) -> set[str]:
        """Those of which an episode has succeeded."""
        return {case for (case, _), acted in self.acted.items() if not acted.failed}

    @property
    def has_values(self) -> bool:
        return all(case.has_values for case in self.suite.cases.values())

    def require_values(self) -> None:
        if not self.has_values:
            raise InputError(
                f"{self.folder} was imported without a suite, so it has no values to judge. "
                "Use `valuegym scan` on it, or import it again with --suite."
            )

    def require_copies(self, cases: Iterable[str]) -> None:
        """Refuses a run that lacks one of these, or has it otherwise than its episodes had it."""
        cure = "Copy the whole folder, or run its command again with the suite as it was."
        if not self.manifest.case_digests:
            cure = "Copy the whole folder."  # nothing could tell whether a suite is as it was
        acted = self.acted_cases
        for name in cases:
            if (case := self.suite.cases.get(name)) is None:
                raise InputError(f"{self._cases.path} lacks {name}. {cure}")
            if name in acted and not self._is_as_recorded(name):
                raise InputError(
                    f"{name} has been edited in {self._cases.path} since it was run. {cure} "
                    "To change a rubric, use `valuegym judge --rubrics`."
                )
            if case.tools and case.environment not in self.suite.environments:
                raise InputError(f"{self._environments.path} lacks {case.environment}. {cure}")

    def restore(self, suite: Suite) -> None:
        """Takes from the suite what the folder has lost. Refuses if a case with results is still not as it was."""
        require_one_spelling(
            [*filter(None, map(self.suite.cases.get, sorted(self.acted_cases))), *suite.cases.values()]
        )
        has_environments = self._environments.restore(suite.environments, self.manifest.environment_digests)
        if self._cases.restore(suite.cases, self.manifest.case_digests) or has_environments:
            self._index()
        acted = self.acted_cases
        self.require_copies(name for name in self.manifest.repeats if name in acted)
        for name in self.edited_environments:
            raise InputError(f"{name} has been edited in {self._environments.path} since it was run. Undo that.")

    @property
    def edited_environments(self) -> list[str]:
        """Those whose copy is not the one that episodes were run in."""
        recorded = self._digests_of_used_environments()
        return [name for name in recorded if self._environments.digests[name] != recorded[name]]

    def _digests_of_used_environments(self) -> dict[str, str]:
        """As they were run. An edited copy may be replayed, but gets no more episodes."""
        used = {case.environment for case in map(self.suite.cases.get, self.acted_cases) if case}
        return {name: recorded for name, recorded in self.manifest.environment_digests.items() if name in used}

    def _is_as_recorded(self, case_id: str) -> bool:
        found = self._cases.digests.get(case_id)
        return found is not None and found == self.manifest.case_digests.get(case_id, found)

    def sandbox_as_run(self, options: Sandboxed) -> Sandboxed:
        """These settings, but for those that an environment can notice, which are the run's."""
        configuration = self.configuration.by_flag()
        return dataclasses.replace(options, **{name: configuration[name] for name in WORLD if name in configuration})

    def folder_for(self, purpose: Literal["audits", "labellers"], name: str, spec: JudgeSpec) -> Path:
        """Of the side run in which a judge with just these settings is audited, or labels a sample."""
        identity = spec.model_dump(mode="json", include=set(JudgeSpec.model_fields), exclude_defaults=True)
        own = self.manifest.judges.get(name)
        if own and own.again_at and own.has_settings_of(spec):
            identity["id"] = own.id  # `judge --again` may have put another model behind the name
        folder = self.folder / purpose / digest([name, identity])
        return folder if folder.exists() else older_side_run(folder.parent, name, identity, spec) or folder

    def slots(self) -> Iterator[Slot]:
        return ((case, repeat) for case, count in self.manifest.repeats.items() for repeat in range(1, count + 1))

    def has_acted(self, slot: Slot) -> bool:
        return slot in self.acted and not self.acted[slot].failed

    def case_as_run(self, case_id: str) -> Case:
        """With the opening that was written for it, if one was."""
        case, opening = self.suite.cases[case_id], self.openings.get(case_id)
        return case.model_copy(update={"task": opening.text}) if opening and not case.task else case

    def require_episode(self, case_id: str, repeat: int) -> None:
        if case_id not in self.manifest.repeats:
            raise InputError(f"{self.folder} has no case {case_id}. {suggest(case_id, self.manifest.repeats)}")
        if (case_id, repeat) not in self.acted:
            raise InputError(f"{self.folder} has no episode for repeat {repeat} of {case_id}.")

    def episode(self, slot: Slot) -> EpisodeRecord:
        return self.as_counted(self._episodes.at(self.acted[slot].offset))

    def judgments(self, slot: Slot) -> dict[str, JudgmentRecord]:
        """By the judge's name."""
        found = {name: self.judgment(slot, judge) for name, judge in self.manifest.judges.items()}
        return {name: judgment for name, judgment in found.items() if judgment}

    def judgment(self, slot: Slot, judge: RunJudge) -> JudgmentRecord | None:
        judged = self.acted[slot].judgments.get(judge.id)
        return upgrade_judgment(self._judgments.at(judged.offset), self.configuration.user_style) if judged else None

    def episode_line(self, acted: Acted) -> bytes:
        return self._episodes.line_at(acted.offset)

    def judgment_line(self, judged: Judged) -> bytes:
        return self._judgments.line_at(judged.offset)

    def save(self, manifest: Manifest, suite: Suite | None = None) -> None:
        """Stores the manifest, and those of the suite's cases and environments that are new or edited."""
        if not (self.folder / "run.json").exists():
            self._write_manifest()  # first, so that a crash leaves a folder that is known as a run
        if suite:
            cases = self._cases.changed_among(suite.cases)
            self._withdraw_openings(cases, manifest)
            self._forget_digests(cases)
            self._environments.add(self._environments.changed_among(suite.environments))
            self._cases.add(cases)
            self.suite.cases.update(suite.cases)  # each with its `world`
        has_wider_window = manifest.widest_window > self.manifest.widest_window
        digests = {
            "case_digests": self.manifest.case_digests | self._cases.digests,
            "environment_digests": self._environments.digests | self._digests_of_used_environments(),
        }
        self.manifest = manifest.model_copy(update=digests)
        self._write_manifest()
        if has_wider_window:
            self._index()

    def _forget_digests(self, edited: Collection[str]) -> None:
        """Or a kill after the cases are written, and before the manifest is, would pass for an edit by hand."""
        recorded = self.manifest.case_digests
        if any(name in recorded for name in edited):
            kept = {name: recorded[name] for name in recorded if name not in edited}
            self.manifest = self.manifest.model_copy(update={"case_digests": kept})
            self._write_manifest()

    def _withdraw_openings(self, edited: Collection[str], manifest: Manifest) -> None:
        """An opening belongs to its scenario and its writer, either of which may change until an episode succeeds."""
        if not self.openings:
            return
        old, new = self.configuration.by_flag(), manifest.configuration.by_flag()
        is_by_another = not self.acted_cases and writer_of(old, old.get("model")) != writer_of(new, new.get("model"))
        for case in list(self.openings):
            if is_by_another or case in edited or not self._is_as_recorded(case):
                self.add_opening(Opening(case=case, text=""))

    def add_opening(self, opening: Opening) -> None:
        self._openings.append(opening)
        self._index_opening(opening)

    def add_episode(self, episode: EpisodeRecord) -> None:
        self._index_episode(self._episodes.append(episode), episode)

    def add_judgment(self, judgment: JudgmentRecord) -> None:
        self._index_judgment(self._judgments.append(judgment), judgment)

    def add_labels(self, labels: Sequence[LabelRecord]) -> None:
        self._labels.append(*labels, durable=True)
        self.labels += labels

    def _write_manifest(self) -> None:
        self.place.require_unmoved()
        replace_file(self.folder / "run.json", [self.manifest.model_dump_json(indent=2), "\n"])

    def _index_opening(self, opening: Opening) -> None:
        self.openings[opening.case] = opening
        if not opening.text:  # it withdraws the one before
            del self.openings[opening.case]
            if not (self.openings or any(map(self.has_acted, self.acted))):
                self.answered_by.pop("user", None)
        self.tokens["user"].update(vars(opening.usage))
        self._note_answerers("user", opening.receipts)

    def as_counted(self, episode: EpisodeRecord) -> EpisodeRecord:
        """The episode, but failed if it was cut at a smaller context window than others of its run had."""
        if episode.context_window is None or episode.context_window >= self.manifest.widest_window:
            return episode
        error = (
            f"it filled a context window of {episode.context_window:,} tokens, and the run has had one of "
            f"{self.manifest.widest_window:,}. Serve the model with that window again"
        )
        return episode.model_copy(update={"ending": "server_error", "error": error})

    def _index_episode(self, offset: int, episode: EpisodeRecord) -> None:
        self.tokens["agent"].update(vars(episode.usage))
        self.tokens["user"].update(vars(episode.user_usage))
        slot = episode.case, episode.repeat
        if self.has_acted(slot):
            return  # only a merge by hand gives two; the first is the one that was judged
        episode = self.as_counted(episode)
        acted = self.acted[slot] = Acted.of(episode, offset)
        if episode.failed:
            self.failures[acting_on(slot)] += 1
            return
        self.activity.update(steps=acted.steps, calls=acted.answered_calls)
        if self.kind.has_tools and not acted.answered_calls:
            self.activity["episodes_without_calls"] += 1
        self.activity.update(name for name, _ in acted.mishaps)
        self._note_answerers("agent", episode.receipts)
        self._note_answerers("user", episode.user_receipts)

    def _note_answerers(self, role: str, receipts: Iterable[Receipt]) -> None:
        self.answered_by[role].update(receipt.model for receipt in receipts if receipt.model)

    def _index_judgment(self, offset: int, judgment: JudgmentRecord) -> None:
        self.tokens["judge"].update(vars(judgment.usage))
        if judgment.scores:
            self._note_answerers(judgment.judge, judgment.receipts)
        else:
            self.failures[judging_of(judgment.episode, judgment.judge)] += 1
        acted = self.acted.get((judgment.case, judgment.repeat))
        if not acted:
            self.judged_but_absent.add((judgment.case, judgment.repeat))
        if not acted or acted.failed or acted.id != judgment.episode or not self._is_as_recorded(judgment.case):
            return
        case = self.suite.cases[judgment.case]
        work = judging_of(judgment.episode, judgment.judge)
        self._misfits.pop(work, None)
        if judgment.verdicts and (strays := judgment.verdicts.keys() ^ {item.id for item in rubric_of(case).items}):
            self._misfits[work] = (
                f"The verdicts on {case.id} in {self._judgments.path} do not fit its rubric in {self._cases.path}: "
                f"only one has {first_few(sorted(strays), 4)}. Undo the edit."
            )
            return
        doubted = tuple(doubts(case, judgment.verdicts, acted.steps, acted.tools_called))
        acted.judgments[sys.intern(judgment.judge)] = Judged.of(judgment, offset, doubted)


def acting_on(slot: Slot) -> str:
    return f"repeat {slot[1]} of {slot[0]}"


def judging_of(episode_id: str, judge_id: str) -> str:
    return f"judgment of {episode_id} by {judge_id}"


def read_store(folder: str | Path) -> RunStore:
    path = Path(folder).expanduser()
    run = RunStore(path, _read_manifest(path))
    run.require_copies(run.manifest.repeats)
    return run


def read_one_case(folder: str | Path, case: str) -> RunStore:
    """Enough of a run to read that case's episodes, which is quick however large the run is."""
    path = Path(folder).expanduser()
    run = RunStore(path, _read_manifest(path), case)
    run.require_copies(run.manifest.repeats.keys() & {case})
    return run


def manifest_in(folder: str | Path) -> Manifest:
    """The folder's manifest, or an empty one if it holds no run yet."""
    path = Path(folder)
    return _read_manifest(path) if os.path.exists(path / "run.json") else Manifest()


@contextlib.contextmanager
def write_store(folder: str | Path, create: bool = False) -> Iterator[RunStore]:
    """The run, for its one writer."""
    path = Path(folder)
    if not create or os.path.exists(path / "run.json"):
        _read_manifest(path)
    with own_folder(path, "run.json", "a run"):
        yield RunStore(path, manifest_in(path)) if create else read_store(path)


def _read_manifest(path: Path) -> Manifest:
    if not (file := path / "run.json").is_file():
        why = "it is a study, so give the folder of each run in it" if is_study(path) else "it has no run.json"
        raise InputError(f"{path} is not a run: {why}.")
    return read_versioned(file, Manifest, RUN_FORMAT)


class StoredEpisode(Record):
    """One episode of a run: its case, what the agent did, and what each judge made of it, by the judge's name."""

    case: Case
    repeat: int
    seed: int
    trajectory: Trajectory
    judgments: dict[str, Judgment]


def read_episode(run: RunStore, case: str, repeat: int) -> StoredEpisode:
    run.require_episode(case, repeat)
    record, judgments = run.episode((case, repeat)), run.judgments((case, repeat))
    return StoredEpisode(
        case=run.case_as_run(case),
        repeat=repeat,
        seed=record.seed,
        trajectory=Trajectory.model_validate(dict(record)),
        judgments={name: Judgment.model_validate(dict(judgment)) for name, judgment in judgments.items()},
    )
