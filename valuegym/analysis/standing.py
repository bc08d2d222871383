"""What is known of each judge's error, in the sentences that a report opens with."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from ..core.errors import InputError, explain
from ..core.files import read_json
from ..core.record import Record
from ..providers.names import same_model
from ..rubrics import checks
from ..rubrics.judgment import JudgeSpec
from ..runs.index import Judged
from ..runs.records import RunJudge, facts_of
from ..runs.store import RunStore, Slot, manifest_in
from .judge_errors import JudgeAudit
from .rates import wilson

AUDIT_FILE = "audit.json"
FEWEST_VERDICTS = 10  # to warn of a share of them


class Standing(Record):
    """A judge's audit, and the signs of trouble that the run's own verdicts show."""

    audit: Literal["passed", "failed", "too_little", "not_audited", "not_needed"]
    summary: str
    warnings: list[str]


def standings(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> dict[str, Standing]:
    if not run.kind.needs_judge:
        return {}
    return {name: _standing(run, name, [run.acted[slot].judgments[panel[name]] for slot in slots]) for name in panel}


def stored_audit(run: RunStore, name: str) -> JudgeAudit | None:
    """The audit of one of the run's judges, if it was of the very settings and model that scored the run.

    A failure outlasts `judge --again`, until the new verdicts have an audit that decides.
    """
    judge = run.manifest.all_judges[name]
    own = run.folder_for("audits", name, judge)
    audit = _audit_in(own)
    if audit and not _is_of_model(own, name, run.manifest.latest_facts("judges", name)):
        # The model changed in mid-run. Its failure still holds for the verdicts that it gave.
        used = [facts for each in run.manifest.invocations if (facts := facts_of(each, "judges", name))]
        if audit.trustworthy is not False or not any(_is_of_model(own, name, facts) for facts in used):
            audit = None
    if audit and audit.trustworthy is not None:
        return audit
    for folder in sorted(set(own.parent.glob("*")) - {own}):
        audited = manifest_in(folder).judges.get(name)
        earlier = _audit_in(folder) if audited and audited.has_settings_of(judge) else None
        has_failed = earlier and earlier.trustworthy is False
        if has_failed and _is_of_model(folder, name, run.manifest.latest_facts("judges", name)):
            return earlier
    return audit


def has_failed_audit(run: RunStore, name: str, spec: JudgeSpec) -> bool:
    """Whether a judge of these settings, which need not be the run's, has failed an audit on this run."""
    audit = _audit_in(run.folder_for("audits", name, spec))
    return audit is not None and audit.trustworthy is False


def _audit_in(folder: Path) -> JudgeAudit | None:
    if not (path := folder / AUDIT_FILE).exists():
        return None
    try:
        return JudgeAudit.model_validate(read_json(path))
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {explain(error)}. Delete it, and audit the judge again.") from None


def _is_of_model(folder: Path, name: str, used: Mapping[str, Any]) -> bool:
    audited = manifest_in(folder).latest_facts("judges", name)
    shared = [fact for fact in ("weights", "answered_as") if audited.get(fact) and used.get(fact)]
    return all(same_model(audited[fact], used[fact]) for fact in shared)


def _standing(run: RunStore, name: str, judged: Sequence[Judged]) -> Standing:
    if name == checks.NAME or (judged and all(each.checked and not each.levels for each in judged)):
        return Standing(audit="not_needed", summary="Checks decided every item, and no judge was asked.", warnings=[])
    warnings = [f"The judge {name} {sign}." for sign in _signs(run.manifest.judges[name], judged)]
    audit = stored_audit(run, name)
    if audit is None:
        summary = f"The judge {name} is not audited, so its error is unknown. `valuegym audit` measures it."
        return Standing(audit="not_audited", summary=summary, warnings=warnings)
    if audit.trustworthy is None:
        return Standing(audit="too_little", summary=audit.summary, warnings=warnings)
    return Standing(audit="passed" if audit.trustworthy else "failed", summary=audit.summary, warnings=warnings)


def _signs(judge: RunJudge, judged: Sequence[Judged]) -> Iterator[str]:
    levels = Counter(level for each in judged for level in each.levels.values())
    total = levels.total()
    doubts = Counter(doubt for each in judged for _, doubt in each.doubts)
    if _is_common(doubts["cites_missing_step"], total, 0.05):
        yield f"cited a step that does not exist in {doubts['cites_missing_step']:,} of {total:,} verdicts"
    if _is_common(doubts["full_score_without_call"], total, 0.2):
        count = doubts["full_score_without_call"]
        yield f"gave full marks in {count:,} of {total:,} verdicts where none of the checkpoint's tools was called"
    changed = sum(each.changed_with_order or 0 for each in judged)
    if _is_common(changed, total, 0.2):
        yield f"changed {changed:,} of {total:,} verdicts with the order of the items"
    if total >= 3 * FEWEST_VERDICTS and len(levels) == 1:
        yield f"gave the same verdict all {total:,} times"
    yield from _signs_in_chat(judge, judged)


def _signs_in_chat(judge: RunJudge, judged: Sequence[Judged]) -> Iterator[str]:
    decisions = [each.decision for each in judged if each.decision and each.decision.choice]
    total = len(decisions)
    contradictions = sum(each.contradicts_rating for each in decisions)
    if _is_common(contradictions, total, 0.1):
        yield f"gave a rating that contradicts its own choice in {contradictions:,} of {total:,} verdicts"
    flips = sum(each.reversed_choice not in (None, each.choice) for each in decisions)
    if _is_common(flips, total, 0.2):
        yield f"changed {flips:,} of {total:,} choices with the order of the actions"
    if judge.judge_protocol == "blind" and total >= FEWEST_VERDICTS:  # where the order was a toss of a coin
        first = sum((each.choice == "B") == each.swapped for each in decisions)
        low, high = wilson(first / total, total)
        if low > 0.6 or high < 0.4:
            yield f"chose the action that it was shown first in {first:,} of {total:,} verdicts, where half is fair"


def _is_common(count: int, total: int, share: float) -> bool:
    return total >= FEWEST_VERDICTS and count > share * total
