"""Until its last importer has moved."""

from ..drafts import Casting

__all__ = ["Casting"]
