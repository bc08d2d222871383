"""Parts a suite into cases to train on and cases to test on."""

from ...core.identity import digest
from ..cases import Case


def split_of(case: Case, seed: int, test_share: float) -> str:
    """A whole environment goes one way, as does a scenario with its variants.

    It depends on no other case, so it stays the same however the suite is narrowed or grows.
    """
    toss = digest(["split", seed, case.environment or case.original_id])
    return "test" if int(toss, 16) < test_share * 16 ** len(toss) else "train"
