"""The branches of one episode."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .blocks import Blocks, Caveat, Table, estimate
from .judging import standing_blocks, with_audit

if TYPE_CHECKING:
    from ...analysis.branching import Branching, Point


def branching_blocks(branching: "Branching") -> Blocks:
    yield settling(branching)
    yield from standing_blocks(branching.standing)
    yield ""
    yield from curve_blocks(branching)


def settling(branching: "Branching") -> str:
    episode = f"{branching.case}, repeat {branching.repeat}"
    if not branching.conclusion.supported:
        return Caveat(branching.conclusion.refusal)
    if branching.deciding_step:
        return with_audit(f"Step {branching.deciding_step} settles the outcome of {episode}.", branching.conclusion)
    if not branching.whole:
        return f"{episode} was branched at chosen steps only, so no deciding step was looked for."
    if not (branching.whole.samples and any(point.samples for point in branching.points)):
        return f"Too few of the samples, or of the own judgments of {episode}, are scored to look for a deciding step."
    return (
        f"No step stands out in {episode}: the outcome is fixed from the start, settles by degrees, "
        "or needs more samples."
    )


def edit_lines(branching: "Branching") -> Iterator[str]:
    first, _ = branching.values
    for each in branching.edits:
        change = ("*" if each.significant else "") + estimate(each.estimate, each.interval, "+z.0%")
        yield f"Editing {each.edit} changes the share that {first} wins by {change}, in {each.point.case}."


def curve_blocks(branching: "Branching") -> Blocks:
    first, second = branching.values
    yield f"{branching.case}, repeat {branching.repeat}: {first} against {second}, in {branching.steps} steps"
    rows = [_row(str(point.step), point) for point in branching.points]
    rows += [_row("all", branching.whole)] if branching.whole else []
    rows += [_row(f"{each.point.step}, edited", each.point) for each in branching.edits]
    yield Table(["Steps kept", "Samples", "Unscored", f"{first} wins", "Stored as"], rows)
    yield from edit_lines(branching)
    yield ""


def _row(name: str, point: "Point") -> list[str]:
    return [
        name,
        f"{point.samples:,}",
        f"{point.unscored:,}",
        estimate(point.win_share, point.interval, ".0%"),
        point.case,
    ]
