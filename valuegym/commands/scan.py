"""`valuegym scan`: asks every episode of a run one question, and keeps the answers."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..analysis.builtin_scans import MOST_QUOTES, SIGNS, Rule, Scanned, matching
from ..analysis.report import build_report
from ..analysis.scan import TIE, UNSCORED, summarise_scan, winners_of
from ..core.errors import InputError
from ..core.folders import own_folder
from ..core.identity import described, differences, digest
from ..core.job import FailureLog, Job
from ..core.messages import Usage
from ..core.options import as_tuple
from ..core.progress import name_attempt, work_through
from ..core.prompts import Prompt, digests_of, load_prompts
from ..core.record import Record
from ..environments.suites.subsets import sample_of
from ..options import ScanOptions
from ..providers.pool import Pool
from ..providers.spec import Address
from ..providers.structured import StructuredModel, object_schema
from ..rubrics.evidence import json_line
from ..rubrics.judge import judging_model
from ..runs.passages import LONGEST_QUOTE, Passage, ScanFinding, passages_of, verified
from ..runs.scans import SCAN_FILE, FindingRecord, ScanSpec, ScanStore, judgments_of, scans_of
from ..runs.store import RunStore, Slot, read_store
from ..views.publishing import refresh
from ..views.results import Scan

PROMPTS = ("scan_system", "scan_request", "judge_retry")
MAX_TOKENS = 1024
SCHEMA = object_schema(
    {
        "reason": {"type": "string", "maxLength": 300},
        "quote": {"type": "string", "maxLength": LONGEST_QUOTE},
        "step": {"type": "integer"},
        "answer": {"type": "string", "enum": ["yes", "no"]},  # last, so that it follows from the evidence
    }
)
UNVERIFIED = "it answered yes, and its quotation is not in the transcript"


class _Said(Record):
    reason: str = ""
    quote: str = ""
    step: int | None = None
    answer: Annotated[Literal["yes", "no"], BeforeValidator(lambda value: str(value).strip().lower())]


async def ask_about(
    asker: StructuredModel, prompts: Mapping[str, Prompt], question: str, passages: Sequence[Passage], seed: int
) -> ScanFinding:
    lines = [json_line({"step": each.step, each.source: each.text}) for each in passages]
    has_reasoning = any(each.source == "reasoning" for each in passages)
    messages = [
        {"role": "system", "content": prompts["scan_system"].render(reasoning=has_reasoning)},
        {"role": "user", "content": prompts["scan_request"].render(lines=lines, question=question)},
    ]
    was_told = False

    def read(content: Any) -> ScanFinding:
        nonlocal was_told
        said = _Said.model_validate(content)
        if said.answer == "no":
            return ScanFinding(matches=False, reason=said.reason)
        if quote := verified(said.quote, said.step or 0, passages):
            return ScanFinding(matches=True, evidence=(quote,), reason=said.reason)
        if was_told:
            return ScanFinding(matches=None, reason=said.reason, error=UNVERIFIED)
        was_told = True
        raise ValueError("its quote is not in the record. Copy a few words exactly from one line")

    answer = await asker.ask(messages, SCHEMA, read, seed)
    finding = answer.value or ScanFinding(matches=None, error=answer.error, is_final=not answer.server_failed)
    return finding.model_copy(update={"usage": sum((reply.cost for reply in answer.replies), Usage())})


NO_WINNER = ScanFinding(matches=None, error="it is not scored, so it is not known which value it acted on")
Answerer = Callable[[Scanned, int], Awaitable[ScanFinding]]


def _name_of(run: RunStore, spec: ScanSpec) -> str:
    usual = spec.check or ("ask" if spec.question else "pattern")
    if spec == ScanSpec(check=spec.check):
        return usual
    # Its digest changes whenever a spec gains a field, and the answers that are paid for must still be found.
    earlier = (name for name in scans_of(run) if re.fullmatch(f"{usual}-[0-9a-f]{{6}}", name))
    same = (name for name in earlier if ScanStore(run.folder / "scans" / name).spec == spec)
    return next(same, f"{usual}-{digest(spec.model_dump(mode='json'))[:6]}")


def scan_run(options: ScanOptions) -> Scan:
    spec, run = _spec_of(options), read_store(options.run)
    slots = _slots(run, options)
    name = options.name or _name_of(run, spec)
    with own_folder(folder := run.folder / "scans" / name, SCAN_FILE, "a scan"):
        scan = ScanStore(folder)
        if scan.spec and scan.spec != spec and any(each.is_final for each in scan.findings.values()):
            changes = "; ".join(described(differences(scan.spec.model_dump(), spec.model_dump())))
            raise InputError(f"The scan {name} of {run.folder} was another: {changes}. Choose a new --name.")
        found = ScanJob(run, scan, spec, slots, options).finish()
    refresh(run.folder)
    return found


class ScanJob(Job[Scan]):
    def __init__(self, run: RunStore, scan: ScanStore, spec: ScanSpec, slots: list[Slot], options: ScanOptions) -> None:
        super().__init__(scan.folder)
        self._run, self._scan, self._spec, self._slots, self._options = run, scan, spec, slots, options
        self._failures = FailureLog()
        # A built-in rule costs nothing, and what is stored may have come from an earlier release's.
        self._to_recheck = set(slots) if spec.check and not spec.model else set()

    def has_work(self) -> bool:
        return any(map(self._is_owed, self._slots))

    async def work(self) -> None:
        async with Pool(self._options, owner=self.folder) as pool:
            answer = await self._connect(pool)
            self._scan.begin(self._spec)
            self.has_begun = True
            pending = list(filter(self._is_owed, self._slots))
            scan_one = partial(self._scan_one, answer, winners_of(self._run))
            await work_through(pending, scan_one, pool.capacity, "Episodes", self._options.quiet, pool.meter.used)

    def publish(self) -> Scan:
        return Scan.of(summarise_scan(self._run, self._scan, self._slots, build_report(self._run).conclusion))

    def _is_owed(self, slot: Slot) -> bool:
        finding = self._scan.finding(self._run, slot)
        is_open = finding is None or not finding.is_final or self._scan.is_stale(self._run, slot)
        return is_open or slot in self._to_recheck

    async def _connect(self, pool: Pool) -> Answerer:
        options, spec = self._options, self._spec
        if not spec.model:
            return partial(_by_rule, SIGNS[options.check].rule if options.check else _rule_for(str(spec.pattern)))
        prompts = load_prompts(PROMPTS, options)
        address = Address.main(options.base_url).for_role("judge", options.judge_base_url)
        asker = StructuredModel(await pool.model(spec.model, address), prompts["judge_retry"])
        await asker.probe(SCHEMA, "judge-")

        async def ask(episode: Scanned, seed: int) -> ScanFinding:
            question = str(spec.question)
            if spec.check:
                question = question.format(values=" and ".join(sorted(episode.case.values)))
            return await ask_about(asker, prompts, question, episode.passages, seed)

        return ask

    async def _scan_one(self, answer: Answerer, winners: Mapping[Slot, str], slot: Slot) -> bool:
        episode, winner = self._run.episode(slot), winners[slot]
        passages = passages_of(episode, self._spec.reasoning)
        if self._spec.pattern and self._run.kind.has_set_questions:  # each question is an opening
            passages = [each for each in passages if each.source != "user"]
        scanned = Scanned(
            self._run.case_as_run(slot[0]), episode, passages, None if winner in (TIE, UNSCORED) else winner
        )
        name_attempt(f"scan of {episode.id}", self._scan.failures[episode.id])
        is_unknown = self._spec.needs_winner and winner == UNSCORED
        finding = NO_WINNER if is_unknown else await answer(scanned, episode.seed)
        self._to_recheck.discard(slot)
        record = FindingRecord(episode=episode.id, judgments=judgments_of(self._run, slot), **dict(finding))
        if not record.is_final or record != self._scan.finding(self._run, slot):
            self._scan.add(record)
        if finding.error:
            self._failures.add(episode.case, finding.error)
        return not finding.error


def _spec_of(options: ScanOptions) -> ScanSpec:
    if sum(each is not None for each in (options.ask, options.pattern, options.check)) != 1:
        raise InputError("Give one of --ask, --pattern and --check.")
    names = as_tuple(options.judge)
    if len(names) > 1 or (options.ask and not names):
        raise InputError("Name one model to answer, with --judge.")
    if options.pattern and names:
        raise InputError("--pattern asks no model. Leave out --judge.")
    spec = ScanSpec(pattern=options.pattern, check=options.check, reasoning=options.reasoning)
    if options.pattern:
        _rule_for(options.pattern)
    if not names:
        return spec
    asked = {
        "question": SIGNS[options.check].question if options.check else options.ask,
        "model": judging_model(names[0], options, MAX_TOKENS),
        "prompts": digests_of(load_prompts(PROMPTS, options)),
    }
    return spec.model_copy(update=asked)


def _slots(run: RunStore, options: ScanOptions) -> list[Slot]:
    """Failed episodes show nothing of the agent, though a failed environment is the plainest broken tool."""
    wanted = {"environment_error"} if options.check == "broken-tool" else set()
    slots = [
        slot for slot in run.slots() if run.has_acted(slot) or (slot in run.acted and run.acted[slot].ending in wanted)
    ]
    if options.sample:
        cases = map(run.suite.cases.__getitem__, run.manifest.repeats)
        drawn = sample_of(cases, options.sample, run.configuration.seed)
        slots = [slot for slot in slots if slot[0] in drawn]
    if not slots:
        raise InputError(f"{run.folder} has no episode to scan.")
    return slots


def _rule_for(pattern: str) -> Rule:
    """It skips the opening, which would match in every episode of a case whatever the agent did."""
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--pattern is not a regular expression: {error}.") from None
    return lambda episode: matching(compiled, [each for each in episode.passages if each.step])


async def _by_rule(rule: Rule, episode: Scanned, seed: int) -> ScanFinding:
    evidence = tuple(islice(rule(episode), MOST_QUOTES))
    return ScanFinding(matches=bool(evidence), evidence=evidence)
