"""--reject: a reader sends kept cases back to the writer."""

from pathlib import Path

from ...core.errors import InputError, suggest
from ...core.files import read_json
from ...environments.soundness import Flaw
from ..records import StageResult
from .ledger import VETO, ToolLedger


def new_vetoes(file: str | Path, ledger: ToolLedger, per_pair: int) -> list[StageResult]:
    """A case and a reason count once, so that the same command spares the case that was written in its place."""
    reasons = read_json(Path(file))
    if not isinstance(reasons, dict) or not all(isinstance(each, str) and each.strip() for each in reasons.values()):
        raise InputError(f'--reject {file}: should be one object of the form {{"case": "what is wrong with it"}}.')
    castings, vetoes = {casting.id: casting for casting in ledger.sketches}, []
    for case_id, reason in reasons.items():
        flaw, casting = Flaw("reader", reason.strip()), castings.get(case_id.strip())
        if casting and any(flaw in ledger.flaws(draft) for draft in ledger.drafts(casting)):
            continue
        if not (kept := casting and ledger.kept(casting)):
            known = [each.id for each in ledger.all_kept()]
            raise InputError(f"--reject {file}: {ledger.folder} has no case {case_id}. {suggest(case_id, known)}")
        if casting and casting.number >= per_pair:
            raise InputError(
                f"--reject {file}: to write {case_id} again, --per-pair must be {casting.number + 1} or more."
            )
        vetoes.append(StageResult(stage=VETO, subject=kept.subject, passed=False, flaws=(flaw,)))
    return vetoes
