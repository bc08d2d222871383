"""The `valuegym` command."""

from .commands import main

__all__ = ["main"]
