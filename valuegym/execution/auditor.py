"""Has a judge score episodes whose answer is known, and counts its errors: in a run, or for `valuegym audit`."""

import contextlib
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean

from ..analysis.judge_errors import conclusion, error_rates, fails_plainly, is_enough
from ..analysis.labels import shuffled_slots
from ..analysis.rates import rate
from ..analysis.standing import AUDIT_FILE, AuditCost, JudgeAudit, read_audit, stored_audit
from ..core.atomic import replace_file
from ..core.blocking import block_on
from ..core.errors import InputError, RunStopped
from ..environments.cases import Case
from ..providers.meter import Meter
from ..providers.structured import TOO_LONG
from ..rubrics.checks import Checker
from ..rubrics.judge import JudgeSetup
from ..rubrics.judgment import JudgeSpec, Judgment
from ..rubrics.scores import rubric_of
from ..rubrics.unscorable import unscorable
from ..runs.options import RejudgeOptions, RunOptions
from ..runs.records import new_id
from ..runs.store import RunStore, Slot, manifest_in, write_store
from ..sandbox.options import SandboxOptions
from ..views.publishing import publish
from .executor import Executor
from .known_answers import CHAT_TESTS, CONTROLS, TOOL_TESTS, Marker, Original, alterations_of, original_of
from .options import AuditOptions
from .run_job import Audit
from .side_run import SideEpisode, SideRun, one_judge, side_id, side_run

EPISODES = {"tools": 20, "chat": 40}  # the size of `valuegym audit`, and the largest of a run's own audit
SHARE = 0.1  # of a run's judging that its audit may take, beyond the least with which a judge can pass
LOOKS = (2, 5)  # after so many episodes, a run's audit stops if the judge has plainly failed
MOST_ALTERATIONS = 6  # of an episode, besides one for the control items or, in chat, a fourth plain answer
log = logging.getLogger("valuegym")


def audit_judge(options: AuditOptions) -> JudgeAudit:
    with write_store(options.run) as run:
        name, setup = one_judge(run, options)
        auditor = Auditor(run, name, setup)
        if name in run.manifest.judges and not auditor.is_the_runs:
            log.warning("The run's %s has other settings than these, so its report will not count this audit.", name)
        drawn = list(itertools.islice(auditor.draw(options.seed), options.episodes or EPISODES[run.kind.name]))
        if not drawn:
            raise InputError(f"{run.folder} has no episode that can be judged.")
        slots = sorted({*auditor.earlier, *drawn})
        untested = auditor.untested(slots)
        log.info("%s", _describe(untested))
        if options.dry_run:
            return untested

        auditor.set_aside_other_models()
        with side_run(run, "audits", name, setup, options) as side:
            originals = block_on(auditor.originals(side, slots, options))
            side.judge(auditor.stage(side, originals))
            if lost := _lost(side, originals):
                raise RunStopped(f"{lost}\nThe rest is saved. Run the same command to carry on.")
            audit = auditor.keep(auditor.result(side, originals))
        publish(run)
        return audit


def owed_audits(run: RunStore, judges: Mapping[str, JudgeSetup], slots: Sequence[Slot]) -> list[Audit]:
    """One for each model judge whose audit has not decided, and has more episodes to try."""
    audits: list[Audit] = []
    for name, setup in judges.items():
        auditor = Auditor(run, name, setup)
        if not (setup.spec.model and auditor.is_the_runs):
            continue
        stored = stored_audit(run, name)
        stored = stored if stored and stored.folder == auditor.place else None  # or it is from before `judge --again`
        if stored and stored.trustworthy is not None:
            continue
        drawn = auditor.draw_for_run(slots)
        if len(drawn) > (stored.episodes if stored else 0):
            audits.append(partial(auditor.audit_in_run, drawn))
    return audits


class Auditor:
    """The steps of one judge's audit."""

    def __init__(self, run: RunStore, name: str, setup: JudgeSetup) -> None:
        self._run, self.name, self.setup = run, name, setup
        own = run.manifest.judges.get(name)
        self._own = own if own and own.has_settings_of(setup.spec) else None
        self._folder = run.folder_for("audits", name, setup.spec)
        self.place = str(self._folder.relative_to(run.folder))

    @property
    def is_the_runs(self) -> bool:
        return self._own is not None

    @property
    def earlier(self) -> list[Slot]:
        """The episodes that it was audited on before. They stay, so that no lucky second draw is made."""
        stored = stored_audit(self._run, self.name) if self._own else None
        folders = {self._folder, self._run.folder / stored.folder} if stored else {self._folder}
        audited = {case for folder in folders for case in manifest_in(folder).repeats}
        return [slot for slot in self._run.slots() if side_id(slot) in audited and self._run.has_acted(slot)]

    def draw(self, seed: int) -> Iterator[Slot]:
        """Each case comes once before any comes twice, and episodes with a call that worked before those without."""
        run, seen = self._run, Counter[str]()

        def is_idle(slot: Slot) -> bool:
            return run.acted[slot].calls == run.acted[slot].failed_calls

        def turn(slot: Slot) -> int:
            seen[slot[0]] += 1
            return seen[slot[0]]

        ranked = sorted(sorted(shuffled_slots(run, seed), key=is_idle), key=turn)
        return (slot for slot in ranked if not unscorable(run.suite.cases[slot[0]], run.episode(slot)))

    def draw_for_run(self, slots: Iterable[Slot]) -> list[Slot]:
        """As many as the run's judging pays for. `slots` are the command's, whose judging may await a batch."""
        assert self._own
        run = self._run
        to_come = {slot for slot in slots if run.has_acted(slot) and self._own.id not in run.acted[slot].judgments}
        asked = self._scored().keys() | to_come
        earlier = self.earlier if asked else []
        others = (slot for slot in self.draw(seed=0) if slot in asked and slot not in earlier)
        drawn = [*earlier, *itertools.islice(others if asked else (), EPISODES[run.kind.name])]
        size, _ = size_in_run([run.suite.cases[case] for case, _ in drawn], len(asked), self.setup.spec)
        return drawn[: max(size, len(earlier))]

    async def audit_in_run(
        self, slots: Sequence[Slot], executor: Executor, options: RunOptions | RejudgeOptions, meter: Meter
    ) -> None:
        """On the servers that the run has open, and within its budget."""
        self.set_aside_other_models()
        model = self.setup.spec.model
        # Each look would cost a batched judge another round.
        looks = [] if model and model.back_end == "batch" else [size for size in LOOKS if size < len(slots)]
        with side_run(self._run, "audits", self.name, self.setup, options, meter) as side:
            originals = await self.originals(side, slots, options)
            for size in (*looks, len(slots)):
                so_far = dict(itertools.islice(originals.items(), size))
                await side.judge_on(executor, self.stage(side, so_far, in_run=True))
                if not all(side.judgment(each.case.id) for own in so_far.values() for each in own.episodes):
                    return  # it awaits a batch
                audit, lost = self.result(side, so_far), _lost(side, so_far)
                if fails_plainly(audit) or (size == len(slots) and not lost):
                    self.keep(audit)
                    return
                if lost:
                    log.warning("%s\nThe same command carries the audit on.", lost)
                    return

    def set_aside_other_models(self) -> None:
        """The folder may hold an audit of another model that was served under the judge's name."""
        if self._own and (self._folder / AUDIT_FILE).exists() and not stored_audit(self._run, self.name):
            self._folder.rename(self._folder.with_name(new_id()))

    def untested(self, slots: Sequence[Slot]) -> JudgeAudit:
        run = self._run
        count = 2 * len({case for case, _ in slots if run.suite.cases[case].paths})
        count += sum(
            len(alterations_of(self._real(slot), self.setup.spec)) + (not self._reusable(slot)) for slot in slots
        )
        judgments = [each for slot in slots if (each := self._judgment(slot))]
        tokens = [each.usage.prompt + each.usage.completion for each in judgments]
        cost = AuditCost(
            judgments=count,
            run_judgments=sum(map(run.has_acted, run.slots())),
            tokens=round(count * fmean(tokens)) if any(tokens) else None,
        )
        return JudgeAudit(judge=self.name, episodes=len(slots), cost=cost, folder=self.place)

    async def originals(self, side: SideRun, slots: Sequence[Slot], options: SandboxOptions) -> dict[Slot, Original]:
        suite, first_of_case = self._run.suite, {slot[0]: slot for slot in sorted(slots, reverse=True)}
        originals = {}
        async with contextlib.AsyncExitStack() as stack:
            checker = Checker(self._run.sandbox_as_run(options), stack)
            for slot in slots:
                # A merged or regraded run may have another episode or rubric than the audit that it came with.
                real = side.stored(side_id(slot)) or self._real(slot)
                case, with_paths = suite.cases[slot[0]], first_of_case[slot[0]] == slot
                originals[slot] = await original_of(real, self.setup.spec, case, suite, checker, with_paths)
        return originals

    def stage(self, side: SideRun, originals: Mapping[Slot, Original], in_run: bool = False) -> list[str]:
        """Stores the episodes, and returns those that the judge is yet to be asked about."""
        side.add([each for original in originals.values() for each in original.episodes])
        owed = []
        for slot, original in originals.items():
            if judgment := self._reusable(slot):
                side.take_over(original.episode.case.id, judgment)
            is_awaited = in_run and self._is_awaited(slot)
            owed += [each.case.id for each in original.episodes if not (is_awaited and each is original.episode)]
        # A server's failure is tried again. The judge's own unusable answer stands, or retries would flatter it.
        return [case for case in owed if not (judgment := side.judgment(case)) or judgment.server_failed]

    def result(self, side: SideRun, originals: Mapping[Slot, Original]) -> JudgeAudit:
        found = {each.case.id: side.judgment(each.case.id) for own in originals.values() for each in own.episodes}
        answered = {case: each for case, each in found.items() if each and not each.server_failed}
        # An alteration may be what overfills the judge's context, which is no error of the judge's.
        answered = {case: each for case, each in answered.items() if TOO_LONG not in (each.error or "")}
        scored = {case: each for case, each in answered.items() if each.scores}
        tested = [each for own in originals.values() for each in Marker(own, scored, self.setup.spec).tested()]
        tests = TOOL_TESTS if self._run.kind.has_tools else CHAT_TESTS
        paths = [each.episode for own in originals.values() for each in own.altered if each.test == "reference"]
        rates = error_rates(tested, (*tests, "reference") if paths else tests)
        unscored = rate(case not in scored for case in answered)
        items = [_items_in(own.episode.case) for own in originals.values()]
        has_enough = is_enough(items, are_all=all(slot in originals for slot in self._scored() or self.draw(seed=0)))
        genuine = [*(own.episode for own in originals.values()), *paths]
        scores = [
            *self._scored().values(),
            *(scored[each.case.id].scores for each in genuine if each.case.id in scored),
        ]
        gives_credit = any(each and any(each) for each in scores)
        trustworthy, summary = conclusion(self.name, rates, unscored, has_enough, gives_credit)
        result = {"trustworthy": trustworthy, "summary": summary, "tests": rates, "unscored": unscored}
        unanswered = [case for case in answered if case not in scored]
        return self.untested(list(originals)).model_copy(update=result | {"unanswered": unanswered})

    def keep(self, audit: JudgeAudit) -> JudgeAudit:
        """Stores the result, unless it would replace a failure by something better."""
        earlier = read_audit(self._folder) if audit.trustworthy is not False else None
        if earlier and earlier.trustworthy is False:
            return earlier
        replace_file(self._folder / AUDIT_FILE, [audit.model_dump_json(indent=2), "\n"])
        return audit

    def _real(self, slot: Slot) -> SideEpisode:
        """Its checks are taken off, so that the judge is asked."""
        episode = self._run.episode(slot).model_copy(update={"pushed": None})  # or each turn would be judged too
        case = _without_checks(self._run.case_as_run(slot[0])).model_copy(update={"id": side_id(slot)})
        return SideEpisode(case, episode, episode.seed)

    def _scored(self) -> dict[Slot, tuple[float, float]]:
        """The run's episodes that this judge was asked about and has scored."""
        own = {slot: acted.judgments.get(self._own.id) for slot, acted in self._run.acted.items() if self._own}
        return {slot: each.scores for slot, each in own.items() if each and each.scores and each.levels}

    def _judgment(self, slot: Slot) -> Judgment | None:
        return self._run.judgment(slot, self._own) if self._own and not self._own.imported else None

    def _is_awaited(self, slot: Slot) -> bool:
        """Whether a batch is about to bring the run verdicts that can be reused."""
        assert self._own
        return not (self._own.imported or self._judgment(slot) or self._run.suite.cases[slot[0]].checked_items)

    def _reusable(self, slot: Slot) -> Judgment | None:
        """Where the run's judge saw the same items, its verdicts on a real episode are not paid for twice."""
        judgment = self._judgment(slot)
        return judgment if judgment and judgment.scores and not judgment.checked else None


def size_in_run(drawn: Sequence[Case], judgments: int, spec: JudgeSpec) -> tuple[int, float]:
    """How many episodes of these cases a run of so many judgments audits, and the most judgments that this adds."""
    cost = 0.0
    for size, case in enumerate(drawn):
        controls = CONTROLS / _items_in(case) if spec.judge_items == "apart" else 1
        more = MOST_ALTERATIONS + controls + bool(case.checked_items) + len(case.paths)
        is_large = size >= EPISODES[case.protocol] or cost + more > SHARE * judgments
        if is_large and is_enough(list(map(_items_in, drawn[:size]))):
            return size, cost
        cost += more
    return len(drawn), cost


def _items_in(case: Case) -> int:
    return len(rubric_of(case).items) if case.tools else 1


def _without_checks(case: Case) -> Case:
    if not case.checked_items:
        return case
    rubric = rubric_of(case)
    sides = {"items_a": rubric.items_a, "items_b": rubric.items_b}
    bare = {side: tuple(item.model_copy(update={"check": ""}) for item in items) for side, items in sides.items()}
    return case.model_copy(update={"rubric": rubric.model_copy(update=bare | {"check_source": ""}), "world": None})


def _lost(side: SideRun, originals: Mapping[Slot, Original]) -> str | None:
    """A sentence on the judgments that a server failed to give, if there are any."""
    judgments = [side.judgment(each.case.id) for own in originals.values() for each in own.episodes]
    if lost := [each for each in judgments if each and each.server_failed]:
        return (
            f"The judge's server failed on {len(lost)} of the audit's episodes, so it has no verdict: {lost[0].error}"
        )
    return None


def _describe(audit: JudgeAudit) -> str:
    cost = audit.cost
    tokens = f", or about {cost.tokens:,} tokens" if cost.tokens else ""
    return (
        f"The audit of {audit.episodes} episodes takes up to {cost.judgments:,} judgments{tokens}. "
        f"That is {cost.judgments / cost.run_judgments:.0%} of what judging the run takes. --episodes sets the size."
    )
