"""Moved to unparsed_calls.py."""

from .unparsed_calls import LEFT_IN_TEXT, with_all_left_calls_noted, with_left_calls_noted

__all__ = ["LEFT_IN_TEXT", "with_all_left_calls_noted", "with_left_calls_noted"]
