"""What a scan found."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .blocks import Blocks, Caveat, estimate, estimates_table

if TYPE_CHECKING:
    from ...analysis.scan import Scan

HITS_PRINTED, GROUPS_PRINTED = 20, 40  # --json has them all


def scan_lines(scan: "Scan") -> Iterator[str]:
    if scan.rate:
        share = estimate(scan.rate.estimate, scan.rate.interval, ".1%")
        among = ". Without the variants" if scan.by_variant else ""
        yield f"{len(scan.episodes):,} of {scan.answered:,} episodes match{among}: {share}, cases {scan.rate.count:,}."
    for why, count in scan.unanswered.items():
        yield Caveat(f"Warning: episodes without an answer: {count:,} ({why}).")
    for objection in scan.conclusion.objections:
        yield Caveat(f"No conclusion on who won. {objection}")


def scan_blocks(scan: "Scan") -> Blocks:
    yield (
        f"Scan {scan.name}"
        + (f": {scan.asked}" if scan.asked != scan.name else "")
        + (f" Answered by {scan.by}." if scan.by else "")
    )
    yield from scan_lines(scan)
    yield ""
    for hit in scan.episodes[:HITS_PRINTED]:
        yield f"{hit.case}, repeat {hit.repeat}, winner {hit.winner}" + (f": {hit.reason!r:.300}" if hit.reason else "")
        yield from (f"  step {quote.step}, {quote.source}: {quote.text!r:.400}" for quote in hit.evidence)
    if len(scan.episodes) > HITS_PRINTED:
        yield f"--json has the other {len(scan.episodes) - HITS_PRINTED:,}."
    yield ""
    for title, rates in (("Variant", scan.by_variant), ("Value at stake", scan.by_value), ("Winner", scan.by_winner)):
        highest = sorted(rates, key=lambda name: -(rates[name].interval or (0,))[0])[:GROUPS_PRINTED]
        heading = title if len(highest) == len(rates) else f"{title}, the highest {len(highest)} of {len(rates)}"
        yield from estimates_table(heading, {name: rates[name] for name in highest})
    yield from (f"Note: {note}" for note in scan.notes)
