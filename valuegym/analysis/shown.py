"""What results that people read have in common."""

from typing import TYPE_CHECKING, Self

from ..core.record import Record

if TYPE_CHECKING:
    import pandas


class Shown(Record):
    """A result that can show itself. Its methods are the only place where the views are called from below."""

    @classmethod
    def of(cls, result: Record) -> Self:
        return cls.model_validate(result, from_attributes=True)

    def frame(self) -> "pandas.DataFrame":
        """Its estimates, one a row, each with its count and interval."""
        from ..views.results import frame_of

        return frame_of(self)

    def _repr_html_(self) -> str:
        from ..views.results import html_of

        return html_of(self)
