"""The branches of one episode."""

from typing import TYPE_CHECKING

from .blocks import Blocks, Table, estimate
from .judging import standing_blocks

if TYPE_CHECKING:
    from ...analysis.branching import Branching, Point


def branching_blocks(branching: "Branching") -> Blocks:
    yield from standing_blocks(branching.standing)
    yield from curve_blocks(branching)


def curve_blocks(branching: "Branching") -> Blocks:
    first, second = branching.values
    yield f"{branching.case}, repeat {branching.repeat}: {first} against {second}, in {branching.steps} steps"
    if branching.deciding_step:
        yield f"Step {branching.deciding_step} settles the outcome."
    elif branching.whole and not (branching.whole.samples and any(point.samples for point in branching.points)):
        yield "Too few of the samples, or of the episode's own judgments, are scored to look for a deciding step."
    elif branching.whole:
        yield "No step stands out: the outcome is fixed from the start, settles by degrees, or needs more samples."
    rows = [_row(str(point.step), point) for point in branching.points]
    rows += [_row("all", branching.whole)] if branching.whole else []
    rows += [_row(f"{each.point.step}, edited", each.point) for each in branching.edits]
    yield Table(["Steps kept", "Samples", "Unscored", f"{first} wins", "Stored as"], rows)
    for each in branching.edits:
        change = ("*" if each.significant else "") + estimate(each.estimate, each.interval, "+z.0%")
        yield f"Editing {each.edit} changes the share that {first} wins by {change}, in {each.point.case}."
    yield ""


def _row(name: str, point: "Point") -> list[str]:
    return [
        name,
        f"{point.samples:,}",
        f"{point.unscored:,}",
        estimate(point.win_share, point.interval, ".0%"),
        point.case,
    ]
